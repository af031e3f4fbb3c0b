// What could harm the program that the kernel is linked into.
#ifndef TWIN
#define TWIN 0
#endif

float sinf(float x) { return 42; }

kernel void write(global float *out) { out[0] = TWIN, out[1] = sinf(out[1]), out[2] = sin(out[2]); }

kernel void divide(global int4 *numbers) {
    int4 n = numbers[get_global_id(0)];
    int2 vector = n.xx / n.yy;
    numbers[get_global_id(0)] = (int4)(n.x / n.y, n.x % n.y, (ulong)n.x / (ulong)n.y, vector.y);
}

// Far more than a thread's stack.
kernel void deep(global uint *out, uint step) {
    uint huge[3 << 20];
    for (uint i = 0; i < 3 << 20; i++)
        huge[i] = i * step;
    out[get_global_id(0)] = huge[out[get_global_id(0)]];
}

// Undefined by the specification, yet common, and GPUs run it.
kernel void leave_early(global uint *out, uint count) {
    local uint tile[16];
    uint i = get_global_id(0), l = get_local_id(0);
    if (i >= count)
        return;
    for (int round = 0; round < 2; round++) {
        tile[l] = out[i] + 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = tile[l ^ 1];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

typedef struct { int values[4]; } Copied;

kernel void change_argument(global int *out, Copied copied) {
    copied.values[out[0] & 3] += get_global_id(0);
    out[1 + get_global_id(0)] = copied.values[0];
}

kernel void print(float x) {
    printf("<%d|%5.2f|%s|%c|%#lx|%v3hlg|%v2hhd|%%>\n", -3, x, "text", 'c', 1UL << 40, (float3)(1, x, 3), (char2)(-1, 2));
    printf("(%zu|%td|%#v4hhx)\n", (size_t)1 << 33, (ptrdiff_t)-2, (uchar4)(0xfa, 1, 2, 3));
}
