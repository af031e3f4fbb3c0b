// Each kernel runs on 128 work-items in groups of 64, and `out` has 128 elements. A comment that
// starts with `!` gives its report; `{}` in one stands for its own line.
#define KERNEL(name) kernel void name(global int *out)
#define I get_global_id(0)
#define L get_local_id(0)

KERNEL(past_the_end) { out[I + 4] = 7; } //! work-item (124, 0, 0) writes `out[128]`, which has 128 elements
KERNEL(before_the_start) { out[I] = (out - 2)[I]; } //! work-item (0, 0, 0) reads `out[-2]`, which has 128 elements
KERNEL(over_the_edge) { if (I == 5) *(global int2 *)((global char *)out + 508) = 1; } //! work-item (5, 0, 0) writes 8 bytes at byte 508 of `out`, which has 512 bytes
KERNEL(through_a_number) { *(global int *)((ulong)out + 4096) = 1; } //! work-item (0, 0, 0) writes `out[1024]`, which has 128 elements
KERNEL(through_null) { global int *p = I == 9 ? 0 : out; out[I] = p[I]; } //! work-item (9, 0, 0) reads through a null pointer
KERNEL(in_a_built_in) { if (vload4(I, out).x) out[I] = 1; } //! work-item (32, 0, 0) reads `out[128]`, which has 128 elements
KERNEL(in_an_atomic) { atomic_inc(out + 2 * I); } //! work-item (64, 0, 0) writes `out[128]`, which has 128 elements
KERNEL(private_array) { int few[3] = {0}; few[I] = 1; out[I] = few[0]; } //! work-item (3, 0, 0) writes `few[3]`, which has 3 elements
KERNEL(local_array) { local int tile[60]; tile[L] = 1; } //! work-item (60, 0, 0) writes `tile[60]`, which has 60 elements
constant int primes[4] = {2, 3, 5, 7};
KERNEL(constant_array) { out[I] = primes[I]; } //! work-item (4, 0, 0) reads `primes[4]`, which has 4 elements
KERNEL(endless_search) { int k = 0; while (out[k] == 0) k++; } //! work-item (0, 0, 0) reads `out[128]`, which has 128 elements
typedef struct { global int *words; int pad[5]; } Holder;
__attribute__((noinline)) void put(Holder holder, int at) { holder.words[at] = 1; } //! work-item (64, 0, 0) writes `out[128]`, which has 128 elements
KERNEL(through_memory) { Holder holder = {out}, copy = holder; put(copy, 2 * I); }
typedef struct { int all[4]; } Four;
KERNEL(by_a_copy) { Four four = {0}; ((global Four *)out)[I] = four; } //! work-item (32, 0, 0) writes `out[128]`, which has 128 elements

// Only the checked device finds the rest.
KERNEL(misaligned) { if (I == 1) *(global int *)((global char *)out + 2) = 1; } //! work-item (1, 0, 0) accesses byte 2 of `out`, where its type needs a multiple of 4
KERNEL(lost_update) { out[0] += 1; } //! work-item (1, 0, 0) reads `out[0]`, which work-item (0, 0, 0) writes at {} with no barrier for that memory between them: a data race
KERNEL(between_groups) { out[L] = I; } //! work-item (64, 0, 0) writes `out[0]`, which work-item (0, 0, 0) writes at {} from another group: a data race
KERNEL(beside_an_atomic) { atomic_inc(out); if (I == 63) out[1] = out[0]; } //! work-item (63, 0, 0) reads `out[0]`, which work-item (62, 0, 0) writes at {} with no barrier for that memory between them: a data race
KERNEL(wrong_fence) { out[I] = 1; barrier(CLK_LOCAL_MEM_FENCE); if (out[I ^ 1] == 2) out[I] = 3; } //! work-item (0, 0, 0) reads `out[1]`, which work-item (1, 0, 0) writes at {} with no barrier for that memory between them: a data race
KERNEL(no_second_barrier) { local int tile[64]; tile[L] = 1; barrier(CLK_LOCAL_MEM_FENCE); tile[L] = tile[(L + 1) % 64] + 1; } //! work-item (1, 0, 0) writes `tile[1]`, which work-item (0, 0, 0) reads at {} with no barrier for that memory between them: a data race
KERNEL(unwritten_local) { local int tile[64]; if (I < 64) tile[L] = 1; barrier(CLK_LOCAL_MEM_FENCE); out[I] = tile[L]; } //! work-item (64, 0, 0) reads `tile[0]`, which nothing has written
KERNEL(unwritten_number) { int sum; if (I != 70) sum = 1; out[I] = sum; } //! work-item (70, 0, 0) reads `sum`, which nothing has written
KERNEL(unwritten_copy) { Holder holder, copy; holder.pad[0] = 1; copy = holder; out[I] = copy.pad[I / 100]; } //! work-item (100, 0, 0) reads byte 12 of `copy`, which nothing has written
KERNEL(early_return) { if (L == 7) return; barrier(CLK_LOCAL_MEM_FENCE); out[I] = 1; } //! work-item (0, 0, 0) waits at a barrier that work-item (7, 0, 0) does not reach

// These are right.
KERNEL(lane_by_lane) { int3 v; v.x = 1; v.yz = (int2)2; int4 w[2]; w[I % 2].z = v.y; out[I] = w[I % 2].z; }
KERNEL(true_address) { if ((ulong)out >> 48 != 0) out[-1] = 1; }
KERNEL(same_value) { out[0] = 1; }
KERNEL(neighbouring_bytes) { ((global char *)out)[I] = I; }
KERNEL(collective) { local int tile[64]; event_t done = async_work_group_copy(tile, out + I - L, 64, 0); wait_group_events(1, &done); out[I] = work_group_reduce_add(tile[63 - L]); }
KERNEL(last_group_sums) {
    local bool is_last;
    if (L == 0) {
        out[2 + get_group_id(0)] = 5;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        is_last = atomic_inc(out) == get_num_groups(0) - 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (is_last && L == 9) out[1] = out[2] + out[3];
}
