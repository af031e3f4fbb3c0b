//! The built-in functions. There are some 12,000 overloads, so only the named ones are compiled.

use crate::checks::Event;
use std::collections::BTreeSet;
use std::fmt::Write;

const PRELUDE: &str = include_str!("prelude.cl");
const FILES: [&str; 9] = [
    include_str!("elementary.cl"),
    include_str!("doubles.cl"),
    include_str!("derived.cl"),
    include_str!("math.cl"),
    include_str!("integer.cl"),
    include_str!("convert.cl"),
    include_str!("group.cl"),
    include_str!("atomic.cl"),
    include_str!("image.cl"),
];

/// A function that is always there, whose parameter shows how clang spells a pointer.
pub(super) const WITH_A_POINTER: &str = "__with_a_pointer";

const NUMBERS: [&str; 11] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"];

/// Prefixes of functions, each with the prefix under which the files define the same.
const ALIASES: [(&str, &str); 2] = [("atom_", "atomic_"), ("native_", "half_")];

/// The function's name in a mangled symbol such as `_Z3dotDv4_fS_`.
pub(super) fn demangle(symbol: &str) -> Option<&str> {
    let rest = symbol.strip_prefix("_Z")?;
    let (length, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    rest.get(..length.parse().ok()?)
}

/// OpenCL C that defines those of `symbols` that are built in, with their other overloads.
pub fn source<'a>(symbols: impl IntoIterator<Item = &'a str>) -> String {
    let symbols = Vec::from_iter(symbols);
    let names = symbols.iter().map(|symbol| demangle(symbol).unwrap_or(symbol));
    // Few kernels need the overloads for `half`, which is mangled as `Dh`.
    let has_halves = symbols.iter().any(|it| {
        it.contains("Dh")
            || it.contains("convert_half")
            || it.contains("imageh")
            || it.starts_with("_Z3nan")
    });
    let halves = if has_halves { "#define WITH_HALVES\n" } else { "" };
    let all: Vec<String> = FILES.into_iter().flat_map(items).flat_map(with_alias).collect();
    let mut wanted: BTreeSet<&str> = names.collect();
    let families: Vec<_> = wanted.iter().copied().filter_map(family_member).collect();
    let mut chosen = Vec::new();
    // Backwards, since a definition uses only those above it.
    for item in all.iter().rev() {
        match defined_name(item) {
            Some(name) if !wanted.contains(name) => continue,
            Some(_) => wanted.extend(item.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')),
            None => {}
        }
        chosen.push(item.as_str());
    }
    let mut text: String = [halves, PRELUDE].into_iter().chain(chosen.into_iter().rev()).collect();
    families.iter().for_each(|line| _ = writeln!(text, "{line}"));
    text
}

/// OpenCL C that defines what checked code calls. It follows a [`source`].
pub fn checks() -> String {
    let events = [
        ("DECLARE", Event::Declare),
        ("UNWRITTEN", Event::Unwritten),
        ("MISALIGNED", Event::Misaligned),
    ];
    let macros = events.map(|(name, event)| format!("#define EVENT_{name} {}\n", event as u32));
    macros.concat() + include_str!("checks.cl")
}

/// `item`, and a copy under its other name if it has one.
fn with_alias(item: &str) -> impl Iterator<Item = String> {
    let name = defined_name(item).unwrap_or_default();
    let aliases = ALIASES.into_iter().filter(|(_, prefix)| name.starts_with(prefix));
    [item.to_owned()].into_iter().chain(aliases.map(|(alias, prefix)| item.replace(prefix, alias)))
}

/// Each line that starts in the first column, with the indented lines after it.
fn items(mut file: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = file
            .match_indices('\n')
            .map(|(at, _)| at + 1)
            .find(|&at| !file[at..].starts_with(' '))?;
        let item;
        (item, file) = file.split_at(end);
        Some(item)
    })
}

/// The `name` of an item of the form `MACRO(name, ..`.
fn defined_name(item: &str) -> Option<&str> {
    let (head, rest) = item.split_once('(')?;
    let is_macro = head.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    is_macro.then(|| rest.split([',', ')']).next())?
}

/// The definition of a conversion, load or store, whose name spells its options.
fn family_member(name: &str) -> Option<String> {
    let (rest, mode) = match name.rsplit_once('_') {
        Some((rest, mode @ ("rte" | "rtz" | "rtp" | "rtn"))) => (rest, Some(mode.to_uppercase())),
        _ => (name, None),
    };
    let (rest, saturate) = rest.strip_suffix("_sat").map_or((rest, 0), |rest| (rest, 1));
    let stem = rest.trim_end_matches(|c: char| c.is_ascii_digit());
    let (form, lanes) = match &rest[stem.len()..] {
        "" => ("SCALAR", "1"),
        lanes @ ("2" | "3" | "4" | "8" | "16") => ("VECTOR", lanes),
        _ => return None,
    };
    let stride = if lanes == "3" && stem.ends_with("a_half") { "4" } else { lanes };
    let mode = |default| mode.as_deref().unwrap_or(default);
    Some(match stem {
        "vload" if form == "VECTOR" => format!("VLOAD({name}, {lanes})"),
        "vstore" if form == "VECTOR" => format!("VSTORE({name}, {lanes})"),
        "vload_half" | "vloada_half" => format!("LOAD_HALF({name}, {form}, {lanes}, {stride})"),
        "vstore_half" | "vstorea_half" => {
            format!("STORE_HALF({name}, {form}, {lanes}, {stride}, {})", mode("RTE"))
        }
        _ => {
            let to = stem.strip_prefix("convert_").filter(|to| NUMBERS.contains(to))?;
            let mode = mode(if matches!(to, "half" | "float" | "double") { "RTE" } else { "RTZ" });
            format!("CONVERT({name}, {form}, {to}, {lanes}, {saturate}, {mode})")
        }
    })
}
