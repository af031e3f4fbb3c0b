//! Times on the queue's clock.

use super::context::Owned;
use super::encoder::Encoder;
use super::status::Status;
use crate::compute::backend::{Result, lock};
use ash::vk;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// The queries of a pool. Each is used once.
const QUERIES: u32 = 256;

/// Hands out the queries of one queue.
#[derive(Default)]
pub(super) struct Clock {
    last: Mutex<Option<Stamp>>,
}

/// The time at which the work before it ended. Later work does not wait for it.
#[derive(Clone)]
pub(super) struct Stamp {
    pool: Arc<Owned<vk::QueryPool>>,
    index: u32,
}

impl Clock {
    pub fn stamp(&self, encoder: &mut Encoder) -> Result<Stamp> {
        let context = &encoder.context;
        if context.family().timestamp_valid_bits == 0 {
            return Err(context.hardware.lacks("its queue has no clock"));
        }
        let mut last = lock(&self.last);
        let stamp = match last.take() {
            Some(Stamp { pool, index }) if index + 1 < QUERIES => Stamp { pool, index: index + 1 },
            _ => {
                let info = vk::QueryPoolCreateInfo::default()
                    .query_type(vk::QueryType::TIMESTAMP)
                    .query_count(QUERIES);
                // SAFETY: the description is complete, the buffer is recording, and holds the pool.
                unsafe {
                    let pool = Owned::new(
                        context,
                        "vkCreateQueryPool",
                        context.create_query_pool(&info, None),
                    )?;
                    context.cmd_reset_query_pool(encoder.raw, *pool, 0, QUERIES);
                    Stamp { pool: Arc::new(pool), index: 0 }
                }
            }
        };
        let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
        // SAFETY: the buffer is recording and holds the pool, whose query was reset and is unused.
        unsafe { context.cmd_write_timestamp(encoder.raw, stage, **stamp.pool, stamp.index) };
        encoder.hold(stamp.pool.clone());
        Ok(last.insert(stamp).clone())
    }
}

impl Stamp {
    /// The time from this to a later stamp. Both must have been submitted.
    pub fn until(&self, end: &Self) -> Result<Range<Duration>> {
        let context = &self.pool.context;
        let mask = u64::MAX >> (64 - context.family().timestamp_valid_bits);
        let period = f64::from(context.limits().timestamp_period);
        // A float would round a clock that counts from 1970, so the period has 20 binary places.
        let period = (period * f64::from(1 << 20)) as u128;
        let time =
            |ticks: u64| Duration::from_nanos(((u128::from(ticks & mask) * period) >> 20) as u64);
        let (start, end) = (self.ticks()?, end.ticks()?);
        Ok(time(start)..time(start) + time(end.wrapping_sub(start)))
    }

    fn ticks(&self) -> Result<u64> {
        let (mut ticks, flags) =
            ([0u64], vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT);
        // SAFETY: the query was submitted, and is never reset again.
        unsafe {
            self.pool.context.get_query_pool_results(**self.pool, self.index, &mut ticks, flags)
        }
        .of("vkGetQueryPoolResults")?;
        Ok(ticks[0])
    }
}
