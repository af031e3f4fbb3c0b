//! The last look before a driver's: refuses the kinds of invalid code that compilers are known
//! to emit for legal HLSL. It is no validator.

use super::instruction::{Id, Instruction};
use super::module::{Entry, Function, Module};
use super::read::MAX_BOUND;
use port_model::Diagnostic;
use rspirv::spirv::{BuiltIn, Decoration, Op, StorageClass};
use rustc_hash::FxHashMap;

/// An instruction's length has 16 bits.
const MAX_INSTRUCTION_WORDS: usize = 0xffff;

pub(super) fn check(module: &Module) -> Result<(), Diagnostic> {
    check_bound(module)?;
    module.entry_points.iter().try_for_each(|entry| check_interface(module, entry))?;
    let signatures: FxHashMap<Id, Id> =
        module.functions.iter().map(|function| (function.id(), function.head.word(1))).collect();
    for function in &module.functions {
        let types = function.value_types();
        let type_of = |id: Id| module.type_of(&types, id);
        for (index, inst) in function.body.iter().enumerate() {
            if let Some(fault) = fault(module, inst, &signatures, type_of) {
                let place = module
                    .last_location(&function.body[..index])
                    .or_else(|| module.place(function.id()));
                return Err(Diagnostic::new(format!("this has no valid form in SPIR-V: {fault}"))
                    .at(place, ""));
            }
        }
    }
    Ok(())
}

/// Modules that are each within the limit on ids may pass it together.
fn check_bound(module: &Module) -> Result<(), Diagnostic> {
    let all = module.globals().chain(module.functions.iter().flat_map(Function::instructions));
    if module.bound <= MAX_BOUND || all.filter(|inst| inst.id != 0).count() < MAX_BOUND as usize {
        return Ok(());
    }
    let place = module.entry_points.first().and_then(|entry| module.place(entry.function));
    Err(Diagnostic::new(format!("the linked code is over SPIR-V's limit of {MAX_BOUND} ids"))
        .at(place, ""))
}

fn check_interface(module: &Module, entry: &Entry) -> Result<(), Diagnostic> {
    let Entry { name, interface, function, .. } = entry;
    let room = MAX_INSTRUCTION_WORDS.saturating_sub(4 + name.len() / 4);
    if interface.len() > room {
        let message = format!("`{name}` uses more than the {room} variables that SPIR-V can list");
        return Err(Diagnostic::new(message).at(module.place(*function), ""));
    }
    let mut built_ins = FxHashMap::default();
    for &variable in interface {
        let built_in = module.decoration(variable, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let class = module.class(module.global(variable).ty);
        if let Some(built_in) = built_in
            && let Some(first) = built_ins.insert((built_in, class), variable)
        {
            let message = format!("`{name}` has two variables for the built-in `{built_in:?}`");
            return Err(Diagnostic::new(message)
                .at(module.place(variable), "")
                .at(module.place(first), "")
                .help("give an input the same type everywhere, and set an output in one file"));
        }
    }
    Ok(())
}

fn fault(
    module: &Module,
    inst: &Instruction,
    signatures: &FxHashMap<Id, Id>,
    type_of: impl Fn(Id) -> Id,
) -> Option<&'static str> {
    let first = type_of(inst.word(0));
    let (is_faulty, fault) = match inst.op {
        Op::Store if module.class(first) == Some(StorageClass::UniformConstant) => {
            (true, "a resource is assigned to")
        }
        Op::Store => {
            (module.pointee(first) != type_of(inst.word(1)), "a value is stored as another type")
        }
        Op::Load if module.buffer_array(inst.ty).is_some() => (true, "a whole buffer is copied"),
        Op::Load => (module.pointee(first) != inst.ty, "a value is loaded as another type"),
        Op::FunctionCall => {
            let parameters = module.global(*signatures.get(&inst.word(0))?).words_from(1);
            let suits = parameters.eq(inst.words_from(1).map(type_of));
            (!suits, "a call's arguments do not suit the function")
        }
        op if is_atomic(op) => (
            matches!(module.class(first), Some(StorageClass::Function | StorageClass::Private)),
            "an atomic operation needs a buffer, an image or `groupshared` memory, \
             not a variable or parameter",
        ),
        _ => return None,
    };
    is_faulty.then_some(fault)
}

/// Whether `op` is an atomic operation on an integer, through its first operand.
pub(crate) fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad..=Op::AtomicXor).contains(&op)
}
