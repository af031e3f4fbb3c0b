//! Binding a launch's arguments, and dispatching it.

use super::bindings::Source;
use super::descriptors::Descriptor;
use super::encoder::Encoder;
use super::hazards::{Stage, Touch};
use super::image::{self, TexelBuffer, Texture};
use super::memory::buffer;
use super::pipeline::{Function, Set, Variant};
use crate::compute::backend::shader::{Offsets, dispatches};
use crate::compute::backend::{
    Argument, Error, Extent, Kind, Launch, Parameter, Result, Shape, downcast, volume,
};
use ash::vk::{self, Handle};

const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

impl Encoder {
    pub fn launch(&mut self, launch: &Launch) -> Result<()> {
        let function = downcast::<Function>(&launch.pipeline.handle);
        function.shader.check(launch, |image| image.handle::<Texture>().can_filter)?;
        if let Some(labels) = &self.context.labels {
            let label = vk::DebugUtilsLabelEXT::default().label_name(&function.name);
            // SAFETY: the buffer is recording, and the instance has the extension.
            unsafe { labels.cmd_begin_debug_utils_label(self.raw, &label) };
        }
        let started = self.start(function, launch);
        if let Some(labels) = &self.context.labels {
            // SAFETY: as above, and the label was begun in this buffer.
            unsafe { labels.cmd_end_debug_utils_label(self.raw) };
        }
        started
    }

    fn start(&mut self, function: &Function, launch: &Launch) -> Result<()> {
        let [of_thread, of_launch] = &function.speeds;
        match &launch.extent {
            Extent::Direct(shape) => {
                self.dispatch(launch, shape)?;
                self.load.add(of_thread, volume(shape.threads));
                Ok(())
            }
            Extent::Indirect { counts, .. } => {
                self.load.add(of_launch, 1);
                self.bind(launch, None)?;
                self.order(Stage::INDIRECT, touches(launch).chain([Touch::region(counts, false)]));
                // SAFETY: the buffer is recording, all is bound, and the counts have been limited.
                unsafe {
                    self.context.cmd_dispatch_indirect(
                        self.raw,
                        buffer(counts),
                        counts.offset as u64,
                    )
                };
                Ok(())
            }
        }
    }

    fn dispatch(&mut self, launch: &Launch, shape: &Shape) -> Result<()> {
        let limit = self.context.limits().max_compute_work_group_count;
        for ([x, y, z], offsets) in dispatches(&launch.pipeline.entry.name, *shape, limit)? {
            self.bind(launch, offsets.as_ref())?;
            // The parts of one grid are as unordered as its groups, but validation cannot know.
            self.order(Stage::COMPUTE, touches(launch));
            // SAFETY: the buffer is recording, all is bound, and the counts are within the limits.
            unsafe { self.context.cmd_dispatch(self.raw, x, y, z) };
        }
        Ok(())
    }

    fn bind(&mut self, launch: &Launch, offsets: Option<&Offsets>) -> Result<()> {
        let function = downcast::<Function>(&launch.pipeline.handle);
        let variant = function.variant(
            &self.context,
            &launch.pipeline.entry,
            &launch.arguments,
            offsets.is_some(),
        )?;
        if self.bound.pipeline != *variant.pipeline {
            self.bound.pipeline = *variant.pipeline;
            self.bound.sets.iter_mut().for_each(Vec::clear);
            self.bound.sets.resize_with(self.bound.sets.len().max(variant.sets.len()), Vec::new);
            // SAFETY: the buffer is recording, and the launch holds the pipeline.
            unsafe { self.context.cmd_bind_pipeline(self.raw, COMPUTE, *variant.pipeline) };
        }
        for (index, set) in
            variant.sets.iter().enumerate().filter(|(_, set)| !set.bindings.is_empty())
        {
            self.describe(set, launch, offsets)?;
            if self.bound.next != self.bound.sets[index] {
                let raw = self.sets.get(&self.context, set, &self.bound.next)?;
                std::mem::swap(&mut self.bound.next, &mut self.bound.sets[index]);
                // SAFETY: the buffer is recording, and the set has the layout of this index.
                unsafe {
                    self.context.cmd_bind_descriptor_sets(
                        self.raw,
                        COMPUTE,
                        *variant.layout,
                        index as u32,
                        &[raw],
                        &[],
                    )
                };
            }
        }
        self.push_constants(&variant, launch);
        Ok(())
    }

