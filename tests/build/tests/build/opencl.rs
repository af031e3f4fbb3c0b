//! OpenCL C: faults that stop the build, and sources that a driver must take.

use crate::{build, build_with, kernel, refused};
use port_build::Artifact;
use port_rt::dynamic::{self, Arguments, Module};
use test_support::{Folder, assert_mentions};

const CALLER: &str =
    "int twice(int x);\nkernel void run(global int *out) {\n    *out = twice(21);\n}\n";

/// What the kernel `run` writes on an OpenCL driver.
fn result(artifact: &Artifact) -> Result<i32, port_rt::Error> {
    let device = dynamic::best_device(artifact)?;
    // SAFETY: `port-build` has just made the artifact.
    let (module, mut out) = (unsafe { Module::load(&device, artifact)? }, device.zeroed::<i32>(1)?);
    // SAFETY: each `run` here writes one `int`.
    unsafe { module.launch("run", 1, Arguments::new().buffer_mut("out", &mut out))? };
    Ok(out.to_vec()?[0])
}

#[test]
fn a_syntax_error_shows_its_line() {
    let files =
        [("a.cl", "#include \"a.h\"\n"), ("a.h", "\nint broken(void) { return nothing; }\n")];
    refused(
        &files,
        &[
            "undeclared identifier 'nothing'",
            "a.h:2:27",
            "2 | int broken(void) { return nothing; }",
            "^^^^^^^",
        ],
    );
}

#[test]
fn link_faults_name_their_places() {
    refused(
        &[("a.cl", CALLER)],
        &["`twice` is undefined", "a.cl:3", "*out = twice(21);", "a.cl:1"],
    );
    let twice = "int twice(int x) { return 2 * x; }";
    refused(
        &[("a.cl", CALLER), ("b.cl", twice), ("c.cl", twice)],
        &["`twice` is defined twice", "b.cl:1", "c.cl:1"],
    );
    refused(&[("a.cl", CALLER), ("b.cl", &format!("static {twice}"))], &["`twice` is undefined"]);
    let unsigned = "int twice(uint x) { return 2 * x; }";
    refused(
        &[("a.cl", CALLER), ("b.cl", unsigned)],
        &["differs", "a.cl:1", "b.cl:1", "int (int)", "int (unsigned int)"],
    );
}

#[test]
fn declarations_must_agree_beyond_their_spelling() {
    let pair = |declared: &str, call: &str, defined: &str, parts: &[&str]| {
        let caller = format!("{declared}\nkernel void run(global int *out) {{ {call}; }}");
        refused(&[("a.cl", &caller), ("b.cl", defined)], parts);
    };
    pair("void f(global int *p);", "f(out)", "void f(local int *p) {}", &["__global", "__local"]);
    pair(
        "struct S { int a, b; }; void f(struct S *s);",
        "f(0)",
        "struct S { int b, a; }; void f(struct S *s) {}",
        &["`struct S`", "int a at 0", "int b at 0"],
    );
    pair(
        "extern constant int table[];",
        "*out = table[1]",
        "constant float table[2] = {1, 2};",
        &["int[]", "float[]"],
    );
    pair(
        "__attribute__((overloadable)) int f(int);",
        "f(1)",
        "__attribute__((overloadable)) int f(float x) { return 1; }",
        &["`f` is undefined"],
    );
}

#[test]
fn what_cannot_be_shared_is_refused_by_name_and_line() {
    refused(
        &[("a.cl", "struct Hidden;\nkernel void run(global struct Hidden *it) {}")],
        &["`Hidden`", "no definition", "a.cl:2", "`it`"],
    );
    let pipe = [("a.cl", "kernel void run(read_only pipe int numbers) {}")];
    assert_mentions(
        build_with(&pipe, |it| it.flag("-cl-std=CL2.0")).unwrap_err(),
        &["a pipe", "a.cl:1"],
    );
}

