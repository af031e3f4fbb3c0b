//! Modules, layouts and bind groups for pipelines of the caller's own.

use super::context::checked;
use super::translate;
use crate::compute::backend::shader::read;
use crate::compute::backend::{Error, Result};
use port_model::Binding;
use port_spirv::portable::{self, Origin, Resource, Use};

/// An entry point of any stage: the generated `pipelines::<entry>::SHADER`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shader {
    /// Its name.
    pub name: &'static str,
    /// Its stage.
    pub stage: wgpu::ShaderStages,
    /// Its linked SPIR-V.
    pub spirv: &'static [u32],
}

/// What one entry point binds: the generated `pipelines::<entry>::Resources`.
pub trait Resources {
    #[doc(hidden)]
    fn bound(&self) -> Vec<Bound<'_>>;
}

/// The set and the binding in the source, if it has them; the place in an array; and the resource.
#[doc(hidden)]
pub type Bound<'a> = (Option<(u32, u32)>, u32, wgpu::BindingResource<'a>);

/// The shaders of one pipeline, with the layout that serves them all.
///
/// A resource keeps the set and the binding of its source. Push constants, which become a constant
/// buffer, and the further members of an array of resources come after the others of their set.
#[derive(Clone, Debug)]
pub struct Program {
    device: wgpu::Device,
    modules: Vec<(Shader, wgpu::ShaderModule)>,
    entries: Vec<Entry>,
    groups: Vec<wgpu::BindGroupLayout>,
    layout: wgpu::PipelineLayout,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    resource: Resource,
    place: Binding,
    stages: wgpu::ShaderStages,
}

/// A bind group for each set of a [`Program`].
#[derive(Clone, Debug)]
pub struct BindGroups(pub Vec<wgpu::BindGroup>);

/// An entry point's SPIR-V as a module of naga, from which that can write WGSL, Metal or HLSL. Its
/// bindings are those of a [`Program`] with no other shader.
pub fn to_naga(spirv: &[u32]) -> Result<wgpu::naga::Module> {
    let module = portable::adapt(read("the shader", spirv)?, &|_| None)
        .map_err(|it| Error::Invalid(it.summary()))?;
    let mut entries = Vec::new();
    module.resources.iter().for_each(|it| _ = join(&mut entries, *it, wgpu::ShaderStages::NONE));
    place(&mut entries);
    translate::parse(&module.finish(|index| entries[index].place)).map_err(Error::Invalid)
}

impl Program {
    /// Translates `shaders` for `device`. Specialisation constants keep their defaults.
    pub fn new(device: &wgpu::Device, shaders: &[Shader]) -> Result<Self> {
        let refusal = |shader: &Shader, cause| {
            Error::Invalid(format!("wgpu cannot take `{}`: {cause}", shader.name))
        };
        let (mut entries, mut adapted) = (Vec::new(), Vec::new());
        for shader in shaders {
            let module = read(shader.name, shader.spirv)?;
            let module =
                portable::adapt(module, &|_| None).map_err(|it| refusal(shader, it.summary()))?;
            let indices = module.resources.iter().map(|it| join(&mut entries, *it, shader.stage));
            adapted.push((shader, indices.collect::<Vec<_>>(), module));
        }
        place(&mut entries);
        let module = |(shader, indices, module): (&Shader, Vec<usize>, portable::Portable)| {
            let words = module.finish(|index| entries[indices[index]].place);
            // SAFETY: no check is left out.
            let made = unsafe {
                translate::module(device, shader.name, &words, wgpu::ShaderRuntimeChecks::checked())
            };
            Ok((*shader, made.map_err(|it| refusal(shader, it))?))
        };
        let modules = adapted.into_iter().map(module).collect::<Result<_>>()?;
        let sets = entries.iter().map(|it| it.place.set.saturating_add(1)).max().unwrap_or(0);
        Error::check_limit(
            "the bind groups of a pipeline",
            sets.into(),
            device.limits().max_bind_groups.into(),
        )?;
        let groups =
            (0..sets).map(|set| group_layout(device, &entries, set)).collect::<Result<Vec<_>>>()?;
        let bind_group_layouts = &groups.iter().map(Some).collect::<Vec<_>>();
        let wish =
            wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts, immediate_size: 0 };
        let layout =
            checked(device, "create_pipeline_layout", || device.create_pipeline_layout(&wish))?;
        Ok(Self { device: device.clone(), modules, entries, groups, layout })
    }

    /// The layout of the pipeline.
    pub fn layout(&self) -> &wgpu::PipelineLayout {
        &self.layout
    }

    /// The layout of each set.
    pub fn group_layouts(&self) -> &[wgpu::BindGroupLayout] {
        &self.groups
    }

    /// The module of its first shader of `stage`, which has that one entry point.
    pub fn module(&self, stage: wgpu::ShaderStages) -> Result<&wgpu::ShaderModule> {
        let found = self.modules.iter().find(|(shader, _)| shader.stage == stage);
        found
            .map(|it| &it.1)
            .ok_or_else(|| Error::Invalid(format!("the program has no shader of {stage:?}")))
    }

    /// A render pipeline of its vertex shader, and of its fragment shader if it has one. All else is
    /// wgpu's default, to be replaced with `..`.
    pub fn render_pipeline<'a>(
        &'a self,
        buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
        targets: &'a [Option<wgpu::ColorTargetState>],
    ) -> Result<wgpu::RenderPipelineDescriptor<'a>> {
        let (module, options) = (self.module(wgpu::ShaderStages::VERTEX)?, Default::default);
        let fragment = |module| wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: options(),
            targets,
        };
        Ok(wgpu::RenderPipelineDescriptor {
            label: self.modules.first().map(|it| it.0.name),
            layout: Some(&self.layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: options(),
                buffers,
            },
            fragment: self.module(wgpu::ShaderStages::FRAGMENT).ok().map(fragment),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }

    /// The bind groups for the resources of its shaders. One that several have is taken from the first.
    pub fn bind(&self, resources: &[&dyn Resources]) -> Result<BindGroups> {
        let given: Vec<_> = resources.iter().flat_map(|it| it.bound()).collect();
        let entry = |entry: &Entry| {
            let Origin { binding, element, is_sampler } = entry.resource.origin;
            let wanted = (binding.map(|it| (it.set, it.binding)), element, is_sampler);
            let found = given.iter().find(|it| {
                (it.0, it.1, matches!(it.2, wgpu::BindingResource::Sampler(_))) == wanted
            });
            let Binding { set, binding } = entry.place;
            let missing = || {
                Error::Invalid(format!(
                    "nothing is given for binding {binding} of set {set}: pass the `Resources` of each shader"
                ))
            };
            Ok(wgpu::BindGroupEntry { binding, resource: found.ok_or_else(missing)?.2.clone() })
        };
        let group = |(set, layout)| {
            let entries = self.entries.iter().filter(|it| it.place.set == set).map(entry);
            let wish = wgpu::BindGroupDescriptor {
                label: None,
                layout,
                entries: &entries.collect::<Result<Vec<_>>>()?,
            };
            checked(&self.device, "create_bind_group", || self.device.create_bind_group(&wish))
        };
        (0..).zip(&self.groups).map(group).collect::<Result<_>>().map(BindGroups)
    }
}

