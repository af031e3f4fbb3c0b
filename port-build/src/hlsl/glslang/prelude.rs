//! HLSL that stands in for the intrinsics that glslang gets wrong. A file gets only what it calls.

use super::marks::Mark;
use std::collections::{BTreeSet, HashSet};

/// The start of every name here that does not overload an intrinsic.
pub(super) const PREFIX: &str = "__port_";

/// The intrinsics that are replaced by a function of the same name after [`PREFIX`].
#[rustfmt::skip]
pub(super) const STAND_INS: [&str; 11] = [
    "sign", "lit", "dst", "msad4", "sincos", "f16tof32", "f32tof16", "WaveActiveAllEqual",
    "countbits", "firstbithigh", "firstbitlow",
];

const SHAPES: [&str; 4] = ["", "2", "3", "4"];
/// An operation has the later of its operands' types.
const SCALARS: [&str; 4] = ["int", "uint", "float", "double"];

const LIT: &str = "float4 __port_lit(float l, float h, float m) {
    return float4(1, l < 0 ? 0.0 : l, l < 0 || h < 0 ? 0.0 : pow(h, m), 1);
}";
const DST: &str =
    "float4 __port_dst(float4 a, float4 b) { return float4(1, a.y * b.y, a.z, b.w); }";
const MSAD4: &str = "uint4 __port_msad4(uint reference, uint2 source, uint4 sums) {
    for (uint window = 0; window < 4; window++)
        for (uint i = 0; i < 4; i++) {
            uint a = reference >> 8 * i & 255, at = window + i, b = source[at / 4] >> 8 * (at % 4) & 255;
            sums[window] += a == 0 ? 0u : a > b ? a - b : b - a;
        }
    return sums;
}";

/// The helper that does the work of the intrinsic `name`, if glslang cannot be left to.
pub(super) fn helper_for(name: &str, has_doubles: bool) -> Option<&str> {
    match name {
        "min" | "max" => has_doubles.then_some("min"),
        "abs" | "saturate" => has_doubles.then_some(name),
        _ => STAND_INS.contains(&name).then_some(name),
    }
}

/// The helper for an intrinsic that the source overloads. An overload hides the intrinsic from
/// each call that needs a conversion, and would take those calls itself.
pub(super) fn rival_for(name: &str, has_doubles: bool) -> Option<&str> {
    match name {
        "min" | "max" => Some("min"),
        "clamp" | "cross" | "dot" | "ldexp" | "mad" | "mul" => Some(name),
        _ => helper_for(name, has_doubles).or(sound(name).map(|_| name)),
    }
}

/// For an intrinsic that needs no mending: its scalars, its result, and its parameters' types.
fn sound(name: &str) -> Option<(&'static [&'static str], &'static str, &'static str)> {
    const FLOAT: &[&str] = &["float"];
    const WORDS: &[&str] = &["int", "uint", "float"];
    Some(match name {
        "acos" | "asin" | "atan" | "ceil" | "cos" | "cosh" | "degrees" | "exp" | "exp2"
        | "floor" | "frac" | "log" | "log10" | "log2" | "normalize" | "radians" | "rcp"
        | "round" | "rsqrt" | "saturate" | "sin" | "sinh" | "sqrt" | "tan" | "tanh" | "trunc" => {
            (FLOAT, "$T", "$T")
        }
        "atan2" | "fmod" | "pow" | "reflect" | "step" => (FLOAT, "$T", "$T $T"),
        "faceforward" | "lerp" | "smoothstep" => (FLOAT, "$T", "$T $T $T"),
        "refract" => (FLOAT, "$T", "$T $T float"),
        "length" => (FLOAT, "float", "$T"),
        "distance" => (FLOAT, "float", "$T $T"),
        "isfinite" | "isinf" | "isnan" => (FLOAT, "bool$N", "$T"),
        "abs" => (WORDS, "$T", "$T"),
        "reversebits" => (&["int", "uint"], "$T", "$T"),
        "all" | "any" => (&["bool", "int", "uint", "float"], "bool", "$T"),
        "asfloat" => (WORDS, "float$N", "$T"),
        "asint" => (WORDS, "int$N", "$T"),
        "asuint" => (WORDS, "uint$N", "$T"),
        _ => return None,
    })
}

