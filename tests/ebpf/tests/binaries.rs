//! Where probes go in libraries that the system's linker has made, judged by the bytes found there.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use port_bpf::binary::Binary;
use std::process::Command;
use test_support::{Folder, Run, assert_mentions};

/// Each place holds its own name.
const LIBRARY: &str = r#"
    .macro function name
        .globl \name; .type \name, @function
        \name: .ascii "\name"
    .endm
    function plain
    function older
    function newer
    .symver older, f@OLD
    .symver newer, f@@NEW
    site: .ascii "site"

    .section .note.stapsdt, "", @note
    .balign 4
    .long 8, 2f - 1f, 3
    .asciz "stapsdt"
    1: .dc.a site, 0, 0
    .asciz "shop", "sale", "4@$1"
    2: .balign 4
"#;

fn library(width: &str) -> Vec<u8> {
    let folder = Folder::with(&[("a.s", LIBRARY), ("versions", "OLD {}; NEW {} OLD;")]);
    let mut link = Command::new("cc");
    link.args([width, "-shared", "-nostdlib", "-s", "-Wl,--version-script=versions", "a.s"]);
    Run::of(link.current_dir(folder.root())).ok();
    std::fs::read(folder.path("a.out")).unwrap()
}

#[test]
fn versions_and_probes_are_found_in_either_width() {
    for bytes in ["-m32", "-m64"].map(library) {
        let binary = Binary::parse(&bytes).unwrap();
        let holds = |offset: u64, text: &str| bytes[offset as usize..].starts_with(text.as_bytes());
        for (name, text) in [("plain", "plain"), ("f", "newer"), ("f@OLD", "older")] {
            assert!(holds(binary.function(name).unwrap(), text), "{name}");
        }
        assert_mentions(binary.function("plain@NEW").unwrap_err(), &["has no function"]);
        let [probe] = &binary.probes[..] else { panic!("{:?}", binary.probes) };
        assert_eq!((probe.provider, probe.name, probe.arguments), ("shop", "sale", "4@$1"));
        assert!(holds(probe.offset, "site"));
    }
}

#[test]
fn a_note_that_is_cut_short_is_refused() {
    let mut bytes = library("-m64");
    let name = bytes.windows(8).position(|it| it == b"stapsdt\0").unwrap();
    bytes[name - 8] += 64;
    assert_mentions(Binary::parse(&bytes).unwrap_err(), &["a USDT note is damaged"]);
}
