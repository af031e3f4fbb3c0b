//! Resources that are passed about, and the bindings that they end with.

use crate::{assert_gives, single};
use hlsl_tests::{Frontend, Project, frontends, has_dxc, run, run_on, shared};
use port_model::Slot;
use port_rt::Device;
use port_rt::dynamic::{Arguments, Module, best_device};

/// Each parameter of the first entry point, as `name@set.binding`.
fn bindings(project: &Project) -> Vec<String> {
    let artifact = project.build();
    let binding = |parameter: &port_model::Parameter| match parameter.slot {
        Slot::Descriptor(binding) | Slot::Uniform { binding, .. } => {
            format!("{}@{}.{}", parameter.name, binding.set, binding.binding)
        }
        _ => format!("{}@push", parameter.name),
    };
    let mut all: Vec<_> =
        artifact.interface.entry_points[0].parameters.iter().map(binding).collect();
    all.sort();
    all
}

#[test]
fn one_function_serves_several_buffers_through_several_calls() {
    for frontend in frontends() {
        let library = "float inner(RWStructuredBuffer<float> b, uint i) { for (uint k = 0; k < 9; k++) if (k == i) return b[k]; return 0; }
            export float f(RWStructuredBuffer<float> b, uint i) { b[i] += 10; return inner(b, i); }";
        let main = "RWStructuredBuffer<float> A, B; float f(RWStructuredBuffer<float>, uint);";
        let project = single(frontend, main, "f(A, i); r = f(A, i) * 100 + f(B, i);")
            .file("library.hlsl", library);
        assert_gives(&project, [2111.0, 2212.0, 2313.0, 2414.0]);
    }
}

#[test]
fn an_element_of_an_array_of_buffers_keeps_its_index() {
    for frontend in frontends() {
        let main = "StructuredBuffer<float> In[3]; float f(StructuredBuffer<float> b, uint i) { return b[i]; }";
        let project = single(frontend, main, "for (int k = 1; k < 3; k++) r += f(In[k], i);");
        assert_gives(&project, [3002.0, 3004.0, 3006.0, 3008.0]);
    }
}

#[test]
fn counters_follow_their_buffers() {
    for frontend in frontends() {
        let main = "RWStructuredBuffer<float> A, B, Plain; uint take(RWStructuredBuffer<float> b);";
        let code = "take(A); AllMemoryBarrierWithGroupSync(); r = take(A) / 4 * 10 + take(B) / 4 + Plain[0];";
        let project = single(frontend, main, code).file(
            "a.hlsl",
            "void inner(RWStructuredBuffer<float> c, out uint n) { n = c.IncrementCounter(); }
            export uint take(RWStructuredBuffer<float> b) { uint n; inner(b, n); return n; }",
        );
        assert_gives(&project, [11.0; 4]);
        let names = bindings(&project).concat();
        assert!(
            names.contains("A_counter@")
                && names.contains("B_counter@")
                && !names.contains("Plain_counter"),
            "{names}"
        );
    }
}

#[test]
fn textures_and_samplers_pass_alone_in_structs_and_as_results() {
    for frontend in frontends() {
        let header = "struct Material { Texture2D map; SamplerState how; float gain; };
            float look(Texture2D t, SamplerState s); float shade(Material m); void put(RWTexture2D<float> t, float v);";
        let library = "#include \"h.h\"
            export float look(Texture2D t, SamplerState s) { Texture2D copy = t; return copy.SampleLevel(s, float2(0, 0), 0).x; }
            export float shade(Material m) { return look(m.map, m.how) * m.gain; }
            export void put(RWTexture2D<float> t, float v) { t[uint2(0, 0)] = v; }";
        let main =
            "#include \"h.h\"\nTexture2D A, Many[4], Unused; SamplerState S; RWTexture2D<float> W;
            Texture2D pick(uint k) { return Many[k]; }";
        let code = "Material m; m.map = A; m.how = S; m.gain = 2; r = shade(m) + look(pick(2), S); put(W, r);";
        let project =
            single(frontend, main, code).header("h.h", header).file("library.hlsl", library);
        let names: Vec<_> =
            bindings(&project).iter().map(|text| text[..text.len() - 4].to_owned()).collect();
        assert_eq!(names, ["A", "Many", "Out", "S", "W"]);
    }
}

