//! Each built-in function on edge cases and random numbers.

use crate::{driver, noise};
use port_rt::Device;

port_rt::include_kernel!("builtins");

/// An expression, the type of its result, and the specification's bound in ulp.
type Row = (&'static str, &'static str, u32);
/// The rows of one kernel, and what it gives for an input.
type Suite = (&'static str, &'static [Row], fn(&builtins::Module, &[u64]) -> Vec<u64>);

const ITEMS: usize = 2048;

macro_rules! cases {
    ($($kernel:ident: $rows:expr,)*) => {
        const SUITES: &[Suite] = &[$((stringify!($kernel), &$rows, |module, input| {
            let device = port_rt::ComputeModule::device(module);
            let (input, mut out) = (device.upload(input).unwrap(), device.zeroed($rows.len() * ITEMS).unwrap());
            // SAFETY: the input has three numbers for each work-item, and the output one for each row.
            unsafe { module.$kernel(ITEMS, builtins::args::$kernel { r#in: &input, out: &mut out }) }.unwrap();
            out.to_vec().unwrap()
        })),*];
    };
}
include!(concat!(env!("OUT_DIR"), "/cases.rs"));

/// `x`, `y` and `z` for each work-item: first every pair of edge cases, then noise.
fn operands(edges: &[u64], random: impl Fn(u64) -> u64) -> Vec<u64> {
    let mut all: Vec<_> = noise(3 * ITEMS).map(random).collect();
    for item in 0..edges.len().pow(2) {
        (all[item], all[ITEMS + item]) = (edges[item % edges.len()], edges[item / edges.len()]);
    }
    all
}

fn integers() -> Vec<u64> {
    let around =
        |bits: u32| [(1u64 << bits) - 1, 1 << bits, (1 << bits) + 1, (1u64 << bits).wrapping_neg()];
    operands(&[0, 7, 8, 15, 24, 31, 53, 63].map(around).concat(), |bits| {
        (bits.cast_signed() >> (bits % 61)).cast_unsigned()
    })
}

fn floats(is_single: bool) -> Vec<u64> {
    let edges = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.0,
        2.5,
        127.5,
        65519.0,
        2f64.powi(31),
        2f64.powi(63),
        3e-8,
        1e-40,
        3e38,
        f64::INFINITY,
        f64::NAN,
    ];
    let bits = |x: f64| if is_single { f64::from(x as f32) } else { x }.to_bits();
    let edges = edges.map(|x| [bits(x), bits(-x)]).concat();
    operands(&edges, |n| bits(n.cast_signed() as f64 * 2f64.powi(n as i32 % 9 - 61)))
}

/// How far `ours` is from `reference`, in units of the last place of `ty`.
fn ulps(ours: u64, reference: u64, ty: &str) -> f64 {
    let (ours, reference) = (f64::from_bits(ours), f64::from_bits(reference));
    let (rounded, epsilon, least) = match ty {
        "float" => (f64::from(reference as f32), f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        _ => (reference, f64::EPSILON, f64::MIN_POSITIVE),
    };
    if ours == rounded || (ours.is_nan() && reference.is_nan()) {
        return 0.0;
    }
    let binade = f64::from_bits(reference.abs().max(least).to_bits() >> 52 << 52);
    ((ours - reference).abs() / (binade * epsilon)).min(f64::INFINITY)
}

#[test]
fn built_in_functions_match_the_driver() {
    let Some(driver) = driver() else { return };
    let [ours, theirs] =
        [Device::cpu(), driver].map(|device| builtins::Module::load(&device).unwrap());
    let (_, double_rows, run_double) = SUITES[SUITES.len() - 1];
    let mut faults = Vec::new();
    for &(kernel, rows, run) in SUITES {
        let is_single = kernel == "of_float";
        let input = if is_single || kernel == "of_double" { floats(is_single) } else { integers() };
        let (got, expected) = (run(&ours, &input), run(&theirs, &input));
        let precise = is_single.then(|| run_double(&theirs, &input));
        for (row, &(expression, ty, bound)) in rows.iter().enumerate() {
            // The driver's `double` is the truth for `float`. Otherwise each side may be off.
            let twin = double_rows.iter().position(|it| it.0 == expression).filter(|_| bound > 0);
            let (reference, bound) = match precise.as_ref().zip(twin) {
                Some((precise, twin)) => (&precise[twin * ITEMS..], bound),
                None => (&expected[row * ITEMS..], 2 * bound),
            };
            let is_float = matches!(ty, "float" | "double");
            let is_wrong = |&item: &usize| match got[row * ITEMS + item] {
                bits if is_float => ulps(bits, reference[item], ty) > bound.into(),
                bits => bits != reference[item],
            };
            if let Some(item) = (0..ITEMS).find(is_wrong) {
                let show = |bits: u64, is_float| {
                    if is_float {
                        format!("{:e}", f64::from_bits(bits))
                    } else {
                        format!("{bits:#x}")
                    }
                };
                let [x, y, z] = [0, 1, 2].map(|operand| {
                    show(input[operand * ITEMS + item], is_single || kernel == "of_double")
                });
                let (got, wanted) =
                    (show(got[row * ITEMS + item], is_float), show(reference[item], is_float));
                faults.push(format!(
                    "{kernel}: {expression} is {got}, not {wanted}, for item {item}: {x}, {y}, {z}"
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
