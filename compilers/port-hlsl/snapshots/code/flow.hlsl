#define STEPS (2 + 1)
RWStructuredBuffer<int> values;
groupshared uint total;

bool reserve(uint count) { uint old; InterlockedAdd(total, count, old); return old < 33; }

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    int sum = 0;
    for (uint i = 0; i < STEPS; i++) {
        switch (values[i] % 4) {
            case 0: continue;
            case 1: sum += 2;
            default: sum = sum << 1;
        }
    }
    if (sum > 0 && reserve(id.x)) values[id.x] = WaveActiveSum(sum);
}
