// Every entry point has the same layout, which keeps the hand-written side short.
[[vk::binding(0)]] RWStructuredBuffer<float4> a;
[[vk::binding(1)]] StructuredBuffer<float4> b;
[[vk::binding(2)]] StructuredBuffer<float4> c;
#ifndef count
[[vk::push_constant]] cbuffer Push { uint count; };
#endif

float3 pull(float3 here, float4 body);

[numthreads(256, 1, 1)]
void triad(uint3 id : SV_DispatchThreadID) {
    if (id.x < count)
        a[id.x] = b[id.x] + 3 * c[id.x];
}

[numthreads(256, 1, 1)]
void nbody(uint3 id : SV_DispatchThreadID) {
    float3 here = c[id.x].xyz, sum = 0;
    for (uint j = 0; j < count; j++)
        sum += pull(here, b[j]);
    a[id.x] = float4(sum, 0);
}

groupshared float4 partial[256];

[numthreads(256, 1, 1)]
void reduce(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint l : SV_GroupIndex) {
    partial[l] = id.x < count ? b[id.x] * c[id.x] : 0;
    for (uint step = 128; step > 0; step /= 2) {
        GroupMemoryBarrierWithGroupSync();
        if (l < step)
            partial[l] += partial[l + step];
    }
    if (l == 0)
        a[group.x] = partial[0];
}
