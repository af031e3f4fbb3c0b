//! Turning commands into Vulkan's.

use super::encoder::Encoder;
use super::hazards::{Stage, Touch};
use super::image::{self, Texture};
use super::memory::buffer;
use crate::compute::backend::{Command, Region, Result};
use ash::vk::{self, Handle};
use std::sync::Arc;
use std::sync::atomic::Ordering;

impl Encoder {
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
                let (texture, copy) = (to.image.handle::<Texture>(), image::buffer_copy(to, from));
                self.order(
                    Stage::TRANSFER,
                    [Touch::region(from, false), Touch::image(&to.image, true)],
                );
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
                    (from.image.handle::<Texture>(), image::buffer_copy(from, to));
                self.order(
                    Stage::TRANSFER,
                    [Touch::image(&from.image, false), Touch::region(to, true)],
                );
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
            Command::CopyImage { from, to } => {
                self.order(
                    Stage::TRANSFER,
                    [Touch::image(&from.image, false), Touch::image(&to.image, true)],
                );
                let [source, target] = [from, to].map(|it| it.image.handle::<Texture>().image);
                let copy = [image::image_copy(from, to)];
                // SAFETY: see above.
                unsafe {
                    self.context.cmd_copy_image(self.raw, source, general, target, general, &copy)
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
            .subresource_range(texture.whole);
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
