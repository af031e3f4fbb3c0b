//! What Vulkan, OpenCL and the CPU device each provide.

use super::error::Result;
use super::image::{ImageLayout, RawImage};
use super::raw::{Argument, Constant, EntryPoint, Kernel};
use super::region::Region;
use super::{Api, DeviceKind};
use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

/// An object of one back end, which only that back end looks into.
pub(crate) type Handle = Box<dyn Any + Send + Sync>;

/// The object behind a handle whose owner has been checked.
pub(crate) fn downcast<T: Any>(handle: &Handle) -> &T {
    handle.downcast_ref().expect("a resource reaches only the device that made it")
}

/// What is known of a device before it is opened.
#[derive(Clone, Debug)]
pub(crate) struct Info {
    pub name: String,
    pub api: Api,
    pub kind: DeviceKind,
    /// The bytes of the largest buffer.
    pub max_allocation: u64,
    /// A buffer argument must start at a multiple of this.
    pub buffer_alignment: usize,
    /// The same for a constant buffer.
    pub uniform_alignment: usize,
    /// Whether [`Place::Shared`] exists.
    pub shares_memory: bool,
}

/// A device that is not open yet.
pub(crate) trait Adapter {
    fn info(&self) -> &Info;

    /// Fails with the reason why `kernel` would not load, as far as that shows without building it.
    fn check(&self, kernel: &Kernel) -> Result<()>;

    fn open(&self) -> Result<Box<dyn Backend>>;
}

/// Where memory lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Device,
    /// On the host, where the device can copy from and to it directly.
    Pinned,
    /// At one address for both host and kernels.
    Shared,
}

/// Memory as a back end hands it out.
pub(crate) struct Memory {
    pub handle: Handle,
    /// The host's address of it, if it is pinned or shared.
    pub address: Option<usize>,
}

/// An entry point that is ready to launch.
pub(crate) struct Pipeline {
    pub entry: EntryPoint,
    pub handle: Handle,
}

/// How many threads a launch starts.
#[derive(Clone)]
pub(crate) enum Extent {
    Direct(Shape),
    /// The counts of groups are three `u32` in device memory.
    Indirect {
        counts: Region,
        group: [usize; 3],
    },
}

/// A grid that is not empty, and whose group divides it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub dimensions: u32,
    pub threads: [usize; 3],
    /// None leaves the choice to the device.
    pub group: Option<[usize; 3]>,
}

#[derive(Clone)]
pub(crate) struct Launch {
    pub pipeline: Arc<Pipeline>,
    pub extent: Extent,
    /// One for each parameter, of its kind and size; buffers are aligned.
    pub arguments: Vec<Argument>,
}

/// Work for a device's queue. Its regions belong to that device; those of a transfer are not empty.
#[derive(Clone)]
pub(crate) enum Command {
    Launch(Launch),
    /// The regions have one size and do not overlap. At most one is pinned.
    Copy {
        from: Region,
        to: Region,
    },
    /// The region starts and ends at a multiple of four bytes.
    Fill {
        to: Region,
        word: u32,
    },
    CopyToImage {
        from: Region,
        to: RawImage,
    },
    CopyFromImage {
        from: RawImage,
        to: Region,
    },
}

impl Command {
    pub fn uses_mapped_buffer(&self) -> bool {
        match self {
            Self::Launch(Launch { extent, arguments, .. }) => {
                let mut members = arguments.iter().flat_map(Argument::members);
                matches!(extent, Extent::Indirect { counts, .. } if counts.is_mapped())
                    || members.any(|it| matches!(it, Argument::Buffer(it) if it.is_mapped()))
            }
            Self::Copy { from, to } => from.is_mapped() || to.is_mapped(),
            Self::Fill { to: region, .. }
            | Self::CopyToImage { from: region, .. }
            | Self::CopyFromImage { to: region, .. } => region.is_mapped(),
        }
    }
}

/// A point in a queue's work.
pub(crate) trait Fence: Send + Sync {
    fn is_reached(&self) -> Result<bool>;

    fn wait(&self) -> Result<()>;
}

/// Stops a measurement on the device's clock, and waits for its result.
pub(crate) type Timer<'a> = Box<dyn FnOnce() -> Result<Duration> + 'a>;

/// An open device with one in-order queue, which keeps what it uses alive.
pub(crate) trait Backend: Any + Send + Sync {
    /// Allocates `size` bytes, a multiple of four and not zero, with any contents.
    fn allocate(&self, size: usize, align: usize, place: Place) -> Result<Memory>;

    /// Makes an image with any contents. A linear one is a view of `texels`.
    fn create_image(&self, layout: &ImageLayout, texels: Option<&Region>) -> Result<Handle>;

    /// Builds each entry point of `kernel`, in order.
    fn load(&self, kernel: &Kernel, constants: &[Constant]) -> Result<Vec<Handle>>;

    fn submit(&self, command: Command) -> Result<()>;

    /// Writes `bytes` in the queue's order, or answers `false` if staging them would be better.
    fn write(&self, to: &Region, bytes: &[u8]) -> Result<bool>;

    /// Reads `bytes` in the queue's order, or answers `false` if staging them would be better.
    fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<bool>;

    /// Waits for the queue and shows a region that is not empty to the host, if that is possible.
    fn map(&self, _region: &Region) -> Result<Option<NonNull<u8>>> {
        Ok(None)
    }

    /// Undoes a successful [`map`](Self::map).
    fn unmap(&self, _region: &Region, _pointer: NonNull<u8>) -> Result<()> {
        Ok(())
    }

    /// Starts all submitted work.
    fn flush(&self) -> Result<()>;

    /// Starts all submitted work, and marks its end.
    fn fence(&self) -> Result<Box<dyn Fence>>;

    /// Waits for all submitted work.
    fn finish(&self) -> Result<()>;

    fn start_timer(&self) -> Result<Timer<'_>>;

    /// Whether [`copy_aside`](Self::copy_aside) runs beside the queue.
    fn has_copy_engine(&self) -> bool {
        false
    }

    /// Copies to pinned memory after all submitted work. Later work must touch neither region
    /// until the fence is reached, since it need not wait for the copy.
    fn copy_aside(&self, from: Region, to: Region) -> Result<Box<dyn Fence>> {
        self.submit(Command::Copy { from, to })?;
        self.fence()
    }

    /// Does whatever makes replaying `commands` cheaper than submitting them.
    fn prepare(&self, _commands: &[Command]) -> Result<Handle> {
        Ok(Box::new(()))
    }

    fn replay(&self, commands: &[Command], _prepared: &Handle) -> Result<()> {
        commands.iter().try_for_each(|command| self.submit(command.clone()))
    }
}
