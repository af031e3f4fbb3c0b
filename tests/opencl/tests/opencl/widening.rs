//! Work-items that run side by side.

use crate::harness::{build, on_cpu, run};
use test_support::Random;

#[test]
fn lanes_divide_exactly() {
    let source = "kernel void k(global uint4 *out) { size_t i = get_global_id(0); uint a = out[i].x, b = out[i].y;
        out[i] = (uint4)(a / b, a % b, (int)a / (int)b, (int)a % (int)b); }";
    let (edges, mut random) =
        ([1, 2, 3, 65_537, 1 << 31, (1 << 31) - 1, u32::MAX - 1, u32::MAX], Random(3));
    let mut all = Vec::from_iter(edges.into_iter().flat_map(|a| edges.map(|b| [a, b, 0, 0])));
    while all.len() < 1 << 16 {
        // Just below a multiple, rounding would show.
        let (a, b) = (random.bits() as u32, (random.bits() as u32 >> random.below(32)).max(1));
        all.extend([a, (a - a % b).wrapping_sub(1)].map(|a| [a, b, 0, 0]));
    }
    for (&[a, b, ..], found) in
        all.iter().zip(run(&on_cpu(&build(source, &[])), "k", all.len(), &all))
    {
        let (c, d) = (a.cast_signed(), b.cast_signed());
        let signed = [c.wrapping_div(d), c.wrapping_rem(d)].map(i32::cast_unsigned);
        assert_eq!(found, [a / b, a % b, signed[0], signed[1]], "{a} over {b}");
    }
}

#[test]
fn lanes_that_skip_a_round_miss_the_rest_of_it() {
    let source = "kernel void k(global uint *out) { size_t i = get_global_id(0); uint skips = out[i], sum = 0;
        for (uint k = 0;; k++) { if (skips >> k & 1) continue; out[i] = sum = sum * 31 + k + 1; if (k >= 3) break; } }";
    let all = Vec::from_iter(0..256_u32);
    let expected = all.iter().map(|skips| {
        let rounds = Vec::from_iter((0..32).filter(|round| skips >> round & 1 == 0));
        let taken = &rounds[..=rounds.partition_point(|&round| round < 3)];
        taken.iter().fold(0, |sum, round| sum * 31 + round + 1)
    });
    assert_eq!(run(&on_cpu(&build(source, &[])), "k", all.len(), &all), Vec::from_iter(expected));
}

#[test]
fn a_loop_starts_with_what_each_lane_left_the_last_one_with() {
    let source = "kernel void k(global uint *out) { uint i = get_global_id(0), a = out[i];
        for (uint round = 0; round < i % 5; round++) {
            for (uint k = 0;; k++) { a += out[64 + k]; if (k >= i % 3) break; }
            for (uint k = 0;; k++) { a += out[64 + k]; if (k < 6 && out[70] == 0) continue; out[i] = a; if (k >= out[71]) break; }
        } }";
    let all = Vec::from_iter((0..64).chain([1_u32; 16]));
    let expected = Vec::from_iter((0..64).map(|i| i + i % 5 * (i % 3 + 3)));
    assert_eq!(run(&on_cpu(&build(source, &[])), "k", 64, &all)[..64], expected);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn neighbours_load_and_store_in_one_piece() {
    let source =
        "kernel void k(global float *out) { out[get_global_id(0)] = exp(out[get_global_id(0)]); }";
    let artifact = build(source, &[]);
    let widest = &artifact.parts[artifact.cpu().unwrap().objects.last().unwrap()];
    let text = test_support::run_tool("objdump", &["-d"], std::slice::from_ref(widest)).unwrap();
    let text = String::from_utf8(text).unwrap();
    assert!(
        text.contains("%zmm") && !text.contains("gather") && !text.contains("scatter"),
        "{text}"
    );
}
