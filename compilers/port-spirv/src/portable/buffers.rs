//! Makes each access to a buffer start from its new variable.

use super::layouts::natural;
use super::operations::atomic;
use super::resource::{Origin, Use};
use super::table::{Outcome, Pick, Table};
use super::words::Words;
use crate::ir::{Id, IdMap, Instruction, Module, Type, TypeId, Value, Variable, View};
use crate::rewrite::{Code, add_buffer};
use spirv::{Decoration, Op, StorageClass};

#[derive(Clone)]
struct Place {
    pick: Pick,
    path: Vec<Value>,
}

pub(super) struct Buffers {
    /// Where each pointer into a buffer leads.
    places: IdMap<Place>,
    /// The variables that become words.
    flat: IdMap<()>,
}

impl Buffers {
    pub fn new(module: &Module) -> Self {
        use StorageClass::{PushConstant, StorageBuffer, Uniform};
        let is_buffer = |it: &Variable| matches!(it.class, PushConstant | StorageBuffer | Uniform);
        let buffers: Vec<_> = module.variables().filter(is_buffer).collect();
        let (mut places, mut flat) = (IdMap::default(), IdMap::default());
        let atomic = with_atomics(module);
        for &variable in &buffers {
            let (id, pick) = (variable.pointer.id, Pick { variable, index: None });
            places.insert(id, Place { pick, path: Vec::new() });
            let block = pick.ty(module);
            let is_twin = |other: &Variable| {
                let bindings = [id, other.pointer.id].map(|it| module.notes(it).binding());
                let are_bound = other.is_descriptor() && variable.is_descriptor();
                other.pointer.id != id && are_bound && bindings[0] == bindings[1]
            };
            // In naga an atomic is a type, which no vector and no copy of a struct may hold.
            let inner = module.buffer_array(block).map_or(block, |(_, element)| element);
            let is_scalar = |ty| module.ty(ty).parts().is_empty();
            let holds_scalars = is_scalar(inner)
                || inner == block && module.ty(block).parts().into_iter().all(is_scalar);
            if natural(module, block, Default::default(), variable.class != StorageBuffer).is_none()
                || atomic.contains(id) && !holds_scalars
                || buffers.iter().any(is_twin)
            {
                flat.insert(id, ());
            }
        }
        Self { places, flat }
    }

    /// Whether `inst` is one of those that concern a buffer, and has been replaced.
    pub fn replace(
        &mut self,
        code: &mut Code<'_>,
        table: &mut Table<'_>,
        inst: &Instruction,
    ) -> Result<bool, String> {
        let mut used = inst.ids().enumerate().filter(|(_, id)| self.places.contains(*id));
        let Some((position, pointer)) = used.next() else { return Ok(false) };
        let mut place = self.places.get(pointer).cloned().filter(|_| position == 0);
        let known = [Op::Load, Op::Store, Op::ArrayLength];
        match (inst.view(), &mut place) {
            (View::AccessChain { result, .. } | View::Copy { result, .. }, Some(place)) => {
                for index in inst.ids().skip(1).map(|id| code.value(id)).collect::<Vec<_>>() {
                    match place.pick.index {
                        None if place.pick.is_array(code.module) => place.pick.index = Some(index),
                        _ => place.path.push(index),
                    }
                }
                self.places.insert(result.id, place.clone());
            }
            (_, Some(place)) if inst.is_atomic() || known.contains(&inst.op) => {
                let gives = inst.result.map(|it| it.ty);
                let value = table.choose(code, place.pick, gives, &mut |table, code, origin| {
                    self.access(code, table, place, origin, inst)
                })?;
                inst.result.zip(value).into_iter().for_each(|(old, new)| code.define(old, new));
            }
            _ => return Err(format!("wgpu takes no `Op{:?}` on a pointer into a buffer", inst.op)),
        }
        Ok(true)
    }

    fn access(
        &self,
        code: &mut Code<'_>,
        table: &mut Table<'_>,
        place: &Place,
        origin: Origin,
        inst: &Instruction,
    ) -> Outcome {
        if inst.op == Op::ArrayLength && table.argument(origin).is_empty {
            return Ok(Some(code.uint(0)));
        }
        let (block, is_flat) =
            (place.pick.ty(code.module), self.flat.contains(place.pick.variable.pointer.id));
        let variable = variable(code, table, place.pick, origin, is_flat);
        if is_flat {
            return Words::at(code, variable, block, &place.path)?.access(code, inst);
        }
        let path: Vec<_> = place.path.iter().map(|it| crate::ir::Operand::Id(it.id)).collect();
        let ty = code.module.reached_type(block, &path).ok_or("an index leads nowhere")?;
        let mut inst = inst.clone();
        inst.retarget(code.chain(variable, &place.path, ty).id);
        Ok(if inst.is_atomic() { atomic(code, inst) } else { code.repeat(inst) })
    }
}

fn variable(
    code: &mut Code<'_>,
    table: &mut Table<'_>,
    pick: Pick,
    origin: Origin,
    is_flat: bool,
) -> Value {
    let (old, block) = (pick.variable.pointer.id, pick.ty(code.module));
    let is_storage = pick.variable.class == StorageClass::StorageBuffer;
    let size = match natural(code.module, block, Default::default(), !is_storage) {
        Some((size, _)) if !is_flat => size,
        _ if is_storage => 4,
        _ => code.module.extent(block, Default::default()).max(1),
    };
    let has = |module: &Module, kind| module.notes(old).has(kind) || all_have(module, block, kind);
    let usage = match is_storage {
        true => {
            let writes = !has(code.module, Decoration::NonWritable);
            Use::Storage { writes: writes || table.argument(origin).is_written, size }
        }
        false => Use::Uniform { size: size.next_multiple_of(16) },
    };
    let is_coherent = has(code.module, Decoration::Coherent);
    table.variable(origin, usage, || {
        let (class, word) = (
            if is_storage { pick.variable.class } else { StorageClass::Uniform },
            code.module.uint_type(),
        );
        let variable = match usage {
            _ if !is_flat => code.module.add_variable(class, block, None),
            Use::Uniform { size } => {
                let row = code.vector(word, 4);
                add_buffer(code.module, class, (row, 16), Some((size / 16) as u32))
            }
            _ => add_buffer(code.module, class, (word, 4), None),
        };
        if is_coherent {
            code.module.notes_mut(variable.id).decorate(Decoration::Coherent, &[]);
        }
        variable
    })
}

fn all_have(module: &Module, block: TypeId, kind: Decoration) -> bool {
    let Type::Struct(members) = module.ty(block) else { return false };
    (0..members.len()).all(|index| module.notes(block).member(index).has(kind))
}

/// The variables that an atomic operation leads into.
fn with_atomics(module: &Module) -> IdMap<()> {
    let (mut roots, mut found) = (IdMap::<Id>::default(), IdMap::default());
    for inst in module.functions.iter().flat_map(|it| it.code()) {
        let root = |id| roots.get(id).copied().unwrap_or(id);
        match inst.view() {
            View::AccessChain { result, base, .. } | View::Copy { result, value: base } => {
                _ = roots.insert(result.id, root(base))
            }
            View::Atomic { pointer, .. } => _ = found.insert(root(pointer), ()),
            _ => {}
        }
    }
    found
}
