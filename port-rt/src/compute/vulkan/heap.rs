//! Buffers, cut from large blocks: drivers allocate slowly, and may allow only 4,096 allocations.

use super::context::{Context, Owned, Status};
use crate::compute::error::{Error, Result};
use crate::compute::lock;
use crate::compute::region::Region;
use ash::vk;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// The size of a block. Anything over half of it gets a block of its own.
const BLOCK: u64 = 64 << 20;
/// The same for memory that the host sees, which is slow to pin or scarce.
const HOST_BLOCK: u64 = 4 << 20;
/// Buffers are padded to this, which keeps robust accesses and rounded-up ranges off a neighbour.
pub(super) const GRAIN: u64 = 256;

/// What memory is for. Each use has its own blocks, which also keeps buffers and images apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Buffer,
    Image,
    /// Staging, which the host also reads.
    Pinned,
    /// Arguments, which the host only writes.
    Constants,
}

#[derive(Default)]
pub(super) struct Heap {
    blocks: Vec<Block>,
}

struct Block {
    memory: vk::DeviceMemory,
    kind: (Use, u32),
    size: u64,
    address: Option<usize>,
    /// The end of each free range, by its start. No two touch.
    free: BTreeMap<u64, u64>,
}

/// A range of a block, which is free again when this is dropped.
pub(super) struct Lease {
    context: Arc<Context>,
    pub memory: vk::DeviceMemory,
    pub range: Range<u64>,
    pub address: Option<usize>,
}

impl Lease {
    pub fn new(
        context: &Arc<Context>,
        needs: vk::MemoryRequirements,
        purpose: Use,
    ) -> Result<Self> {
        let mut heap = lock(&context.heap);
        for index in memory_types(context, needs, purpose) {
            let kind = (purpose, index);
            let cut = |block: &mut Block| {
                let range = block.cut(needs)?;
                let address = block.address.map(|base| base + range.start as usize);
                Some(Self { context: context.clone(), memory: block.memory, range, address })
            };
            if let Some(lease) = heap.blocks.iter_mut().filter(|it| it.kind == kind).find_map(cut) {
                return Ok(lease);
            }
            let shared = (needs.size <= purpose.block_size() / 2).then_some(purpose.block_size());
            let may_allocate =
                heap.blocks.len() < context.limits().max_memory_allocation_count as usize;
            let sizes = shared.into_iter().chain([needs.size]);
            for size in sizes.filter(|&size| may_allocate && size <= heap_size(context, index)) {
                match Block::new(context, kind, size) {
                    Err(Error::OutOfMemory) => {}
                    block => return cut(heap.blocks.push_mut(block?)).ok_or(Error::OutOfMemory),
                }
            }
        }
        Err(Error::OutOfMemory)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let blocks = &mut lock(&self.context.heap).blocks;
        let Some(index) = blocks.iter().position(|it| it.memory == self.memory) else { return };
        blocks[index].release(self.range.clone());
        // One empty block of a kind is kept, so that a buffer made in a loop costs no allocation.
        let block = &blocks[index];
        let empty = blocks.iter().filter(|it| it.kind == block.kind && it.is_empty()).count();
        if block.is_empty() && (empty > 1 || block.size != block.kind.0.block_size()) {
            // SAFETY: nothing is bound to it any more.
            unsafe { self.context.free_memory(blocks.swap_remove(index).memory, None) };
        }
    }
}

impl Heap {
    /// # Safety
    /// No lease may be left.
    pub unsafe fn destroy(&mut self, device: &ash::Device) {
        // SAFETY: nothing is bound to the blocks.
        self.blocks.drain(..).for_each(|block| unsafe { device.free_memory(block.memory, None) });
    }
}

impl Use {
    fn is_mapped(self) -> bool {
        matches!(self, Self::Pinned | Self::Constants)
    }

    fn block_size(self) -> u64 {
        if self.is_mapped() { HOST_BLOCK } else { BLOCK }
    }
}

/// The bytes of the heap behind a type of memory, which no allocation may exceed.
fn heap_size(context: &Context, index: u32) -> u64 {
    let memory = &context.hardware.memory;
    memory.memory_heaps[memory.memory_types[index as usize].heap_index as usize].size
}

