//! Changes to a file's IR before it is linked.

use crate::clang::ir::Module;
use port_model::{Diagnostic, Kind};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// Replaces one line's worth of IR.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Edit {
    /// The end of a line: a symbol's whole first line, or a node's text.
    pub(super) old: String,
    pub(super) new: String,
}

/// Describes `_Atomic` types as `volatile`. BTF has no such qualifier, and old clang writes `void`.
pub(super) fn atomic_types<'a>(module: &'a Module<'a>) -> impl Iterator<Item = Edit> {
    module.nodes("DIDerivedType").filter(|node| node.tag() == "atomic_type").map(|node| Edit {
        old: node.text.to_owned(),
        new: node.text.replacen("DW_TAG_atomic_type", "DW_TAG_volatile_type", 1),
    })
}

/// Clang 14 gives a CO-RE relocation one variable, which it loads with two widths if a field is both
/// read and asked for its offset. It compiles that, but cannot read it back as text.
pub(super) fn mistyped_relocations(ir: &str) -> impl Iterator<Item = Edit> {
    ir.lines().take_while(|line| !line.starts_with('!')).filter_map(|line| {
        let (result, rest) = line.split_once(" = load ")?;
        let (types, rest) = rest.split_once("* @\"llvm.")?;
        let (loaded, declared) = types.split_once(", ").filter(|(loaded, declared)| loaded != declared)?;
        let (name, rest) = rest.split_once('"')?;
        let new = format!("{result} = load {loaded}, {loaded}* bitcast ({declared}* @\"llvm.{name}\" to {loaded}*){rest}");
        Some(Edit { old: line.to_owned(), new })
    })
}

/// `ir` with the edits made. One that matches no line is an error.
pub(super) fn apply(ir: &str, edits: &[Edit]) -> Result<String, Diagnostic> {
    let mut by_text: HashMap<&str, (&str, bool)> =
        edits.iter().map(|edit| (edit.old.as_str(), (edit.new.as_str(), false))).collect();
    let mut edited = String::with_capacity(ir.len());
    for line in ir.lines() {
        let start = line
            .find('=')
            .filter(|_| line.starts_with('!'))
            .map_or(0, |at| line.ceil_char_boundary(at + 2));
        let start =
            start + if line[start..].starts_with("distinct ") { "distinct ".len() } else { 0 };
        let (label, mut text) = line.split_at(start);
        if let Some((new, is_made)) = by_text.get_mut(text) {
            (text, *is_made) = (new, true);
        }
        edited.extend([label, text, "\n"]);
    }
    match by_text.into_iter().find(|(_, (_, is_made))| !is_made) {
        Some((old, _)) => {
            Err(Diagnostic::of(Kind::Invalid, format!("clang's IR lacks the line `{old}`")))
        }
        None => Ok(edited),
    }
}
