// Loops and branches over global memory.
#include "common.h"

KERNEL(saxpy) {
    size_t i = get_global_id(0);
    out[i] = 0.5f * in[i] + out[i];
}

KERNEL(mandelbrot) {
    int x = get_global_id(0), y = get_global_id(1), steps = 0;
    float cr = 3.0f * x / n - 2, ci = 3.0f * y / n - 1.5f, zr = 0, zi = 0;
    for (; steps < 256 && zr * zr + zi * zi < 4; steps++) {
        float next = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = next;
    }
    out[y * n + x] = steps;
}

KERNEL(nbody) {
    int i = get_global_id(0);
    float3 here = IN(float4)[i].xyz, sum = 0;
    for (int j = 0; j < n; j++) {
        float3 d = IN(float4)[j].xyz - here;
        float inverse = rsqrt(dot(d, d) + 0.01f);
        sum += d * (IN(float4)[j].w * inverse * inverse * inverse);
    }
    OUT(float4)[i] = (float4)(sum, 0);
}

KERNEL(stencil) {
    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

KERNEL(convolution) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += in[5 * dy + dx + 12] * in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
    out[y * n + x] = sum;
}

KERNEL(hash) {
    uint i = get_global_id(0), a = words[i], b = i;
    for (int round = 0; round < n; round++) {
        a += rotate(b, 7u) ^ 0x9e3779b9;
        b = (b ^ a >> 15) * 0x85ebca6b;
    }
    out[i] = (a ^ b) >> 12;
}

KERNEL(nearest) {
    size_t i = get_global_id(0);
    float best = INFINITY;
    for (int centre = 0; centre < n; centre++) {
        float sum = 0;
        for (int k = 0; k < 8; k++) {
            float d = in[8 * i + k] - in[8 * centre + k];
            sum += d * d;
        }
        best = fmin(best, sum);
    }
    out[i] = best;
}

KERNEL(wide_polynomial) {
    size_t i = get_global_id(0);
    float8 x = IN(float8)[i], sum = 0;
    for (int k = 0; k < n; k++)
        sum = mad(sum, x, in[k]);
    OUT(float8)[i] = sum;
}

KERNEL(wide_stream) {
    size_t i = get_global_id(0);
    float16 x = vload16(i, in);
    vstore16(clamp(sqrt(x) * 2 - fabs(x - 0.5f), 0.25f, 1.5f), i, out);
}

KERNEL(wide_exp) {
    size_t i = get_global_id(0);
    float8 x = IN(float8)[i];
    OUT(float8)[i] = exp(-x) * sin(x * 5);
}

// Rows of uneven length.
KERNEL(sparse_product) {
    uint row = get_global_id(0), length = words[row] % 32;
    float sum = 0;
    for (uint k = 32 * row; k < 32 * row + length; k++)
        sum += in[k] * in[words[k] % 65536];
    out[row] = sum;
}

// One level of a breadth-first search, with an eighth of the nodes in the frontier.
KERNEL(frontier) {
    uint node = get_global_id(0);
    if (in[node] < 0.125f)
        for (uint edge = 8 * node, end = edge + words[node] % 9; edge < end; edge++) {
            uint next = words[edge] % n;
            if (in[next] > 0.5f)
                out[next] = 1;
        }
}

KERNEL(binary_search) {
    uint i = get_global_id(0), wanted = words[i] % (4 * n), low = 0, high = n;
    while (low < high) {
        uint middle = (low + high) / 2;
        if (4 * middle + words[middle] % 4 < wanted) low = middle + 1; else high = middle;
    }
    out[i] = low;
}

KERNEL(collatz) {
    uint x = get_global_id(0) + 1;
    int steps = 0;
    for (; x != 1 && steps < n; steps++)
        x = x & 1 ? 3 * x + 1 : x / 2;
    out[get_global_id(0)] = steps;
}

KERNEL(grid_stride) {
    float sum = 0;
    for (size_t i = get_global_id(0); i < n; i += get_global_size(0))
        sum += in[i] * in[i];
    out[get_global_id(0)] = sum;
}
