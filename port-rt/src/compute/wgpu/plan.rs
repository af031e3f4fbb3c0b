//! Work that is ready for any command encoder, with the constants that it reads.

use super::context::Context;
use super::memory::Storage;
use crate::compute::backend::Result;
use std::sync::Arc;

/// The bytes of constants that share a buffer.
const PAGE: usize = 64 << 10;

pub(super) enum Step {
    Dispatch(Dispatch),
    /// It runs outside a compute pass.
    Other(Box<dyn Fn(&mut wgpu::CommandEncoder) + Send + Sync>),
    /// The dispatches up to the next such step have a pass of their own, which writes the clock to
    /// this query and the next.
    Pass(Option<(wgpu::QuerySet, u32)>),
}

pub(super) struct Dispatch {
    pub pipeline: wgpu::ComputePipeline,
    pub group: wgpu::BindGroup,
    pub offsets: Vec<u32>,
    pub counts: Counts,
}

pub(super) enum Counts {
    Direct([u32; 3]),
    Indirect(wgpu::Buffer, u64),
}

#[derive(Default)]
pub(super) struct Plan {
    pub steps: Vec<Step>,
    /// The last is the one in use.
    pages: Vec<Page>,
}

struct Page {
    storage: Storage,
    bytes: Vec<u8>,
    /// Where the last blocks start. An equal one shares its place.
    recent: Vec<usize>,
    /// What the buffer holds, and so needs no sending again.
    sent: Vec<u8>,
}

impl Plan {
    pub fn add(&mut self, step: impl Fn(&mut wgpu::CommandEncoder) + Send + Sync + 'static) {
        self.steps.push(Step::Other(Box::new(step)));
    }

    /// Where a block of constants lies.
    pub fn constants(&mut self, context: &Arc<Context>, block: &[u8]) -> Result<(&Storage, u32)> {
        const REMEMBERED: usize = 8;
        let end = |page: &Page| page.bytes.len().next_multiple_of(context.info.uniform_alignment);
        if self.pages.last().is_none_or(|page| end(page) + block.len() > PAGE) {
            let storage = Storage::new(context, block.len().max(PAGE) as u64)?;
            self.pages.push(Page { storage, bytes: vec![], recent: vec![], sent: vec![] });
        }
        let last = self.pages.len() - 1;
        let page = &mut self.pages[last];
        let mut recent = page.recent.iter().rev().take(REMEMBERED).copied();
        let offset =
            recent.find(|&start| page.bytes[start..].starts_with(block)).unwrap_or_else(|| {
                page.bytes.resize(end(page), 0);
                let start = *page.recent.push_mut(page.bytes.len());
                page.bytes.extend_from_slice(block);
                start
            });
        Ok((&page.storage, offset as u32))
    }

    /// Has the constants arrive before whatever is submitted next.
    pub fn send_constants(&mut self, queue: &wgpu::Queue) {
        for page in self.pages.iter_mut().filter(|page| !page.sent.starts_with(&page.bytes)) {
            queue.write_buffer(&page.storage.buffer, 0, &page.bytes);
            page.sent.clone_from(&page.bytes);
        }
    }

    /// Starts again once it has been submitted. The queue orders the next constants after it.
    pub fn clear(&mut self) {
        self.steps.clear();
        self.pages.truncate(1);
        if let Some(page) = self.pages.first_mut() {
            page.bytes.clear();
            page.recent.clear();
        }
    }

    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        for run in self
            .steps
            .chunk_by(|a, b| !matches!(a, Step::Other(_)) && matches!(b, Step::Dispatch(_)))
        {
            let timestamp_writes = match run {
                [Step::Other(step)] => {
                    step(encoder);
                    continue;
                }
                [Step::Pass(None)] => continue,
                [Step::Pass(Some((query_set, first))), ..] => {
                    Some(wgpu::ComputePassTimestampWrites {
                        query_set,
                        beginning_of_pass_write_index: Some(*first),
                        end_of_pass_write_index: Some(first + 1),
                    })
                }
                _ => None,
            };
            let wish = wgpu::ComputePassDescriptor { label: Some("Port"), timestamp_writes };
            dispatch(&mut encoder.begin_compute_pass(&wish), run);
        }
    }
}

fn dispatch(pass: &mut wgpu::ComputePass<'_>, steps: &[Step]) {
    let mut last: Option<&Dispatch> = None;
    for step in steps {
        let Step::Dispatch(next) = step else { continue };
        if last.is_none_or(|last| last.pipeline != next.pipeline) {
            pass.set_pipeline(&next.pipeline);
        }
        if last.is_none_or(|last| last.group != next.group || last.offsets != next.offsets) {
            pass.set_bind_group(0, &next.group, &next.offsets);
        }
        match next.counts {
            Counts::Direct([x, y, z]) => pass.dispatch_workgroups(x, y, z),
            Counts::Indirect(ref buffer, offset) => {
                pass.dispatch_workgroups_indirect(buffer, offset)
            }
        }
        last = Some(next);
    }
}
