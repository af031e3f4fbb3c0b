RWStructuredBuffer<uint> data;

[numthreads(WIDTH, 1, 1)]
void spin(uint3 id : SV_DispatchThreadID) {
    uint x = data[id.x];
    for (int round = 0; round < ROUNDS; round++)
        x ^= x * x + round;
    data[id.x] = id.x ? x : WIDTH * 100000 + ROUNDS;
}
