//! Keeps each submission far shorter than a driver's watchdog allows, which may be 2 seconds.
//!
//! Each batch that ends bounds the time of its entry points, as if any one of them had taken all
//! of it. A batch is full once those bounds add up to the budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

/// The seconds that a batch may be expected to take.
const BUDGET: f32 = 0.2;
/// The seconds that a launch counts as until one of its entry point has ended.
const UNKNOWN: f32 = BUDGET / 4.0;

/// The most seconds that a unit of an entry point's work last took, as an `f32`; zero if unknown.
#[derive(Default)]
pub(super) struct Speed(AtomicU32);

/// The launches of a batch.
#[derive(Default)]
pub(super) struct Load {
    shares: Vec<Share>,
}

#[derive(Clone)]
struct Share {
    speed: Arc<Speed>,
    launches: f32,
    units: f32,
}

impl Load {
    /// Adds a launch of so many units of work.
    pub fn add(&mut self, speed: &Arc<Speed>, units: usize) {
        self.grow(speed, 1.0, units as f32);
    }

    pub fn merge(&mut self, other: &Self) {
        other.shares.iter().for_each(|it| self.grow(&it.speed, it.launches, it.units));
    }

    pub fn is_full(&self) -> bool {
        let expected = |share: &Share| match share.speed.0.load(Ordering::Relaxed) {
            0 => share.launches * UNKNOWN,
            bits => share.units * f32::from_bits(bits),
        };
        self.shares.iter().map(expected).sum::<f32>() >= BUDGET
    }

    /// Notes that the batch took no longer than `time`.
    pub fn learn(&self, time: Duration) {
        for Share { speed, units, .. } in &self.shares {
            speed.0.store((time.as_secs_f32() / units).to_bits().max(1), Ordering::Relaxed);
        }
    }

    pub fn clear(&mut self) {
        self.shares.clear();
    }

    fn grow(&mut self, speed: &Arc<Speed>, launches: f32, units: f32) {
        match self.shares.iter_mut().rfind(|it| Arc::ptr_eq(&it.speed, speed)) {
            Some(it) => (it.launches, it.units) = (it.launches + launches, it.units + units),
            None => self.shares.push(Share { speed: speed.clone(), launches, units }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Fills a batch with launches that each take `micros`, ends it, and gives their number.
    fn batch(speed: &Arc<Speed>, threads: usize, micros: u64) -> u64 {
        let (mut load, mut launches) = (Load::default(), 0);
        while !load.is_full() && launches < 1024 {
            load.add(speed, threads);
            launches += 1;
        }
        load.learn(Duration::from_micros(launches * micros));
        launches
    }

    #[test]
    fn slow_launches_make_short_batches_and_fast_ones_long() {
        let (fast, slow) = (Arc::default(), Arc::default());
        assert_eq!([(); 3].map(|()| batch(&fast, 64, 3)), [4, 1024, 1024]);
        assert_eq!([(); 3].map(|()| batch(&slow, 64, 11_000)), [4, 19, 19]);
        assert_eq!(batch(&fast, 64 << 20, 3_000_000), 1, "a larger grid takes longer");
    }
}
