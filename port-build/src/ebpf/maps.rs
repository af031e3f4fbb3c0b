//! Maps, from the structs that define them.
//!
//! `__uint(name, N)` is a member that points to an array of N, and `__type(name, T)` one that
//! points to a T.

use super::edit::Edit;
use crate::clang::ir::{Node, Symbol, syntax};
use crate::clang::types::{Types, Use};
use aya_obj::generated::bpf_map_type::*;
use port_model::{Diagnostic, Element, Map, MapShape, Scalar, Type};

pub(super) const ARENA: u32 = BPF_MAP_TYPE_ARENA as u32;

const ATTRIBUTES: &[&str] = &[
    "type",
    "key",
    "key_size",
    "value",
    "value_size",
    "values",
    "max_entries",
    "map_flags",
    "map_extra",
    "numa_node",
    "pinning",
];

/// Whether a kind of map passes records, and has no keys and values of the user's.
pub(super) fn holds_records(kind: u32) -> bool {
    kind == BPF_MAP_TYPE_RINGBUF as u32 || kind == BPF_MAP_TYPE_PERF_EVENT_ARRAY as u32
}

/// Whether a kind of map has other maps for its values.
pub(super) fn holds_maps(kind: u32) -> bool {
    kind == BPF_MAP_TYPE_ARRAY_OF_MAPS as u32 || kind == BPF_MAP_TYPE_HASH_OF_MAPS as u32
}

/// The struct of a map.
#[derive(Clone, Copy)]
struct Definition<'a>(Node<'a>);

impl<'a> Definition<'a> {
    fn of(symbol: &Symbol<'a>) -> Option<Self> {
        Self::new(symbol.debug()?.child("type")?)
    }

    fn new(ty: Node<'a>) -> Option<Self> {
        ty.bare().filter(|node| node.tag() == "structure_type").map(Self)
    }

    fn member(self, name: &str) -> Option<Node<'a>> {
        self.0.children("elements").find(|member| member.name().as_deref() == Some(name))
    }

    fn pointee(self, name: &str) -> Option<Node<'a>> {
        self.member(name)?.base()?.bare()?.base()
    }

    /// Gives the member `old` another name and type.
    fn retype(self, old: &str, new: &str, ty: &str, loader_only: bool) -> Option<Edit> {
        let member = self.member(old)?;
        let base = format!("baseType: {}", member.field("baseType")?);
        let text = member.text.replacen(&format!("\"{old}\""), &format!("\"{new}\""), 1);
        let new = text.replacen(&base, &format!("baseType: {ty}"), 1);
        Some(Edit { old: member.text.to_owned(), new, loader_only })
    }

    fn number(self, name: &str) -> Option<u32> {
        let range = self.pointee(name)?.bare()?.children("elements").next()?;
        u32::try_from(range.number("count")).ok()
    }

    /// The definition of the maps inside a map of maps.
    fn inner(self) -> Option<Self> {
        Self::new(self.pointee("values")?.bare()?.base()?)
    }
}

pub(super) fn read<'a>(symbol: &Symbol<'a>, types: &mut Types<'a>) -> Result<Map, Diagnostic> {
    let (name, location) = (symbol.name(), symbol.location());
    let in_map = |error: Diagnostic| error.at(location.clone(), format!("in the map `{name}`"));
    let definition = Definition::of(symbol)
        .ok_or_else(|| in_map(Diagnostic::new("a variable in `.maps` must be a struct")))?;
    let shape = shape(definition, &Use::of(&name, &name), types, true).map_err(in_map)?;
    let pinned = definition.number("pinning") == Some(1);
    let slots = if definition.member("values").is_some() { slots(symbol) } else { Vec::new() };
    if let Some((index, _)) = slots.iter().find(|(index, _)| {
        *index >= shape.max_entries && shape.kind != BPF_MAP_TYPE_HASH_OF_MAPS as u32
    }) {
        let message = format!("`.values` fills slot {index}, and there are {}", shape.max_entries);
        return Err(in_map(Diagnostic::new(message)));
    }
    Ok(Map { name, pinned, sized_by_cpus: false, shape, slots, location })
}

