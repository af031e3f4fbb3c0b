// Atomic updates, one lane after another. `update` is the number of an `Update` of `ir/builtins.rs`.

use core::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

const ADD: u32 = 3;

macro_rules! atomics {
    ($($name:ident: $wide:ident $lane:ident $atomic:ident $scalars:ident;)*) => {$(
        /// Memory that is not `contended` is only ever used by this core.
        #[inline]
        pub unsafe fn $name(
            start: *mut u8, update: u32, contended: bool,
            offsets: Words, is_valid: Flags, values: $wide, expected: $wide, m: Flags,
        ) -> $wide {
            let (values, expected, mut all) = (values.lanes(), expected.lanes(), [0; LANES]);
            let m = wide_flags::and(m, is_valid);
            let address = |offset: u32| Some(advance(start, offset) as *mut $lane).filter(|it| it.is_aligned());
            if contended && update == ADD && !is_none(m) && is_none(wide_flags::without(m, eq(offsets, splat(first(offsets, m))))) {
                // A counter that all lanes share is locked once.
                let mut sum: $lane = 0;
                for lane in Each(bits(m)) {
                    (all[lane], sum) = (sum, sum.wrapping_add(values[lane]));
                }
                let old = address(first(offsets, m)).map_or(0, |it| $atomic::from_ptr(it).fetch_add(sum, SeqCst));
                return $lane::wide(all.map(|before| before.wrapping_add(old)));
            }
            for lane in Each(bits(m)) {
                let (Some(address), value) = (address(word_of(&offsets, lane)), values[lane]) else { continue };
                let new = |old: $lane| match update {
                    0 => old,
                    1 => value,
                    2 => $scalars::select(old == expected[lane], value, old),
                    ADD => old.wrapping_add(value),
                    4 => old & value,
                    5 => old | value,
                    6 => old ^ value,
                    7 => $scalars::min(old, value),
                    8 => $scalars::max(old, value),
                    9 => $scalars::smin(old, value),
                    10 => $scalars::smax(old, value),
                    11 => $scalars::fadd(old, value),
                    12 => $scalars::fmin(old, value),
                    _ => $scalars::fmax(old, value),
                };
                all[lane] = match update {
                    _ if !contended => address.replace(new(*address)),
                    ADD => $atomic::from_ptr(address).fetch_add(value, SeqCst),
                    _ => {
                        let changed = |old| Some(new(old)).filter(|&it| it != old);
                        $atomic::from_ptr(address).fetch_update(SeqCst, SeqCst, changed).unwrap_or_else(|old| old)
                    }
                };
            }
            $lane::wide(all)
        }
    )*};
}

atomics! {
    atomic: Words u32 AtomicU32 words;
    long_atomic: Longs u64 AtomicU64 longs;
}

#[inline(always)]
pub fn fence(_: Flags) {
    core::sync::atomic::fence(SeqCst);
}
