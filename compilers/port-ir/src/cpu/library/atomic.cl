// The atomics of OpenCL C 2.0 and 3.0. Each is sequentially consistent across the whole device.
// For SPIR, clang turns only the `__sync` functions into instructions.

#define SHARED(M, ...) M(global, __VA_ARGS__) M(local, __VA_ARGS__) M(generic, __VA_ARGS__)
// Each function has a form with no order, and an explicit one with and without a scope.
#define IMPLICIT(M, ...) M(, __VA_ARGS__)
#define EXPLICIT(M, ...) M(ORDER, __VA_ARGS__) M(SCOPED, __VA_ARGS__)
#define ONE_
#define ONE_ORDER , memory_order order
#define ONE_SCOPED ONE_ORDER, memory_scope scope
#define TWO_
#define TWO_ORDER , memory_order success, memory_order failure
#define TWO_SCOPED TWO_ORDER, memory_scope scope
#define BITS_AT(SPACE, U) ((volatile SPACE U *)p)

#define STORE_IN(ORDERS, SPACE, name, T, U) void BUILTIN name(volatile SPACE atomic_##T *p, T x ONE_##ORDERS) \
    { __sync_swap(BITS_AT(SPACE, U), AS(U, x)); }
#define LOAD_IN(ORDERS, SPACE, name, T, U) T BUILTIN name(volatile SPACE atomic_##T *p ONE_##ORDERS) \
    { __atomic_thread_fence(__ATOMIC_SEQ_CST); U bits = *BITS_AT(SPACE, U); __atomic_thread_fence(__ATOMIC_ACQUIRE); return AS(T, bits); }
#define EXCHANGE_IN(ORDERS, SPACE, name, T, U) T BUILTIN name(volatile SPACE atomic_##T *p, T x ONE_##ORDERS) \
    { return AS(T, __sync_swap(BITS_AT(SPACE, U), AS(U, x))); }
#define FETCH_IN(ORDERS, SPACE, name, T, U, update) T BUILTIN name(volatile SPACE atomic_##T *cell, T x ONE_##ORDERS) \
    { volatile SPACE T *p = (volatile SPACE T *)cell; return update; }
#define COMPARE_WITH(OTHER, orders, SPACE, name, T, U) \
    bool BUILTIN name(volatile SPACE atomic_##T *p, OTHER T *expected, T x UNPACK orders) { \
        U wanted = AS(U, *expected), old = __sync_val_compare_and_swap(BITS_AT(SPACE, U), wanted, AS(U, x)); \
        if (old != wanted) *expected = AS(T, old); \
        return old == wanted; \
    }
#define COMPARE_IN(ORDERS, ...) WRITABLE(COMPARE_WITH, (TWO_##ORDERS), __VA_ARGS__)
#define SET_FLAG_IN(ORDERS, SPACE, name, ...) bool BUILTIN name(volatile SPACE atomic_flag *p ONE_##ORDERS) \
    { return __sync_swap(BITS_AT(SPACE, uint), 1); }
#define CLEAR_FLAG_IN(ORDERS, SPACE, name, ...) void BUILTIN name(volatile SPACE atomic_flag *p ONE_##ORDERS) \
    { __sync_swap(BITS_AT(SPACE, uint), 0); }

#define IN_FORMS(SPACE, FORMS, M, ...) FORMS(M, SPACE, __VA_ARGS__)
#define OF_TYPE(name, T, S, U, FORMS, M, ...) SHARED(IN_FORMS, FORMS, M, name, T, U, ##__VA_ARGS__)
#define COUNTERS(name, ...) WORDS(name, OF_TYPE, __VA_ARGS__) LONGS(name, OF_TYPE, __VA_ARGS__)
#define CELLS(name, ...) COUNTERS(name, __VA_ARGS__) WIDE(name, OF_TYPE, __VA_ARGS__)
#define FLAG(name, ...) OF_TYPE(name, int, int, uint, __VA_ARGS__)
CELLS(atomic_init, IMPLICIT, STORE_IN)
CELLS(atomic_store, IMPLICIT, STORE_IN)
CELLS(atomic_store_explicit, EXPLICIT, STORE_IN)
CELLS(atomic_load, IMPLICIT, LOAD_IN)
CELLS(atomic_load_explicit, EXPLICIT, LOAD_IN)
CELLS(atomic_exchange, IMPLICIT, EXCHANGE_IN)
CELLS(atomic_exchange_explicit, EXPLICIT, EXCHANGE_IN)
CELLS(atomic_compare_exchange_strong, IMPLICIT, COMPARE_IN)
CELLS(atomic_compare_exchange_strong_explicit, EXPLICIT, COMPARE_IN)
CELLS(atomic_compare_exchange_weak, IMPLICIT, COMPARE_IN)
CELLS(atomic_compare_exchange_weak_explicit, EXPLICIT, COMPARE_IN)
COUNTERS(atomic_fetch_add, IMPLICIT, FETCH_IN, FETCH(add, x))
COUNTERS(atomic_fetch_add_explicit, EXPLICIT, FETCH_IN, FETCH(add, x))
COUNTERS(atomic_fetch_sub, IMPLICIT, FETCH_IN, FETCH(sub, x))
COUNTERS(atomic_fetch_sub_explicit, EXPLICIT, FETCH_IN, FETCH(sub, x))
COUNTERS(atomic_fetch_and, IMPLICIT, FETCH_IN, FETCH(and, x))
COUNTERS(atomic_fetch_and_explicit, EXPLICIT, FETCH_IN, FETCH(and, x))
COUNTERS(atomic_fetch_or, IMPLICIT, FETCH_IN, FETCH(or, x))
COUNTERS(atomic_fetch_or_explicit, EXPLICIT, FETCH_IN, FETCH(or, x))
COUNTERS(atomic_fetch_xor, IMPLICIT, FETCH_IN, FETCH(xor, x))
COUNTERS(atomic_fetch_xor_explicit, EXPLICIT, FETCH_IN, FETCH(xor, x))
COUNTERS(atomic_fetch_min, IMPLICIT, FETCH_IN, REPLACE_IF(<))
COUNTERS(atomic_fetch_min_explicit, EXPLICIT, FETCH_IN, REPLACE_IF(<))
COUNTERS(atomic_fetch_max, IMPLICIT, FETCH_IN, REPLACE_IF(>))
COUNTERS(atomic_fetch_max_explicit, EXPLICIT, FETCH_IN, REPLACE_IF(>))
FLAG(atomic_flag_test_and_set, IMPLICIT, SET_FLAG_IN)
FLAG(atomic_flag_test_and_set_explicit, EXPLICIT, SET_FLAG_IN)
FLAG(atomic_flag_clear, IMPLICIT, CLEAR_FLAG_IN)
FLAG(atomic_flag_clear_explicit, EXPLICIT, CLEAR_FLAG_IN)
ONCE(atomic_work_item_fence,
    void BUILTIN atomic_work_item_fence(uint flags, memory_order order, memory_scope scope) { __atomic_thread_fence(__ATOMIC_SEQ_CST); })
