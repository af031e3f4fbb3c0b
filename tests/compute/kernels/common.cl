// `add`, `mix_in` and `number` do what their namesakes in common.hlsl do.
#include "nested/window.h"

static uint helper(uint x) { return x * 1664525u; }

kernel void add(global const uint *a, global uint *sum, uint count) {
    size_t i = get_global_id(0);
    if (i < count)
        sum[i] += a[i];
}

// Launches of this do not commute, so their order shows.
kernel void mix_in(global uint *data, uint value, uint count) {
    size_t i = get_global_id(0);
    if (i < count)
        data[i] = helper(data[i]) + value;
}

kernel void number(global uint *data, uint width, uint height) {
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    data[(z * height + y) * width + x] = x ^ y << 8 ^ z << 20;
}

kernel void everything(global Point *points, constant real *weights, local float *scratch,
                       Window window, float3 shift, char tiny, double wide) {
    size_t i = get_global_id(0), mirror = get_local_size(0) - 1 - get_local_id(0);
    scratch[get_local_id(0)] = weights[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    points[i].x = twice(scratch[mirror]) + offset(window);
    points[i].y = shift.x + shift.z + tiny + wide;
}

__attribute__((reqd_work_group_size(4, 2, 1)))
kernel void fixed(global uint *sizes) {
    sizes[get_global_id(1) * get_global_size(0) + get_global_id(0)] = get_local_size(0) * 10 + get_local_size(1);
}

// `nodes[0]` holds the address of the number to fetch.
kernel void follow(global ulong *nodes) {
    nodes[1] = *(global ulong *)nodes[0];
}

kernel void place(global uint *ids) {
    ids[get_group_id(0) * get_local_size(0) + get_local_id(0)] = get_global_id(0) + 1000 * get_global_id(1);
}

kernel void masked(global const float *mask, global float *result) {
    result[0] = mask ? mask[0] : -1;
}

kernel void widen(global const float4 *wide, global float3 *result) {
    result[0] = wide[0].xyz + wide[0].w;
}
