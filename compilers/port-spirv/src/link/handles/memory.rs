//! What is known, at one point of a function, about the roots in values and variables.

use crate::ir::Id;
use std::collections::BTreeMap;

/// The step of a [`Path`] to any element of an array.
pub(super) const ELEMENT: u32 = u32::MAX;

/// The members that lead to a handle; none for a handle itself.
pub(super) type Path = Vec<u32>;

/// The root of each handle in a value; none if it depends on the path taken.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Roots(BTreeMap<Path, Option<Id>>);

/// The roots in each variable.
pub(super) type Memory = BTreeMap<Id, Roots>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Known {
    /// A handle, or a composite with some.
    Holds(Roots),
    /// A pointer into a variable that holds handles.
    Cell(Id, Path),
}

impl Roots {
    pub fn single(root: Id) -> Self {
        let mut single = Self::default();
        single.allow(&[], Some(root));
        single
    }

    /// The root of a value that is one handle.
    pub fn root(&self) -> Option<Id> {
        self.0.get(&Path::new()).copied().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn part(&self, path: &[u32]) -> Self {
        let meet = |(a, b): (&u32, &u32)| a == b || *a == ELEMENT || *b == ELEMENT;
        let mut part = Self::default();
        for (key, &root) in self.0.iter().filter(|(key, _)| key.iter().zip(path).all(meet)) {
            key.get(path.len()..).into_iter().for_each(|rest| _ = part.allow(rest, root));
        }
        part
    }

    pub fn set_part(&mut self, path: &[u32], part: &Self) {
        if !path.contains(&ELEMENT) {
            self.0.retain(|key, _| !key.starts_with(path));
        }
        for (key, &root) in &part.0 {
            self.allow(&[path, key].concat(), root);
        }
    }

    /// Allows for `other` as well. Returns whether that changed anything.
    pub fn join(&mut self, other: &Self) -> bool {
        other.0.iter().fold(false, |changed, (path, &root)| self.allow(path, root) | changed)
    }

    fn allow(&mut self, path: &[u32], root: Option<Id>) -> bool {
        let old = self.0.get(path).copied();
        let new = if old.is_none_or(|old| old == root) { root } else { None };
        self.0.insert(path.to_vec(), new) != Some(new)
    }
}

/// [`Roots::join`] for every variable.
pub(super) fn join(memory: &mut Memory, other: &Memory) -> bool {
    let mut changed = false;
    for (&variable, roots) in other {
        changed |= memory.entry(variable).or_default().join(roots);
    }
    changed
}
