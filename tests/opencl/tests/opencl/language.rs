//! What OpenCL C 2.0, 3.0 and the extensions add, held against plain Rust.

use crate::harness::{build, on_cpu, run};
use port_rt::dynamic::Module;
use port_rt::{Grid, f16};
use std::sync::LazyLock;

static MODULES: LazyLock<[Module; 2]> = LazyLock::new(|| {
    let source = include_str!("../../kernels/language.cl");
    ["-cl-std=CL2.0", "-cl-std=CL3.0"].map(|standard| on_cpu(&build(source, &[standard])))
});

#[test]
fn groups_and_sub_groups_work_together() {
    let inputs = Vec::from_iter((0..114).map(|i| i * 37 % 101 - 45));
    let mut expected = Vec::new();
    for group in inputs.chunks(57) {
        let (sum, least) = (group.iter().sum(), *group.iter().min().unwrap());
        let votes = i32::from(least > -40) + 2 * i32::from(group.contains(&7));
        for (at, x) in group.iter().enumerate() {
            let (before, highest) = (&group[..at], *group[..=at].iter().max().unwrap());
            let lowest = before.iter().copied().fold(i32::MAX, i32::min);
            expected.extend([
                sum,
                least,
                highest,
                before.iter().sum(),
                lowest,
                group[21],
                votes,
                sum,
                57,
                x + 1,
            ]);
        }
    }
    let start = Vec::from_iter(inputs.iter().flat_map(|&x| [x; 10]));
    for module in &*MODULES {
        assert_eq!(run(module, "collective", Grid::new([19, 6]).group([19, 3]), &start), expected);
    }
}

#[test]
fn a_reduction_may_count_on_few_sub_groups() {
    let source = "kernel void total(global int *out) {
        local int parts[64];
        parts[get_local_id(0)] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        int part = sub_group_reduce_add(out[get_global_id(0)]);
        if (get_sub_group_local_id() == 0) parts[get_sub_group_id()] = part;
        barrier(CLK_LOCAL_MEM_FENCE);
        int all = sub_group_reduce_add(parts[get_sub_group_local_id()]);
        out[get_global_id(0)] = all + sub_group_broadcast(out[get_global_id(0)], 0);
    }";
    let module = on_cpu(&build(source, &["-cl-std=CL2.0"]));
    let found = run(&module, "total", Grid::new(64).group(64), &Vec::from_iter(1..=64));
    assert_eq!(found, [64 * 65 / 2 + 1; 64]);
}

/// Each width takes other loops, whether the kernel requires it or the launch chooses it.
#[test]
fn every_shape_of_group_runs_each_work_item_once() {
    const SHAPES: [[usize; 3]; 6] =
        [[16, 16, 1], [16, 3, 2], [8, 8, 1], [4, 2, 3], [43, 2, 2], [1, 1, 5]];
    let body = "(global int *out) {
        local int cells[4][16][44];
        int x = get_local_id(0), y = get_local_id(1), z = get_local_id(2), width = get_local_size(0);
        int at = (z * get_local_size(1) + y) * get_global_size(0) + get_global_id(0);
        volatile int own = out[at];
        cells[z % 4][y + z / 4][x] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[at] += 1000 * cells[z % 4][y + z / 4][width - 1 - x];
    }\n";
    let required = |[x, y, z]: [usize; 3]| {
        format!("__attribute__((reqd_work_group_size({x}, {y}, {z}))) kernel void of_{x}_{y}{body}")
    };
    let source = format!("kernel void any_shape{body}") + &SHAPES.map(required).concat();
    let module = on_cpu(&build(source, &[]));
    for shape @ [x, y, z] in SHAPES {
        // Enough groups for some to be timed one work-item at a time.
        let (grid, count) = (Grid::new([40 * x, y, z]).group(shape), (40 * x * y * z) as i32);
        let mirrored = |at: i32| at - at % x as i32 + (x as i32 - 1 - at % x as i32);
        let expected = Vec::from_iter((0..count).map(|at| at + 1000 * mirrored(at)));
        for kernel in ["any_shape", &format!("of_{x}_{y}")] {
            assert_eq!(run(&module, kernel, grid, &Vec::from_iter(0..count)), expected, "{kernel}");
        }
    }
}

#[test]
fn a_generic_pointer_leads_to_any_memory() {
    for module in &*MODULES {
        let found = run(module, "generic_pointers", Grid::new(30).group(30), &[1; 30]);
        assert_eq!(found, [561, 1031, 532].repeat(10));
    }
}

#[test]
fn atomics_lose_nothing() {
    const N: u32 = 20_000;
    let squares = (0..N).fold(0, |all, i| all ^ (i * i));
    for module in &*MODULES {
        let found = run(module, "atomics", Grid::new(N as usize).group(50), &[0_u32; 8]);
        assert_eq!(found, [N * (N - 1) / 2, N - 1, squares, 2 * N, 3 * N, 0, 0, N.wrapping_neg()]);
    }
}

#[test]
fn bytes_have_dot_products() {
    let [x, y] = [[200, 2, 3, 255], [250, 6, 7, 1]].map(u32::from_le_bytes);
    for module in &*MODULES {
        assert_eq!(run(module, "dots", 1, &[x, y, 0, 0]), [50_288, 368, 1 << 31, u32::MAX]);
    }
}

#[test]
fn every_half_is_computed_with_exactly() {
    let pairs = Vec::from_iter(
        (0..=u16::MAX).map(|bits| [bits, bits.wrapping_mul(40_503)].map(f16::from_bits)),
    );
    let start = Vec::from_iter(pairs.iter().flat_map(|pair| pair.repeat(5)));
    let found = run(&MODULES[0], "halves", pairs.len(), &start);
    for (pair, found) in pairs.iter().zip(found.chunks(10)) {
        let [x, y] = pair.map(f32::from);
        let next = match pair[0].to_bits() {
            _ if x.is_nan() || x == f32::INFINITY => x,
            0x8000 => f16::from_bits(1).into(),
            bits => f16::from_bits(if x < 0.0 { bits - 1 } else { bits + 1 }).into(),
        };
        let chosen = if x < y { x.abs() } else { y.sqrt() };
        let whole = f32::from(x.round_ties_even() as i16);
        let expected = [
            x + y,
            x * y,
            -x / y,
            -y / 3.0,
            chosen,
            x * 1.000_976_5,
            whole,
            x.max(y),
            next,
            x.abs(),
        ];
        for (index, (found, expected)) in found.iter().zip(expected.map(f16::from_f32)).enumerate()
        {
            // The larger of a number and a signalling NaN is left open.
            let is_open = index == 7 && (x.is_nan() || y.is_nan());
            assert!(
                *found == expected || (found.is_nan() && expected.is_nan()) || is_open,
                "{index} of {x}, {y}: {found}"
            );
        }
    }
}
