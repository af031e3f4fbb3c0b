//! The size of a compute shader's group, which SPIR-V can give in three ways.

use super::instruction::{Id, Instruction, Operand};
use super::module::Module;
use rspirv::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op};

/// Gives each size as a `LocalSize`. A `WorkgroupSize` constant overrides that of every entry point
/// in its module, so after a link it would reach those of other modules too.
pub(super) fn settle_group_sizes(module: &mut Module) -> Result<(), String> {
    let is_size = |global: &&Instruction| {
        module.decoration(global.id, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
    };
    let overriding = module.globals().find(is_size).cloned();
    let is = |mode: &Instruction, kind: ExecutionMode| mode.word(1) == kind as u32;
    let mut entries = std::mem::take(&mut module.entry_points);
    for entry in &mut entries {
        let by_id = entry.modes.iter().find(|mode| is(mode, ExecutionMode::LocalSizeId));
        let axes: [Id; 3] = match (&overriding, by_id) {
            (Some(size), _) if entry.model == ExecutionModel::GLCompute as u32 => {
                [0, 1, 2].map(|axis| size.word(axis))
            }
            (_, Some(mode)) => [2, 3, 4].map(|axis| mode.word(axis)),
            _ => continue,
        };
        let [Some(x), Some(y), Some(z)] = axes.map(|axis| module.constant(axis)) else {
            return Err(format!(
                "Port takes no specialisation constant as the group size of `{}`",
                entry.name
            ));
        };
        entry.modes.retain(|mode| {
            !is(mode, ExecutionMode::LocalSize) && !is(mode, ExecutionMode::LocalSizeId)
        });
        let size = [ExecutionMode::LocalSize as u32, x, y, z].map(Operand::Literal);
        let operands = [Operand::Id(entry.function)].into_iter().chain(size);
        entry.modes.push(Instruction::new(Op::ExecutionMode, 0, 0, operands));
    }
    module.entry_points = entries;
    overriding.into_iter().for_each(|size| module.undecorate(size.id, Decoration::BuiltIn));
    Ok(())
}
