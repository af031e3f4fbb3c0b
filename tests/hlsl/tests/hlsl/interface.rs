//! What reflection says of a kernel.

use crate::cases::layouts;
use crate::{assert_gives, single};
use hlsl_tests::{Frontend, Project, disassemble, frontends};
use port_model::{
    Access, Body, Count, Dimension, Number, ParameterKind, Scalar, Stage, Type, Varying,
};

#[test]
fn constant_buffer_members_never_overlap() {
    for frontend in frontends() {
        let main = "struct In { float3x3 m; float after; };\nstruct P { float2 a[2]; float b; In inner[2]; float3 c; float2 d; };
            ConstantBuffer<P> p; float sum(P q) { return q.b + q.inner[1].after + q.d.y; }";
        let project = single(frontend, main, "r = p.b + p.inner[1].after + p.d.y;");
        let interface = project.build().interface;
        assert_eq!(
            layouts(&interface),
            ["In size=64 m=0 after=48", "P size=208 a=0 b=32 inner=48 c=176 d=192"]
        );
        assert_eq!(interface.definitions[1].qualifier.as_deref(), Some("uniform"));
        assert_eq!(interface.definitions[1].location.as_ref().unwrap().line, 2);
        assert_gives(&project, [9.0 + 41.0 + 50.0; 4]);
    }
}

#[test]
fn matrices_tell_their_majority() {
    for frontend in frontends() {
        let main =
            "struct S { float3x4 columns; row_major float3x4 rows; }; StructuredBuffer<S> In;";
        let interface = single(frontend, main, "r = In[0].rows[0][0];").build().interface;
        let Body::Record(record) = &interface.definitions[0].body else { panic!() };
        let shape = |index: usize| match &record.fields[index].ty {
            Type::Matrix { vector, count, row_major } => (vector.ty.clone(), *count, *row_major),
            other => panic!("{other:?}"),
        };
        assert_eq!(
            [shape(0), shape(1)],
            [(Type::Vector(Scalar::F32, 3), 4, false), (Type::Vector(Scalar::F32, 4), 3, true)]
        );
    }
}

#[test]
fn images_samplers_arrays_and_specialisation_constants_are_described() {
    for frontend in frontends() {
        let main = "Texture2DArray<int4> layers; RWTexture3D<float4> volume; TextureCube skies[3]; SamplerState how; Buffer<uint> texels;
            ByteAddressBuffer bytes; [[vk::constant_id(3)]] const int STEPS = -2; [[vk::constant_id(4)]] const bool FAST = true;";
        let code = "r = layers.Load(0).x + skies[1].SampleLevel(how, 1, 0).x + texels[0] + bytes.Load(0) + STEPS + FAST; volume[id] = r;";
        let interface = single(frontend, main, code).build().interface;
        let entry = &interface.entry_points[0];
        assert_eq!((entry.group_size, entry.location.as_ref().unwrap().line), (Some([4, 1, 1]), 4));
        assert_eq!(entry.parameters.len(), 7);
        let named =
            |name| entry.parameters.iter().find(|parameter| parameter.name == name).unwrap();
        let image = |name| match &named(name).kind {
            ParameterKind::Image(image) => {
                (image.dimension, image.arrayed, image.access, image.sampled.unwrap())
            }
            other => panic!("{other:?}"),
        };
        assert_eq!(image("layers"), (Dimension::D2, true, Access::Read, Scalar::I32));
        assert_eq!(image("volume"), (Dimension::D3, false, Access::Write, Scalar::F32));
        assert_eq!(image("texels"), (Dimension::Buffer, false, Access::Read, Scalar::U32));
        assert_eq!(
            (named("skies").count, &named("how").kind),
            (Count::Array(3), &ParameterKind::Sampler)
        );
        assert!(
            matches!(&named("bytes").kind, ParameterKind::Buffer(word, Access::Read) if word.stride == 4)
        );
        let constants: Vec<_> = interface
            .spec_constants
            .iter()
            .map(|constant| (&*constant.name, constant.id, constant.default))
            .collect();
        let (steps, fast) = (
            Number { scalar: Scalar::I32, bits: 0xffff_fffe },
            Number { scalar: Scalar::Bool, bits: 1 },
        );
        assert_eq!(constants, [("STEPS", 3, steps), ("FAST", 4, fast)]);
    }
}

