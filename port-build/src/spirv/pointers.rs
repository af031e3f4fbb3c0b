//! Makes pointers legal for Vulkan, where compilers leave that to an optimiser.

use super::instruction::{Id, Instruction, Operand};
use super::module::{Function, Module};
use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::{FxHashMap, FxHashSet};

/// The longest array that is converted between layouts, element by element.
const MAX_CONVERTED_LENGTH: u32 = 4096;
const STORAGE_BUFFER_VERSION: u32 = 0x1_0300;

/// Turns `BufferBlock`s, which SPIR-V 1.4 dropped, into blocks of the `StorageBuffer` class.
pub(super) fn modernise_buffers(module: &mut Module) {
    let is_old = |pointer: &&Instruction| {
        pointer.op == Op::TypePointer
            && module.has(module.innermost(pointer.word(1)), Decoration::BufferBlock)
    };
    let pointers: Vec<Id> = module.globals().filter(is_old).map(|pointer| pointer.id).collect();
    if pointers.is_empty() {
        return;
    }
    let variables = module.variables().filter(|variable| pointers.contains(&variable.ty));
    for id in
        variables.map(|variable| variable.id).chain(pointers.iter().copied()).collect::<Vec<_>>()
    {
        module.edit_global(id, |global| {
            if global.word(0) == StorageClass::Uniform as u32 {
                global.set_word(0, StorageClass::StorageBuffer as u32);
            }
        });
    }
    for pointer in pointers {
        let block = module.innermost(module.pointee(pointer));
        module.undecorate(block, Decoration::BufferBlock);
        module.decorate(block, Decoration::Block, &[]);
    }
    module.version = module.version.max(STORAGE_BUFFER_VERSION);
    module.edit_functions(inherit_classes);
}

/// Gives each derived pointer the storage class of its base.
pub(super) fn inherit_classes(module: &mut Module, function: &mut Function) {
    let mut types = function.value_types();
    for inst in &mut function.body {
        if inst.is_access_chain() || inst.op == Op::CopyObject {
            let base = module.type_of(&types, inst.word(0));
            if let Some(class) =
                module.class(base).filter(|&class| Some(class) != module.class(inst.ty))
            {
                inst.ty = module.pointer_type(class as u32, module.pointee(inst.ty));
                types.insert(inst.id, inst.ty);
            }
        }
    }
}

/// Passes a copy wherever a call is given part of a variable, or memory outside the function.
/// HLSL's parameters are copied in and out, so this changes no meaning.
pub(super) fn copy_arguments(module: &mut Module) {
    let signatures: FxHashMap<Id, Vec<(Id, Id)>> = (module.functions.iter())
        .map(|function| (function.id(), function.parameters.iter().map(|p| (p.id, p.ty)).collect()))
        .collect();
    let written = written_pointers(module, &signatures);
    module.edit_functions(|module, function| {
        if function.callees().next().is_none() {
            return;
        }
        let types = function.value_types();
        let is_whole =
            |inst: &&Instruction| matches!(inst.op, Op::Variable | Op::FunctionParameter);
        let whole: FxHashSet<Id> =
            function.instructions().filter(is_whole).map(|inst| inst.id).collect();
        let (mut body, mut variables) = (Vec::with_capacity(function.body.len()), Vec::new());
        for mut inst in std::mem::take(&mut function.body) {
            let parameters = signatures.get(&inst.word(0)).filter(|_| inst.op == Op::FunctionCall);
            let mut after = Vec::new();
            for (index, &(parameter, wanted)) in parameters.into_iter().flatten().enumerate() {
                let argument = inst.word(index + 1);
                let given = module.type_of(&types, argument);
                let is_legal = given == wanted && whole.contains(&argument);
                if is_legal
                    || module.class(wanted) != Some(StorageClass::Function)
                    || module.class(given).is_none()
                {
                    continue;
                }
                let copy = module.fresh_id();
                let class = Operand::Literal(StorageClass::Function as u32);
                variables.push(Instruction::new(Op::Variable, wanted, copy, [class]));
                transfer(module, &mut body, (argument, given), (copy, wanted));
                if written.contains(&parameter) {
                    transfer(module, &mut after, (copy, wanted), (argument, given));
                }
                inst.set_word(index + 1, copy);
            }
            body.push(inst);
            body.append(&mut after);
        }
        function.body = body;
        function.prepend(variables);
    });
}

