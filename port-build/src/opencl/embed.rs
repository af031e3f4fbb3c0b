//! The texts that a driver compiles: the user's own, unpreprocessed, with checks of each layout.

use super::File;
use crate::build::Build;
use crate::clang::line_directive;
use crate::clang::symbols::Role;
use crate::files;
use crate::trace::Trace;
use port_model::Diagnostic;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::path::{Path, PathBuf};

/// Everything that a driver needs, with no file system behind it.
#[derive(Default)]
pub(super) struct Texts {
    pub(super) sources: Vec<String>,
    pub(super) headers: Vec<String>,
    pub(super) parts: BTreeMap<String, Vec<u8>>,
}

pub(super) fn texts(
    build: &Build<'_>,
    files: &[File],
    trace: &mut Trace,
) -> Result<Texts, Diagnostic> {
    let mut embedder = Embedder {
        build,
        headers: Vec::new(),
        indices: HashMap::new(),
        absent: BTreeSet::new(),
        computed: false,
    };
    let mut texts = Texts::default();
    let owners = owners(files);
    for (index, (source, file)) in build.sources.iter().zip(files).enumerate() {
        let text = [prelude(build, file, index, &owners), embedder.text(source)?, checks(file)];
        texts.sources.push(format!("source_{index}.cl"));
        texts.parts.insert(format!("source_{index}.cl"), text.concat().into_bytes());
    }
    let mut done = 0;
    let mut unreached = trace.files.iter().filter(|name| Path::new(name).is_relative());
    loop {
        while let Some(header) = embedder.headers.get(done).cloned() {
            texts.add_header(flat_name(done), embedder.text(&header)?);
            done += 1;
        }
        // Only the preprocessor knows what `#include MACRO` names, so offer each header under
        // every name that could find it.
        let Some(header) = unreached.next().filter(|_| embedder.computed) else { break };
        for spelling in embedder.spellings(header, trace) {
            texts.add_header(spelling, format!("#include \"{}\"\n", embedder.embed(header)));
        }
    }
    // Some lie in branches that only a driver takes.
    trace.files.extend(embedder.headers);
    trace.absent.extend(embedder.absent);
    Ok(texts)
}

impl Texts {
    fn add_header(&mut self, name: String, text: String) {
        if !self.parts.contains_key(&name) {
            self.headers.push(name.clone());
            self.parts.insert(name, text.into_bytes());
        }
    }
}

/// Drivers differ in how they resolve folders and `..`, so headers get plain names.
fn flat_name(index: usize) -> String {
    format!("port_header_{index}.h")
}

struct Embedder<'a> {
    build: &'a Build<'a>,
    /// The portable names of the headers met so far.
    headers: Vec<String>,
    /// The index of each, by its real path.
    indices: HashMap<PathBuf, usize>,
    /// The places that were searched in vain.
    absent: BTreeSet<String>,
    /// Whether any `#include` takes its name from a macro.
    computed: bool,
}

