//! Memory, cut from large blocks: drivers allocate slowly, and may allow only 4,096 allocations.

use super::hardware::Hardware;
use super::status::Status;
use crate::compute::backend::{DeviceKind, Error, Result};
use ash::vk;
use std::collections::BTreeMap;
use std::ops::Range;

/// The size of a block. Anything over half of it gets a block of its own.
const BLOCK: u64 = 64 << 20;
/// The same for memory that the host sees, which is slow to pin or scarce.
const HOST_BLOCK: u64 = 4 << 20;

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

/// A range of a block.
pub(super) struct Piece {
    pub memory: vk::DeviceMemory,
    pub range: Range<u64>,
    pub address: Option<usize>,
}

impl Heap {
    pub fn take(
        &mut self,
        device: &ash::Device,
        hardware: &Hardware,
        needs: vk::MemoryRequirements,
        purpose: Use,
    ) -> Result<Piece> {
        let (memory, limits) = (&hardware.memory, &hardware.properties.limits);
        let cut = |block: &mut Block| {
            let range = block.cut(needs)?;
            let address = block.address.map(|base| base + range.start as usize);
            Some(Piece { memory: block.memory, range, address })
        };
        for index in memory_types(memory, hardware.info.kind, needs.memory_type_bits, purpose) {
            let kind = (purpose, index);
            if let Some(piece) = self.blocks.iter_mut().filter(|it| it.kind == kind).find_map(cut) {
                return Ok(piece);
            }
            let heap = memory.memory_heaps[memory.memory_types[index as usize].heap_index as usize];
            let shared = (needs.size <= purpose.block_size() / 2).then_some(purpose.block_size());
            let may_allocate = self.blocks.len() < limits.max_memory_allocation_count as usize;
            let sizes = shared.into_iter().chain([needs.size]);
            for size in sizes.filter(|&size| may_allocate && size <= heap.size) {
                match Block::new(device, kind, size) {
                    Err(Error::OutOfMemory) => {}
                    block => return cut(self.blocks.push_mut(block?)).ok_or(Error::OutOfMemory),
                }
            }
        }
        Err(Error::OutOfMemory)
    }

    /// # Safety
    /// Nothing may be bound to `piece` any more.
    pub unsafe fn give_back(&mut self, device: &ash::Device, piece: &Piece) {
        let blocks = &mut self.blocks;
        let Some(index) = blocks.iter().position(|it| it.memory == piece.memory) else { return };
        blocks[index].release(piece.range.clone());
        // One empty block of a kind is kept, so that a buffer made in a loop costs no allocation.
        let block = &blocks[index];
        let empty = blocks.iter().filter(|it| it.kind == block.kind && it.is_empty()).count();
        if block.is_empty() && (empty > 1 || block.size != block.kind.0.block_size()) {
            // SAFETY: this was its last piece.
            unsafe { device.free_memory(blocks.swap_remove(index).memory, None) };
        }
    }

    /// # Safety
    /// No piece may be left.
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

/// The types of memory that will do, best first.
fn memory_types(
    memory: &vk::PhysicalDeviceMemoryProperties,
    kind: DeviceKind,
    allowed: u32,
    purpose: Use,
) -> Vec<u32> {
    use vk::MemoryPropertyFlags as Is;
    let mapped = Is::HOST_VISIBLE | Is::HOST_COHERENT;
    let (required, preferred) = match purpose {
        Use::Pinned => (mapped, Is::HOST_CACHED),
        Use::Constants => (mapped, Is::DEVICE_LOCAL),
        // An integrated GPU's own memory is only a small part of the same RAM.
        _ if kind == DeviceKind::IntegratedGpu => (Is::empty(), Is::DEVICE_LOCAL),
        _ => (Is::DEVICE_LOCAL, Is::empty()),
    };
    let flags = |index: u32| memory.memory_types[index as usize].property_flags;
    let mut types: Vec<_> = (0..memory.memory_type_count)
        .filter(|&index| allowed >> index & 1 == 1)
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
            let mut block = Self { memory, kind, size, address, free: BTreeMap::new() };
            block.release(0..size);
            Ok(block)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_integrated_gpu_goes_on_into_the_hosts_memory() {
        let mut memory = vk::PhysicalDeviceMemoryProperties::default();
        memory.memory_types[0].property_flags = vk::MemoryPropertyFlags::HOST_VISIBLE;
        memory.memory_types[1].property_flags = vk::MemoryPropertyFlags::DEVICE_LOCAL;
        memory.memory_type_count = 2;
        let types = |kind| memory_types(&memory, kind, 0b11, Use::Buffer);
        assert_eq!(types(DeviceKind::IntegratedGpu), [1, 0]);
        assert_eq!(types(DeviceKind::DiscreteGpu), [1]);
    }
}
