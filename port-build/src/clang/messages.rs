//! What clang says beside its output: diagnostics, and the list of headers.

use crate::tree::Tree;
use crate::{files, limits};
use port_model::{Diagnostic, Kind, Location};
use std::path::{Path, PathBuf};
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
        let (location, (message, kind)) = (location(place, tree), categorized(message));
        let message = &*message;
        if level != "note" {
            let diagnostic = explained(Diagnostic::of(kind, message).at(location, ""), tree);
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

/// A message without the category that clang puts last, and the kind which that gives.
fn categorized(message: &str) -> (String, Kind) {
    let Some((text, notes)) = message.strip_suffix(" Issue]").and_then(|it| it.rsplit_once(" ["))
    else {
        return (message.to_owned(), Kind::Source);
    };
    let (options, category) = notes.rsplit_once(',').unwrap_or(("", notes));
    let kind = if matches!(category, "Parse" | "Lexical or Preprocessor") {
        Kind::Syntax
    } else {
        Kind::Source
    };
    (if options.is_empty() { text.to_owned() } else { format!("{text} [{options}]") }, kind)
}

/// Reads `file:line:column`, and after it any ranges such as `:{3:5-3:9}`.
fn location(place: &str, tree: &Tree) -> Option<Location> {
    let (place, ranges) =
        place.strip_suffix('}').and_then(|it| it.rsplit_once(":{")).unwrap_or((place, ""));
    let (rest, column) = place.rsplit_once(':')?;
    let (path, line) = rest.rsplit_once(':')?;
    let start = format!("{line}:{column}-{line}:");
    let end = ranges.split("}{").find_map(|range| range.strip_prefix(&start)?.parse::<u32>().ok());
    let (line, column) = (line.parse().ok()?, column.parse().ok()?);
    let length = end.map_or(0, |end| end.saturating_sub(column));
    Some(Location::new(tree.printed_name(path), line).spanning(column, length))
}

/// Adds what clang leaves unsaid. It has no codes for these, so here its words become kinds.
fn explained(mut diagnostic: Diagnostic, tree: &Tree) -> Diagnostic {
    let message = &diagnostic.message;
    let (kind, remedy) = if message.contains("#include nested") {
        (
            Kind::Limit,
            "the limit is 200 levels: do headers include each other without guards?".to_owned(),
        )
    } else if message.contains("-Wnull-character") {
        (Kind::File, "is the file UTF-16? Save it as UTF-8".to_owned())
    } else if let Some((header, _)) = message.split_once(" file not found") {
        let includer = diagnostic.labels.first().map(|(place, _)| tree.path(&place.file));
        let package = PACKAGES.iter().find(|(prefix, _)| header.starts_with(prefix));
        let misspelled = misspelling(
            header.trim_matches('\''),
            includer.as_deref().and_then(Path::parent),
            tree,
        );
        (Kind::File, misspelled.or(package.map(|row| row.1.to_owned())).unwrap_or_default())
    } else {
        return diagnostic;
    };
    diagnostic.kind = kind;
    diagnostic.help(remedy)
}

/// The remedy for a header's name that only Windows would take.
fn misspelling(header: &str, beside: Option<&Path>, tree: &Tree) -> Option<String> {
    if header.contains('\\') {
        return Some(format!("write `/` between folders: `{}`", header.replace('\\', "/")));
    }
    let mut folders = beside.into_iter().chain(tree.includes().iter().map(PathBuf::as_path));
    let found = folders.find_map(|folder| files::in_any_case(folder, header))?;
    Some(format!("upper and lower case matter here: the file is `{found}`"))
}

/// The folders that clang's `-v` says it looks for headers in, and its log without that.
pub(super) fn search_path(log: &str) -> (Vec<String>, String) {
    let Some((listing, rest)) = log.split_once("End of search list.\n") else {
        return (Vec::new(), log.to_owned());
    };
    let (before, listing) = listing.split_once("clang -cc1 version").unwrap_or(("", listing));
    // Where those that are missing would stand is not said, so they come first.
    let folder = |line: &str| {
        let missing = line
            .strip_prefix("ignoring nonexistent directory \"")
            .map(|it| it.trim_end_matches('"'));
        missing.or(line.strip_prefix(' ')).map(str::to_owned)
    };
    (listing.lines().skip(1).filter_map(folder).collect(), [before, rest].concat())
}

pub(super) fn is_crash(log: &str) -> bool {
    log.contains("PLEASE submit a bug report") || log.contains("LLVM ERROR")
}

/// Describes a run that ended without an ordinary error. `subject` is blamed if no line is.
pub(super) fn crash(
    log: &str,
    status: ExitStatus,
    is_out_of_time: bool,
    tree: &Tree,
    subject: &str,
) -> Diagnostic {
    // Its stack dump has lines such as "1.\ta.c:4:2 <Spelling=a.h:1:9>: current parser token".
    let frames = log.lines().filter_map(|line| Some(line.split_once(".\t")?.1));
    let mut places =
        frames.filter_map(|frame| frame.split(": ").next()?.split(" <Spelling=").next());
    let place = places.find_map(|place| location(place, tree));
    let (gibibytes, seconds) = (limits::COMPILER_BYTES >> 30, limits::COMPILER_SECONDS);
    let cause = log.lines().find(|line| !line.trim().is_empty()).unwrap_or("it gave no reason");
    let error = if log.contains("out of memory") || log.contains("bad_alloc") {
        Diagnostic::of(
            Kind::Limit,
            format!("clang has reached its limit of {gibibytes} GiB of memory"),
        )
        .help("is there a macro whose size doubles again and again?")
    } else {
        let kind = if is_out_of_time { Kind::Limit } else { Kind::Tool };
        Diagnostic::of(kind, format!("clang stopped ({status}): {cause}"))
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
