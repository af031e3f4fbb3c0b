//! A command buffer, with everything that its commands need.

use super::context::{Context, Owned, Status};
use super::descriptors::{Constants, Sets};
use super::hazards::{Hazards, Stage, Touch};
use super::heap::buffer;
use super::image::{self, Texture};
use super::launch::Bound;
use crate::compute::backend::Command;
use crate::compute::error::Result;
use crate::compute::region::Region;
use ash::vk::{self, Handle};
use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::Ordering;

/// It is recording from `begin` to `end`, and only then are commands added.
pub(super) struct Encoder {
    pub raw: vk::CommandBuffer,
    pool: Owned<vk::CommandPool>,
    level: vk::CommandBufferLevel,
    pub context: Arc<Context>,
    pub hazards: Hazards,
    pub bound: Bound,
    pub sets: Sets,
    pub constants: Constants,
    /// About how many commands it holds.
    pub weight: usize,
    commands: Vec<Command>,
    objects: Vec<Arc<dyn Any + Send + Sync>>,
}

impl Encoder {
    pub fn new(context: &Arc<Context>, family: u32, level: vk::CommandBufferLevel) -> Result<Self> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        // SAFETY: the device has a queue of this family.
        let pool = Owned::new(context, "vkCreateCommandPool", unsafe {
            context.create_command_pool(&info, None)
        })?;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(*pool)
            .level(level)
            .command_buffer_count(1);
        // SAFETY: the pool is new.
        let raw =
            unsafe { context.allocate_command_buffers(&info) }.of("vkAllocateCommandBuffers")?[0];
        let (hazards, bound, sets, constants, commands, objects) = Default::default();
        Ok(Self {
            raw,
            pool,
            level,
            context: context.clone(),
            hazards,
            bound,
            sets,
            constants,
            weight: 0,
            commands,
            objects,
        })
    }

    pub fn begin(&mut self) -> Result<()> {
        let nothing = vk::CommandBufferInheritanceInfo::default();
        let info = vk::CommandBufferBeginInfo::default();
        let info = match self.level {
            vk::CommandBufferLevel::PRIMARY => {
                info.flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)
            }
            _ => {
                info.flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE).inheritance_info(&nothing)
            }
        };
        self.forget_state();
        // SAFETY: the buffer is new or was reset.
        unsafe { self.context.begin_command_buffer(self.raw, &info) }.of("vkBeginCommandBuffer")
    }

    pub fn end(&mut self) -> Result<()> {
        // SAFETY: the buffer is recording.
        unsafe { self.context.end_command_buffer(self.raw) }.of("vkEndCommandBuffer")
    }

    /// Lets go of all that the commands used.
    ///
    /// # Safety
    /// They must have ended.
    pub unsafe fn reset(&mut self) -> Result<()> {
        // SAFETY: the caller vouches for it.
        unsafe {
            self.context
                .reset_command_pool(*self.pool, Default::default())
                .of("vkResetCommandPool")?;
            self.sets.reset(&self.context)?;
            self.constants.reset();
        }
        self.commands.clear();
        self.objects.clear();
        self.weight = 0;
        Ok(())
    }

    /// Keeps `object` alive until the commands have ended.
    pub fn hold(&mut self, object: Arc<dyn Any + Send + Sync>) {
        self.objects.push(object);
    }

    pub fn encode(&mut self, command: Command) -> Result<()> {
        let encoded = self.record(&command);
        // Even a failed launch may have left its handles in a descriptor set.
        self.commands.push(command);
        self.weight += 1;
        encoded
    }

    /// Copies a few bytes along with the commands.
    pub fn write(&mut self, to: &Region, bytes: &[u8]) -> Result<()> {
        let from = self.constants.push(&self.context, bytes)?;
        self.order(Stage::TRANSFER, [Touch::region(to, true)]);
        let copy = vk::BufferCopy {
            src_offset: from.offset,
            dst_offset: to.offset as u64,
            size: from.range,
        };
        // SAFETY: the buffer is recording, and both ranges are within buffers that are held.
        unsafe {
            self.context.cmd_copy_buffer(
                self.raw,
                Handle::from_raw(from.handle),
                buffer(to),
                &[copy],
            )
        };
        self.hold(Arc::new(to.clone()));
        self.weight += 1 + bytes.len() / 4096;
        Ok(())
    }

    /// Runs a secondary buffer that has ended.
    pub fn execute(&mut self, recorded: &Arc<Self>) {
        // SAFETY: this buffer is recording, and the other allows simultaneous use and is held.
        unsafe { self.context.cmd_execute_commands(self.raw, &[recorded.raw]) };
        self.forget_state();
        self.hold(recorded.clone());
        self.weight += recorded.weight.max(1);
    }

    /// Adds the barrier, if any, that must come before a command.
    pub fn order(&mut self, stage: Stage, touches: impl IntoIterator<Item = Touch>) {
        if let Some(previous) = self.hazards.add(stage, touches.into_iter()) {
            // SAFETY: the buffer is recording.
            unsafe { previous.before(stage, &self.context, self.raw) };
        }
    }

    fn forget_state(&mut self) {
        self.hazards.forget();
        self.bound.forget();
    }

    fn record(&mut self, command: &Command) -> Result<()> {
        let general = vk::ImageLayout::GENERAL;
        // Each call below is sound because the buffer is recording, the ranges were checked when
        // the command was made, and `encode` holds its resources.
        match command {
            Command::Launch(launch) => self.launch(launch)?,
            Command::Copy { from, to } => {
                self.order(Stage::TRANSFER, [Touch::region(from, false), Touch::region(to, true)]);
                let copy = vk::BufferCopy {
                    src_offset: from.offset as u64,
                    dst_offset: to.offset as u64,
                    size: to.size as u64,
                };
                // SAFETY: see above.
                unsafe {
                    self.context.cmd_copy_buffer(self.raw, buffer(from), buffer(to), &[copy]);
                    if to.address().is_some() {
                        Stage::TRANSFER.before(Stage::HOST, &self.context, self.raw);
                    }
                }
            }
            Command::Fill { to, word } => {
                self.order(Stage::TRANSFER, [Touch::region(to, true)]);
                // SAFETY: see above.
                unsafe {
                    self.context.cmd_fill_buffer(
                        self.raw,
                        buffer(to),
                        to.offset as u64,
                        to.size as u64,
                        *word,
                    )
                };
            }
            Command::CopyToImage { from, to } => {
                let (texture, copy) =
                    (to.handle::<Texture>(), image::whole_copy(to.layout(), from));
                self.order(Stage::TRANSFER, [Touch::region(from, false), Touch::image(to, true)]);
                self.initialize(texture);
                // SAFETY: see above.
                unsafe {
                    self.context.cmd_copy_buffer_to_image(
                        self.raw,
                        buffer(from),
                        texture.image,
                        general,
                        &[copy],
                    )
                };
            }
            Command::CopyFromImage { from, to } => {
                let (texture, copy) =
                    (from.handle::<Texture>(), image::whole_copy(from.layout(), to));
                self.order(Stage::TRANSFER, [Touch::image(from, false), Touch::region(to, true)]);
                // SAFETY: see above.
                unsafe {
                    self.context.cmd_copy_image_to_buffer(
                        self.raw,
                        texture.image,
                        general,
                        buffer(to),
                        &[copy],
                    )
                };
            }
        }
        Ok(())
    }

    /// Gives an image its layout at its first use, which is always the copy that clears it.
    fn initialize(&mut self, texture: &Texture) {
        if !texture.is_new.swap(false, Ordering::Relaxed) {
            return;
        }
        let barrier = vk::ImageMemoryBarrier::default()
            .dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .new_layout(vk::ImageLayout::GENERAL)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(texture.image)
            .subresource_range(image::WHOLE);
        let (start, transfer) =
            (vk::PipelineStageFlags::TOP_OF_PIPE, vk::PipelineStageFlags::TRANSFER);
        // SAFETY: the buffer is recording, and nothing has used the image.
        unsafe {
            self.context.cmd_pipeline_barrier(
                self.raw,
                start,
                transfer,
                Default::default(),
                &[],
                &[],
                &[barrier],
            )
        };
    }
}
