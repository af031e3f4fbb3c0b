//! Compute pipelines and their layouts.

use super::block::Block;
use super::context::{Context, Owned};
use super::split;
use crate::compute::error::{Error, Result};
use crate::compute::raw::{
    Argument, Constant, Count, Dimension, EntryPoint, Kind, Parameter, Slot,
};
use crate::compute::{c_string, cache, lock};
use ash::vk::{self, DescriptorType as Type};
use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

/// An entry point. It has one pipeline, unless a launch needs another layout or other code.
pub(super) struct Function {
    module: Cow<'static, [u32]>,
    constants: Vec<Constant>,
    variants: Mutex<HashMap<Variation, Arc<Variant>>>,
    usual: Option<Arc<Variant>>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Variation {
    /// Whether the grid runs as several dispatches.
    split: bool,
    /// The length of each unbounded array of resources.
    lengths: Vec<u32>,
}

pub(super) struct Variant {
    pub pipeline: Owned<vk::Pipeline>,
    pub layout: Owned<vk::PipelineLayout>,
    pub sets: Vec<Set>,
    pub push: Block,
}

pub(super) struct Set {
    pub layout: Owned<vk::DescriptorSetLayout>,
    pub bindings: Vec<Binding>,
}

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

impl Function {
    pub fn new(
        context: &Arc<Context>,
        entry: &EntryPoint,
        module: Cow<'static, [u32]>,
        constants: &[Constant],
    ) -> Result<Self> {
        context.hardware.check_entry(entry, &module, constants)?;
        let mut function =
            Self { module, constants: constants.to_vec(), variants: Mutex::default(), usual: None };
        if entry.parameters.iter().all(|it| it.count != Count::Unbounded) {
            function.usual =
                Some(Arc::new(function.build(context, entry, &Variation::default())?));
        }
        Ok(function)
    }

    /// The pipeline for a launch. It lives as long as the function.
    pub fn variant(
        &self,
        context: &Arc<Context>,
        entry: &EntryPoint,
        arguments: &[Argument],
        split: bool,
    ) -> Result<Arc<Variant>> {
        if let (Some(usual), false) = (&self.usual, split) {
            return Ok(usual.clone());
        }
        let unbounded =
            entry.parameters.iter().zip(arguments).filter(|(it, _)| it.count == Count::Unbounded);
        let variation = Variation {
            split,
            lengths: unbounded.map(|(_, it)| it.members().len() as u32).collect(),
        };
        let mut variants = lock(&self.variants);
        if let Some(known) = variants.get(&variation) {
            return Ok(known.clone());
        }
        let variant = Arc::new(self.build(context, entry, &variation)?);
        variants.insert(variation, variant.clone());
        Ok(variant)
    }

    fn build(
        &self,
        context: &Arc<Context>,
        entry: &EntryPoint,
        variation: &Variation,
    ) -> Result<Variant> {
        let mut sets = bindings(entry, &variation.lengths);
        let mut module = Cow::Borrowed(&*self.module);
        if variation.split {
            let first = sets.entry(0).or_default();
            let number = first.last().map_or(0, |binding| binding.number + 1);
            first.push(Binding {
                number,
                ty: Type::UNIFORM_BUFFER,
                count: 1,
                source: Source::Offsets,
            });
            module = split::with_offsets(&module, number).map(Cow::Owned).ok_or_else(|| {
                let limit = context.limits().max_compute_work_group_count;
                context.hardware.lacks(format!(
                    "the grid of `{}` is over its limit of {limit:?} groups, and cannot be split \
                     because the shader reads the number of groups or passes its id by pointer",
                    entry.name
                ))
            })?;
        }
        check_descriptors(&entry.name, &sets, context.limits())?;

        let set_count = sets.last_key_value().map_or(0, |(last, _)| last + 1);
        let sets =
            (0..set_count).map(|index| Set::new(context, sets.remove(&index).unwrap_or_default()));
        let sets = sets.collect::<Result<Vec<_>>>()?;
        let layouts: Vec<_> = sets.iter().map(|set| *set.layout).collect();
        let push = push_constants(entry);
        let range = (push.size > 0).then_some(vk::PushConstantRange {
            stage_flags: vk::ShaderStageFlags::COMPUTE,
            offset: 0,
            size: push.size as u32,
        });
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&layouts)
            .push_constant_ranges(range.as_slice());
        // SAFETY: the sets and the range are within the device's limits.
        let layout = unsafe { context.create_pipeline_layout(&info, None) };
        let layout = Owned::new(context, "vkCreatePipelineLayout", layout)?;
        let pipeline = self.compile(context, &entry.name, &module, *layout)?;
        Ok(Variant { pipeline, layout, sets, push })
    }

