//! The reference results, in Rust and on every target that has the feature.

use crate::Result;
use crate::targets::{Case, TARGETS, Target, check, words};
use memory_tests::in_opencl as op;
use port_rt::memory::{self, Prng, RefFormat, Storage, numeric};
use std::fs;
use test_support::shared;

/// Gives `test` the rows of a table, if there is one.
fn with_rows(name: &str, test: impl FnOnce(Vec<Vec<&str>>) -> Result) -> Result {
    let Some(path) = shared(&format!("vectors/{name}.csv")) else { return Ok(()) };
    test(fs::read_to_string(path)?.lines().skip(1).map(|row| row.split(',').collect()).collect())
}

fn number(text: &str) -> u64 {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).unwrap(),
        None => text.parse::<i128>().unwrap() as u64,
    }
}

fn word(text: &str) -> u32 {
    number(text) as u32
}

fn reference(row: &[&str], format: RefFormat) -> Case {
    let (&[width, bits, ..], &[.., kind, index, units]) = (row, row) else { panic!("{row:?}") };
    let (width, reference, units) = (word(width), word(bits).cast_signed(), number(units));
    let (target, index) = match kind {
        "near" => (memory::Target::Near { distance: units }, u32::MAX),
        _ => (memory::Target::Far { index: word(index), offset: units }, word(index)),
    };
    assert_eq!(format.decode(reference), target, "{row:?}");
    let encoded = match width {
        8 => format.encode::<i8>(target).map(i32::from),
        16 => format.encode::<i16>(target).map(i32::from),
        _ => format.encode::<i32>(target),
    };
    assert_eq!(encoded.unwrap(), reference, "{row:?}");
    let stored = word(bits) & u32::MAX >> (32 - width);
    (vec![width, stored, format.to_bits()], [&[index], &words(units)[..]].concat())
}

#[test]
fn references() -> Result {
    for (name, has_near_shift) in [("refs-units", false), ("refs-bytes", true)] {
        with_rows(name, |rows| {
            let mut cases = Vec::new();
            for row in &rows {
                let near_shift = if has_near_shift { word(row[4]) } else { 0 };
                let format =
                    RefFormat::new(word(row[2]), word(row[3]))?.with_near_shift(near_shift)?;
                cases.push(reference(row, format));
            }
            check(op::OP_REFERENCE, &cases, Target::has_all_widths)?;
            cases.iter_mut().for_each(|(_, answer)| answer.truncate(2));
            check(op::OP_REFERENCE, &cases, |target| !target.has_all_widths())
        })?;
    }
    Ok(())
}

#[test]
fn halves() -> Result {
    let case = |bits: u32| {
        let narrowed = numeric::f32_to_f16(f32::from_bits(bits)).into();
        (vec![bits], vec![narrowed, numeric::f16_to_f32(bits as u16).to_bits()])
    };
    for (name, column) in [("f32-to-f16", 0), ("f16-to-f32", 1)] {
        with_rows(name, |rows| {
            let cases: Vec<Case> = rows.iter().map(|row| case(word(row[0]))).collect();
            for (row, (_, answer)) in rows.iter().zip(&cases) {
                assert_eq!(answer[column], word(row[1]), "{row:?}");
            }
            check(op::OP_HALF, &cases, |_| true)
        })?;
    }
    Ok(())
}

#[test]
fn draws() -> Result {
    with_rows("prng", |rows| {
        let (mut integers, mut floats) = (Vec::new(), Vec::new());
        for row in &rows {
            let (seed, draws) = (word(row[0]), word(row[1]));
            let [mut short, mut long] = [draws, 2 * draws].map(|steps| {
                let mut prng = Prng::new(seed);
                (0..steps).for_each(|_| _ = prng.next_u32());
                prng
            });
            let states = vec![short.state(), long.state()];
            assert_eq!(short.clone().next_f32().to_bits(), word(row[4]));
            assert_eq!(long.clone().next_f64().to_bits(), number(row[5]));
            assert_eq!((short.next_u32(), long.next_u64()), (word(row[2]), number(row[3])));

            let [low, high] = words(number(row[3]));
            integers
                .push((states.clone(), vec![word(row[2]), short.state(), low, high, long.state()]));
            let counted = memory::CounterRng::new(states[0], 7).next_f32().to_bits();
            let input = [&states[..], &words(number(row[5]))].concat();
            floats.push((input, vec![word(row[4]), counted, 1]));
        }
        check(op::OP_PRNG, &integers, |_| true)?;
        check(op::OP_PRNG_FLOATS, &floats, Target::has_floats)
    })
}

