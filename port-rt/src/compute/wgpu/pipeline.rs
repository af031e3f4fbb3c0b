//! Compute pipelines. All resources of one are in one bind group.

use super::context::Context;
use super::memory::Serial;
use super::{image, translate};
use crate::compute::backend::block::{Block, blocks};
use crate::compute::backend::shader::Shader;
use crate::compute::backend::{
    Argument, Constant, Count, EntryPoint, Error, Kind, Launch, Region, Result, Slot, lock,
};
use port_model::Binding;
use port_spirv::Robustness;
use port_spirv::portable::{self, Origin, Portable, Use};
use std::collections::HashMap;
use std::sync::{Arc, Mutex};

/// An entry point. wgpu fixes more at a pipeline's making than Vulkan does, so it may have several.
pub(super) struct Function {
    pub shader: Shader,
    variants: Mutex<HashMap<Variation, Arc<Variant>>>,
    usual: Option<Arc<Variant>>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Variation {
    split: bool,
    /// The length of each unbounded array of resources.
    lengths: Vec<u32>,
    /// By the index of its parameter and its own, each member that is not as usual.
    members: Vec<((usize, usize), Traits)>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Traits {
    code: portable::Argument,
    /// Whether a texture can be filtered, or a sampler does.
    filters: bool,
}

pub(super) struct Variant {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    /// Each binding in turn.
    pub bindings: Vec<(Source, Use)>,
    pub serial: Serial,
}

/// What fills a binding.
pub(super) enum Source {
    /// A member of an argument, by the indices of both.
    Member(usize, usize),
    Block(Block),
    /// The offsets of one dispatch of a split grid.
    Offsets,
}

impl Function {
    pub fn new(
        context: &Arc<Context>,
        entry: &EntryPoint,
        words: &[u32],
        constants: &[Constant],
    ) -> Result<Self> {
        let shader = Shader::new(&context.info, entry, words, constants)?;
        if let Some(size) =
            entry.wave_size.filter(|&n| context.info.limits.wave_size != Some(n..=n))
        {
            let name = &entry.name;
            return Err(context.lacks(format!(
                "`{name}` needs waves of {size} lanes, which wgpu cannot promise"
            )));
        }
        let mut function = Self { shader, variants: Mutex::default(), usual: None };
        let is_plain = |kind| !matches!(kind, Kind::Image { .. });
        let unbounded = entry.parameters.iter().filter(|it| it.count == Count::Unbounded);
        let variation = Variation { lengths: unbounded.map(|_| 1).collect(), ..Default::default() };
        if variation.lengths.is_empty() && entry.parameters.iter().all(|it| is_plain(it.kind)) {
            function.usual = Some(Arc::new(function.build(context, entry, &variation)?));
        } else {
            compile(context, entry, function.adapt(context, entry, &variation)?)?;
        }
        Ok(function)
    }

    pub fn variant(
        &self,
        context: &Arc<Context>,
        launch: &Launch,
        split: bool,
    ) -> Result<Arc<Variant>> {
        let variation = variation(context, launch, split);
        if let Some(usual) = self.usual.as_ref().filter(|_| variation == Variation::default()) {
            return Ok(usual.clone());
        }
        let mut variants = lock(&self.variants);
        if let Some(known) = variants.get(&variation) {
            return Ok(known.clone());
        }
        let variant = Arc::new(self.build(context, &launch.pipeline.entry, &variation)?);
        variants.insert(variation, variant.clone());
        Ok(variant)
    }

    fn adapt(
        &self,
        context: &Context,
        entry: &EntryPoint,
        variation: &Variation,
    ) -> Result<Portable> {
        let mut robustness = Robustness::default();
        robustness.shared_memory = true;
        let changes = (variation.split.then(|| entry.free_binding()), &variation.lengths[..]);
        let (module, _) = self.shader.finish(&context.info, entry, changes, robustness)?;
        let arguments = |origin| Some(variation.traits(member(entry, variation, origin)?).code);
        portable::adapt(module, &arguments).map_err(|error| {
            context.lacks(format!("`{}` cannot run: {}", entry.name, error.summary()))
        })
    }

    fn build(
        &self,
        context: &Arc<Context>,
        entry: &EntryPoint,
        variation: &Variation,
    ) -> Result<Variant> {
        let (adapted, blocks) = (self.adapt(context, entry, variation)?, blocks(entry));
        let (mut entries, mut bindings) = (Vec::new(), Vec::new());
        for (binding, resource) in (0..).zip(&adapted.resources) {
            let member = member(entry, variation, resource.origin);
            let source =
                match (member, blocks.get(&resource.origin.binding.map(|it| (it.set, it.binding))))
                {
                    (Some((parameter, member)), _) => Source::Member(parameter, member),
                    (_, Some(block)) => Source::Block(block.clone()),
                    _ => Source::Offsets,
                };
            let filters = member.is_some_and(|it| variation.traits(it).filters);
            let ty = translate::binding_type(resource.usage, filters, member.is_none());
            let (ty, visibility) =
                (ty.map_err(|it| context.lacks(it))?, wgpu::ShaderStages::COMPUTE);
            entries.push(wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None });
            bindings.push((source, resource.usage));
        }
        check_limits(&entry.name, &bindings, &context.limits)?;
        let (module, label) = (compile(context, entry, adapted)?, Some(&*entry.name));
        let made = context.checked("create_compute_pipeline", |device| {
            let group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label,
                entries: &entries,
            });
            let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&group)],
                immediate_size: 0,
            });
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&layout),
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            });
            (pipeline, group)
        });
        let (pipeline, layout) = made.map_err(|error| refusal(context, entry, error))?;
        Ok(Variant { pipeline, layout, bindings, serial: Serial::new(context) })
    }
}

