//! What becomes one across files, what stays private, and what is an error.

use crate::{assert_gives, shader, single};
use hlsl_tests::{
    Frontend, Project, disassemble, frontends, is_close, run, spirv, spirv_link, validate,
};

#[test]
fn variables_and_functions_of_one_name_are_private_to_their_files() {
    for frontend in frontends() {
        let library = "static float k = 100; groupshared float g[4]; float h() { return 1000; }
            export float f(uint i) { g[i] = 50; return k++ + h(); }";
        let main =
            "static float k = 1; groupshared float g[4]; float h() { return 10; } float f(uint);";
        let project = single(frontend, main, "g[i] = x; f(i); r = f(i) + k + h() + g[i];");
        assert_gives(&project.file("library.hlsl", library), [1112.0, 1113.0, 1114.0, 1115.0]);
    }
}

#[test]
fn a_header_shares_its_statics_even_inside_functions_and_namespaces() {
    for frontend in frontends() {
        let header = "float next() { static float n = 10; return n++; }
            namespace A { static float v = 1; } namespace B { static float v = 2; } float f();";
        let project = single(frontend, "#include \"h.h\"", "B::v = 200; next(); r = f();")
            .header("h.h", header)
            .file(
                "sub/library.hlsl",
                "#include \"../h.h\"\nexport float f() { return next() + A::v + B::v; }",
            );
        assert_gives(&project, [212.0; 4]);
    }
}

#[test]
fn an_initialiser_may_call_into_another_library() {
    for frontend in frontends() {
        let project = single(frontend, "float a(); static float own = a();", "r = own + 1;")
            .file("a.hlsl", "float b(); static float k = b() * 2; export float a() { return k; }")
            .file("b.hlsl", "static float k = 21; export float b() { return k; }");
        assert_gives(&project, [43.0; 4]);
    }
}

#[test]
fn an_export_sees_the_statics_of_its_own_entry_point() {
    for frontend in frontends() {
        let main = "static float k = 3; float f(); export float back() { return k; }";
        let project = single(frontend, main, "k += x; r = f();")
            .file("library.hlsl", "float back(); export float f() { return back() * 2; }");
        assert_gives(&project, [6.0, 8.0, 10.0, 12.0]);
    }
}

#[test]
fn prototypes_may_be_spelt_unlike_their_definitions() {
    for frontend in frontends() {
        let main = "typedef float real; real own(real); float own(float a) { return a + 1; }
            float f(const vector<float, 2>, uint); float f(float2 a, uint b);
            float never(float); float unreached() { return never(1); }";
        let project = single(frontend, main, "r = own(f(float2(x, 2), 3));").file(
            "library.hlsl",
            "export float f(float2 a, const uint b) { return a.x + a.y * b; }",
        );
        assert_gives(&project, [7.0, 8.0, 9.0, 10.0]);
    }
}

#[test]
fn errors_name_the_function_and_both_files() {
    for frontend in frontends() {
        let calling = |declarations| single(frontend, declarations, "r = f(x);");
        let export = "export float f(float a) { return a; }";
        calling("float f(float);").file("a.hlsl", export).file("b.hlsl", export).assert_fails(&[
            "`f` is defined twice",
            "a.hlsl:1",
            "b.hlsl:1",
        ]);
        calling("float f(float);")
            .file("a.hlsl", "float f(float a) { return a; }")
            .assert_fails(&["`f` is undefined", "`export`"]);
        calling("float f(float);")
            .file("a.hlsl", "float g(float); export float f(float a) { return g(a); }")
            .file("b.hlsl", "float f(float); export float g(float a) { return f(a); }")
            .assert_fails(&["recursion", "`f` calls `g` calls `f`", "a.hlsl:1", "b.hlsl:1"]);
        single(frontend, "struct I { int v; }; struct S { I inner; }; float f(S);", "r = f((S)0);")
            .file("a.hlsl", "struct I { float v; }; struct S { I inner; }; export float f(S s) { return s.inner.v; }")
            .assert_fails(&["`f`", "`I` differ in `v`", "main.hlsl:1", "a.hlsl:1"]);
    }
}

