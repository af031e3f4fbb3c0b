//! Edits that work line by line: linkage, attributes, and guards against traps.

use super::ir::{Instruction, Module, Type, symbol};
use crate::syntax;
use std::collections::{HashMap, HashSet};
use std::fmt::Write;

/// Put before every symbol that a kernel defines, so that none is taken for the C library's.
const PREFIX: &str = "kernel.";
/// Put before the C library's functions until no symbol of the kernel is left to clash with them.
const LIBM: &str = "@__port_libm_";
const LOCAL_SPACE: &str = "addrspace(3) global ";

/// The symbol of the kernel's function `name`, without its `@`.
pub(super) fn internal_name(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._".contains(&byte);
    if name.bytes().all(is_plain) {
        format!("{PREFIX}{name}")
    } else {
        format!("\"{PREFIX}{}\"", syntax::escape(name))
    }
}

/// One source file: its `inline` functions become its own, and its divisions cannot trap.
pub fn unit(text: &str) -> String {
    let mut unit = String::with_capacity(text.len());
    for (number, line) in text.lines().enumerate() {
        let guarded = line
            .strip_prefix("  ")
            .and_then(|line| guard_division(&Instruction::parse(line), number));
        match (guarded, line.strip_prefix("define available_externally ")) {
            (Some(lines), _) => unit += &lines,
            (_, Some(rest)) => {
                unit.extend(["define internal ", rest.trim_start_matches("dso_local ")])
            }
            _ => unit += line,
        }
        unit.push('\n');
    }
    unit
}

/// Divides by one where the CPU would trap. OpenCL leaves the result open, but allows no trap.
fn guard_division(instruction: &Instruction, id: usize) -> Option<String> {
    let operands = instruction.is_division().then(|| instruction.operands())?;
    let ([dividend, divisor], result) = (operands.as_array()?, instruction.result.as_ref()?);
    if divisor.integer().is_some_and(|it| it != 0 && it != -1) {
        return None;
    }
    let (ty, Type::Integer(bits)) = (&divisor.ty, divisor.ty.lanes().1) else { return None };
    let flags =
        if let Type::Vector(count, _) = ty { format!("<{count} x i1>") } else { "i1".into() };
    let (g, mut lines) = (format!("%guard{id}"), String::new());
    _ = writeln!(lines, "  {g}.a = freeze {dividend}\n  {g}.b = freeze {divisor}");
    _ = writeln!(lines, "  {g}.zero = icmp eq {ty} {g}.b, zeroinitializer");
    let mut traps = format!("{g}.zero");
    if instruction.opcode().starts_with('s') {
        let (lowest, minus_one) =
            (ty.splat(&(i128::MIN >> (128 - bits.min(&128))).to_string()), ty.splat("-1"));
        _ = writeln!(
            lines,
            "  {g}.low = icmp eq {ty} {g}.a, {lowest}\n  {g}.minus = icmp eq {ty} {g}.b, {minus_one}"
        );
        _ = writeln!(
            lines,
            "  {g}.over = and {flags} {g}.low, {g}.minus\n  {g}.traps = or {flags} {g}.zero, {g}.over"
        );
        traps = format!("{g}.traps");
    }
    _ = writeln!(lines, "  {g} = select {flags} {traps}, {ty} {}, {ty} {g}.b", ty.splat("1"));
    let metadata = instruction.text.find(", !").map_or("", |at| &instruction.text[at..]);
    Some(format!("{lines}  {result} = {} {ty} {g}.a, {g}{metadata}", instruction.prefix()))
}

