// Each operation reads a case from a storage and answers with a few units, on any target.
#include <port/port.h>

#define CASE_UNITS 32
#define ANSWER_UNITS 8

#define OP_REFERENCE 0
#define OP_HALF 1
#define OP_PRNG 2
#define OP_CHOOSE 3
#define OP_PICK_BIT 4
#define OP_RNG 5
#define OP_BITS 6
#define OP_ACCESS 7
#define OP_VECTORS 8
#define OP_WIDE 9
#define OP_PRNG_FLOATS 10
#define OP_SUMS 11
#define OP_FLOATS 12
#define OP_DOUBLES 13
#define OP_WALK 14

struct Answer {
    port_unit units[ANSWER_UNITS];
};
#ifndef PORT_HLSL
typedef struct Answer Answer;
#endif

#define IN(index) port_load(cases, at + (index))
#define OUT PORT_AT(answer).units
#define OPERATION(name) \
    PORT_INLINE void name(PORT_STORAGE cases, port_position at, PORT_INOUT(Answer) answer)

OPERATION(reference) {
    port_u32 width = IN(0), format = IN(2);
    port_ref ref = width == 8    ? PORT_LOAD(i8, cases, at + 1, 0)
                   : width == 16 ? PORT_LOAD(i16, cases, at + 1, 0)
                                 : PORT_LOAD(i32, cases, at + 1, 0);
    port_bool is_near = port_ref_is_near(ref);
    port_size units = is_near ? port_ref_distance(ref, format) : port_ref_offset(ref, format);
    OUT[0] = is_near ? PORT_MAX(u32) : port_ref_index(ref, format);
    OUT[1] = (port_u32)units;
    OUT[2] = (port_u32)(units >> 16 >> 16);
}

OPERATION(halves) {
    OUT[0] = port_f16_from_f32_bits(IN(0));
    OUT[1] = port_f16_to_f32_bits(IN(0));
}

OPERATION(prng_words) {
    port_prng prng = IN(0);
    OUT[0] = port_prng_u32(PORT_PASS(prng));
    OUT[1] = prng;
    prng = IN(1);
#ifdef PORT_HAS_ALL_WIDTHS
    PORT_WRITE(u64, OUT, 1, port_prng_u64(PORT_PASS(prng)));
#else
    OUT[3] = port_prng_u32(PORT_PASS(prng));
    OUT[2] = port_prng_u32(PORT_PASS(prng));
#endif
    OUT[4] = prng;
}

OPERATION(choose) {
    port_prng prng = IN(0);
    if (IN(2) == 0)
        OUT[0] = port_prng_choose(PORT_PASS(prng), IN(1));
    else
        OUT[0] = port_prng_choose_weighted(PORT_PASS(prng), IN(1) & 31u, cases, at + 3, IN(2));
    OUT[1] = prng;
}

OPERATION(pick_bit) {
    port_prng prng = IN(0);
    if (IN(2) == 0)
        OUT[0] = port_prng_pick_bit(PORT_PASS(prng), IN(1));
    else
        OUT[0] = port_prng_pick_bit_weighted(PORT_PASS(prng), IN(1), cases, at + 3, IN(2));
    OUT[1] = prng;
}

OPERATION(rng_words) {
    port_u32x2 key = PORT_LOAD_VEC(u32, 2, cases, at, 0);
    port_u32x2 block = port_rng_block(key, PORT_LOAD_VEC(u32, 2, cases, at, 2));
    PORT_WRITE_VEC(u32, 2, OUT, 0, block);
    port_rng rng = port_rng_new(IN(0), IN(1));
    OUT[2] = port_rng_u32(PORT_PASS(rng));
    OUT[3] = port_rng_u32(PORT_PASS(rng));
}

