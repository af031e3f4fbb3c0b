//! Random numbers, bit for bit as in `<port/random.h>`.

/// The compatible generator: a 32-bit linear congruence.
///
/// Its low bits are weak, and floats and choices use them: `choose(2)` alternates. Use it to
/// reproduce existing results, and [`CounterRng`] for new work.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Prng(u32);

impl Prng {
    /// A generator whose first word is `seed`.
    pub const fn new(seed: u32) -> Self {
        Self(seed)
    }

    /// The seed of a generator that goes on from here, as a kernel's `port_prng`.
    pub const fn state(&self) -> u32 {
        self.0
    }

    /// A word, in one step.
    pub const fn next_u32(&mut self) -> u32 {
        let word = self.0;
        self.0 = word.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        word
    }

    /// Two words, the high one first.
    pub const fn next_u64(&mut self) -> u64 {
        (self.next_u32() as u64) << 32 | self.next_u32() as u64
    }

    /// A number in `[0, 1)`, from the low 23 bits of a word.
    pub const fn next_f32(&mut self) -> f32 {
        (self.next_u32() % (1 << 23)) as f32 / (1 << 23) as f32
    }

    /// A number in `[0, 1)`, from the low 52 bits of two words.
    pub const fn next_f64(&mut self) -> f64 {
        (self.next_u64() % (1 << 52)) as f64 / (1_u64 << 52) as f64
    }

    /// One of `outcomes`, all as likely. With nothing to choose it gives 0, and takes no step.
    pub const fn choose(&mut self, outcomes: u32) -> u32 {
        if outcomes <= 1 { 0 } else { self.next_u32() % outcomes }
    }

    /// How many of the ascending `thresholds` a draw of their width reaches.
    ///
    /// They are `u8`, `u16` or `u32`. Without any it takes no step.
    pub fn choose_weighted<T: Copy + Into<u32>>(&mut self, thresholds: &[T]) -> u32 {
        if thresholds.is_empty() { 0 } else { self.thresholds_reached(thresholds) }
    }

    /// The position of one set bit of `mask`, all as likely; 32, with no step, if there is none.
    pub fn pick_bit(&mut self, mask: u32) -> u32 {
        if mask == 0 { 32 } else { nth_bit(mask, self.next_u32() % mask.count_ones()) }
    }

    /// Like [`pick_bit`](Self::pick_bit), with a threshold between each two set bits.
    ///
    /// # Panics
    ///
    /// If there are too few thresholds.
    pub fn pick_bit_weighted<T: Copy + Into<u32>>(&mut self, mask: u32, thresholds: &[T]) -> u32 {
        let Some(gaps) = mask.count_ones().checked_sub(1) else { return 32 };
        nth_bit(mask, self.thresholds_reached(&thresholds[..gaps as usize]))
    }

    fn thresholds_reached<T: Copy + Into<u32>>(&mut self, thresholds: &[T]) -> u32 {
        let draw = self.next_u32() & u32::MAX >> (32 - 8 * size_of::<T>().clamp(1, 4));
        thresholds.iter().filter(|&&threshold| threshold.into() <= draw).count() as u32
    }
}

fn nth_bit(mask: u32, n: u32) -> u32 {
    (0..n).fold(mask, |mask, _| mask & (mask - 1)).trailing_zeros()
}

/// A counter-based generator: Threefry-2x32 with 20 rounds.
///
/// A draw depends only on the seed, the stream and its number, so each thread of a kernel takes a
/// stream and gets the same numbers on any device. A stream repeats after 2^32 draws.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CounterRng {
    key: [u32; 2],
    counter: u32,
}

impl CounterRng {
    /// The start of one stream.
    pub const fn new(seed: u32, stream: u32) -> Self {
        Self { key: [seed, stream], counter: 0 }
    }

    /// The two random words that `key` gives for `counter`.
    pub fn block(key: [u32; 2], counter: [u32; 2]) -> [u32; 2] {
        const ROTATIONS: [[u32; 4]; 2] = [[13, 15, 26, 6], [17, 29, 16, 24]];
        let keys = [key[0], key[1], key[0] ^ key[1] ^ 0x1bd1_1bda];
        let (mut a, mut b) = (counter[0].wrapping_add(key[0]), counter[1].wrapping_add(key[1]));
        for group in 0..5 {
            for rotation in ROTATIONS[group % 2] {
                a = a.wrapping_add(b);
                b = b.rotate_left(rotation) ^ a;
            }
            a = a.wrapping_add(keys[(group + 1) % 3]);
            b = b.wrapping_add(keys[(group + 2) % 3]).wrapping_add(group as u32 + 1);
        }
        [a, b]
    }

    /// Any 64 bits, in one draw.
    pub fn next_u64(&mut self) -> u64 {
        let [low, high] = Self::block(self.key, [self.counter, 0]);
        self.counter = self.counter.wrapping_add(1);
        u64::from(high) << 32 | u64::from(low)
    }

    /// Any 32 bits.
    pub fn next_u32(&mut self) -> u32 {
        self.next_u64() as u32
    }

    /// A number in `[0, 1)`, with 24 random bits.
    pub fn next_f32(&mut self) -> f32 {
        (self.next_u32() >> 8) as f32 / (1 << 24) as f32
    }
}
