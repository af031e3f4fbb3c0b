//! Binding a launch's arguments.

use super::context::Context;
use super::copies::copy_image;
use super::image::{self, Texture};
use super::memory::{self, Storage};
use super::pipeline::{Function, Source, Variant, bytes};
use super::plan::{Counts, Dispatch, Plan, Step};
use crate::compute::backend::shader::{Offsets, dispatches};
use crate::compute::backend::{Argument, Error, Extent, Launch, RawImage, Result, downcast, lock};
use port_spirv::portable::Use;
use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use wgpu::BufferUsages as As;

/// Past so many, the bind groups that are kept start again.
const KEPT_GROUPS: usize = 4096;

/// One entry of a bind group.
enum Entry<'a> {
    Bytes(wgpu::Buffer, u64, u64),
    Image(&'a RawImage, u32),
    Sampler(wgpu::Sampler),
    /// A buffer of this size that is never touched.
    Nothing(u64),
}

pub(super) fn launch(context: &Arc<Context>, plan: &mut Plan, launch: &Launch) -> Result<()> {
    let function = downcast::<Function>(&launch.pipeline.handle);
    function.shader.check(launch, |image| image::can_filter(context, image.layout().format))?;
    let launch = &*with_snapshots(context, plan, launch)?;
    let mut add = |counts, offsets: Option<Offsets>| {
        let variant = function.variant(context, launch, offsets.is_some())?;
        let (group, offsets) = bind(context, plan, &variant, launch, &offsets.unwrap_or_default())?;
        plan.steps.push(Step::Dispatch(Dispatch {
            pipeline: variant.pipeline.clone(),
            group,
            offsets,
            counts,
        }));
        Ok(())
    };
    match &launch.extent {
        Extent::Direct(shape) => {
            let limit = [context.limits.max_compute_workgroups_per_dimension; 3];
            dispatches(&launch.pipeline.entry.name, *shape, limit)?
                .try_for_each(|(counts, offsets)| add(Counts::Direct(counts), offsets))
        }
        Extent::Indirect { counts, .. } => {
            let buffer = memory::buffer(counts, As::INDIRECT)?.clone();
            add(Counts::Indirect(buffer, counts.offset as u64), None)
        }
    }
}

/// `launch` with a copy of each image that wgpu would not let it read: one that it also writes, or on
/// OpenGL a part of one, whose binding would hide the other levels from later launches too.
fn with_snapshots<'a>(
    context: &Arc<Context>,
    plan: &mut Plan,
    launch: &'a Launch,
) -> Result<Cow<'a, Launch>> {
    let levels =
        |image: &RawImage| image.first_level()..image.first_level() + image.layout().levels;
    let needs_one = |image: &RawImage| {
        let is_part = image.layout().levels < image.handle::<Texture>().raw.mip_level_count();
        is_part && context.backend == wgpu::Backend::Gl
            || launch.members().any(|(parameter, member)| {
                matches!(member, Argument::Image(other) if parameter.kind.is_writable()
                    && other.identity() == image.identity()
                    && levels(image).contains(&other.first_level()))
            })
    };
    let mut changed = Cow::Borrowed(launch);
    let arguments = launch.pipeline.entry.parameters.iter().zip(&launch.arguments).enumerate();
    for (index, (_, argument)) in arguments.filter(|(_, (it, _))| !it.kind.is_writable()) {
        for (element, member) in argument.members().iter().enumerate() {
            if let Argument::Image(image) = member
                && image.texels().is_none()
                && needs_one(image)
            {
                let texture = Box::new(Texture::new(context, &image.layout())?);
                let copy = RawImage::new(image.owner(), image.layout(), texture, None);
                for level in 0..image.layout().levels {
                    copy_image(plan, image.at_level(level).whole(), copy.at_level(level).whole());
                }
                changed.to_mut().arguments[index].members_mut()[element] = Argument::Image(copy);
            }
        }
    }
    Ok(changed)
}

