//! What Vulkan, OpenCL and the CPU device each provide.

use super::command::{Command, Launch};
use super::error::Result;
use super::format::Format;
use super::handle::Handle;
use super::image::ImageLayout;
use super::info::Info;
use super::kernel::{Constant, Kernel};
use super::region::{Memory, Place, Region};
use std::any::Any;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// A device that is not open yet.
pub(crate) trait Adapter {
    fn info(&self) -> &Info;

    /// Fails with the reason why `kernel` would not load, as far as that shows without building it.
    fn check(&self, kernel: &Kernel) -> Result<()>;

    fn open(&self) -> Result<Box<dyn Backend>>;
}

/// A point in a queue's work.
pub(crate) trait Fence: Send + Sync {
    fn is_reached(&self) -> Result<bool>;

    fn wait(&self) -> Result<()>;
}

/// Stops a measurement on the device's clock, and waits for its result.
pub(crate) type Timer<'a> = Box<dyn FnOnce() -> Result<Duration> + 'a>;

/// When a launch that has ended ran, on the device's clock.
pub(crate) type Stopwatch = Box<dyn FnOnce() -> Result<Range<Duration>>>;

/// An open device with one in-order queue, which keeps what it uses alive.
pub(crate) trait Backend: Any + Send + Sync {
    /// Allocates `size` bytes, a multiple of four and not zero, with any contents.
    fn allocate(&self, size: usize, align: usize, place: Place) -> Result<Memory>;

    /// Makes an image with any contents. A linear one is a view of `texels`.
    fn create_image(&self, layout: &ImageLayout, texels: Option<&Region>) -> Result<Handle>;

    /// Whether a linear sampler can read images of `format`.
    fn can_filter(&self, _format: Format) -> bool {
        false
    }

    /// The most groups of one dispatch, if it runs SPIR-V and reads indirect grids by itself.
    fn most_groups(&self) -> Option<[u32; 3]> {
        None
    }

    /// Fails if `kernel` would not load, for a reason that only building it shows.
    fn probe(&self, _kernel: &Kernel) -> Result<()> {
        Ok(())
    }

    /// Builds each entry point of `kernel`, in order.
    fn load(&self, kernel: &Kernel, constants: &[Constant]) -> Result<Vec<Handle>>;

    fn submit(&self, command: Command) -> Result<()>;

    /// Submits a launch and times it. The default suits a device that runs it at once.
    fn submit_timed(&self, launch: Launch) -> Result<Stopwatch> {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        let start = EPOCH.elapsed();
        self.submit(Command::Launch(launch))?;
        let end = EPOCH.elapsed();
        Ok(Box::new(move || Ok(start..end)))
    }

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
