// The same kinds of work in HLSL, as it would be written for a GPU.
StructuredBuffer<float> numbers;
StructuredBuffer<uint> words;
RWStructuredBuffer<float> result;
cbuffer Size { int n; };

// The test that never holds gives every entry point the same arguments.
#define SHADER(name, x, y) \
    void name##_body(uint2 id, uint2 local, uint2 group); \
    [numthreads(x, y, 1)] void name(uint2 id : SV_DispatchThreadID, uint2 local : SV_GroupThreadID, uint2 group : SV_GroupID) { \
        if (n < 0) result[0] = numbers[0] + words[0]; \
        name##_body(id, local, group); \
    } \
    void name##_body(uint2 id, uint2 local, uint2 group)

groupshared float left[16][16], right[16][17], scratch[256];
groupshared uint counts[256];

SHADER(saxpy, 256, 1) { result[id.x] += 0.5 * numbers[id.x]; }

SHADER(mandelbrot, 8, 8) {
    float2 c = 3.0 * id / n - float2(2, 1.5), z = 0;
    int steps = 0;
    for (; steps < 256 && dot(z, z) < 4; steps++)
        z = float2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    result[id.y * n + id.x] = steps;
}

float3 place(uint body) { return float3(numbers[4 * body], numbers[4 * body + 1], numbers[4 * body + 2]); }

SHADER(nbody, 64, 1) {
    float3 here = place(id.x), sum = 0;
    for (int j = 0; j < n; j++) {
        float3 d = place(j) - here;
        float inverse = rsqrt(dot(d, d) + 0.01);
        sum += d * (numbers[4 * j + 3] * inverse * inverse * inverse);
    }
    result[id.x] = sum.x + sum.y + sum.z;
}

SHADER(convolution, 8, 8) {
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            int2 at = clamp(int2(id) + int2(dx, dy), 0, n - 1);
            sum += numbers[5 * dy + dx + 12] * numbers[at.y * n + at.x];
        }
    result[id.y * n + id.x] = sum;
}

SHADER(hash, 64, 1) {
    uint a = words[id.x], b = id.x;
    for (int round = 0; round < n; round++) {
        a += (b << 7 | b >> 25) ^ 0x9e3779b9u;
        b = (b ^ a >> 15) * 0x85ebca6bu;
    }
    result[id.x] = (a ^ b) >> 12;
}

SHADER(sparse_product, 64, 1) {
    float sum = 0;
    for (uint k = 32 * id.x, end = k + words[id.x] % 32; k < end; k++)
        sum += numbers[k] * numbers[words[k] % 65536];
    result[id.x] = sum;
}

SHADER(gamma_curve, 256, 1) {
    float x = numbers[id.x];
    result[id.x] = pow(x + 0.01, 1 + numbers[id.x + 1]) + exp(-x) * sin(5 * x);
}

SHADER(private_sort, 64, 1) {
    float window[15];
    for (int k = 0; k < n; k++)
        window[k] = numbers[id.x + k];
    for (int round = 0; round < n; round++)
        for (int j = 1; j < n - round; j++) {
            float low = min(window[j - 1], window[j]);
            window[j] = max(window[j - 1], window[j]);
            window[j - 1] = low;
        }
    result[id.x] = window[n / 2];
}

SHADER(tiled_product, 16, 16) {
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[local.y][local.x] = numbers[id.y * n + start + local.x];
        right[local.y][local.x] = numbers[(n + start + local.y) * n + id.x];
        GroupMemoryBarrierWithGroupSync();
        for (int k = 0; k < 16; k++)
            sum += left[local.y][k] * right[k][local.x];
        GroupMemoryBarrierWithGroupSync();
    }
    result[id.y * n + id.x] = sum;
}

SHADER(reduction, 256, 1) {
    scratch[local.x] = numbers[id.x];
    for (uint rest = 128; rest > 0; rest /= 2) {
        GroupMemoryBarrierWithGroupSync();
        if (local.x < rest)
            scratch[local.x] += scratch[local.x + rest];
    }
    if (local.x == 0)
        result[group.x] = scratch[0];
}

SHADER(scan, 256, 1) {
    scratch[local.x] = numbers[id.x];
    for (uint step = 1; step < 256; step *= 2) {
        GroupMemoryBarrierWithGroupSync();
        float before = local.x >= step ? scratch[local.x - step] : 0;
        GroupMemoryBarrierWithGroupSync();
        scratch[local.x] += before;
    }
    result[id.x] = scratch[local.x];
}

SHADER(histogram, 256, 1) {
    counts[local.x] = 0;
    GroupMemoryBarrierWithGroupSync();
    for (int k = 0; k < n; k++)
        InterlockedAdd(counts[words[id.x + (k << 17)] % 256], 1);
    GroupMemoryBarrierWithGroupSync();
    result[id.x] = counts[local.x];
}
