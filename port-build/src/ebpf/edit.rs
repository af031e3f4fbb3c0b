//! Changes to a file's IR before it is linked.

use crate::clang::ir::syntax;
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

/// `text` with the symbol `old` called `new`. Strings are left alone.
pub(super) fn rename(text: &str, old: &str, new: &str) -> String {
    let mut renamed = String::with_capacity(text.len());
    for (index, piece) in text.split_inclusive('"').enumerate() {
        let mut mentions = piece.split('@');
        renamed.extend(mentions.next());
        for mention in mentions {
            let is_old = index % 2 == 0 && syntax::symbol_name(mention) == old;
            let (name, rest) = if is_old { (new, &mention[old.len()..]) } else { ("", mention) };
            renamed.extend(["@", name, rest]);
        }
    }
    renamed
}

#[cfg(test)]
mod tests {
    #[test]
    fn renaming_takes_whole_symbols_outside_strings() {
        let renamed = super::rename(r#"@n = c"@n", @n2, @n.1, (@n)"#, "n", "n_a");
        assert_eq!(renamed, r#"@n_a = c"@n", @n2, @n.1, (@n_a)"#);
    }
}
