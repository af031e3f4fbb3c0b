//! What makes cargo build again, what the cache then spares, and what the user is told.

use crate::consumer;
use std::fs;
use test_support::{Consumer, Folder, Run, assert_mentions};

const MAIN: &str = r#"port_rt::include_kernel!("cl", "c", "hlsl");
    fn main() { println!("{} {} {}", cl::VALUE, c::VALUE, hlsl::VALUE); }"#;

fn reran(run: &Run) -> bool {
    run.log.contains("Compiling rebuilds")
}

#[test]
fn sources_and_headers_rebuild_and_nothing_else_does() {
    let include = "#include \"my headers/outer.h\"\n";
    let user = consumer(
        "rebuilds",
        &[
            ("src/main.rs", MAIN),
            ("k/a.cl", include),
            ("k/a.c", include),
            ("k/a.hlsl", &format!("{include}[numthreads(1, 1, 1)] void run() {{}}")),
            ("k/my headers/outer.h", "#include <inner.h>"),
            ("include/inner.h", "#define VALUE 1"),
        ],
    );
    user.build_script(
        r#"for it in ["cl", "c", "hlsl"] {
            Kernel::new(it).file(format!("k/a.{it}")).include("include").cpu(Cpu::Off).compile();
        }"#,
    );
    assert_eq!(user.cargo(&["run"]).ok().out, "1 1 1\n");
    for unrelated in ["README.md", "k/notes.txt", "include/unused.h"] {
        user.folder.write(unrelated, "new");
    }
    assert!(!reran(&user.cargo_with("UNRELATED", "1", &["run"]).ok()));

    user.folder.write("include/inner.h", "#define VALUE 2");
    assert_eq!(user.cargo(&["run"]).ok().out, "2 2 2\n");
    user.folder.write("k/a.c", "#define VALUE 3");
    assert_eq!(user.cargo(&["run"]).ok().out, "2 3 2\n");
    assert!(!reran(&user.cargo(&["run"]).ok()));
    assert!(reran(&user.cargo_with("PORT_CLANG", "clang", &["run"]).ok()));

    user.folder.write("k/a.cl", "#error cargo::rustc-cfg=injected\n");
    let log = user.cargo(&["run"]).failure();
    assert_mentions(log, &["--> k/a.cl:1:2", "1 | #error cargo::rustc-cfg=injected"]);
    user.build_script("Kernel::new(\"c\").file(\"k/a.c\").compile();");
    assert_mentions(
        user.cargo(&["run"]).failure(),
        &["there is no kernel `cl`; build.rs built `c`"],
    );
}

#[test]
fn a_shared_cache_spares_the_compiler_and_keeps_its_warnings() {
    let tools = Folder::with(&[]);
    let clang = tools.script("clang", "echo \"$*\" >> \"$0.log\"\nexec clang \"$@\"");
    let checkout = || {
        let files = [("src/main.rs", "fn main() {}"), ("a.cl", "#warning careful\n"), ("b.cl", "")];
        let user = consumer("cached", &files);
        user.build_script(
            "Kernel::new(\"k\").files([\"a.cl\", \"b.cl\"]).cpu(Cpu::Off).compile();",
        );
        user
    };
    // The compiler's command lines.
    let build = |user: &Consumer, mebibytes: &str| {
        let log = tools.write("clang.log", "");
        let mut command = user.command(&["build"]);
        command
            .env("PORT_CLANG", &clang)
            .env("PORT_CACHE_DIR", tools.root())
            .env("PORT_CACHE_MIB", mebibytes);
        assert_mentions(Run::of(&mut command).ok().log, &["warning: ", "careful", "a.cl:1"]);
        fs::read_to_string(log).unwrap().replace("--version\n", "")
    };
    assert_mentions(build(&checkout(), "1"), &["a.cl", "b.cl"]);
    let second = checkout();
    assert_eq!(build(&second, "1"), "");

    second.folder.write("b.cl", "// edited");
    let commands = build(&second, "1");
    assert!(commands.contains("b.cl") && !commands.contains("a.cl"), "{commands}");
    tools.script("clang", "# another compiler\necho \"$*\" >> \"$0.log\"\nexec clang \"$@\"");
    assert_mentions(build(&second, "0"), &["a.cl", "b.cl"]);
    assert_eq!(fs::read_dir(tools.path("port-cache")).unwrap().count(), 0);
}

