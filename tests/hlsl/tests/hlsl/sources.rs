//! The preprocessor, files as people save them, and input that must be refused quickly.

use crate::{assert_gives, shader, single};
use hlsl_tests::Frontend::{Builtin, Dxc};
use hlsl_tests::{Project, frontends, has_dxc};

#[test]
fn macros_expand_as_in_c() {
    let macros = "#define CAT(a, b) a ## b\n#define SUM(first, ...) (first + add(__VA_ARGS__))\n#define TWICE(f, v) f(f(v))
        #define INC(v) (v + \\\n 1)\n#define k (k + 1)\n#define HEADER \"once.h\"\n#include HEADER\n#include \"once.h\"
        #if defined(CAT) && !defined MISSING && PORT_HLSL && (0 && 1 / 0 || UNKNOWN + 2 > 1)
        #define PICKED 1000\n#elif 1\n#error don't\n#else\n#bogus\n#endif
        float add(float a, float b) { return a + b; }";
    let project = single(
        Builtin,
        macros,
        "r = CAT(PICK, ED) + CAT(, x) + SUM(100, 10, 20) + TWICE(INC, ONCE) + (__LINE__ > 9);",
    );
    assert_gives(
        &project.header("once.h", "#pragma once\nstatic const float ONCE = 5;"),
        [1138.0, 1139.0, 1140.0, 1141.0],
    );
}

#[test]
fn encodings_line_ends_and_paths_make_no_difference() {
    for frontend in frontends() {
        let main =
            shader("#include \"a földer\\\\wide.h\"\n#include <latin.h>", "r = WIDE + LATIN;")
                .replace('\n', "\r\n");
        let utf16: Vec<u8> =
            "\u{feff}#define WIDE \\\r\n 40".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let project = Project::new(frontend)
            .file("-mäin 'x'.HLSL", format!("\u{feff}{main}// no final newline"))
            .header("a földer/wide.h", utf16)
            .header("latin.h", b"/* caf\xe9 */\r#define LATIN 2 // \xff");
        assert_gives(&project, [42.0; 4]);
    }
}

#[test]
fn errors_point_into_headers() {
    for frontend in frontends() {
        let project = single(frontend, "#include \"h.h\"", "r = f();");
        project
            .header("h.h", "/* a\n */ #define A \\\n 1\n\nfloat f() {\n return missing + A;\n}")
            .assert_fails(&["missing", "h.h:6"]);
    }
}

#[test]
fn bad_and_endless_input_is_refused_by_name() {
    let doubling: String = (0..40).map(|n| format!("#define A{n} A{0} A{0}\n", n + 1)).collect();
    for (text, wanted) in [
        ("\n#include \"absent.h\"".to_owned(), ["absent.h", "main.hlsl:2"]),
        ("#include \"main.hlsl\"".to_owned(), ["nest more than 100", "main.hlsl:1"]),
        (format!("#define A40 {}\n{doubling}A20", "a".repeat(4000)), ["limit of", "main.hlsl:42"]),
        (doubling + "A0", ["limit of", "main.hlsl:41"]),
        (
            format!("#define F(a) a\n{}{}", "F(".repeat(300), ")".repeat(300)),
            ["nest more than", "main.hlsl:2"],
        ),
        (format!("#define F({}a)", "a, ".repeat(300)), ["256 parameters", "main.hlsl:1"]),
        ("(".repeat(1000), ["nest more than 256", "main.hlsl:1"]),
        ("void f() {\n g(1;\n}".to_owned(), ["`(` is not closed", "main.hlsl:2"]),
        ("\n/* open".to_owned(), ["comment", "main.hlsl:2"]),
        ("#if 1\n".to_owned(), ["#endif", "main.hlsl:1"]),
        ("#error too old".to_owned(), ["too old", "main.hlsl:1"]),
        ("v\0o\0i\0d\0".to_owned(), ["UTF-16", "main.hlsl"]),
    ] {
        Project::new(Builtin).file("main.hlsl", text).assert_fails(&wanted);
    }
    Project::new(Builtin).file("a.spv", "not a module").assert_fails(&["a.spv", "SPIR-V"]);
}

#[test]
fn conditions_follow_c() {
    let macros = "#define A\n#define HAS(name) (defined(A) && name)
        #if HAS(1) && -1 > 0u && 0xFFFFFFFF + 1 > 0\n#define V 1\n#endif";
    assert_gives(&single(Builtin, macros, "r = V;"), [1.0; 4]);
}

