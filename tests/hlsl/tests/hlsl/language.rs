//! The language and its intrinsics, on other types and shapes than those of the shared cases.

use crate::{assert_gives, single};
use hlsl_tests::Frontend::Builtin;

#[track_caller]
fn check(declarations: &str, code: &str, expected: [f32; 4]) {
    assert_gives(&single(Builtin, declarations, code), expected);
}

#[test]
fn compound_assignments_convert_last() {
    check(
        "",
        "int2 a = int2(i, -3); a *= 1.5; a += float2(0.5, 0.5); r = a.x * 10 + a.y;",
        [-3.0, 7.0, 27.0, 37.0],
    );
    check(
        "",
        "uint a[2] = { 7, 9 }; uint k = 0; a[k++] /= i < 2 ? 0.5 : 2.5; r = a[0] * 10 + k;",
        [141.0, 141.0, 21.0, 21.0],
    );
    check(
        "",
        "int a = -8; a /= 0x40000000u; int b = 7; b %= 2.5; float c = 1; c += i > 1; r = a * 100 + b * 10 + c;",
        [321.0, 321.0, 322.0, 322.0],
    );
    check(
        "",
        "int a = 3; a *= (int)1.5; for (int k = 0; k < 4; k += 2, a -= 1) {} r = a;",
        [1.0; 4],
    );
}

#[test]
fn remainders_fold_only_for_integers() {
    let constants = "typedef float real; static const real P = -7.5; static const float2 V = float2(5.5, 3); static const int A = 7, B = 4;
        static const int N = max(A, 2) % B; static const float Q = P % 2; groupshared float g[N];";
    check(
        constants,
        "float a[A % B] = { Q, (V % 2).x, 2.5 * -A % B }; switch (i) { case A % B: r = 9; break; default: r = a[i]; }",
        [-1.5, 1.5, -1.5, 9.0],
    );
}

#[test]
fn matrices_multiply_by_element_and_through_mul() {
    let matrices =
        "static const float2x2 K = { 1, 2, 3, 4 }; static const float2x2 KK = mul(K, K);";
    let flat = "r = m[i / 2][i % 2];";
    check(
        matrices,
        &format!("float2x2 m = K; m *= mul(m, K); m = m * K; {flat}"),
        [7.0, 40.0, 135.0, 352.0],
    );
    check(
        matrices,
        &format!("float2x2 m = KK; m[0] = mul(m, int2(1, 0)); {flat}"),
        [7.0, 15.0, 15.0, 22.0],
    );
    check(
        matrices,
        &format!("float2x2 m = K; m = saturate(m - 2.5) + pow(m, 2) + clamp(m, 2, 3); {flat}"),
        [3.0, 6.0, 12.5, 20.0],
    );
    check(
        "",
        "float2x3 m = { 1, 2, 3, 4, 5, 6 }; m = lerp(m, pow(m, 2), 0.5); m._m10_m11 += 1; r = float4(m._22_21, m._m02_m00)[i];",
        [16.0, 11.0, 6.0, 1.0],
    );
}

#[test]
fn doubles_keep_their_precision() {
    let code = "double2 d = double2(1, -1) * (1.0L + 1e-10L);
        r = (float)((double4(min(d, 5).x, abs(d).y, clamp(d.x, 0, 2), mad(d.x, 2, -1))[i] - 1) * 1e10) + max(i, 3) / 2 + min(x, 0) + abs(-1) + saturate(2);";
    check("", code, [4.0, 4.0, 4.0, 5.0]);
}

#[test]
fn intrinsics_take_vectors_and_mixed_types() {
    check(
        "",
        "r = float4(sign(float2(-x - 1, 0)) / 2, ldexp(int2(1, 3), 2))[i] + sign(-3);",
        [-1.0, -1.0, 3.0, 11.0],
    );
    check(
        "",
        "r = mad(int4(1, 2, 3, 4), i, -1)[i] + (1u << i + 32) + select(all(i), 100, 0);",
        [0.0, 103.0, 109.0, 119.0],
    );
    check(
        "",
        "r = WavePrefixCountBits(true) + WavePrefixSum(uint2(1, 10)).y + WaveActiveAllEqual(i) + WaveActiveAllEqual(2.5);",
        [1.0, 12.0, 23.0, 34.0],
    );
    check("float sign(float a) { return 7; }", "r = sign(x);", [7.0; 4]);
}

