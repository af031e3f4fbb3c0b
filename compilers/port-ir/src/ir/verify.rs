//! What must hold of a module after every pass.

use super::instruction::{Instruction, Opcode};
use super::module::{Function, Module};
use super::types::Type;
use std::collections::{HashMap, HashSet};

/// Fails with the first function that breaks a rule, and the rule.
pub(crate) fn verify(module: &Module) -> Result<(), String> {
    let functions = module.functions.iter().map(|it| &*it.name);
    let symbols: HashSet<&str> =
        functions.chain(module.variables.iter().map(|it| &*it.name)).collect();
    for function in module.functions.iter().filter(|it| it.is_defined()) {
        check(function, &symbols).map_err(|fault| format!("in `{}`, {fault}", function.name))?;
    }
    Ok(())
}

fn check(function: &Function, symbols: &HashSet<&str>) -> Result<(), String> {
    let parameters = function.parameters.iter().map(|it| (&*it.name, &it.ty));
    let results = function.instructions().filter_map(|it| Some((it.result.as_deref()?, &it.ty)));
    let labels = function.blocks.iter().map(|it| (&*it.label, &Type::Void));
    let mut types = HashMap::new();
    for (name, ty) in parameters.chain(results).chain(labels) {
        if types.insert(name, ty).is_some() {
            return Err(format!("`{name}` is defined twice"));
        }
    }
    for block in &function.blocks {
        let end = block.instructions.iter().position(Instruction::is_terminator);
        if end.is_none_or(|end| end + 1 != block.instructions.len()) {
            return Err(format!("`{}` does not end at its terminator", block.label));
        }
    }
    for instruction in function.instructions() {
        let values = instruction.operands.iter().filter_map(|it| Some((it.local_name()?, &it.ty)));
        let labels = instruction.labels.iter().map(|label| (&**label, &Type::Void));
        if let Some((name, _)) = values.chain(labels).find(|(name, ty)| types.get(name) != Some(ty))
        {
            return Err(format!("`{name}` is undefined, or used as another type"));
        }
        let mut named = instruction.symbols().skip(instruction.intrinsic().is_some().into());
        if let Some(symbol) = named.find(|symbol| !symbols.contains(symbol)) {
            return Err(format!("`{symbol}` is undeclared"));
        }
        if !has_fitting_operands(instruction) {
            return Err(format!("the operands of {:?} do not fit", instruction.opcode));
        }
    }
    Ok(())
}

fn has_fitting_operands(Instruction { opcode, ty, operands, labels, .. }: &Instruction) -> bool {
    let is_pointer = |ty: &Type| matches!(ty.lanes().1, Type::Pointer(_));
    match (opcode, &**operands) {
        (Opcode::Binary(_), [left, right]) | (Opcode::Select, [_, left, right]) => {
            left.ty == *ty && right.ty == *ty
        }
        (Opcode::Compare(_), [left, right]) => left.ty == right.ty,
        (Opcode::Load, [address]) | (Opcode::Store, [_, address]) => is_pointer(&address.ty),
        (Opcode::Address(_), [base, ..]) => is_pointer(&base.ty),
        (Opcode::Phi, _) => {
            operands.len() == labels.len() && operands.iter().all(|it| it.ty == *ty)
        }
        (Opcode::Branch, [condition]) => condition.ty == Type::BOOL && labels.len() == 2,
        (Opcode::Binary(_) | Opcode::Select | Opcode::Compare(_), _)
        | (Opcode::Load | Opcode::Store | Opcode::Address(_), _) => false,
        _ => true,
    }
}
