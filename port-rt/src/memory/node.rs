//! A typed place in a storage.

use super::{Error, Place, Result};
use std::any::type_name;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::Range;

/// Where a `T` lies. One from a [`Builder`](super::Builder) also serves to read what it built.
pub struct Node<T> {
    pub(super) section: u32,
    /// The units from the section's start.
    pub(super) unit: u32,
    contents: PhantomData<fn() -> T>,
}

impl<T> Node<T> {
    pub(super) const fn new(section: u32, unit: u32) -> Self {
        Self { section, unit, contents: PhantomData }
    }

    /// The same place as a node of another type.
    pub const fn cast<U>(self) -> Node<U> {
        Node::new(self.section, self.unit)
    }

    /// Its section, and its offset there in bytes.
    pub const fn place(self) -> Place {
        Place { section: self.section, offset: self.unit * 4 }
    }

    /// The bytes of element `index` of the array that starts here, in a section of `size` bytes.
    #[inline]
    pub(super) fn bytes(self, index: usize, size: Option<usize>) -> Result<Range<usize>> {
        let start = index.saturating_mul(size_of::<T>()).saturating_add(self.unit as usize * 4);
        let end = start.saturating_add(size_of::<T>());
        match size {
            Some(size) if end <= size => Ok(start..end),
            _ => Err(self.outside(index, size)),
        }
    }

    #[cold]
    fn outside(self, index: usize, size: Option<usize>) -> Error {
        let element = if index > 0 { format!("element {index} from ") } else { String::new() };
        Error::OutOfBounds(match size {
            Some(size) => format!("{element}{self:?} ends after the section's {size} bytes"),
            None => format!("{self:?} belongs to another storage"),
        })
    }
}

impl<T> Clone for Node<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Node<T> {}

impl<T> PartialEq for Node<T> {
    fn eq(&self, other: &Self) -> bool {
        self.place() == other.place()
    }
}

impl<T> Eq for Node<T> {}

impl<T> Hash for Node<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.place().hash(state);
    }
}

impl<T> fmt::Debug for Node<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the `{}` at unit {} of section {}", type_name::<T>(), self.unit, self.section)
    }
}