#[test]
fn buffers_are_measured_and_written_rightly() {
    let buffers = "ByteAddressBuffer raw; StructuredBuffer<uint> words; uint size(ByteAddressBuffer b) { uint n; b.GetDimensions(n); return n; }";
    check(
        buffers,
        "uint n, stride; words.GetDimensions(n, stride); r = size(raw) + n;",
        [5120.0; 4],
    );
    check(
        "RWByteAddressBuffer b;",
        "b.Store2(i * 8, asuint(asfloat(b.Load2(i * 8)).yx + 0.5)); r = asfloat(b.Load(i * 8 + 4));",
        [1.5, 3.5, 5.5, 7.5],
    );
    check(
        "groupshared int g[4];",
        "g[i] = -2; InterlockedCompareStore(g[i], -2, (int)i); InterlockedMax(g[i], 2); r = g[i];",
        [2.0, 2.0, 2.0, 3.0],
    );
}

#[test]
fn statics_are_initialised_from_each_other() {
    let declarations = "static const float2 A = float2(1, 2); static const float2 P[] = { A, float2(3, 4), { 5, 6 } }; static const float S[] = { 1, 2 };
        float f() { static const float k = sqrt(4.0) * A.y; static float n = k; return n++; }";
    check(declarations, "f(); r = f() + P[2].y + S[1];", [13.0; 4]);
}

#[test]
fn an_argument_that_is_written_converts_both_ways() {
    check(
        "void bump(inout uint v) { v++; }",
        "int a = i; bump(a); bump(x); r = a + x;",
        [2.0, 4.0, 6.0, 8.0],
    );
}

#[test]
fn an_assignment_gives_its_place() {
    let code = "int a = i, b = 1; (a += b) *= 2; bump(++b); r = a * 10 + b;";
    check("void bump(inout int v) { v++; }", code, [23.0, 43.0, 63.0, 83.0]);
}

#[test]
fn a_length_may_come_from_any_function_of_constants() {
    let declarations =
        "static const float BITS = log2(100.0); uint twice(uint n) { return n * 2; }";
    let code = "const uint n = pow(2, 3); float a[(uint)ceil(BITS)], b[twice(n)]; r = a.Length * 100 + b.Length;";
    check(declarations, code, [716.0; 4]);
}

#[test]
fn resources_keep_their_places_in_arrays_and_structs() {
    let declarations = "StructuredBuffer<float> A; RWStructuredBuffer<float> B, C;
        struct Pair { RWStructuredBuffer<float> both[2]; float sum(uint at) { return both[0][at] + both[1][at]; } };";
    check(
        declarations,
        "C[i] = 100; Pair pair = { B, C }; r = pair.sum(i);",
        [101.0, 102.0, 103.0, 104.0],
    );
}

#[test]
fn scalars_of_any_type_fill_matrices() {
    let declarations = "typedef float2x2 M; static const int K = 2; static const M ZERO = (M)0; StructuredBuffer<uint> In;";
    let code =
        "M m = ZERO + (float2x2)-K + M(1 + 2) + (M)i + (M)(x * 10) + (M)0.5; r = m[1][0] + 1.xx.y;";
    check(declarations, code, [2.5, 13.5, 24.5, 35.5]);
}

#[test]
fn names_in_a_namespace_hide_globals() {
    let declarations = "static float k = 1; float g() { return 10; }
        namespace N { static float k = 2, own = 3; struct S { float a; }; float g() { return 20; }
            namespace M { float h(S s) { float a = 0, own = 300; return g() + k + s.a + own; } }
            float f(N::S s) { return M::h(s) + own; } }";
    check(declarations, "N::S s = { 1000 }; r = N::f(s) + k + g();", [1336.0; 4]);
}

#[test]
fn indices_may_diverge_where_the_source_says_so() {
    let project =
        single(Builtin, "Texture2D many[8];", "r = many[NonUniformResourceIndex(i)].Load(0).x;");
    let text = hlsl_tests::disassemble(&project.build().spirv("main").unwrap());
    assert!(
        text.contains("SampledImageArrayNonUniformIndexing")
            && text.matches(" NonUniform").count() == 2,
        "{text}"
    );
}

