#include "light.h"

#define TILE 16
#define AREA (TILE * TILE)
#define MASK 0xffffffff00ul
#define BELOW (-2)
#define GRAVITY 9.81f
#define UNBOUNDED INFINITY
#define REAL float
#define PAIR 1, 2
#define GREETING "hello"
#define SQUARE(x) ((x) * (x))
#define THREAD get_global_id(0)
constant double PRECISE = 0.1;
static constant char LETTER = 'a';
enum { ANONYMOUS = 3 };

typedef REAL real;
typedef struct { int id; float weight; } Tag;

typedef struct {
    float3 position;
    real mass;
    Tag tags[2];
    float4 basis[4];
} Row;

struct Device { size_t size; global float *pointer; bool flag; uchar3 colours[2]; };

kernel void draw(global Row *rows, global struct Light *lights, global struct Device *device, global half *halves) {}
