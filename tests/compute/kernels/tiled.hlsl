// Shared memory whose size follows from a specialisation constant.
[[vk::constant_id(0)]] const uint side = 8;
groupshared float tile[side * (side + 2) / 2];
RWStructuredBuffer<float> data;

[numthreads(1, 1, 1)]
void stash(uint3 id : SV_DispatchThreadID) {
    tile[id.x] = data[0];
    data[1] = tile[id.y];
}
