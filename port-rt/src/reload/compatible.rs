//! Whether new code still fits the Rust types that were generated for the old.

use port_model::{Body, Element, Interface, ParameterKind, Type};

/// Says what has changed, if the program would have to be compiled again.
pub(super) fn check(old: &Interface, new: &Interface) -> Result<(), String> {
    let changed = |what: String| Err(format!("{what} changed: restart the program"));
    for before in &old.entry_points {
        let name = &before.name;
        let Some(after) = new.entry_points.iter().find(|entry| entry.name == *name) else {
            return changed(format!("the entry points, of which `{name}` is gone, have"));
        };
        if before.group_size != after.group_size {
            return changed(format!("the group size of `{name}` has"));
        }
        if !before
            .parameters
            .iter()
            .map(|it| &it.name)
            .eq(after.parameters.iter().map(|it| &it.name))
        {
            return changed(format!("the parameters of `{name}` have"));
        }
        for (before, after) in before.parameters.iter().zip(&after.parameters) {
            if !(Pair { old, new }).same_kind(&before.kind, &after.kind) {
                return changed(format!(
                    "the type or the layout of `{}` in `{name}` has",
                    before.name
                ));
            }
        }
    }
    // Kernels also reach exported types, through buffers of plain words.
    for (index, definition) in old.definitions.iter().enumerate() {
        let namesakes =
            new.definitions.iter().enumerate().filter(|(_, it)| it.name == definition.name);
        let id = |index| Type::Defined(port_model::TypeId(index));
        let mut same =
            namesakes.map(|(other, _)| Pair { old, new }.same(&id(index), &id(other))).peekable();
        if same.peek().is_some() && !same.any(|same| same) {
            return changed(format!("the layout of `{}` has", definition.name));
        }
    }
    let constants = |interface: &Interface| -> Vec<_> {
        interface
            .spec_constants
            .iter()
            .map(|it| (it.name.clone(), it.id, it.default.scalar))
            .collect()
    };
    if constants(old) != constants(new) {
        return changed("the specialisation constants have".to_owned());
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Pair<'a> {
    old: &'a Interface,
    new: &'a Interface,
}

impl Pair<'_> {
    fn same_kind(self, old: &ParameterKind, new: &ParameterKind) -> bool {
        use ParameterKind::{Buffer, Local, UniformBuffer, Value};
        match (old, new) {
            (Buffer(old, read), Buffer(new, write)) => read == write && self.same_element(old, new),
            (Value(old), Value(new))
            | (Local(old), Local(new))
            | (UniformBuffer(old), UniformBuffer(new)) => self.same_element(old, new),
            _ => old == new,
        }
    }

    fn same_element(self, old: &Element, new: &Element) -> bool {
        old.stride == new.stride && self.same(&old.ty, &new.ty)
    }

    fn same(self, old: &Type, new: &Type) -> bool {
        match (self.old.resolve(old), self.new.resolve(new)) {
            (Type::Array(old, length), Type::Array(new, count)) => {
                length == count && self.same_element(old, new)
            }
            (Type::OpenArray(old), Type::OpenArray(new)) => self.same_element(old, new),
            (Type::Defined(old), Type::Defined(new)) => {
                match (&self.old.definition(*old).body, &self.new.definition(*new).body) {
                    (Body::Record(old), Body::Record(new)) => {
                        (old.size, old.fields.len()) == (new.size, new.fields.len())
                            && old.fields.iter().zip(&new.fields).all(|(old, new)| {
                                (&old.name, old.offset, old.bits)
                                    == (&new.name, new.offset, new.bits)
                                    && self.same(&old.ty, &new.ty)
                            })
                    }
                    (old, new) => old == new,
                }
            }
            (old, new) => old == new,
        }
    }
}
