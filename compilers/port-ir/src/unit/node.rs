//! Metadata nodes, which hold the debug information.

use crate::{limits, syntax};
use port_model::Location;

/// What the build knows of the files that debug information names.
pub trait Files {
    /// The portable name of the file at `path`; none for a header of the system.
    fn name(&self, path: &str) -> Option<String>;

    /// Whether the user wrote the file of this portable name.
    fn is_users(&self, name: &str) -> bool;

    /// A word for that file, to tell its types from their namesakes.
    fn qualifier(&self, name: &str) -> String;
}

/// A unit's numbered nodes.
pub(super) struct Metadata<'a> {
    /// In the order of their numbers.
    nodes: Vec<(usize, &'a str)>,
    files: &'a dyn Files,
}

impl<'a> Metadata<'a> {
    pub(super) fn new(mut nodes: Vec<(usize, &'a str)>, files: &'a dyn Files) -> Self {
        nodes.sort_by_key(|(id, _)| *id);
        Self { nodes, files }
    }

    /// The node that `!12` refers to, or that is written in place.
    pub(super) fn node(&'a self, reference: &'a str) -> Option<Node<'a>> {
        let Ok(id) = reference.strip_prefix('!')?.parse() else {
            return Some(Node { metadata: self, text: reference });
        };
        let index = self.nodes.binary_search_by_key(&id, |(id, _)| *id).ok()?;
        Some(Node { metadata: self, text: self.nodes[index].1 })
    }

    pub(super) fn all(&'a self) -> impl Iterator<Item = Node<'a>> {
        self.nodes.iter().map(|(_, text)| Node { metadata: self, text })
    }
}

/// A node such as `!DIBasicType(name: "int", size: 32)`, or a list such as `!{!1, !2}`.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    metadata: &'a Metadata<'a>,
    /// As the IR spells it.
    pub text: &'a str,
}

impl<'a> Node<'a> {
    /// Tells nodes apart, even distinct ones with equal text.
    pub fn id(&self) -> usize {
        self.text.as_ptr().addr()
    }

    /// Whether it is of a kind such as `DIBasicType`.
    pub fn is(&self, kind: &str) -> bool {
        let rest = self.text.strip_prefix('!').and_then(|text| text.strip_prefix(kind));
        rest.is_some_and(|rest| rest.starts_with('('))
    }

    /// The text of a field.
    pub fn field(&self, name: &str) -> Option<&'a str> {
        let (_, fields) = self.text.split_once('(')?;
        syntax::split(fields).find_map(|field| field.strip_prefix(name)?.strip_prefix(": "))
    }

    /// A numeric field; the IR leaves out those that are zero.
    pub fn number(&self, name: &str) -> i128 {
        self.field(name).and_then(|text| text.parse().ok()).unwrap_or(0)
    }

    /// A field that counts bits or elements.
    pub fn unsigned(&self, name: &str) -> u64 {
        u64::try_from(self.number(name)).unwrap_or(0)
    }

    /// The name in the source.
    pub fn name(&self) -> Option<String> {
        self.field("name").map(syntax::unquote)
    }

    /// The DWARF tag without its prefix, such as `typedef`; empty if there is none.
    pub fn tag(&self) -> &'a str {
        // It is the first field, and whole files are searched by it.
        let tag = self.text.split_once('(').and_then(|it| it.1.strip_prefix("tag: DW_TAG_"));
        tag.map_or("", |tag| tag.split_once(',').map_or(tag.trim_end_matches(')'), |it| it.0))
    }

    /// Whether it has a flag such as `DIFlagVector`.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.field("flags").is_some_and(|flags| flags.split(" | ").any(|set| set == flag))
    }

    /// The node that `field` refers to.
    pub fn child(&self, field: &str) -> Option<Self> {
        self.metadata.node(self.field(field)?)
    }

    /// The text of each item of a list.
    pub fn values(&self) -> Vec<&'a str> {
        syntax::list(self.text)
    }

    /// The items of the list in `field`; `null`, which stands for `void`, gives none.
    pub fn slots(&self, field: &str) -> Vec<Option<Self>> {
        let values = self.child(field).map(|list| list.values()).unwrap_or_default();
        values.into_iter().map(|value| self.metadata.node(value)).collect()
    }

    /// The nodes of the list in `field`.
    pub fn children(&self, field: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.slots(field).into_iter().flatten()
    }

    /// The type that this one is derived from; none for `void`.
    pub fn base(&self) -> Option<Self> {
        self.child("baseType")
    }

    /// This type, then each type behind its typedefs and qualifiers.
    pub fn layers(self) -> impl Iterator<Item = Self> {
        let behind = |node: &Self| if node.is_transparent() { node.base() } else { None };
        std::iter::successors(Some(self), behind).take(limits::TYPE_DEPTH + 1)
    }

    /// This type without typedefs and qualifiers; none for `void`.
    pub fn bare(self) -> Option<Self> {
        self.layers().find(|node| !node.is_transparent())
    }

    /// Whether it is a typedef or a qualifier.
    pub fn is_transparent(&self) -> bool {
        let tags = ["typedef", "const_type", "volatile_type", "restrict_type", "atomic_type"];
        tags.contains(&self.tag())
    }

    /// Whether this type, or the element of this array, has a qualifier such as `const_type`.
    pub fn is_qualified(self, tag: &str) -> bool {
        let element = |node: &Self| node.bare().filter(|it| it.tag() == "array_type")?.base();
        let nested = std::iter::successors(Some(self), element).take(limits::TYPE_DEPTH);
        nested.flat_map(Self::layers).any(|node| node.tag() == tag)
    }

    /// The size of this type in bytes.
    pub fn size(self) -> u64 {
        self.bare().map_or(0, |node| node.unsigned("size") / 8)
    }

    /// The portable name of the file that declares it; none for a header of the system.
    pub fn file(&self) -> Option<String> {
        self.metadata.files.name(&syntax::unquote(self.child("file")?.field("filename")?))
    }

    /// A word for the file that declares it.
    pub fn qualifier(&self) -> String {
        self.file().map_or("system".into(), |file| self.metadata.files.qualifier(&file))
    }

    /// Where it is declared; none in a header of the system.
    pub fn location(&self) -> Option<Location> {
        Some(Location::new(self.file()?, u32::try_from(self.number("line")).ok()?))
    }

    /// Whether the user wrote it: it is not the system's, Port's or the kernel's.
    pub fn is_users(&self) -> bool {
        self.file().is_some_and(|file| self.metadata.files.is_users(&file))
    }
}
