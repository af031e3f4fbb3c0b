//! Generated shaders must give the numbers that they give through DXC alone, with no pass of Port's.
//!
//! `PORT_ORACLE_SEEDS` says how many are tried.

use fastrand::Rng;
use hlsl_tests::{Frontend, Project, dxc_alone, generator, has_dxc, run};

const EXPRESSIONS: usize = 60;
/// Floats are small multiples of a quarter, so that most results are exact.
const PRELUDE: &str = "
    [[vk::binding(0)]] RWStructuredBuffer<float> Out;
    [[vk::binding(1)]] StructuredBuffer<float> In;
    static const float KF = -2.75; static const int KI = -7; static const uint KU = 11;
    static const float3 KV = float3(0.5, -1.25, 3);
    int assigned(int a, float b) { a *= b; a -= b; return a; }
    [numthreads(4, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
        float f = In[id.x] * 1.25 - 3; int n = (int)In[id.x] * 3 - 8; uint u = id.x * 5 + 1;
        float3 v = float3(f, 2, -f); float2x2 m = float2x2(f, 1, -2, 0.5);
";

/// The forms of each type, leaves first. `F`, `I`, `U`, `B`, `V` and `M` after a `$` stand for a
/// float, an int, a uint, a bool, a float3 and a float2x2.
fn forms(ty: char) -> (usize, &'static [&'static str]) {
    #[rustfmt::skip]
    let forms: (usize, &[&str]) = match ty {
        'F' => (4, &["f", "KF", "1.5f", "v.z", "($F + $F)", "($F - $I)", "($F * $F)", "($F % 1.75f)", "fmod($F, -2.5f)", "min($F, $F)",
            "max($F, $I)", "abs($F)", "floor($F)", "ceil($F)", "trunc($F)", "frac($F)", "saturate($F)", "step($F, $F)", "clamp($F, -2, 3)",
            "lerp($F, $F, 0.25f)", "mad($F, $F, $F)", "ldexp($F, 2.0f)", "dot($V, $V)", "($V).y", "($M)[1][0]", "mul($M, ($V).xy).y",
            "determinant($M)", "($B ? $F : $F)", "(float)($U & 255u)", "asfloat(asuint($F))"]),
        'I' => (3, &["n", "KI", "int(3)", "($I + $I)", "($I * $I)", "($I / 3)", "($I % 5)", "(($I) >> ($U & 3u))", "abs($I)", "sign($F)", "sign($I)",
            "(int)($F)", "min($I, $I)", "clamp($I, -4, 9)", "mad($I, $I, $I)", "assigned($I, $F)", "(~$I)", "(int)($B)", "asint($U & 63u)"]),
        'U' => (3, &["u", "KU", "4000000000u", "($U + $U)", "($U * $U)", "($U / 3u)", "($U % 7u)", "($U ^ $U)", "($U << ($U & 31u))", "countbits($U)",
            "reversebits($U)", "firstbitlow($U)", "firstbithigh($U)", "max($U, $U)", "asuint($I)", "mad($U, 3u, $U)"]),
        'B' => (2, &["(f > 0)", "(KI < 0)", "($F < $F)", "($I >= $I)", "($U > $U)", "(!$B)", "($B && $B)", "any($V)", "all($V)", "any($I)"]),
        'V' => (2, &["v", "KV", "float3($F, $I, $F)", "($V + $V)", "($V * $F)", "($V % 1.5f)", "cross($V, $V)", "($V).zxy", "max($V, $F)", "abs($V)"]),
        _ => (1, &["m", "($M * $M)", "mul($M, $M)", "transpose($M)", "abs($M)", "($M + $M)", "($M * $F)", "floor($M)"]),
    };
    forms
}

fn expression(rng: &mut Rng, ty: char, depth: u32) -> String {
    let (leaves, forms) = forms(ty);
    let mut pieces = forms[rng.usize(..if depth == 0 { leaves } else { forms.len() })].split('$');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        text += &expression(rng, piece.chars().next().unwrap(), depth - 1);
        text += &piece[1..];
    }
    text
}

pub fn seeds(usual: u64) -> u64 {
    std::env::var("PORT_ORACLE_SEEDS").map_or(usual, |count| count.parse().unwrap())
}

#[test]
fn expressions_agree_with_dxc() {
    if !has_dxc() {
        return;
    }
    let mut differences = Vec::new();
    for seed in 0..seeds(5) {
        let rng = &mut Rng::with_seed(seed);
        let roots = ['F', 'F', 'I'].into_iter().cycle().take(EXPRESSIONS);
        let expressions: Vec<String> = roots.map(|ty| expression(rng, ty, 3)).collect();
        let stores = expressions
            .iter()
            .enumerate()
            .map(|(index, text)| format!("Out[{index} * 4 + id.x] = {text};\n"));
        let source = format!("{PRELUDE}{}}}", stores.collect::<String>());
        let ours = run(&Project::new(Frontend::Builtin).file("main.hlsl", &source).build(), "main");
        let theirs = run(&dxc_alone(&source, &[]).unwrap(), "main");
        for ((text, ours), theirs) in expressions.iter().zip(ours.chunks(4)).zip(theirs.chunks(4)) {
            if !ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= 1e-4 * b.abs().max(1.0)) {
                differences
                    .push(format!("seed {seed}: {text} is {ours:?} by Port and {theirs:?} by DXC"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn programs_agree_with_dxc() {
    if !has_dxc() {
        return;
    }
    const FLAG: &str = "-enable-16bit-types";
    let bits = |artifact| -> Vec<u32> {
        let found = run(&artifact, "main");
        found[..generator::FUNCTIONS * 4].iter().map(|it| it.to_bits()).collect()
    };
    for seed in 0..seeds(8) {
        let source = generator::shader(seed);
        let project = Project::new(Frontend::Builtin).file("main.hlsl", &source).flag(FLAG);
        let (ours, theirs) = (bits(project.build()), bits(dxc_alone(&source, &[FLAG]).unwrap()));
        assert!(!ours.contains(&0), "seed {seed} stores nothing");
        assert_eq!(ours, theirs, "seed {seed}:\n{source}");
    }
}
