// Work-items, groups, copies and the atomics of OpenCL C 1.2. The compiler replaces the `__port` calls.

#define PER_AXIS(name, field, beyond) \
    PURE size_t __port_##field##_0(void), __port_##field##_1(void), __port_##field##_2(void); \
    size_t BUILTIN name(uint axis) { \
        size_t x = __port_##field##_0(), y = __port_##field##_1(), z = __port_##field##_2(); \
        return axis == 0 ? x : axis == 1 ? y : axis == 2 ? z : beyond; \
    }
PURE size_t __port_dimensions(void);
__attribute__((convergent, nothrow)) void __port_barrier(void);

PER_AXIS(get_local_id, item, 0)
PER_AXIS(get_group_id, group, 0)
PER_AXIS(get_local_size, size, 1)
PER_AXIS(get_num_groups, groups, 1)
PER_AXIS(get_global_offset, offset, 0)
ONCE(get_work_dim, uint BUILTIN get_work_dim(void) { return __port_dimensions(); })
ONCE(get_global_size, size_t BUILTIN get_global_size(uint axis) {
    return get_num_groups(axis) * get_local_size(axis); })
ONCE(get_global_id, size_t BUILTIN get_global_id(uint axis) {
    return get_global_offset(axis) + get_group_id(axis) * get_local_size(axis) + get_local_id(axis); })
ONCE(get_enqueued_local_size, size_t BUILTIN get_enqueued_local_size(uint axis) {
    return get_local_size(axis); })
ONCE(get_local_linear_id, size_t BUILTIN get_local_linear_id(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0); })
ONCE(get_global_linear_id, size_t BUILTIN get_global_linear_id(void) {
    size_t id = 0;
    for (int axis = 2; axis >= 0; axis--) id = id * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
    return id; })
ONCE(group_volume, static size_t group_volume(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); })

// A group runs on one thread, so only a fence for global memory has anything to order.
#define FENCE(name) void BUILTIN name(uint flags) { if (flags & 2) __atomic_thread_fence(__ATOMIC_ACQ_REL); }
FENCE(mem_fence)
FENCE(read_mem_fence)
FENCE(write_mem_fence)
ONCE(barrier, void BUILTIN barrier(uint flags) { __port_barrier(); })
ONCE(work_group_barrier,
    void BUILTIN work_group_barrier(uint flags) { __port_barrier(); }
    void BUILTIN work_group_barrier(uint flags, memory_scope scope) { __port_barrier(); })

// Between barriers, work-items that touch volatile memory run strictly in the order of their ids.
PURE size_t __port_scratch(void);
#define RUNNING (*(volatile local T *)__port_scratch())
#define LEAST (IS_FLOAT(T) ? (T)-INFINITY : LOWEST(T))
#define MOST (IS_FLOAT(T) ? (T)INFINITY : HIGHEST(T))
#define COLLECTIVE(name, T, S, U, identity, combined, result) T BUILTIN name(T x) BODY(T, S, U, \
    __port_barrier(); \
    T before = get_local_linear_id() == 0 ? identity : RUNNING, with = RUNNING = combined; \
    __port_barrier(); \
    return result)
