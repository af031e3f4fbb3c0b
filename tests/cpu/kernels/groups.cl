// Every kernel reads `in`, and gives each work-item four words of `out`.
#define KERNEL(name) kernel void name(global const uint *in, global uint4 *out, local uint *scratch)
#define ITEM ((get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + get_global_id(0))
#define LOCAL ((get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0))
#define SIZE (get_local_size(0) * get_local_size(1) * get_local_size(2))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)

KERNEL(ids) {
    uint axis = in[ITEM] % 3;
    out[ITEM] = (uint4)(get_global_id(axis) << 8 | get_local_id(axis), get_group_id(axis) << 8 | get_num_groups(axis),
                        get_global_size(axis) << 8 | get_local_size(axis), get_work_dim() + get_global_offset(0));
}

static uint sum_of_group(local uint *scratch, uint value) {
    scratch[LOCAL] = value;
    for (uint step = 1; step < SIZE; step *= 2) {
        BARRIER;
        if (LOCAL % (2 * step) == 0 && LOCAL + step < SIZE)
            scratch[LOCAL] += scratch[LOCAL + step];
    }
    BARRIER;
    uint sum = scratch[0];
    BARRIER;
    return sum;
}

KERNEL(barriers_in_calls) {
    uint first = sum_of_group(scratch, in[ITEM]);
    out[ITEM] = (uint4)(first, sum_of_group(scratch, first ^ LOCAL), 0, 0);
}

KERNEL(private_state) {
    local struct { uchar tag; uint words[3]; } shared;
    uint history[8];
    bool is_odd = in[ITEM] & 1;
    float3 point = convert_float3(vload3(0, in + ITEM) % 100);
    for (int i = 0; i < 8; i++) {
        history[(i + LOCAL) % 8] = in[ITEM + i];
        if (LOCAL == i)
            shared.words[1] = history[(i + LOCAL) % 8];
        BARRIER;
        point = is_odd ? point.yzx + shared.words[1] % 8 : point;
        BARRIER;
    }
    out[ITEM] = (uint4)(convert_uint3(point), history[in[ITEM] % 8]);
}

KERNEL(atomics) {
    local int signed_bounds[2];
    if (LOCAL == 0)
        signed_bounds[0] = signed_bounds[1] = scratch[0] = scratch[1] = scratch[2] = 0;
    BARRIER;
    uint x = in[ITEM];
    atomic_add(scratch, x), atomic_dec(scratch), atomic_xor(scratch + 1, x), atomic_max(scratch + 2, x);
    atomic_min(signed_bounds, (int)x), atomic_cmpxchg(signed_bounds + 1, 0, 7);
    BARRIER;
    global uint *totals = (global uint *)out;
    atomic_add(totals, scratch[0]), atomic_sub(totals + 1, scratch[1]), atomic_inc(totals + 2);
    atomic_max(totals + 3, scratch[2]), atomic_min((global int *)totals + 4, signed_bounds[0]);
    atomic_or(totals + 5, x & 0x1111), atom_xor(totals + 6, x), atomic_xchg((global float *)totals + 7, 1.5f);
    atomic_cmpxchg(totals + 8, 0, signed_bounds[1]), atomic_and(totals + 9, x);
}

KERNEL(copies) {
    size_t group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
    event_t event = async_work_group_copy(scratch, in + group * SIZE, SIZE, 0);
    prefetch(in, 4);
    wait_group_events(1, &event);
    scratch[LOCAL] += LOCAL;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    BARRIER;
    event = async_work_group_strided_copy((global uint *)(out + group * SIZE), scratch, SIZE, 4, 0);
    wait_group_events(1, &event);
}

// All work-items agree on the way out of the loop, but reach it in different rounds.
KERNEL(staggered_exit) {
    uint sum = in[ITEM];
    for (uint round = 0; round < 6; round++) {
        sum += in[round];
        if (in[sum % 256] % 2) {
            out[ITEM].y += sum;
            continue;
        }
        if (get_group_id(0) % 2) {
            out[ITEM].x = sum;
            return;
        }
    }
    out[ITEM].z = sum;
}

constant ushort table[4] = {3, 1, 4, 1};

KERNEL(swizzles) {
    uchar4 bytes = as_uchar4(in[ITEM]);
    short2 shorts = as_short2(bytes.wzyx);
    uint4 words = vload4(0, in + ITEM);
    words.odd = words.even + convert_uint2(shorts);
    words.x += table[bytes.y % 4] + as_uint2(as_ulong(words.lo) + 1).y;
    out[ITEM] = bytes.x > 99 ? words.s3012 : words > 1u << 31 ? words : 7;
}
