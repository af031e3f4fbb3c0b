//! Damaged text ends in a draft or an error, never in a panic or a hang. No compiler runs here, so
//! that all the time goes to Port's own reading.

use super::Unit;
use super::compile::{Compiler, Output, compile_with};
use super::constants::Constants;
use super::draft::Draft;
use super::glslang::Glslang;
use super::plan::{Plan, Target};
use super::source::Source;
use crate::files::Scratch;
use port_model::Diagnostic;
use std::cell::Cell;
use test_support::Random;

const HEADER: &str = "#pragma once\nstruct H { float3 v; };\n#define FROM_HEADER 0x10u\n";
const SAMPLES: [&str; 4] = [
    "#include \"h.h\"\n#define N (2 + 1)\n#define CAT(a, ...) a ## __VA_ARGS__\n#define TEXT(a) #a
    #define NAME TEXT(h.h)\n#include NAME\n#define HAS defined(N)\n#ifndef M\n#define M N << 2 \\\n % 5
    #elif HAS && 1 / N > -1 ? ~0u : 1.5e3\n#error no\n#else\n#undef N\n#endif\n#if HAS || !defined M
    #pragma pack_matrix(row_major)\n#endif\n/* c */ static const uint K = CAT(N, ) + __LINE__, L = (int)-K % 2;
    enum class E : uint { A = K, B, }; static const double D = float(1.5) * E::B / 3ll; // end",
    "struct S { float3 a[3]; matrix<float, 2, 2> m; float get() { static float n = 1; return a[0].x + n; } };
    typedef vector<float, 2> Pair; cbuffer C : register(b1) { S c; float p : packoffset(c9); [[vk::offset(4)]] float q; }
    [[vk::push_constant]] struct P { float p; } pc; ConstantBuffer<S> one; float loose; Texture2D T[2];
    [[vk::binding(0), vk::counter_binding(1)]] RWStructuredBuffer<S> B; static float2 list[] = { { 1, 2 }, Pair(3, 4) };
    [numthreads(4, 1, 1)] void main(uint3 id : SV_DispatchThreadID) { B[id.x] = c; }
    [shader(\"pixel\")] float4 ps() : SV_Target { return T[NonUniformResourceIndex(1)].Load(0); }",
    "namespace M { typedef float real; static real k = 1; struct R { int v; };
    float f(RWStructuredBuffer<R> b, inout R s, const real d[2], float e = 1); namespace I { export float g() { return k; } } }
    export float h(AppendStructuredBuffer<M::R> b, out float o) { M::R r, s; float d[2]; return M::f(b, r, d) + M::I::g(); }
    template <typename T> T twice(T v) { return v + v; } [numthreads(1, 1, 1)] void main() { do { h(A, x); } while (0); }",
    "RWByteAddressBuffer raw, other; struct Q { void Store(uint a, float b) { raw.Store2(a, b); } }; Q mul(Q a, Q b); int sign(Q q);
    [numthreads(1, 1, 1)] void main() { float2x2 m = (float2x2)-1 + float2x2(x); m *= mul(m, m) % 2; x /= a ? b : c;
    x = m._m00_m01.x + 1.xx.y + 4000000000 + select(any(x), ldexp(x, 1), clamp(1.0L, 0, sign(x))) + mad(x, and(a, b), lerp(1, 2, x));
    raw.GetDimensions(n); other.InterlockedCompareStore(0, 1, 2); switch (n) { case 7 % 2: break; } }",
];
const ODD: [&str; 12] = [
    "\"",
    "\\\n",
    "é",
    "/*",
    "\n#",
    "()",
    "[]",
    "{}",
    "::",
    "1e",
    "operator",
    "99999999999999999999",
];

/// glslang's preparations, and then the text of each run in place of the run.
struct Dry<'a> {
    glslang: Glslang<'a>,
    drafted: &'a Cell<u64>,
}

impl Compiler for Dry<'_> {
    fn macros(&self) -> Vec<String> {
        self.glslang.macros()
    }

    fn rearrange(&self, source: Source) -> Result<Source, Diagnostic> {
        self.glslang.rearrange(source)
    }

    fn prepare(
        &self,
        plan: &Plan,
        constants: &Constants,
        draft: &mut Draft,
    ) -> Result<(), Vec<Diagnostic>> {
        self.glslang.prepare(plan, constants, draft)
    }

    fn run(&self, plan: &Plan, draft: &Draft, _: Target) -> Result<Output, Diagnostic> {
        plan.targets.iter().for_each(|&target| _ = plan.text(plan.excerpt(draft, target), target));
        self.drafted.set(self.drafted.get() + 1);
        Err(Diagnostic::new("drafted"))
    }
}

/// Words, and every other character by itself.
fn pieces(text: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let pieces = text.as_bytes().chunk_by(|left, right| is_word(left) && is_word(right));
    pieces.map(|piece| str::from_utf8(piece).unwrap()).collect()
}

fn damage(random: &mut Random, samples: &[Vec<&str>]) -> Vec<u8> {
    let mut text = random.pick(samples).clone();
    for _ in 0..=random.below(6) {
        let (at, donor) = (random.below(text.len()), random.pick(samples));
        // Unbalanced brackets are refused before most of the code under test.
        let is_free = |piece: &&str| !"()[]{}".contains(piece);
        let run = text[at..].iter().take(1 + random.below(4)).take_while(|it| is_free(it)).count();
        let from = donor[random.below(donor.len())..].iter().copied();
        let new: Vec<&str> = match random.below(3) {
            0 => Vec::new(),
            1 => vec![*random.pick(&ODD)],
            _ => from.take(1 + random.below(6)).filter(is_free).collect(),
        };
        text.splice(at..at + run, new);
    }
    let text = text.concat().into_bytes();
    if random.below(8) == 0 { random.mutate(&text) } else { text }
}

#[test]
fn the_preprocessor_and_scanner_survive_damaged_text() {
    let scratch = Scratch::new(&std::env::temp_dir()).unwrap();
    std::fs::write(scratch.0.join("h.h"), HEADER).unwrap();
    let unit = Unit {
        path: &scratch.0.join("main.hlsl"),
        include_dirs: &[],
        defines: &[],
        flags: &[],
        dxc: None,
        entries: &[],
        exported_types: &["S".to_owned()],
        debug: false,
        scratch: &scratch.0,
        name_of: &|path| path.display().to_string(),
    };
    let drafted = Cell::new(0);
    let dry = Dry { glslang: Glslang::new(&unit).unwrap(), drafted: &drafted };
    let attempt = |text: &[u8]| {
        // Some file systems flush a file that is cut short and written again.
        let _ = std::fs::remove_file(unit.path);
        std::fs::write(unit.path, text).unwrap();
        let errors = compile_with(&dry, &unit, String::new(), &mut Vec::new()).unwrap_err();
        assert!(errors[0].message == "drafted" || !errors[0].labels.is_empty(), "{errors:?}");
    };
    SAMPLES.iter().for_each(|sample| attempt(sample.as_bytes()));
    assert_eq!(drafted.get(), SAMPLES.len() as u64);

    let samples = SAMPLES.map(pieces);
    test_support::fuzz(2000, |random| attempt(&damage(random, &samples)));
    println!("{} of them were drafted", drafted.get());
}
