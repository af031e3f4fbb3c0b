//! Ids, each kind with a type of its own, and a table keyed by them.

use std::fmt;
use std::num::NonZeroU32;

/// The name of any result: a value, or one of the kinds that convert into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(NonZeroU32);

impl Id {
    /// The id of this number; none for zero.
    pub fn new(number: u32) -> Option<Self> {
        NonZeroU32::new(number).map(Self)
    }

    /// Its number.
    #[inline(always)]
    pub fn get(self) -> u32 {
        self.0.get()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

macro_rules! kind_of_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub Id);

        impl From<$name> for Id {
            #[inline(always)]
            fn from(id: $name) -> Self {
                id.0
            }
        }
    };
}

kind_of_id!(
    /// The name of a type.
    TypeId
);
kind_of_id!(
    /// The name of a function.
    FunctionId
);
kind_of_id!(
    /// The name of a block.
    Label
);

/// A map from ids, in the order of insertion. It does no hashing, which is slow in the unoptimised
/// code of a build script.
#[derive(Clone, Debug)]
pub struct IdMap<T> {
    /// For each id, one more than the index of its entry; zero if it has none.
    slots: Vec<u32>,
    entries: Vec<Option<(Id, T)>>,
}

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), entries: Vec::new() }
    }
}

impl<T> IdMap<T> {
    /// How early `id` was inserted.
    #[inline(always)]
    pub fn position(&self, id: Id) -> Option<usize> {
        let (slots, index) = (self.slots.as_slice(), id.get() as usize);
        if index < slots.len() && slots[index] != 0 {
            Some(slots[index] as usize - 1)
        } else {
            None
        }
    }

    /// Whether it has `id`.
    pub fn contains(&self, id: Id) -> bool {
        self.position(id).is_some()
    }

    /// What it has for `id`.
    pub fn get(&self, id: Id) -> Option<&T> {
        // Closures and `?` are calls in a build script, and this is the linker's hottest path.
        if let Some(position) = self.position(id)
            && let Some((_, value)) = &self.entries.as_slice()[position]
        {
            return Some(value);
        }
        None
    }

    /// What it has for `id`, to change.
    pub fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        let position = self.position(id)?;
        self.entries[position].as_mut().map(|(_, value)| value)
    }

    /// Adds an entry after all others. Returns whether the id is new.
    pub fn insert(&mut self, id: Id, value: T) -> bool {
        let index = id.get() as usize;
        if index >= self.slots.len() {
            // Zeroed pages come free, where `resize` would write each slot.
            let mut grown = vec![0; (index + 1).next_power_of_two()];
            grown[..self.slots.len()].copy_from_slice(&self.slots);
            self.slots = grown;
        }
        let slot = &mut self.slots.as_mut_slice()[index];
        let is_new = *slot == 0;
        if !is_new {
            self.entries[*slot as usize - 1] = None;
        }
        self.entries.push(Some((id, value)));
        *slot = self.entries.len() as u32;
        is_new
    }

    /// What it has for `id`, after adding a default if it had nothing.
    pub fn get_or_default(&mut self, id: Id) -> &mut T
    where
        T: Default,
    {
        if !self.contains(id) {
            self.insert(id, T::default());
        }
        self.get_mut(id).expect("it has just been inserted")
    }

    /// Takes an entry out.
    pub fn remove(&mut self, id: Id) -> Option<T> {
        let position = self.position(id)?;
        self.slots[id.get() as usize] = 0;
        self.entries[position].take().map(|(_, value)| value)
    }

    /// Each entry.
    pub fn iter(&self) -> impl Iterator<Item = (Id, &T)> {
        self.entries.iter().filter_map(|entry| entry.as_ref().map(|(id, value)| (*id, value)))
    }

    /// Each value, to change.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.entries.iter_mut().flatten().map(|(_, value)| value)
    }

    /// Each entry, taken out.
    pub fn into_entries(self) -> impl Iterator<Item = (Id, T)> {
        self.entries.into_iter().flatten()
    }
}
