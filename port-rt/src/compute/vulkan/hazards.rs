//! Barriers, only between commands that depend on each other.

use crate::compute::backend::{RawImage, Region};
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stages};
use std::ops::Range;

/// Beyond so many accesses since the last barrier, another is cheaper than comparing them.
const TRACKED: usize = 64;

/// A part of the device, and what it does to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stage(Stages, Access);

const SHADER_ACCESS: u32 =
    Access::SHADER_READ.as_raw() | Access::SHADER_WRITE.as_raw() | Access::UNIFORM_READ.as_raw();

impl Stage {
    pub const ANY: Self = Self(
        Stages::ALL_COMMANDS,
        Access::from_raw(Access::MEMORY_READ.as_raw() | Access::MEMORY_WRITE.as_raw()),
    );
    pub const COMPUTE: Self = Self(Stages::COMPUTE_SHADER, Access::from_raw(SHADER_ACCESS));
    pub const INDIRECT: Self = Self(
        Stages::from_raw(Stages::COMPUTE_SHADER.as_raw() | Stages::DRAW_INDIRECT.as_raw()),
        Access::from_raw(SHADER_ACCESS | Access::INDIRECT_COMMAND_READ.as_raw()),
    );
    pub const TRANSFER: Self = Self(
        Stages::TRANSFER,
        Access::from_raw(Access::TRANSFER_READ.as_raw() | Access::TRANSFER_WRITE.as_raw()),
    );
    pub const HOST: Self = Self(Stages::HOST, Access::HOST_READ);

    /// Makes later commands of `next` wait for, and see, earlier ones of this stage.
    ///
    /// # Safety
    /// `commands` must be recording.
    pub unsafe fn before(self, next: Self, device: &ash::Device, commands: vk::CommandBuffer) {
        let writes =
            self.1 & (Access::MEMORY_WRITE | Access::SHADER_WRITE | Access::TRANSFER_WRITE);
        let barrier = vk::MemoryBarrier::default().src_access_mask(writes).dst_access_mask(next.1);
        // SAFETY: each stage comes with accesses that it can make.
        unsafe {
            device.cmd_pipeline_barrier(
                commands,
                self.0,
                next.0,
                Default::default(),
                &[barrier],
                &[],
                &[],
            )
        };
    }
}

/// One command's use of one resource.
#[derive(Clone)]
pub(super) struct Touch {
    resource: usize,
    /// Of an image, the mip levels.
    bytes: Range<usize>,
    writes: bool,
}

impl Touch {
    pub fn region(region: &Region, writes: bool) -> Self {
        // An empty region is bound as one byte.
        Self {
            resource: region.identity(),
            bytes: region.offset..region.offset + region.size.max(1),
            writes,
        }
    }

    pub fn image(image: &RawImage, writes: bool) -> Self {
        match image.texels() {
            Some(texels) => Self::region(texels, writes),
            None => {
                let (first, count) = (image.first_level() as usize, image.layout().levels as usize);
                Self { resource: image.identity(), bytes: first..first + count, writes }
            }
        }
    }

    fn conflicts_with(&self, other: &Self) -> bool {
        self.resource == other.resource
            && (self.writes || other.writes)
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}

/// The commands since the last barrier. They are all of one stage, so that each barrier chains to
/// the next.
#[derive(Default)]
pub(super) struct Hazards {
    /// None if unknown work came before.
    stage: Option<Stage>,
    touched: Vec<Touch>,
}

impl Hazards {
    pub fn forget(&mut self) {
        self.stage = None;
    }

    /// Notes a command, and gives the stage that it must wait for, if any.
    pub fn add(&mut self, stage: Stage, touches: impl Iterator<Item = Touch>) -> Option<Stage> {
        let previous = self.stage.replace(stage).unwrap_or(Stage::ANY);
        let count = self.touched.len();
        self.touched.extend(touches);
        let (old, new) = self.touched.split_at(count);
        let conflicts = || new.iter().any(|new| old.iter().any(|old| old.conflicts_with(new)));
        (previous != stage || count > TRACKED || conflicts()).then(|| {
            self.touched.drain(..count);
            previous
        })
    }
}