#[test]
fn entry_points_must_exist_once() {
    let project = || Project::new(Frontend::Builtin);
    project().file("a.hlsl", "export void f() {}").assert_fails(&["no entry point"]);
    project()
        .file("a.hlsl", shader("", ""))
        .file("b.hlsl", shader("", ""))
        .assert_fails(&["`main` is defined twice"]);
    project()
        .file("a.hlsl", shader("", ""))
        .entry("vs", port_model::Stage::Vertex)
        .assert_fails(&["entry point `vs`"]);
}

#[test]
fn each_entry_point_gets_only_what_it_reaches() {
    for frontend in frontends() {
        let other = "float f(float); RWStructuredBuffer<float> Extra; [[vk::binding(0)]] RWStructuredBuffer<float> Out;
            [numthreads(2, 2, 1)] void second(uint i : SV_GroupIndex) { Out[i] = f(Extra[i]); }
            [numthreads(1, 1, 1)] void third() { Out[0] = WaveActiveSum(9.0); }";
        let artifact = single(frontend, "float f(float);", "r = f(x);")
            .file("other.hlsl", other)
            .file("f.hlsl", "export float f(float a) { return a * 2; } export double dead(double a) { return a; }")
            .build();
        assert!(is_close(&run(&artifact, "main"), &[0.0, 2.0, 4.0, 6.0]));
        assert!(is_close(&run(&artifact, "second"), &[2.0, 4.0, 6.0, 8.0]));
        assert!(is_close(&run(&artifact, "third"), &[9.0, 0.0]));
        let main = disassemble(&artifact.spirv("main").unwrap());
        assert_eq!(main.matches("OpCapability").count(), 1, "{main}");
        assert!(
            !main.contains("%Extra")
                && !main.contains("dead")
                && main.contains("OpString \"f.hlsl\""),
            "{main}"
        );
    }
}

#[test]
fn unlinked_modules_suit_other_linkers() {
    for frontend in frontends() {
        let modules = single(frontend, "float f(float); float f(int);", "r = f(x) + f(1);")
            .file("a.hlsl", "static float k = 2; export float f(float a) { return a * k; } export float f(int a) { return a; }")
            .unlinked();
        spirv_link(&modules).unwrap();
        let text = disassemble(&modules[0]);
        let declarations: Vec<_> = text
            .split_inclusive("OpFunctionEnd")
            .take_while(|code| !code.contains("OpLabel"))
            .collect();
        assert!(declarations.len() == 2 && !declarations.concat().contains("OpLine"), "{text}");

        let linked = spirv::link(&[&modules[1], &modules[0]]).unwrap();
        validate(&linked).unwrap();
        assert_eq!(hlsl_tests::reflect(&linked).unwrap().entry_points[0].parameters[0].name, "Out");
    }
}

#[test]
fn the_same_files_give_the_same_bytes_in_any_order_and_folder() {
    for frontend in frontends() {
        let (main, library) = (
            shader("float f(); StructuredBuffer<float> A;", "r = f() + A[0];"),
            "StructuredBuffer<float> B; export float f() { return B[0]; }",
        );
        let first =
            Project::new(frontend).file("main.hlsl", &main).file("library.hlsl", library).build();
        let second =
            Project::new(frontend).file("library.hlsl", library).file("main.hlsl", &main).build();
        assert!(first.parts == second.parts && first.interface == second.interface);
    }
}

