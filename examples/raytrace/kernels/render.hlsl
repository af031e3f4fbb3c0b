#include "light.h"

PORT_STORAGE world;
RWStructuredBuffer<float4> film;

cbuffer Settings {
    uint width, height, turn;
};

[numthreads(64, 1, 1)]
void expose(uint3 id : SV_DispatchThreadID) {
    if (id.x < width * height)
        film[id.x] += sample_pixel(world, id.x, width, height, turn);
}
