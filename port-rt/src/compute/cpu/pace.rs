//! Whether an entry point runs faster widened.
//!
//! That depends on its data and on the processor: lanes may mostly idle, or gather from all over
//! memory. So now and then a few groups run the other way, and are timed beside their neighbours.

use crate::compute::backend::lock;
use std::sync::Mutex;
use std::time::Duration;

/// The pairs of groups that a decision rests on.
const PAIRS: usize = 12;
/// So many groups of a launch share the cost of one pair.
const GROUPS_FOR_A_PAIR: usize = 32;
/// The most launches between one decision and the next trial. The first rests are shorter.
const LONGEST_REST: u32 = 64;

#[derive(Default)]
pub(super) struct Pace(Mutex<State>);

#[derive(Default)]
struct State {
    is_narrow: bool,
    resting: u32,
    decisions: u32,
    /// The times of each pair of this trial: as planned, and the other way.
    pairs: Vec<[Duration; 2]>,
}

/// How to run one launch.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub is_wide: bool,
    /// The groups from one timed pair to the next.
    pub spacing: Option<usize>,
}

impl Pace {
    pub fn plan(&self, groups: usize) -> Plan {
        let mut state = lock(&self.0);
        state.resting = state.resting.saturating_sub(1);
        let is_due = state.resting == 0 && groups >= GROUPS_FOR_A_PAIR;
        let spacing = is_due.then(|| GROUPS_FOR_A_PAIR.max(groups / PAIRS));
        Plan { is_wide: !state.is_narrow, spacing }
    }

    /// Takes the times of a group that ran as planned, and of the next, which ran the other way.
    pub fn record(&self, usual: Duration, other: Duration) {
        let mut state = lock(&self.0);
        if state.resting > 0 {
            return;
        }
        state.pairs.push([usual, other]);
        if state.pairs.len() == PAIRS {
            // The longest of each may be one that the system has interrupted.
            let [usual, other] = [0, 1].map(|way| {
                let times = state.pairs.iter().map(|pair| pair[way]);
                times.clone().sum::<Duration>() - times.max().unwrap_or_default()
            });
            state.is_narrow ^= other < usual.mul_f32(0.9);
            state.decisions = (state.decisions + 1).min(LONGEST_REST.ilog2());
            state.resting = 1 << state.decisions;
            state.pairs.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether it widens after a trial in which `times` gives each pair's microseconds.
    fn widens_after(pace: &Pace, times: impl Fn(usize) -> [u64; 2]) -> bool {
        while pace.plan(1000).spacing.is_none() {}
        for [usual, other] in (0..PAIRS).map(|pair| times(pair).map(Duration::from_micros)) {
            pace.record(usual, other);
        }
        pace.plan(1000).is_wide
    }

    #[test]
    fn it_follows_what_is_faster_and_not_one_interruption() {
        let pace = Pace::default();
        assert!(pace.plan(GROUPS_FOR_A_PAIR - 1).spacing.is_none());
        assert!(widens_after(&pace, |pair| [if pair == 0 { 9000 } else { 10 }, 80]));
        assert!(!widens_after(&pace, |_| [20, 10]));
        assert!(!widens_after(&pace, |_| [10, 10]));
        assert!(widens_after(&pace, |_| [80, 10]));
    }
}
