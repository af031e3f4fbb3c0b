// Loads and stores. A lane that is idle, or whose index has failed its guard, reads zero and writes
// nothing. With `CONTENDED`, another core may be writing, so a value is read exactly once.

#[inline(always)]
pub fn valid_lanes(is_valid: Flags, m: Flags) -> Flags {
    wide_flags::and(m, is_valid)
}

#[inline(always)]
pub unsafe fn load_word<const CONTENDED: bool>(start: *mut u8, offset: u32, is_valid: bool) -> u32 {
    let from = advance(start, offset) as *const u32;
    match is_valid {
        true if CONTENDED => from.read_volatile(),
        true => from.read(),
        false => 0,
    }
}

#[inline(always)]
pub unsafe fn store_word(start: *mut u8, offset: u32, is_valid: bool, value: u32) {
    if is_valid {
        (advance(start, offset) as *mut u32).write(value);
    }
}

/// Where the first lane's element is, if those of `m` follow each other `steps` apart.
#[inline(always)]
fn row(start: *mut u8, offsets: Words, steps: Words, m: Flags) -> Option<*mut u8> {
    let first = lane_0(offsets);
    let strays = wide_flags::without(m, eq(offsets, add(splat(first), steps)));
    // An idle first lane may lie before the start.
    if HAS_ROWS && is_none(strays) { Some(start.wrapping_offset(first as i32 as isize)) } else { None }
}

/// The same for each half of the wave, which may be two rows of a narrow group.
#[inline(always)]
fn half_rows(start: *mut u8, offsets: Words, m: Flags) -> Option<[(*mut u8, Flags); 2]> {
    let starts = sub(offsets, ROW);
    let strays = wide_flags::without(m, eq(starts, permute(and(IOTA, splat(LANES as u32 / 2)), starts)));
    let low = flags_of(EVERY_LANE >> (LANES / 2));
    let at = |lane: usize| start.wrapping_offset(starts.lanes()[lane] as i32 as isize);
    let halves = [(at(0), wide_flags::and(m, low)), (at(LANES / 2), wide_flags::without(m, low))];
    if LANES == 16 && HAS_ROWS && is_none(strays) { Some(halves) } else { None }
}

#[inline(always)]
pub unsafe fn load_words<const CONTENDED: bool>(start: *mut u8, offsets: Words, m: Flags) -> Words {
    let words = if let Some(first) = row(start, offsets, ROW, m) {
        load_row(first, m)
    } else if let Some([(low, in_low), (high, in_high)]) = half_rows(start, offsets, m) {
        or(load_row(low, in_low), load_row(high, in_high))
    } else {
        gather(start, offsets, m)
    };
    if CONTENDED { settled(words) } else { words }
}

#[inline(always)]
pub unsafe fn store_words(start: *mut u8, offsets: Words, m: Flags, value: Words) {
    if let Some(first) = row(start, offsets, ROW, m) {
        store_row(first, m, value);
    } else if let Some([(low, in_low), (high, in_high)]) = half_rows(start, offsets, m) {
        store_row(low, in_low, value);
        store_row(high, in_high, value);
    } else {
        scatter(start, offsets, m, value);
    }
}

/// Where each half of the wave has its elements of `N` words, if all run and each half's are neighbours.
#[inline(always)]
fn whole_elements<const N: usize>(start: *mut u8, offsets: Words, m: Flags) -> Option<[*mut u8; 2]> {
    let starts = sub(offsets, const { rising(4 * N as u32) });
    // With an odd `N`, one vector holds the end of the first half and the start of the second.
    let half = if N % 2 == 0 { LANES / 2 } else { 0 };
    let agree = eq(starts, permute(and(IOTA, splat(half as u32)), starts));
    let at = |lane: usize| start.wrapping_offset(starts.lanes()[lane] as i32 as isize);
    if HAS_ROWS && is_all(wide_flags::and(m, agree)) { Some([at(0), at(half)]) } else { None }
}