#[test]
fn own_functions_leave_intrinsics_of_their_names() {
    let square = "float2x2 m = float2x2(x, 2, 3, 4); r = mul(m, m)[0][1] + (m * m)[0][1] * 100;";
    for declarations in [
        "struct Q { float v; }; Q mul(Q a, Q b) { return a; }",
        "float mul(float a, float b, float c) { return a; }",
        "struct Q { float v; float mul(float a, float b) { return v; } };",
        "namespace N { float mul(float a, float b) { return a; } }",
    ] {
        check(declarations, square, [408.0, 410.0, 412.0, 414.0]);
    }
    check(
        "struct Q { float v; }; int sign(Q q) { return sign(q.v) / 2 + sign(q.v) * 10; }
        namespace N { float sign(float a) { return 100; } float f() { return sign(0.0); } }",
        "Q q = { x - 2 }; r = sign(q) + N::f();",
        [90.0, 90.0, 100.0, 110.0],
    );
    let wrapper = "RWByteAddressBuffer other, raw; struct W { uint base;
        void Store(uint k, float v) { raw.Store(base + k * 4, v); }
        void GetDimensions(out uint n) { raw.GetDimensions(n); } };";
    check(
        wrapper,
        "W w = { 0 }; w.Store(i, x + 0.5); uint n; w.GetDimensions(n); r = asfloat(raw.Load(i * 4)) + n;",
        [4096.5, 4097.5, 4098.5, 4099.5],
    );
    check(
        wrapper,
        "W raw = { 16 }; raw.Store(i, x); r = asfloat(::raw.Load(16 + i * 4));",
        [0.0, 1.0, 2.0, 3.0],
    );
}

#[test]
fn types_have_long_spellings() {
    check("", "r = ((matrix<float, 2, 2>)1)[0][1] + ((matrix)20)[3][i];", [21.0; 4]);
    check("", "matrix<int, 2, 2> m = { 1, 2, 3, i }; r = mul(m, m)._22;", [6.0, 7.0, 10.0, 15.0]);
}

#[test]
fn a_namespace_may_have_typedefs() {
    let declarations = "namespace A { typedef float2 V; float f() { V v = 2; return v.y; } }";
    check(declarations, "A::V v = x; r = A::f() + v.x;", [2.0, 3.0, 4.0, 5.0]);
}

#[test]
fn an_initialiser_may_call_the_function_before_it() {
    check("float two() { return 2; } static float a = two(), b = two() * a;", "r = b;", [4.0; 4]);
}

#[test]
fn recursion_in_one_file_names_its_line() {
    single(Builtin, "\nfloat f(float a) { return a > 0 ? f(a - 1) : 0; }", "r = f(x);")
        .assert_fails(&["recursion", "`f`", "main.hlsl:2"]);
}

#[test]
fn an_intrinsic_converts_the_result_of_a_call() {
    let declarations = "int four() { return 4; } static const int N = (int)sqrt(int2(9, 1)).x;";
    let code = "float a[N] = { sqrt(four()), sqrt(min(i, 1u)), WaveActiveCountBits(four()) };
        r = a[0] * 100 + a[1] * 10 + a[2] + rcp(four()) * WaveReadLaneFirst(isfinite(x));";
    check(declarations, code, [204.25, 214.25, 214.25, 214.25]);
}

#[test]
fn counts_and_places_of_bits_are_unsigned() {
    let code = "int n = i - 1;
        r = (firstbitlow(n) >> 31) + (firstbithigh(int2(n, 0)).x >> 31) * 10 + (countbits(n) - 2 >> 31) * 100;";
    check("", code, [10.0, 111.0, 100.0, 100.0]);
}

#[test]
fn intrinsics_of_floats_keep_the_sign_of_an_int_beside_a_uint() {
    let code = "int n = i - 2; uint u = 2; r = pow(u, n) + lerp(u, n, 2) * 10 + step(u, n) * 1000;";
    check("", code, [-59.75, -39.5, -19.0, 2.0]);
}

#[test]
fn a_dot_product_has_the_type_of_its_operands() {
    check("", "r = dot(uint2(i << 28, 0xA0000000), 1) >> 28;", [10.0, 11.0, 12.0, 13.0]);
    check(
        "",
        "r = dot(x > float2(0, 1) ? 0x40000000u : 0u, int2(1, 1)) >> 30;",
        [0.0, 1.0, 2.0, 2.0],
    );
    check(
        "",
        "double2 d = 1e-10L * i; r = (float)((dot(d + 1, 1) - 2) * 1e10);",
        [0.0, 2.0, 4.0, 6.0],
    );
    check("float f(uint2 v) { return mul(v, v); }", "r = f(i);", [0.0, 2.0, 8.0, 18.0]);
}

