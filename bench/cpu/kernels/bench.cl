// Written as they would be for a GPU, with no thought for the CPU.

kernel void saxpy(global float *y, global const float *x, float a) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}

kernel void mandelbrot(global uint *steps, int size, uint limit) {
    int x = get_global_id(0), y = get_global_id(1);
    float cr = 3.0f * x / size - 2, ci = 3.0f * y / size - 1.5f, zr = 0, zi = 0;
    uint n = 0;
    for (; n < limit && zr * zr + zi * zi < 4; n++) {
        float next = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = next;
    }
    steps[y * size + x] = n;
}

kernel void nbody(global const float4 *bodies, global float4 *pull, int count) {
    int i = get_global_id(0);
    float3 here = bodies[i].xyz, sum = 0;
    for (int j = 0; j < count; j++) {
        float3 d = bodies[j].xyz - here;
        float inverse = rsqrt(dot(d, d) + 0.01f);
        sum += d * (bodies[j].w * inverse * inverse * inverse);
    }
    pull[i] = (float4)(sum, 0);
}

kernel void stencil(global const float *in, global float *out, int size) {
    int x = get_global_id(0), y = get_global_id(1), i = y * size + x;
    if (x > 0 && y > 0 && x < size - 1 && y < size - 1)
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - size] + in[i + size]);
}

#define TILE 16

kernel void product(global const float *a, global const float *b, global float *c, int size) {
    local float left[TILE][TILE], right[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < size; start += TILE) {
        left[y][x] = a[row * size + start + x];
        right[y][x] = b[(start + y) * size + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * size + column] = sum;
}

kernel void reduce(global const float *in, global float *sums, local float *scratch) {
    uint i = get_local_id(0);
    scratch[i] = in[get_global_id(0)];
    for (uint half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < half_size)
            scratch[i] += scratch[i + half_size];
    }
    if (i == 0)
        sums[get_group_id(0)] = scratch[0];
}
