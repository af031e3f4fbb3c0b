#include "body.hlsli"

StructuredBuffer<Body> before;
RWStructuredBuffer<Body> after;

cbuffer Settings {
    uint count;
    float dt;
};

[numthreads(64, 1, 1)]
void step(uint3 id : SV_DispatchThreadID) {
    if (id.x >= count)
        return;
    Body body = before[id.x];
    float3 acceleration = 0;
    for (uint other = 0; other < count; other++)
        acceleration += attraction(body.position, before[other]);
    after[id.x] = advance(body, acceleration, dt);
}