#[test]
fn headers_statics_and_inline_functions_work_on_a_driver() {
    let files = [
        (
            "src/a.cl",
            "#include \"../my headers/a.h\"\n#define NAME \"deep/c.h\"\n#include NAME\nstatic int own(void) { return 1000; }\n\
                      kernel void run(global int *out) { *out = own() + other() + shared(1) + COMPUTED + sizeof(WORDS); }",
        ),
        (
            "src/b.cl",
            "#include \"../my headers/a.h\"\nstatic int own(void) { return 100; }\n\
                      int other(void) { return own() + shared(2) + table[1]; } // \\",
        ),
        ("src/t.cl", "constant int table[2] = {0, 20000};"),
        ("src/deep/c.h", "#define COMPUTED 300000"),
        (
            "my headers/a.h",
            "#pragma once\n#include \"sub/b.h\"\n#include \"sub/b.h\"\nint other(void);\nextern constant int table[];",
        ),
        (
            "my headers/sub/b.h",
            "#pragma once\ninline int shared(int x) { return 10 * x; }\ninline int unused(void) { return 0; }",
        ),
    ];
    let artifact = build_with(&files, |kernel| kernel.define("WORDS", "\"a -b\"")).unwrap();
    assert_eq!(result(&artifact).unwrap(), 321_135);
}

#[test]
fn the_devices_own_macros_apply() {
    let files = [
        (
            "a.cl",
            "#ifndef __SPIR__\n#include \"device.h\"\n#else\n#define ANSWER 1\n#endif\nkernel void run(global int *out) { *out = ANSWER; }",
        ),
        ("device.h", "#define ANSWER 2"),
    ];
    assert_eq!(result(&build(&files).unwrap()).unwrap(), 2);
}

#[test]
fn a_driver_that_sees_other_types_refuses_the_kernel() {
    let choice = "#ifndef __SPIR__\n#define T long\n#else\n#define T int\n#endif\n";
    for (source, words) in [
        ("struct S { T a; }; kernel void run(global struct S *out) {}", "port_layout"),
        ("kernel void run(global T *out) {}", "conflicting types"),
    ] {
        let artifact = build(&[("a.cl", &format!("{choice}{source}"))]).unwrap();
        assert_mentions(result(&artifact).unwrap_err(), &["match the generated Rust", words]);
    }
}

#[test]
fn a_drivers_log_names_the_users_files() {
    let files = [
        ("a.cl", "#include \"sub/a.h\"\nkernel void run(global int *out) {}"),
        ("sub/a.h", "\n#ifndef __SPIR__\n#error not here\n#endif"),
    ];
    assert_mentions(result(&build(&files).unwrap()).unwrap_err(), &["sub/a.h:3", "not here"]);
}

#[test]
fn later_versions_of_the_language_are_on_request() {
    let files = [(
        "a.cl",
        "static void set(int *p) { *p = __OPENCL_C_VERSION__; }\nkernel void run(global int *out) { set(out); }",
    )];
    refused(&files, &["address space", "a.cl:2"]);
    build_with(&files, |kernel| kernel.flag("-cl-std=CL2.0")).unwrap();
    let files = [("a.cl", "kernel void run(global int *out) { *out = __OPENCL_C_VERSION__; }")];
    assert_eq!(result(&build(&files).unwrap()).unwrap(), 120);
    assert_eq!(
        result(&build_with(&files, |kernel| kernel.flag("-cl-std=CL3.0")).unwrap()).unwrap(),
        300
    );
}

#[test]
fn macros_mean_the_same_to_rust_and_to_a_driver() {
    let source = "#if __has_include(\"gain.h\")\n#include \"gain.h\"\n#else\n#define GAIN 1\n#endif
        typedef double real; struct S { int width; real height; };
        kernel void other(global struct S *s) {}
        #define LOOP(i) for (int i = 0; i < 4; i++) {
        #define EACH LOOP(j)
        #define width 4
        kernel void run(global int *out) { *out = GAIN; }";
    let artifact = build(&[("a.cl", source), ("gain.h", "#define GAIN 7")]).unwrap();
    assert_eq!(["GAIN", "width"].map(|name| crate::constant(&artifact, name)), [7, 4]);
    assert_eq!(result(&artifact).unwrap(), 7);
}

