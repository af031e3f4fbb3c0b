//! One Rust type for a struct that several kernels have.

use super::{Traits, Types, record};
use crate::names;
use port_model::{Body, TypeId};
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
    outline: Vec<String>,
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
        for id in (0..kernels[kernel].idents.len()).map(TypeId) {
            let types = &kernels[kernel];
            let Some((outline, align)) = outline(types, id) else { continue };
            let name = types.idents[id.0].to_string();
            let Some(owner) = owners.get_mut(&name) else {
                owners.insert(name, Owner { kernel, id, outline, align });
                continue;
            };
            if owner.outline != outline {
                let message =
                    difference(&name, (&kernels[owner.kernel], owner), (types, id, &outline));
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
                _ => types.traits(&super::Rust::Named(TypeId(index))),
            };
            types.traits.push(traits);
        }
    }
    Ok(())
}

/// The facts that make two types one, in words, and the alignment. None for a typedef.
fn outline(types: &Types<'_>, id: TypeId) -> Option<(Vec<String>, u64)> {
    match &types.interface.definition(id).body {
        Body::Record(record) => {
            let fields = record.fields.iter().map(|field| {
                let ty = types.describe(&types.lower(&field.ty));
                format!("`{}: {ty}` at byte {}", field.name, record::position(field))
            });
            Some((fields.chain([format!("a size of {}", record.size)]).collect(), record.align))
        }
        Body::Enum(scalar, values) => {
            let values = values.iter().map(|(name, value)| format!("`{name} = {value}`"));
            let stored = format!("the type `{}`", scalar.rust_name());
            Some((values.chain([stored]).collect(), scalar.size()))
        }
        _ => None,
    }
}

fn difference(
    name: &str,
    (first, owner): (&Types<'_>, &Owner),
    (second, id, outline): (&Types<'_>, TypeId, &[String]),
) -> String {
    let facts = owner.outline.iter().zip(outline).find(|(ours, theirs)| ours != theirs);
    let (ours, theirs) = facts.map_or(("", ""), |(ours, theirs)| (ours, theirs));
    let side = |types: &Types<'_>, id: TypeId, fact: &str| {
        let location = types.interface.definition(id).location.as_ref();
        let place = location.map_or_else(String::new, |place| format!(" ({place})"));
        format!("in `{}`{place} it has {fact}", types.artifact.name)
    };
    format!(
        "`{name}` differs between the kernels: {}, {}\n\
         help: make them agree, or give each kernel an `include_kernel!` of its own",
        side(first, owner.id, ours),
        side(second, id, theirs),
    )
}
