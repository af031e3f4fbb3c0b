//! Lays out nodes and links them.
//!
//! A node gets its final place when it is added, so a link is encoded at once and nothing is kept
//! for it: the builder holds little more than its output.

use super::{Error, Node, Place, RefFormat, Reference, Result, Storage, Target, Writer};
use bytemuck::Pod;
use std::collections::BTreeMap;
use std::{fmt, ptr};

/// Makes a [`Storage`] from typed nodes and the links between them, cycles included.
///
/// Nodes lie in the order in which they are added, each aligned for its type and for the format's
/// shifts. Add a parent before its children, and most links will be near.
///
/// ```
/// use port_rt::memory::{Builder, RefFormat};
///
/// // Each node is a value and a reference.
/// let format = RefFormat::new(2, 0)?;
/// let mut builder = Builder::new(format);
/// let (head, tail) = (builder.add([10, 0])?, builder.add([20, 0])?);
/// builder.link(head, |node: &mut [i32; 2]| &mut node[1], tail)?;
/// let storage = builder.finish(head)?;
///
/// let reader = storage.reader(format);
/// let next = reader.follow(head, reader.get(head)?[1])?;
/// assert_eq!(reader.get::<[i32; 2]>(next)?[0], 20);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Builder {
    format: RefFormat,
    sections: Vec<(Vec<u8>, Vec<u8>)>,
    current: Option<usize>,
    /// The table of far references: the index of the entry at each section and unit.
    table: BTreeMap<(u32, u32), u32>,
    symbols: Vec<(Vec<u8>, Place)>,
    properties: Vec<(Vec<u8>, Vec<u8>)>,
    tag: u32,
}

impl Builder {
    /// An empty builder for references of this format.
    pub fn new(format: RefFormat) -> Self {
        Self {
            format,
            sections: Vec::new(),
            current: None,
            table: BTreeMap::new(),
            symbols: Vec::new(),
            properties: Vec::new(),
            tag: 0,
        }
    }

    /// Sets the storage's [`tag`](Storage::tag).
    pub fn tag(&mut self, tag: u32) -> &mut Self {
        self.tag = tag;
        self
    }

    /// Adds a property.
    pub fn property(&mut self, name: &str, value: impl Into<Vec<u8>>) -> &mut Self {
        self.properties.push((name.into(), value.into()));
        self
    }

    /// Names a node, for [`Reader::symbol`](super::Reader::symbol).
    pub fn symbol<T>(&mut self, name: &str, node: Node<T>) -> &mut Self {
        self.symbols.push((name.into(), node.place()));
        self
    }

    /// Puts later nodes in the section of this name. Until then it is `nodes`.
    pub fn section(&mut self, name: &str) -> &mut Self {
        self.current = Some(self.find_section(name));
        self
    }

    /// Adds a node. Its references stay as they are until they are [linked](Self::link).
    pub fn add<T: Pod>(&mut self, value: T) -> Result<Node<T>> {
        self.add_slice(&[value])
    }

    /// Adds an array, and gives its first element.
    pub fn add_slice<T: Pod>(&mut self, values: &[T]) -> Result<Node<T>> {
        let section = self.current.unwrap_or_else(|| self.find_section("nodes"));
        self.current = Some(section);
        let (name, bytes) = &mut self.sections[section];
        let align = (4 * self.format.step()).max(align_of::<T>() as u64);
        let start = (bytes.len() as u64).next_multiple_of(align);
        let end = (start + size_of_val(values) as u64).next_multiple_of(4);
        let Ok(end) = u32::try_from(end).map(|end| end as usize) else {
            let name = name.escape_ascii();
            return Err(Error::Invalid(format!("the section `{name}` would be over 4 GiB")));
        };
        if end > bytes.capacity() {
            // Doubling would hold up to twice the output.
            bytes.reserve_exact(end - bytes.len() + end / 4);
        }
        bytes.resize(start as usize, 0);
        bytes.extend_from_slice(bytemuck::cast_slice(values));
        bytes.resize(end, 0);
        if self.table.is_empty() {
            // So a reference that was left zero leads to the first node.
            self.table.insert((section as u32, 0), 0);
        }
        Ok(Node::new(section as u32, (start / 4) as u32))
    }

