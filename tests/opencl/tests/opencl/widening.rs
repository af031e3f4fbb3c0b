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
