#include "pair.h"

RWStructuredBuffer<Pair> pairs;

[numthreads(1, 1, 1)]
void run() { pairs[0].count += STEP; }
