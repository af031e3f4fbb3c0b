//! What an entry point lists, and what its stage may do.

use crate::ir::{Entry, Function, Instruction, Module, Reach};
use port_model::{Diagnostic, Kind};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, ExecutionModel, Op, Scope, StorageClass};

/// An instruction's length has 16 bits.
const MAX_INSTRUCTION_WORDS: usize = 0xffff;
const STAGES: [ExecutionModel; 3] =
    [ExecutionModel::GLCompute, ExecutionModel::Vertex, ExecutionModel::Fragment];

pub(super) fn check(module: &Module, reaches: &[Reach]) -> Result<(), Diagnostic> {
    let is_restricted = |inst: &Instruction| {
        matches!(
            inst.op,
            Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation | Op::ControlBarrier
        ) || inst.takes_derivatives()
    };
    let has_rules = |function: &Function| {
        function.blocks.iter().any(|block| block.code.iter().any(is_restricted))
    };
    let restricted: Vec<bool> = module.functions.iter().map(has_rules).collect();
    for (entry, reach) in module.entry_points.iter().zip(reaches) {
        check_interface(module, entry)?;
        if !STAGES.contains(&entry.model) {
            continue;
        }
        let forbidden = |what: &str, place| {
            let message = format!(
                "`{}` is a {} shader, which cannot {what}",
                entry.name,
                stage_name(entry.model)
            );
            Diagnostic::of(Kind::Source, message).at(place, "")
        };
        for function in
            reach.functions.iter().filter(|&&at| restricted[at]).map(|&at| &module.functions[at])
        {
            for (at, inst) in function.code().enumerate() {
                if let Some(what) = forbidden_act(module, entry.model, inst) {
                    let place = module.last_location(function.code().take(at));
                    return Err(forbidden(what, place.or_else(|| module.place(function.id))));
                }
            }
        }
        let shared = reach.variables(module).find(|it| it.class == StorageClass::Workgroup);
        if let Some(variable) = shared.filter(|_| entry.model != ExecutionModel::GLCompute) {
            return Err(forbidden("use `groupshared` memory", module.place(variable.pointer.id)));
        }
    }
    Ok(())
}

fn stage_name(model: ExecutionModel) -> &'static str {
    match model {
        ExecutionModel::Vertex => "vertex",
        ExecutionModel::Fragment => "fragment",
        _ => "compute",
    }
}

fn forbidden_act(
    module: &Module,
    model: ExecutionModel,
    inst: &Instruction,
) -> Option<&'static str> {
    match inst.op {
        Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation
            if model != ExecutionModel::Fragment =>
        {
            Some("discard a pixel")
        }
        Op::ControlBarrier if model != ExecutionModel::GLCompute => {
            let scope = module.constant(inst.ids().next()?)?;
            (scope != Scope::Subgroup as u32).then_some("wait for its group")
        }
        _ if model == ExecutionModel::Vertex && inst.takes_derivatives() => {
            Some("take a derivative, as `Sample` does")
        }
        _ => None,
    }
}

fn check_interface(module: &Module, entry: &Entry) -> Result<(), Diagnostic> {
    let Entry { name, interface, function, .. } = entry;
    let room = MAX_INSTRUCTION_WORDS.saturating_sub(4 + name.len() / 4);
    if interface.len() > room {
        let message = format!("`{name}` uses more than the {room} variables that SPIR-V can list");
        return Err(Diagnostic::of(Kind::Limit, message).at(module.place(*function), ""));
    }
    let mut built_ins = FxHashMap::default();
    for variable in interface.iter().filter_map(|&id| module.variable(id)) {
        let id = variable.pointer.id;
        if let Some(built_in) =
            module.notes(id).number(Decoration::BuiltIn).and_then(BuiltIn::from_u32)
            && let Some(first) = built_ins.insert((built_in, variable.class), id)
        {
            let message = format!("`{name}` has two variables for the built-in `{built_in:?}`");
            return Err(Diagnostic::of(Kind::Link, message)
                .at(module.place(id), "")
                .at(module.place(first), "")
                .help("give an input the same type everywhere, and set an output in one file"));
        }
    }
    Ok(())
}
