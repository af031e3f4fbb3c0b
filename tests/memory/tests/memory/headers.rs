//! The rest of `<port/port.h>`, against Rust's own arithmetic.

use crate::Result;
use crate::targets::{Case, Target, check, words};
use memory_tests::in_opencl as op;
use port_rt::bytemuck::{cast, pod_collect_to_vec};
use port_rt::memory::{CounterRng, Unit, numeric};
use test_support::Random;

fn cases(mut case: impl FnMut(&mut Random) -> Case) -> Vec<Case> {
    (0..200).map(|seed| case(&mut Random(seed))).collect()
}

/// Words with runs of zeros and ones at either end.
fn edgy<const N: usize>(random: &mut Random) -> [u32; N] {
    std::array::from_fn(|_| {
        let word = ((random.bits() as u32 as u64) >> random.below(33) << random.below(16)) as u32;
        if random.below(4) == 0 { !word } else { word }
    })
}

#[test]
fn the_counter_based_generator_is_threefry() -> Result {
    // The known answers that its authors publish with Random123.
    assert_eq!(CounterRng::block([0; 2], [0; 2]), [0x6b20_0159, 0x99ba_4efe]);
    assert_eq!(CounterRng::block([!0; 2], [!0; 2]), [0x1cb9_96fc, 0xbb00_2be7]);
    let case = |random: &mut Random| {
        let [seed, stream, low, high] = edgy(random);
        let mut rng = CounterRng::new(seed, stream);
        let answer =
            [CounterRng::block([seed, stream], [low, high]), [rng.next_u32(), rng.next_u32()]];
        (vec![seed, stream, low, high], answer.concat())
    };
    check(op::OP_RNG, &cases(case), |_| true)
}

#[test]
fn bits() -> Result {
    let case = |random: &mut Random| {
        let ([x, y], n) = (edgy(random), random.below(32) as u32);
        let (byte, pages) = (x as u8, x.div_ceil(1 << n));
        let distance = numeric::ulp_distance(f32::from_bits(x), f32::from_bits(y));
        let answer = vec![
            x.count_ones() | x.leading_zeros() << 8 | x.trailing_zeros() << 16,
            byte.count_ones() | (x as u16).leading_zeros() << 8 | byte.trailing_zeros() << 16,
            (1 << n) - 1,
            (x << n) | (y % (1 << n)),
            pages,
            pages << n,
            ((x >> n) % 32) | (u32::from(x > y) | 8 | u32::from(n > 9) << 7) << 8,
            distance.map_or(u32::MAX, |distance| distance as u32),
        ];
        (vec![x, y, n], answer)
    };
    check(op::OP_BITS, &cases(case), |_| true)
}

#[test]
fn typed_reads_and_writes() -> Result {
    let case = |random: &mut Random| {
        let input: [u32; 3] = edgy(random);
        let (units, mut out) = (input.map(Unit), [Unit(0); 8]);
        out[..2].copy_from_slice(&units[1..]);
        let mut write = || {
            Unit::write(&mut out, 5, Unit::read::<i8, 1>(&units, 2)?)?;
            Unit::write(&mut out, 5, Unit::read::<u16, 3>(&units, 1)?)?;
            Unit::write(&mut out, 4, Unit::read::<i8, 3>(&units, 3)?.map(i32::from))?;
            Unit::write(&mut out, 7, Unit::read::<i16, 1>(&units, 5)?.map(i32::from))?;
            let overlapping = Unit::read::<u8, 3>(&out, 0)?;
            Unit::write(&mut out, 1, overlapping)
        };
        write().unwrap();
        (input.into(), pod_collect_to_vec(&out))
    };
    assert_eq!(Unit::read::<u16, 2>(&[Unit(0)], 1), None);
    check(op::OP_ACCESS, &cases(case), |_| true)
}

#[test]
fn vectors() -> Result {
    let case = |random: &mut Random| {
        let a: [u32; 4] = edgy(random);
        let mixed = a.map(|x| if x.wrapping_mul(3) < 3 { 3 } else { x.wrapping_mul(3).min(!x) });
        let less = [0, 1, 2].map(|i| u32::from(a[i].cast_signed() < a[(i + 1) % 3].cast_signed()));
        (a.into(), [&mixed[..], &less].concat())
    };
    check(op::OP_VECTORS, &cases(case), |_| true)
}

#[test]
fn narrow_and_wide_integers() -> Result {
    let case = |random: &mut Random| {
        let input: [u32; 5] = edgy(random);
        let (x, bytes): (u64, [u8; 20]) = (cast([input[1], input[2]]), cast(input));
        let counts = x.count_ones() | x.leading_zeros() << 8 | x.trailing_zeros() << 16;
        let joined = u16::from_be_bytes([bytes[0], bytes[4]]).into();
        let masked = words((u128::from(x) % (1 << (input[0] % 65))) as u64);
        let doubled: Vec<u8> = bytes[1..17].iter().map(|byte| byte << 1).collect();
        (input.into(), [&[counts, joined][..], &masked, &pod_collect_to_vec(&doubled)].concat())
    };
    check(op::OP_WIDE, &cases(case), Target::has_all_widths)
}

#[test]
fn floats() -> Result {
    let case = |random: &mut Random| {
        let mut x =
            [(); 4].map(|()| (random.bits() as i32) as f32 / (1 << (20 + random.below(11))) as f32);
        if random.below(2) == 0 {
            x[1] = f32::from_bits(x[0].to_bits() + random.below(9) as u32);
        }
        let (product, halves) = (numeric::product(x), [x[0], x[1]].map(numeric::f32_to_f16));
        let answer = [
            [product.value, product.error].map(f32::to_bits),
            [numeric::nearly_equal(x[0], x[1], 4).into(), cast(halves)],
            [numeric::f16_to_f32(halves[1]), std::f32::consts::PI].map(f32::to_bits),
            [1, 0],
        ];
        (
            [&x.map(f32::to_bits)[..], &words(std::f64::consts::E.to_bits())].concat(),
            answer.concat(),
        )
    };
    check(op::OP_FLOATS, &cases(case), Target::has_floats)
}

#[test]
fn doubles() -> Result {
    let case = |random: &mut Random| {
        let [a, b] =
            [(); 2].map(|()| random.bits().cast_signed() as f64 / (random.bits() >> 20) as f64);
        let (sum, product) = (numeric::two_sum(a, b), numeric::two_product(a, b));
        let floats = [sum.value, sum.error, product.error].map(f64::to_bits);
        let answer = [&floats[..], &[numeric::ulp_distance(a, b).unwrap()]].concat();
        (pod_collect_to_vec(&[a, b]), pod_collect_to_vec(&answer))
    };
    check(op::OP_DOUBLES, &cases(case), |target| target.has_floats() && target.has_all_widths())
}

#[test]
fn errors_are_exact_and_zero_when_not_finite() {
    assert_eq!(numeric::two_sum(1e8_f32, 1.0).error, 1.0);
    assert_eq!(numeric::two_product(4097.0_f32, 4097.0).error, 1.0);
    assert_eq!(numeric::two_sum(f32::MAX, f32::MAX).error, 0.0);
    assert_eq!(numeric::precise_sum([1e30_f32, 1.0, 1e-30, -1e30, -1.0]), 1e-30);
    assert_eq!(numeric::ulp_distance(-0.0_f32, f32::from_bits(1)), Some(1));
    assert!(!numeric::nearly_equal(f32::INFINITY, f32::INFINITY, 9));
}
