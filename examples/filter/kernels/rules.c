// Two guests. Each returns the UDP port that it blocks a packet for, or zero.
#include <stddef.h>
#include <stdint.h>

enum { ETHERNET = 14, IPV4 = 0x0800, UDP = 17 };

static uint16_t big_endian(const uint8_t *bytes) {
    return bytes[0] << 8 | bytes[1];
}

// The sandbox would stop a read past the end. The checks only make such a packet pass instead.
static uint16_t udp_port(const uint8_t *frame, size_t length) {
    const uint8_t *ip = frame + ETHERNET;
    if (length < ETHERNET + 20 || big_endian(frame + 12) != IPV4 || ip[9] != UDP)
        return 0;
    const uint8_t *udp = ip + 4 * (ip[0] & 15);
    int is_later_fragment = big_endian(ip + 6) & 0x1fff;
    return is_later_fragment || udp + 8 > frame + length ? 0 : big_endian(udp + 2);
}

uint16_t listed[] = {69, 161, 1900, 0};

uint64_t block_listed(const uint8_t *frame, size_t length) {
    uint16_t port = udp_port(frame, length);
    const uint16_t *entry = listed;
    while (*entry && *entry != port)
        entry++;
    return *entry;
}

// No verifier would take this recursion.
static __attribute__((noinline)) int has_factor(uint32_t number, uint32_t from, uint32_t to) {
    if (from >= to)
        return number % from == 0 && from < number;
    uint32_t middle = (from + to) / 2;
    return has_factor(number, from, middle) | has_factor(number, middle + 1, to);
}

uint64_t block_primes(const uint8_t *frame, size_t length) {
    uint16_t port = udp_port(frame, length);
    return port < 2 || has_factor(port, 2, 255) ? 0 : port;
}
