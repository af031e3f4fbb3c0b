//! Seeded random numbers, and mutation of inputs.

use std::time::{Duration, Instant};

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    /// Any 64 bits.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// A number below `bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound.max(1) as u64) as usize
    }

    /// One of `items`.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// `input` with a few bytes, digits or runs changed.
    pub fn mutate(&mut self, input: &[u8]) -> Vec<u8> {
        let mut bytes = input.to_vec();
        for _ in 0..=self.below(6) {
            let (at, from) = (self.below(bytes.len()), self.below(input.len()));
            let end = (at + 1 + self.below(8)).min(bytes.len());
            match self.below(8) {
                _ if bytes.is_empty() => break,
                0 => bytes[at] = self.bits() as u8,
                1 => bytes[at] ^= 1 << self.below(8),
                2 => bytes[at..end].fill(*self.pick(&[0, 0xff])),
                3 => drop(bytes.drain(at..end)),
                4 => drop(bytes.splice(at..at, input[from..].iter().copied().take(self.below(40)))),
                // In text, numbers are sizes and references.
                kind => {
                    let Some(digit) = bytes[at..].iter().position(u8::is_ascii_digit) else {
                        continue;
                    };
                    let number =
                        if kind == 5 { self.bits() >> self.below(64) } else { self.bits() % 10 };
                    bytes.splice(at + digit..=at + digit, number.to_string().into_bytes());
                }
            }
        }
        bytes
    }
}

/// Calls `attempt` with the seeds below `quick`, or for `PORT_FUZZ_SECONDS` if that is set.
pub fn fuzz(quick: u64, mut attempt: impl FnMut(&mut Random)) {
    let seconds = std::env::var("PORT_FUZZ_SECONDS").ok().and_then(|text| text.parse().ok());
    let end = seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let seeds = (0..).take_while(|seed| end.map_or(*seed < quick, |end| Instant::now() < end));
    let mut count = 0;
    for seed in seeds {
        let run = std::panic::AssertUnwindSafe(|| attempt(&mut Random(seed)));
        assert!(std::panic::catch_unwind(run).is_ok(), "the seed {seed} failed");
        count += 1;
    }
    println!("{count} inputs");
}
