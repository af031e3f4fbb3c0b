//! Follows the eBPF tutorial in a new crate, and holds its output against the page.
#![cfg(target_os = "linux")]

use std::fs;
use test_support::linux::{Network, privileged};
use test_support::{Consumer, assert_mentions};

const PAGE: &str = include_str!("../../../docs/tutorial-ebpf.md");

/// Replaces the lines marked `-` by those marked `+`, which otherwise go at the end.
fn patch(text: &str, diff: &str) -> String {
    let marked = |mark| diff.split_inclusive('\n').filter_map(move |it| it.strip_prefix(mark));
    let [old, new]: [String; 2] = ['-', '+'].map(|mark| marked(mark).collect());
    assert!(text.contains(&old), "the file lacks {old:?}");
    if old.is_empty() { format!("{text}\n{new}") } else { text.replacen(&old, &new, 1) }
}

#[test]
fn each_command_prints_what_the_page_shows() {
    if !privileged() {
        return;
    }
    let (user, mut commands) = (Consumer::new("tally", &[], &["ebpf", "reload"], &[]), 0);
    for block in PAGE.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        let (first, rest) = text.split_once('\n').unwrap();
        let words: Vec<&str> = first.split(' ').collect();
        match (language, &words[..]) {
            ("c" | "rust,no_run", ["//", path]) => drop(user.folder.write(path, text)),
            ("diff", ["---", path]) => {
                let old = fs::read_to_string(user.folder.path(path)).unwrap();
                user.folder.write(path, patch(&old, rest));
            }
            ("console", ["$", "cargo", arguments @ ..]) => {
                // Cargo may need the network for its first build, and the program gets its own.
                user.cargo(&["fetch"]).ok();
                let run = std::thread::scope(|scope| {
                    let isolated = || (Network::enter(), user.cargo(arguments)).1;
                    scope.spawn(isolated).join().unwrap()
                });
                assert_eq!(run.success, !rest.to_lowercase().starts_with("error"), "{run:?}");
                assert_mentions(run.out + &run.log, &[rest]);
                commands += 1;
            }
            ("sh" | "toml", _) => {}
            _ => panic!("no step is like this:\n{block}"),
        }
    }
    assert_eq!(commands, 4);
}