#[test]
fn an_overload_leaves_the_intrinsic_its_own_calls() {
    let own =
        "struct Q { float v; }; Q ldexp(Q a, int b) { return a; } Q fmod(Q a, Q b) { return a; }
        float pow(float2 a, float b) { return 7; } float max(float2 a, float b) { return 7; }";
    let code = "float2x3 m = x; r = ldexp(x, 2) + ldexp(m, m)[1][2] + fmod(-2.5, 2.0);";
    check(own, code, [-0.5, 5.5, 15.5, 35.5]);
    let code = "r = pow(x + 1, 2) + max(x, 2) * 100 + pow(float2(1, 2), x) * 1000;";
    check(own, code, [7201.0, 7204.0, 7209.0, 7316.0]);

    let own = "struct Q { float v; }; Q clamp(Q a, Q b, Q c) { return a; } Q mad(Q a, Q b, Q c) { return a; }";
    let code = "double d = 1.0L + 1e-10L * i, low = 0, high = 2;
        r = (float)((clamp(d, low, high) - 1) * 1e10 + (mad(d, high, low) - 2) * 1e11);";
    check(own, code, [0.0, 21.0, 42.0, 63.0]);
}

#[test]
fn no_overload_takes_a_call_that_only_needs_converting() {
    for (own, code, expected) in [
        ("float saturate(float2 a)", "saturate(i)", [0.0, 1.0, 1.0, 1.0]),
        ("float abs(float2 a)", "abs(i > 1) + abs(i) + abs(-x)", [0.0, 2.0, 5.0, 7.0]),
        ("float normalize(float2 a)", "normalize(int3(0, i + 1, 0)).y", [1.0; 4]),
        (
            "float3 cross(float2 a, float2 b)",
            "cross(int3(i, 0, 0), int3(0, 1, 0)).z",
            [0.0, 1.0, 2.0, 3.0],
        ),
        (
            "float3 reflect(float2 a, float2 b)",
            "reflect(int3(i, 0, 0), int3(1, 0, 0)).x",
            [0.0, -1.0, -2.0, -3.0],
        ),
        (
            "float3 refract(float2 a, float2 b, float c)",
            "refract(int3(-1, 0, 0), int3(1, 0, 0), 1).x",
            [-1.0; 4],
        ),
        (
            "float3 faceforward(float2 a, float2 b, float2 c)",
            "faceforward(int3(i, 0, 0), int3(1, 0, 0), int3(1, 0, 0)).x",
            [0.0, -1.0, -2.0, -3.0],
        ),
        ("float isnan(float2 a)", "isnan(i)", [0.0; 4]),
        ("float isfinite(float2 a)", "isfinite(i)", [1.0; 4]),
        ("float asint(float4x4 a)", "asint(x) >> 23", [0.0, 127.0, 128.0, 128.0]),
        ("float any(float4x4 a)", "any(uint2(i, 0)) + any(float2(0, 1)) * 2", [2.0, 3.0, 3.0, 3.0]),
        (
            "float all(float4x4 a)",
            "all(int2(i, 1)) + all(x > float2(0, 1)) * 2",
            [0.0, 1.0, 3.0, 3.0],
        ),
        ("float reversebits(float2 a)", "reversebits(i) >> 30 & 3", [0.0, 2.0, 1.0, 3.0]),
        (
            "float asuint(float4x4 a)",
            "(asuint(1.0f) >> 23) + asuint(i)",
            [127.0, 128.0, 129.0, 130.0],
        ),
        ("float asfloat(float4x4 a)", "asfloat(0x40000000) + asfloat(x)", [2.0, 3.0, 4.0, 5.0]),
    ] {
        check(&format!("{own} {{ return 77; }}"), &format!("r = {code};"), expected);
    }
    let own = "float saturate(float2 a) { return 77; } float abs(float a) { return 100; }";
    check(
        own,
        "double d = i; r = (float)saturate(d) + saturate(x.xx) + abs(x);",
        [177.0, 178.0, 178.0, 178.0],
    );
}

#[test]
fn halves_have_every_function() {
    let code = "float16_t2 h = x; r = round(exp2(h).y + pow(h + 1, 2).x + cos(h * 0).x);";
    check("", code, [3.0, 7.0, 14.0, 25.0]);
}

#[test]
fn a_struct_may_be_named_before_it_is_defined() {
    let declarations = "float reach(struct Probe probe); struct Probe { RayDesc ray; };
        float reach(Probe probe) { return probe.ray.TMax; }";
    check(
        declarations,
        "Probe probe = { 0, 0, 0, 0, 1, 0, 0, x }; r = reach(probe);",
        [0.0, 1.0, 2.0, 3.0],
    );
}