#[test]
fn a_resource_chosen_at_run_time_is_refused_at_its_line() {
    for frontend in frontends() {
        let choice = "Texture2D A, B;\nfloat f(uint i) { Texture2D t = A; for (uint k = 0; k < i; k++) {\nif (t.Load(0).x > 0) break;\nt = B; } return i; }";
        single(frontend, choice, "r = f(i);").assert_fails(&["not known until", "main.hlsl:3"]);
    }
}

#[test]
fn parts_of_other_memory_pass_by_reference() {
    for frontend in frontends() {
        let main = "struct S { float a; bool b; float twice() { return a * 2; } }; RWStructuredBuffer<S> In; RWStructuredBuffer<float> F;
            groupshared float g[4]; static float k = 1; void bump(inout float v) { v += 10; }";
        let code = "float2 own[2] = { float2(0, 0), float2(0, 0) }; g[i] = x; bump(g[i]); bump(k); bump(own[1].y); bump(F[i]);
            S s = In[i]; r = g[i] + k + own[1].y + F[i] + s.twice();";
        assert_gives(&single(frontend, main, code), [44.0, 50.0, 56.0, 62.0]);
    }
    if has_dxc() {
        let main =
            "struct S { float a; bool b; void grow() { a *= 3; } }; RWStructuredBuffer<S> In;";
        assert_gives(
            &single(Frontend::Dxc, main, "In[i].grow(); r = In[i].a;"),
            [3.0, 9.0, 15.0, 21.0],
        );
    }
}

#[test]
fn explicit_bindings_stay_and_the_rest_never_collide() {
    for frontend in frontends() {
        let main = "float f();\n[[vk::binding(2, 1)]] StructuredBuffer<float> Fixed;\nStructuredBuffer<float> Free;
            StructuredBuffer<float> T : register(t5);\nRWStructuredBuffer<float> U : register(u5);
            [[vk::binding(8), vk::counter_binding(9)]] AppendStructuredBuffer<float> Log;";
        let library = "cbuffer C : register(b0, space1) { float c; }\nStructuredBuffer<float> Free, Other;\nexport float f() { return c + Free[0] + Other[0]; }";
        let project =
            single(frontend, main, "r = Fixed[0] + Free[0] + T[0] + U[0] + f(); Log.Append(r);")
                .file("library.hlsl", library);
        let expected = [
            "Fixed@1.2",
            "Free@0.2",
            "Log@0.8",
            "Log_counter@0.9",
            "Other@0.3",
            "Out@0.0",
            "T@0.5",
            "U@0.1",
            "c@1.0",
        ];
        assert_eq!(bindings(&project), expected);
        if let Some(path) = shared("binding_clash.hlsl") {
            assert_eq!(
                bindings(&Project::new(frontend).existing(&path)),
                ["factor@0.0", "result@0.2", "source@0.1"]
            );
        }
    }
}

#[test]
fn resources_of_one_name_must_agree() {
    let using = |main, library: &str| {
        single(Frontend::Builtin, main, "r = B[0] + f();")
            .file("a.hlsl", format!("{library} export float f() {{ return B[0]; }}"))
    };
    using("StructuredBuffer<float> B; float f();", "StructuredBuffer<int> B;").assert_fails(&[
        "`B`",
        "<int>",
        "main.hlsl:1",
        "a.hlsl:1",
    ]);
    using(
        "[[vk::binding(1)]] StructuredBuffer<float> B; float f();",
        "[[vk::binding(2)]] StructuredBuffer<float> B;",
    )
    .assert_fails(&["`B`", "binding 1", "binding 2"]);
    single(Frontend::Builtin, "[[vk::binding(0)]] cbuffer C { float c; }", "r = c;")
        .assert_fails(&["same `vk::binding`"]);
}

#[test]
fn loose_uniforms_of_one_name_become_one() {
    for frontend in frontends() {
        let project =
            single(frontend, "float own, both, idle; float f();", "r = own + f() - both;").file(
                "z.hlsl",
                "float4 other; float both; export float f() { return both + other.y * 100; }",
            );
        assert_eq!(bindings(&project), ["Out@0.0", "both@0.1", "other@0.1", "own@0.1"]);
        assert_gives(&project, [1401.0; 4]);
    }
}

#[test]
fn push_constants_take_each_usual_form() {
    for frontend in frontends() {
        for declaration in [
            "struct P { float a, b; }; StructuredBuffer<P> Also; [[vk::push_constant]] P pc;",
            "struct P { float a, b; }; [[vk::push_constant]] ConstantBuffer<P> pc;",
            "[[vk::push_constant]] struct { float a, b; } pc;",
        ] {
            let project = single(frontend, declaration, "r = pc.a + pc.b * x;");
            assert_eq!(bindings(&project), ["Out@0.0", "pc@push"]);
            assert_gives(&project, [1.0, 3.0, 5.0, 7.0]);
        }
    }
}

