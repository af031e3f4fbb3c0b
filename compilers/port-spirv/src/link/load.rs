//! Reads a module, and leaves one way of saying what SPIR-V has several for.

use super::pointers::Pointers;
use crate::binary::read::read;
use crate::ir::{Global, Id, Mode, Module, Operand, Type, TypeId};
use port_model::{Diagnostic, Kind, Location};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};

const STORAGE_BUFFER_VERSION: u32 = 0x1_0300;

/// Reads the module of the file called `name`.
pub fn load(name: &str, words: &[u32]) -> Result<Module, Diagnostic> {
    let loaded = read(words).and_then(|mut module| {
        modernise_buffers(&mut module)?;
        settle_group_sizes(&mut module)?;
        Ok(module)
    });
    loaded.map_err(|cause| invalid(name, &cause))
}

/// The error for a file whose words are no module.
pub fn invalid(name: &str, cause: &str) -> Diagnostic {
    Diagnostic::of(Kind::Invalid, format!("`{name}` gives no valid SPIR-V module: {cause}"))
        .at(Location::new(name, 0), "")
}

/// Turns `BufferBlock`s, which SPIR-V 1.4 dropped, into blocks of the `StorageBuffer` class.
fn modernise_buffers(module: &mut Module) -> Result<(), String> {
    let old_block = |(id, global): (Id, &Global)| {
        let Global::Type(Type::Pointer { pointee, .. }) = global else { return None };
        let block = module.innermost(*pointee);
        module.notes(block).has(Decoration::BufferBlock).then_some((TypeId(id), block))
    };
    let pointers: Vec<(TypeId, TypeId)> = module.globals().filter_map(old_block).collect();
    if pointers.is_empty() {
        return Ok(());
    }
    let is_old = |ty| {
        pointers
            .binary_search_by_key(&module.globals.position(ty), |it| {
                module.globals.position(it.0.0)
            })
            .is_ok()
    };
    let variables = module.variables().filter(|it| is_old(it.pointer.ty.0)).map(|it| it.pointer.id);
    for id in variables.chain(pointers.iter().map(|it| it.0.0)).collect::<Vec<_>>() {
        module.edit_global(id, |global| match global {
            Global::Type(Type::Pointer { class, .. })
            | Global::Variable(crate::ir::Variable { class, .. })
                if *class == StorageClass::Uniform =>
            {
                *class = StorageClass::StorageBuffer;
            }
            _ => {}
        });
    }
    for (_, block) in pointers {
        module
            .notes_mut(block)
            .decorate(Decoration::Block, &[])
            .undecorate(Decoration::BufferBlock);
    }
    module.version = module.version.max(STORAGE_BUFFER_VERSION);
    let (mut pointers, mut outcome) = (Pointers::new(module), Ok(()));
    module.edit_functions(|module, function| {
        if let Err(error) = pointers.follow_bases(module, function) {
            outcome = Err(error.message);
        }
    });
    outcome
}

/// Gives each group's size as a `LocalSize`. A `WorkgroupSize` constant overrides that of every
/// entry point in its module, so after a link it would reach those of other modules too.
fn settle_group_sizes(module: &mut Module) -> Result<(), String> {
    let overriding = module.globals().find_map(|(id, global)| match global {
        Global::Value(size)
            if module.notes(id).number(Decoration::BuiltIn)
                == Some(BuiltIn::WorkgroupSize as u32) =>
        {
            Some((id, size.operands.clone()))
        }
        _ => None,
    });
    let mut entries = std::mem::take(&mut module.entry_points);
    for entry in &mut entries {
        let by_id = entry.modes.iter().find(|mode| mode.is(ExecutionMode::LocalSizeId));
        let axes = match (&overriding, by_id) {
            (Some((_, axes)), _) if entry.model == ExecutionModel::GLCompute => axes,
            (_, Some(mode)) => &mode.operands,
            _ => continue,
        };
        let size: Option<Vec<u32>> =
            axes.iter().map(|it: &Operand| module.constant(it.id()?)).collect();
        let size = size.filter(|size| size.len() == 3).ok_or_else(|| {
            format!("Port takes no specialisation constant as the group size of `{}`", entry.name)
        })?;
        entry
            .modes
            .retain(|it| !it.is(ExecutionMode::LocalSize) && !it.is(ExecutionMode::LocalSizeId));
        entry.modes.push(Mode::new(ExecutionMode::LocalSize, &size));
    }
    module.entry_points = entries;
    if let Some((id, _)) = overriding {
        module.notes_mut(id).undecorate(Decoration::BuiltIn);
    }
    Ok(())
}
