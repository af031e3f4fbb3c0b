//! What a kernel's code is called with. `port-rt` describes each part in `cpu/program.rs`.

use crate::ir::{Emitter, Instruction, Operand, Parameter, Passing, Type};

/// Lets the widest vectors be used whole, and has a large frame touch its thread's guard page.
pub(crate) const ATTRIBUTES: &str =
    r#"nounwind "min-legal-vector-width"="512" "probe-stack"="inline-asm""#;

/// The words of the runtime's description of a group.
const WORDS: [&str; 17] = [
    "group_0",
    "group_1",
    "group_2",
    "size_0",
    "size_1",
    "size_2",
    "groups_0",
    "groups_1",
    "groups_2",
    "dimensions",
    "printf",
    "state",
    "offset_0",
    "offset_1",
    "offset_2",
    "wide",
    "checks",
];

pub(crate) const GROUP: &str = ".group";
pub(crate) const ARGUMENTS: &str = ".arguments";
pub(crate) const LOCALS: &str = ".locals";
pub(crate) const ITEMS: &str = ".items";
/// The values that all work-items carry alike over a barrier, as they were at the last one.
pub(crate) const BEFORE: &str = ".before";
/// The same, as they are at the next.
pub(crate) const AFTER: &str = ".after";
/// The local id.
pub(crate) const IDS: [&str; 3] = [".item_0", ".item_1", ".item_2"];
/// The position of the first of those among a region's parameters.
pub(crate) const FIRST_ID: usize = 6;

/// What the runtime passes for a group.
pub(crate) fn group_parameters() -> Vec<Parameter> {
    let mut parameters =
        [GROUP, ARGUMENTS, LOCALS, ITEMS].map(|it| Parameter::new(&Type::POINTER, it));
    let constant = Passing { is_unaliased: true, is_read_only: true, ..Passing::default() };
    let readable = Some(8 * WORDS.len() as u64);
    parameters[0].passing = Passing { align: Some(8), readable, ..constant.clone() };
    parameters[1].passing = constant;
    parameters.into()
}

/// Those, and what the loops over a group add.
pub(crate) fn region_parameters() -> Vec<Parameter> {
    let mut parameters = group_parameters();
    parameters.extend([BEFORE, AFTER].map(|name| Parameter::new(&Type::POINTER, name)));
    parameters.extend(IDS.map(|name| Parameter::new(&Type::I64, name)));
    parameters
}

pub(crate) fn pointer(parameter: &str) -> Operand {
    Operand::local(&Type::POINTER, parameter)
}

/// A word that [`load_words`] has defined, or one of the local id.
pub(crate) fn word(name: &str) -> Operand {
    Operand::local(&Type::I64, format!(".{name}"))
}

/// Sizes that the kernel requires are constants.
pub(crate) fn load_words(code: &mut Emitter, required: Option<[u32; 3]>) {
    let sizes = ["size_0", "size_1", "size_2"];
    for (index, name) in (0..).zip(WORDS) {
        if let Some((required, axis)) = required.zip(sizes.iter().position(|it| *it == name)) {
            let size = Operand::i64(required[axis].into());
            code.define(format!(".{name}"), Instruction::copy(&size));
            continue;
        }
        let address =
            code.emit(Instruction::element(&Type::I64, &pointer(GROUP), &Operand::i64(index)));
        code.define(format!(".{name}"), Instruction::load(&Type::I64, &address).aligned(8));
    }
}

/// Places in one block of memory.
#[derive(Default)]
pub(crate) struct Layout {
    pub size: u64,
}

impl Layout {
    pub fn place(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.size.next_multiple_of(align);
        self.size = offset.saturating_add(size);
        offset
    }
}
