//! The device's own transcendental functions, over all of `float`, against the host's `double` ones.

use crate::harness::{build, on_cpu, run};
use test_support::Random;

unsafe extern "C" {
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
}

/// An expression, the truth, and the specification's bound in ulp.
type Function = (&'static str, fn(f64, f64) -> f64, f64);

const FUNCTIONS: [Function; 14] = [
    ("exp(x)", |x, _| x.exp(), 3.0),
    ("exp2(x)", |x, _| x.exp2(), 3.0),
    ("exp10(x)", |x, _| 10_f64.powf(x), 3.0),
    ("log(x)", |x, _| x.ln(), 3.0),
    ("log2(x)", |x, _| x.log2(), 3.0),
    ("log10(x)", |x, _| x.log10(), 3.0),
    ("sin(x)", |x, _| x.sin(), 4.0),
    ("cos(x)", |x, _| x.cos(), 4.0),
    ("tan(x)", |x, _| x.tan(), 5.0),
    ("tanh(x)", |x, _| x.tanh(), 5.0),
    ("atan(x)", |x, _| x.atan(), 5.0),
    ("erf(x)", |x, _| erf(x), 16.0),
    ("erfc(x)", |x, _| erfc(x), 16.0),
    ("pow(x, y)", f64::powf, 16.0),
];

/// Any bits, ordinary sizes, and the neighbours of one and of the multiples of a quarter turn.
fn inputs(random: &mut Random) -> [f32; 2] {
    let mut fraction = || (random.bits() >> 40) as f32 / 8_388_608.0 - 1.0;
    let (a, b, c) = (fraction(), fraction(), random.bits());
    match c % 6 {
        0 => [f32::from_bits((c >> 32) as u32), b * 3.0],
        1 => [a * 110.0, (b * 30.0).round()],
        2 => [a * 11.0, b * 40.0],
        3 => [a * 2.0, b * 200.0],
        4 => [1.0 + a / 1024.0, b * 1e5],
        _ => [(f64::from((a * 6e5).round()) * std::f64::consts::FRAC_PI_2) as f32, b],
    }
}

#[test]
fn each_is_within_its_bound() {
    let kernel = |(index, (call, ..)): (usize, &Function)| {
        format!(
            "kernel void f{index}(global float2 *out) {{ size_t i = get_global_id(0); float x = out[i].x, y = out[i].y; out[i].x = {call}; }}\n"
        )
    };
    let doubles = "kernel void doubles(global double2 *out) { size_t i = get_global_id(0); out[i] = (double2)(exp(out[i].x), log(out[i].y)); }";
    let module =
        on_cpu(&build(String::from_iter(FUNCTIONS.iter().enumerate().map(kernel)) + doubles, &[]));
    let mut random = Random(1);
    let all = Vec::from_iter((0..120_000).map(|_| inputs(&mut random)));
    for (index, (call, truth, bound)) in FUNCTIONS.into_iter().enumerate() {
        let mut worst = 0.0;
        for (&[x, y], [found, _]) in
            all.iter().zip(run(&module, &format!("f{index}"), all.len(), &all))
        {
            let exact = truth(x.into(), y.into());
            if found.to_bits() != (exact as f32).to_bits() && !(found.is_nan() && exact.is_nan()) {
                let ulp = 2_f64.powi((exact.abs().log2().floor() as i32).max(-126) - 23);
                let error = (f64::from(found) - exact).abs() / ulp;
                assert!(error <= bound, "{call} of {x:e}, {y:e} is {found:e}, not {exact:e}");
                worst = error.max(worst);
            }
        }
        println!("{call}: {worst:.2} ulp");
    }

    let pair = |&[x, y]: &[f32; 2]| {
        [
            f64::from(x) * 6.9,
            if y < 0.0 { f64::from_bits(random.bits() >> 1) } else { f64::from(x).abs() + 1e-9 },
        ]
    };
    let all = Vec::from_iter(all.iter().map(pair));
    for ([x, y], found) in all.iter().zip(run(&module, "doubles", all.len(), &all)) {
        for (found, exact) in found.into_iter().zip([x.exp(), y.ln()]) {
            // The host's own error is below one.
            assert!(
                found.to_bits().abs_diff(exact.to_bits()) <= 2
                    || (found.is_nan() && exact.is_nan()),
                "{x:e}, {y:e}: {found:e}"
            );
        }
    }
}