#define SUMMANDS(name, ...) WORDS(name, __VA_ARGS__) LONGS(name, __VA_ARGS__) FLOATS(name, __VA_ARGS__)
#define ACROSS_GROUP(name, uses, ...) SUMMANDS(name, COLLECTIVE, __VA_ARGS__)
ACROSS_GROUP(work_group_reduce_add, get_local_linear_id, 0, before + x, RUNNING)
ACROSS_GROUP(work_group_reduce_min, get_local_linear_id, MOST, min(before, x), RUNNING)
ACROSS_GROUP(work_group_reduce_max, get_local_linear_id, LEAST, max(before, x), RUNNING)
ACROSS_GROUP(work_group_scan_inclusive_add, get_local_linear_id, 0, before + x, with)
ACROSS_GROUP(work_group_scan_inclusive_min, get_local_linear_id, MOST, min(before, x), with)
ACROSS_GROUP(work_group_scan_inclusive_max, get_local_linear_id, LEAST, max(before, x), with)
ACROSS_GROUP(work_group_scan_exclusive_add, get_local_linear_id, 0, before + x, before)
ACROSS_GROUP(work_group_scan_exclusive_min, get_local_linear_id, MOST, min(before, x), before)
ACROSS_GROUP(work_group_scan_exclusive_max, get_local_linear_id, LEAST, max(before, x), before)
ONCE(work_group_all, int BUILTIN work_group_all(int x) { return work_group_reduce_min((int)(x != 0)); })
ONCE(work_group_any, int BUILTIN work_group_any(int x) { return work_group_reduce_max((int)(x != 0)); })
#define BROADCAST(name, T, S, U, ...) \
    T BUILTIN name(T x, size_t i, size_t j, size_t k) BODY(T, S, U, \
        __port_barrier(); \
        if (get_local_id(0) == i && get_local_id(1) == j && get_local_id(2) == k) RUNNING = x; \
        __port_barrier(); \
        return RUNNING) \
    T BUILTIN name(T x, size_t i, size_t j) { return name(x, i, j, (size_t)0); } \
    T BUILTIN name(T x, size_t i) { return name(x, i, (size_t)0); }
SUMMANDS(work_group_broadcast, BROADCAST) // uses get_local_id

// A group is one sub-group. Real kernels reduce in two steps, and count on a sub-group having at least
// as many work-items as there are sub-groups.
#define ASK(name, answer) uint BUILTIN name(void) { return answer; }
ASK(get_sub_group_size, group_volume())
ASK(get_max_sub_group_size, group_volume())
ASK(get_sub_group_local_id, get_local_linear_id())
ASK(get_sub_group_id, 0)
ASK(get_num_sub_groups, 1)
ASK(get_enqueued_num_sub_groups, 1)
ONCE(sub_group_barrier,
    void BUILTIN sub_group_barrier(uint flags) { __port_barrier(); }
    void BUILTIN sub_group_barrier(uint flags, memory_scope scope) { __port_barrier(); })
ONCE(sub_group_all, int BUILTIN sub_group_all(int x) { return work_group_all(x); })
ONCE(sub_group_any, int BUILTIN sub_group_any(int x) { return work_group_any(x); })
#define SAME_AS(name, T, S, U, call, ...) T BUILTIN name(T x, ##__VA_ARGS__) { return call; }
SUMMANDS(sub_group_broadcast, SAME_AS,
    work_group_broadcast(x, id % get_local_size(0), id / get_local_size(0) % get_local_size(1), id / get_local_size(0) / get_local_size(1)),
    uint id)
SUMMANDS(sub_group_reduce_add, SAME_AS, work_group_reduce_add(x))
SUMMANDS(sub_group_reduce_min, SAME_AS, work_group_reduce_min(x))
SUMMANDS(sub_group_reduce_max, SAME_AS, work_group_reduce_max(x))
SUMMANDS(sub_group_scan_inclusive_add, SAME_AS, work_group_scan_inclusive_add(x))
SUMMANDS(sub_group_scan_inclusive_min, SAME_AS, work_group_scan_inclusive_min(x))
SUMMANDS(sub_group_scan_inclusive_max, SAME_AS, work_group_scan_inclusive_max(x))
SUMMANDS(sub_group_scan_exclusive_add, SAME_AS, work_group_scan_exclusive_add(x))
SUMMANDS(sub_group_scan_exclusive_min, SAME_AS, work_group_scan_exclusive_min(x))
SUMMANDS(sub_group_scan_exclusive_max, SAME_AS, work_group_scan_exclusive_max(x))

