#include "soften.hlsl"
#include "pull.hlsl"
#include "bench.hlsl"
