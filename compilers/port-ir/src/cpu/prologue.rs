//! Makes a step of an OpenCL C kernel: gives it its ids, its arguments, and room for its variables.

use super::variables::Variables;
use crate::ir::{
    Binary, Call, Cast, Emitter, Function, Instruction, Opcode, Operand, Parameter, Service, Type,
    Types, Value,
};
use crate::passes::abi::{self, Layout};
use crate::passes::step::Step;
use std::collections::{BTreeSet, HashSet};

/// Each argument of `printf` takes so many bytes, of which the last eight give its size.
const PRINTF_SLOT: u64 = 136;
/// Private variables beyond so many bytes leave the stack.
const STACK_LIMIT: u64 = 32 << 10;
/// The word that gives the address of so many bytes of the group's, for the library.
const SCRATCH: (&str, u64) = ("scratch", 16);

/// The bytes of a group's memory.
pub(super) struct GroupMemory {
    /// Those of `local` variables.
    pub local_size: u64,
    /// With the large private variables, which are there if work-items run strictly in turn.
    pub size: u64,
}

pub(super) fn step(
    mut kernel: Function,
    types: &Types,
    variables: &Variables,
    required: Option<[u32; 3]>,
) -> (Step, GroupMemory) {
    let (mut prologue, mut locals) = (Emitter::new(".first"), Layout::default());
    abi::load_words(&mut prologue, required);
    number_the_item(&mut prologue);
    let copies = load_arguments(&kernel, types, &mut prologue);
    kernel.blocks[0].instructions.splice(..0, copies);
    variables.relocate(&mut kernel, &abi::word("state"), &mut locals, &mut prologue);
    if kernel.instructions().any(|it| it.service() == Some(Service::Word(SCRATCH.0))) {
        let offset = locals.place(SCRATCH.1, SCRATCH.1);
        let address = prologue.emit(Instruction::offset(&abi::pointer(abi::LOCALS), offset));
        let word = Instruction::cast(Cast::PointerToInteger, &address, &Type::I64);
        prologue.define(format!(".{}", SCRATCH.0), word);
    }

    kernel.rewrite(&mut Emitter::new(".step"), |instruction, code| {
        match (&instruction.opcode, instruction.service()) {
            (Opcode::Alloca(_), _) => prologue.push(instruction),
            (_, Some(Service::Printf)) => printf(&instruction, types, code, &mut prologue),
            (_, Some(Service::Word(name))) => {
                let result = instruction.result.clone();
                prologue.push(Instruction { result, ..Instruction::copy(&abi::word(name)) });
            }
            _ if matches!(instruction.intrinsic(), Some("lifetime.start" | "lifetime.end")) => {}
            _ => code.push(instruction),
        }
    });
    let (mut step, local_size) = (Step::new(kernel, prologue), locals.size);
    move_variables(&mut step, types, &mut locals);
    (step, GroupMemory { local_size, size: locals.size })
}

/// Moves private variables off the stack: all if they must outlast a barrier, else large ones.
fn move_variables(step: &mut Step, types: &Types, locals: &mut Layout) {
    let has_barriers = step.function.instructions().any(Instruction::is_barrier);
    let (mut stack, mut moved) = (0, HashSet::new());
    for instruction in std::mem::take(&mut step.function.blocks[0].instructions) {
        let Opcode::Alloca(ty) = &instruction.opcode else {
            step.prologue.push(instruction);
            continue;
        };
        let (size, align) =
            (types.size(ty), instruction.access.align.unwrap_or_else(|| types.align(ty)));
        let address = if has_barriers {
            step.keep(size, align)
        } else if stack + size > STACK_LIMIT {
            Instruction::offset(&abi::pointer(abi::LOCALS), locals.place(size, align))
        } else {
            stack += size;
            step.prologue.push(instruction);
            continue;
        };
        moved.extend(instruction.result.clone());
        step.prologue.push(Instruction { result: instruction.result, ..address });
    }
    step.function.blocks[0].instructions = step.prologue.take();
    redeclare(step, &moved);
}

