//! Metadata, which no pass looks into.

/// `text` without the address space in a variable's location, which gdb cannot read.
pub(super) fn without_address_space(text: &str) -> String {
    const LAST: &str = "DW_OP_swap, DW_OP_xderef";
    let Some((before, after)) = text.split_once(LAST) else { return text.to_owned() };
    let Some((before, _)) = before.rsplit_once("DW_OP_constu") else { return text.to_owned() };
    match after.strip_prefix(", ") {
        Some(after) => [before, after].concat(),
        None => [before.trim_end_matches(", "), after].concat(),
    }
}

/// A variable's location, given the `expression` that held while its address was not behind a pointer.
pub(in crate::cpu) fn dereferenced(expression: &str) -> String {
    expression.replace("!DIExpression(", "!DIExpression(DW_OP_deref, ").replace(", )", ")")
}
