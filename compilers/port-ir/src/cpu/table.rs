//! What the runtime finds a kernel's code by. `port-rt` has the same structs in `cpu/program.rs`.

use super::group::Kernel;
use super::ir::Module;
use super::level::{LEVELS, Level};
use crate::syntax;

/// Changes whenever the runtime and the code must agree on something new.
const VERSION: u64 = 1;
const ENTRY: &str = "{ ptr, ptr, i64, i64, i64 }";

/// Adds the entries for `level`, and to the first of `levels` the table that leads to all.
pub(super) fn add(
    module: &mut Module,
    symbol: &str,
    kernels: &[Kernel],
    level: &Level,
    levels: &[Level],
) {
    let count = kernels.len();
    let mut entries = Vec::new();
    for Kernel { name, id, local_size, group_size, item_size, .. } in kernels {
        let (size, name) = (name.len() + 1, syntax::escape(name));
        module.lines.push(format!("@{id}.name = private constant [{size} x i8] c\"{name}\\00\""));
        entries.push(format!("{ENTRY} {{ ptr @{id}.name, ptr @{id}, i64 {local_size}, i64 {group_size}, i64 {item_size} }}"));
    }
    module.lines.push(format!(
        "@{symbol}_{} = hidden constant [{count} x {ENTRY}] [{}]",
        level.name,
        entries.join(", ")
    ));
    if level.name != levels[0].name {
        return;
    }
    for other in &levels[1..] {
        module.lines.push(format!(
            "@{symbol}_{} = external hidden constant [{count} x {ENTRY}]",
            other.name
        ));
    }
    let pointer = |index| format!("ptr @{symbol}_{}", levels.get(index).unwrap_or(level).name);
    let pointers = (0..LEVELS.len()).map(pointer).collect::<Vec<_>>().join(", ");
    let list = format!("[{} x ptr]", LEVELS.len());
    module.lines.push(format!("@{symbol} = constant {{ i64, i64, {list} }} {{ i64 {VERSION}, i64 {count}, {list} [{pointers}] }}"));
}
