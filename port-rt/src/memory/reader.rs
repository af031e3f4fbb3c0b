//! Walks a storage on the host.

use super::{Error, Node, Place, RefFormat, Reference, Result, Storage, Target};
use bytemuck::Pod;
use std::fmt;

/// Follows references through a [`Storage`]. Whatever would leave its section is an error.
#[derive(Clone)]
pub struct Reader<'a> {
    storage: &'a Storage,
    format: RefFormat,
    /// The storage's own, if that is another.
    other_format: Option<RefFormat>,
    sections: Vec<&'a [u8]>,
    table: Vec<Place>,
}

impl Storage {
    /// A reader for references of this format. If the storage says that it has another, following
    /// one is an error.
    pub fn reader(&self, format: RefFormat) -> Reader<'_> {
        let sections = self.sections().map(|section| section.bytes()).collect();
        let table = self.symbols().map(|symbol| symbol.place).collect();
        let other_format = self.ref_format().filter(|stored| *stored != format);
        Reader { storage: self, format, other_format, sections, table }
    }
}

impl Reader<'_> {
    /// The root.
    pub fn root<T>(&self) -> Result<Node<T>> {
        let root = self.storage.root();
        self.node(root.ok_or_else(|| Error::Invalid("the storage has no sections".to_owned()))?, 0)
    }

    /// The first symbol of this name.
    pub fn symbol<T>(&self, name: &str) -> Result<Node<T>> {
        let missing = || Error::Invalid(format!("the storage has no symbol `{name}`"));
        self.node(self.storage.symbol(name).ok_or_else(missing)?.place, 0)
    }

    /// The value of a node.
    #[inline]
    pub fn get<T: Pod>(&self, node: Node<T>) -> Result<T> {
        self.element(node, 0)
    }

    /// An element of the array that starts at `first`.
    #[inline]
    pub fn element<T: Pod>(&self, first: Node<T>, index: usize) -> Result<T> {
        let range = first.bytes(index, self.size_of(first.section))?;
        Ok(bytemuck::pod_read_unaligned(&self.sections[first.section as usize][range]))
    }

    /// The node to which `reference`, a member of `from`, leads.
    #[inline]
    pub fn follow<T, U>(&self, from: Node<T>, reference: impl Reference) -> Result<Node<U>> {
        if let Some(stored) = self.other_format {
            return Err(misread(stored, self.format));
        }
        match self.format.decode(reference.into()) {
            Target::Near { distance } => self.node(from.place(), distance),
            Target::Far { index, offset } => match self.table.get(index as usize) {
                Some(&entry) => self.node(entry, offset),
                None => Err(Error::OutOfBounds(format!(
                    "a reference in {from:?} names entry {index} of a table of {}",
                    self.table.len()
                ))),
            },
        }
    }

    #[inline]
    fn node<T>(&self, base: Place, units: u64) -> Result<Node<T>> {
        let unit = u64::from(base.offset / 4) + units;
        let size = self.size_of(base.section).unwrap_or(0);
        if !base.offset.is_multiple_of(4) || unit > size as u64 / 4 {
            return Err(stray(base, units, size));
        }
        Ok(Node::new(base.section, unit as u32))
    }

    #[inline]
    fn size_of(&self, section: u32) -> Option<usize> {
        self.sections.get(section as usize).map(|bytes| bytes.len())
    }
}

#[cold]
fn misread(stored: RefFormat, given: RefFormat) -> Error {
    Error::Invalid(format!("the storage's references have the {stored:?}, not the {given:?}"))
}

#[cold]
fn stray(Place { section, offset }: Place, units: u64, size: usize) -> Error {
    Error::OutOfBounds(if offset.is_multiple_of(4) {
        format!("{units} units from byte {offset} is outside the {size} bytes of section {section}")
    } else {
        format!("byte {offset} of section {section} is not the start of a unit")
    })
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader")
            .field("storage", self.storage)
            .field("format", &self.format)
            .finish()
    }
}
