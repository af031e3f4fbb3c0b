//! A kernel as a function of one work-item, which finds all that it needs through its parameters.

use super::abi::{self, Layout};
use super::ir::{
    Binary, Block, Call, Cast, Emitter, Function, Instruction, Opcode, Operand, Parameter, Service,
    Type, Types, Value,
};
use super::variables::Variables;
use std::collections::{BTreeSet, HashSet};

/// The parameter that says at which barrier to go on; 0 for the start.
pub(super) const RESUME: &str = ".resume";
/// Each argument of `printf` takes so many bytes, of which the last eight give its size.
const PRINTF_SLOT: u64 = 136;
/// Private variables beyond so many bytes leave the stack.
const STACK_LIMIT: u64 = 32 << 10;
/// The word that gives the address of so many bytes of the group's, for the library.
const SCRATCH: (&str, u64) = ("scratch", 16);

/// A step that is being made. Its first block has only what never changes for a work-item.
pub(super) struct Step {
    pub function: Function,
    /// What is yet to join the first block.
    pub prologue: Emitter,
    /// The bytes of the group's memory that are `local` variables.
    pub local_size: u64,
    /// The group's memory, which also has large private variables if work-items run strictly in turn.
    pub locals: Layout,
    /// One work-item's share of the items' memory, which is an array for each variable.
    pub items: Layout,
}

impl Step {
    pub fn new(
        mut kernel: Function,
        types: &Types,
        variables: &Variables,
        required: Option<[u32; 3]>,
    ) -> Self {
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
                _ if matches!(instruction.intrinsic(), Some("lifetime.start" | "lifetime.end")) => {
                }
                _ => code.push(instruction),
            }
        });
        prologue.push(Instruction::jump(&kernel.blocks[0].label));
        kernel.blocks.insert(0, Block::new(".prologue", prologue.take()));
        kernel.parameters = abi::region_parameters();
        kernel.parameters.push(Parameter::new(&Type::I32, RESUME));
        Self {
            function: kernel,
            prologue,
            local_size: locals.size,
            locals,
            items: Layout::default(),
        }
    }

    /// Adds what `prologue` has gathered to the end of the first block.
    pub fn settle(&mut self) {
        self.function.blocks[0].extend(self.prologue.take());
    }

    /// The address of new memory that the work-item keeps across barriers.
    pub fn keep(&mut self, size: u64, align: u64) -> Instruction {
        let size = size.next_multiple_of(align);
        let (offset, code) = (self.items.place(size, align), &mut self.prologue);
        let array =
            code.emit(Instruction::binary(Binary::Mul, &abi::word("count"), &Operand::i64(offset)));
        let element =
            code.emit(Instruction::binary(Binary::Mul, &abi::word("item"), &Operand::i64(size)));
        let offset = code.emit(Instruction::binary(Binary::Add, &array, &element));
        Instruction::element(&Type::BYTE, &abi::pointer(abi::ITEMS), &offset)
    }

    /// Moves private variables off the stack: all if they must outlast a barrier, else large ones.
    pub fn move_variables(&mut self, types: &Types, has_barriers: bool) {
        let (mut stack, mut moved) = (0, HashSet::new());
        for instruction in std::mem::take(&mut self.function.blocks[0].instructions) {
            let Opcode::Alloca(ty) = &instruction.opcode else {
                self.prologue.push(instruction);
                continue;
            };
            let (size, align) =
                (types.size(ty), instruction.access.align.unwrap_or_else(|| types.align(ty)));
            let address = if has_barriers {
                self.keep(size, align)
            } else if stack + size > STACK_LIMIT {
                Instruction::offset(&abi::pointer(abi::LOCALS), self.locals.place(size, align))
            } else {
                stack += size;
                self.prologue.push(instruction);
                continue;
            };
            moved.extend(instruction.result.clone());
            self.prologue.push(Instruction { result: instruction.result, ..address });
        }
        self.function.blocks[0].instructions = self.prologue.take();
        self.redeclare(&moved);
    }

    /// A debugger finds only what is on the stack, so a moved variable leaves a pointer there.
    fn redeclare(&mut self, moved: &HashSet<String>) {
        let mut pointed_to = BTreeSet::new();
        for note in self.function.instructions_mut() {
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
            let slot = self
                .prologue
                .define(format!(".pointer.{name}"), Instruction::alloca(&Type::POINTER));
            self.prologue.push(Instruction::store(&abi::pointer(&name), &slot));
        }
        self.settle();
    }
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
