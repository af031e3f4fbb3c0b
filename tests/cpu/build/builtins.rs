//! Kernels that evaluate every built-in function, each in a row of its output.

use std::fmt::Write;

/// A driver's relaxed functions may be far off, so there the exact one stands in.
const PRELUDE: &str = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#ifndef __SPIR__
#define RELAXED(call, exact) exact
#else
#define RELAXED(call, exact) call
#endif
";

const INTEGERS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
const FLOATS: [&str; 2] = ["float", "double"];
const MODES: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

/// By the specification's bound in ulp. `k` is a small integer, and `t` and `e` take second results.
const MATH: &[(u32, &str)] = &[
    (
        0,
        "ceil(x); copysign(x, y); fabs(x); fdim(x, y); floor(x); fma(x, y, z); fmax(x, y); fmin(x, y); fmod(x, y); \
        fract(x, &t); (fract(x, &t), t); frexp(x, &e); (frexp(x, &e), e); ldexp(x, k); logb(x); \
        (x == x ? ilogb(x) : 0); maxmag(x, y); minmag(x, y); modf(x, &t); (modf(x, &t), t); nextafter(x, y); \
        remainder(x, y); remquo(x, y, &e); rint(x); round(x); trunc(x); sign(x); step(x, y); \
        isequal(x, y); isnotequal(x, y); isgreater(x, y); isgreaterequal(x, y); isless(x, y); islessequal(x, y); \
        islessgreater(x, y); isfinite(x); isinf(x); isnan(x); isnormal(x); isordered(x, y); isunordered(x, y); \
        signbit(x); bitselect(x, y, z); isnan(nan((U)k)); select(x, y, (S)k); \
        isless((T4)(x, y, z, x), (T4)y).s2; fmax((T3)(z, x, y), y).y; select((T2)x, (T2)y, (S2)(0, k)).y; \
        (fract((T8)x, &t8), t8.s5); floor((T16)x).sf; ldexp((T2)x, k).y; step(x, (T4)y).w; \
        shuffle((T4)(x, y, z, 1), (U2)(0, k)).y; shuffle2((T2)(x, y), (T2)(z, 1), (U8)k).s7",
    ),
    (2, "cbrt(x); rsqrt(x); log1p(x); degrees(p); radians(p)"),
    (3, "sqrt(x); exp(x); exp2(x); exp10(x); expm1(x); log(x); log2(x); log10(x)"),
    (
        4,
        "acos(x); acosh(x); asin(x); asinh(x); cos(x); cosh(x); cospi(x); hypot(x, y); sin(x); sinh(x); sinpi(x); \
        sincos(x, &t); (sincos(x, &t), t); max(p, q); min(p, q); clamp(p, q, q + 1); mad(p, q, p); \
        dot((T4)(p, q, p, 1), (T4)q); length((T3)(p, q, 1)); length((T2)(p * 1e30f, q)); \
        distance((T2)(p, q), (T2)-1); normalize((T4)(p, q, 1, 2)).y; cross((T3)(p, 0, q), (T3)(-p, 2, q)).y",
    ),
    (5, "acospi(x); asinpi(x); atan(x); atanh(x); atanpi(x); tan(x); tanh(x)"),
    (6, "atan2(x, y); atan2pi(x, y); tanpi(x)"),
    (
        16,
        "erf(x); erfc(x); pow(x, y); pown(x, k); powr(x, y); rootn(x, k); tgamma(x); lgamma(p + 3); \
        (lgamma_r(-p - 0.001f, &e), e); mix(p, p + q, (T)0.25); smoothstep((T)0, p + q, p); \
        (remquo(p, q, &e), e & 7)",
    ),
];

/// Those that `float` also has as `half_` and `native_`.
const RELAXED: &str = "cos(p); exp(p); exp2(p); exp10(p); log(p); log2(p); log10(p); rsqrt(p); sin(p); sqrt(p); tan(p); powr(p, q)";

const INTEGER: &str = "abs(x); abs_diff(x, y); add_sat(x, y); sub_sat(x, y); hadd(x, y); rhadd(x, y); clz(x); popcount(x); \
    clamp(x, min(y, z), max(y, z)); mad_hi(x, y, z); mad_sat(x, y, z); mul_hi(x, y); rotate(x, y); bitselect(x, y, z); \
    select(x, y, z); select((T4)x, (T4)y, (T4)z).w; add_sat((T3)(z, x, y), (T3)y).y; max((T8)x, y).s6; \
    shuffle((T4)(x, y, z, 1), (U4)y).z; vload3(1, (global const T *)(in + i)).y; \
    (vstore2((T2)(x, y), 1, (private T *)&t8), t8.s3)";

