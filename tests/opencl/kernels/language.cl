// What OpenCL C 2.0 and 3.0 add, and the extensions.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

// Each work-item has ten words, of which the first is its input.
kernel void collective(global int *out) {
    global int *mine = out + 10 * get_global_linear_id();
    int x = mine[0];
    mine[0] = work_group_reduce_add(x);
    mine[1] = work_group_reduce_min((float)x);
    mine[2] = work_group_scan_inclusive_max((long)x);
    mine[3] = work_group_scan_exclusive_add(x);
    mine[4] = work_group_scan_exclusive_min(x);
    mine[5] = work_group_broadcast(x, 2, 1);
    mine[6] = work_group_all(x > -40) + 2 * work_group_any(x == 7);
    // Right for sub-groups of any size.
    local atomic_int total;
    atomic_init(&total, 0);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
    int part = sub_group_reduce_add(x);
    if (get_sub_group_local_id() == 0)
        atomic_fetch_add_explicit(&total, part, memory_order_relaxed, memory_scope_work_group);
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    mine[7] = atomic_load(&total);
    mine[8] = get_num_sub_groups() * get_max_sub_group_size();
    mine[9] = sub_group_scan_inclusive_add(x) - sub_group_scan_exclusive_add(x) + sub_group_all(1);
}

void double_up(int *any) { *any *= 2; }

kernel void generic_pointers(global int *out) {
    local int shared[32];
    size_t i = get_local_id(0);
    int own = 3;
    shared[i] = 5;
    double_up(i % 3 == 0 ? (int *)&own : i % 3 == 1 ? (int *)&shared[i] : (int *)&out[i]);
    out[i] += 10 * own + 100 * shared[i];
}

kernel void atomics(global uint *out) {
    global atomic_uint *cells = (global atomic_uint *)out;
    uint i = get_global_id(0), seen = atomic_load_explicit(cells + 4, memory_order_acquire);
    atomic_fetch_add(cells, i);
    atomic_fetch_max_explicit(cells + 1, i, memory_order_relaxed);
    atomic_fetch_xor(cells + 2, i * i);
    atomic_fetch_sub((global atomic_ulong *)(out + 6), 1UL << 32);
    while (!atomic_compare_exchange_weak(cells + 4, &seen, seen + 3)) {}
    while (atomic_flag_test_and_set((global atomic_flag *)(out + 5))) {}
    out[3] += 2;
    atomic_flag_clear((global atomic_flag *)(out + 5));
}

kernel void dots(global uint *out) {
    uint x = out[0], y = out[1];
    out[0] = dot(as_uchar4(x), as_uchar4(y));
    out[1] = dot_4x8packed_ss_int(x, y);
    out[2] = dot_acc_sat(as_uchar4(x), as_char4(y), INT_MIN + 1);
    out[3] = dot_acc_sat_4x8packed_uu_uint(x, y, UINT_MAX - 1);
}

// Each work-item has ten halves, of which the first two are its input.
kernel void halves(global half *out) {
    global half *mine = out + 10 * get_global_id(0);
    half x = mine[0], y = mine[1];
    half2 v = -vload2(0, mine) / (half2)(y, 3);
    mine[0] = x + y;
    mine[1] = x * y;
    vstore2(v, 1, mine);
    mine[4] = x < y ? fabs(x) : sqrt(y);
    mine[5] = (float)x * 1.0009765f;
    mine[6] = convert_half(convert_short_sat_rte(x));
    mine[7] = fmax(x, y);
    mine[8] = nextafter(x, (half)INFINITY);
    mine[9] = length((half2)(x, 0));
}
