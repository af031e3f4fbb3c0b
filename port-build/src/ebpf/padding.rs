//! Zeroes the padding of compound literals, as in `&(struct key){..}`. Clang does so only for
//! named variables.

use super::dialect;
use crate::clang::ir::syntax;
use crate::clang::{self, Unit};
use crate::error::Outcome;
use crate::files;
use crate::trace::Trace;

/// The flags for optimised code in which a literal can be told by its name.
pub(super) const OPTIMISED: &[&str] = &["-O2", "-fno-discard-value-names"];

const MEMSET: &str = "@llvm.memset.p0i8.i64";

/// The name and type of the compound literal that a line gives stack memory, if it does.
fn literal(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = line.trim_start().split_once(" = alloca ")?;
    Some((name, syntax::split(rest).next()?)).filter(|_| name.starts_with("%.compoundliteral"))
}

/// `optimised`, or the file compiled anew if a literal has stayed in memory there.
pub(super) fn zero_literals(unit: &Unit<'_>, optimised: String) -> Outcome<String> {
    if !optimised
        .lines()
        .take_while(|line| !line.starts_with('!'))
        .any(|line| literal(line).is_some())
    {
        return Ok(optimised);
    }
    let flags = [OPTIMISED, &["-Xclang", "-disable-llvm-passes"]].concat();
    let plain = unit.compile(&flags, &mut Trace::default())?;
    let scratch = unit.build.scratch()?;
    let path = scratch.0.join("zeroed.ll");
    files::write(&path, with_zeroed_literals(&plain).as_bytes())?;

    let mut command = unit.clang.command(&unit.build.tree);
    command.args(dialect::machine(&unit.build.target)).arg("-O2").args(&unit.build.kernel.flags);
    command.args(["-S", "-emit-llvm"]).arg(&path);
    let ir = clang::run(&mut command, &unit.build.tree, unit.source, &mut Trace::default())?;
    // The first line names the scratch file.
    Ok(files::text(&ir).lines().skip(1).flat_map(|line| [line, "\n"]).collect())
}

/// Every version of LLVM reads typed pointers, so the new lines have those.
fn with_zeroed_literals(ir: &str) -> String {
    let mut zeroed = String::with_capacity(ir.len());
    for line in ir.lines() {
        zeroed.extend([line, "\n"]);
        if let Some((name, ty)) = literal(line).filter(|(_, ty)| *ty != "ptr") {
            let size = format!("ptrtoint ({ty}* getelementptr ({ty}, {ty}* null, i32 1) to i64)");
            zeroed += &format!("  {name}.bytes = bitcast {ty}* {name} to i8*\n");
            zeroed +=
                &format!("  call void {MEMSET}(i8* {name}.bytes, i8 0, i64 {size}, i1 false)\n");
        }
    }
    if !ir.contains(MEMSET) {
        zeroed += &format!("declare void {MEMSET}(i8*, i8, i64, i1)\n");
    }
    zeroed
}