impl Embedder<'_> {
    /// A file under its own name and line numbers, with its includes redirected.
    fn text(&mut self, name: &str) -> Result<String, Diagnostic> {
        let mut text = line_directive(name);
        for line in files::text(&self.build.read(name)?).lines() {
            text += &self.redirect(name, line).unwrap_or_else(|| self.answer_queries(name, line));
            text.push('\n');
        }
        // The blank line ends a last line that is continued.
        Ok(text + "\n")
    }

    fn redirect(&mut self, includer: &str, line: &str) -> Option<String> {
        let (before, directive) = line.split_once('#')?;
        let operand = directive.trim_start().strip_prefix("include")?.trim_start();
        if !before.trim().is_empty() && !before.trim_end().ends_with("*/") {
            return None;
        }
        self.computed |= !operand.starts_with(['"', '<']);
        let (header, after) = self.find(includer, operand)?;
        Some(format!("{before}#include \"{}\"{after}", self.embed(&header)))
    }

    /// `line` with each `__has_include` of an existing header as 1: a driver has no such file.
    fn answer_queries(&mut self, includer: &str, line: &str) -> String {
        let mut pieces = line.split("__has_include");
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |text, piece| {
            let operand = piece.trim_start().strip_prefix('(').map(str::trim_start);
            match operand.and_then(|operand| self.find(includer, operand)) {
                Some((_, after)) => format!("{text}(1{after}"),
                None => format!("{text}__has_include{piece}"),
            }
        })
    }

    /// The header that `operand` starts by naming, and the text after that.
    fn find<'t>(&mut self, includer: &str, operand: &'t str) -> Option<(String, &'t str)> {
        let (beside, close) = match operand.chars().next()? {
            '"' => (Some(folder_of(includer)), '"'),
            '<' => (None, '>'),
            _ => return None,
        };
        let (spelling, after) = operand[1..].split_once(close)?;
        let tree = &self.build.tree;
        let folders = beside.into_iter().chain(self.build.includes.iter().map(String::as_str));
        for path in folders.map(|folder| tree.path(folder).join(spelling)) {
            if path.is_file() {
                return Some((tree.name(&path), after));
            }
            self.absent.insert(tree.name(&path));
        }
        None
    }

    /// The name under which a driver finds `header`.
    fn embed(&mut self, header: &str) -> String {
        // `#pragma once` must see one file, however it was reached.
        let path = self.build.tree.path(header);
        flat_name(*self.indices.entry(path.canonicalize().unwrap_or(path)).or_insert_with(|| {
            self.headers.push(header.to_owned());
            self.headers.len() - 1
        }))
    }

    fn spellings(&self, header: &str, trace: &Trace) -> Vec<String> {
        let beside = trace.files.iter().map(|name| folder_of(name));
        let folders = beside.chain(self.build.includes.iter().map(String::as_str));
        let spellings = folders.filter_map(|folder| Path::new(header).strip_prefix(folder).ok());
        let inside = spellings.filter_map(Path::to_str).filter(|spelling| !spelling.contains(".."));
        inside.map(str::to_owned).collect()
    }
}

/// A file's folder, with its closing `/` unless it is the base.
fn folder_of(name: &str) -> &str {
    &name[..name.rfind('/').map_or(0, |slash| slash + 1)]
}

/// The file whose definition of each symbol the others see.
fn owners(files: &[File]) -> HashMap<&str, (Role, usize)> {
    let mut owners = HashMap::new();
    for (index, file) in files.iter().enumerate() {
        for symbol in &file.symbols {
            let owner = owners.entry(symbol.name.as_str()).or_insert((symbol.role, index));
            *owner = (*owner).min((symbol.role, index));
        }
    }
    owners
}

fn prelude(
    build: &Build<'_>,
    file: &File,
    index: usize,
    owners: &HashMap<&str, (Role, usize)>,
) -> String {
    // Macros go in the text: drivers split their option string in ways of their own.
    let mut text = String::new();
    for (name, value) in &build.kernel.defines {
        let _ = writeln!(text, "#define {name} {value}");
    }
    for name in build.kernel.flags.iter().filter_map(|flag| flag.strip_prefix("-U")) {
        let _ = writeln!(text, "#undef {name}");
    }
    // Drivers disagree on whether `inline` defines a function, so make it an ordinary one,
    // under a name of its own in all files but one.
    let inline = file.symbols.iter().filter(|symbol| symbol.role == Role::Inline);
    if inline.clone().next().is_some() {
        text += "#undef inline\n#define inline\n#define __inline\n#define __inline__\n";
    }
    for symbol in inline.filter(|symbol| owners[symbol.name.as_str()].1 != index) {
        let name = &symbol.source_name;
        let _ = writeln!(text, "#define {name} {name}_in_file_{index}");
    }
    text
}

/// Declarations that do not compile if the device lays a shared type out differently.
fn checks(file: &File) -> String {
    let mut text = line_directive("Port's check that the device's types match the generated Rust");
    for (index, (fact, value)) in file.reflection.facts.iter().enumerate() {
        // A driver's log may quote only the name.
        let words = fact.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let subject = words.collect::<Vec<_>>().join("_");
        let name = format!("port_layout_{index}_needs_{subject}_to_be_{value}");
        let _ = writeln!(text, "typedef char {name}[{fact} == {value} ? 1 : -1];");
    }
    file.prototypes.iter().fold(text, |text, prototype| text + prototype + "\n")
}