/// A choice among `among`, which is a mask or a count, with thresholds of `width` bits.
fn choice(row: &[&str], among: u32, width: u32, is_mask: bool) -> Case {
    let thresholds: Vec<u32> = row[3].split_whitespace().map(word).collect();
    let mut prng = Prng::new(word(row[0]));
    macro_rules! weighted {
        ($narrow:ty) => {{
            let narrow: Vec<$narrow> = thresholds.iter().map(|&it| it as _).collect();
            let outcome = match is_mask {
                true => prng.pick_bit_weighted(among, &narrow),
                false => prng.choose_weighted(&narrow),
            };
            (outcome, port_rt::bytemuck::pod_collect_to_vec(&narrow))
        }};
    }
    let (outcome, packed) = match width {
        0 if is_mask => (prng.pick_bit(among), Vec::new()),
        0 => (prng.choose(among), Vec::new()),
        8 => weighted!(u8),
        16 => weighted!(u16),
        _ => weighted!(u32),
    };
    let expected = vec![word(row[4]), word(row[5])];
    assert_eq!(expected, [outcome, prng.state()], "{row:?}");
    ([vec![word(row[0]), among, width], packed].concat(), expected)
}

#[test]
fn choices() -> Result {
    with_rows("prng-pick-bit", |rows| {
        let cases = rows.iter().map(|row| choice(row, word(row[1]), word(row[2]), true));
        check(op::OP_PICK_BIT, &cases.collect::<Vec<_>>(), |_| true)
    })?;
    with_rows("prng-cdf", |rows| {
        let width = |row: &[&str]| if row[3].is_empty() { 0 } else { word(row[1]) };
        let cases = rows.iter().map(|row| choice(row, word(row[2]), width(row), false));
        check(op::OP_CHOOSE, &cases.collect::<Vec<_>>(), |_| true)
    })
}

#[test]
fn sums() -> Result {
    with_rows("sums", |rows| {
        let case = |row: &Vec<&str>| {
            let bits: Vec<u32> = row[0].split(' ').map(|it| word(&format!("0x{it}"))).collect();
            let terms = bits.iter().copied().map(f32::from_bits);
            let (sum, precise) = (numeric::sum(terms.clone()), numeric::precise_sum(terms));
            let expected: Vec<u32> = row[1..].iter().copied().map(word).collect();
            assert_eq!(expected, [sum.value, sum.error, precise].map(f32::to_bits), "{row:?}");
            ([vec![bits.len() as u32], bits].concat(), expected)
        };
        check(op::OP_SUMS, &rows.iter().map(case).collect::<Vec<_>>(), Target::has_floats)
    })
}

#[test]
fn the_list_is_walked_everywhere() -> Result {
    const VALUES: [u32; 6] = [10, 20, 30, 40, 50, 60];
    let Some(path) = shared("vectors/list.bin") else { return Ok(()) };
    let storage = Storage::open(path)?;
    let reader = storage.reader(RefFormat::new(2, 1)?);
    let mut node = reader.root::<[i32; 2]>()?;
    for expected in VALUES {
        let [value, next] = reader.get(node)?;
        assert_eq!(value.cast_unsigned(), expected);
        node = reader.follow(node, next)?;
    }
    for target in TARGETS.iter() {
        assert_eq!(target.run(op::OP_WALK, &storage, 1)?[0][..6], VALUES, "on {}", target.name());
    }
    Ok(())
}

#[test]
fn the_files_are_written_byte_for_byte() -> Result {
    for name in ["list", "minimal"] {
        let Some(path) = shared(&format!("vectors/{name}.bin")) else { break };
        let (bytes, storage) = (fs::read(&path)?, Storage::open(&path)?);
        assert_eq!(storage.to_bytes(), bytes);

        let mut writer = memory::Writer::new(storage.tag());
        let strings: Vec<&[u8]> = storage.strings().collect();
        let index = |name| strings.iter().position(|&it| Some(it) == name).map(|it| it as u32);
        strings.iter().for_each(|string| _ = writer.string(string));
        storage.properties().for_each(|it| writer.property(index(it.name), it.value));
        storage.sections().for_each(|it| _ = writer.section(index(it.name), it.bytes()));
        storage.symbols().for_each(|it| _ = writer.symbol(index(it.name), it.place));
        assert_eq!(writer.finish_packed()?.as_bytes(), bytes, "{name}");
    }
    Ok(())
}