#[test]
fn a_new_header_that_only_a_driver_reads_is_seen() {
    let source = "#ifndef __SPIR__\n#include \"device.h\"\n#else\n#define ANSWER 1\n#endif
        kernel void run(global int *out) { *out = ANSWER; }";
    let folder = Folder::with(&[("a.cl", source)]);
    kernel(&folder, &["a.cl"]).try_compile().unwrap();
    folder.write("device.h", "#define ANSWER 2");
    assert_eq!(result(&kernel(&folder, &["a.cl"]).try_compile().unwrap()).unwrap(), 2);
}

#[test]
fn a_header_that_a_driver_would_miss_or_mistake_is_refused() {
    let computed = "#define NAME \"config.h\"\n#include NAME\n";
    refused(
        &[
            ("a.cl", "#include \"x/use.h\"\n#include \"y/use.h\""),
            ("x/use.h", computed),
            ("y/use.h", computed),
            ("x/config.h", ""),
            ("y/config.h", ""),
        ],
        &["could not tell", "x/config.h", "y/config.h"],
    );
    refused(
        &[("src/a.cl", "#define NAME \"../up.h\"\n#include NAME"), ("up.h", "")],
        &["a driver would not find", "up.h"],
    );
    let files = [("a.cl", "#include <b.h>"), ("other/b.h", "")];
    let error = build_with(&files, |kernel| kernel.flag("-isystem").flag("other")).unwrap_err();
    assert_mentions(error, &["a driver would not find", "other/b.h", ".include(..)"]);
}

#[test]
fn a_macro_finds_the_header_beside_its_file() {
    let files = [
        (
            "a.cl",
            "#include \"x/config.h\"\n#include \"y/use.h\"\n#if __has_include(\"x/unread.h\")\n#endif
            kernel void run(global int *out) { *out = X + Y; }",
        ),
        ("x/config.h", "#define X 1"),
        ("x/unread.h", ""),
        ("y/use.h", "#define NAME \"config.h\"\n#include NAME"),
        ("y/config.h", "#include \"../z.h\""), ("z.h", "#define Y 20"),
    ];
    assert_eq!(result(&build(&files).unwrap()).unwrap(), 21);
}

#[test]
fn a_header_that_is_not_found_gets_the_true_cause() {
    let including = |name: &str, parts: &[&str]| {
        refused(&[("a.cl", &format!("#include \"{name}\"")), ("inc/v.h", "")], parts);
    };
    including("inc\\v.h", &["write `/`", "`inc/v.h`"]);
    including("Inc/V.H", &["upper and lower case", "`inc/v.h`"]);
    including("v.h", &["add the folder"]);
    including("a.cl", &["the limit is 200"]);
}

#[test]
fn faults_have_kinds_and_spans() {
    use port_build::model::Kind;
    for (source, kind, span) in [
        ("kernel void run(void) { int a = 1 }", Kind::Syntax, (34, 0)),
        ("kernel void run(global int *out) { out[1] = out[0][2]; }", Kind::Source, (51, 0)),
        ("kernel void run(void) { int *p = (float2)(1, 2); }", Kind::Source, (30, 0)),
        ("#include \"absent.h\"", Kind::File, (10, 10)),
    ] {
        let error = build(&[("a.cl", source)]).unwrap_err();
        let first = &error.diagnostics()[0];
        let place = &first.labels[0].0;
        assert_eq!((first.kind, (place.column, place.length)), (kind, span), "{error}");
        assert!(!first.message.contains("Issue"), "{error}");
    }
}
