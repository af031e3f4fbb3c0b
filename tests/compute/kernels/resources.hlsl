[[vk::constant_id(0)]] const uint FACTOR = 2;
[[vk::constant_id(7)]] const bool NEGATE = false;

[[vk::binding(0, 0)]] RWStructuredBuffer<int> result;
[[vk::binding(3, 2)]] Texture1D<int> terms[3];
[[vk::binding(0, 1)]] Texture2D<float4> source;
[[vk::binding(1, 1)]] SamplerState blend;
[[vk::binding(2, 1)]] RWTexture2D<float4> target;
[[vk::binding(3, 1)]] Texture3D<uint> volume;
[[vk::binding(4, 1)]] Texture2DArray<uint> layers;
[[vk::binding(5, 1)]] Buffer<uint> row;

[numthreads(1, 1, 1)]
void combine() {
    int total = (terms[0].Load(int2(0, 0)) + 10 * terms[1].Load(int2(0, 0)) + 100 * terms[2].Load(int2(0, 0))) * FACTOR;
    result[0] = NEGATE ? -total : total;
}

[numthreads(2, 2, 1)]
void halve(uint3 id : SV_DispatchThreadID) {
    target[id.xy] = source.SampleLevel(blend, (2 * id.xy + 1) / 4.0, 0);
}

[numthreads(1, 1, 1)]
void fetch() {
    result[0] = volume.Load(int4(1, 0, 2, 0));
    result[1] = layers.Load(int4(0, 1, 1, 0));
    result[2] = row.Load(3);
}