#[test]
fn a_condition_with_no_answer_is_refused() {
    for (condition, wanted) in [
        ("8 / LANES > 2", "divides by zero"),
        ("1 && 8 % 0", "divides by zero"),
        ("0 ? 1 : 8 / 0", "divides by zero"),
        ("__SHADER_TARGET_STAGE == __SHADER_STAGE_PIXEL", "`__SHADER_TARGET_STAGE`"),
    ] {
        let project = single(Builtin, &format!("#if {condition}\n#endif"), "r = 1;");
        project.assert_fails(&[wanted, "main.hlsl:"]);
    }
}

#[test]
fn the_side_of_a_condition_that_does_not_count_needs_no_answer() {
    let macros = "#if (N ? 8 / N : 1) && (!N ? 1 : 8 % N) && (!N || 1 && 8 / N) && !(N && 8 / N)
        #if !defined(__SHADER_TARGET_STAGE) || __SHADER_TARGET_STAGE == __SHADER_STAGE_COMPUTE
        #define V 1\n#endif\n#endif";
    assert_gives(&single(Builtin, macros, "r = V;"), [1.0; 4]);
}

#[test]
fn a_branch_after_else_is_refused() {
    for (outer, late) in [("1", "#else"), ("1", "#elif 1"), ("0", "#else")] {
        let text = format!("#if {outer}\n#if 0\n#else\n{late}\n#endif\n#endif");
        let project = Project::new(Builtin).file("main.hlsl", text);
        project.assert_fails(&["follows an `#else`", "main.hlsl:4"]);
    }
}

#[test]
fn dxc_flags_that_the_preprocessor_would_miss_are_refused() {
    if !has_dxc() {
        return;
    }
    let project = || single(Dxc, "#ifndef V\n#define V 1\n#endif", "r = V;");
    assert_gives(&project().flag("-DV=2").flag("/Zpr"), [2.0; 4]);
    project().flag("/DV=2").assert_fails(&["/DV=2", "`-DV=2`"]);
    project().flag("/D").flag("V=2").assert_fails(&["`-D`"]);
    project().flag("/HV").flag("2018").assert_fails(&["`-HV`"]);
}

#[test]
fn constants_have_the_values_that_the_shader_sees() {
    let declarations =
        "static const double THIRD = 1.0 / 3; static const float SUM = 16777216.0 + 1 + 1;
        static const uint TOP = 1 << 31;";
    for frontend in frontends() {
        let project =
            single(frontend, declarations, "r = (THIRD + x == 1.0L / 3 + x) + (SUM - 16777216);");
        assert_gives(&project, [3.0; 4]);
        let constants = project.build().interface.constants;
        let found: Vec<_> = constants.iter().map(|it| (&*it.name, it.value.bits)).collect();
        let sum = 16_777_218_f32.to_bits().into();
        assert_eq!(found, [("THIRD", (1.0_f64 / 3.0).to_bits()), ("SUM", sum), ("TOP", 1 << 31)]);
    }
}

#[test]
fn only_the_flag_narrows_half() {
    let declarations = "struct S { half2 wide; float16_t narrow; }; StructuredBuffer<S> In;";
    for frontend in frontends() {
        let project = || single(frontend, declarations, "r = In[i].wide.x + In[i].narrow;");
        let layout = |project: Project| crate::cases::layouts(&project.build().interface);
        assert_eq!(layout(project()), ["S size=16 wide=0 narrow=8"]);
        assert_eq!(layout(project().flag("-enable-16bit-types")), ["S size=8 wide=0 narrow=4"]);
    }
}

#[test]
fn direct3ds_layout_packs_members_after_arrays() {
    let declarations =
        "struct S { float pair[2]; float after; float1x3 row; }; ConstantBuffer<S> c;";
    let code = "r = float4(c.pair[1], c.after, c.row[0].yz)[i];";
    let project = single(Builtin, declarations, code).flag("-fvk-use-dx-layout");
    // `spirv-val` would need to be told of the scalar layout.
    let found = hlsl_tests::run(&project.build_unchecked().unwrap(), "main");
    assert_eq!(found[..4], [5.0, 6.0, 13.0, 17.0]);
}

#[test]
fn the_portable_headers_have_integers_of_16_and_64_bits() {
    let code = "port_unit units[4] = { 0, 0, 0, 0 };
        PORT_WRITE(u64, units, 0, PORT_MASK(u64, 40 + i));
        port_u64 wide = PORT_READ(u64, units, 0);
        port_i16x2 pair = port_i16x2(32767, i);
        r = port_popcount_u64(wide) + port_clz_u64(wide) * 100 + (pair.x + pair.y < 0) * 10000;";
    for frontend in frontends() {
        let project = single(frontend, "#include <port/port.h>", code);
        assert_gives(&project, [2440.0, 12341.0, 12242.0, 12143.0]);
    }
}
