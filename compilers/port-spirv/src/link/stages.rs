//! What a library cannot know: the stage that will call it.

use crate::ir::{Entry, IdMap, Instruction, Mode, Module, Reach, Type};
use port_model::{Diagnostic, Kind};
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass};

/// The first name of the extension, which old validators and drivers know too.
const DERIVATIVES: &str = "SPV_NV_compute_shader_derivatives";

/// Says which threads of a compute shader are neighbours, if it takes derivatives, as Direct3D does.
pub(crate) fn group_derivatives(module: &mut Module, reaches: &[Reach]) -> Result<(), Diagnostic> {
    use ExecutionMode::{DerivativeGroupLinearKHR as Linear, DerivativeGroupQuadsKHR as Quads};
    let derives: Vec<bool> =
        module.functions.iter().map(|it| it.code().any(Instruction::takes_derivatives)).collect();
    for (index, reach) in reaches.iter().enumerate() {
        let entry = &module.entry_points[index];
        let Some(size) = entry.group_size() else { continue };
        let Some(&function) = reach.functions.iter().find(|&&at| derives[at]) else { continue };
        if entry.modes.iter().any(|mode| mode.is(Linear) || mode.is(Quads)) {
            continue;
        }
        let (mode, capability) = match size {
            [x, 1, 1] if x % 4 == 0 => (Linear, Capability::ComputeDerivativeGroupLinearKHR),
            [x, y, _] if x % 2 == 0 && y % 2 == 0 => {
                (Quads, Capability::ComputeDerivativeGroupQuadsKHR)
            }
            _ => {
                let code =
                    module.functions[function].code().take_while(|inst| !inst.takes_derivatives());
                let message = format!(
                    "`{}` takes a derivative, but its group cannot be cut into quads",
                    entry.name
                );
                return Err(Diagnostic::of(Kind::Source, message)
                    .at(module.last_location(code).or_else(|| module.place(entry.function)), "")
                    .help("use `SampleLevel`, or give the group an even width and height"));
            }
        };
        module.entry_points[index].modes.push(Mode::new(mode, &[]));
        module.capabilities.insert(capability as u32);
        module.extensions.insert(DERIVATIVES.to_owned());
    }
    Ok(())
}

/// Vulkan wants `Flat` on a fragment shader's integer inputs, and forbids it on a vertex shader's.
pub(crate) fn suit_built_ins(module: &mut Module, entries: &[Entry]) {
    let mut has_other_stage = IdMap::<bool>::default();
    for entry in entries {
        for &id in entry.interface.iter().filter(|&&id| module.notes(id).has(Decoration::BuiltIn)) {
            *has_other_stage.get_or_default(id) |= entry.model != ExecutionModel::Fragment;
        }
    }
    for (id, &has_other_stage) in has_other_stage.iter() {
        let Some(variable) = module.variable(id).filter(|it| it.class == StorageClass::Input)
        else {
            continue;
        };
        let lane = module.lane(module.innermost(module.pointee(variable.pointer.ty)));
        match module.ty(lane) {
            Type::Int { .. } if !has_other_stage => {
                _ = module.notes_mut(id).decorate(Decoration::Flat, &[])
            }
            Type::Int { .. } => module.notes_mut(id).undecorate(Decoration::Flat),
            _ => {}
        }
    }
}