pub(super) fn names_numa_node(symbol: &Symbol<'_>) -> bool {
    Definition::of(symbol).is_some_and(|definition| definition.member("numa_node").is_some())
}

fn shape<'a>(
    definition: Definition<'a>,
    at: &Use,
    types: &mut Types<'a>,
    is_outer: bool,
) -> Result<MapShape, Diagnostic> {
    for member in definition.0.children("elements") {
        let name = member.name().unwrap_or_default();
        if !ATTRIBUTES.contains(&name.as_str()) {
            return Err(Diagnostic::new(format!("a map has no attribute `{name}`"))
                .at(member.location(), "")
                .help(format!("the attributes are `{}`", ATTRIBUTES.join("`, `"))));
        }
    }
    let kind = definition.number("type").ok_or_else(|| {
        Diagnostic::new("a map needs a kind")
            .help("add `__uint(type, BPF_MAP_TYPE_HASH);` or the like")
    })?;
    let is_perf = kind == BPF_MAP_TYPE_PERF_EVENT_ARRAY as u32;
    if is_perf && definition.pointee("value").is_some_and(|value| value.size() != 4) {
        return Err(Diagnostic::new("a perf buffer's value is a descriptor of 4 bytes")
            .help("`PORT_PERFBUF` from <port/bpf.h> gives its records a type"));
    }
    let mut side = |name: &str| match definition.pointee(name).filter(|_| !is_perf) {
        Some(ty) => types.read(ty, &at.member(name).element()).map(Some),
        None if holds_records(kind) => Ok(None),
        None => Ok(definition.number(&format!("{name}_size")).filter(|size| *size > 0).map(bytes)),
    };
    let (key, value) = (side("key")?, side("value")?);
    let inner = definition.inner().filter(|_| is_outer).map(|inner| {
        let at =
            Use { name: format!("{}_inner", at.name), ..at.member("values").element().element() };
        shape(inner, &at, types, false).map(Box::new)
    });
    let [max_entries, flags] =
        ["max_entries", "map_flags"].map(|it| definition.number(it).unwrap_or(0));
    Ok(MapShape { kind, key, value, max_entries, flags, inner: inner.transpose()? })
}

/// The type of a key or a value that has only a size.
pub(super) fn bytes(size: u32) -> Type {
    Type::Array(Box::new(Element { ty: Type::Scalar(Scalar::U8), stride: 1 }), size.into())
}

/// The programs or maps that `.values` names: the last member of the variable's initialiser.
fn slots(symbol: &Symbol<'_>) -> Vec<(u32, String)> {
    let array = syntax::members(symbol.initializer().unwrap_or_default()).pop();
    let mut elements = syntax::members(array.unwrap_or_default());
    // Clang splits a long run of zeros off the end, and may nest what comes before it.
    if let Some(nested) = elements.first().filter(|first| first.starts_with('[')) {
        elements = syntax::members(nested);
    }
    let target = |(element, index): (&str, u32)| {
        Some((index, syntax::unquote(syntax::name(element.split_once('@')?.1))))
    };
    elements.into_iter().zip(0..).filter_map(target).collect()
}

/// Rewrites the parts of a definition that one loader takes and the other refuses.
pub(super) fn edits(symbol: &Symbol<'_>) -> Vec<Edit> {
    let outer = Definition::of(symbol);
    let inner = outer.and_then(Definition::inner);
    let edits = outer.into_iter().chain(inner).flat_map(definition_edits);
    edits.chain(inner.and_then(anchor_structs)).collect()
}