/// The types of memory that will do, best first.
fn memory_types(context: &Context, needs: vk::MemoryRequirements, purpose: Use) -> Vec<u32> {
    use vk::MemoryPropertyFlags as Is;
    let mapped = Is::HOST_VISIBLE | Is::HOST_COHERENT;
    let (required, preferred) = match purpose {
        Use::Buffer | Use::Image => (Is::DEVICE_LOCAL, Is::empty()),
        Use::Pinned => (mapped, Is::HOST_CACHED),
        Use::Constants => (mapped, Is::DEVICE_LOCAL),
    };
    let memory = &context.hardware.memory;
    let flags = |index: u32| memory.memory_types[index as usize].property_flags;
    let mut types: Vec<_> = (0..memory.memory_type_count)
        .filter(|&index| needs.memory_type_bits >> index & 1 == 1)
        .filter(|&index| flags(index).contains(required))
        .filter(|&index| !flags(index).intersects(Is::PROTECTED | Is::DEVICE_COHERENT_AMD))
        .collect();
    types.sort_by_key(|&index| !flags(index).contains(preferred));
    types
}

impl Block {
    fn new(device: &ash::Device, kind: (Use, u32), size: u64) -> Result<Self> {
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(kind.1);
        // SAFETY: the type is one of the device's. Memory is mapped only if its type allows it,
        // and freed only if nothing has seen it.
        unsafe {
            let memory = device.allocate_memory(&info, None).of("vkAllocateMemory")?;
            let map = || {
                device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).of("vkMapMemory")
            };
            let pointer = kind.0.is_mapped().then(map).transpose();
            let pointer = pointer.inspect_err(|_| device.free_memory(memory, None))?;
            let address = pointer.map(|it| it.expose_provenance());
            Ok(Self { memory, kind, size, address, free: [(0, size)].into() })
        }
    }

    fn cut(&mut self, needs: vk::MemoryRequirements) -> Option<Range<u64>> {
        let (gap, taken) = self.free.iter().find_map(|(&start, &end)| {
            let aligned = start.checked_next_multiple_of(needs.alignment)?;
            (needs.size <= end.checked_sub(aligned)?)
                .then(|| (start..end, aligned..aligned + needs.size))
        })?;
        self.free.remove(&gap.start);
        let rests = [(gap.start, taken.start), (taken.end, gap.end)];
        self.free.extend(rests.into_iter().filter(|(start, end)| start < end));
        Some(taken)
    }

    fn release(&mut self, range: Range<u64>) {
        let end = self.free.remove(&range.end).unwrap_or(range.end);
        match self.free.range_mut(..range.start).next_back() {
            Some((_, before)) if *before == range.start => *before = end,
            _ => _ = self.free.insert(range.start, end),
        }
    }

    fn is_empty(&self) -> bool {
        self.free.get(&0) == Some(&self.size)
    }
}

/// A buffer with its memory.
pub(super) struct Storage {
    pub buffer: vk::Buffer,
    owned: Option<(Owned<vk::Buffer>, Lease)>,
}

impl Storage {
    pub fn borrowed(buffer: vk::Buffer) -> Self {
        Self { buffer, owned: None }
    }

    pub fn new(context: &Arc<Context>, size: usize, align: usize, purpose: Use) -> Result<Self> {
        use vk::BufferUsageFlags as As;
        let size = (size as u64).next_multiple_of(GRAIN);
        let copied = As::TRANSFER_SRC | As::TRANSFER_DST;
        let usage = match purpose {
            Use::Pinned => copied,
            Use::Constants => copied | As::UNIFORM_BUFFER,
            Use::Buffer | Use::Image => {
                let bound = As::STORAGE_BUFFER
                    | As::UNIFORM_BUFFER
                    | As::STORAGE_TEXEL_BUFFER
                    | As::UNIFORM_TEXEL_BUFFER;
                copied | bound | As::INDIRECT_BUFFER | As::VERTEX_BUFFER | As::INDEX_BUFFER
            }
        };
        let mut info = vk::BufferCreateInfo::default().size(size).usage(usage);
        if context.families.len() > 1 {
            info = info
                .sharing_mode(vk::SharingMode::CONCURRENT)
                .queue_family_indices(&context.families);
        }
        // SAFETY: the description is complete, and the memory meets the buffer's requirements.
        unsafe {
            let buffer = Owned::new(context, "vkCreateBuffer", context.create_buffer(&info, None))?;
            let needs = context.get_buffer_memory_requirements(*buffer);
            let lease =
                Lease::new(context, needs.alignment(needs.alignment.max(align as u64)), purpose)?;
            context
                .bind_buffer_memory(*buffer, lease.memory, lease.range.start)
                .of("vkBindBufferMemory")?;
            Ok(Self { buffer: *buffer, owned: Some((buffer, lease)) })
        }
    }

    pub fn address(&self) -> Option<usize> {
        self.owned.as_ref()?.1.address
    }
}

/// The buffer that holds a region of a Vulkan device.
pub(super) fn buffer(region: &Region) -> vk::Buffer {
    region.memory::<Storage>().buffer
}