// The first work-item copies, and waiting is a barrier.
#define EVERY_WIDTH(name, T, S, U, M) M(, name, T) WIDTHS(M, name, T)
#define COPY_LOOP(to_index, from_index) \
    { if (get_local_linear_id() == 0) for (size_t i = 0; i < n; i++) to[to_index] = from[from_index]; return event; }
#define COPY(N, name, T) \
    event_t BUILTIN name(local T##N *to, const global T##N *from, size_t n, event_t event) COPY_LOOP(i, i) \
    event_t BUILTIN name(global T##N *to, const local T##N *from, size_t n, event_t event) COPY_LOOP(i, i)
#define STRIDED_COPY(N, name, T) \
    event_t BUILTIN name(local T##N *to, const global T##N *from, size_t n, size_t stride, event_t event) \
        COPY_LOOP(i, i * stride) \
    event_t BUILTIN name(global T##N *to, const local T##N *from, size_t n, size_t stride, event_t event) \
        COPY_LOOP(i * stride, i)
#define PREFETCH(N, name, T) void BUILTIN name(const global T##N *p, size_t n) {}
NUMBERS(async_work_group_copy, EVERY_WIDTH, COPY) // uses get_local_linear_id
NUMBERS(async_work_group_strided_copy, EVERY_WIDTH, STRIDED_COPY) // uses get_local_linear_id
NUMBERS(prefetch, EVERY_WIDTH, PREFETCH)
ONCE(wait_group_events,
    void BUILTIN wait_group_events(int n, private event_t *events) { __port_barrier(); }
    void BUILTIN wait_group_events(int n, generic event_t *events) { __port_barrier(); })

// No other thread sees local memory, so the compiler makes its atomics plain loads and stores.
#define ATOMIC_OF(name, T, S, U, operands, ...) \
    T BUILTIN name(volatile global T *p UNPACK operands) { return __VA_ARGS__; } \
    T BUILTIN name(volatile local T *p UNPACK operands) { return __VA_ARGS__; }
#define ATOMIC0(name, T, S, U, ...) ATOMIC_OF(name, T, S, U, (), __VA_ARGS__)
#define ATOMIC1(name, T, S, U, ...) ATOMIC_OF(name, T, S, U, (, T x), __VA_ARGS__)
#define ATOMIC2(name, T, S, U, ...) ATOMIC_OF(name, T, S, U, (, T x, T y), __VA_ARGS__)
#define ATOMIC(name, ...) WORDS(name, __VA_ARGS__) LONGS(name, __VA_ARGS__)
#define FETCH(op, x) __sync_fetch_and_##op(p, x)
#define REPLACE_IF(op) ({ __typeof__(x) old; do old = *p; while (x op old && __sync_val_compare_and_swap(p, old, x) != old); old; })
ATOMIC(atomic_add, ATOMIC1, FETCH(add, x))
ATOMIC(atomic_sub, ATOMIC1, FETCH(sub, x))
ATOMIC(atomic_inc, ATOMIC0, FETCH(add, 1))
ATOMIC(atomic_dec, ATOMIC0, FETCH(sub, 1))
ATOMIC(atomic_min, ATOMIC1, REPLACE_IF(<))
ATOMIC(atomic_max, ATOMIC1, REPLACE_IF(>))
ATOMIC(atomic_and, ATOMIC1, FETCH(and, x))
ATOMIC(atomic_or, ATOMIC1, FETCH(or, x))
ATOMIC(atomic_xor, ATOMIC1, FETCH(xor, x))
ATOMIC(atomic_xchg, ATOMIC1, __sync_swap(p, x))
ATOMIC(atomic_cmpxchg, ATOMIC2, __sync_val_compare_and_swap(p, x, y))
#define EXCHANGE_FLOAT(SPACE, name) float BUILTIN name(volatile SPACE float *p, float x) \
    { return AS(float, name((volatile SPACE uint *)p, AS(uint, x))); }
ONCE(atomic_xchg, EXCHANGE_FLOAT(global, atomic_xchg) EXCHANGE_FLOAT(local, atomic_xchg))
