#pragma once
typedef float real;
typedef struct { real x, y; } Point;
typedef struct { Point origin; ulong steps; uchar wrap; } Window;

inline real twice(real x) { return 2 * x; }
real offset(Window window);
