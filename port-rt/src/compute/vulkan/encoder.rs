//! A command buffer, with everything that its commands need.

use super::context::{Context, Owned};
use super::descriptors::{Constants, Descriptor, Sets};
use super::hazards::{Hazards, Stage, Touch};
use super::pace::Load;
use super::status::Status;
use crate::compute::backend::{Command, Result};
use ash::vk;
use std::any::Any;
use std::sync::Arc;

/// What a command buffer has bound, so that a launch changes only what differs.
#[derive(Default)]
pub(super) struct Bound {
    pub pipeline: vk::Pipeline,
    /// The key of each descriptor set.
    pub sets: Vec<Vec<Descriptor>>,
    /// Room for the key that is being made.
    pub next: Vec<Descriptor>,
    /// Room for the constants that are being gathered.
    pub bytes: Vec<u8>,
}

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
    pub load: Load,
    pub commands: Vec<Command>,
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
            load: Load::default(),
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
        self.load.clear();
        Ok(())
    }

    /// Keeps `object` alive until the commands have ended.
    pub fn hold(&mut self, object: Arc<dyn Any + Send + Sync>) {
        self.objects.push(object);
    }

    /// Runs a secondary buffer that has ended.
    pub fn execute(&mut self, recorded: &Arc<Self>) {
        // SAFETY: this buffer is recording, and the other allows simultaneous use and is held.
        unsafe { self.context.cmd_execute_commands(self.raw, &[recorded.raw]) };
        self.forget_state();
        self.hold(recorded.clone());
        self.load.merge(&recorded.load);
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
        self.bound.pipeline = vk::Pipeline::null();
    }
}