/// The words of each lane's element that have a bit in `FIELDS`.
#[cfg_attr(quick, inline(never))]
#[cfg_attr(not(quick), inline)]
pub unsafe fn load_elements<const N: usize, const FIELDS: u32, const CONTENDED: bool>(
    start: *mut u8,
    offsets: Words,
    m: Flags,
) -> [Words; N] {
    let mut fields = [splat(0); N];
    if let Some(halves) = whole_elements::<N>(start, offsets, m) {
        for part in 0..N {
            let words = (halves[2 * part / N].wrapping_add(4 * LANES * part) as *const Words).read_unaligned();
            let words = if CONTENDED { settled(words) } else { words };
            for field in 0..N {
                let places = add(const { rising(N as u32) }, splat(field as u32));
                let is_here = below(sub(places, splat((LANES * part) as u32)), splat(LANES as u32));
                fields[field] = select(is_here, permute(places, words), fields[field]);
            }
        }
    } else {
        for field in 0..N {
            if FIELDS >> field & 1 == 1 {
                fields[field] = gather(advance(start, 4 * field as u32), offsets, m);
            }
        }
    }
    fields
}

#[cfg_attr(quick, inline(never))]
#[cfg_attr(not(quick), inline)]
pub unsafe fn store_elements<const N: usize, const FIELDS: u32>(
    start: *mut u8,
    offsets: Words,
    m: Flags,
    fields: [Words; N],
) {
    if let Some(halves) = whole_elements::<N>(start, offsets, m) {
        for part in 0..N {
            let places = add(IOTA, splat((LANES * part) as u32));
            // A quotient of small numbers, in a form that the optimiser works out.
            let lanes = shr(mul(places, splat(65536 / N as u32 + 1)), splat(16));
            let (mut words, mut written) = (splat(0), wide_flags::splat(false));
            for field in 0..N {
                if FIELDS >> field & 1 == 1 {
                    let is_here = eq(sub(places, mul(lanes, splat(N as u32))), splat(field as u32));
                    words = select(is_here, permute(lanes, fields[field]), words);
                    written = wide_flags::or(written, is_here);
                }
            }
            store_row(halves[2 * part / N].wrapping_add(4 * LANES * part), written, words);
        }
    } else {
        for field in 0..N {
            if FIELDS >> field & 1 == 1 {
                scatter(advance(start, 4 * field as u32), offsets, m, fields[field]);
            }
        }
    }
}

/// One or two bytes for each lane.
#[inline(never)]
pub unsafe fn load_narrow(start: *mut u8, size: u32, offsets: Words, is_valid: Flags, m: Flags) -> Words {
    let (offsets, mut all) = (offsets.lanes(), [0; LANES]);
    for lane in Each(ballot(is_valid, m)) {
        let from = advance(start, offsets[lane]);
        all[lane] = if size == 1 { from.read_volatile() as u32 } else { (from as *const u16).read_volatile() as u32 };
    }
    u32::wide(all)
}

#[inline(never)]
pub unsafe fn store_narrow(start: *mut u8, size: u32, offsets: Words, is_valid: Flags, value: Words, m: Flags) {
    let (offsets, value) = (offsets.lanes(), value.lanes());
    for lane in Each(ballot(is_valid, m)) {
        let to = advance(start, offsets[lane]);
        if size == 1 { to.write(value[lane] as u8) } else { (to as *mut u16).write(value[lane] as u16) }
    }
}

// In a private array the lanes' words lie side by side, so an index that all agree on is one row.

#[inline(always)]
pub unsafe fn clear(start: *mut u8, words: u32, _: Flags) {
    (start as *mut Words).write_bytes(0, words as usize);
}

#[inline(always)]
pub unsafe fn load_own(start: *mut u8, offsets: Words, is_valid: Flags, m: Flags) -> Words {
    gather(start, add(mul(offsets, splat(LANES as u32)), ROW), wide_flags::and(m, is_valid))
}

