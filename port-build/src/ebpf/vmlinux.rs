//! Precompiles `vmlinux.h`. Parsing it is most of clang's time, and each file takes several runs.

use super::dialect;
use crate::cache;
use crate::clang::{self, Unit};
use crate::error::Outcome;
use crate::files::{self, Scratch};
use crate::trace::Trace;
use std::path::Path;

const NAME: &str = "vmlinux.h";

/// A unit's dialect, with the precompiled header if the file can have one.
pub(super) struct Precompiled {
    pub(super) dialect: Vec<String>,
    pub(super) is_in_use: bool,
    _scratch: Scratch,
}

impl Precompiled {
    pub(super) fn new(unit: &Unit<'_>, trace: &mut Trace) -> Outcome<Self> {
        let (mut dialect, scratch) = (unit.dialect.to_vec(), unit.build.scratch()?);
        let path = scratch.0.join("vmlinux.pch");
        if let Some(text) = path.to_str()
            && let Some(bytes) = find(unit).and_then(|name| precompile(unit, &name, trace))
        {
            files::write(&path, &bytes)?;
            dialect.extend(["-include-pch", text].map(String::from));
        }
        Ok(Self { is_in_use: dialect.len() > unit.dialect.len(), dialect, _scratch: scratch })
    }
}

/// Whether the header surely needs [`dialect::KERNEL_EXTENSIONS`]. To learn that from clang's
/// warnings would take one more precompilation.
pub(super) fn embeds_structs(unit: &Unit<'_>) -> bool {
    let Some(name) = find(unit) else { return false };
    let key = cache::key(&(NAME, "embeds", &name));
    let answer = unit.build.memoized(key, &mut Trace::default(), |trace| {
        trace.files.insert(name.clone());
        let header = unit.build.read(&name)?;
        let embeds = |line: &str| {
            line.starts_with("\tstruct ")
                && line.strip_suffix(';').is_some_and(dialect::is_nameless)
        };
        Ok(vec![u8::from(files::text(&header).lines().any(embeds))])
    });
    answer.is_ok_and(|bytes| bytes == [1])
}

/// The portable name of the header, if to read it before the file changes nothing.
fn find(unit: &Unit<'_>) -> Option<String> {
    let (build, tree) = (unit.build, &unit.build.tree);
    // Clang describes no unused type of a precompiled header, and a flag could move the search.
    let is_plain =
        |flag: &String| ["-W", "-D", "-mcpu=", "-std="].iter().any(|it| flag.starts_with(it));
    if !build.kernel.exported_types.is_empty() || !build.kernel.flags.iter().all(is_plain) {
        return None;
    }
    let source = build.read(unit.source).ok()?;
    let beside = match first_line(&files::text(&source))?.strip_prefix("#include")?.trim() {
        "\"vmlinux.h\"" => tree.path(unit.source).parent().map(Path::to_owned),
        "<vmlinux.h>" => None,
        _ => return None,
    };
    let folders = beside.into_iter().chain(build.includes.iter().map(|name| tree.path(name)));
    folders.map(|folder| folder.join(NAME)).find(|path| path.is_file()).map(|path| tree.name(&path))
}

/// The first line that is no comment.
fn first_line(mut text: &str) -> Option<&str> {
    loop {
        text = text.trim_start();
        text = match text.get(..2)? {
            "//" => text.split_once('\n').filter(|(line, _)| !line.trim_end().ends_with('\\'))?.1,
            "/*" => text[2..].split_once("*/")?.1,
            _ => return text.lines().next(),
        };
    }
}

/// None after an error too, which the file's own run then reports.
fn precompile(unit: &Unit<'_>, name: &str, trace: &mut Trace) -> Option<Vec<u8>> {
    let (build, tree) = (unit.build, &unit.build.tree);
    // The result holds the header's absolute path.
    let place = format!("{:?}", tree.path(name));
    let settings = (unit.dialect, &build.kernel.defines, &build.kernel.flags);
    let key = cache::key(&(NAME, unit.clang.identity(), settings, name, place));
    let mut own = Trace::default();
    let bytes = build.memoized(key, &mut own, |trace| {
        trace.files.insert(name.to_owned());
        // Its guard makes the file's own `#include` do nothing, and the cache knows of no other header.
        let header = build.read(name)?;
        let text = files::text(&header);
        let includes = text.split('#').any(|rest| rest.trim_start().starts_with("include"));
        if includes || first_line(&text) != Some("#ifndef __VMLINUX_H__") {
            return Ok(Vec::new());
        }
        let mut command = unit.command();
        command.arg("-O2");
        command.args(["-Xclang", "-fno-pch-timestamp", "-x", "c-header"]);
        clang::run(command.arg(tree.argument(name)), tree, name, trace)
    });
    let bytes = bytes.ok().filter(|bytes| !bytes.is_empty())?;
    trace.absorb(own);
    Some(bytes)
}
