//! Files as people save them, in every language.

use crate::{constant, kernel};
use test_support::{Folder, assert_mentions};

/// Each language's extension, and an entry point that uses `VALUE`.
pub const LANGUAGES: [(&str, &str); 3] = [
    ("cl", "kernel void run(global int *out) { *out = VALUE; }"),
    ("c", "__attribute__((section(\"xdp\"))) int run(void *context) { return VALUE; }"),
    (
        "hlsl",
        "RWStructuredBuffer<int> result; [numthreads(1, 1, 1)] void run() { result[0] = VALUE; }",
    ),
];

#[test]
fn marks_line_ends_and_odd_names_build_like_clean_files() {
    for (extension, entry) in LANGUAGES {
        let folder = Folder::with(&[]);
        folder.write("real/größe $#.h", b"\xef\xbb\xbf// caf\xe9\r\n#define VALUE \\\r\n 7");
        std::os::unix::fs::symlink("real", folder.path("my link")).unwrap();
        let name = format!("-it's \"ünï\" here.{}", extension.to_uppercase());
        let text = [
            "\u{feff}#include \"my link/größe $#.h\"\r\n".as_bytes(),
            entry.as_bytes(),
            b" // caf\xe9",
        ];
        folder.write(&name, text.concat());
        assert_eq!(constant(&kernel(&folder, &[&name]).try_compile().unwrap(), "VALUE"), 7);
        folder.write("real/größe $#.h", "#define VALUE 8\n");
        assert_eq!(constant(&kernel(&folder, &[&name]).try_compile().unwrap(), "VALUE"), 8);
    }
}

#[test]
fn an_error_in_such_a_file_shows_its_line() {
    for (extension, entry) in LANGUAGES {
        let (folder, name) = (Folder::with(&[]), format!("a b.{extension}"));
        folder.write(
            &name,
            [b"\xef\xbb\xbf// one\r\n/* \xe9 */ ", entry.as_bytes(), b"\r\n"].concat(),
        );
        assert_mentions(
            kernel(&folder, &[&name]).try_compile().unwrap_err(),
            &[&format!("{name}:2"), entry, "VALUE"],
        );
    }
}

#[test]
fn utf_16_works_or_is_named() {
    for ((extension, entry), mark) in
        LANGUAGES.into_iter().flat_map(|it| [(it, "\u{feff}"), (it, "")])
    {
        let (folder, name) = (Folder::with(&[]), format!("a.{extension}"));
        let text = format!("{mark}#define VALUE 1\n{entry}\n");
        folder.write(&name, text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>());
        match kernel(&folder, &[&name]).try_compile() {
            Ok(artifact) => assert_eq!(constant(&artifact, "VALUE"), 1),
            Err(error) => assert_mentions(error, &["UTF-16", &name]),
        }
    }
}

#[test]
fn the_same_inputs_give_the_same_bytes_anywhere() {
    for (extension, entry) in LANGUAGES {
        let name = format!("source/a.{extension}");
        let text = format!("#include <value.h>\n#include \"../up.h\"\n{entry}");
        let [first, second] = [(); 2].map(|()| {
            let value = "static int value(void) { return 1; }\n#define VALUE value()";
            let folder = Folder::with(&[(&name, &text), ("up.h", ""), ("headers/value.h", value)]);
            let mut kernel = kernel(&folder, &[&name]);
            kernel
                .include(folder.path("headers"))
                .cpu(port_build::Cpu::Auto)
                .try_compile()
                .unwrap()
                .to_bytes()
        });
        assert!(first == second, "{extension} differs");
        assert!(
            !String::from_utf8_lossy(&first).contains("port test "),
            "{extension} holds a path"
        );
    }
}

#[test]
fn a_new_header_that_hides_an_old_one_is_seen() {
    for (extension, entry) in LANGUAGES {
        let name = format!("a.{extension}");
        let folder = Folder::with(&[
            (&name, &format!("#include <v.h>\n{entry}")),
            ("second/v.h", "#define VALUE 2"),
        ]);
        let mut kernel = kernel(&folder, &[&name]);
        kernel.include(folder.path("first")).include(folder.path("second"));
        assert_eq!(constant(&kernel.try_compile().unwrap(), "VALUE"), 2);
        folder.write("first/v.h", "#define VALUE 1");
        assert_eq!(constant(&kernel.try_compile().unwrap(), "VALUE"), 1);
    }
}

#[test]
fn a_damaged_cache_and_concurrent_builds_cost_only_time() {
    let folder = Folder::with(&[("a.c", &format!("#define VALUE 1\n{}", LANGUAGES[1].1))]);
    let kernel = kernel(&folder, &["a.c"]);
    let expected = kernel.try_compile().unwrap();
    for (entry, keep) in std::fs::read_dir(folder.path("out/port/port-cache"))
        .unwrap()
        .zip([0, 10, 40].iter().cycle())
    {
        let path = entry.unwrap().path();
        std::fs::write(&path, &std::fs::read(&path).unwrap()[..*keep]).unwrap();
    }
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert!(kernel.try_compile().unwrap() == expected));
        }
    });
}

#[test]
fn an_equals_sign_in_the_checkouts_path_changes_nothing() {
    for (extension, entry) in LANGUAGES {
        let text = format!("#include <port/constants.h>\n#include <value.h>\n{entry}");
        let [first, second] = ["plain", "label=linux"].map(|checkout| {
            let name = format!("{checkout}/source/a.{extension}");
            let header = format!("{checkout}/headers/value.h");
            let folder = Folder::with(&[(&name, &text), (&header, "#define VALUE 1")]);
            let (mut kernel, root) = (kernel(&folder, &[&name]), folder.path(checkout));
            kernel.include(root.join("headers")).out_dir(root.join("source/out"));
            kernel.try_compile().unwrap()
        });
        assert_eq!(first.interface, second.interface);
        assert!(first == second, "{extension} differs");
    }
}