/// Gets an inner map's structs into the BTF, where clang would only declare what lies behind its
/// pointers. Loaders read nothing of `type` but its array's length, so its elements can hold them.
fn anchor_structs(inner: Definition<'_>) -> Option<Edit> {
    let member = |side: &str| {
        let ty = inner.pointee(side)?.bare()?;
        matches!(ty.tag(), "structure_type" | "union_type").then_some(())?;
        let (base, bits) = (inner.member(side)?.base()?.bare()?.field("baseType")?, 8 * ty.size());
        let fields = format!("name: \"{side}\", baseType: {base}, size: {bits}");
        Some((format!("!DIDerivedType(tag: DW_TAG_member, {fields})"), bits))
    };
    let (members, sizes): (Vec<_>, Vec<_>) =
        ["key", "value"].into_iter().filter_map(member).unzip();
    let (members, bits) = (members.join(", "), sizes.into_iter().max()?);
    let both =
        format!("!DICompositeType(tag: DW_TAG_union_type, size: {bits}, elements: !{{{members}}})");
    let kind = array_of(&both, inner.number("type")?.into());
    inner.retype("type", "type", &pointer_to(&kind), false)
}

fn definition_edits(definition: Definition<'_>) -> Vec<Edit> {
    let kind = definition.number("type").unwrap_or(0);
    let is = |kinds: &[aya_obj::generated::bpf_map_type]| kinds.iter().any(|it| *it as u32 == kind);
    let size_only = |side: &str, size: u64, loader_only: bool| {
        let int = "!DIBasicType(name: \"int\", size: 32, encoding: DW_ATE_signed)";
        let ty = pointer_to(&array_of(int, size.into()));
        definition.retype(side, &format!("{side}_size"), &ty, loader_only)
    };

    if is(&[BPF_MAP_TYPE_RINGBUF]) {
        return size_only("value", 0, false).into_iter().collect();
    }
    let mut edits = Vec::new();
    if is(&[BPF_MAP_TYPE_PROG_ARRAY]) {
        // aya reads `values` only as maps.
        let map = pointer_to("!DICompositeType(tag: DW_TAG_structure_type, elements: !{})");
        edits.extend(definition.retype("values", "values", &array_of(&map, -1), true));
    }
    // Where the kernel refuses a map's types, libbpf tries again without them and aya gives up.
    let (key, value) = (definition.pointee("key"), definition.pointee("value"));
    let key_is = |kind| key.and_then(Node::bare).is_some_and(|key| key.is(kind));
    let refused = if is(&[BPF_MAP_TYPE_ARRAY, BPF_MAP_TYPE_PERCPU_ARRAY]) {
        !key_is("DIBasicType") || value.is_none()
    } else if is(&[BPF_MAP_TYPE_LPM_TRIE]) {
        !key_is("DICompositeType") || value.is_none()
    } else {
        let hashes = [
            BPF_MAP_TYPE_HASH,
            BPF_MAP_TYPE_PERCPU_HASH,
            BPF_MAP_TYPE_LRU_HASH,
            BPF_MAP_TYPE_LRU_PERCPU_HASH,
        ];
        is(&[BPF_MAP_TYPE_PROG_ARRAY, BPF_MAP_TYPE_REUSEPORT_SOCKARRAY])
            || (is(&hashes) && key.is_some() != value.is_some())
    };
    for (side, ty) in [("key", key), ("value", value)] {
        edits.extend(ty.filter(|_| refused).and_then(|ty| size_only(side, ty.size(), true)));
    }
    edits
}

fn pointer_to(ty: &str) -> String {
    format!("!DIDerivedType(tag: DW_TAG_pointer_type, baseType: {ty}, size: 64)")
}

fn array_of(ty: &str, count: i128) -> String {
    let (bits, range) = (32 * count.max(0), format!("!{{!DISubrange(count: {count})}}"));
    format!(
        "!DICompositeType(tag: DW_TAG_array_type, baseType: {ty}, size: {bits}, elements: {range})"
    )
}
