//! Programs, maps and global variables of an eBPF object.

use crate::{Location, Type};
use serde::{Deserialize, Serialize};

/// An eBPF program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Program {
    /// The function's name.
    pub name: String,
    /// Its section as the source spells it, without a leading `?`.
    pub section: String,
    /// Whether the section starts with `?`: it is loaded only on request.
    pub optional: bool,
    /// Where it is defined.
    pub location: Option<Location>,
}

/// An eBPF map.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Map {
    /// The variable's name.
    pub name: String,
    /// The name of its symbol, which differs for `static` maps of one name.
    pub symbol: String,
    /// What it holds.
    pub shape: MapShape,
    /// The slots that `.values` fills: an index, and the symbol of a program or a map.
    pub slots: Vec<(u32, String)>,
    /// Where it is defined.
    pub location: Option<Location>,
}

/// The kind and the types of a [`Map`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapShape {
    /// The kernel's `bpf_map_type`.
    pub kind: u32,
    /// The key, if the kind has one.
    pub key: Option<Type>,
    /// The value, or a ring's record if one is declared.
    pub value: Option<Type>,
    /// Its capacity; bytes for a ring buffer.
    pub max_entries: u32,
    /// The kernel's `BPF_F_*` creation flags.
    pub flags: u32,
    /// The maps inside a map of maps.
    pub inner: Option<Box<MapShape>>,
}

/// A global variable of an eBPF object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Global {
    /// The variable's name.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// The section that holds it.
    pub section: String,
    /// Its first byte there.
    pub offset: u64,
    /// For a `const volatile` variable, which is set before loading, the source's value.
    pub config: Option<Vec<u8>>,
    /// Where it is defined.
    pub location: Option<Location>,
}