/// The bind group, and the offset of each of its blocks of constants.
fn bind(
    context: &Arc<Context>,
    plan: &mut Plan,
    variant: &Variant,
    launch: &Launch,
    split: &Offsets,
) -> Result<(wgpu::BindGroup, Vec<u32>)> {
    let count = variant.bindings.len();
    let (mut key, mut entries) = (Vec::with_capacity(3 * count + 1), Vec::with_capacity(count));
    let (mut offsets, mut block) = (Vec::new(), Vec::new());
    key.push(variant.serial.number);
    for (source, usage) in &variant.bindings {
        let (name, entry) = match (source, *usage) {
            (&Source::Member(index, element), usage) => {
                member(context, launch, (index, element), usage)?
            }
            (_, Use::Uniform { size }) => {
                let what = format_args!(
                    "the bytes of a constant buffer of `{}`",
                    launch.pipeline.entry.name
                );
                Error::check_limit(what, size, context.limits.max_uniform_buffer_binding_size)?;
                match source {
                    Source::Block(source) => _ = source.gather(&mut block, &launch.arguments),
                    _ => block = bytemuck::bytes_of(split).to_vec(),
                }
                block.resize(size as usize, 0);
                let (page, offset) = plan.constants(context, &block)?;
                offsets.push(offset);
                ([page.serial.number, 0, size], Entry::Bytes(page.buffer.clone(), 0, size))
            }
            _ => {
                return Err(Error::Invalid(
                    "the code binds a resource that has no parameter".into(),
                ));
            }
        };
        key.extend(name);
        entries.push(entry);
    }
    if let Some(known) = lock(&context.groups).get(&key) {
        return Ok((known.clone(), offsets));
    }
    let group = create(context, variant, entries)?;
    let mut groups = lock(&context.groups);
    if groups.len() >= KEPT_GROUPS {
        groups.clear();
    }
    groups.insert(key, group.clone());
    Ok((group, offsets))
}

/// The entry for a member of an argument, after three numbers that tell it from any other.
fn member<'a>(
    context: &Context,
    launch: &'a Launch,
    (index, element): (usize, usize),
    usage: Use,
) -> Result<([u64; 3], Entry<'a>)> {
    let (name, member) = (
        &launch.pipeline.entry.parameters[index].name,
        &launch.arguments[index].members()[element],
    );
    Ok(match (bytes(member), member, usage) {
        (Some(region), _, Use::Storage { size, .. }) if region.size == 0 => {
            ([u64::MAX; 3], Entry::Nothing(size))
        }
        (Some(region), ..) => {
            let (needs, size, limit) = match usage {
                Use::Uniform { size } => {
                    (As::UNIFORM, size, context.limits.max_uniform_buffer_binding_size)
                }
                _ => (
                    As::STORAGE,
                    region.size.next_multiple_of(4) as u64,
                    context.limits.max_storage_buffer_binding_size,
                ),
            };
            Error::check_limit(format_args!("the bytes of the argument `{name}`"), size, limit)?;
            let mut written = launch.buffers().filter(|(it, _)| it.kind.is_writable());
            if needs == As::UNIFORM && written.any(|(_, it)| it.identity() == region.identity()) {
                return Err(context.lacks(format!(
                    "the constant buffer `{name}` cannot be part of one that is written"
                )));
            }
            let (offset, buffer) = (region.offset as u64, memory::buffer(region, needs)?.clone());
            (
                [region.memory::<Storage>().serial.number, offset, size],
                Entry::Bytes(buffer, offset, size),
            )
        }
        (_, Argument::Image(image), _) => {
            let levels = if matches!(usage, Use::Image { .. }) { 1 } else { image.layout().levels };
            let serial = image.handle::<Texture>().serial.number;
            ([serial, image.first_level().into(), levels.into()], Entry::Image(image, levels))
        }
        (_, Argument::Sampler(sampler), _) => {
            let name = BuildHasherDefault::<DefaultHasher>::default().hash_one(sampler);
            ([name, 0, 0], Entry::Sampler(image::sampler(context, *sampler)?))
        }
        _ => return Err(Error::Invalid(format!("wgpu cannot bind `{name}`"))),
    })
}

fn create(
    context: &Context,
    variant: &Variant,
    mut entries: Vec<Entry<'_>>,
) -> Result<wgpu::BindGroup> {
    for entry in &mut entries {
        if let Entry::Nothing(size) = *entry {
            *entry = Entry::Bytes(memory::temporary(context, size)?, 0, size.next_multiple_of(4));
        }
    }
    context.checked("create_bind_group", |device| {
        let view = |entry: &Entry<'_>| match *entry {
            Entry::Image(image, levels) => Some(image::view(image, levels)),
            _ => None,
        };
        let views: Vec<_> = entries.iter().map(view).collect();
        let entries = (0..).zip(entries.iter().zip(&views)).filter_map(|(binding, entry)| {
            let resource = match entry {
                (&Entry::Bytes(ref buffer, offset, size), _) => {
                    wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                        buffer,
                        offset,
                        size: wgpu::BufferSize::new(size),
                    })
                }
                (Entry::Sampler(sampler), _) => wgpu::BindingResource::Sampler(sampler),
                (_, view) => wgpu::BindingResource::TextureView(view.as_ref()?),
            };
            Some(wgpu::BindGroupEntry { binding, resource })
        });
        let entries: Vec<_> = entries.collect();
        device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &variant.layout,
            entries: &entries,
        })
    })
}
