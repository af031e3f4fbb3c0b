// A wave as an array, for any processor and any number of lanes. The optimiser finds the vectors.

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Words([u32; LANES]);

/// A bit for each lane.
#[derive(Clone, Copy)]
pub struct Flags(u32);

#[inline(always)]
pub fn bits(a: Flags) -> u32 {
    a.0
}

#[inline(always)]
pub fn flags_of(bits: u32) -> Flags {
    Flags(bits & EVERY_LANE)
}

/// Whether neighbouring words are much quicker to move than scattered ones.
const HAS_ROWS: bool = false;

pub mod wide_flags {
    use super::*;
    functions! {
        splat(a: bool) -> Flags = Flags(if a { EVERY_LANE } else { 0 });
        and(a: Flags, b: Flags) -> Flags = Flags(a.0 & b.0);
        or(a: Flags, b: Flags) -> Flags = Flags(a.0 | b.0);
        xor(a: Flags, b: Flags) -> Flags = Flags(a.0 ^ b.0);
        without(a: Flags, b: Flags) -> Flags = Flags(a.0 & !b.0);
        select(c: Flags, a: Flags, b: Flags) -> Flags = Flags(a.0 & c.0 | b.0 & !c.0);
    }
}

macro_rules! on_each_lane {
    ($inputs:tt -> $result:ident: $($name:ident)*) => { $(on_each_lane!($name $inputs $result);)* };
    ($name:ident ($($input:ident),*) Words) => {
        #[cfg_attr(quick, inline(never))]
        #[cfg_attr(not(quick), inline(always))]
        pub fn $name($($input: Words),*) -> Words {
            let (mut all, mut lane) = ([0; LANES], 0);
            while lane < LANES {
                all[lane] = words::$name($($input.0[lane]),*);
                lane += 1;
            }
            Words(all)
        }
    };
    ($name:ident ($($input:ident),*) Flags) => {
        #[cfg_attr(quick, inline(never))]
        #[cfg_attr(not(quick), inline(always))]
        pub fn $name($($input: Words),*) -> Flags {
            let (mut all, mut lane) = (0, 0);
            while lane < LANES {
                all |= (words::$name($($input.0[lane]),*) as u32) << lane;
                lane += 1;
            }
            Flags(all)
        }
    };
}

pub mod wide_words {
    use super::*;
    on_each_lane!((a) -> Words: sqrt round floor ceil trunc from_signed from_unsigned to_signed to_unsigned);
    on_each_lane!((a, b) -> Words: add sub mul and or xor shl shr sar min max smin smax fadd fsub fmul fdiv fmin fmax);
    on_each_lane!((a, b, c) -> Words: mul_add);
    on_each_lane!((a, b) -> Flags: eq below less feq flt fle);

    /// Inlined, it has each lane of each variable made a value of its own, which is slow to compile.
    #[cfg_attr(quick, inline(never))]
    #[cfg_attr(not(quick), inline(always))]
    pub fn splat(a: u32) -> Words {
        Words([a; LANES])
    }

    #[cfg_attr(quick, inline(never))]
    #[cfg_attr(not(quick), inline(always))]
    pub fn select(c: Flags, a: Words, mut b: Words) -> Words {
        for lane in 0..LANES {
            b.0[lane] = words::select(c.0 & 1 << lane != 0, a.0[lane], b.0[lane]);
        }
        b
    }

    #[inline(never)]
    pub fn permute(mut lanes: Words, a: Words) -> Words {
        for lane in 0..LANES {
            lanes.0[lane] = a.0[lanes.0[lane] as usize % LANES];
        }
        lanes
    }
}

/// Its loads are volatile already.
#[inline(always)]
unsafe fn settled(a: Words) -> Words {
    a
}

#[inline(always)]
unsafe fn load_row(from: *mut u8, m: Flags) -> Words {
    gather(from, ROW, m)
}

#[inline(always)]
unsafe fn store_row(to: *mut u8, m: Flags, a: Words) {
    if is_all(m) { (to as *mut Words).write_unaligned(a) } else { scatter(to, ROW, m, a) }
}

#[inline(never)]
unsafe fn gather(start: *mut u8, offsets: Words, m: Flags) -> Words {
    let mut all = [0; LANES];
    for lane in Each(m.0) {
        all[lane] = load_word::<true>(start, offsets.0[lane], true);
    }
    Words(all)
}

#[inline(never)]
unsafe fn scatter(start: *mut u8, offsets: Words, m: Flags, a: Words) {
    for lane in Each(m.0) {
        store_word(start, offsets.0[lane], true, a.0[lane]);
    }
}
