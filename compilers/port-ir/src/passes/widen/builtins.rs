//! Builtins have wide forms of their own, so they are only told which lanes are active.

use super::widener::{Obstacle, Result, Wide, Widener};
use crate::ir::builtins::{Builtin, Class};
use crate::ir::{Instruction, Type};

impl Widener<'_> {
    /// Operands that all lanes agree on stay scalars.
    pub(super) fn builtin(
        &mut self,
        scalar: &Instruction,
        builtin: &Builtin,
    ) -> Result<Option<Wide>> {
        let mut operands = Vec::new();
        for operand in &scalar.operands {
            operands.push(match self.value(operand) {
                Wide::Uniform(value) => value,
                Wide::Varying(..) if operands.len() < builtin.uniform_inputs() => {
                    return Err(Obstacle::Instruction);
                }
                Wide::Varying(mut parts, _) => parts.swap_remove(0),
            });
        }
        operands.extend((builtin.class() != Class::Pure).then(|| self.active()));
        let varies = scalar.result.as_ref().is_some_and(|name| self.divergence.varies(name));
        let ty = match &scalar.ty {
            ty if !varies => ty.clone(),
            Type::Array(count, member) => Type::Array(*count, Box::new(self.wide(member))),
            ty => self.wide(ty),
        };
        let result = self.add(Instruction::builtin(&ty, builtin.clone(), operands));
        Ok(result.map(|it| if varies { Wide::Varying(vec![it], None) } else { Wide::Uniform(it) }))
    }
}