    fn push_constants(&mut self, variant: &Variant, launch: &Launch) {
        if variant.push.size == 0 {
            return;
        }
        let bytes = variant.push.gather(&mut self.bound.bytes, &launch.arguments);
        // SAFETY: the buffer is recording, and the layout has exactly this range.
        unsafe {
            self.context.cmd_push_constants(
                self.raw,
                *variant.layout,
                vk::ShaderStageFlags::COMPUTE,
                0,
                bytes,
            )
        };
    }

    /// Makes the key of a descriptor set in `self.bound.next`.
    fn describe(&mut self, set: &Set, launch: &Launch, offsets: Option<&Offsets>) -> Result<()> {
        self.bound.next.clear();
        self.bound.next.push(Descriptor::of(*set.layout));
        for binding in &set.bindings {
            let block = match &binding.source {
                Source::Argument(index) => {
                    for member in launch.arguments[*index].members() {
                        let descriptor =
                            self.descriptor(&launch.pipeline.entry.parameters[*index], member)?;
                        self.bound.next.push(descriptor);
                    }
                    continue;
                }
                Source::Block(block) => block.gather(&mut self.bound.bytes, &launch.arguments),
                Source::Offsets => offsets.map_or(&[][..], bytemuck::bytes_of),
            };
            self.bound.next.push(self.constants.block(&self.context, block)?);
        }
        Ok(())
    }

    fn descriptor(&self, parameter: &Parameter, argument: &Argument) -> Result<Descriptor> {
        let limits = self.context.limits();
        Ok(match argument {
            Argument::Buffer(region) => {
                let limit = match parameter.kind {
                    Kind::UniformBuffer => limits.max_uniform_buffer_range,
                    _ => limits.max_storage_buffer_range,
                };
                let what = format_args!("the bytes of the argument `{}`", parameter.name);
                Error::check_limit(what, region.size as u64, limit.into())?;
                if region.size == 0 && self.context.hardware.features.has_robust_buffers() {
                    // Such a device would round one byte up to a word.
                    return Ok(Descriptor { handle: 0, offset: 0, range: vk::WHOLE_SIZE });
                }
                // A range cannot be empty, but one byte holds no element either.
                let (offset, range) =
                    if region.size == 0 { (0, 1) } else { (region.offset, region.size) };
                Descriptor {
                    handle: buffer(region).as_raw(),
                    offset: offset as u64,
                    range: range as u64,
                }
            }
            Argument::Image(image) if image.texels().is_some() => {
                Descriptor::of(*image.handle::<TexelBuffer>().view)
            }
            Argument::Image(image) => {
                let texture = image.handle::<Texture>();
                if parameter.kind.is_writable() && !texture.is_writable {
                    let reason =
                        format!("its shaders cannot write images of {}", image.layout().format);
                    return Err(self.context.hardware.lacks(reason));
                }
                Descriptor::of(texture.view(image))
            }
            Argument::Sampler(sampler) => Descriptor::of(image::sampler(&self.context, *sampler)?),
            Argument::Value(_) | Argument::Local(_) | Argument::Array(_) => {
                return Err(Error::Invalid(format!("Vulkan cannot bind `{}`", parameter.name)));
            }
        })
    }
}

fn touches(launch: &Launch) -> impl Iterator<Item = Touch> {
    launch.members().filter_map(|(parameter, member)| match member {
        Argument::Buffer(region) => Some(Touch::region(region, parameter.kind.is_writable())),
        Argument::Image(image) => Some(Touch::image(image, parameter.kind.is_writable())),
        _ => None,
    })
}
