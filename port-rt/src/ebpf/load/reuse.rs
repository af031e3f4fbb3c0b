//! Whether a map that exists already is the one that the source describes.

use crate::ebpf::blueprint::Blueprint;
use crate::ebpf::sys::commands::{self, MapInfo, Object};
use crate::ebpf::sys::{self, Fd};
use port_bpf::btf::Btf;
use port_bpf::layout::Layout;
use port_bpf::plan::{self, Role};
use std::io;

/// An existing map beside the source's.
pub(super) struct Comparison {
    pub(super) found: MapInfo,
    /// For the key and the value: its name, and where both maps have a type, the old and the new layout.
    pub(super) sides: [(&'static str, Option<[Layout; 2]>); 2],
}

/// The types of a map or a program, by the id that the kernel has for them.
pub(super) fn types_by_id(id: u32) -> io::Result<Btf> {
    let fd = commands::by_id(Object::Btf, id).map_err(|error| match error.kind() {
        io::ErrorKind::PermissionDenied => {
            io::Error::other("the kernel shows its types only with CAP_SYS_ADMIN")
        }
        _ => error,
    })?;
    Ok(Btf::parse(commands::btf_bytes(&fd, |_| true)?.unwrap_or_default())?)
}

impl Comparison {
    pub(super) fn new(old: &Fd, map: &plan::Map, btf: &Btf) -> io::Result<Self> {
        let found = commands::map_info(old).map_err(|error| sys::within("it is no map", error))?;
        let theirs = (found.btf != 0).then(|| types_by_id(found.btf)).transpose()?;
        let side = |old: u32, new: u32| -> io::Result<_> {
            let Some(theirs) = theirs.as_ref().filter(|_| old != 0 && new != 0) else {
                return Ok(None);
            };
            Ok(Some([Layout::of(theirs.get(old)?)?, Layout::of(btf.get(new)?)?]))
        };
        let value = if map.role == Role::Declared { "value" } else { "" };
        let sides = [
            ("key", side(found.types[0], map.key_type)?),
            (value, side(found.types[1], map.value_type)?),
        ];
        Ok(Self { found, sides })
    }

    /// The first thing that differs.
    pub(super) fn difference(&self, wanted: &Blueprint) -> Option<String> {
        let members = self.sides.iter().find_map(|(name, layouts)| {
            let [old, new] = layouts.as_ref()?;
            old.difference(new, name)
        });
        let by_name = || {
            wanted.disowns(&self.found.name).then(|| "a member of its types has changed".to_owned())
        };
        members
            .filter(|_| self.found.shape.kind == wanted.shape.kind)
            .or_else(|| wanted.difference(&self.found.shape))
            .or_else(by_name)
    }
}
