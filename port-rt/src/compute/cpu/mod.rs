//! The CPU device: kernels that were compiled into the program, run on all cores.
//!
//! Its queue is a lock. Each command has ended by the time that submitting it returns.

mod checks;
mod image;
mod memory;
mod pace;
pub(crate) mod printf;
mod program;
mod resources;
mod table;

use super::backend::pool::copy_on_all_cores;
use super::backend::{
    Adapter, Api, Backend, Command, Constant, DeviceKind, Extent, Fence, Format, Handle,
    ImageLayout, Info, Kernel, Launch, Limits, Memory, Place, Region, Result, Shape, Timer,
    downcast, lock,
};
use memory::{Block, pointer};
use program::{Function, MAX_GROUP, MAX_LOCAL_MEMORY, NAME};
use std::ptr::NonNull;
use std::sync::Mutex;
use std::time::Instant;

const EXTENSIONS: [&str; 12] = [
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_subgroups",
];

pub(super) struct Host {
    info: Info,
    /// Whether it looks for a kernel's mistakes.
    is_checked: bool,
}

impl Host {
    pub fn new(is_checked: bool) -> Self {
        let name = if is_checked { format!("{NAME}, checked") } else { NAME.to_owned() };
        let memory = memory::installed().unwrap_or(isize::MAX as u64);
        let info = Info {
            identity: format!("{name} {}", program::identity()),
            name,
            api: Api::Cpu,
            kind: DeviceKind::Cpu,
            limits: Limits {
                group_threads: MAX_GROUP,
                group_size: [MAX_GROUP; 3],
                local_memory: MAX_LOCAL_MEMORY,
                wave_size: Some(program::wave_sizes()),
                memory,
                // The system may promise more than it has, and end the process that uses it.
                buffer_size: memory.min(isize::MAX as u64),
            },
            extensions: EXTENSIONS.map(String::from).into(),
            buffer_alignment: 1,
            uniform_alignment: 1,
            shares_memory: true,
        };
        Self { info, is_checked }
    }

    pub fn queue(&self) -> Box<dyn Backend> {
        Box::new(Queue { turn: Mutex::new(()), is_checked: self.is_checked })
    }
}

impl Adapter for Host {
    fn info(&self) -> &Info {
        &self.info
    }

    fn check(&self, kernel: &Kernel) -> Result<()> {
        program::find(kernel, self.is_checked).map(drop)
    }

    fn open(&self) -> Result<Box<dyn Backend>> {
        Ok(self.queue())
    }
}

struct Queue {
    /// Whoever holds it may touch all of the device's memory that is not mapped.
    turn: Mutex<()>,
    is_checked: bool,
}

impl Backend for Queue {
    fn allocate(&self, size: usize, align: usize, place: Place) -> Result<Memory> {
        let block = Block::new(size, align)?;
        let address = (place != Place::Device).then(|| block.start().expose_provenance());
        Ok(Memory { handle: Box::new(block), address })
    }

    fn create_image(&self, layout: &ImageLayout, texels: Option<&Region>) -> Result<Handle> {
        Ok(Box::new(image::Image::new(layout, texels)?))
    }

    fn can_filter(&self, format: Format) -> bool {
        !format.is_integer()
    }

    fn load(&self, kernel: &Kernel, constants: &[Constant]) -> Result<Vec<Handle>> {
        Ok(program::load(kernel, constants, self.is_checked)?
            .into_iter()
            .map(|function| Box::new(function) as _)
            .collect())
    }

    fn submit(&self, command: Command) -> Result<()> {
        let _turn = lock(&self.turn);
        match &command {
            Command::Launch(launch) => return run(launch, self.is_checked),
            // SAFETY: the regions are alive, of one size and disjoint, and the lock is held.
            Command::Copy { from, to } => unsafe {
                copy_on_all_cores(pointer(from), pointer(to), to.size)
            },
            // SAFETY: the region is alive and made of whole words, and the lock is held.
            Command::Fill { to, word } => unsafe { memory::fill(to, *word) },
            Command::CopyToImage { from, to } => {
                let (size, rows) = image::rows(to);
                // SAFETY: the region has the patch's texels, both are alive, and the lock is held.
                unsafe { copy_rows(packed(from, size), rows, size) }
            }
            Command::CopyFromImage { from, to } => {
                let (size, rows) = image::rows(from);
                // SAFETY: as above.
                unsafe { copy_rows(rows, packed(to, size), size) }
            }
            Command::CopyImage { from, to } => {
                let ((size, from), (_, to)) = (image::rows(from), image::rows(to));
                // SAFETY: the patches are alike and alive, and the lock is held.
                unsafe { copy_rows(from, to, size) }
            }
        }
        Ok(())
    }

    fn write(&self, to: &Region, bytes: &[u8]) -> Result<bool> {
        let _turn = lock(&self.turn);
        // SAFETY: the region is as long as `bytes`, which is not part of it, and the lock is held.
        unsafe { copy_on_all_cores(bytes.as_ptr(), pointer(to), bytes.len()) };
        Ok(true)
    }

    fn read(&self, from: &Region, bytes: &mut [u8]) -> Result<bool> {
        let _turn = lock(&self.turn);
        // SAFETY: as in `write`.
        unsafe { copy_on_all_cores(pointer(from), bytes.as_mut_ptr(), bytes.len()) };
        Ok(true)
    }

    fn map(&self, region: &Region) -> Result<Option<NonNull<u8>>> {
        self.finish().map(|()| NonNull::new(pointer(region)))
    }

    fn flush(&self) -> Result<()> {
        Ok(())
    }

    fn fence(&self) -> Result<Box<dyn Fence>> {
        self.finish().map(|()| Box::new(Reached) as _)
    }

    fn finish(&self) -> Result<()> {
        drop(lock(&self.turn));
        Ok(())
    }

    fn start_timer(&self) -> Result<Timer<'_>> {
        let start = Instant::now();
        Ok(Box::new(move || Ok(start.elapsed())))
    }
}

fn run(Launch { pipeline, extent, arguments }: &Launch, watches: bool) -> Result<()> {
    let shape = match extent {
        Extent::Direct(shape) => Some(*shape),
        Extent::Indirect { counts, group } => {
            // SAFETY: the region is alive and holds three words, and the queue's lock is held.
            let counts = unsafe { pointer(counts).cast::<[u32; 3]>().read_unaligned() };
            Shape::of_groups(counts, *group)
        }
    };
    let function = downcast::<Function>(&pipeline.handle);
    shape.map_or(Ok(()), |shape| function.run(&pipeline.entry, shape, arguments, watches))
}

/// The rows of `size` bytes that a region holds end to end.
fn packed(region: &Region, size: usize) -> impl Iterator<Item = *mut u8> {
    (0..).map(move |row| pointer(region).wrapping_add(row * size))
}

/// # Safety
/// Each row that both give must be `size` bytes that nothing else uses.
unsafe fn copy_rows(
    from: impl Iterator<Item = *mut u8>,
    to: impl Iterator<Item = *mut u8>,
    size: usize,
) {
    // SAFETY: the caller vouches for the rows.
    from.zip(to).for_each(|(from, to)| unsafe { from.copy_to(to, size) });
}

struct Reached;

impl Fence for Reached {
    fn is_reached(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }
}
