//! One Rust type for a struct that several kernels have.

use super::record;
use super::table::{Rust, Traits, Types};
use crate::names;
use port_model::{Body, Comparison, Type, TypeId};
use std::collections::{HashMap, HashSet};

/// Two kernels that cannot stand in one `include_kernel!`.
#[derive(Debug)]
#[non_exhaustive]
pub struct Clash {
    /// The index of the later one.
    pub kernel: usize,
    /// What differs, and what to do about it.
    pub message: String,
}

/// The trait implementations that kernels have asked for so far. Those of one `include_kernel!`
/// have one type for each name, and Rust takes each implementation once.
#[derive(Default)]
pub(crate) struct Written(HashSet<String>);

impl Written {
    /// Whether the implementation with this header has yet to be written.
    pub(super) fn claim(&mut self, header: String) -> bool {
        self.0.insert(header)
    }
}

/// The first kernel that has a type of some name.
struct Owner {
    kernel: usize,
    id: TypeId,
    /// The least that any kernel asks for. Bytes agree at any, and a low one fits every holder.
    align: u64,
}

/// Points each kernel at the earlier ones' types, and settles every type's alignment.
pub(crate) fn share(kernels: &mut [Types<'_>]) -> Result<(), Clash> {
    let mut owners: HashMap<String, Owner> = HashMap::new();
    for kernel in 0..kernels.len() {
        let module = names::ident(&kernels[kernel].artifact.name);
        if kernels[..kernel].iter().any(|earlier| names::ident(&earlier.artifact.name) == module) {
            return Err(Clash { kernel, message: format!("the module `{module}` is named twice") });
        }
        let mut comparisons = HashMap::new();
        for id in (0..kernels[kernel].idents.len()).map(TypeId) {
            let types = &kernels[kernel];
            let align = match &types.interface.definition(id).body {
                Body::Record(record) => record.align,
                Body::Enum(scalar, _) => scalar.size(),
                _ => continue,
            };
            let name = types.idents[id.0].to_string();
            let Some(owner) = owners.get_mut(&name) else {
                owners.insert(name, Owner { kernel, id, align });
                continue;
            };
            let first = &kernels[owner.kernel];
            let comparison = (comparisons.entry(owner.kernel))
                .or_insert_with(|| Comparison::new(first.interface, types.interface));
            if let Some(index) = comparison.first_difference(owner.id, id) {
                let (ours, theirs) = (side(first, owner.id, index), side(types, id, index));
                let message = format!(
                    "`{name}` differs between the kernels: {ours}, {theirs}\n\
                     help: make them agree, or give each kernel an `include_kernel!` of its own"
                );
                return Err(Clash { kernel, message });
            }
            owner.align = owner.align.min(align);
            kernels[kernel].owners[id.0] = Some(names::ident(&kernels[owner.kernel].artifact.name));
        }
    }
    for types in kernels {
        for (index, definition) in types.interface.definitions.iter().enumerate() {
            let traits = match &definition.body {
                Body::Record(body) => {
                    record::traits(types, body, owners[&types.idents[index].to_string()].align)
                }
                Body::Enum(scalar, _) => Traits::of(*scalar),
                _ => types.traits(&Rust::Named(TypeId(index))),
            };
            types.traits.push(traits);
        }
    }
    Ok(())
}

/// What one kernel has as the field or value of this index, or else as the whole.
fn side(types: &Types<'_>, id: TypeId, index: usize) -> String {
    let definition = types.interface.definition(id);
    let fact = match &definition.body {
        Body::Record(record) if let Some(field) = record.fields.get(index) => {
            let order = match types.interface.resolve(&field.ty) {
                Type::Matrix { row_major: true, .. } => ", by rows",
                Type::Matrix { .. } => ", by columns",
                _ => "",
            };
            let ty = types.describe(&types.lower(&field.ty));
            format!("`{}: {ty}` at byte {}{order}", field.name, record::position(field))
        }
        Body::Enum(_, values) if let Some((name, value)) = values.get(index) => {
            format!("`{name} = {value}`")
        }
        Body::Enum(scalar, _) => format!("the type `{}`", scalar.rust_name()),
        _ => format!("a size of {}", types.interface.size_of(&Type::Defined(id))),
    };
    let place = definition.location.as_ref().map_or_else(String::new, |it| format!(" ({it})"));
    format!("in `{}`{place} it has {fact}", types.artifact.name)
}
