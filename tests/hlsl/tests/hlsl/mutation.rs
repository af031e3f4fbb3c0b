//! A damaged module ends in a result or an error, never in a panic or a hang.
//!
//! `PORT_FUZZ_SECONDS` makes each test go on for that long.

use crate::single;
use fastrand::Rng;
use hlsl_tests::{Project, frontends, reflect, spirv};

const HEADER: &str = "#pragma once\n#define N (2 + 1)\n#define CAT(a, ...) a ## __VA_ARGS__\n#if N > 2 && defined(N)
    struct S { float3 a[N]; float2x2 m; bool b; float get() { return a[0].x; } }; typedef vector<float, 2> Pair;\n#endif
    namespace M { static const uint K = N << 1, L = K % 2; float f(RWStructuredBuffer<S> b, Texture2D t, inout S s, float d = 1); }
    cbuffer C : register(b1) { S c; } static float k = 1; float loose; [[vk::constant_id(1)]] const int Q = 2;";
const MAIN: &str = "#include \"h.h\"\nRWStructuredBuffer<S> B; Texture2D T[2]; struct P { float p; }; [[vk::push_constant]] P pc;";
const CODE: &str = "S s = c; r += M::f(B, T[i], s) % 2.5 + CAT(p, c).p * Q + loose + mul(s.m, s.m)._m00_m01.x + sign(x);";
const LIBRARY: &str = "#include \"h.h\"\nfloat more; namespace M { export float f(RWStructuredBuffer<S> b, Texture2D t, inout S s, float d) {
    static float n = 1; for (uint i = 0; i < K; i++) switch (i) { case 1: b[b.IncrementCounter()] = s; break; } return t.Load(0).x + k++ + n + more; } }";

fn fuzz(quick: u64, attempt: impl Fn(&mut Rng)) {
    test_support::fuzz(quick, |random| attempt(&mut Rng::with_seed(random.0)));
}

#[test]
fn the_linker_and_reflection_survive_damaged_modules() {
    let project =
        |frontend| single(frontend, MAIN, CODE).header("h.h", HEADER).file("library.hlsl", LIBRARY);
    let projects: Vec<_> = frontends().into_iter().map(project).collect();
    projects.iter().for_each(|project| drop(project.build()));
    let pairs: Vec<_> = projects.iter().map(Project::unlinked).collect();
    fuzz(1500, |rng| {
        let mut pair = rng.choice(&pairs).unwrap().clone();
        let words = &mut pair[rng.usize(..2)];
        for _ in 0..rng.u32(1..4) {
            let (at, other) = (rng.usize(..words.len()), words[rng.usize(..words.len())]);
            words[at] = match rng.u32(..6) {
                0 => other,
                1 => words[at] ^ 1 << rng.u32(..32),
                2 => words[at].wrapping_add(1),
                3 => rng.choice([0, u32::MAX, 1 << 31]).unwrap(),
                _ if words[at] < words[3] => rng.u32(..words[3]),
                _ => words[at],
            };
        }
        let _ = reflect(words);
        if let Ok(linked) = spirv::link(&[&pair[0], &pair[1]]) {
            let _ = reflect(&linked);
        }
    });
}