fn compile(context: &Context, entry: &EntryPoint, adapted: Portable) -> Result<wgpu::ShaderModule> {
    let words = adapted.finish(|index| Binding { set: 0, binding: index as u32 });
    // The compilers of Metal and Direct3D assume that loops end, and could drop a guard for that.
    let checks = wgpu::ShaderRuntimeChecks {
        bounds_checks: !entry.is_safe,
        int_div_checks: !entry.is_safe,
        force_loop_bounding: !matches!(context.backend, wgpu::Backend::Vulkan | wgpu::Backend::Gl),
        ..wgpu::ShaderRuntimeChecks::checked()
    };
    // SAFETY: the checks that are left out are those which the guards make.
    let made = unsafe { translate::module(&context.device, &entry.name, &words, checks) };
    made.map_err(|cause| context.lacks(format!("`{}` cannot run: {cause}", entry.name)))
}

fn refusal(context: &Context, entry: &EntryPoint, error: Error) -> Error {
    match error {
        Error::Driver { status, .. } => {
            context.lacks(format!("wgpu refuses `{}`: {status}", entry.name))
        }
        other => other,
    }
}

fn check_limits(name: &str, bindings: &[(Source, Use)], limits: &wgpu::Limits) -> Result<()> {
    let check = |what, limit: u32, is_one: fn(&(Source, Use)) -> bool| {
        let needed = bindings.iter().filter(|it| is_one(it)).count() as u64;
        Error::check_limit(format_args!("the {what} of `{name}`"), needed, limit.into())
    };
    check("buffers", limits.max_storage_buffers_per_shader_stage, |it| {
        matches!(it.1, Use::Storage { .. })
    })?;
    check("textures", limits.max_sampled_textures_per_shader_stage, |it| {
        matches!(it.1, Use::Texture { .. })
    })?;
    check("writable textures", limits.max_storage_textures_per_shader_stage, |it| {
        matches!(it.1, Use::Image { .. })
    })?;
    check("samplers", limits.max_samplers_per_shader_stage, |it| {
        matches!(it.1, Use::Sampler { .. })
    })?;
    check("constant buffers", limits.max_dynamic_uniform_buffers_per_pipeline_layout, |it| {
        !matches!(it.0, Source::Member(..))
    })?;
    check("resources", limits.max_bindings_per_bind_group, |_| true)
}

impl Variation {
    fn traits(&self, member: (usize, usize)) -> Traits {
        self.members.iter().find(|it| it.0 == member).map(|it| it.1).unwrap_or_default()
    }
}

/// The indices of the parameter and of the member that are bound for `origin`, if any are.
fn member(entry: &EntryPoint, variation: &Variation, origin: Origin) -> Option<(usize, usize)> {
    let Binding { set, binding } = origin.binding?;
    let index = entry.parameters.iter().position(|it| {
        let is_sampler = matches!(it.kind, Kind::Sampler | Kind::ComparisonSampler);
        it.slot == Slot::Descriptor { set, binding } && is_sampler == origin.is_sampler
    })?;
    let length = match entry.parameters[index].count {
        Count::One => 1,
        Count::Array(length) => length,
        Count::Unbounded => {
            let before = entry.parameters[..index].iter().filter(|it| it.count == Count::Unbounded);
            *variation.lengths.get(before.count())?
        }
    };
    (origin.element < length).then_some((index, origin.element as usize))
}

/// The bytes of a buffer or a typed buffer.
pub(super) fn bytes(argument: &Argument) -> Option<&Region> {
    match argument {
        Argument::Buffer(region) => Some(region),
        Argument::Image(image) => image.texels(),
        _ => None,
    }
}

fn variation(context: &Context, launch: &Launch, split: bool) -> Variation {
    let mut variation = Variation { split, ..Default::default() };
    let is_written = |region: &Region| {
        let mut written = launch.members().filter(|(it, _)| it.kind.is_writable());
        written.any(|(_, it)| bytes(it).is_some_and(|it| it.identity() == region.identity()))
    };
    let arguments = launch.pipeline.entry.parameters.iter().zip(&launch.arguments);
    for (index, (parameter, argument)) in arguments.enumerate() {
        if parameter.count == Count::Unbounded {
            variation.lengths.push(argument.members().len() as u32);
        }
        for (element, member) in argument.members().iter().enumerate() {
            let mut traits = Traits::default();
            if let Some(region) = bytes(member) {
                traits.code.is_empty = region.size == 0;
                traits.code.is_written = !parameter.kind.is_writable() && is_written(region);
            }
            match member {
                Argument::Image(image) if let Some(texels) = image.texels() => {
                    let size = texels.size / image.layout().texels();
                    traits.code.format = image.layout().format.spirv();
                    traits.code.spare_texels = (texels.size.wrapping_neg() % 4 / size) as u32;
                }
                Argument::Image(image) if parameter.kind.is_writable() => {
                    traits.code.format = image.layout().format.spirv();
                }
                Argument::Image(image) => {
                    traits.filters = image::can_filter(context, image.layout().format)
                }
                Argument::Sampler(it) => {
                    (traits.code.in_texels, traits.filters) = (!it.normalized, it.blends())
                }
                _ => {}
            }
            if traits != Traits::default() {
                variation.members.push(((index, element), traits));
            }
        }
    }
    variation
}