/// The text of `helpers`. Those in `overloaded` also come under their intrinsic's own name, for
/// glslang to choose between them and the source's functions, whose keys are in `own`.
pub(super) fn prelude(
    helpers: &BTreeSet<&str>,
    overloaded: &BTreeSet<&str>,
    own: &HashSet<String>,
    has_doubles: bool,
) -> String {
    let scalars = &SCALARS[..if has_doubles { 4 } else { 3 }];
    let mut text = Mark::ALL.map(|mark| format!("static int {};\n", mark.variable())).concat();
    for name in helpers.union(overloaded) {
        let is_overloaded = overloaded.contains(name);
        let itself = if is_overloaded { unhidden(name) } else { String::new() };
        let helper = itself + &helper(name, scalars);
        let forwarders = helper.lines().filter(|_| is_overloaded).filter_map(forwarder);
        for line in helper.lines().map(str::to_owned).chain(forwarders) {
            if Signature::of(&line).is_none_or(|signature| !own.contains(&signature.key())) {
                text.extend([&line, "\n"]);
            }
        }
    }
    text
}

/// The head of a function here, which starts a line.
struct Signature<'a> {
    result: &'a str,
    name: &'a str,
    parameters: &'a str,
}

impl<'a> Signature<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let (head, rest) = line.split_once('(')?;
        let (result, name) = head.split_once(' ')?;
        Some(Self { result, name, parameters: rest.split_once(')')?.0 })
    }

    /// One word of each parameter, counted from its end.
    fn words(&self, from_end: usize) -> Vec<&str> {
        self.parameters.split(',').filter_map(|text| text.rsplit(' ').nth(from_end)).collect()
    }

    /// As [`Function::key`](crate::hlsl::scan::Function::key) has it.
    fn key(&self) -> String {
        format!("{}, {}", self.name, self.words(1).join(", "))
    }
}

/// An overload of an intrinsic that calls the stand-in which starts on `line`.
fn forwarder(line: &str) -> Option<String> {
    let signature @ Signature { result, name, parameters } = Signature::of(line)?;
    let (intrinsic, arguments) = (name.strip_prefix(PREFIX)?, signature.words(0).join(", "));
    let keyword = if result == "void" { "" } else { "return" };
    Some(format!("{result} {intrinsic}({parameters}) {{ {keyword} {name}({arguments}); }}"))
}

/// `template` for each of `scalars` in each shape, with `$T` for the type and `$N` for the shape.
fn overloads(scalars: &[&str], template: &str) -> String {
    each_shape(scalars, |_, ty, lanes| {
        template.replace("$T", ty).replace("$N", SHAPES[lanes.len() - 1])
    })
}

/// A line for each of `scalars` in each shape, made from the scalar, the type and the lanes of `x`.
fn each_shape(scalars: &[&str], line: impl Fn(&str, &str, &[&str]) -> String) -> String {
    const LANES: [&str; 4] = ["x.x", "x.y", "x.z", "x.w"];
    let types = scalars.iter().flat_map(|scalar| (0..4).map(move |last| (scalar, last)));
    types
        .map(|(scalar, last)| {
            line(scalar, &format!("{scalar}{}", SHAPES[last]), &LANES[..=last]) + "\n"
        })
        .collect()
}

/// The intrinsic itself, under a name that no overload hides.
fn unhidden(name: &str) -> String {
    let Some((scalars, result, types)) = sound(name) else { return String::new() };
    let (parameters, arguments): (Vec<_>, Vec<_>) = types
        .split(' ')
        .zip(["a", "b", "c"])
        .map(|(ty, name)| (format!("{ty} {name}"), name))
        .unzip();
    let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
    let template =
        format!("{result} {PREFIX}{name}({parameters}) {{ return {name}({arguments}); }}");
    let has_no_scalar = matches!(name, "faceforward" | "normalize" | "reflect" | "refract");
    overloads(scalars, &template).split_inclusive('\n').skip(has_no_scalar.into()).collect()
}

