//! Typed pointers, for LLVM 14. Each becomes a pointer to bytes, and is cast where it is used.

use crate::ir::{
    Call, Cast, Emitter, Function, Instruction, Module, Opcode, Operand, Type, Types, Value,
};
use std::collections::HashMap;

pub(super) fn add_pointee_types(module: &mut Module) {
    module.change_scalar_types(|ty| {
        if let Type::Pointer(space) = *ty {
            *ty = Type::PointerTo(Box::new(Type::BYTE), space);
        }
    });
    let variables = module.variables.iter().map(|it| (it.name.clone(), it.ty.clone()));
    let functions = module.functions.iter().map(|it| (it.name.clone(), function_type(it)));
    let symbols: HashMap<_, _> = variables.chain(functions).collect();
    let types = std::mem::take(&mut module.types);
    module.change_operands(&mut |operand| type_constant(operand, &symbols, &types));
    module.functions.iter_mut().for_each(|function| type_function(function, &types));
    module.types = types;
}

/// The type of the function that a call goes to.
pub(super) fn signature(instruction: &Instruction, call: &Call) -> Type {
    let arguments = instruction.operands.iter().skip(call.callee.is_none().into());
    let parameters = arguments.take(call.fixed.unwrap_or(usize::MAX)).map(|it| it.ty.clone());
    let (result, is_variadic) = (Box::new(instruction.ty.clone()), call.fixed.is_some());
    Type::Function { result, parameters: parameters.collect(), is_variadic }
}

fn function_type(function: &Function) -> Type {
    let parameters = function.parameters.iter().map(|it| match &it.passing.by_value {
        Some(pointee) => pointing_to(&it.ty, pointee),
        None => it.ty.clone(),
    });
    let (result, is_variadic) = (Box::new(function.result.clone()), function.is_variadic);
    Type::Function { result, parameters: parameters.collect(), is_variadic }
}

/// A pointer, or a vector of them, with another pointee.
fn pointing_to(pointer: &Type, pointee: &Type) -> Type {
    match pointer.lanes().1 {
        Type::PointerTo(_, space) => {
            pointer.with_lane(&Type::PointerTo(Box::new(pointee.clone()), *space))
        }
        _ => pointer.clone(),
    }
}

fn type_constant(operand: &mut Operand, symbols: &HashMap<String, Type>, types: &Types) {
    let cast = |from: &Operand, to: &Type| {
        Operand::new(to, Value::Expression(Box::new(Instruction::cast(Cast::Bits, from, to))))
    };
    let pointee = match &mut operand.value {
        Value::Global(name) => symbols.get(name).cloned(),
        Value::Expression(expression) => {
            for (index, pointee) in wanted(expression) {
                let pointer = &mut expression.operands[index];
                *pointer = cast(pointer, &pointing_to(&pointer.ty, &pointee));
            }
            given(expression, types)
        }
        _ => None,
    };
    if let Some(pointee) = pointee {
        let typed = Operand::new(&pointing_to(&operand.ty, &pointee), operand.value.clone());
        *operand = cast(&typed, &operand.ty);
    }
}

fn type_function(function: &mut Function, types: &Types) {
    // What each pointer to bytes was cast from.
    let (mut emitter, mut originals) = (Emitter::new(".typed"), HashMap::new());
    for parameter in &mut function.parameters {
        let Some(pointee) = &parameter.passing.by_value else { continue };
        let (name, bytes) = (parameter.name.clone(), parameter.ty.clone());
        (parameter.name, parameter.ty) = (emitter.fresh(), pointing_to(&bytes, pointee));
        emitter.define(&name, Instruction::cast(Cast::Bits, &parameter.operand(), &bytes));
        originals.insert(name, parameter.operand());
    }
    function.rewrite(&mut emitter, |mut instruction, emitter| {
        for (index, pointee) in wanted(&instruction) {
            let Some(pointer) = instruction.operands.get_mut(index) else { continue };
            let typed = pointing_to(&pointer.ty, &pointee);
            if typed != pointer.ty {
                *pointer = emitter.emit(Instruction::cast(Cast::Bits, pointer, &typed));
            }
        }
        if let Opcode::Call(call @ Call { callee: None, .. }) = &instruction.opcode {
            let pointer = &instruction.operands[0];
            let typed = pointing_to(&pointer.ty, &signature(&instruction, call));
            instruction.operands[0] = emitter.emit(Instruction::cast(Cast::Bits, pointer, &typed));
        }
        let (Some(pointee), Some(name)) = (given(&instruction, types), instruction.result.clone())
        else {
            return emitter.push(instruction);
        };
        let bytes = instruction.ty.clone();
        let typed = emitter.emit(Instruction { ty: pointing_to(&bytes, &pointee), ..instruction });
        emitter.define(&name, Instruction::cast(Cast::Bits, &typed, &bytes));
        originals.insert(name, typed);
    });
    // LLVM follows a variable only if its note names the stack slot itself.
    for note in function.instructions_mut().filter(|it| it.is_note()) {
        note.change_operands(&mut |operand| {
            if let Some(original) = operand.local_name().and_then(|name| originals.get(name)) {
                *operand = original.clone();
            }
        });
    }
}

/// The operands that must point to some type, by index.
fn wanted(instruction: &Instruction) -> Vec<(usize, Type)> {
    let operand = |index: usize| instruction.operands.get(index).map_or(&Type::Void, |it| &it.ty);
    let (index, pointee) = match (&instruction.opcode, instruction.intrinsic()) {
        (Opcode::Address(element), _) => (0, element),
        (Opcode::Load, _) | (_, Some("masked.load")) => (0, &instruction.ty),
        (Opcode::Store, _) | (_, Some("masked.store")) => (1, operand(0)),
        (Opcode::Modify(_) | Opcode::CompareExchange, _) => (0, operand(1)),
        (_, Some("masked.gather")) => (0, instruction.ty.lanes().1),
        (_, Some("masked.scatter")) => (1, operand(0).lanes().1),
        (Opcode::Call(call), _) => {
            let arguments = (usize::from(call.callee.is_none())..).zip(&call.passing);
            return arguments.filter_map(|(at, it)| Some((at, it.by_value.clone()?))).collect();
        }
        _ => return Vec::new(),
    };
    vec![(index, pointee.clone())]
}

/// What the result points to, if the instruction decides that.
fn given(instruction: &Instruction, types: &Types) -> Option<Type> {
    match &instruction.opcode {
        Opcode::Alloca(ty) => Some(ty.clone()),
        Opcode::Address(element) => {
            // A vector of addresses may give a struct's index in each lane.
            let index = |it: &Operand| it.inner().first().unwrap_or(it).as_integer().or(Some(0));
            let mut indices = instruction.operands.iter().skip(2);
            indices.try_fold(element, |ty, it| types.member(ty, index(it))).cloned()
        }
        _ => None,
    }
}