#[test]
fn a_missing_compiler_or_feature_says_what_to_do() {
    let user = Consumer::new(
        "missing",
        &[],
        &[],
        &[
            ("src/main.rs", "port_rt::include_kernel!(\"k\"); fn main() {}"),
            ("a.c", ""),
            ("a.hlsl", ""),
        ],
    );
    user.build_script("Kernel::new(\"k\").file(\"a.hlsl\").compile();");
    assert_mentions(user.cargo(&["build"]).failure(), &["`hlsl` feature", "cargo add --build"]);
    user.build_script("Kernel::new(\"k\").file(\"a.c\").compile();");
    assert_mentions(
        user.cargo_with("PORT_CLANG", "no-such-clang", &["build"]).failure(),
        &["PORT_CLANG", "apt install clang"],
    );
    assert_mentions(user.cargo(&["build"]).failure(), &["`ebpf` feature", "object_only"]);

    let tree = user.cargo(&["tree", "--edges", "normal,build"]).ok().out;
    assert!(!tree.contains("spirv") && !tree.contains("port-hlsl"), "{tree}");
}

#[test]
fn a_build_for_gpus_alone_says_so_and_is_not_taken_for_a_whole_one() {
    let main = r#"port_rt::include_kernel!("k");
        fn main() {
            let loaded = k::Module::load(&port_rt::Device::cpu()).map(drop);
            print!("{:?}", loaded.map_err(|error| error.to_string()));
        }"#;
    let shader = "RWStructuredBuffer<int> n; [numthreads(1, 1, 1)] void count() { n[0]++; }";
    let shared = Folder::with(&[]);
    let script = format!(
        "Kernel::new(\"k\").file(\"a.hlsl\").prebuilt({:?}).compile();",
        shared.path("prebuilt")
    );
    for (feature, update, outcome) in [("hlsl-gpu", "1", "for GPUs alone"), ("hlsl", "0", "Ok(())")]
    {
        let user =
            Consumer::new("gpus", &[feature], &[], &[("src/main.rs", main), ("a.hlsl", shader)]);
        let mut run = user.build_script(&script).command(&["run"]);
        run.env("PORT_CACHE_DIR", shared.root()).env("PORT_UPDATE_PREBUILT", update);
        assert_mentions(Run::of(&mut run).ok().out, &[outcome]);
    }
}

#[test]
fn the_scratch_files_of_a_killed_build_are_removed() {
    let tools = Folder::with(&[]);
    let killer = "case \"$*\" in *a.cl*) kill -9 $PPID;; esac\nexec clang \"$@\"";
    let main = r#"fn main() { print!("{}/port", env!("OUT_DIR")); }"#;
    let user = consumer("abandoned", &[("src/main.rs", main), ("a.cl", "")]);
    user.build_script("Kernel::new(\"k\").file(\"a.cl\").cpu(Cpu::Off).compile();");
    let mut build = user.command(&["build"]);
    build.env("PORT_CLANG", tools.script("clang", killer));
    assert_mentions(Run::of(&mut build).failure(), &["SIGKILL"]);

    let entries = fs::read_dir(user.cargo(&["run"]).ok().out).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["absent", "k.port", "libraries", "port-cache"]);
}

#[test]
fn a_compiler_that_was_killed_is_not_remembered() {
    let tools = Folder::with(&[]);
    let clang =
        tools.script("clang", "case \"$*\" in *$KILL_AT*) kill -9 $$;; esac\nexec clang \"$@\"");
    let files = [("src/main.rs", "fn main() {}"), ("a.cl", "kernel void run(void) {}")];
    let user = consumer("killed", &files);
    user.build_script("Kernel::new(\"k\").file(\"a.cl\").cpu(Cpu::Required).compile();");
    let build = |argument: &str| {
        let mut command = user.command(&["build"]);
        command.env("PORT_CLANG", &clang).env("PORT_CACHE_DIR", tools.root());
        Run::of(command.env("KILL_AT", argument))
    };
    assert_mentions(build("--version").failure(), &["is not clang"]);
    assert_mentions(build("-fPIC").failure(), &["the CPU device cannot run `k`", "SIGKILL"]);
    build("no-such-argument").ok();
}

#[test]
fn the_compiler_behind_a_script_is_asked_each_time() {
    let tools = Folder::with(&[]);
    let launcher = tools.script("clang", "exec \"$0.real\" \"$@\"");
    let user = consumer("launched", &[("src/main.rs", "fn main() {}"), ("a.cl", "")]);
    let build = |real: &str| {
        tools.script("clang.real", real);
        user.build_script("Kernel::new(\"k\").file(\"a.cl\").cpu(Cpu::Off).compile();");
        user.cargo_with("PORT_CLANG", &launcher, &["build"])
    };
    build("exec clang \"$@\"").ok();
    assert_mentions(build("echo clang version 9.0").failure(), &["clang version 9.0"]);
}
