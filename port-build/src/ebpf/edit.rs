//! Changes to a file's IR before it is linked.

use crate::clang::ir::Module;
use serde::{Deserialize, Serialize};

/// Replaces one line's worth of IR.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Edit {
    /// The end of a line: a symbol's whole first line, or a node's text.
    pub(super) old: String,
    pub(super) new: String,
    /// Whether only Port's loader needs it, and `OBJECT` does not.
    pub(super) loader_only: bool,
}

/// Describes `_Atomic` types as `volatile`. BTF has no such qualifier, and old clang writes `void`.
pub(super) fn atomic_types<'a>(module: &'a Module<'a>) -> impl Iterator<Item = Edit> {
    module.nodes("DIDerivedType").filter(|node| node.tag() == "atomic_type").map(|node| Edit {
        old: node.text.to_owned(),
        new: node.text.replacen("DW_TAG_atomic_type", "DW_TAG_volatile_type", 1),
        loader_only: false,
    })
}

/// `ir` with the edits that apply. Of several to one line, the last is made.
pub(super) fn apply(ir: &str, edits: &[Edit], for_loader: bool) -> String {
    let edits = edits.iter().filter(|edit| for_loader || !edit.loader_only);
    let by_text: std::collections::HashMap<&str, &str> =
        edits.map(|edit| (edit.old.as_str(), edit.new.as_str())).collect();
    let mut edited = String::with_capacity(ir.len());
    for line in ir.lines() {
        let start = line.find(" = !").filter(|_| line.starts_with('!')).map_or(0, |at| at + 3);
        let (label, text) = line.split_at(start);
        edited.extend([label, by_text.get(text).unwrap_or(&text), "\n"]);
    }
    edited
}
