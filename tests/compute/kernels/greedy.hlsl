// More shared memory than any device has.
groupshared float4 tile[65536];
RWStructuredBuffer<float4> data;

[numthreads(1, 1, 1)]
void hoard(uint3 id : SV_DispatchThreadID) {
    tile[id.x] = data[0];
    data[1] = tile[id.y];
}
