//! eBPF C: what stops the build, and what the target changes.

use crate::{build, build_with, constant, refused};
use test_support::assert_mentions;

fn source(text: &str) -> String {
    format!("#include <linux/bpf.h>\n#include <bpf/bpf_helpers.h>\n{text}\n")
}

fn program(declarations: &str, result: &str) -> String {
    source(&format!("{declarations}\nSEC(\"xdp\") int run(void *context) {{ return {result}; }}"))
}

fn map(prefix: &str, value: &str) -> String {
    format!(
        "{prefix} struct {{ __uint(type, 2); __uint(max_entries, 1); __type(key, int); __type(value, {value}); }} m SEC(\".maps\");"
    )
}

#[test]
fn link_faults_name_their_places() {
    refused(
        &[("a.c", &program("int helper(void);", "helper()"))],
        &["`helper` is undefined", "a.c:3", "a.c:4", "return helper();"],
    );
    refused(&[("a.c", &program("extern int total;", "total"))], &["`total` is undefined", "a.c:3"]);
    refused(
        &[("a.c", &program("", "0")), ("b.c", &program("", "1"))],
        &["`run` is defined twice", "a.c:4", "b.c:4"],
    );
    refused(
        &[("a.c", &program("extern int total;", "total")), ("b.c", "long total;")],
        &["differs", "a.c:3", "b.c:1", "`int`", "`long`"],
    );
    let user = program(&map("extern", "int"), "bpf_map_delete_elem(&m, &context)");
    refused(
        &[("a.c", &user), ("b.c", &source(&map("", "long")))],
        &["`m` differs", "its `value`", "a.c:3", "b.c:3"],
    );
}

#[test]
fn files_link_in_any_order_and_weak_definitions_yield() {
    let user = program(&map("extern", "int"), "bpf_map_delete_elem(&m, &context)");
    let (strong, weak) = (source(&map("", "int")), source(&map("__weak", "int")));
    for order in [[&user, &strong, &weak], [&weak, &strong, &user], [&weak, &user, &weak]] {
        let artifact = build(&[("a.c", order[0]), ("b.c", order[1]), ("c.c", order[2])]).unwrap();
        assert_eq!(artifact.interface.maps.len(), 1);
    }
}

#[test]
fn two_different_licences_are_an_error() {
    let licence = |text| source(&format!("char LICENSE[] SEC(\"license\") = \"{text}\";"));
    refused(
        &[("a.c", &licence("GPL")), ("b.c", &licence("MIT"))],
        &["two different licences", "a.c:3", "b.c:3"],
    );
}

#[test]
fn what_the_loader_lacks_builds_only_as_an_object() {
    for (text, construct) in [
        (source("SEC(\"mine\") int call(void *context) { return 0; }"), "the section `mine`"),
        (
            source("int f(void) { return 0; } void *pointer = f;"),
            "`pointer` starts as the address of a function",
        ),
        (
            source("int v SEC(\"own\"); SEC(\"xdp\") int run(void *context) { return v; }"),
            "the section `own`",
        ),
    ] {
        refused(&[("a.c", &text)], &[construct, "a.c:3", "object_only"]);
        let artifact = build_with(&[("a.c", &text)], |kernel| kernel.object_only()).unwrap();
        assert!(!artifact.ebpf().unwrap().loadable);
    }
}

#[test]
fn what_no_loader_takes_is_refused() {
    refused(
        &[("a.c", &source("struct { __uint(type, 1); __uint(entries, 1); } m SEC(\".maps\");"))],
        &["no attribute `entries`", "a.c:3"],
    );
    refused(
        &[("a.c", &source("struct { int type, size; } m SEC(\"maps\");"))],
        &["libbpf has dropped", "a.c:3"],
    );
    refused(
        &[("a.c", &program("extern int HERTZ __kconfig;", "HERTZ"))],
        &["`HERTZ` is no `CONFIG_` option", "a.c:3"],
    );
    let sizes =
        "struct { __uint(type, 1); __type(key, int); __uint(key_size, 8); } m SEC(\".maps\");";
    refused(&[("a.c", &source(sizes))], &["a type and a size that disagree", "a.c:3"]);
    let cases = "#include <port/bpf.h>\nstruct { __uint(type, 27); } m SEC(\".maps\");\n\
                 struct a { int tag; }; struct b { int other, tag; };\n\
                 PORT_RECORD_CASE(m, tag, 1, struct a); PORT_RECORD_CASE(m, tag, 2, struct b);";
    refused(&[("a.c", cases)], &["its tag does not tell it from", "a.c:4"]);
    refused(
        &[("a.c", "struct S {\n _Complex float z;\n} value;")],
        &["cannot be shared", "a.c:2", "`S::z`"],
    );
    let large = source(
        "SEC(\"xdp\") int run(void *context) {\n char bytes[600];\n return bpf_probe_read_kernel(bytes, 600, context);\n}",
    );
    refused(&[("a.c", &large)], &["stack limit", "a.c:"]);
}

