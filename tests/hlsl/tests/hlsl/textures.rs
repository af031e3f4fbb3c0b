//! Textures and samplers at work. The red of texel (x, y) is `16 * y + 4 * x + 1`.

use crate::{assert_gives, single};
use hlsl_tests::{Frontend::Builtin, disassemble, frontends};

#[track_caller]
fn check(declarations: &str, code: &str, expected: [f32; 4]) {
    for frontend in frontends() {
        assert_gives(&single(frontend, declarations, code), expected);
    }
}

#[test]
fn texels_are_read_in_each_shape() {
    let textures =
        "Texture2D flat; Texture2DArray layers; Texture3D<float3> solid; Buffer<uint4> row;";
    let code = "r = float4(flat.Load(int3(1, 0, 0), int2(1, 2)).x, layers[uint3(0, 1, 2)].y,
        solid[uint3(1, 0, 3)].z, row[2].w)[i];";
    check(textures, code, [41.0, 146.0, 199.0, 12.0]);
}

#[test]
fn a_sampler_that_is_passed_on_filters_and_gathers() {
    let declarations = "Texture2D T; SamplerState S;
        float blend(Texture2D t, SamplerState s) { return t.SampleLevel(s, 0.5, 0).x; }";
    check(declarations, "r = T.GatherGreen(S, 0.5)[i] - blend(T, S);", [7.0, 11.0, -5.0, -9.0]);
}

#[test]
fn texels_are_written_and_updated() {
    let code =
        "uint old; T[id.xy] *= 1.5; InterlockedAdd(T[id.xy], 10, old); r = T[id.xy] + old * 100;";
    assert_gives(&single(Builtin, "RWTexture2D<uint> T;", code), [111.0, 313.0, 414.0, 616.0]);
}

#[test]
fn a_coordinate_is_evaluated_once() {
    let declarations = "Texture2D<float> T; static int calls; int next() { return calls++; }
        struct Holder { Texture2D<float> inner; };";
    let code = "Holder h; h.inner = T; int k = 0;
        r = sqrt(T.Load(int3(next(), 0, 0))) + h.inner.Load(int3(k++, i / 2, 0), int2(1, 0));
        r += calls * 100 + k * 1000;";
    check(declarations, code, [1106.0, 1106.0, 1122.0, 1122.0]);
}

#[test]
fn texels_are_places_and_offsets_need_not_be_constants() {
    let declarations =
        "Texture2D T; SamplerState S; RWTexture2D<float> W; void f(inout float a) { a++; }";
    for (code, expected) in [
        ("f(W[id.xy]); r = W[id.xy];", [2.0, 3.0, 4.0, 5.0]),
        ("r = T[i].x;", [1.0, 21.0, 41.0, 61.0]),
        ("r = T.Load(int3(0, 0, 0), int2(i, 0)).x;", [1.0, 5.0, 9.0, 13.0]),
        ("r = T.SampleLevel(S, 0.125, 0, int2(1, i)).x;", [5.0, 21.0, 37.0, 53.0]),
        (
            "r = T.GatherRed(S, 0.25, int2(i, 0), int2(0, 0), int2(0, 0), int2(0, 0)).x;",
            [17.0, 21.0, 25.0, 29.0],
        ),
    ] {
        assert_gives(&single(Builtin, declarations, code), expected);
    }
}

#[test]
fn the_place_of_a_sample_follows_from_their_number() {
    // Port makes no image with several samples, so this cannot run.
    let code = "r = T.GetSamplePosition(i).x + L.GetSamplePosition(1).y;";
    let artifact = single(Builtin, "Texture2DMS<float> T; Texture2DMSArray<int4> L;", code).build();
    let text = disassemble(&artifact.spirv("main").unwrap());
    assert_eq!(text.matches("OpImageQuerySamples").count(), 2, "{text}");
}