impl BindGroups {
    /// Sets them all for drawing.
    pub fn set(&self, pass: &mut wgpu::RenderPass<'_>) {
        (0..).zip(&self.0).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
    }

    /// Sets them all for dispatching.
    pub fn set_compute(&self, pass: &mut wgpu::ComputePass<'_>) {
        (0..).zip(&self.0).for_each(|(index, group)| pass.set_bind_group(index, group, &[]));
    }
}

/// The index of the entry that serves `resource`, which stages share where they use it alike.
fn join(entries: &mut Vec<Entry>, resource: Resource, stage: wgpu::ShaderStages) -> usize {
    let fetched = |usage| match usage {
        Use::Texture { shape, sample, multisampled, .. } => {
            Use::Texture { shape, sample, multisampled, is_sampled: false }
        }
        other => other,
    };
    let is_alike = |it: &Entry| {
        it.resource.origin == resource.origin
            && fetched(it.resource.usage) == fetched(resource.usage)
    };
    let index = entries.iter().position(is_alike).unwrap_or(entries.len());
    if index == entries.len() {
        let place = resource.origin.binding.unwrap_or(Binding { set: 0, binding: 0 });
        entries.push(Entry { resource, place, stages: stage });
    }
    entries[index].stages |= stage;
    if fetched(resource.usage) != resource.usage {
        entries[index].resource = resource;
    }
    index
}

/// Moves each entry that has no binding of its own after all others of its set.
fn place(entries: &mut [Entry]) {
    for index in 0..entries.len() {
        let Entry { place, resource: Resource { origin, .. }, .. } = entries[index];
        let is_taken = entries[..index].iter().any(|it| it.place == place);
        if is_taken || origin.binding.is_none() || origin.element > 0 {
            let others = entries.iter().filter(|it| it.place.set == place.set);
            entries[index].place.binding =
                others.map(|it| it.place.binding.saturating_add(1)).max().unwrap_or(0);
        }
    }
}

fn group_layout(
    device: &wgpu::Device,
    entries: &[Entry],
    set: u32,
) -> Result<wgpu::BindGroupLayout> {
    let describe = |entry: &Entry| {
        let ty =
            translate::binding_type(entry.resource.usage, true, false).map_err(Error::Invalid)?;
        Ok(wgpu::BindGroupLayoutEntry {
            binding: entry.place.binding,
            visibility: entry.stages,
            ty,
            count: None,
        })
    };
    let entries = entries
        .iter()
        .filter(|it| it.place.set == set)
        .map(describe)
        .collect::<Result<Vec<_>>>()?;
    let wish = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
    checked(device, "create_bind_group_layout", || device.create_bind_group_layout(&wish))
}
