//! The texts that a driver compiles: the user's own, unpreprocessed, with checks of each layout.

use super::file::File;
use crate::build::Build;
use crate::clang::line_directive;
use crate::clang::symbols::Role;
use crate::files;
use crate::trace::Trace;
use port_model::{Diagnostic, Kind, Number, Scalar};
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
    directives: &str,
    trace: &mut Trace,
) -> Result<Texts, Diagnostic> {
    let mut embedder = Embedder {
        build,
        headers: Vec::new(),
        indices: HashMap::new(),
        reached: BTreeSet::new(),
        absent: BTreeSet::new(),
        computed: BTreeSet::new(),
    };
    let mut texts = Texts::default();
    let owners = owners(files);
    for (index, (source, file)) in build.sources.iter().zip(files).enumerate() {
        let text = [
            prelude(build, file, index, &owners),
            directives.to_owned(),
            embedder.text(source)?,
            checks(file),
        ];
        texts.sources.push(format!("source_{index}.cl"));
        texts.parts.insert(format!("source_{index}.cl"), files::exact_bytes(&text.concat()));
    }
    embedder.add_headers(&mut texts)?;

    // Only the preprocessor knows what `#include MACRO` names, so offer each file that clang read
    // under every name that could find it.
    let read = Vec::from_iter(trace.files.iter().filter(|name| Path::new(name).is_relative()));
    if !embedder.computed.is_empty() {
        read.iter().for_each(|name| _ = embedder.embed(name));
        embedder.add_headers(&mut texts)?;
    }
    for (spelling, header) in embedder.offers(&read)? {
        texts.add_header(spelling.to_owned(), format!("#include \"{}\"\n", embedder.embed(header)));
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
            self.parts.insert(name, files::exact_bytes(&text));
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
    /// The real paths of those that some file names without a macro.
    reached: BTreeSet<PathBuf>,
    /// The places that were searched in vain.
    absent: BTreeSet<String>,
    /// The folders of the files in which an `#include` takes its name from a macro.
    computed: BTreeSet<String>,
}

impl Embedder<'_> {
    /// Adds the headers met so far, and those that they include.
    fn add_headers(&mut self, texts: &mut Texts) -> Result<(), Diagnostic> {
        while let Some(header) = self.headers.get(texts.headers.len()).cloned() {
            texts.add_header(flat_name(texts.headers.len()), self.text(&header)?);
        }
        Ok(())
    }

    /// A file under its own name and line numbers, with its includes redirected.
    fn text(&mut self, name: &str) -> Result<String, Diagnostic> {
        let mut text = line_directive(name);
        for line in files::exact_text(&self.build.read(name)?).lines() {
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
        if !operand.starts_with(['"', '<']) {
            self.computed.insert(folder_of(includer).to_owned());
        }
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
                let header = tree.name(&path);
                self.reached.insert(self.real_path(&header));
                return Some((header, after));
            }
            self.absent.insert(tree.name(&path));
        }
        None
    }

    /// The name under which a driver finds `header`.
    fn embed(&mut self, header: &str) -> String {
        flat_name(*self.indices.entry(self.real_path(header)).or_insert_with(|| {
            self.headers.push(header.to_owned());
            self.headers.len() - 1
        }))
    }

    /// `#pragma once` must see one file, however it was reached.
    fn real_path(&self, name: &str) -> PathBuf {
        let path = self.build.tree.path(name);
        path.canonicalize().unwrap_or(path)
    }

    /// Each name that a macro could give, with its file among those `read`.
    /// Fails unless a driver is sure to get the headers that no plain `#include` reaches.
    fn offers<'n>(&self, read: &[&'n String]) -> Result<BTreeMap<&'n str, &'n String>, Diagnostic> {
        let remedy = "`#include` it by a plain name, from a folder that `.include(..)` adds";
        let is_unreached = |name: &&String| {
            !self.build.sources.contains(name) && !self.reached.contains(&self.real_path(name))
        };
        let unreached: Vec<&String> = read.iter().copied().filter(is_unreached).collect();
        let mut offers = BTreeMap::new();
        let searched = self.build.includes.iter().filter(|_| !self.computed.is_empty());
        for folder in self.computed.iter().chain(searched) {
            for &header in read {
                let Some(spelling) = spelling(header, folder) else { continue };
                let first = *offers.entry(spelling).or_insert(header);
                if self.real_path(first) != self.real_path(header)
                    && (unreached.contains(&first) || unreached.contains(&header))
                {
                    let [first, header] = [first, header].map(|it| self.build.tree.display(it));
                    return Err(Diagnostic::of(Kind::Unsupported, format!(
                        "a driver could not tell `{first}` from `{header}` where a macro names `{spelling}`"
                    ))
                    .help(format!("rename one, or {remedy}")));
                }
            }
        }
        let offered = Vec::from_iter(offers.values().map(|header| self.real_path(header)));
        match unreached.iter().find(|header| !offered.contains(&self.real_path(header))) {
            None => Ok(offers),
            Some(header) => {
                let header = self.build.tree.display(header);
                Err(Diagnostic::of(
                    Kind::Unsupported,
                    format!("a driver would not find `{header}`"),
                )
                .help(remedy))
            }
        }
    }
}

/// The name that finds `header` in `folder`, if it lies below that.
fn spelling<'n>(header: &'n str, folder: &str) -> Option<&'n str> {
    Path::new(header).strip_prefix(folder).ok()?.to_str().filter(|name| !name.contains(".."))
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

/// Declarations that do not compile if the device lays a shared type out differently, or gives
/// a constant another value.
fn checks(file: &File) -> String {
    let mut text = line_directive("Port's check that the device's types match the generated Rust");
    let facts = BTreeMap::from_iter(file.reflection.facts.iter().cloned());
    for (index, (fact, value)) in facts.into_iter().enumerate() {
        // A driver's log may quote only the name.
        let words = fact.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        let subject = words.collect::<Vec<_>>().join("_");
        let name = format!("port_layout_{index}_needs_{subject}_to_be_{value}");
        let _ = writeln!(text, "typedef char {name}[{fact} == {value} ? 1 : -1];");
    }
    for (index, constant) in file.reflection.constants.iter().enumerate() {
        let (name, Some(value)) = (&constant.name, integer(constant.value)) else { continue };
        let is_macro = file.reflection.macros.contains(name);
        let (start, end) =
            if is_macro { (format!("#ifdef {name}\n"), "#endif\n") } else { (String::new(), "") };
        let check =
            format!("port_constant_{index}_needs_{name}_to_be_{value}").replace('-', "minus_");
        // Unlike an array's length, an enum takes whatever the compiler can work out.
        let is_same = format!("(ulong)({name}) == {}UL", value as u64);
        let same =
            format!("enum {{ port_same_{index} = __builtin_constant_p({name}) ? {is_same} : 1 }};");
        let _ =
            write!(text, "{start}{same}\ntypedef char {check}[port_same_{index} ? 1 : -1];\n{end}");
    }
    file.prototypes.iter().fold(text, |text, prototype| text + prototype + "\n")
}

fn integer(Number { scalar, bits }: Number) -> Option<i128> {
    let spare = 64 - 8 * scalar.size();
    match scalar {
        Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => {
            Some(((bits << spare).cast_signed() >> spare).into())
        }
        Scalar::U8 | Scalar::U16 | Scalar::U32 | Scalar::U64 | Scalar::Bool => Some(bits.into()),
        _ => None,
    }
}
