//! What a map is created from, with the sizes that only this machine can settle.

use super::sys::commands::{self, NewMap};
use super::sys::{self, Fd};
use port_bpf::abi::{MapType, Shape, map_flag};
use port_bpf::btf::Btf;
use port_bpf::layout::Layout;
use port_bpf::plan;
use std::io;
use std::sync::Arc;

/// The kernel keeps no types for rings, queues, maps of maps and some others. Their names end in a
/// dot and so many digits of a fingerprint of those types, by which a changed one is still noticed.
const FINGERPRINT_DIGITS: usize = 6;

#[derive(Clone, Debug)]
pub(super) struct Blueprint {
    name: String,
    pub(super) shape: Shape,
    numa_node: u32,
    /// The object's BTF, and the ids of the key's and the value's types in it.
    types: Option<(Arc<Fd>, [u32; 2])>,
    fingerprint: Option<String>,
    pub(super) inner: Option<Arc<Self>>,
}

impl Blueprint {
    /// `loaded` is `btf` in the kernel, if that has taken it.
    pub(super) fn new(
        map: &plan::Map,
        mut shape: Shape,
        btf: &Btf,
        loaded: Option<&Arc<Fd>>,
    ) -> io::Result<Self> {
        if shape.is(&[MapType::Ringbuf, MapType::UserRingbuf]) && shape.max_entries > 0 {
            let bytes = shape.max_entries.max(sys::page_size() as u32).checked_next_power_of_two();
            shape.max_entries = bytes.ok_or_else(|| sys::invalid("a ring has at most 2 GiB"))?;
        } else if shape.is(&[MapType::PerfEventArray]) && shape.max_entries == 0 {
            shape.max_entries = sys::possible_cpus()? as u32;
        }
        let inner =
            map.inner.as_deref().map(|it| Self::new(it, it.shape, btf, loaded).map(Arc::new));
        let is_typed = map.value_type != 0
            && shape.value_size == map.shape.value_size
            && !shape.is(&[MapType::Arena]);
        let types =
            loaded.filter(|_| is_typed).map(|fd| (fd.clone(), [map.key_type, map.value_type]));
        let (name, fingerprint) = (map.name.clone(), fingerprint(map, btf));
        Ok(Self {
            name,
            shape,
            numa_node: map.numa_node,
            types,
            fingerprint,
            inner: inner.transpose()?,
        })
    }

    /// `template` is like the maps that it will hold, if the source does not say.
    pub(super) fn create(&self, template: Option<&Fd>) -> io::Result<Fd> {
        let made = self
            .inner
            .as_ref()
            .filter(|_| template.is_none())
            .map(|it| it.create(None))
            .transpose()?;
        let (name, shape, numa_node) = (&self.name, self.shape, self.numa_node);
        let mut map = NewMap {
            name,
            shape,
            numa_node,
            inner: template.or(made.as_ref()),
            ..NewMap::default()
        };
        if let Some((btf, [key, value])) = &self.types
            && let Ok(fd) =
                commands::create_map(&NewMap { btf: Some(btf), types: [*key, *value, 0], ..map })
        {
            return Ok(fd);
        }
        let marked = self
            .fingerprint
            .as_ref()
            .map(|digits| format!("{name:.0$}.{digits}", 14 - FINGERPRINT_DIGITS));
        map.name = marked.as_ref().unwrap_or(name);
        commands::create_map(&map)
    }

    /// Whether a map of this name was made for other types.
    pub(super) fn disowns(&self, name: &str) -> bool {
        let is_mark = |it: &&str| {
            it.len() == FINGERPRINT_DIGITS && it.bytes().all(|it| it.is_ascii_hexdigit())
        };
        let theirs = name.rsplit_once('.').map(|it| it.1).filter(is_mark);
        theirs.zip(self.fingerprint.as_deref()).is_some_and(|(theirs, ours)| theirs != ours)
    }

    /// The first of its sizes and flags that `found` does not have.
    pub(super) fn difference(&self, found: &Shape) -> Option<String> {
        // The kernel adds the one flag to device maps, and an old one has no mapped globals.
        let mut ignored =
            map_flag::ACCESS | if self.name.starts_with('.') { map_flag::MAPPABLE } else { 0 };
        if found.is(&[MapType::Devmap, MapType::DevmapHash]) {
            ignored |= map_flag::READ_ONLY_FOR_PROGRAMS;
        }
        let facts = |it: &Shape| {
            [it.kind, it.key_size, it.value_size, it.max_entries, it.flags & !ignored]
                .map(u64::from)
        };
        let names = ["kind", "key size", "value size", "capacity", "set of flags"];
        let extra = ("`map_extra`", (found.extra, self.shape.extra));
        let mut pairs =
            names.into_iter().zip(facts(found).into_iter().zip(facts(&self.shape))).chain([extra]);
        let (name, (found, wanted)) = pairs.find(|(_, (found, wanted))| found != wanted)?;
        Some(format!("its {name} is {found}, not {wanted}"))
    }
}

/// None unless one of the map's types has members.
fn fingerprint(map: &plan::Map, btf: &Btf) -> Option<String> {
    let mut ids = Vec::new();
    for it in std::iter::successors(Some(map), |map| map.inner.as_deref()) {
        ids.extend([it.key_type, it.value_type]);
        ids.extend(&it.record_types);
    }
    let layouts: Vec<Layout> =
        ids.iter().filter_map(|&id| btf.get(id).and_then(Layout::of).ok()).collect();
    let sum = layouts.iter().fold(0, |sum, layout| layout.fingerprint(sum));
    let digits = (sum ^ sum >> 24) & 0xff_ffff;
    layouts.iter().any(Layout::has_members).then(|| format!("{digits:0FINGERPRINT_DIGITS$x}"))
}
