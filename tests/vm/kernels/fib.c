#include <port/bpf.h>

static __attribute__((noinline)) __u64 fib(__u64 n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

SEC("xdp") __u64 recursive(const __u8 *n, __u64 length) {
    return length ? fib(*n) : 0;
}

SEC("xdp") __u64 looping(const __u8 *n) {
    __u64 current = 0, next = 1;
    for (int turn = 0; turn < *n; turn++) {
        __u64 sum = current + next;
        current = next;
        next = sum;
    }
    return current;
}