#[test]
fn hlsl_2021_crosses_files() {
    let header = "template <typename T, int N = 2> T scaled(T v) { return v * N; }
        struct V { float a; V operator+(V o) { V s; s.a = a + o.a; return s; } };
        enum class Mode : uint { A, B = 5 }; uint64_t wide(uint64_t v, V w, Mode m);";
    let project = |frontend| {
        single(frontend, "#include \"h.h\"", "V v = { x }; r = (float)(wide(1ull << 40, v + v, Mode::B) >> 40) + scaled<float>(0.25);")
            .header("h.h", header)
            .file("a.hlsl", "#include \"h.h\"\nexport uint64_t wide(uint64_t v, V w, Mode m) { return v * (uint)(w.a + (uint)m); }")
    };
    for frontend in frontends() {
        assert_gives(&project(frontend), [5.5, 7.5, 9.5, 11.5]);
        let narrow = single(
            frontend,
            "struct S { float16_t h; int16_t n; }; StructuredBuffer<S> In;",
            "r = In[i].h + In[i].n;",
        );
        assert_eq!(crate::cases::layouts(&narrow.build().interface), ["S size=4 h=0 n=2"]);
    }
}

#[test]
fn each_entry_point_of_a_file_finds_all_that_it_needs() {
    let declarations = "#pragma pack_matrix(row_major)
        typedef float real; struct Inner { real v; }; real half_of(real a);
        struct Outer { Inner inner; real get() { return half_of(inner.v); } };
        cbuffer C { float2x2 m; Outer outer; }; float unused, loose; groupshared float shared_[4]; static float calls;
        namespace N { StructuredBuffer<Inner> In; real half_of(real a) { return In[9].v; } }
        real half_of(real a) { static real n = 2; return a / n++; } float imported(); float never();
        float count() { return ++calls; } static float first = count(); float unreached() { return never(); }
        export float exported() { return N::In[0].v * 1000; }";
    let others = "[numthreads(1, 1, 1)] void second() { Out[0] = outer.get(); Out[1] = m[0][1]; Out[2] = loose; }
        [numthreads(1, 1, 1)] void third() { shared_[0] = N::half_of(0); Out[0] = shared_[0] + imported(); Out[1] = calls; }";
    for frontend in frontends() {
        let project = |others| {
            Project::new(frontend)
                .file("main.hlsl", shader(declarations, "r = x;") + others)
                .file("a.hlsl", "export float imported() { return 100; }")
        };
        let artifact = project(others).build();
        assert!(is_close(&run(&artifact, "second"), &[4.5, 2.0, 2.0]));
        assert!(is_close(&run(&artifact, "third"), &[110.0, 1.0]));
        project("[numthreads(1, 1, 1)] void second() {} void dead() { missing = 1; }")
            .assert_fails(&["missing"]);
    }
}

#[test]
fn a_buffer_is_coherent_if_any_file_says_so() {
    if hlsl_tests::has_dxc() {
        let main = "globallycoherent RWStructuredBuffer<float> B; float f();";
        let library = "RWStructuredBuffer<float> B; export float f() { return B[0]; }";
        let project = single(Frontend::Dxc, main, "r = f() + B[i];").file("a.hlsl", library);
        assert!(disassemble(&project.build().spirv("main").unwrap()).contains("%B Coherent"));
    }
}

#[test]
fn a_library_may_use_waves_in_any_stage() {
    let stages = "uint lane();
        [shader(\"pixel\")] float4 ps() : SV_Target { return lane(); }
        [shader(\"vertex\")] float4 vs() : SV_Position { return lane(); }";
    for frontend in frontends() {
        let library = "export uint lane() { return WaveGetLaneIndex(); }";
        let artifact =
            Project::new(frontend).file("a.hlsl", library).file("b.hlsl", stages).build();
        let is_flat = |entry| disassemble(&artifact.spirv(entry).unwrap()).contains("Flat");
        assert!(is_flat("ps") && !is_flat("vs"));
    }
}

#[test]
fn the_initialiser_of_a_headers_variable_runs_once() {
    let header = "static uint calls; uint next() { return ++calls; }
        static uint first = next(); static const uint second = next(); uint theirs();";
    for frontend in frontends() {
        let code = "r = theirs() * 1000 + first * 100 + second * 10 + calls;";
        let project = single(frontend, "#include \"h.h\"", code)
            .header("h.h", header)
            .file("a.hlsl", "#include \"h.h\"\nexport uint theirs() { return first + second; }");
        assert_gives(&project, [3122.0; 4]);
    }
}