#[test]
fn an_array_of_resources_needs_no_length() {
    let project = single(Frontend::Builtin, "Texture1D<int> t[];", "r = t[i].Load(0);");
    let parameters = &project.build().interface.entry_points[0].parameters;
    assert!(parameters.iter().any(|it| it.name == "t" && it.count == port_model::Count::Unbounded));
}

#[test]
fn an_array_with_no_length_may_be_passed_on() {
    let library = "float inner(StructuredBuffer<float> all[], uint k) { return all[k][k]; }
        export float pick(StructuredBuffer<float> all[], uint k) { return inner(all, k); }";
    let main =
        "StructuredBuffer<float> A[], B[]; float pick(StructuredBuffer<float> all[], uint k);";
    let project = single(Frontend::Builtin, main, "r = pick(A, 2) + 10 * pick(B, 1) + x;");
    // Not every Vulkan driver has such arrays.
    let project = project.file("library.hlsl", library).for_the_cpu();
    assert_gives(&project, [12023.0, 12024.0, 12025.0, 12026.0]);
}

#[test]
fn a_bindless_table_may_have_images_of_several_types() {
    let tables = "[[vk::binding(0, 1)]] Texture2D flat[]; [[vk::binding(0, 1)]] Texture3D deep[];";
    let project = single(Frontend::Builtin, tables, "r = flat[0].Load(0).x + deep[1].Load(0).x;");
    let parameters = &project.build().interface.entry_points[0].parameters;
    assert!(matches!(parameters[0].kind, port_model::ParameterKind::Other(_)), "{parameters:?}");
}

#[test]
fn a_buffer_of_bytes_has_atomics_of_64_bits() {
    let library = "export uint64_t add(RWByteAddressBuffer b, uint at) {
        uint64_t old; b.InterlockedAdd64(at, 0xc0000000, old); return old; }";
    let main =
        "RWByteAddressBuffer One, Many[3], Only; uint64_t add(RWByteAddressBuffer b, uint at);";
    let code =
        "if (i == 0) { One.Store4(0, 0); One.Store4(16, uint4(7, 1, 0, 0)); Many[2].Store2(8, 0); }
        AllMemoryBarrierWithGroupSync();
        add(One, 8); add(Many[2], 8); add(Many[2], 8); add(Only, 0);
        One.InterlockedMin64(0, (int64_t)-5 - (int)i);
        One.InterlockedCompareStore64(16, 0x100000007ull, 0x900000000ull);
        AllMemoryBarrierWithGroupSync();
        r = float4(One.Load(12), Many[2].Load(12), One.Load<int64_t>(0), One.Load(20))[i];";
    let project = single(Frontend::Builtin, main, code).file("library.hlsl", library).for_the_cpu();
    assert_eq!(bindings(&project), ["Many@0.2", "One@0.1", "Only@0.3", "Out@0.0"]);
    let (artifact, expected) = (project.build(), [3.0, 6.0, -8.0, 9.0]);
    assert_eq!(run(&artifact, "main")[..4], expected);
    for device in [Device::cpu(), Device::checked()] {
        assert_eq!(run_on(&device, &artifact, "main").unwrap()[..4], expected);
    }
}

#[test]
fn atomics_of_64_bits_take_a_range_that_starts_at_any_word() {
    let source =
        "RWByteAddressBuffer B; [numthreads(1, 1, 1)] void main() { B.InterlockedOr64(0, 1); }";
    let artifact = Project::new(Frontend::Builtin).file("main.hlsl", source).for_the_cpu().build();
    for device in [Device::cpu(), best_device(&artifact).unwrap()] {
        // SAFETY: `port-build` has just made the artifact.
        let module = unsafe { Module::load(&device, &artifact) }.unwrap();
        let mut words = device.upload(&[0u32; 4]).unwrap();
        for start in [1, 2] {
            let mut range = words.slice_mut(start..).unwrap();
            // SAFETY: the shader is guarded.
            unsafe { module.launch("main", 1, Arguments::new().buffer_mut("B", &mut range)) }
                .unwrap();
        }
        assert_eq!(words.to_vec().unwrap(), [0, 1, 1, 0], "{device}");
    }
}