#[test]
fn vertex_and_fragment_shaders_give_their_varyings() {
    for frontend in frontends() {
        let stages = "struct V { float4 at : SV_Position; float2 uv : UV; float3 tint : TINT; }; cbuffer C { float4x4 view; }
            float4 lit_by(float2 uv);
            V vs(float3 at : AT, float2 uv : UV) { V v = { mul(view, float4(at, 1)), uv, at }; return v; }
            float4 ps(V v) : SV_Target { return lit_by(v.uv) * v.tint.x; }";
        let library = "Texture2D map; SamplerState how; export float4 lit_by(float2 uv) { if (ddx(uv.x) > 1) discard; return map.Sample(how, uv); }";
        let project =
            Project::new(frontend).file("stages.hlsl", stages).file("library.hlsl", library);
        let interface =
            project.entry("vs", Stage::Vertex).entry("ps", Stage::Fragment).build().interface;
        let [vs, ps] = &interface.entry_points[..] else { panic!() };
        let list = |varyings: &[Varying]| -> Vec<_> {
            varyings
                .iter()
                .map(|v| (v.name.to_lowercase(), v.location, interface.size_of(&v.ty)))
                .collect()
        };
        assert_eq!(list(&vs.inputs), [("at".into(), 0, 12), ("uv".into(), 1, 8)]);
        assert_eq!(list(&vs.outputs), [("uv".into(), 0, 8), ("tint".into(), 1, 12)]);
        assert_eq!(list(&ps.inputs), list(&vs.outputs));
        assert_eq!(
            (ps.stage, ps.outputs.len(), vs.parameters.len(), ps.parameters.len()),
            (Stage::Fragment, 1, 1, 2)
        );
    }
}

#[test]
fn named_numbers_become_constants() {
    let main = "#include <port/own.h>\n#define TILE (1 << 4)\n#define AREA (TILE * TILE + HIDDEN)\n#define NAME tile\n#define MASK 0xffffffff
        #define DISPUTED 1\nstatic const float HALF = 1 / 2.0; static const uint WRAPPED = -1, NEXT = WRAPPED + 3;
        namespace N { static const int DEEP = -7 % 4; }";
    let project = single(Frontend::Builtin, main, "")
        .header("port/own.h", "#define HIDDEN 1")
        .file("other.hlsl", "#define DISPUTED 2");
    let interface = project.build().interface;
    let found: Vec<_> = interface
        .constants
        .iter()
        .map(|constant| (&*constant.name, constant.value.scalar, constant.value.bits as u32))
        .collect();
    let expected = [
        ("HALF", Scalar::F32, 0.5f32.to_bits()),
        ("WRAPPED", Scalar::U32, u32::MAX),
        ("NEXT", Scalar::U32, 2),
        ("N_DEEP", Scalar::I32, -3i32 as u32),
        ("TILE", Scalar::I32, 16),
        ("AREA", Scalar::I32, 257),
        ("MASK", Scalar::U32, u32::MAX),
    ];
    assert_eq!(found, expected);
}

#[test]
fn exported_types_need_no_use() {
    for frontend in frontends() {
        let project =
            || single(frontend, "struct Idle { float3 a; uint b; }; typedef float2 Pair;", "");
        let interface = project().export_type("Idle").export_type("Pair").build().interface;
        assert_eq!(layouts(&interface), ["Idle size=16 a=0 b=12"]);
        assert_eq!(interface.definitions[1].body, Body::Alias(Type::Vector(Scalar::F32, 2)));
        assert_eq!(interface.entry_points[0].parameters.len(), 1);
        project().export_type("Absent").assert_fails(&["`Absent`"]);
    }
    if hlsl_tests::has_dxc() {
        let interface = single(Frontend::Dxc, "enum Mode { A = -1, B, C = B + 5 };", "")
            .export_type("Mode")
            .build()
            .interface;
        assert_eq!(
            interface.definitions[0].body,
            Body::Enum(Scalar::I32, vec![("A".into(), -1), ("B".into(), 0), ("C".into(), 5)])
        );
        assert_eq!(interface.constants.len(), 3);
    }
}

#[test]
fn an_input_may_be_read_at_each_vertex() {
    let fragment = |members: &str| {
        let source = format!("struct V {{ {members} nointerpolation bool on : ON; float2 uv : UV; }};
            float4 ps(V v, float3 w : SV_Barycentrics) : SV_Target {{ float2 r = v.tint.xy + v.uv;
            for (uint k = 0; k < 3; k++) r += w[k] * GetAttributeAtVertex(v.tint.zx, k) * GetAttributeAtVertex(v.on, 2);
            return r.xyxy; }}");
        Project::new(Frontend::Builtin).file("main.hlsl", source).entry("ps", Stage::Fragment)
    };
    let artifact = fragment("nointerpolation float3 tint : TINT;").build();
    let (interface, text) = (&artifact.interface, disassemble(&artifact.spirv("ps").unwrap()));
    let inputs =
        interface.entry_points[0].inputs.iter().map(|it| (it.location, interface.size_of(&it.ty)));
    assert_eq!(Vec::from_iter(inputs), [(0, 12), (1, 4), (2, 8)]);
    assert_eq!((text.matches("PerVertex").count(), text.matches("Flat").count()), (2, 0), "{text}");
    fragment("float3 tint : TINT;").assert_fails(&["`nointerpolation`", "main.hlsl:1"]);
}
