// Random numbers, bit for bit as the host's `Prng` and `CounterRng`.
#ifndef PORT_RANDOM_H
#define PORT_RANDOM_H

#include "storage.h"

// The compatible generator, whose state starts as the seed. Its low bits are weak, and floats and
// choices use them: prefer `port_rng` for new work.
typedef port_u32 port_prng;

PORT_INLINE port_u32 port_prng_u32(PORT_INOUT(port_prng) prng) {
    port_u32 word = PORT_AT(prng);
    PORT_AT(prng) = word * 1664525u + 1013904223u;
    return word;
}

PORT_INLINE port_u64 port_prng_u64(PORT_INOUT(port_prng) prng) {
    port_u64 high = port_prng_u32(prng);
    return high << 32 | port_prng_u32(prng);
}

// In [0, 1).
#ifdef PORT_HAS_F32
PORT_INLINE port_f32 port_prng_f32(PORT_INOUT(port_prng) prng) {
    return (port_f32)(port_prng_u32(prng) & 0x7fffffu) * PORT_EPSILON(f32);
}
#endif
#ifdef PORT_HAS_F64
PORT_INLINE port_f64 port_prng_f64(PORT_INOUT(port_prng) prng) {
    port_u32 high = 0x3ff00000u | (port_prng_u32(prng) & 0xfffffu);
    return port_f64_from_words(port_prng_u32(prng), high) - 1;
}
#endif

// One of `outcomes`, all as likely. With nothing to choose it takes no step.
PORT_INLINE port_u32 port_prng_choose(PORT_INOUT(port_prng) prng, port_u32 outcomes) {
    if (outcomes <= 1)
        return 0;
    return port_prng_u32(prng) % outcomes;
}

// The position of one set bit of `mask`, all as likely; 32, with no step, if there is none.
PORT_INLINE port_u32 port_prng_pick_bit(PORT_INOUT(port_prng) prng, port_u32 mask) {
    if (mask == 0)
        return 32;
    return port_nth_bit(mask, port_prng_u32(prng) % port_popcount_u32(mask));
}

PORT_INLINE port_u32 port_thresholds_reached_(port_u32 word, port_u32 count, PORT_STORAGE storage,
                                              port_position at, port_u32 width) {
    port_u32 mask = PORT_MASK(u32, width), reached = 0;
    for (; reached < count; reached++) {
        port_u32 bit = reached * width;
        if ((port_load(storage, at + bit / 32u) >> bit % 32u & mask) > (word & mask))
            break;
    }
    return reached;
}

// The same choices by weight. Between each two outcomes or set bits is a threshold of `width` bits:
// 8, 16 or 32. They ascend from position `at`.
PORT_INLINE port_u32 port_prng_choose_weighted(PORT_INOUT(port_prng) prng, port_u32 outcomes,
                                               PORT_STORAGE storage, port_position at, port_u32 width) {
    if (outcomes <= 1)
        return 0;
    return port_thresholds_reached_(port_prng_u32(prng), outcomes - 1u, storage, at, width);
}
PORT_INLINE port_u32 port_prng_pick_bit_weighted(PORT_INOUT(port_prng) prng, port_u32 mask,
                                                 PORT_STORAGE storage, port_position at, port_u32 width) {
    if (mask == 0)
        return 32;
    port_u32 gaps = (port_popcount_u32(mask) - 1u) & 31u;
    return port_nth_bit(mask, port_thresholds_reached_(port_prng_u32(prng), gaps, storage, at, width));
}

// The two random words that `key` gives for `counter`: Threefry-2x32 with 20 rounds.
PORT_INLINE port_u32x2 port_rng_block(port_u32x2 key, port_u32x2 counter) {
    port_u32 first = PORT_LANE(key, 0), second = PORT_LANE(key, 1);
    port_u32 a = PORT_LANE(counter, 0) + first, b = PORT_LANE(counter, 1) + second;
    for (port_u32 group = 1; group <= 5; group++) {
        port_unit rotations = group % 2u == 1u ? 0x061a0f0du : 0x18101d11u;
        for (port_u32 lane = 0; lane < 4; lane++) {
            port_u32 rotation = port_unit_u8(rotations, lane);
            a += b;
            b = (b << rotation | b >> (32u - rotation)) ^ a;
        }
        port_u32 third = first ^ second ^ 0x1bd11bdau;
        first = second;
        second = third;
        a += first;
        b += second + group;
    }
    return PORT_VEC(u32, 2, a, b);
}

// The counter-based generator: its seed, its stream, and the number of the next draw.
typedef port_u32x3 port_rng;

PORT_INLINE port_rng port_rng_new(port_u32 seed, port_u32 stream) {
    return PORT_VEC(u32, 3, seed, stream, 0u);
}

// 64 bits in one draw, the low word first.
PORT_INLINE port_u32x2 port_rng_u32x2(PORT_INOUT(port_rng) rng) {
    port_rng now = PORT_AT(rng);
    PORT_LANE(PORT_AT(rng), 2) += 1u;
    return port_rng_block(PORT_VEC(u32, 2, PORT_LANE(now, 0), PORT_LANE(now, 1)),
                          PORT_VEC(u32, 2, PORT_LANE(now, 2), 0u));
}

PORT_INLINE port_u32 port_rng_u32(PORT_INOUT(port_rng) rng) {
    port_u32x2 words = port_rng_u32x2(rng);
    return PORT_LANE(words, 0);
}

#ifdef PORT_HAS_F32
// In [0, 1), with 24 random bits.
PORT_INLINE port_f32 port_rng_f32(PORT_INOUT(port_rng) rng) {
    return (port_f32)(port_rng_u32(rng) >> 8) * (0.5f * PORT_EPSILON(f32));
}
#endif

#endif
