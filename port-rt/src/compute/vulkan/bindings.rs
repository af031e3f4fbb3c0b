//! Where an entry point's arguments are bound, and whether a device has room for them.

use crate::compute::backend::block::{Block, blocks};
use crate::compute::backend::{Count, Dimension, EntryPoint, Error, Kind, Parameter, Result, Slot};
use ash::vk::{self, DescriptorType as Type};
use std::collections::BTreeMap;

pub(super) struct Binding {
    pub number: u32,
    pub ty: Type,
    pub count: u32,
    pub source: Source,
}

/// What fills a [`Binding`].
pub(super) enum Source {
    /// The argument of this index.
    Argument(usize),
    Block(Block),
    /// The offsets of one dispatch of a split grid.
    Offsets,
}

type Sets = BTreeMap<u32, Vec<Binding>>;

/// The bindings of each set, in order. An unbounded array with no length in `lengths` counts one.
pub(super) fn sets(entry: &EntryPoint, lengths: &[u32]) -> Sets {
    let mut sets = Sets::new();
    let mut lengths = lengths.iter().copied();
    for (index, parameter) in entry.parameters.iter().enumerate() {
        let count = match parameter.count {
            Count::One => 1,
            Count::Array(count) => count,
            Count::Unbounded => lengths.next().unwrap_or(1),
        };
        if let Slot::Descriptor { set, binding: number } = parameter.slot {
            let (ty, source) = (descriptor_type(parameter), Source::Argument(index));
            sets.entry(set).or_default().push(Binding { number, ty, count, source });
        }
    }
    for (place, block) in blocks(entry) {
        let Some((set, number)) = place else { continue };
        let (ty, source) = (Type::UNIFORM_BUFFER, Source::Block(block));
        sets.entry(set).or_default().push(Binding { number, ty, count: 1, source });
    }
    sets.values_mut().for_each(|set| set.sort_by_key(|binding| binding.number));
    sets
}

fn descriptor_type(parameter: &Parameter) -> Type {
    match parameter.kind {
        Kind::Value { .. } | Kind::UniformBuffer => Type::UNIFORM_BUFFER,
        Kind::Buffer { .. } | Kind::Local => Type::STORAGE_BUFFER,
        Kind::Image { dimension: Dimension::Linear, writable: true, .. } => {
            Type::STORAGE_TEXEL_BUFFER
        }
        Kind::Image { dimension: Dimension::Linear, .. } => Type::UNIFORM_TEXEL_BUFFER,
        Kind::Image { writable: true, .. } => Type::STORAGE_IMAGE,
        Kind::Image { .. } => Type::SAMPLED_IMAGE,
        Kind::Sampler | Kind::ComparisonSampler => Type::SAMPLER,
    }
}

pub(super) fn push_constants(entry: &EntryPoint) -> Block {
    blocks(entry).get(&None).cloned().unwrap_or_default()
}

/// Checks what an entry point binds against the device's limits.
pub(super) fn check_limits(entry: &EntryPoint, limits: &vk::PhysicalDeviceLimits) -> Result<()> {
    let what = format_args!("the bytes of push constants of `{}`", entry.name);
    Error::check_limit(
        what,
        push_constants(entry).size as u64,
        limits.max_push_constants_size.into(),
    )?;
    check_descriptors(&entry.name, &sets(entry, &[]), limits)
}

pub(super) fn check_descriptors(
    name: &str,
    sets: &Sets,
    limits: &vk::PhysicalDeviceLimits,
) -> Result<()> {
    let check = |what, needed, limit: u32| {
        Error::check_limit(format_args!("the {what} of `{name}`"), needed, limit.into())
    };
    let set_count = sets.last_key_value().map_or(0, |(last, _)| u64::from(*last) + 1);
    check("descriptor sets", set_count, limits.max_bound_descriptor_sets)?;
    let all = || sets.values().flatten();
    let count = |types: &[Type]| -> u64 {
        all().filter(|it| types.contains(&it.ty)).map(|it| u64::from(it.count)).sum()
    };
    let textures = count(&[Type::SAMPLED_IMAGE, Type::UNIFORM_TEXEL_BUFFER]);
    let writable = count(&[Type::STORAGE_IMAGE, Type::STORAGE_TEXEL_BUFFER]);
    let (buffers, constant) = (count(&[Type::STORAGE_BUFFER]), count(&[Type::UNIFORM_BUFFER]));
    // Each kind has a limit for a stage and one for a whole layout.
    let samplers = count(&[Type::SAMPLER]);
    for (what, needed, in_stage, in_layout) in [
        (
            "buffers",
            buffers,
            limits.max_per_stage_descriptor_storage_buffers,
            limits.max_descriptor_set_storage_buffers,
        ),
        (
            "constant buffers",
            constant,
            limits.max_per_stage_descriptor_uniform_buffers,
            limits.max_descriptor_set_uniform_buffers,
        ),
        (
            "textures",
            textures,
            limits.max_per_stage_descriptor_sampled_images,
            limits.max_descriptor_set_sampled_images,
        ),
        (
            "writable textures",
            writable,
            limits.max_per_stage_descriptor_storage_images,
            limits.max_descriptor_set_storage_images,
        ),
        (
            "samplers",
            samplers,
            limits.max_per_stage_descriptor_samplers,
            limits.max_descriptor_set_samplers,
        ),
    ] {
        check(what, needed, in_stage.min(in_layout))?;
    }
    check("resources", buffers + constant + textures + writable, limits.max_per_stage_resources)?;
    for binding in all() {
        if let Source::Block(Block { size, .. }) = binding.source {
            check("bytes of a constant buffer", size as u64, limits.max_uniform_buffer_range)?;
        }
    }
    match sets.values().flat_map(|set| set.windows(2)).find(|it| it[0].number == it[1].number) {
        Some(pair) => {
            Err(Error::Invalid(format!("`{name}` has two resources at binding {}", pair[0].number)))
        }
        None => Ok(()),
    }
}
