//! Descriptor sets and constant data, which live as long as the commands that use them.

use super::context::{Context, Owned};
use super::heap::Use;
use super::memory::Storage;
use super::pipeline::Set;
use super::status::Status;
use crate::compute::backend::Result;
use ash::vk::{self, DescriptorType as Type, Handle};
use std::collections::HashMap;
use std::sync::Arc;

const POOL_SETS: u32 = 256;
const POOL_DESCRIPTORS: u32 = 1024;
const PAGE: usize = 128 << 10;

/// A range of a buffer, or a view or a sampler with no range.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Descriptor {
    pub handle: u64,
    pub offset: u64,
    pub range: u64,
}

impl Descriptor {
    pub fn of(object: impl Handle) -> Self {
        Self { handle: object.as_raw(), offset: 0, range: 0 }
    }
}

/// Descriptor sets, one for each distinct content.
#[derive(Default)]
pub(super) struct Sets {
    /// The last is the one in use.
    pools: Vec<Pool>,
    /// By layout and descriptors. No handle can be reused while commands hold its owner.
    known: HashMap<Vec<Descriptor>, vk::DescriptorSet>,
}

struct Pool {
    raw: Owned<vk::DescriptorPool>,
    sets_left: u32,
    /// Of each type.
    descriptors_left: u32,
}

impl Sets {
    /// A set that holds `key`: the layout of `set`, then its descriptors in order.
    pub fn get(
        &mut self,
        context: &Arc<Context>,
        set: &Set,
        key: &[Descriptor],
    ) -> Result<vk::DescriptorSet> {
        if let Some(known) = self.known.get(key) {
            return Ok(*known);
        }
        let needed = key.len() as u32 - 1;
        let pool = match self.pools.last_mut() {
            Some(pool) if pool.sets_left > 0 && pool.descriptors_left >= needed => pool,
            _ => self.pools.push_mut(Pool::new(context, needed.max(POOL_DESCRIPTORS))?),
        };
        (pool.sets_left, pool.descriptors_left) =
            (pool.sets_left - 1, pool.descriptors_left - needed);
        let layouts = [*set.layout];
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(*pool.raw)
            .set_layouts(&layouts);
        // SAFETY: the pool has room, and only this thread uses it.
        let raw =
            unsafe { context.allocate_descriptor_sets(&info) }.of("vkAllocateDescriptorSets")?[0];

        let places = set
            .bindings
            .iter()
            .flat_map(|binding| (0..binding.count).map(move |element| (binding, element)));
        for ((binding, element), &Descriptor { handle, offset, range }) in places.zip(&key[1..]) {
            let buffer =
                [vk::DescriptorBufferInfo { buffer: Handle::from_raw(handle), offset, range }];
            let image = [vk::DescriptorImageInfo::default()
                .image_view(Handle::from_raw(handle))
                .image_layout(vk::ImageLayout::GENERAL)];
            let sampler = [vk::DescriptorImageInfo::default().sampler(Handle::from_raw(handle))];
            let texels = [vk::BufferView::from_raw(handle)];
            let write = vk::WriteDescriptorSet::default()
                .dst_set(raw)
                .dst_binding(binding.number)
                .dst_array_element(element)
                .descriptor_type(binding.ty);
            let write = match binding.ty {
                Type::STORAGE_BUFFER | Type::UNIFORM_BUFFER => write.buffer_info(&buffer),
                Type::STORAGE_IMAGE | Type::SAMPLED_IMAGE => write.image_info(&image),
                Type::SAMPLER => write.image_info(&sampler),
                _ => write.texel_buffer_view(&texels),
            };
            // SAFETY: the set is new, and each handle is alive and of its binding's type.
            unsafe { context.update_descriptor_sets(&[write], &[]) };
        }
        self.known.insert(key.to_vec(), raw);
        Ok(raw)
    }

    /// # Safety
    /// No work may use the sets any more.
    pub unsafe fn reset(&mut self, context: &Context) -> Result<()> {
        self.known.clear();
        self.pools.truncate(1);
        if let Some(pool) = self.pools.first_mut().filter(|pool| pool.sets_left < POOL_SETS) {
            (pool.sets_left, pool.descriptors_left) = (POOL_SETS, POOL_DESCRIPTORS);
            // SAFETY: the caller vouches for it.
            unsafe { context.reset_descriptor_pool(*pool.raw, Default::default()) }
                .of("vkResetDescriptorPool")?;
        }
        Ok(())
    }
}

impl Pool {
    fn new(context: &Arc<Context>, descriptor_count: u32) -> Result<Self> {
        let types = [
            Type::STORAGE_BUFFER,
            Type::UNIFORM_BUFFER,
            Type::STORAGE_IMAGE,
            Type::SAMPLED_IMAGE,
            Type::SAMPLER,
            Type::STORAGE_TEXEL_BUFFER,
            Type::UNIFORM_TEXEL_BUFFER,
        ];
        let sizes = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count });
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(POOL_SETS).pool_sizes(&sizes);
        // SAFETY: the description is complete.
        let raw = unsafe { context.create_descriptor_pool(&info, None) };
        Ok(Self {
            raw: Owned::new(context, "vkCreateDescriptorPool", raw)?,
            sets_left: POOL_SETS,
            descriptors_left: descriptor_count,
        })
    }
}

/// Bytes that the host writes for commands to read.
#[derive(Default)]
pub(super) struct Constants {
    /// Each with its size. The last is the one in use.
    pages: Vec<(Storage, usize)>,
    used: usize,
    /// Equal blocks share their place, and so their descriptor set.
    blocks: HashMap<Vec<u8>, Descriptor>,
}

impl Constants {
    pub fn block(&mut self, context: &Arc<Context>, bytes: &[u8]) -> Result<Descriptor> {
        if let Some(known) = self.blocks.get(bytes) {
            return Ok(*known);
        }
        let place = self.push(context, bytes)?;
        self.blocks.insert(bytes.to_vec(), place);
        Ok(place)
    }

    pub fn push(&mut self, context: &Arc<Context>, bytes: &[u8]) -> Result<Descriptor> {
        let mut offset = self.used.next_multiple_of(context.hardware.info.uniform_alignment);
        let (page, _) = match self.pages.last() {
            Some(page) if offset + bytes.len() <= page.1 => page,
            _ => {
                let size = bytes.len().max(PAGE);
                offset = 0;
                self.pages.push_mut((Storage::new(context, size, 1, Use::Constants)?, size))
            }
        };
        let address = page.address().expect("constants are mapped") + offset;
        // SAFETY: the page has room, and no command refers to this part of it yet.
        unsafe {
            bytes
                .as_ptr()
                .copy_to_nonoverlapping(std::ptr::with_exposed_provenance_mut(address), bytes.len())
        };
        self.used = offset + bytes.len();
        Ok(Descriptor {
            handle: page.buffer.as_raw(),
            offset: offset as u64,
            range: bytes.len() as u64,
        })
    }

    /// # Safety
    /// No work may read the bytes any more.
    pub unsafe fn reset(&mut self) {
        self.pages.truncate(1);
        self.blocks.clear();
        self.used = 0;
    }
}
