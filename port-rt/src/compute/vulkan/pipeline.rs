//! Compute pipelines and their layouts.

use super::bindings::{self, Binding, Source, check_descriptors, push_constants};
use super::context::{Context, Owned};
use super::pace::Speed;
use super::waves::Request;
use crate::compute::backend::block::{Block, blocks};
use crate::compute::backend::shader::Shader;
use crate::compute::backend::{
    Argument, Constant, Count, EntryPoint, Result, c_string, cache, lock,
};
use ash::vk::{self, DescriptorType as Type};
use port_spirv::Assumption;
use std::collections::HashMap;
use std::ffi::CString;
use std::mem::take;
use std::sync::{Arc, Mutex};

/// An entry point. It has one pipeline, unless a launch needs another layout or other code.
pub(super) struct Function {
    pub name: CString,
    pub shader: Shader,
    /// Of a thread of a direct launch, and of a whole indirect one.
    pub speeds: [Arc<Speed>; 2],
    waves: Request,
    variants: Mutex<HashMap<Variation, Arc<Variant>>>,
    usual: Option<Arc<Variant>>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Variation {
    /// Whether the grid has an offset, or runs as several dispatches.
    split: bool,
    /// The length of each unbounded array of resources.
    lengths: Vec<u32>,
    /// Whether its guards hold for any values, and so assume nothing.
    is_wary: bool,
}

pub(super) struct Variant {
    pub pipeline: Owned<vk::Pipeline>,
    pub layout: Owned<vk::PipelineLayout>,
    pub sets: Vec<Set>,
    pub push: Block,
    /// Each with the block that has its value.
    assumptions: Vec<(Assumption, Block)>,
}

pub(super) struct Set {
    pub layout: Owned<vk::DescriptorSetLayout>,
    pub bindings: Vec<Binding>,
}

impl Function {
    pub fn new(
        context: &Arc<Context>,
        entry: &EntryPoint,
        module: &[u32],
        constants: &[Constant],
    ) -> Result<Self> {
        let (shader, waves) = context.hardware.check_entry(entry, module, constants)?;
        let mut function = Self {
            name: c_string(&entry.name)?,
            shader,
            speeds: Default::default(),
            waves,
            variants: Mutex::default(),
            usual: None,
        };
        if entry.parameters.iter().all(|it| it.count != Count::Unbounded) {
            function.usual = Some(function.known_or_built(context, entry, Variation::default())?);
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
        if let Some(usual) = self.usual.as_ref().filter(|it| !split && it.suits(arguments)) {
            return Ok(usual.clone());
        }
        let unbounded =
            entry.parameters.iter().zip(arguments).filter(|(it, _)| it.count == Count::Unbounded);
        let lengths = unbounded.map(|(_, it)| it.members().len() as u32).collect();
        let variation = Variation { split, lengths, is_wary: false };
        let hopeful = self.known_or_built(context, entry, variation.clone())?;
        if hopeful.suits(arguments) {
            return Ok(hopeful);
        }
        self.known_or_built(context, entry, Variation { is_wary: true, ..variation })
    }

    fn known_or_built(
        &self,
        context: &Arc<Context>,
        entry: &EntryPoint,
        variation: Variation,
    ) -> Result<Arc<Variant>> {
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
        let mut sets = bindings::sets(entry, &variation.lengths);
        let offsets = variation.split.then(|| {
            let first = sets.entry(0).or_default();
            let number = first.last().map_or(0, |binding| binding.number + 1);
            first.push(Binding {
                number,
                ty: Type::UNIFORM_BUFFER,
                count: 1,
                source: Source::Offsets,
            });
            number
        });
        let (hardware, changes) = (&context.hardware, (offsets, &variation.lengths[..]));
        let mut robustness = hardware.features.robustness();
        robustness.assumptions = !variation.is_wary;
        let (module, assumptions) =
            self.shader.finish(&hardware.info, entry, changes, robustness)?;
        let blocks = blocks(entry);
        let with_block = |assumption: Assumption| {
            let block = blocks.get(&assumption.block.map(|it| (it.set, it.binding)));
            (assumption, block.cloned().unwrap_or_default())
        };
        let assumptions = assumptions.into_iter().map(with_block).collect();
        check_descriptors(&entry.name, &sets, context.limits())?;

        let set_count = sets.last_key_value().map_or(0, |(last, _)| last + 1);
        let sets =
            (0..set_count).map(|index| Set::new(context, take(sets.entry(index).or_default())));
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
        let pipeline = self.compile(context, &port_spirv::write(&module), *layout)?;
        Ok(Variant { pipeline, layout, sets, push, assumptions })
    }

    fn compile(
        &self,
        context: &Arc<Context>,
        module: &[u32],
        layout: vk::PipelineLayout,
    ) -> Result<Owned<vk::Pipeline>> {
        let (driver, robust) =
            (&context.hardware.properties, context.hardware.features.robustness());
        let driver = (
            driver.vendor_id,
            driver.device_id,
            driver.driver_version,
            driver.pipeline_cache_uuid,
            robust,
        );
        let stored = cache::Entry::new(&(driver, module, self.waves));
        let binary = stored.read();

        let lanes = |it| {
            vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default()
                .required_subgroup_size(it)
        };
        let mut lanes = self.waves.lanes.map(lanes);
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
            let mut stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(*shader)
                .name(&self.name)
                .flags(self.waves.flags);
            if let Some(lanes) = &mut lanes {
                stage = stage.push_next(lanes);
            }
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

impl Variant {
    /// Whether its guards hold for the values among `arguments`.
    fn suits(&self, arguments: &[Argument]) -> bool {
        self.assumptions.iter().all(|(assumption, block)| {
            block
                .word(assumption.offset as usize, arguments)
                .is_some_and(|it| it <= assumption.most)
        })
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
