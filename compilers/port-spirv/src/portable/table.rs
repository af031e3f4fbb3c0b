//! The variables of the adapted module, each made when it is first used.

use super::resource::{Argument, Origin, Resource, Use};
use crate::ir::{Id, Module, Type, TypeId, Value, Variable};
use crate::rewrite::Code;
use spirv::{Decoration, Op};

/// A resource of the source.
#[derive(Clone, Copy)]
pub(super) struct Pick {
    pub variable: Variable,
    /// Its index, in an array of resources.
    pub index: Option<Value>,
}

pub(super) struct Table<'a> {
    arguments: &'a dyn Fn(Origin) -> Option<Argument>,
    entries: Vec<(Value, Resource)>,
}

/// The value of an instruction that has one.
pub(super) type Outcome = Result<Option<Value>, String>;

impl Pick {
    /// The type of one resource.
    pub fn ty(&self, module: &Module) -> TypeId {
        module.innermost(module.pointee(self.variable.pointer.ty))
    }

    pub fn is_array(&self, module: &Module) -> bool {
        self.ty(module) != module.pointee(self.variable.pointer.ty)
    }

    fn origin(&self, module: &Module, element: u32) -> Origin {
        let binding = module.notes(self.variable.pointer.id).binding();
        let is_sampler = *module.ty(self.ty(module)) == Type::Sampler;
        Origin { binding: self.variable.is_descriptor().then_some(binding), element, is_sampler }
    }
}

impl<'a> Table<'a> {
    pub fn new(arguments: &'a dyn Fn(Origin) -> Option<Argument>) -> Self {
        Self { arguments, entries: Vec::new() }
    }

    pub fn argument(&self, origin: Origin) -> Argument {
        (self.arguments)(origin).unwrap_or_default()
    }

    /// Runs `access` on the resource that `pick` stands for. Where the index is not known, that is a
    /// branch for each one of the array. `gives` is the type of the value, if there is one.
    pub fn choose(
        &mut self,
        code: &mut Code<'_>,
        pick: Pick,
        gives: Option<TypeId>,
        access: &mut dyn FnMut(&mut Self, &mut Code<'_>, Origin) -> Outcome,
    ) -> Outcome {
        let first = pick.origin(code.module, 0);
        let nth = |element| Origin { element, ..first };
        let Some(index) = pick.index else { return access(self, code, first) };
        let length = code.module.length(code.module.pointee(pick.variable.pointer.ty));
        let given = || (1..).find(|&element| (self.arguments)(nth(element)).is_none());
        let length = length.or_else(given).unwrap_or(1);
        let mut value = gives.map(|ty| code.module.null(ty));
        if let Some(element) = code.module.constant(index.id) {
            return if element < length { access(self, code, nth(element)) } else { Ok(value) };
        }
        for element in 0..length {
            let (is_it, mut failure) = (code.compare_with(Op::IEqual, index, element.into()), None);
            value = code.when(is_it, value, |code| {
                access(self, code, nth(element)).map_err(|cause| failure = Some(cause)).ok()?
            });
            failure.map_or(Ok(()), Err)?;
        }
        Ok(value)
    }

    /// The variable of a resource, which `make` adds if it is new. Its uses add up.
    pub fn variable(&mut self, origin: Origin, usage: Use, make: impl FnOnce() -> Value) -> Value {
        for (variable, known) in self.entries.iter_mut().filter(|it| it.1.origin == origin) {
            match (&mut known.usage, usage) {
                (Use::Image { reads, writes, .. }, Use::Image { reads: r, writes: w, .. }) => {
                    (*reads, *writes) = (*reads | r, *writes | w);
                }
                (Use::Storage { writes, .. }, Use::Storage { writes: w, .. }) => *writes |= w,
                (
                    Use::Texture { sample, is_sampled, .. },
                    Use::Texture { sample: wanted, is_sampled: s, .. },
                ) if *sample == wanted => *is_sampled |= s,
                (known, _) if *known == usage => {}
                _ => continue,
            }
            return *variable;
        }
        self.entries.push_mut((make(), Resource { origin, usage })).0
    }

    pub fn finish(self, module: &mut Module) -> (Vec<Id>, Vec<Resource>) {
        for (variable, resource) in &self.entries {
            let unused = match resource.usage {
                Use::Storage { writes: false, .. } => Decoration::NonWritable,
                Use::Image { reads: false, .. } => Decoration::NonReadable,
                Use::Image { writes: false, .. } => Decoration::NonWritable,
                _ => continue,
            };
            module.notes_mut(variable.id).decorate(unused, &[]);
        }
        self.entries.into_iter().map(|(variable, resource)| (variable.id, resource)).unzip()
    }
}