/// The linked program, ready to be inlined into its `kernels`.
pub fn program(text: &str, kernels: &[&str]) -> String {
    let is_definition = |line: &&str| line.starts_with("define ") || line.starts_with('@');
    let symbols = text.lines().filter(is_definition).filter_map(symbol);
    let own: HashSet<_> = symbols.filter(|name| !name.starts_with("@llvm.")).collect();
    let kernels: HashSet<_> =
        kernels.iter().map(|name| format!("@{}", internal_name(name))).collect();
    let prefixed = |name: &str| match name.strip_prefix("@\"") {
        _ if name == "@printf" && !own.contains(name) => Some("@__port_printf".to_owned()),
        _ if !own.contains(name) => None,
        Some(quoted) => Some(format!("@\"{PREFIX}{quoted}")),
        None => Some(format!("@{PREFIX}{}", &name[1..])),
    };

    let mut program = String::with_capacity(text.len());
    for line in text.lines().filter(|line| !line.starts_with("@llvm.")) {
        let mut line = syntax::rename(line, '@', prefixed);
        if !line.starts_with(['@', '!']) {
            line = line
                .replace(" spir_func ", " ")
                .replace(" spir_kernel ", " ")
                .replace("target(\"spirv.Event\")", "ptr");
        }
        if line.starts_with("attributes ") {
            line = line.replace(" noinline", " nounwind").replace(" optnone", "");
        } else if line.starts_with("define ") {
            let is_kernel = symbol(&line).is_some_and(|name| kernels.contains(name));
            line = inlinable(&line, is_kernel).unwrap_or(line);
        } else if line.starts_with('@') {
            line = variable(&line).unwrap_or(line);
        }
        program.extend([&without_address_space(line), "\n"]);
    }
    program
}

/// `line` without the address space in a variable's location, which gdb cannot read.
fn without_address_space(mut line: String) -> String {
    const LAST: &str = "DW_OP_swap, DW_OP_xderef";
    if let Some(last) = line.find(LAST)
        && let Some(start) = line[..last].rfind("DW_OP_constu")
    {
        let end = line.len() - line[last + LAST.len()..].trim_start_matches(", ").len();
        let start = if line[end..].starts_with(')') {
            line[..start].trim_end_matches(", ").len()
        } else {
            start
        };
        line.replace_range(start..end, "");
    }
    line
}

/// `rest` without the words that say who can see a symbol.
fn without_linkage(rest: &str) -> &str {
    let words = [
        "internal ",
        "private ",
        "weak ",
        "weak_odr ",
        "linkonce_odr ",
        "common ",
        "dso_local ",
        "hidden ",
        "protected ",
    ];
    words.into_iter().fold(rest, |rest, word| rest.trim_start_matches(word))
}

fn inlinable(header: &str, is_kernel: bool) -> Option<String> {
    let linkage = if is_kernel { "" } else { "internal " };
    let (before, attributes) = without_linkage(header.strip_prefix("define ")?).split_once(" #")?;
    Some(format!("define {linkage}{before} alwaysinline #{attributes}"))
}

fn variable(line: &str) -> Option<String> {
    let (name, rest) = line.split_once(" = ").filter(|(_, rest)| !rest.starts_with("external "))?;
    let rest = without_linkage(rest);
    let Some((_, local)) = rest.split_once(LOCAL_SPACE).filter(|(before, _)| !before.contains('"'))
    else {
        return Some(format!("{name} = internal {rest}"));
    };
    // As a mere declaration, the optimiser must assume that a barrier changes it.
    let (ty, rest) = local.split_once(" undef").or_else(|| local.split_once(" poison"))?;
    let align = syntax::split(rest).find(|part| part.starts_with("align ")).unwrap_or("align 128");
    Some(format!("{name} = external {LOCAL_SPACE}{ty}, {align}"))
}

/// The size and the alignment of each `local` variable, by its symbol.
pub(super) type LocalVariables = HashMap<String, (u64, u64)>;

/// Takes the local variables out of `module`: every step will find them in its group's memory.
pub(super) fn take_local_variables(module: &mut Module) -> LocalVariables {
    let layout = |line: &str| {
        let (name, rest) = line.split_once(" = external ").filter(|_| line.starts_with('@'))?;
        let (_, declaration) = rest.split_once(LOCAL_SPACE)?;
        let size = module.types.size(&Type::parse(declaration)?.0);
        Some((name.to_owned(), (size, Instruction::parse(declaration).alignment())))
    };
    let mut variables = LocalVariables::new();
    module.lines.retain(|line| layout(line).map(|local| variables.extend([local])).is_none());
    variables
}

/// The module for the target that clang is given.
pub(super) fn for_host(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.starts_with("target "));
    lines
        .map(|line| {
            syntax::rename(line, '@', |name| Some(format!("@{}", name.strip_prefix(LIBM)?))) + "\n"
        })
        .collect()
}
