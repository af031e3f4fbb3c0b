// For DXC alone, which takes push constants only as a struct, and optimises no exports.
struct Push { uint value; };
[[vk::push_constant]] Push push;
#define count push.value
#define export

#include "soften.hlsl"
#include "pull.hlsl"
#include "bench.hlsl"