OPERATION(bit_utilities) {
    port_u32 x = IN(0), y = IN(1), n = IN(2);
    OUT[0] = port_popcount_u32(x) | port_clz_u32(x) << 8 | port_ctz_u32(x) << 16;
    OUT[1] = port_popcount_u8(x) | port_clz_u16(x) << 8 | port_ctz_u8(x) << 16;
    OUT[2] = PORT_MASK(u32, n + 1) ^ PORT_BIT(u32, n);
    OUT[3] = PORT_CONCAT(u32, x, y, n);
    OUT[4] = PORT_DIVIDE_UP(u32, x, n);
    OUT[5] = PORT_ROUND_UP(u32, x, n);
    OUT[6] = PORT_FIELD(u32, x, n, 5) | PORT_BYTE(x > y, 0, 0, 1, 0, 0, 0, n > 9) << 8;
    OUT[7] = port_ulp_distance_f32_bits(x, y);
}

OPERATION(accesses) {
    port_unit units[3];
    for (port_u32 index = 0; index < 3; index++)
        units[index] = IN(index);
    PORT_COPY(OUT, 0, units, 1, 2u);
    PORT_WRITE(i8, OUT, 5, PORT_READ(i8, units, 2));
    PORT_WRITE_VEC(u16, 3, OUT, 5, PORT_READ_VEC(u16, 3, units, 1));
    PORT_WRITE_VEC(i32, 3, OUT, 4, PORT_LOAD_VEC(i8, 3, cases, at, 3));
    PORT_WRITE(i32, OUT, 7, PORT_READ(i16, units, 5));
    PORT_WRITE_VEC(u8, 3, OUT, 1, PORT_READ_VEC(u8, 3, OUT, 0));
}

OPERATION(vectors) {
    port_u32x4 a = PORT_LOAD_VEC(u32, 4, cases, at, 0), three = PORT_SPLAT(u32, 4, 3);
    port_u32x4 scaled = PORT_OP(u32, 4, a, *, three), inverted = PORT_MAP(u32, 4, ~, a);
    port_u32x4 mixed = PORT_MAP3(u32, 4, PORT_CLAMP, scaled, three, inverted);
    PORT_WRITE_VEC(u32, 4, OUT, 0, mixed);
    port_i32x3 b = PORT_CONVERT(i32, 3, a), turned = PORT_ROTATE3(i32, b);
    PORT_WRITE_VEC(i32, 3, OUT, 4, PORT_OP(i32, 3, b, <, turned));
}

#ifdef PORT_HAS_ALL_WIDTHS
OPERATION(wide) {
    port_u64 x = PORT_LOAD(u64, cases, at + 1, 0);
    OUT[0] = port_popcount_u64(x) | port_clz_u64(x) << 8 | port_ctz_u64(x) << 16;
    OUT[1] = PORT_UPSAMPLE(u16, IN(0), IN(1));
    PORT_WRITE(i64, OUT, 1, x & PORT_MASK(u64, IN(0) % 65));
    port_u8x16 bytes = PORT_LOAD_VEC(u8, 16, cases, at, 1), sums = PORT_OP(u8, 16, bytes, +, bytes);
    PORT_WRITE_VEC(u8, 16, OUT, 16, sums);
}
#endif

#ifdef PORT_HAS_F32
OPERATION(prng_floats) {
    port_prng prng = IN(0);
    PORT_WRITE(f32, OUT, 0, port_prng_f32(PORT_PASS(prng)));
    port_rng rng = port_rng_new(IN(0), 7);
    PORT_WRITE(f32, OUT, 1, port_rng_f32(PORT_PASS(rng)));
    prng = IN(1);
    OUT[2] = port_prng_f64(PORT_PASS(prng)) == PORT_LOAD(f64, cases, at, 1) ? 1 : 0;
}

