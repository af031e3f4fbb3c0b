//! What clang says beside its output: diagnostics, and the list of headers.

use super::file_name;
use crate::limits;
use crate::tree::Tree;
use port_model::{Diagnostic, Location};
use std::process::ExitStatus;

/// Packages that hold the headers people most often lack.
const PACKAGES: &[(&str, &str)] = &[
    ("'bpf/", "install libbpf's headers: `apt install libbpf-dev`"),
    ("'linux/", "install the kernel's headers: `apt install linux-libc-dev`"),
    (
        "'asm/",
        "install the target's kernel headers: `apt install linux-libc-dev`, or `linux-libc-dev-arm64-cross` and the like",
    ),
    ("'vmlinux.h'", "write it with `bpftool btf dump file /sys/kernel/btf/vmlinux format c`"),
    ("'", "add the folder that holds it with `.include(..)`"),
];

/// The errors and the warnings in clang's log.
pub(super) fn parse(log: &str, tree: &Tree) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
    let mut found: Vec<(bool, Diagnostic)> = Vec::new();
    for (place, level, message) in log.lines().filter_map(split_line) {
        let location = location(place, tree);
        if level != "note" {
            let mut diagnostic = Diagnostic::new(message).at(location, "");
            diagnostic.help.extend(remedy(message).map(str::to_owned));
            found.push((level != "warning", diagnostic));
        } else if let Some((_, diagnostic)) = found.last_mut() {
            match location {
                Some(location) => diagnostic.labels.push((location, message.to_owned())),
                None => diagnostic.help.push(message.to_owned()),
            }
        }
    }
    let of_kind = |error| found.iter().filter(move |it| it.0 == error).map(|it| it.1.clone());
    let errors = of_kind(true).filter(|error| !error.message.starts_with("too many errors"));
    (errors.collect(), of_kind(false).collect())
}

/// Splits `place: level: message` at its first level.
fn split_line(line: &str) -> Option<(&str, &str, &str)> {
    let splits = ["fatal error", "error", "warning", "note"].into_iter().filter_map(|level| {
        let (place, message) = match line.strip_prefix(&format!("{level}: ")) {
            Some(message) => ("", message),
            None => line.split_once(&format!(": {level}: "))?,
        };
        // The back end puts its place after the level.
        match message.split_once(": in function ") {
            Some((place, rest)) => Some((place, level, rest.split_once("): ")?.1)),
            None => Some((place, level, message)),
        }
    });
    splits.min_by_key(|(place, ..)| place.len())
}

fn location(place: &str, tree: &Tree) -> Option<Location> {
    let (rest, column) = place.rsplit_once(':')?;
    let (path, line) = rest.rsplit_once(':')?;
    let (line, column) = (line.parse().ok()?, column.parse().ok()?);
    Some(Location::new(file_name(tree, path), line).spanning(column, 0))
}

fn remedy(message: &str) -> Option<&'static str> {
    if message.contains("#include nested too deeply") {
        return Some("the limit is 200 levels: do headers include each other without guards?");
    }
    if message.contains("-Wnull-character") {
        return Some("is the file UTF-16? Save it as UTF-8");
    }
    let header = message.strip_suffix(" file not found")?;
    PACKAGES.iter().find(|(prefix, _)| header.starts_with(prefix)).map(|(_, remedy)| *remedy)
}

pub(super) fn is_crash(log: &str) -> bool {
    log.contains("PLEASE submit a bug report") || log.contains("LLVM ERROR")
}

/// Describes a run that ended without an ordinary error. `subject` is blamed if no line is.
pub(super) fn crash(log: &str, status: ExitStatus, tree: &Tree, subject: &str) -> Diagnostic {
    // Its stack dump has lines such as "1.\ta.c:4:2 <Spelling=a.h:1:9>: current parser token".
    let frames = log.lines().filter_map(|line| Some(line.split_once(".\t")?.1));
    let mut places =
        frames.filter_map(|frame| frame.split(": ").next()?.split(" <Spelling=").next());
    let place = places.find_map(|place| location(place, tree));
    let (gibibytes, seconds) = (limits::COMPILER_BYTES >> 30, limits::COMPILER_SECONDS);
    let cause = log.lines().find(|line| !line.trim().is_empty()).unwrap_or("it gave no reason");
    let error = if log.contains("out of memory") || log.contains("bad_alloc") {
        Diagnostic::new(format!("clang has reached its limit of {gibibytes} GiB of memory"))
            .help("is there a macro whose size doubles again and again?")
    } else {
        Diagnostic::new(format!("clang stopped ({status}): {cause}"))
            .help(format!("one run has a limit of {seconds} s of processor time"))
    };
    error.at(place.unwrap_or_else(|| Location::new(subject, 0)), "")
}

/// The files of a Makefile rule.
pub(super) fn prerequisites(rule: &str) -> Vec<String> {
    let mut paths = vec![String::new()];
    let mut characters = rule.split_once(':').map_or("", |(_, rest)| rest).chars().peekable();
    while let Some(character) = characters.next() {
        let literal = match (character, characters.peek()) {
            ('\\', Some(' ' | '#')) | ('$', Some('$')) => characters.next(),
            ('\\', Some('\n' | '\r')) | (' ' | '\n' | '\r', _) => None,
            _ => Some(character),
        };
        match (literal, paths.last_mut()) {
            (Some(literal), Some(path)) => path.push(literal),
            _ => paths.push(String::new()),
        }
    }
    paths.retain(|path| !path.is_empty());
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_unescape() {
        let rule = "unit: a.c my\\ dir/\\#1.h \\\r\n  $$x.h\n";
        assert_eq!(prerequisites(rule), ["a.c", "my dir/#1.h", "$x.h"]);
    }

    #[test]
    fn notes_join_their_error() {
        let log = "In file included from ./a.c:1:\n\
                   ./b:c.h:2:5: error: bad: warning: very\n./a.c:9:1: note: here\n";
        let (errors, warnings) = parse(log, &Tree::new("/base".into()));
        let places: Vec<String> = errors[0].labels.iter().map(|it| it.0.to_string()).collect();
        assert_eq!((errors[0].message.as_str(), warnings.len()), ("bad: warning: very", 0));
        assert_eq!(places, ["b:c.h:2", "a.c:9"]);
    }
}