#[inline(always)]
pub unsafe fn store_own(start: *mut u8, offsets: Words, is_valid: Flags, value: Words, m: Flags) {
    scatter(start, add(mul(offsets, splat(LANES as u32)), ROW), wide_flags::and(m, is_valid), value)
}

#[inline(always)]
pub unsafe fn load_own_row(start: *mut u8, offset: u32, is_valid: bool, _: Flags) -> Words {
    if is_valid { *(start.add(offset as usize * LANES) as *const Words) } else { splat(0) }
}

#[inline(always)]
pub unsafe fn store_own_row(start: *mut u8, offset: u32, is_valid: bool, value: Words, m: Flags) {
    if is_valid {
        let row = start.add(offset as usize * LANES) as *mut Words;
        *row = select(m, value, *row);
    }
}

// What lanes keep over a barrier lies side by side too, and idle lanes have their room.

macro_rules! kept {
    ($($kept:ident $keep:ident: $stored:ident in $lane:ident $wide:ident;)*) => {$(
        #[inline(always)]
        pub unsafe fn $kept(from: *mut u8) -> $wide {
            $lane::wide(core::array::from_fn(|lane| *(from as *const $stored).add(lane) as $lane))
        }

        #[inline]
        pub unsafe fn $keep(to: *mut u8, value: $wide, m: Flags) {
            if is_all(m) {
                return *(to as *mut [$stored; LANES]) = core::array::from_fn(|lane| value.lanes()[lane] as $stored);
            }
            for lane in Each(bits(m)) {
                *(to as *mut $stored).add(lane) = value.lanes()[lane] as $stored;
            }
        }
    )*};
}

kept! {
    kept_8 keep_8: u8 in u32 Words;
    kept_64 keep_64: u64 in u64 Longs;
}

#[inline(always)]
pub unsafe fn kept_32(from: *mut u8) -> Words {
    (from as *const Words).read_unaligned()
}

#[inline(always)]
pub unsafe fn keep_32(to: *mut u8, value: Words, m: Flags) {
    store_row(to, m, value)
}

// For the checked device.

/// Tells of each lane's access of `bytes` to a variable.
#[inline(never)]
pub unsafe fn observe(
    of: *mut u8, event: u32, site: u32, variable: u32, start: *mut u8, size: u32, bytes: u32,
    threads: Words, offsets: Words, is_valid: Flags, m: Flags,
) {
    let (checks, threads, offsets) = (group(of).checks, threads.lanes(), offsets.lanes());
    for lane in Each(ballot(is_valid, m)) {
        let (thread, offset) = (threads[lane] as usize, offsets[lane] as isize);
        ((*checks).observe)(checks, event, site, thread, variable, start as usize, size as usize, offset, bytes as usize);
    }
}

/// The same, and stores each lane's `value` at once: two that store the same do not race.
#[inline(never)]
pub unsafe fn observe_store(
    of: *mut u8, event: u32, site: u32, variable: u32, start: *mut u8, size: u32, bytes: u32,
    threads: Words, offsets: Words, is_valid: Flags, value: Words, m: Flags,
) {
    for lane in Each(ballot(is_valid, m)) {
        observe(of, event, site, variable, start, size, bytes, threads, offsets, is_valid, flags_of(1 << lane));
        advance(start, offsets.lanes()[lane]).copy_from(value.lanes()[lane].to_le_bytes().as_ptr(), bytes as usize);
    }
}

/// Tells of an event that is no access, for each lane in which it `happens`.
#[inline(never)]
pub unsafe fn report(
    of: *mut u8, event: u32, site: u32, limit: u32, threads: Words, variables: Words, numbers: Words,
    happens: Flags, m: Flags,
) {
    let checks = group(of).checks;
    for lane in Each(ballot(happens, m)) {
        let (thread, number) = (threads.lanes()[lane] as usize, numbers.lanes()[lane] as isize);
        ((*checks).observe)(checks, event, site, thread, variables.lanes()[lane], 0, limit as usize, number, 0);
    }
}
