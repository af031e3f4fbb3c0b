//! The device's clock, which wgpu reads at the start and the end of a pass.

use super::context::Context;
use super::memory;
use super::plan::{Plan, Step};
use crate::compute::backend::Result;
use std::ops::Range;
use std::time::Duration;

const QUERIES: u32 = 512;

/// Hands out pairs of queries.
#[derive(Default)]
pub(super) struct Clock {
    /// A set, and its first query that is free.
    open: Option<(wgpu::QuerySet, u32)>,
}

/// The start and the end of one pass.
pub(super) struct Span(wgpu::QuerySet, u32);

impl Clock {
    /// Starts a pass that is timed.
    pub fn start(&mut self, context: &Context, plan: &mut Plan) -> Result<Span> {
        let (set, first) = match self.open.take().filter(|(_, first)| *first < QUERIES) {
            Some(open) => open,
            None => {
                let wish = wgpu::QuerySetDescriptor {
                    label: None,
                    ty: wgpu::QueryType::Timestamp,
                    count: QUERIES,
                };
                (context.checked("create_query_set", |device| device.create_query_set(&wish))?, 0)
            }
        };
        plan.steps.push(Step::Pass(Some((set.clone(), first))));
        self.open = Some((set.clone(), first + 2));
        Ok(Span(set, first))
    }
}

impl Span {
    pub const SIZE: usize = 16;

    /// Has its two numbers written to a new buffer.
    pub fn resolve(self, context: &Context, plan: &mut Plan) -> Result<wgpu::Buffer> {
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let buffer = memory::create(context, Self::SIZE as u64, usage)?;
        let to = buffer.clone();
        plan.add(move |encoder| encoder.resolve_query_set(&self.0, self.1..self.1 + 2, &to, 0));
        Ok(buffer)
    }
}

pub(super) fn times(context: &Context, ticks: [u64; 2]) -> Range<Duration> {
    // In fixed point: a float would lose the nanoseconds of a clock that has run for long.
    let period = (f64::from(context.queue.get_timestamp_period()) * f64::from(1 << 24)) as u128;
    let [start, end] =
        ticks.map(|it| Duration::from_nanos(((u128::from(it) * period) >> 24) as u64));
    start..end
}