fn helper(name: &str, scalars: &[&str]) -> String {
    match name {
        "lit" => LIT.to_owned(),
        "dst" => DST.to_owned(),
        "msad4" => MSAD4.to_owned(),
        "mul" => {
            let squares =
                scalars[2..].iter().flat_map(|ty| (2..=4).map(move |n| format!("{ty}{n}x{n}")));
            let mark = Mark::Product.variable();
            squares
                .map(|ty| {
                    format!("{ty} __port_mul({ty} a, {ty} b) {{ return mul(a, b) * {mark}; }}\n")
                })
                .collect()
        }
        "discarded" => "static uint __port_discarded;".to_owned(),
        "sign" => overloads(
            scalars,
            "int$N __port_sign($T x) { return (int$N)(x > ($T)0) - (int$N)(x < ($T)0); }",
        ),
        "countbits" | "firstbithigh" | "firstbitlow" => overloads(
            &["int", "uint"],
            &format!("uint$N __port_{name}($T x) {{ return {name}(x); }}"),
        ),
        "sum" => each_shape(scalars, |scalar, ty, lanes| {
            format!("{scalar} __port_sum({ty} x) {{ return {}; }}", lanes.join(" + "))
        }),
        "dot" => each_shape(scalars, |scalar, ty, lanes| {
            let sum = lanes.join(" + ");
            format!("{scalar} __port_dot({ty} x, {ty} y) {{ x *= y; return {sum}; }}")
        }),
        "ldexp" => {
            let matrices = (2..=4).flat_map(|rows| (2..=4).map(move |columns| (rows, columns)));
            let by_rows = matrices.map(|(rows, columns)| {
                let ty = format!("float{rows}x{columns}");
                format!("{ty} __port_ldexp({ty} x, {ty} e) {{ for (int k = 0; k < {rows}; k++) x[k] *= exp2(e[k]); return x; }}\n")
            });
            overloads(&["float"], "$T __port_ldexp($T x, $T e) { return x * exp2(e); }")
                + &by_rows.collect::<String>()
        }
        "mad" => overloads(scalars, "$T __port_mad($T a, $T b, $T c) { return a * b + c; }"),
        "clamp" => overloads(
            scalars,
            "$T __port_clamp($T x, $T low, $T high) { x = x > low ? x : low; return x < high ? x : high; }",
        ),
        "sincos" => overloads(
            &["float"],
            "void __port_sincos($T x, out $T s, out $T c) { s = sin(x); c = cos(x); }",
        ),
        "f16tof32" => overloads(&["uint"], "float$N __port_f16tof32($T x) { return f16tof32(x); }"),
        "f32tof16" => overloads(&["float"], "uint$N __port_f32tof16($T x) { return f32tof16(x); }"),
        "WaveActiveAllEqual" => each_shape(scalars, |_, ty, lanes| {
            let result = format!("bool{}", SHAPES[lanes.len() - 1]);
            let answers = lanes.join("), WaveActiveAllEqual(");
            format!(
                "{result} __port_WaveActiveAllEqual({ty} x) {{ return {result}(WaveActiveAllEqual({answers})); }}"
            )
        }),
        "cross" => "float3 __port_cross(float3 a, float3 b) { return cross(a, b); }".to_owned(),
        "abs" => overloads(&scalars[3..], "$T abs($T x) { return x < ($T)0 ? -x : x; }"),
        "saturate" => overloads(
            &scalars[3..],
            "$T saturate($T x) { return x > ($T)0 ? (x < ($T)1 ? x : ($T)1) : ($T)0; }",
        ),
        "min" => min_and_max(),
        _ if sound(name).is_some() => String::new(),
        store => {
            let ty = store.replace("Store", "uint");
            format!(
                "static {ty} __port_value_{store};
                uint __port_before_{store}(uint address, {ty} value) {{ __port_value_{store} = value; return address; }}"
            )
        }
    }
}

/// An overload for doubles hides the intrinsic from every call that needs a conversion, so each
/// mix of types gets one too.
fn min_and_max() -> String {
    let shapes = SHAPES.iter().flat_map(|&shape| [(shape, shape), (shape, ""), ("", shape)]);
    let mut text = String::new();
    for (left_shape, right_shape) in shapes.collect::<BTreeSet<_>>() {
        for (left, right) in (0..4).flat_map(|left| (0..4).map(move |right| (left, right))) {
            let (a, b) = (
                format!("{}{left_shape}", SCALARS[left]),
                format!("{}{right_shape}", SCALARS[right]),
            );
            let ty = format!("{}{}", SCALARS[left.max(right)], left_shape.max(right_shape));
            for (name, comparison) in [("min", '<'), ("max", '>')] {
                let result = match ty.starts_with("double") {
                    true => format!("({ty})a {comparison} ({ty})b ? ({ty})a : ({ty})b"),
                    false if a == b => continue,
                    false => format!("{name}(({ty})a, ({ty})b)"),
                };
                text += &format!("{ty} {name}({a} a, {b} b) {{ return {result}; }}\n");
            }
        }
    }
    text
}
