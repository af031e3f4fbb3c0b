// Entry points that must give on the CPU device what they give on a driver. `In` holds 1, 2, 3, and
// so on, and both buffers have 1,024 floats.
[[vk::binding(0)]] RWStructuredBuffer<float> Out;
[[vk::binding(1)]] StructuredBuffer<float> In;
#define SHADER(name, x, y) [numthreads(x, y, 1)] void name(uint3 id : SV_DispatchThreadID, uint i : SV_GroupIndex)
groupshared float tile[256];
groupshared uint counts[8];

int steps(uint n) {
    for (int count = 0; count < 40; count++) {
        if (n == 1) return count;
        n = n % 2 ? 3 * n + 1 : n / 2;
    }
    return -1;
}

SHADER(branches, 70, 1) {
    float a = 0, b = 1;
    for (uint k = 0; k < i % 7; k++) {
        if ((k + i) % 3 == 0) continue;
        float t = a; a = b; b = t + k;
        uint j = i;
        do { if (j % 5 == 4) break; a += In[j]; j /= 2; } while (j > k);
        switch (j % 4) { case 0: b += 2; case 2: b *= 2; break; case 1: continue; default: if (i > 60) return; }
        a += steps(i + k + 1);
    }
    Out[i] = a + 100 * b;
}

SHADER(scan, 200, 1) {
    float own[20];
    for (uint k = 0; k < 20; k++) own[(k + i) % 20] = In[k + i];
    tile[i] = In[i];
    for (uint step = 1; step < 200; step *= 2) {
        GroupMemoryBarrierWithGroupSync();
        float before = i >= step ? tile[i - step] : 0;
        GroupMemoryBarrierWithGroupSync();
        tile[i] += before + own[step % 20];
    }
    Out[i] = tile[i];
}

SHADER(counting, 8, 8) {
    static const uint primes[20] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71};
    float large[700];
    for (uint k = 0; k < 700; k++) large[k] = k + i;
    if (i < 8) counts[i] = 0;
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(counts[i % 3], primes[i % 20]);
    InterlockedMax(counts[7], i * 7 % 50);
    GroupMemoryBarrierWithGroupSync();
    Out[id.y * 100 + id.x] = counts[i % 8] + In[id.y * 50 + id.x + 3] + large[i * 11];
}

// Neighbouring elements of several sizes, whole and in part.
#define ELEMENTS(n) \
    struct Of##n { float f[n]; }; \
    StructuredBuffer<Of##n> In##n; RWStructuredBuffer<Of##n> Kept##n; \
    SHADER(elements##n, 8, 5) { \
        Of##n whole = In##n[id.y * 9 + id.x], other = In##n[i]; \
        for (uint k = 0; k < n; k++) whole.f[k] += k * other.f[k]; \
        Kept##n[i] = whole; \
        Kept##n[i + 41].f[1] = In##n[i + 1].f[n - 1]; \
        AllMemoryBarrierWithGroupSync(); \
        for (uint at = i; at < 90 * n; at += 40) Out[at] = Kept##n[at / n].f[at % n]; \
    }
ELEMENTS(2) ELEMENTS(3) ELEMENTS(4) ELEMENTS(7)

SHADER(numbers, 40, 1) {
    float x = (In[i] - 20.3) / 4;
    uint64_t wide = (uint64_t(i) << 35) + i * 977;
    float all[16] = {exp(x), exp2(x), log(abs(x)), log2(abs(x)), sin(9 * x), cos(9 * x), tanh(x), atan2(x, i % 5 - 2.5),
        asin(x / 6), pow(abs(x), 1.5), round(x) + ceil(x) * 8 + trunc(x) * 64, uint(abs(x) * 8e8) / 1e8, int(x * 9) / 4 + int(x * 9) % 5,
        f16tof32(f32tof16(floor(x * 8))), float(wide / 3 % 1000), float(double(x) * x + 1)};
    for (uint k = 0; k < 16; k++) Out[16 * i + k] = all[k];
}

// These hold whatever the size of a wave.
SHADER(waves, 64, 1) {
    uint lane = WaveGetLaneIndex(), size = WaveGetLaneCount(), first = i - lane, sum = 0, before = 0, count = 0;
    for (uint k = first; k < first + size; k++)
        if (k % 3 != 0) { sum += k; count++; before += k < i ? k : 0; }
    uint errors = 1;
    if (i % 3 != 0) {
        errors += WaveActiveSum(i) != sum || WavePrefixSum(i) != before || WaveActiveCountBits(true) != count;
        errors += WaveReadLaneFirst(i) != WaveActiveMin(i) || WaveIsFirstLane() != (before == 0);
    }
    for (uint turn = 0; turn < 4; turn++)
        if (turn == lane % 4) { errors += WaveActiveCountBits(true) != WaveActiveSum(1); break; }
    errors += WaveActiveCountBits(true) != size || WaveReadLaneAt(i, size - 1 - lane) != first + size - 1 - lane;
    Out[i] = errors + 10 * QuadReadAcrossDiagonal(i);
}

Texture2D Flat; Texture2DArray<float> Layers; Texture3D<float> Solid; TextureCube<float> Sky; SamplerState Smooth;

SHADER(sampling, 8, 8) {
    float3 at = float3(id.xy, i % 5) * 0.375 - 1.0625;
    Out[i] = Flat.SampleLevel(Smooth, at.xy, 0).y + Flat.Gather(Smooth, at.xy, int2(1, -1)).z;
    Out[i + 64] = Layers.SampleLevel(Smooth, at, 0) + Solid.SampleLevel(Smooth, at, 0);
    Out[i + 128] = Sky.SampleLevel(Smooth, at, 0);
    Out[i + 192] = Flat.Load(int3(id.xy / 2, 0)).w;
}