/// The pointers through which something may be stored.
fn written_pointers(module: &Module, signatures: &FxHashMap<Id, Vec<(Id, Id)>>) -> FxHashSet<Id> {
    let mut sources: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    let mut pending = Vec::new();
    for inst in module.functions.iter().flat_map(|function| &function.body) {
        match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
                sources.entry(inst.id).or_default().push(inst.word(0));
            }
            Op::FunctionCall => {
                let parameters = signatures.get(&inst.word(0)).into_iter().flatten();
                for (&(parameter, _), argument) in parameters.zip(inst.words_from(1)) {
                    sources.entry(parameter).or_default().push(argument);
                }
            }
            Op::Store | Op::CopyMemory => pending.push(inst.word(0)),
            // `modf` and `frexp` store through their last operand.
            Op::ExtInst if module.global(inst.ty).op != Op::TypeVoid => {
                pending.extend(inst.uses().last())
            }
            _ => {}
        }
    }
    let mut written = FxHashSet::default();
    while let Some(pointer) = pending.pop() {
        if written.insert(pointer) {
            pending.extend(sources.get(&pointer).into_iter().flatten());
        }
    }
    written
}

/// Copies from one pointer to another, each given with its type.
fn transfer(module: &mut Module, code: &mut Vec<Instruction>, from: (Id, Id), to: (Id, Id)) {
    let (from_type, to_type) = (module.pointee(from.1), module.pointee(to.1));
    let value = module.emit(code, Op::Load, from_type, &[from.0]);
    let limit = code.len() + MAX_CONVERTED_LENGTH as usize * 4;
    let value = convert(module, code, value, [from_type, to_type], limit);
    code.push(Instruction::of_ids(Op::Store, 0, 0, &[to.0, value]));
}

/// Rebuilds a value in another layout of its type. Past `limit` instructions it leaves the value
/// as it is, for the final check to refuse.
fn convert(
    module: &mut Module,
    code: &mut Vec<Instruction>,
    value: Id,
    types: [Id; 2],
    limit: usize,
) -> Id {
    let [from, to] = types.map(|ty| module.global(ty).clone());
    let parts: Vec<[Id; 2]> = match (from.op, to.op) {
        _ if from.id == to.id || code.len() > limit => return value,
        (Op::TypeStruct, Op::TypeStruct) => from.uses().zip(to.uses()).map(Into::into).collect(),
        (Op::TypeArray, Op::TypeArray) | (Op::TypeVector, Op::TypeVector) => {
            let length = if from.op == Op::TypeArray {
                module.constant(from.word(1))
            } else {
                Some(from.word(1))
            };
            let Some(length @ ..=MAX_CONVERTED_LENGTH) = length else { return value };
            vec![[from.word(0), to.word(0)]; length as usize]
        }
        (Op::TypeInt, Op::TypeBool) => {
            let zero = module.uint(0);
            return module.emit(code, Op::INotEqual, to.id, &[value, zero]);
        }
        (Op::TypeBool, Op::TypeInt) => {
            let (one, zero) = (module.uint(1), module.uint(0));
            return module.emit(code, Op::Select, to.id, &[value, one, zero]);
        }
        _ => return value,
    };
    let mut converted = Vec::new();
    for (index, types) in (0..).zip(parts) {
        let part = module.emit_extract(code, types[0], value, index);
        converted.push(convert(module, code, part, types, limit));
    }
    module.emit(code, Op::CompositeConstruct, to.id, &converted)
}
