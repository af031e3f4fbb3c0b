//! What the kernel says of maps.

use super::{Fd, flatten, page_size};
use crate::ebpf::raw::Shape;
use aya::maps::{Map, MapData, MapInfo};
use aya_obj::generated::BPF_F_RDONLY_PROG;
use aya_obj::generated::bpf_map_type::{self, *};
use std::io;
use std::path::Path;

pub(super) fn data(fd: &Fd) -> io::Result<MapData> {
    MapData::from_fd(fd.0.try_clone()?).map_err(flatten)
}

pub(crate) fn to_aya(fd: &Fd) -> io::Result<Map> {
    Map::from_map_data(data(fd)?).map_err(flatten)
}

pub(crate) fn map_by_id(id: u32) -> io::Result<Fd> {
    Fd::duplicate(MapData::from_id(id).map_err(flatten)?.fd())
}

pub(crate) fn map_id(fd: &Fd) -> io::Result<u32> {
    Ok(data(fd)?.info().map_err(flatten)?.id())
}

pub(crate) fn shape(fd: &Fd) -> io::Result<Shape> {
    from_info(&data(fd)?.info().map_err(flatten)?)
}

pub(crate) fn pinned_shape(path: &Path) -> io::Result<Shape> {
    from_info(&MapInfo::from_pin(path).map_err(flatten)?)
}

fn from_info(info: &MapInfo) -> io::Result<Shape> {
    Ok(Shape {
        kind: info.map_type().map_err(flatten)? as u32,
        key_size: info.key_size(),
        value_size: info.value_size(),
        max_entries: info.max_entries(),
        flags: info.map_flags(),
    })
}

fn is(shape: &Shape, kinds: &[bpf_map_type]) -> bool {
    kinds.iter().any(|kind| *kind as u32 == shape.kind)
}

/// Gives the source's shape the changes that loading makes, taking from `loaded` what is not its to say.
pub(crate) fn settle(source: &mut Shape, loaded: &Shape) {
    if is(source, &[BPF_MAP_TYPE_RINGBUF]) {
        source.value_size = 0;
        source.max_entries = source.max_entries.max(page_size() as u32).next_power_of_two();
    } else if is(source, &[BPF_MAP_TYPE_PERF_EVENT_ARRAY]) {
        *source = Shape { kind: source.kind, flags: source.flags, ..*loaded };
    } else if is(source, &[BPF_MAP_TYPE_DEVMAP, BPF_MAP_TYPE_DEVMAP_HASH, BPF_MAP_TYPE_CPUMAP]) {
        source.value_size = loaded.value_size;
        source.flags |= loaded.flags & BPF_F_RDONLY_PROG;
    } else if source.value_size == 0 {
        source.value_size = loaded.value_size;
    }
}

/// The bytes that the kernel copies for one value.
pub(crate) fn value_bytes(shape: &Shape) -> io::Result<usize> {
    let size = shape.value_size as usize;
    match is(
        shape,
        &[BPF_MAP_TYPE_PERCPU_HASH, BPF_MAP_TYPE_LRU_PERCPU_HASH, BPF_MAP_TYPE_PERCPU_ARRAY],
    ) {
        true => Ok(size.next_multiple_of(8) * possible_cpus()?),
        false => Ok(size),
    }
}

pub(crate) fn possible_cpus() -> io::Result<usize> {
    aya::util::nr_cpus().map_err(|(_, error)| error)
}
