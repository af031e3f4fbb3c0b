//! Whether an entry point runs faster widened.
//!
//! That depends on its data and on the processor: lanes may mostly idle, or gather from all over
//! memory. So now and then a few groups run the other way, and are timed beside their neighbours.

use crate::compute::backend::lock;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// The pairs of groups that a close decision rests on.
const PAIRS: usize = 12;
/// So many suffice if one way won each of them clearly.
const CLEAR_PAIRS: usize = 3;
/// So many groups of a launch share the cost of one pair: in the first trial, and in later ones.
const GROUPS_FOR_A_PAIR: [usize; 2] = [8, 32];
/// The most launches between one decision and the next trial. The first rests are shorter.
const LONGEST_REST: u32 = 64;

#[derive(Default)]
pub(super) struct Pace {
    is_narrow: AtomicBool,
    is_on_trial: AtomicBool,
    history: Mutex<History>,
}

#[derive(Default)]
struct History {
    resting: u32,
    decisions: u32,
    /// The times of this trial's groups: those that ran narrow, and those that ran wide.
    times: [Vec<Duration>; 2],
}

impl Pace {
    /// Begins a launch. Gives the groups from one timed pair to the next, if any are due.
    pub fn plan(&self, groups: usize) -> Option<usize> {
        let mut history = lock(&self.history);
        history.resting = history.resting.saturating_sub(1);
        let least = GROUPS_FOR_A_PAIR[usize::from(history.decisions > 0)];
        let is_due = history.resting == 0 && groups >= least;
        self.is_on_trial.store(is_due, Relaxed);
        is_due.then(|| least.max(groups / (4 * PAIRS)))
    }

    /// A decision holds at once, for the rest of its launch too.
    pub fn is_wide(&self) -> bool {
        !self.is_narrow.load(Relaxed)
    }

    /// Whether a group is to run wide, if it is one of a pair. The two may fall to different threads.
    pub fn trial(&self, group: usize, spacing: usize) -> Option<bool> {
        let place = (group % spacing).checked_sub(spacing / 2);
        place.filter(|&it| it < 2 && self.is_on_trial.load(Relaxed)).map(|it| it == 0)
    }

    /// Takes the time of one group of a pair.
    pub fn record(&self, was_wide: bool, time: Duration) {
        let mut history = lock(&self.history);
        if history.resting > 0 {
            return;
        }
        history.times[usize::from(was_wide)].push(time);
        let [narrow, wide] = &history.times;
        let pairs = Vec::from_iter(narrow.iter().zip(wide).map(|(&narrow, &wide)| [narrow, wide]));
        let wins_clearly = |way: usize| pairs.iter().all(|it| it[way] * 3 < it[1 - way] * 2);
        let is_clear = pairs.len() >= CLEAR_PAIRS && (wins_clearly(0) || wins_clearly(1));
        if is_clear || pairs.len() == PAIRS {
            // The longest of each may be one that the system has interrupted.
            let [usual, other] = [self.is_wide(), !self.is_wide()].map(|is_wide| {
                let times = pairs.iter().map(|pair| pair[usize::from(is_wide)]);
                times.clone().sum::<Duration>() - times.max().unwrap_or_default()
            });
            self.is_narrow.fetch_xor(other < usual.mul_f32(0.9), Relaxed);
            self.is_on_trial.store(false, Relaxed);
            history.decisions = (history.decisions + 1).min(LONGEST_REST.ilog2());
            history.resting = 1 << history.decisions;
            history.times.iter_mut().for_each(Vec::clear);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether it widens after a trial in which `times` gives each pair's microseconds, the usual way
    /// and the other; and the pairs that it took.
    fn trial(pace: &Pace, times: impl Fn(usize) -> [u64; 2]) -> (bool, usize) {
        let spacing = std::iter::repeat_with(|| pace.plan(1000)).flatten().next().unwrap();
        let (usual, mut count) = (pace.is_wide(), 0);
        for is_wide in (0..1000).filter_map(|group| pace.trial(group, spacing)) {
            pace.record(
                is_wide,
                Duration::from_micros(times(count / 2)[usize::from(is_wide != usual)]),
            );
            count += 1;
        }
        (pace.is_wide(), count / 2)
    }

    #[test]
    fn it_follows_what_is_faster_and_not_one_interruption() {
        let pace = Pace::default();
        assert!(pace.plan(GROUPS_FOR_A_PAIR[0] - 1).is_none());
        assert_eq!(trial(&pace, |pair| [if pair == 0 { 9000 } else { 10 }, 80]), (true, PAIRS));
        assert_eq!(trial(&pace, |_| [20, 10]), (false, CLEAR_PAIRS));
        assert_eq!(trial(&pace, |_| [10, 10]), (false, PAIRS));
        assert_eq!(trial(&pace, |_| [12, 10]), (true, PAIRS));
    }
}
