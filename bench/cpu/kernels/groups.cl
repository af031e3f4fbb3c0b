// Local memory and barriers.
#include "common.h"

#define TILE 16

KERNEL(tiled_product) {
    local float left[TILE][TILE], right[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += TILE) {
        left[y][x] = in[row * n + start + x];
        right[y][x] = in[(n + start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + column] = sum;
}

// Each of 8 x 8 work-items keeps 4 x 4 sums, as tuned libraries do.
KERNEL(blocked_product) {
    local float left[32][33], right[32][33];
    int x = get_local_id(0), y = get_local_id(1), column = 32 * get_group_id(0), row = 32 * get_group_id(1);
    float sums[4][4] = {{0}};
    for (int start = 0; start < n; start += 32) {
        for (int j = 0; j < 4; j++)
            for (int i = 0; i < 4; i++) {
                left[4 * x + i][4 * y + j] = in[(row + 4 * y + j) * n + start + 4 * x + i];
                right[4 * y + j][4 * x + i] = in[(n + start + 4 * y + j) * n + column + 4 * x + i];
            }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 32; k++)
            for (int j = 0; j < 4; j++)
                for (int i = 0; i < 4; i++)
                    sums[j][i] += left[k][4 * y + j] * right[k][4 * x + i];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int j = 0; j < 4; j++)
        for (int i = 0; i < 4; i++)
            out[(row + 4 * y + j) * n + column + 4 * x + i] = sums[j][i];
}

// Four steps of a stencil within a tile, whose valid part shrinks at each.
KERNEL(heat) {
    local float now[TILE][TILE], next[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * n + get_global_id(0);
    int north = max(y - 1, 0), south = min(y + 1, TILE - 1), west = max(x - 1, 0), east = min(x + 1, TILE - 1);
    now[y][x] = in[at];
    for (int step = 0; step < 4; step++) {
        bool is_inside = min(x, y) > step && max(x, y) < TILE - 1 - step;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_inside)
            next[y][x] = 0.6f * now[y][x] + 0.1f * (now[north][x] + now[south][x] + now[y][west] + now[y][east]);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (is_inside)
            now[y][x] = next[y][x];
    }
    out[at] = now[y][x];
}

KERNEL(transpose) {
    local float tile[TILE][TILE + 1];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = in[get_global_id(1) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(get_group_id(0) * TILE + y) * n + get_group_id(1) * TILE + x] = tile[x][y];
}

KERNEL(reduction) {
    local float scratch[256];
    uint i = get_local_id(0);
    scratch[i] = in[get_global_id(0)];
    for (uint rest = get_local_size(0) / 2; rest > 0; rest /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < rest)
            scratch[i] += scratch[i + rest];
    }
    if (i == 0)
        out[get_group_id(0)] = scratch[0];
}

KERNEL(scan) {
    local float sums[256];
    int i = get_local_id(0);
    sums[i] = in[get_global_id(0)];
    for (int step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        float before = i >= step ? sums[i - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[i] += before;
    }
    out[get_global_id(0)] = sums[i];
}

KERNEL(tree_scan) {
    local float sums[512];
    int i = get_local_id(0), step = 1;
    vstore2(IN(float2)[get_global_id(0)], i, sums);
    for (int busy = get_local_size(0); busy > 0; busy /= 2, step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < busy)
            sums[step * (2 * i + 2) - 1] += sums[step * (2 * i + 1) - 1];
    }
    if (i == 0)
        sums[511] = 0;
    for (int busy = 1; busy <= get_local_size(0); busy *= 2) {
        step /= 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < busy) {
            int a = step * (2 * i + 1) - 1, b = a + step;
            float left = sums[a];
            sums[a] = sums[b];
            sums[b] += left;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    OUT(float2)[get_global_id(0)] = vload2(i, sums);
}

KERNEL(bitonic_sort) {
    local float keys[256];
    uint i = get_local_id(0);
    keys[i] = in[get_global_id(0)];
    for (uint run = 2; run <= get_local_size(0); run *= 2)
        for (uint step = run / 2; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            float own = keys[i], other = keys[i ^ step];
            barrier(CLK_LOCAL_MEM_FENCE);
            keys[i] = !(i & step) == !(i & run) ? min(own, other) : max(own, other);
        }
    out[get_global_id(0)] = keys[i];
}

KERNEL(histogram) {
    local uint counts[256];
    counts[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < n; k++)
        atomic_inc(&counts[words[get_global_id(0) + k * get_global_size(0)] % 256]);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = counts[get_local_id(0)];
}

KERNEL(pathfinder) {
    local int before[256];
    int i = get_local_id(0), cost = 0;
    for (int row = 0; row < n; row++) {
        before[i] = cost + words[row * get_global_size(0) + get_global_id(0)] % 16;
        barrier(CLK_LOCAL_MEM_FENCE);
        cost = min(min(before[max(i - 1, 0)], before[i]), before[min(i + 1, 255)]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = cost;
}