/// A debugger finds only what is on the stack, so a moved variable leaves a pointer there.
fn redeclare(step: &mut Step, moved: &HashSet<String>) {
    let mut pointed_to = BTreeSet::new();
    for note in step.function.instructions_mut() {
        if let (Opcode::Note { kind, .. }, [address, _, expression, ..]) =
            (&note.opcode, &mut *note.operands)
            && let (Value::Local(name), Value::Literal(steps)) =
                (&mut address.value, &mut expression.value)
            && kind == "declare"
            && moved.contains(name)
        {
            pointed_to.insert(name.clone());
            *name = format!(".pointer.{name}");
            *steps = super::llvm::dereferenced(steps);
        }
    }
    for name in pointed_to {
        let slot =
            step.prologue.define(format!(".pointer.{name}"), Instruction::alloca(&Type::POINTER));
        step.prologue.push(Instruction::store(&abi::pointer(&name), &slot));
    }
    step.settle();
}

/// Defines the words `item` and `count`: the work-item's index, and how many there are.
fn number_the_item(code: &mut Emitter) {
    let product =
        |left: &Operand, right: &str| Instruction::binary(Binary::Mul, left, &abi::word(right));
    let area = code.emit(product(&abi::word("size_0"), "size_1"));
    code.define(".count", product(&area, "size_2"));
    let (layer, row) =
        (code.emit(product(&area, "item_2")), code.emit(product(&abi::word("size_0"), "item_1")));
    let first = code.emit(Instruction::binary(Binary::Add, &layer, &row));
    code.define(".item", Instruction::binary(Binary::Add, &first, &abi::word("item_0")));
}

/// Defines the kernel's parameters. Gives what copies those that a work-item may change.
fn load_arguments(kernel: &Function, types: &Types, code: &mut Emitter) -> Vec<Instruction> {
    let mut copies = Vec::new();
    for (index, Parameter { name, ty, passing }) in (0..).zip(&kernel.parameters) {
        let at = code.emit(Instruction::element(
            &Type::POINTER,
            &abi::pointer(abi::ARGUMENTS),
            &Operand::i64(index),
        ));
        let given = |ty| Instruction::load(ty, &at).aligned(8);
        match (&passing.by_value, ty) {
            (Some(ty), _) if !passing.is_read_only => {
                let original = code.emit(given(&Type::POINTER));
                let own = code.define(name, Instruction::alloca(ty).aligned(128));
                copies.push(Instruction::copy_bytes(&own, &original, types.size(ty)));
            }
            (_, Type::Pointer(_)) => _ = code.define(name, given(ty)),
            _ => {
                let address = code.emit(given(&Type::POINTER));
                code.define(
                    name,
                    Instruction::load(ty, &address).aligned(1).attach("invariant.load", "!{}"),
                );
            }
        }
    }
    copies
}

/// Packs the arguments, and has the runtime format them.
fn printf(call: &Instruction, types: &Types, code: &mut Emitter, prologue: &mut Emitter) {
    let Some((format, arguments)) = call.operands.split_first() else { return };
    let count = arguments.len() as u64;
    let slots = prologue.emit(Instruction::alloca(&Type::bytes(count * PRINTF_SLOT)).aligned(8));
    for (start, argument) in (0..).step_by(PRINTF_SLOT as usize).zip(arguments) {
        let size = Operand::i64(types.size(&argument.ty));
        for (value, offset) in [(argument, start), (&size, start + PRINTF_SLOT - 8)] {
            let address = code.emit(Instruction::offset(&slots, offset));
            code.push(Instruction::store(value, &address).aligned(8));
        }
    }
    let function =
        code.emit(Instruction::cast(Cast::IntegerToPointer, &abi::word("printf"), &Type::POINTER));
    let operands = [&function, format, &slots, &Operand::i64(count)];
    code.push(
        Instruction::new(Opcode::Call(Call::default()), &Type::I32, &operands).replacing(call),
    );
}