OPERATION(sums) {
    port_f32x2 sum = PORT_VEC(f32, 2, 0.0f, 0.0f);
    port_precise_sum_f32 exact;
    exact.count = 0;
    for (port_u32 index = 0; index < IN(0); index++) {
        sum = port_sum_f32(sum, PORT_LOAD(f32, cases, at + 1, index));
        port_precise_add_f32(PORT_PASS(exact), PORT_LOAD(f32, cases, at + 1, index));
    }
    PORT_WRITE_VEC(f32, 2, OUT, 0, sum);
    PORT_WRITE(f32, OUT, 2, port_precise_total_f32(exact));
}

OPERATION(floats) {
    port_f32x4 x = PORT_LOAD_VEC(f32, 4, cases, at, 0);
    port_f32x2 product = PORT_VEC(f32, 2, 1.0f, 0.0f);
    for (port_u32 lane = 0; lane < 4; lane++)
        product = port_product_f32(product, PORT_LANE(x, lane));
    PORT_WRITE_VEC(f32, 2, OUT, 0, product);
    OUT[2] = port_nearly_equal_f32(PORT_LANE(x, 0), PORT_LANE(x, 1), 4) ? 1 : 0;
    PORT_WRITE_VEC(f16, 2, OUT, 6, x);
    PORT_WRITE(f32, OUT, 4, PORT_READ(f16, OUT, 7));
    PORT_WRITE(f32, OUT, 5, PORT_PI(f32));
    OUT[6] = PORT_E(f64) == PORT_LOAD(f64, cases, at, 2) ? 1 : 0;
}
#endif

#if defined(PORT_HAS_F64) && defined(PORT_HAS_ALL_WIDTHS)
OPERATION(doubles) {
    port_f64 a = PORT_LOAD(f64, cases, at, 0), b = PORT_LOAD(f64, cases, at, 1);
    PORT_WRITE_VEC(f64, 2, OUT, 0, port_two_sum_f64(a, b));
    PORT_WRITE(f64, OUT, 2, PORT_LANE(port_two_product_f64(a, b), 1));
    PORT_WRITE(u64, OUT, 3, port_ulp_distance_f64(a, b));
}
#endif

// The storage is itself a list, whose nodes are a value and a reference.
#define LIST_FORMAT PORT_FORMAT(2, 1, 0)
OPERATION(walk) {
    for (port_u32 index = 0; index < ANSWER_UNITS && port_holds(cases, at, 2); index++) {
        OUT[index] = IN(0);
        port_ref next = PORT_LOAD(i32, cases, at, 1);
        if (!port_can_follow(cases, next, LIST_FORMAT))
            break;
        at = port_follow(cases, at, next, LIST_FORMAT);
    }
}

#define RUN(code, name)    \
    if (operation == code) \
    name(cases, at, PORT_PASS(answer))

PORT_INLINE Answer answer_to(PORT_STORAGE cases, port_u32 operation, port_u32 number) {
    port_position at = port_root(cases) + number * CASE_UNITS;
    Answer answer;
    for (port_u32 index = 0; index < ANSWER_UNITS; index++)
        answer.units[index] = 0;
    RUN(OP_REFERENCE, reference);
    RUN(OP_HALF, halves);
    RUN(OP_PRNG, prng_words);
    RUN(OP_CHOOSE, choose);
    RUN(OP_PICK_BIT, pick_bit);
    RUN(OP_RNG, rng_words);
    RUN(OP_BITS, bit_utilities);
    RUN(OP_ACCESS, accesses);
    RUN(OP_VECTORS, vectors);
    RUN(OP_WALK, walk);
#ifdef PORT_HAS_ALL_WIDTHS
    RUN(OP_WIDE, wide);
#endif
#ifdef PORT_HAS_F32
    RUN(OP_PRNG_FLOATS, prng_floats);
    RUN(OP_SUMS, sums);
    RUN(OP_FLOATS, floats);
#endif
#if defined(PORT_HAS_F64) && defined(PORT_HAS_ALL_WIDTHS)
    RUN(OP_DOUBLES, doubles);
#endif
    return answer;
}