/// One kernel's rows: an expression of the type that the second says, and its bound.
type Rows = Vec<(String, &'static str, u32)>;

/// The source, and Rust for the cases of each kernel.
pub fn generate() -> (String, String) {
    let (mut source, mut cases) = (String::from(PRELUDE), String::from("cases! {\n"));
    for ty in INTEGERS.into_iter().chain(FLOATS) {
        let is_float = FLOATS.contains(&ty);
        let rows = [if is_float { math(ty) } else { integer(ty) }, conversions(ty)].concat();
        let signed = match ty {
            "float" => "int",
            "double" => "long",
            _ => ty.trim_start_matches('u'),
        };
        _ = writeln!(source, "kernel void of_{ty}(global const ulong *in, global ulong *out) {{");
        for lanes in ["", "2", "3", "4", "8", "16"] {
            _ = writeln!(
                source,
                "typedef {ty}{lanes} T{lanes}; typedef {signed}{lanes} S{lanes}; typedef u{signed}{lanes} U{lanes};"
            );
        }
        let read = if is_float { "(T)as_double" } else { "(T)" };
        _ = writeln!(
            source,
            "size_t i = get_global_id(0), n = get_global_size(0);
            T x = {read}(in[i]), y = {read}(in[n + i]), z = {read}(in[2 * n + i]), t;
            T p = (i % 61 + 1) / (T)8, q = (i % 17 + 1) / (T)4; T8 t8 = 0;
            int k = (int)(i % 23) - 11, e; ushort4 h = 0;"
        );
        for (row, (expression, result, _)) in rows.iter().enumerate() {
            let store = if FLOATS.contains(result) { "as_ulong((double)" } else { "(" };
            _ = writeln!(source, "out[{row} * n + i] = {store}({expression}));");
        }
        source += "}\n";
        _ = writeln!(cases, "of_{ty}: {rows:?},");
    }
    (source, cases + "}\n")
}

fn rows(list: &str, result: &'static str, bound: u32) -> Rows {
    list.split("; ").map(|expression| (expression.trim().to_owned(), result, bound)).collect()
}

fn math(ty: &'static str) -> Rows {
    let mut all: Rows = MATH.iter().flat_map(|(bound, list)| rows(list, ty, *bound)).collect();
    let halves = MODES.map(|mode| {
        format!("(vstore_half{mode}(x, 0, (private half *)&h), vload_half(0, (private half *)&h))")
    });
    all.extend(rows(&halves.join("; "), ty, 0));
    all.extend(rows("(vstorea_half3((T3)(x, y, z), 0, (private half *)&h), vload_half2(1, (private half *)&h).x)", ty, 0));
    if ty == "float" {
        let relaxed = |prefix: &str, call: &str, exact: &str| {
            (format!("RELAXED({prefix}{call}, {exact})"), ty, 16)
        };
        let others = [("recip(p)", "1 / p"), ("divide(p, q)", "p / q")];
        for (call, exact) in RELAXED.split("; ").map(|call| (call, call)).chain(others) {
            all.extend(["half_", "native_"].map(|prefix| relaxed(prefix, call, exact)));
        }
        for call in ["length((T2)(p, q))", "distance((T3)p, (T3)-q)", "normalize((T2)(p, q)).x"] {
            all.push(relaxed("fast_", call, call));
        }
    }
    all
}

fn integer(ty: &'static str) -> Rows {
    let mut all = rows(INTEGER, ty, 0);
    all.extend(rows("any((S4)(x, y, z, 0)); all((S2)(x, y)); any((S)x)", ty, 0));
    if !ty.ends_with("long") {
        all.extend(rows("upsample(x, (U)y); upsample((T2)x, (U2)y).y", ty, 0));
    }
    if ty.ends_with("int") {
        all.extend(rows("mul24(x >> 9, y >> 9); mad24(x >> 9, y >> 9, z)", ty, 0));
    }
    all
}

fn conversions(from: &'static str) -> Rows {
    let is_float = FLOATS.contains(&from);
    let mut all = Rows::new();
    for to in INTEGERS {
        let modes = if is_float { &MODES[..] } else { &MODES[..1] };
        all.extend(modes.iter().map(|mode| (format!("convert_{to}_sat{mode}(x)"), to, 0)));
        // Without saturation, a float must be in range.
        all.push((format!("convert_{to}3_rtp((T3){}).y", if is_float { "p" } else { "x" }), to, 0));
    }
    for to in FLOATS {
        all.extend(MODES.map(|mode| (format!("convert_{to}{mode}(x)"), to, 0)));
    }
    all
}
