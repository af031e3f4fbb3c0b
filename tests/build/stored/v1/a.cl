#include "pair.h"

kernel void run(global struct Pair *pairs) { pairs->count += STEP; }
