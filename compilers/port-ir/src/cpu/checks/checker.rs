//! What is known while a function gains its checks.

use crate::checks::{Names, Space, Variable};
use crate::ir::{
    Call, Cast, Emitter, Function, Instruction, Module, Opcode, Operand, Service, Type, Types,
    Value, space,
};
use crate::unit::{self, Files};
use port_model::EntryPoint;
use std::collections::{HashMap, HashSet};

/// What the functions of `library/checks.cl` start with.
pub(in crate::cpu) const PREFIX: &str = "__check_";
/// What gives the runtime's `Checks`, and the work-item's index in its group.
pub(super) const WORDS: [&str; 2] = ["__port_checks", "__port_item"];
/// The bits of a pointer that are its address.
const ADDRESS: u64 = (1 << 48) - 1;
/// The numbers that fit the other bits. Later variables go unchecked.
const MOST_VARIABLES: usize = 1 << 15;

/// Names files as the source does.
pub(super) struct AsWritten;

impl Files for AsWritten {
    fn name(&self, path: &str) -> Option<String> {
        Some(path.trim_start_matches("./").to_owned())
    }

    fn is_users(&self, _: &str) -> bool {
        true
    }

    fn qualifier(&self, name: &str) -> String {
        name.to_owned()
    }
}

pub(super) struct Context<'a> {
    pub unit: &'a unit::Module<'a>,
    pub entry_points: &'a [EntryPoint],
    pub names: Names,
    /// The number and the size of each variable outside functions.
    pub globals: HashMap<String, (u32, u64)>,
    /// The built-in functions that may have something to report.
    pub reporting: HashSet<String>,
    /// Whether a struct with a pointer may be copied whole to global memory.
    pub copies_pointers_out: bool,
    sites: HashMap<String, u32>,
}

pub(super) struct Checker<'a, 'b> {
    pub context: &'b mut Context<'a>,
    pub types: &'b Types,
    /// Whether the function is the user's, and so has lines.
    pub is_users: bool,
    /// What is to run before its first instruction, and after its stack slots are made.
    pub prologue: Emitter,
    /// The pointers that are known to lead to the whole of a stack slot, and need no check.
    pub trusted: HashSet<String>,
    /// Those of them that are only ever loaded and stored whole.
    pub plain: HashSet<String>,
    /// For a cast of a pointer, the pointer that it started from.
    origins: HashMap<String, String>,
    /// The source's name for each stack slot.
    pub slot_names: HashMap<String, String>,
}

impl<'a> Context<'a> {
    pub fn new(
        module: &Module,
        unit: &'a unit::Module<'a>,
        entry_points: &'a [EntryPoint],
    ) -> Self {
        let references = module.references();
        let reports = |function: &&Function| {
            function.parameters.iter().any(|it| matches!(it.ty, Type::Pointer(_)))
                || Module::reach(&references, &function.name)
                    .iter()
                    .any(|it| Service::named(it) == Some(Service::Barrier))
        };
        let built_in = module.functions.iter().filter(|it| it.is_defined() && it.debug.is_none());
        let reporting = built_in.filter(reports).map(|it| it.name.clone()).collect();
        let mut this = Self {
            unit,
            entry_points,
            names: Names::default(),
            globals: HashMap::new(),
            reporting,
            copies_pointers_out: copies_pointers_out(module),
            sites: HashMap::new(),
        };
        for variable in &module.variables {
            let node = variable.debug.as_deref().and_then(|it| unit.node(it)?.child("var"));
            let Some(name) = node.and_then(|it| it.name()) else { continue };
            let space = match variable.space {
                space::LOCAL => Space::Local,
                _ if variable.is_constant => Space::Constant,
                _ => Space::Global,
            };
            if let Some(number) = this.number(name, element_of(&variable.ty, &module.types), space)
            {
                this.globals
                    .insert(variable.name.clone(), (number, module.types.size(&variable.ty)));
            }
        }
        this
    }

    pub fn number(&mut self, name: String, element: u64, space: Space) -> Option<u32> {
        (self.names.variables.len() < MOST_VARIABLES)
            .then(|| self.names.variable(Variable { name, element, space }))
    }

    /// The number of an instruction's source line; zero if it has none.
    pub fn site(&mut self, instruction: &Instruction) -> u32 {
        let Some((_, node)) = instruction.attachments.iter().find(|(kind, _)| kind == "dbg") else {
            return 0;
        };
        *self.sites.entry(node.clone()).or_insert_with(|| {
            let place = self
                .unit
                .node(node)
                .and_then(|it| Some((it.child("scope")?.file()?, it.unsigned("line"))));
            place.map_or(0, |(file, line)| self.names.site(&file, line as u32))
        })
    }
}

