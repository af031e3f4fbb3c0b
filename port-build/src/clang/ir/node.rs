//! Metadata nodes, which hold the debug information.

use super::{Module, syntax};
use crate::clang::SYSTEM;
use crate::{limits, tree};
use port_model::Location;
use std::path::Path;

/// A node such as `!DIBasicType(name: "int", size: 32)`, or a list such as `!{!1, !2}`.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub(super) module: &'a Module<'a>,
    pub(crate) text: &'a str,
}

impl<'a> Node<'a> {
    /// Tells nodes apart, even distinct ones with equal text.
    pub(crate) fn id(&self) -> usize {
        self.text.as_ptr().addr()
    }

    pub(crate) fn is(&self, kind: &str) -> bool {
        let rest = self.text.strip_prefix('!').and_then(|text| text.strip_prefix(kind));
        rest.is_some_and(|rest| rest.starts_with('('))
    }

    /// The text of a field.
    pub(crate) fn field(&self, name: &str) -> Option<&'a str> {
        let (_, fields) = self.text.split_once('(')?;
        syntax::split(fields).find_map(|field| field.strip_prefix(name)?.strip_prefix(": "))
    }

    /// A numeric field; the IR leaves out those that are zero.
    pub(crate) fn number(&self, name: &str) -> i128 {
        self.field(name).and_then(|text| text.parse().ok()).unwrap_or(0)
    }

    /// A field that counts bits or elements.
    pub(crate) fn unsigned(&self, name: &str) -> u64 {
        u64::try_from(self.number(name)).unwrap_or(0)
    }

    pub(crate) fn name(&self) -> Option<String> {
        self.field("name").map(syntax::unquote)
    }

    /// The DWARF tag without its prefix, such as `typedef`; empty if there is none.
    pub(crate) fn tag(&self) -> &'a str {
        self.field("tag").map_or("", |tag| tag.trim_start_matches("DW_TAG_"))
    }

    pub(crate) fn has_flag(&self, flag: &str) -> bool {
        self.field("flags").is_some_and(|flags| flags.split(" | ").any(|set| set == flag))
    }

    pub(crate) fn child(&self, field: &str) -> Option<Self> {
        self.module.node(self.field(field)?)
    }

    /// The text of each item of a list.
    pub(crate) fn values(&self) -> Vec<&'a str> {
        syntax::list(self.text)
    }

    /// The items of the list in `field`; `null`, which stands for `void`, gives none.
    pub(crate) fn slots(&self, field: &str) -> Vec<Option<Self>> {
        let values = self.child(field).map(|list| list.values()).unwrap_or_default();
        values.into_iter().map(|value| self.module.node(value)).collect()
    }

    /// The nodes of the list in `field`.
    pub(crate) fn children(&self, field: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.slots(field).into_iter().flatten()
    }

    /// The type that this one is derived from; none for `void`.
    pub(crate) fn base(&self) -> Option<Self> {
        self.child("baseType")
    }

    /// This type, then each type behind its typedefs and qualifiers.
    pub(crate) fn layers(self) -> impl Iterator<Item = Self> {
        let behind = |node: &Self| if node.is_transparent() { node.base() } else { None };
        std::iter::successors(Some(self), behind).take(limits::TYPE_DEPTH + 1)
    }

    /// This type without typedefs and qualifiers; none for `void`.
    pub(crate) fn bare(self) -> Option<Self> {
        self.layers().find(|node| !node.is_transparent())
    }

    pub(crate) fn is_transparent(&self) -> bool {
        let tags = ["typedef", "const_type", "volatile_type", "restrict_type", "atomic_type"];
        tags.contains(&self.tag())
    }

    /// Whether this type, or the element of this array, has a qualifier such as `const_type`.
    pub(crate) fn is_qualified(self, tag: &str) -> bool {
        let element = |node: &Self| node.bare().filter(|it| it.tag() == "array_type")?.base();
        let nested = std::iter::successors(Some(self), element).take(limits::TYPE_DEPTH);
        nested.flat_map(Self::layers).any(|node| node.tag() == tag)
    }

    /// The size of this type in bytes.
    pub(crate) fn size(self) -> u64 {
        self.bare().map_or(0, |node| node.unsigned("size") / 8)
    }

    /// The portable name of the file that declares it; none for a header of the system.
    pub(crate) fn file(&self) -> Option<String> {
        let name = syntax::unquote(self.child("file")?.field("filename")?);
        let tree = self.module.tree;
        let is_system = name.starts_with(SYSTEM) || Path::new(&name).is_absolute();
        (!is_system).then(|| tree.name(&tree.path(&name)))
    }

    pub(crate) fn location(&self) -> Option<Location> {
        Some(Location::new(self.file()?, u32::try_from(self.number("line")).ok()?))
    }

    /// Whether the user wrote it: it is not the system's, Port's or the kernel's.
    pub(crate) fn is_users(&self) -> bool {
        self.file().is_some_and(|file| {
            !file.starts_with(tree::PORT) && !tree::stem(&file).starts_with("vmlinux")
        })
    }
}
