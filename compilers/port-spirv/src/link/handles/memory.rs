//! What is known, at one point of a function, about the roots in values and variables.

use crate::ir::Id;
use std::collections::BTreeMap;

/// The step of a [`Path`] into an array, all of whose elements must share a root.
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
        Self(BTreeMap::from([(Path::new(), Some(root))]))
    }

    /// The root of a value that is one handle.
    pub fn root(&self) -> Option<Id> {
        self.0.get(&Path::new()).copied().flatten()
    }

    pub fn part(&self, path: &[u32]) -> Self {
        let below =
            |(key, &root): (&Path, &Option<Id>)| Some((key.strip_prefix(path)?.to_vec(), root));
        Self(self.0.iter().filter_map(below).collect())
    }

    pub fn set_part(&mut self, path: &[u32], part: &Self) {
        if !path.contains(&ELEMENT) {
            self.0.retain(|key, _| !key.starts_with(path));
        }
        self.join(&Self(part.0.iter().map(|(key, &root)| ([path, key].concat(), root)).collect()));
    }

    /// Allows for `other` as well. Returns whether that changed anything.
    pub fn join(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (path, &root) in &other.0 {
            let old = self.0.get(path).copied();
            let new = if old.is_none_or(|old| old == root) { root } else { None };
            changed |= old != Some(new);
            self.0.insert(path.clone(), new);
        }
        changed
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
