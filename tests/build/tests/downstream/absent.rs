//! Changes that no file's date tells of, and failures that pass.

use crate::opencl_consumer;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::{env, fs};
use test_support::{Consumer, Folder, Run, assert_mentions};

const MAIN: (&str, &str) =
    ("src/main.rs", "port_rt::include_kernel!(\"k\"); fn main() { print!(\"{}\", k::VALUE); }");

/// What the program prints. A second build must do nothing.
#[track_caller]
fn settled(mut command: Command) -> String {
    let out = Run::of(&mut command).ok().out;
    let again = Run::of(command.arg("--verbose")).ok().log;
    assert!(!again.contains("Compiling"), "{again}");
    out
}

#[track_caller]
fn value(user: &Consumer) -> String {
    settled(user.command(&["run"]))
}

#[test]
fn a_new_header_or_a_moved_link_is_seen() {
    let source = "#include \"sub/v.h\"\n#if __has_include(<extra.h>)\n#define VALUE (V + 10)\n#else\n#define VALUE V\n#endif";
    let files = [
        MAIN,
        ("k/a.cl", source),
        ("k/old.h", "#define V 4"),
        ("k/new.h", "#define V 3"),
        ("second/sub/v.h", "#define V 1"),
    ];
    let user = opencl_consumer("appearing", &files);
    user.build_script(r#"Kernel::new("k").file("k/a.cl").include("first").include("second").cpu(Cpu::Off).prebuilt("kept").compile();"#);
    assert_eq!(value(&user), "1");
    user.folder.write("first/sub/v.h", "#define V 2");
    assert_eq!(value(&user), "2");

    // The same holds for prebuilt output.
    user.cargo_with("PORT_UPDATE_PREBUILT", "1", &["build"]).ok();
    assert_eq!(value(&user), "2");
    user.folder.write("second/extra.h", "");
    assert_mentions(user.cargo(&["build"]).ok().log, &["`second/extra.h` is new"]);
    assert_eq!(value(&user), "12");

    let link = user.folder.path("k/sub/v.h");
    fs::create_dir(user.folder.path("k/sub")).unwrap();
    symlink("../new.h", &link).unwrap();
    assert_eq!(value(&user), "13");
    fs::remove_file(&link).and_then(|()| symlink("../old.h", &link)).unwrap();
    assert_eq!(value(&user), "14");
    fs::remove_file(user.folder.path("second/extra.h")).unwrap();
    assert_eq!(value(&user), "4");
}

#[test]
fn a_new_header_that_hides_the_systems_is_seen() {
    let headers = Folder::with(&[]);
    let source = "#include <linux/limits.h>\n#define VALUE NAME_MAX";
    let user = opencl_consumer("hiding", &[MAIN, ("a.c", source)]);
    user.build_script(r#"Kernel::new("k").file("a.c").object_only().compile();"#);
    let value = || {
        let mut command = user.command(&["run"]);
        command.env("CPATH", headers.path("include"));
        settled(command)
    };
    assert_eq!(value(), "255");
    headers.write("include/linux/limits.h", "#define NAME_MAX 7");
    assert_eq!(value(), "7");
}

#[test]
fn a_new_file_in_a_library_is_seen() {
    let source = "#if __has_include(\"more.h\")\n#define VALUE 2\n#else\n#define VALUE 1\n#endif";
    let user = opencl_consumer("growing", &[MAIN, ("a.cl", source), ("library/some.h", "")]);
    user.build_script(
        r#"const LIBRARY: Library = library!("some", "$CARGO_MANIFEST_DIR/library");
        Kernel::new("k").file("a.cl").library(LIBRARY).cpu(Cpu::Off).compile();"#,
    );
    assert_eq!(value(&user), "1");
    user.folder.write("library/more.h", "");
    assert_eq!(value(&user), "2");
}

#[test]
fn two_kernels_may_not_share_a_name() {
    let user = opencl_consumer("namesakes", &[("src/main.rs", "fn main() {}"), ("a.cl", "")]);
    user.build_script(&r#"Kernel::new("k").file("a.cl").cpu(Cpu::Off).compile();"#.repeat(2));
    assert_mentions(user.cargo(&["build"]).failure(), &["two kernels are named `k`"]);
}

#[test]
fn a_failure_that_passes_leaves_nothing_behind() {
    let main = r#"port_rt::include_kernel!("k");
        fn main() { print!("{}", k::Module::load(&port_rt::Device::cpu()).is_ok()); }"#;
    let user =
        opencl_consumer("passing", &[("src/main.rs", main), ("a.cl", "kernel void run(void) {}")]);
    // Set in the script, `AR` leaves the dependencies as they are.
    let tools = Folder::with(&[]);
    let ar = tools.script("ar", "test -e \"$0.broken\" || exec ar \"$@\"\nexit 1");
    let clang = tools.script(
        "clang",
        "case \"$*\" in *-fPIC*) test -e \"$0.broken\" && kill -9 $$;; esac\nexec clang \"$@\"",
    );
    // The default cache outlives this test, and would spare its next run the broken tools.
    let cache = tools.path("cache");
    user.build_script(&format!(
        r#"unsafe {{ std::env::set_var("AR", {ar:?}); std::env::set_var("PORT_CLANG", {clang:?}) }};
        unsafe {{ std::env::set_var("PORT_CACHE_DIR", {cache:?}) }};
        Kernel::new("k").file("a.cl").prebuilt("kept").compile();"#
    ));
    for broken in ["clang.broken", "ar.broken"] {
        user.folder.write(
            "a.cl",
            format!("kernel void run(global int *out) {{ *out = {}; }}", broken.len()),
        );
        let mark = tools.write(broken, "");
        let run = user.cargo(&["run"]).ok();
        assert_mentions(run.log + &run.out, &["warning", "the CPU device cannot run `k`", "false"]);
        fs::remove_file(mark).unwrap();
        assert_eq!(value(&user), "true");
    }
    tools.write("clang.broken", "");
    assert_mentions(
        user.cargo_with("PORT_UPDATE_PREBUILT", "1", &["build"]).failure(),
        &["left as it was"],
    );
    assert!(!user.folder.path("kept").exists());
}

#[test]
fn clang_may_be_kept_inside_the_package() {
    let own = Run::of(
        Command::new(env::var_os("PORT_CLANG").unwrap_or("clang".into()))
            .arg("-print-resource-dir"),
    )
    .ok()
    .out;
    let user = opencl_consumer("toolchain", &[MAIN, ("a.cl", "#define VALUE 5")]);
    let clang = user.folder.script(".tools/clang", "exec clang -resource-dir \"$0.d\" \"$@\"");
    let header = fs::read(format!("{}/include/opencl-c-base.h", own.trim())).unwrap();
    user.folder.write(".tools/clang.d/include/opencl-c-base.h", header);
    user.build_script(r#"Kernel::new("k").file("a.cl").cpu(Cpu::Required).compile();"#);
    assert_eq!(user.cargo_with("PORT_CLANG", clang, &["run"]).ok().out, "5");
}

#[test]
fn an_include_folder_may_lie_above_the_package() {
    let user = opencl_consumer("above", &[MAIN, ("a.cl", "#define real float\n#define VALUE 6")]);
    user.build_script(
        r#"let above = std::env::current_dir().unwrap().parent().unwrap().to_owned();
        let artifact = Kernel::new("k").file("a.cl").include(above).cpu(Cpu::Off).try_compile().unwrap();
        assert_eq!(artifact.origin.settings[0], "file a.cl");"#,
    );
    assert_eq!(value(&user), "6");
}
