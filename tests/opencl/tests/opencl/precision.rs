//! The device's own transcendental functions, against the host's `double` ones.

use crate::harness::{build, on_cpu, run};
use port_rt::dynamic::Module;
use std::f64::consts::{FRAC_PI_2, PI};
use test_support::Random;

unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn lgamma(x: f64) -> f64;
    safe fn tgamma(x: f64) -> f64;
}

/// An expression, the truth, and the specification's bound in ulp.
type Function = (&'static str, fn(f64, f64) -> f64, f64);

const FUNCTIONS: [Function; 35] = [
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
    ("pown(x, (int)y)", |x, y| x.powf(y.trunc()), 16.0),
    ("expm1(x)", |x, _| x.exp_m1(), 3.0),
    ("log1p(x)", |x, _| x.ln_1p(), 2.0),
    ("cbrt(x)", |x, _| x.cbrt(), 2.0),
    ("sinh(x)", |x, _| x.sinh(), 4.0),
    ("cosh(x)", |x, _| x.cosh(), 4.0),
    ("asin(x)", |x, _| x.asin(), 4.0),
    ("acos(x)", |x, _| x.acos(), 4.0),
    ("asinpi(x)", |x, _| x.asin() / PI, 5.0),
    ("asinh(x)", |x, _| asinh(x), 4.0),
    ("acosh(x)", |x, _| acosh(x), 4.0),
    ("atanh(x)", |x, _| atanh(x), 5.0),
    ("atan2(x, y)", f64::atan2, 6.0),
    ("atan2(y, x)", |x, y| y.atan2(x), 6.0),
    ("hypot(x, y)", f64::hypot, 4.0),
    ("lgamma(fabs(x))", |x, _| lgamma(x.abs()), 16.0),
    ("tgamma(x)", |x, _| tgamma(x), 16.0),
    ("fabs(sinpi(x))", |x, _| (PI * (x - x.round())).sin().abs(), 4.0),
    ("fabs(cospi(x))", |x, _| (PI * (0.5 - (x - x.round()).abs())).sin(), 4.0),
    ("fmod(x, y)", |x, y| x % y, 0.0),
    ("ldexp(x, (int)y)", |x, y| x * y.trunc().clamp(-500.0, 500.0).exp2(), 0.0),
];

/// All but the last suit `double` too.
const OF_DOUBLES: &[Function] = FUNCTIONS.split_last().unwrap().1;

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
        _ => [(f64::from((a * 6e5).round()) * FRAC_PI_2) as f32, b],
    }
}

/// A kernel `f0`, `f1` and so on for each function, on pairs of `ty`.
fn load(ty: &str, functions: &[Function]) -> Module {
    let kernel = |(index, (call, ..)): (usize, &Function)| {
        format!(
            "kernel void f{index}(global {ty}2 *out) {{ size_t i = get_global_id(0); {ty} x = out[i].x, y = out[i].y; out[i].x = {call}; }}\n"
        )
    };
    on_cpu(&build(String::from_iter(functions.iter().enumerate().map(kernel)), &[]))
}

#[test]
fn each_of_floats_is_within_its_bound() {
    let module = load("float", &FUNCTIONS);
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
}

#[test]
fn each_of_doubles_is_within_its_bound() {
    let (module, mut random) = (load("double", OF_DOUBLES), Random(2));
    let pair = |index: u32| {
        let ([x, y], bits) = (inputs(&mut random).map(f64::from), random.bits());
        match index % 4 {
            0 => [f64::from_bits(bits), y],
            1 => [(x * 1e3).round() * FRAC_PI_2, y],
            2 => [x * 6.9, y],
            _ => [f64::from_bits(x.abs().to_bits() | bits >> 35), y],
        }
    };
    let all = Vec::from_iter((0..120_000).map(pair));
    for (index, &(call, truth, bound)) in OF_DOUBLES.iter().enumerate() {
        let results = run(&module, &format!("f{index}"), all.len(), &all);
        for (&[x, y], [found, _]) in all.iter().zip(results) {
            let exact = truth(x, y);
            // The host's own error counts against the device.
            let is_close = found.to_bits().abs_diff(exact.to_bits()) <= bound as u64;
            assert!(
                is_close || (found.is_nan() && exact.is_nan()),
                "{call} of {x:e}, {y:e} is {found:e}, not {exact:e}"
            );
        }
    }
}
