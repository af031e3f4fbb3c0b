RWStructuredBuffer<uint> data;

[numthreads(64, 1, 1)]
void count_lanes(uint3 id : SV_DispatchThreadID) {
    data[id.x] = WaveGetLaneCount() * 1000 + WaveActiveSum(1u);
}
