// The same as bench.hlsl.
#define KERNEL(name) __attribute__((reqd_work_group_size(256, 1, 1))) \
    kernel void name(global float4 *a, global const float4 *b, global const float4 *c, uint count)

KERNEL(triad) {
    size_t i = get_global_id(0);
    if (i < count)
        a[i] = b[i] + 3 * c[i];
}

KERNEL(nbody) {
    float3 here = c[get_global_id(0)].xyz, sum = 0;
    for (uint j = 0; j < count; j++) {
        float3 distance = b[j].xyz - here;
        float inverse = rsqrt(dot(distance, distance) + 0.01f);
        sum += distance * (b[j].w * inverse * inverse * inverse);
    }
    a[get_global_id(0)] = (float4)(sum, 0);
}

KERNEL(reduce) {
    local float4 partial[256];
    size_t i = get_global_id(0), l = get_local_id(0);
    partial[l] = i < count ? b[i] * c[i] : 0;
    for (uint step = 128; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < step)
            partial[l] += partial[l + step];
    }
    if (l == 0)
        a[get_group_id(0)] = partial[0];
}