/// A copy says nothing of its type, so this goes by its size.
fn copies_pointers_out(module: &Module) -> bool {
    fn has_pointer(ty: &Type, types: &Types) -> bool {
        match types.resolve(ty) {
            Type::Array(_, element) => has_pointer(element, types),
            Type::Struct { fields, .. } => fields.iter().any(|it| has_pointer(it, types)),
            other => matches!(other, Type::Pointer(_)),
        }
    }
    let holders = module.types.bodies.values().filter(|it| has_pointer(it, &module.types));
    let sizes = Vec::from_iter(holders.map(|it| Operand::i64(module.types.size(it))));
    module.functions.iter().flat_map(Function::instructions).any(|it| {
        matches!((it.intrinsic(), &*it.operands), (Some("memcpy" | "memmove"), [to, _, size, ..])
            if to.ty != Type::POINTER && sizes.contains(size))
    })
}

/// The size of an array's elements; zero for any other type.
pub(super) fn element_of(ty: &Type, types: &Types) -> u64 {
    if let Type::Array(_, element) = types.resolve(ty) { types.size(element) } else { 0 }
}

impl<'a, 'b> Checker<'a, 'b> {
    pub fn new(context: &'b mut Context<'a>, types: &'b Types, function: &Function) -> Self {
        let (mut origins, mut slot_names) = (HashMap::<String, String>::new(), HashMap::new());
        for instruction in function.instructions() {
            match (&instruction.opcode, &*instruction.operands, &instruction.result) {
                (Opcode::Cast(Cast::Bits | Cast::Space), [from], Some(name))
                    if is_pointer(from) =>
                {
                    let origin = from
                        .local_name()
                        .map(|it| origins.get(it).map_or(it, String::as_str).to_owned());
                    origins.extend(origin.map(|origin| (name.clone(), origin)));
                }
                (
                    Opcode::Note { .. },
                    [slot, Operand { value: Value::Literal(node), .. }, ..],
                    _,
                ) => {
                    let name = context.unit.node(node).and_then(|it| it.name());
                    slot_names.extend(slot.local_name().map(str::to_owned).zip(name));
                }
                _ => {}
            }
        }
        let mut prologue = Emitter::new(".checked");
        for word in WORDS {
            prologue.define(word, Instruction::call(&Type::I64, word, &[]));
        }
        let is_users = function.debug.is_some();
        Self {
            context,
            types,
            is_users,
            prologue,
            trusted: HashSet::new(),
            plain: HashSet::new(),
            origins,
            slot_names,
        }
    }

    /// The pointer that `operand` is a cast of, or else its own name.
    pub fn origin<'c>(&'c self, operand: &'c Operand) -> Option<&'c str> {
        operand.local_name().map(|it| self.origins.get(it).map_or(it, String::as_str))
    }

    /// Puts the prologue in its place.
    pub fn finish(mut self, function: &mut Function) {
        let is_slot = |it: &mut Instruction| matches!(it.opcode, Opcode::Alloca(_));
        let slots = function
            .blocks
            .iter_mut()
            .flat_map(|it| Vec::from_iter(it.instructions.extract_if(.., is_slot)));
        let first = Vec::from_iter(slots.chain(self.prologue.take()));
        function.blocks[0].instructions.splice(..0, first);
    }
}

pub(super) fn is_pointer(operand: &Operand) -> bool {
    matches!(operand.ty, Type::Pointer(_))
}

pub(super) fn checks() -> Operand {
    Operand::local(&Type::I64, WORDS[0])
}

/// A call of one of the library's checks, which all take the runtime's `Checks` first.
pub(super) fn check(name: &str, result: &Type, arguments: &[Operand]) -> Instruction {
    Instruction::call(result, [PREFIX, name].concat(), &[&[checks()], arguments].concat())
}

pub(super) fn item() -> Operand {
    Operand::local(&Type::I64, WORDS[1])
}

pub(super) fn as_number(pointer: &Operand, code: &mut Emitter) -> Operand {
    code.emit(Instruction::cast(Cast::PointerToInteger, pointer, &Type::I64))
}

/// `pointer` without its variable's number.
pub(super) fn untagged(pointer: &Operand, code: &mut Emitter) -> Operand {
    let number = as_number(pointer, code);
    let address =
        code.emit(Instruction::binary(crate::ir::Binary::And, &number, &Operand::i64(ADDRESS)));
    code.emit(Instruction::cast(Cast::IntegerToPointer, &address, &pointer.ty))
}

/// OpenCL C cannot call through a pointer, so the library names a function in its place.
pub(super) fn call_the_runtime(call: Instruction, code: &mut Emitter) {
    let Some(checks) = call.operands.first() else { return };
    let checks = code.emit(Instruction::cast(Cast::IntegerToPointer, checks, &Type::POINTER));
    let function = code.emit(Instruction::load(&Type::POINTER, &checks).aligned(8));
    let operands = Vec::from_iter([&function].into_iter().chain(&call.operands));
    code.push(Instruction::new(Opcode::Call(Call::default()), &Type::Void, &operands));
}
