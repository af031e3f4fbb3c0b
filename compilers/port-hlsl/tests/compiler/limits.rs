//! Input past a limit is refused by that limit, and input just within it builds.

use crate::compile;
use port_model::Kind;

fn shader(declarations: &str, value: &str) -> String {
    format!(
        "{declarations}\nRWBuffer<float> o; [numthreads(1, 1, 1)] void main() {{ float x = o[1]; o[0] = {value}; }}"
    )
}

/// `count` lines, each with its number for `#` and that of the one before for `@`.
fn lines(count: u32, line: &str) -> String {
    let numbered = |n: u32| line.replace('#', &n.to_string()).replace('@', &(n - 1).to_string());
    (1..=count).map(|n| numbered(n) + "\n").collect()
}

#[test]
fn what_is_too_large_is_refused() {
    let doubling = format!("#define M0 x\n{}", lines(40, "§define M# M@ + M@").replace('§', "#"));
    for text in [
        shader("", &format!("{}x{}", "(".repeat(100_000), ")".repeat(100_000))),
        shader("", &format!("x{}", " + x".repeat(100_000))),
        shader("", &format!("{}x", "- ".repeat(100_000))),
        shader(&format!("void f() {}{}", "{".repeat(100_000), "}".repeat(100_000)), "x"),
        shader(&format!("void f() {{ {} return; }}", "if (true) ; else ".repeat(100_000)), "x"),
        shader("template <int N> float f() { return f<N + 1>(); }", "f<0>()"),
        shader("template <typename T> struct S { S<S<T> > inner; }; static S<int> s;", "x"),
        shader(
            &format!("struct S0 {{ float a; }};\n{}", lines(60, "struct S# { S@ a, b; };")),
            "x",
        ),
        shader("static float all[2000000000] = (float[2000000000])1;", "all[x]"),
        shader(&doubling, "M40"),
    ] {
        let errors = compile(&text).err().unwrap_or_else(|| panic!("{}", &text[..80]));
        assert_eq!(errors[0].kind, Kind::Limit, "{:?}", errors[0]);
        assert!(!errors[0].labels.is_empty());
    }
}

#[test]
fn what_is_merely_large_builds() {
    let calls = format!(
        "float f0(float x) {{ return x; }}\n{}",
        lines(3000, "float f#(float x) { return f@(x) + #; }")
    );
    for text in [shader("", &format!("x{}", " + x".repeat(4000))), shader(&calls, "f3000(x)")] {
        let words = compile(&text).unwrap().words;
        let linked = port_spirv::link(&[("main.hlsl", &words)]).unwrap();
        assert_eq!(test_support::validate_spirv(&linked.whole()), Ok(()));
    }
}
