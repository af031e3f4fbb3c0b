//! What naga cannot read as it is gives the same numbers as on Vulkan, where nothing is rewritten.

use hlsl_tests::{Frontend, Project, run, run_on};
use port_rt::dynamic::{Arguments, Module};
use port_rt::image::{Linear, Snorm, Texel, Unorm};
use port_rt::{Device, Image};

fn source(declarations: &str, code: &str) -> String {
    format!(
        "{declarations}
        [[vk::binding(9)]] RWStructuredBuffer<float> Out;
        [numthreads(4, 1, 1)] void main(uint i : SV_DispatchThreadID) {{ float r = 0; {code} Out[i] = r; }}"
    )
}

fn project(declarations: &str, code: &str) -> Project {
    Project::new(Frontend::Builtin).file("main.hlsl", source(declarations, code))
}

#[test]
fn layouts_arrays_and_waves_agree_with_vulkan() {
    let devices = compute_tests::wgpu_devices();
    for (declarations, code) in [
        (
            "cbuffer C { float f; float3 v; float2 a[3]; float2x3 m; row_major float3x2 n; };",
            "r = f + v[i % 3] + 10 * a[i % 3].y + 100 * m[i % 2][i % 3] + 1000 * mul(n, float2(1, i)).z;",
        ),
        (
            "struct S { float f; float3 v; float2x2 m; }; RWStructuredBuffer<S> s;",
            "S t = s[i + 4]; t.m[1] += t.v.zy; s[i] = t; s[i].m[0][1] = 7; uint n, w; s.GetDimensions(n, w); r = s[i].m[1].x + 100 * s[i].m[0].y + n;",
        ),
        (
            "struct S { uint2 n; int low; }; RWStructuredBuffer<S> s;",
            "InterlockedAdd(s[i].n.y, 1); InterlockedMin(s[i].low, -int(i)); S t = s[i]; r = t.n.y % 16 + t.low;",
        ),
        (
            "RWByteAddressBuffer b;",
            "int old; b.InterlockedMin(4 * i, -5, old); r = asfloat(old) + asint(b.Load(4 * i));",
        ),
        (
            "[[vk::binding(0)]] RWStructuredBuffer<float2> a; [[vk::binding(0)]] RWByteAddressBuffer b;",
            "b.Store(8 * i, asuint(0.5)); r = a[i].x + a[i].y;",
        ),
        ("StructuredBuffer<float> many[3];", "for (uint k = 0; k < 4; k++) r += many[k][i];"),
        ("[[vk::constant_id(0)]] const int N = 3; static const int M = N * N - 1;", "r = M + i;"),
        (
            "Texture1D<float4> t; Texture2DArray<float4> u;",
            "uint w, h, l, n; t.GetDimensions(n); u.GetDimensions(w, h, l); r = t.Load(int2(i, 0)).y + u[uint3(1, 2, i + 1)].x + 1000 * (l + n);",
        ),
        ("", "r = isnan(asfloat(0x7f800000 + i)) + 2 * isinf(asfloat(0xff800000 + i));"),
        (
            "",
            "r = WaveActiveCountBits(i > 0) + 10 * WavePrefixCountBits(i != 1) + 100 * WaveIsFirstLane() + 200 * WaveActiveAllEqual(i / 4) + 400 * WaveActiveAllEqual(i) + 800 * WaveReadLaneAt(i == 2, 2);",
        ),
    ] {
        let artifact = project(declarations, code).build();
        let expected = run(&artifact, "main");
        for device in
            devices.iter().filter(|it| it.limits().wave_size.is_some() || !code.contains("Wave"))
        {
            assert_eq!(
                run_on(device, &artifact, "main").unwrap()[..4],
                expected[..4],
                "{code} on {device}"
            );
        }
    }
}

/// Three texels, so that narrow ones end inside a word.
fn convert<P: Texel>(
    device: &Device,
    format: &str,
    scalar: &str,
    texels: [P; 3],
) -> (Vec<f32>, Vec<u8>) {
    let declarations = format!("[[vk::image_format(\"{format}\")]] RWBuffer<{scalar}4> typed;");
    let code = "uint n; typed.GetDimensions(n); r = dot(float4(typed[i]), float4(1, 2, 4, 8)) + 1000 * n; if (i == 1) typed[1] = typed[2];";
    let artifact = project(&declarations, code).build();
    let (mut typed, mut out): (Image<P, Linear>, _) =
        (device.image(3).unwrap(), device.zeroed(3).unwrap());
    typed.write(&texels).unwrap();
    let arguments = Arguments::new().image_mut("typed", &mut typed).buffer_mut("Out", &mut out);
    // SAFETY: `port-build` has just made the artifact, and the shader is guarded.
    unsafe { Module::load(device, &artifact).unwrap().launch("main", 4, arguments).unwrap() };
    (out.to_vec().unwrap(), port_rt::bytemuck::cast_slice(&typed.to_vec().unwrap()).to_vec())
}

#[test]
fn typed_buffers_convert_as_vulkan_does() {
    let all = |device: &Device| {
        let half = port_rt::f16::from_f32;
        [
            convert(device, "r8", "float", [0, 51, 255].map(Unorm::<u8>)),
            convert(
                device,
                "rg16snorm",
                "float",
                [[-32768, 0], [1, 2], [32767, -32767]].map(Snorm::<[i16; 2]>),
            ),
            convert(device, "r16f", "float", [0.5, -2.0, 8.0].map(half)),
            convert(device, "rgba8i", "int", [[-1i8, 2, -3, 4], [0; 4], [-128, 127, 0, 1]]),
            convert(device, "rg32ui", "uint", [[1u32, 2], [3, 4], [5, 6]]),
        ]
    };
    let Some(expected) = compute_tests::device(port_rt::Api::Vulkan).as_ref().map(all) else {
        return;
    };
    for device in compute_tests::wgpu_devices() {
        for (found, expected) in all(&device).iter().zip(&expected) {
            assert!(
                hlsl_tests::is_close(&found.0, &expected.0) && found.1 == expected.1,
                "{found:?}, not {expected:?}"
            );
        }
    }
}

#[test]
fn what_remains_is_an_error_at_its_line_or_at_load() {
    let text = source("RWTexture2D<uint> counts;", "InterlockedAdd(counts[uint2(i, 0)], 1);");
    let folder = test_support::Folder::with(&[("main.hlsl", &text)]);
    let mut kernel = port_build::Kernel::new("kernel");
    kernel.file(folder.path("main.hlsl")).out_dir(folder.path("out")).debug(false);
    let artifact = kernel.try_compile().unwrap();
    for device in compute_tests::wgpu_devices() {
        test_support::assert_mentions(
            run_on(&device, &artifact, "main").unwrap_err(),
            &["`main` cannot run", "atomics on textures"],
        );
    }
    test_support::assert_mentions(
        kernel.wgpu(true).try_compile().unwrap_err(),
        &["atomics on textures", "main.hlsl:3"],
    );
}
