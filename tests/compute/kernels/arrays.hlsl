[[vk::binding(0, 1)]] StructuredBuffer<uint> terms[];
[[vk::binding(0, 0)]] RWByteAddressBuffer results[2];
[[vk::binding(1, 0)]] cbuffer Count { uint count; };

[numthreads(1, 1, 1)]
void total() {
    uint sum = 0;
    for (uint i = 0; i < count; i++)
        sum += terms[i][0];
    results[0].Store(0, sum);
    results[1].Store(0, count);
}
