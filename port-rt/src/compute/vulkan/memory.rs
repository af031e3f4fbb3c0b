//! Buffers, and the memory that they and images hold.

use super::context::{Context, Owned};
use super::hardware::GRAIN;
use super::heap::{Piece, Use};
use super::status::Status;
use crate::compute::backend::{Region, Result, lock};
use ash::vk;
use std::sync::Arc;

/// A piece of the heap, which is free again when this is dropped.
pub(super) struct Lease {
    context: Arc<Context>,
    pub piece: Piece,
}

impl Lease {
    pub fn new(
        context: &Arc<Context>,
        needs: vk::MemoryRequirements,
        purpose: Use,
    ) -> Result<Self> {
        let piece = lock(&context.heap).take(context, &context.hardware, needs, purpose)?;
        Ok(Self { context: context.clone(), piece })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // SAFETY: whatever holds a lease destroys the object that is bound to it first.
        unsafe { lock(&self.context.heap).give_back(&self.context, &self.piece) };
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
                .bind_buffer_memory(*buffer, lease.piece.memory, lease.piece.range.start)
                .of("vkBindBufferMemory")?;
            Ok(Self { buffer: *buffer, owned: Some((buffer, lease)) })
        }
    }

    pub fn address(&self) -> Option<usize> {
        self.owned.as_ref()?.1.piece.address
    }
}

/// The buffer that holds a region of a Vulkan device.
pub(super) fn buffer(region: &Region) -> vk::Buffer {
    region.memory::<Storage>().buffer
}
