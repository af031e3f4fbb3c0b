// Ordinary code that an optimiser, or a pass, can get wrong.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct { uint x, y; } Pair;
typedef struct { float x, y, z; } Point;

kernel void fifth(global uint *out) {
    Pair a = ((global Pair *)out)[0], b = ((global Pair *)out)[4];
    out[0] = a.y, out[1] = b.x;
}

kernel void corners(global float *out) {
    float sum = 0;
    for (int k = 0; k < 8; k++) {
        Point p = ((global Point *)out)[k];
        sum += p.x + p.y + p.z;
    }
    out[0] = sum;
}

kernel void views(global uint *out) {
    size_t i = get_global_id(0);
    out[16 + i] = out[i] + ((global uint4 *)out)[i].x;
}

kernel void compare(global uint *out) {
    size_t i = get_global_id(0);
    out[i] = (global uchar *)out + 8 < (global uchar *)(out + i);
}

kernel void relax(global int *restrict out) {
    size_t l = get_local_id(0);
    for (int round = 0; round < 3; round++) {
        int left = l > 0 ? out[l - 1] : 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[l] += left;
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}

void add_to(global int *restrict to, global const int *restrict from) { *to += *from; }

kernel void running_sum(global int *out) {
    for (int lag = out[0], i = lag; i < 40; i++)
        add_to(out + i, out + i - lag);
}

kernel void narrow(global double *out) {
    half a = (float)out[0], b = out[0];
    out[0] = a + a, out[1] = b;
}

typedef struct { int values[4]; } readonly_table;

kernel void change(global int *out, readonly_table table) {
    table.values[out[0] & 3] += get_global_id(0);
    out[1 + get_global_id(0)] = table.values[0];
}

kernel void twice(global float *out) { ((global float4 *)out)[get_global_id(0)] *= 2.0f; }

kernel void llvm(global int *out) {
    local int tile[16];
    size_t l = get_local_id(0);
    tile[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[l] = tile[15 - l];
}
