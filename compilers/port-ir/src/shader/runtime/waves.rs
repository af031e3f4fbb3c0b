// What a wave does with its lanes, whichever instructions hold them.

use wide_words::*;

const EVERY_LANE: u32 = u32::MAX >> (32 - LANES);
const IOTA: Words = rising(1);
/// The offsets of neighbouring words.
const ROW: Words = rising(4);

const fn rising(step: u32) -> Words {
    let (mut all, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        all[lane] = lane as u32 * step;
        lane += 1;
    }
    // SAFETY: a wave is a word for each lane.
    unsafe { transmute(all) }
}

pub type Longs = [u64; LANES];

pub mod wide_longs {
    functions! {
        splat(a: u64) -> super::Longs = [a; super::LANES];
    }
}

/// A value for each lane.
pub trait Wide: Copy {
    type Lane: Copy;
    fn lanes(self) -> [Self::Lane; LANES];
}

pub trait Lane: Copy + Default {
    type Wide;
    fn wide(lanes: [Self; LANES]) -> Self::Wide;
}

macro_rules! lanes {
    ($($lane:ty, $wide:ty: |$a:ident| $split:expr, $join:expr;)*) => {$(
        impl Wide for $wide {
            type Lane = $lane;
            #[inline(always)]
            fn lanes(self) -> [$lane; LANES] {
                let $a = self;
                $split
            }
        }
        impl Lane for $lane {
            type Wide = $wide;
            #[inline(always)]
            fn wide($a: [$lane; LANES]) -> $wide {
                $join
            }
        }
    )*};
}

lanes! {
    // SAFETY: a wave is a word for each lane.
    u32, Words: |a| unsafe { transmute(a) }, unsafe { transmute(a) };
    u64, Longs: |a| a, a;
    bool, Flags: |a| select(a, splat(1), splat(0)).lanes().map(|it| it != 0), below(splat(0), u32::wide(a.map(u32::from)));
}

macro_rules! maps {
    ($($name:ident($($input:ident: $ty:ident),*);)*) => {$(
        /// An operation that has no wide form of its own.
        #[cfg_attr(quick, inline(never))]
        #[cfg_attr(not(quick), inline)]
        pub fn $name<$($ty: Wide,)* R: Lane>(scalar: impl Fn($($ty::Lane),*) -> R, $($input: $ty),*) -> R::Wide {
            $(let $input = $input.lanes();)*
            let mut all = [R::default(); LANES];
            for lane in 0..LANES {
                all[lane] = scalar($($input[lane]),*);
            }
            R::wide(all)
        }
    )*};
}

maps! {
    map1(a: A);
    map2(a: A, b: B);
    map3(a: A, b: B, c: C);
}

/// For a loop over lanes. Left to itself, LLVM would store the whole wave again for each.
#[inline(always)]
pub unsafe fn word_of(wave: &Words, lane: usize) -> u32 {
    (wave as *const Words as *const u32).add(lane).read_volatile()
}

/// The lanes whose bits are set, in order.
pub struct Each(u32);

impl Iterator for Each {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let bits = self.0;
        self.0 &= bits.wrapping_sub(1);
        if bits == 0 { None } else { Some(bits.trailing_zeros() as usize % LANES) }
    }
}

functions! {
    real(a: f32) -> Words = splat(a.to_bits());
    is_none(m: Flags) -> bool = bits(m) == 0;
    is_all(m: Flags) -> bool = bits(m) == EVERY_LANE;
    lane_0(a: Words) -> u32 = a.lanes()[0];
    wave(threads: Words, _m: Flags) -> u32 = lane_0(threads) / LANES as u32;
    lane(_m: Flags) -> Words = IOTA;
    active(m: Flags) -> Flags = m;
    ballot(a: Flags, m: Flags) -> u32 = bits(wide_flags::and(a, m));
    first(a: Words, m: Flags) -> u32 = lane_0(permute(splat(bits(m).trailing_zeros()), a));
    shuffle(a: Words, lanes: Words, _m: Flags) -> Words = permute(lanes, a);
}

/// Puts `size` bytes of each lane's `value` at `at` among the arguments of `print`.
#[inline]
pub unsafe fn pack_printed(rows: *mut u8, at: u32, size: u32, value: Words, _: Flags) {
    (rows as *mut [Words; 2]).add(at as usize).write([value, splat(size)]);
}

/// Prints for each lane. The `count` words in `rows` each start an argument, unless their size is 0.
#[inline(never)]
pub unsafe fn print(of: *mut u8, format: *mut u8, rows: *mut u8, count: u32, m: Flags) {
    const MOST: usize = 64;
    for lane in Each(bits(m)) {
        let mut all = MaybeUninit::<[Printed; MOST]>::zeroed().assume_init();
        let (mut used, mut at) = (0, 0);
        for [value, size] in core::slice::from_raw_parts(rows as *const [Words; 2], count as usize) {
            if lane_0(*size) > 0 {
                all[used].size = lane_0(*size) as usize;
                (used, at) = (used + 1, 0);
            }
            all[used - 1].bytes[at..at + 4].copy_from_slice(&value.lanes()[lane].to_le_bytes());
            at += 4;
        }
        (group(of).printf)(format, all.as_ptr(), used);
    }
}
