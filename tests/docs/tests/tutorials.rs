//! Follows each tutorial in a new crate, and holds its output against the page.

use std::fs;
use std::process::Command;
use test_support::{Consumer, Run, assert_mentions};

/// Replaces the lines marked `-` by those marked `+`, which otherwise go at the end.
fn patch(text: &str, diff: &str) -> String {
    let marked = |mark| diff.split_inclusive('\n').filter_map(move |it| it.strip_prefix(mark));
    let [old, new]: [String; 2] = ['-', '+'].map(|mark| marked(mark).collect());
    assert!(text.contains(&old), "the file lacks {old:?}");
    if old.is_empty() { format!("{text}\n{new}") } else { text.replacen(&old, &new, 1) }
}

/// Returns the number of commands that it ran.
fn follow(page: &str, user: &Consumer, run: impl Fn(&mut Command) -> Run) -> usize {
    let mut commands = 0;
    for block in page.split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        let (first, rest) = text.split_once('\n').unwrap();
        let words: Vec<&str> = first.split(' ').collect();
        match (language, &words[..]) {
            ("c" | "hlsl" | "rust,no_run", ["//", path]) => drop(user.folder.write(path, text)),
            ("diff", ["---", path]) => {
                let old = fs::read_to_string(user.folder.path(path)).unwrap();
                user.folder.write(path, patch(&old, rest));
            }
            ("console", ["$", variables @ .., "cargo", subcommand]) => {
                let variables = variables.iter().map(|it| it.split_once('=').unwrap());
                let run = run(user.command(&[subcommand]).envs(variables));
                let fails = rest.trim_start().to_lowercase().starts_with("error");
                assert_eq!(run.success, !fails, "{run:?}");
                assert_mentions(run.out + &run.log, &[rest]);
                commands += 1;
            }
            ("sh" | "toml", _) => {}
            _ => panic!("no step is like this:\n{block}"),
        }
    }
    commands
}

#[test]
fn hlsl() {
    let user = Consumer::new("ripples", &["hlsl"], &["ebpf", "opencl", "vulkan"], &[]);
    assert_eq!(follow(include_str!("../../../docs/tutorial.md"), &user, Run::of), 7);
}

#[test]
#[cfg(target_os = "linux")]
fn ebpf() {
    use test_support::linux::{Network, privileged};
    if !privileged() {
        return;
    }
    let user = Consumer::new("tally", &[], &["ebpf", "reload"], &[]);
    let isolated = |command: &mut Command| {
        // Cargo may need the network for its first build, and the program gets its own.
        user.cargo(&["fetch"]).ok();
        std::thread::scope(|scope| {
            scope.spawn(|| (Network::enter(), Run::of(command)).1).join().unwrap()
        })
    };
    assert_eq!(follow(include_str!("../../../docs/tutorial-ebpf.md"), &user, isolated), 4);
}
