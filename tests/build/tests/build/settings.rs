//! Mistakes in the build script, and the libraries that it names.

use crate::{build_with, kernel, refused};
use port_build::include_dir::{Dir, DirEntry, File};
use port_build::{Kernel, Language, Library};
use test_support::{Folder, assert_mentions};

#[test]
fn files_must_exist_and_have_one_language() {
    let folder = Folder::with(&[]);
    assert_mentions(
        kernel(&folder, &["absent.cl"]).try_compile().unwrap_err(),
        &["absent.cl", "No such file"],
    );
    assert_mentions(kernel(&folder, &[]).try_compile().unwrap_err(), &["no source file", ".file("]);
    refused(&[("a.txt", "")], &["a.txt", ".language("]);
    refused(&[("a.cl", ""), ("b.c", "")], &["a.cl", "b.c", "differ in language"]);
    let files = [("a.txt", "kernel void run(void) {}")];
    let artifact = build_with(&files, |kernel| kernel.language(Language::OpenCl)).unwrap();
    assert_eq!(artifact.interface.entry_points[0].name, "run");
}

#[test]
fn a_target_must_be_a_triple() {
    let for_target = |target| build_with(&[("a.cl", "")], |kernel| kernel.target(target));
    for target in ["linux", "x86_64", "amd64-linux-gnu", ""] {
        assert_mentions(for_target(target).unwrap_err(), &[&format!("{target:?}"), "target-list"]);
    }
    for target in ["wasm32-wasip1", "aarch64_be-unknown-linux-gnu", "thumbv7em-none-eabi"] {
        for_target(target).unwrap();
    }
}

#[test]
fn a_flag_that_stops_clang_early_is_refused() {
    for (name, flag) in [("a.cl", "-fsyntax-only"), ("a.cl", "-E"), ("a.c", "-fsyntax-only")] {
        let error = build_with(&[(name, "")], |kernel| kernel.flag(flag)).unwrap_err();
        assert_mentions(error, &[name, "no code", flag]);
    }
}

#[test]
fn a_folder_with_a_librarys_label_is_refused() {
    refused(&[("a.cl", ""), ("[port]/b.cl", "")], &["[port]", "rename"]);
}

#[test]
fn text_stays_text() {
    let fails =
        |adjust: fn(&mut Kernel) -> &mut Kernel| build_with(&[("a.cl", "")], adjust).unwrap_err();
    assert_mentions(fails(|it| it.define("-X", "1")), &["\"-X\" is not a name"]);
    assert_mentions(fails(|it| it.define("A", "1\n#error")), &["`A` is not one line"]);
    assert_mentions(
        fails(|it| it.file("a\ncargo::rustc-cfg=x.cl")),
        &["\"a\\ncargo::rustc-cfg=x.cl\""],
    );
    assert_mentions(
        Kernel::new("../up").file("a.cl").try_compile().unwrap_err(),
        &["not a name for a kernel"],
    );
}

macro_rules! library {
    ($name:literal: $($path:literal => $text:literal),*) => {
        Library::new($name, &Dir::new("", &[$(DirEntry::File(File::new($path, $text))),*]))
    };
}

const BASE: Library = library!("base": "base.h" => b"int one(void);", "base.cl" => b"int one(void) { return 1; }", "base.hlsl" => b"!");
const LEFT: Library =
    library!("left": "left.cl" => b"#include <base.h>\nint left(void) { return one(); }")
        .needs(&[BASE]);
const RIGHT: Library =
    library!("right": "right.cl" => b"#include <base.h>\nint right(void) { return one(); }")
        .needs(&[BASE]);
const USER: &str =
    "int left(void), right(void);\nkernel void run(global int *out) { *out = left() + right(); }";

#[test]
fn a_diamond_of_libraries_links_once() {
    let artifact =
        build_with(&[("a.cl", USER)], |kernel| kernel.library(LEFT).library(RIGHT)).unwrap();
    let files: Vec<&String> = artifact.origin.files.keys().collect();
    assert_eq!(
        files,
        ["[base]/base.cl", "[base]/base.h", "[left]/left.cl", "[right]/right.cl", "a.cl"]
    );
}

#[test]
fn errors_point_into_a_library() {
    let error =
        build_with(&[("a.cl", "int one(void) { return 2; }")], |kernel| kernel.library(BASE))
            .unwrap_err();
    assert_mentions(error, &["defined twice", "[base]/base.cl:1", "int one(void) { return 1; }"]);
    const OTHER: Library = library!("base": "base.h" => b"");
    let error =
        build_with(&[("a.cl", "")], |kernel| kernel.library(LEFT).library(OTHER)).unwrap_err();
    assert_mentions(error, &["two different libraries are named `base`"]);
}
