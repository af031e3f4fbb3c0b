//! Input past a limit is refused, and the limit is named.

use crate::files::LANGUAGES;
use crate::{build, kernel, refused};
use test_support::{Folder, assert_mentions};

fn nested(depth: usize) -> String {
    let levels =
        (1..=depth).map(|level| format!("struct s{level} {{ struct s{} inner; }};\n", level - 1));
    format!("struct s0 {{ int value; }};\n{}struct s{depth} value;", levels.collect::<String>())
}

#[test]
fn a_file_has_a_size() {
    let folder = Folder::with(&[]);
    std::fs::File::create(folder.path("a.cl")).unwrap().set_len(65 << 20).unwrap();
    assert_mentions(
        kernel(&folder, &["a.cl"]).try_compile().unwrap_err(),
        &["a.cl", "limit of 64 MiB"],
    );
}

#[test]
fn a_kernel_has_so_many_files() {
    let folder = Folder::with(&[]);
    let mut kernel = kernel(&folder, &[]);
    kernel.files((0..5000).map(|index| format!("{index}.cl")));
    assert_mentions(kernel.try_compile().unwrap_err(), &["5000 source files", "4096"]);
}

#[test]
fn types_have_a_depth_and_a_size() {
    build(&[("a.c", &nested(90))]).unwrap();
    refused(&[("a.c", &nested(110))], &["limit of 100", "a.c:"]);
    refused(
        &[("a.c", "struct big { char bytes[3000000000]; } value;")],
        &["3000000000 bytes", "limit", "a.c:1"],
    );
}

#[test]
fn an_include_cycle_ends() {
    for (extension, _) in LANGUAGES {
        let files = [
            (&*format!("a.{extension}"), "#include \"a.h\""),
            ("a.h", "#include \"a.h\"\n#include \"a.h\"\n"),
        ];
        refused(&files, &["a.h:", "deep", "guard"]);
    }
}

/// Macros of 41 lines, of which `M39` has more tokens than memory has bytes.
fn runaway_macros() -> String {
    let macros = (1..40).map(|level| format!("#define M{level} F(M{0} + M{0})\n", level - 1));
    format!("#define F(x) x + x\n#define M0 1\n{}", macros.collect::<String>())
}

#[test]
fn a_runaway_macro_ends_at_its_line() {
    for (extension, entry) in LANGUAGES {
        let text = format!("{}#define VALUE M39\n{entry}", runaway_macros());
        refused(&[(&format!("a.{extension}"), &text)], &[&format!("a.{extension}:4"), "limit"]);
    }
}

#[test]
fn a_runaway_macro_does_no_harm_unless_it_is_used() {
    let macros = runaway_macros().replace("F(M", "(M");
    let constants = build(&[("a.c", &macros)]).unwrap().interface.constants;
    let value = |name: &str| constants.iter().find(|it| it.name == name).map(|it| it.value.bits);
    assert_eq!([value("M2"), value("M39")], [Some(4), None]);
}