    fn compile(
        &self,
        context: &Arc<Context>,
        name: &str,
        module: &[u32],
        layout: vk::PipelineLayout,
    ) -> Result<Owned<vk::Pipeline>> {
        let (driver, robust) =
            (&context.hardware.properties, context.hardware.features.v1_0.robust_buffer_access);
        let driver = (
            driver.vendor_id,
            driver.device_id,
            driver.driver_version,
            driver.pipeline_cache_uuid,
            robust,
        );
        let stored = cache::Entry::new(&(driver, module, &self.constants));
        let binary = stored.read();

        let (mut data, mut entries) = (Vec::new(), Vec::new());
        for Constant { id, bytes } in &self.constants {
            entries.push(vk::SpecializationMapEntry {
                constant_id: *id,
                offset: data.len() as u32,
                size: bytes.len(),
            });
            data.extend(bytes);
        }
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let c_name = c_string(name)?;
        // SAFETY: an artifact is trusted as the program's own code is. Its module asks only for what
        // the device has, the layout is its reflection's, and the binary is intact and this driver's.
        unsafe {
            let info = vk::PipelineCacheCreateInfo::default()
                .initial_data(binary.as_deref().unwrap_or_default());
            let cache = Owned::new(
                context,
                "vkCreatePipelineCache",
                context.create_pipeline_cache(&info, None),
            )?;
            let info = vk::ShaderModuleCreateInfo::default().code(module);
            let shader = Owned::new(
                context,
                "vkCreateShaderModule",
                context.create_shader_module(&info, None),
            )?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(*shader)
                .name(&c_name)
                .specialization_info(&constants);
            let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
            let made = context.create_compute_pipelines(*cache, &[info], None);
            let pipeline = Owned::new(
                context,
                "vkCreateComputePipelines",
                made.map(|it| it[0]).map_err(|it| it.1),
            )?;
            if binary.is_none() {
                stored.write(|| context.get_pipeline_cache_data(*cache).ok());
            }
            Ok(pipeline)
        }
    }
}

impl Set {
    fn new(context: &Arc<Context>, bindings: Vec<Binding>) -> Result<Self> {
        let describe = |it: &Binding| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(it.number)
                .descriptor_type(it.ty)
                .descriptor_count(it.count)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let described: Vec<_> = bindings.iter().map(describe).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&described);
        // SAFETY: the bindings are distinct and within the device's limits.
        let layout = unsafe { context.create_descriptor_set_layout(&info, None) };
        Ok(Self { layout: Owned::new(context, "vkCreateDescriptorSetLayout", layout)?, bindings })
    }
}

type Sets = BTreeMap<u32, Vec<Binding>>;

/// The bindings of each set, in order. An unbounded array with no length in `lengths` counts one.
fn bindings(entry: &EntryPoint, lengths: &[u32]) -> Sets {
    let (mut sets, mut blocks) = (Sets::new(), BTreeMap::new());
    let mut lengths = lengths.iter().copied();
    for (index, parameter) in entry.parameters.iter().enumerate() {
        let count = match parameter.count {
            Count::One => 1,
            Count::Array(count) => count,
            Count::Unbounded => lengths.next().unwrap_or(1),
        };
        match parameter.slot {
            Slot::Descriptor { set, binding: number } => {
                let (ty, source) = (descriptor_type(parameter), Source::Argument(index));
                sets.entry(set).or_default().push(Binding { number, ty, count, source });
            }
            Slot::Uniform { set, binding: number, offset, block_size } => {
                let block = blocks.entry((set, number)).or_insert_with(Block::default);
                block.add(index, offset, block_size as usize);
            }
            Slot::PushConstant { .. } | Slot::Argument => {}
        }
    }
    for ((set, number), block) in blocks {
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
        Kind::Sampler => Type::SAMPLER,
    }
}

fn push_constants(entry: &EntryPoint) -> Block {
    let mut block = Block::default();
    for (index, parameter) in entry.parameters.iter().enumerate() {
        if let (Slot::PushConstant { offset }, Kind::Value { size }) =
            (parameter.slot, parameter.kind)
        {
            block.add(index, offset, (offset as usize + size).next_multiple_of(4));
        }
    }
    block
}

/// Checks what an entry point binds against the device's limits.
pub(super) fn check_limits(entry: &EntryPoint, limits: &vk::PhysicalDeviceLimits) -> Result<()> {
    let what = format_args!("the bytes of push constants of `{}`", entry.name);
    Error::check_limit(
        what,
        push_constants(entry).size as u64,
        limits.max_push_constants_size.into(),
    )?;
    check_descriptors(&entry.name, &bindings(entry, &[]), limits)
}

fn check_descriptors(name: &str, sets: &Sets, limits: &vk::PhysicalDeviceLimits) -> Result<()> {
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
