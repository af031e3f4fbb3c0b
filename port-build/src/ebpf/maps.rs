//! Maps, from the structs that define them.
//!
//! `__uint(name, N)` is a member that points to an array of N, and `__type(name, T)` one that
//! points to a T.

use super::edit::Edit;
use crate::clang::ir::{Node, Symbol, syntax};
use crate::clang::types::{Types, Use};
use port_bpf::abi::MapType;
use port_model::{Diagnostic, Kind, Map, MapShape, RecordCase};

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
    use MapType::{PerfEventArray, Ringbuf, UserRingbuf};
    matches!(MapType::from_number(kind), Some(Ringbuf | UserRingbuf | PerfEventArray))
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
    fn retype(self, old: &str, new: &str, ty: &str) -> Option<Edit> {
        let member = self.member(old)?;
        let base = format!("baseType: {}", member.field("baseType")?);
        let text = member.text.replacen(&format!("\"{old}\""), &format!("\"{new}\""), 1);
        let new = text.replacen(&base, &format!("baseType: {ty}"), 1);
        Some(Edit { old: member.text.to_owned(), new })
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
    let definition = Definition::of(symbol).ok_or_else(|| {
        in_map(Diagnostic::of(Kind::Type, "a variable in `.maps` must be a struct"))
    })?;
    let shape = shape(definition, &Use::of(&name, &name), types, true).map_err(in_map)?;
    let pinned = definition.number("pinning") == Some(1);
    let slots = if definition.member("values").is_some() { slots(symbol) } else { Vec::new() };
    if let Some((index, _)) = slots
        .iter()
        .find(|(index, _)| *index >= shape.max_entries && shape.kind != MapType::HashOfMaps as u32)
    {
        let message = format!("`.values` fills slot {index}, and there are {}", shape.max_entries);
        return Err(in_map(Diagnostic::new(message)));
    }
    Ok(Map { pinned, slots, ..Map::new(name, shape, location) })
}

/// A table of operations, whose members Rust does not see.
pub(super) fn table(symbol: &Symbol<'_>) -> Map {
    let kind = MapType::StructOps as u32;
    let shape = MapShape { kind, key: None, value: None, max_entries: 1, flags: 0, inner: None };
    Map::new(symbol.name(), shape, symbol.location())
}

/// Reads the struct that `PORT_RECORD_CASE` defines, whose numbers are one too large.
pub(super) fn case<'a>(
    description: Node<'a>,
    tag: &str,
    at: &Use,
    types: &mut Types<'a>,
) -> Result<RecordCase, Diagnostic> {
    let parts = Definition::new(description).and_then(|it| {
        let [tag, offset, size] =
            ["tag", "offset", "size"].map(|name| it.number(name)?.checked_sub(1).map(u64::from));
        Some((
            tag?,
            offset?,
            size.filter(|size| [1, 2, 4, 8].contains(size))?,
            it.member("record")?.base()?,
        ))
    });
    let (value, offset, size, record) = parts.ok_or_else(|| {
        Diagnostic::of(
            Kind::Type,
            "a record's tag is an integer member, with a value from 0 to 2^32 - 2",
        )
    })?;
    let ty = types.read(record, &Use { name: tag.to_owned(), ..at.member("record") })?;
    Ok(RecordCase { name: tag.to_owned(), tag: value, offset, size, ty })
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
            return Err(Diagnostic::of(Kind::Name, format!("a map has no attribute `{name}`"))
                .at(member.location(), "")
                .help(format!("the attributes are `{}`", ATTRIBUTES.join("`, `"))));
        }
    }
    let kind = definition.number("type").ok_or_else(|| {
        Diagnostic::new("a map needs a kind")
            .help("add `__uint(type, BPF_MAP_TYPE_HASH);` or the like")
    })?;
    let is_perf = kind == MapType::PerfEventArray as u32;
    if is_perf && definition.pointee("value").is_some_and(|value| value.size() != 4) {
        return Err(Diagnostic::of(Kind::Type, "a perf buffer's value is a descriptor of 4 bytes")
            .help("`PORT_PERFBUF` from <port/bpf.h> gives its records a type"));
    }
    let mut side = |name: &str| match definition.pointee(name).filter(|_| !is_perf) {
        Some(ty) => types.read(ty, &at.member(name).element()).map(Some),
        None if holds_records(kind) => Ok(None),
        None => Ok(definition
            .number(&format!("{name}_size"))
            .filter(|size| *size > 0)
            .map(MapShape::bytes)),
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

/// Rewrites the parts of a definition that libbpf would refuse.
pub(super) fn edits(symbol: &Symbol<'_>) -> Vec<Edit> {
    let outer = Definition::of(symbol);
    let inner = outer.and_then(Definition::inner);
    let edits = outer.into_iter().chain(inner).filter_map(untype_ring);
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
    inner.retype("type", "type", &pointer_to(&kind))
}

/// A ring's `__type(value, ..)` names its records, but the kernel demands a value of no size.
fn untype_ring(definition: Definition<'_>) -> Option<Edit> {
    let kind = MapType::from_number(definition.number("type")?)?;
    matches!(kind, MapType::Ringbuf | MapType::UserRingbuf).then_some(())?;
    let int = "!DIBasicType(name: \"int\", size: 32, encoding: DW_ATE_signed)";
    definition.retype("value", "value_size", &pointer_to(&array_of(int, 0)))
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