#[test]
fn byte_order_and_architecture_are_the_targets() {
    let files = [(
        "a.c",
        "#ifdef __TARGET_ARCH_s390\n#define ARCHITECTURE 390\n#elif defined(__TARGET_ARCH_arm64)\n#define ARCHITECTURE 64\n#endif\n\
                          struct S { unsigned a : 3; } value;\n__attribute__((section(\"xdp\"))) int run(void *context) { return value.a; }",
    )];
    for (target, architecture, byte_order) in
        [("s390x-unknown-linux-gnu", 390, 2), ("aarch64-unknown-linux-gnu", 64, 1)]
    {
        let artifact = build_with(&files, |kernel| kernel.target(target)).unwrap();
        assert_eq!(
            (constant(&artifact, "ARCHITECTURE"), artifact.part("object")[5]),
            (architecture, byte_order)
        );
    }
}

#[test]
fn atomic_members_are_shared_as_plain_ones() {
    let text = program("struct S { char a; _Atomic long b[2]; } value;", "value.a");
    let interface = build(&[("a.c", &text)]).unwrap().interface;
    assert_eq!(interface.size_of(&interface.globals[0].ty), 24);
}

#[test]
fn the_systems_headers_need_no_flags() {
    let headers =
        ["stdint.h", "linux/if.h", "linux/icmp.h", "linux/tcp.h", "string.h", "bpf/bpf_endian.h"];
    let includes: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    let text = format!(
        "{includes}#define SIZES (sizeof(ssize_t) + sizeof(uintptr_t) + sizeof(__kernel_size_t))"
    );
    assert_eq!(constant(&build(&[("a.c", &source(&text))]).unwrap(), "SIZES"), 24);
}

#[test]
fn a_recent_kernels_types_keep_their_embedded_structs() {
    let header = "struct head { long first; };\nstruct whole { struct head; int second; };";
    let user = "#include \"vmlinux.h\"\n#define SIZE sizeof(struct whole)\nint f(struct whole *it) { return it->first; }";
    assert_eq!(constant(&build(&[("a.c", user), ("vmlinux.h", header)]).unwrap(), "SIZE"), 16);
}

#[test]
fn an_excerpt_of_vmlinux_h_changes_nothing_and_is_never_stale() {
    let header = |members: &str| {
        format!(
            "#ifndef __VMLINUX_H__\n#define __VMLINUX_H__\n\
             #pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)\n\
             struct head {{\n\tlong first;\n}};\nstruct idle {{\n\tint unused;\n}};\n\
             struct task {{\n\t{members}\n\tint pid;\n\tstruct head *parent;\n}};\n\
             #pragma clang attribute pop\n#endif\n"
        )
    };
    let user = "#define GLUE(a, b) a##b\n#include \"vmlinux.h\"\n#define SIZE sizeof(struct task)\n\
        __attribute__((section(\"raw_tp\"))) int run(struct task *it) { return it->pid + it->GLUE(par, ent)->first; }";
    let folder = test_support::Folder::with(&[("a.c", user)]);
    let build = |header: String| {
        folder.write("vmlinux.h", header);
        crate::kernel(&folder, &["a.c"]).try_compile().unwrap()
    };
    for (members, size) in [("", 16), ("long ppid;", 24), ("struct head;", 24)] {
        // This line is not as bpftool writes it, so clang gets the whole header.
        let (quick, whole) = (build(header(members)), build(header(members) + "// Whole."));
        assert_eq!(constant(&quick, "SIZE"), size);
        assert_eq!((quick.parts, quick.interface), (whole.parts, whole.interface));
    }
    // What is out of reach is never compiled.
    build(header("").replace("int unused", "absent_t unused"));
}

#[test]
fn a_missing_header_names_its_remedy() {
    refused(&[("a.c", "#include \"vmlinux.h\"")], &["a.c:1", "bpftool btf dump"]);
    let error =
        build_with(&[("a.c", "int value;")], |kernel| kernel.export_type("absent")).unwrap_err();
    assert_mentions(error, &["`export_type` names `absent`"]);
}

#[test]
#[cfg(target_arch = "x86_64")]
fn another_architecture_never_gets_the_hosts_headers() {
    // Fedora, Arch and Debian's `gcc-multilib` have the host's `asm` in /usr/include.
    let root = test_support::Folder::with(&[("usr/include/empty.h", "")]);
    for (name, folder) in [("asm", "x86_64-linux-gnu/asm"), ("asm-generic", "asm-generic")] {
        let link = root.path(&format!("usr/include/{name}"));
        std::os::unix::fs::symlink(format!("/usr/include/{folder}"), link).unwrap();
    }
    let text = "#include <stdint.h>\n#include <asm/unistd.h>\n\
                #define OPENAT __NR_openat\n#define POINTER sizeof(uintptr_t)";
    let build_for = |target: &str| {
        let sysroot = format!("--sysroot={}", root.root().display());
        build_with(&[("a.c", text)], |kernel| kernel.target(target).flag(sysroot))
    };
    for (target, openat) in [("aarch64-unknown-linux-gnu", 56), ("s390x-unknown-linux-gnu", 288)] {
        let artifact = build_for(target).unwrap();
        assert_eq!(["OPENAT", "POINTER"].map(|name| constant(&artifact, name)), [openat, 8]);
    }
    let error = build_for("sparc64-unknown-linux-gnu").unwrap_err();
    assert_mentions(error, &["this machine's, not sparc64's", "a.c"]);
}

#[test]
fn a_section_that_only_starts_like_tc_is_not_one() {
    let text = source("SEC(\"tcp_retransmit\") int other(void *context) { return 0; }");
    refused(&[("a.c", &text)], &["`tcp_retransmit`", "a.c:3"]);
}