    /// Changes a node that was added.
    pub fn update<T: Pod, R>(
        &mut self,
        node: Node<T>,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        let range = node.bytes(0, self.size_of(node.section))?;
        let bytes = &mut self.sections[node.section as usize].1[range];
        let mut value = bytemuck::pod_read_unaligned(bytes);
        let result = change(&mut value);
        bytes.copy_from_slice(bytemuck::bytes_of(&value));
        Ok(result)
    }

    /// Makes the reference that `field` picks in `from` lead to `to`.
    ///
    /// It is near if that fits, and else far, with a new entry in the table if none is in reach.
    pub fn link<T: Pod, R: Reference, U>(
        &mut self,
        from: Node<T>,
        field: impl FnOnce(&mut T) -> &mut R,
        to: Node<U>,
    ) -> Result<()> {
        to.cast::<()>().bytes(0, self.size_of(to.section))?;
        let reference = self.near(from, to).or_else(|| self.far(to));
        let offset = self.update(from, |value| {
            let start = ptr::from_ref(value).addr();
            let slot = field(value);
            *slot = reference.unwrap_or(*slot);
            ptr::from_ref(slot).addr().wrapping_sub(start)
        })?;
        reference.map(drop).ok_or_else(|| Error::DoesNotFit {
            reference: format!("the {}-bit reference at byte {offset} of {from:?}", 8 * size_of::<R>()),
            cause: format!(
                "{to:?} is out of near reach, and the table is full at {} entries that reach {} \
                 units each; use a wider reference or a larger shift, or add the nodes closer together",
                self.format.table_len::<R>(),
                self.format.far_reach::<R>(),
            ),
        })
    }

    /// The storage whose root is `root`. Its sections are aligned, and so are read in place.
    pub fn finish<T>(mut self, root: Node<T>) -> Result<Storage> {
        self.sections.iter_mut().for_each(|(_, bytes)| bytes.shrink_to_fit());
        let mut table: Vec<_> = self.table.into_iter().collect();
        table.sort_by_key(|&(_, index)| index);

        let mut writer = Writer::new(self.tag);
        writer.root(root.place());
        writer.ref_format(self.format);
        writer.checksum();
        for (name, value) in &self.properties {
            let name = writer.string(name);
            writer.property(Some(name), value);
        }
        for (name, bytes) in &self.sections {
            let name = writer.string(name);
            writer.section(Some(name), bytes);
        }
        for ((section, unit), _) in table {
            writer.symbol(None, Node::<()>::new(section, unit).place());
        }
        for (name, place) in &self.symbols {
            let name = writer.string(name);
            writer.symbol(Some(name), *place);
        }
        writer.finish()
    }

    fn find_section(&mut self, name: &str) -> usize {
        self.sections.iter().position(|(known, _)| known == name.as_bytes()).unwrap_or_else(|| {
            self.sections.push((name.into(), Vec::new()));
            self.sections.len() - 1
        })
    }

    fn size_of(&self, section: u32) -> Option<usize> {
        self.sections.get(section as usize).map(|(_, bytes)| bytes.len())
    }

    fn near<R: Reference, T, U>(&self, from: Node<T>, to: Node<U>) -> Option<R> {
        let distance = to.unit.checked_sub(from.unit).filter(|_| from.section == to.section)?;
        self.format.try_encode(Target::Near { distance: distance.into() })
    }

    fn far<R: Reference, U>(&mut self, to: Node<U>) -> Option<R> {
        let format = self.format;
        let through = |index: u32, start: u32| {
            format.try_encode(Target::Far { index, offset: (to.unit - start).into() })
        };
        // Entries start at multiples of the reach, so that their windows do not overlap.
        let start = to.unit - (u64::from(to.unit) % format.far_reach::<R>()) as u32;
        let mut in_reach = self.table.range((to.section, start)..=(to.section, to.unit));
        in_reach.find_map(|(&(_, start), &index)| through(index, start)).or_else(|| {
            let index = self.table.len() as u32;
            through(index, start).inspect(|_| _ = self.table.insert((to.section, start), index))
        })
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("format", &self.format).finish_non_exhaustive()
    }
}
