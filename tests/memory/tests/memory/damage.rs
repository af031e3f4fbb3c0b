//! Damaged storages.

use crate::Result;
use crate::storage::{RING, ring};
use port_rt::memory::{RefFormat, Storage};
use test_support::{assert_mentions, fuzz};

fn field(at: usize) -> u32 {
    u32::from_le_bytes(RING[at..][..4].try_into().unwrap())
}

fn with_field(bytes: &[u8], at: usize, value: u32) -> Vec<u8> {
    [&bytes[..at], &value.to_le_bytes(), &bytes[at + 4..]].concat()
}

#[test]
fn the_error_names_the_field() {
    let [strings, properties, sections, symbols, values] =
        [12, 20, 28, 36, 52].map(|offset| 64 + field(offset) as usize);
    for (at, value, message) in [
        (4, u32::MAX, "the body size is 4294967295"),
        (8, u32::MAX, "the string table has 34359738360 bytes"),
        (60, u32::MAX, "the section blob has"),
        (20, 4, "the property table overlaps the string table"),
        (40, 0, "the string blob is empty"),
        (strings, 999, "string 0 has size 999"),
        (properties, 77, "the name of property 0 is 77"),
        (sections + 20, u32::MAX, "section 1 has size 16 at offset 4294967295"),
        (symbols + 4, 2, "the section of symbol 0 is 2"),
        (symbols + 8, 24, "the offset of symbol 0 is 24"),
        (values, 9, "the section of the root is 9"),
        (values + 4, 28, "the offset of the root is 28"),
    ] {
        let bytes = with_field(RING, at, value);
        assert_mentions(Storage::from_bytes(&bytes).unwrap_err(), &[message]);
        assert_mentions(Storage::read_from(&mut &bytes[..]).unwrap_err(), &[message]);
    }
    assert!((0..RING.len()).all(|len| Storage::from_bytes(&RING[..len]).is_err()));
}

#[test]
fn a_change_to_any_bit_of_a_section_is_found() -> Result {
    let storage = ring()?;
    let (whole, low) = (storage.as_bytes(), storage.section("low").unwrap().bytes());
    let start = low.as_ptr().addr() - whole.as_ptr().addr();
    Storage::from_bytes(whole)?;
    for bit in 8 * start..8 * whole.len() {
        let mut bytes = whole.to_vec();
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert_mentions(Storage::from_bytes(&bytes).unwrap_err(), &["the checksum is"]);
        assert!(Storage::read_from(&mut &bytes[..]).is_err());
        assert!(Storage::in_place(bytes)?.verify().is_err());
    }
    Ok(())
}

#[test]
fn a_reader_of_another_format_follows_nothing() -> Result {
    let storage = Storage::from_bytes(ring()?.as_bytes())?;
    assert_eq!(storage.ref_format(), Some(RefFormat::new(2, 1)?));
    let reader = storage.reader(RefFormat::new(2, 0)?);
    let root = reader.root::<[i32; 2]>()?;
    let refusal = reader.follow::<_, [i32; 2]>(root, reader.get(root)?[1]).unwrap_err();
    assert_mentions(refusal, &["offset_shift: 1", "offset_shift: 0"]);
    Ok(())
}

/// Uses every part of a storage that was accepted.
fn explore(storage: &Storage, format: RefFormat) -> Result {
    let size = storage.as_bytes().len();
    assert!(
        storage.strings().chain(storage.properties().map(|it| it.value)).all(|it| it.len() <= size)
    );
    for section in storage.sections() {
        let units: &[u8] = port_rt::bytemuck::cast_slice(section.units());
        assert_eq!(units, &section.bytes()[..section.bytes().len() / 4 * 4]);
    }
    assert!(4 * storage.to_image().unwrap().len() <= 5 * size);
    let reader = storage.reader(format);
    let mut node = reader.root::<[i32; 2]>()?;
    for _ in 0..16 {
        node = reader.follow(node, reader.get(node)?[1])?;
    }
    Ok(())
}

#[test]
fn no_mutation_causes_a_panic() {
    let mut accepted = 0;
    fuzz(20_000, |random| {
        let mut bytes = RING.to_vec();
        if random.below(3) == 0 {
            bytes = random.mutate(RING);
        } else {
            // Most fields are small numbers, which changes of single bytes seldom give.
            for _ in 0..=random.below(4) {
                let at = 4 * random.below(RING.len() / 4);
                let values = [random.below(70) as u32, field(at) ^ 1, field(at) ^ 4, u32::MAX];
                bytes = with_field(&bytes, at, *random.pick(&values));
            }
        }
        let format = RefFormat::new(random.below(32) as u32, random.below(32) as u32).unwrap();
        _ = Storage::read_from(&mut &bytes[..]);
        for storage in Storage::all_in_place(bytes).unwrap_or_default() {
            accepted += 1;
            _ = explore(&storage, format);
            _ = explore(&storage, RefFormat::new(2, 1).unwrap());
        }
    });
    assert!(accepted > 100, "only {accepted} inputs got past the checks");
}
