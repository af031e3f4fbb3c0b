//! Storages as bytes and files.

use crate::Result;
use port_rt::memory::{Builder, Place, RefFormat, Storage, Unit, Writer};
use std::fs;
use test_support::{Folder, assert_mentions};

/// What [`ring`] built for the first release.
pub const RING: &[u8] = include_bytes!("../../data/ring.storage");

/// The values 1 to 5 in a cycle, over two sections.
pub fn ring() -> Result<Storage> {
    let (mut builder, mut nodes) = (Builder::new(RefFormat::new(2, 1)?), Vec::new());
    for value in 1..=5 {
        nodes.push(builder.section(if value <= 3 { "low" } else { "high" }).add([value, 0_i32])?);
    }
    for (index, &node) in nodes.iter().enumerate() {
        builder.link(node, |node| &mut node[1], nodes[(index + 1) % 5])?;
    }
    builder.tag(u32::from_le_bytes(*b"RING")).property("title", "five").symbol("last", nodes[4]);
    Ok(builder.finish(nodes[0])?)
}

#[test]
fn the_committed_file_opens() -> Result {
    let storage = Storage::open("data/ring.storage")?.require_tag(0x4952, 0xffff)?;
    assert_eq!(storage.property("title"), Some(&b"five"[..]));
    let reader = storage.reader(RefFormat::new(2, 1)?);
    let last = reader.symbol::<[i32; 2]>("last")?;
    assert_eq!(reader.follow(last, reader.get(last)?[1])?, reader.root::<[i32; 2]>()?);
    assert_eq!((ring()?.to_image()?, storage.ref_format()), (storage.to_image()?, None));
    assert_mentions(storage.require_tag(1, 0xff).unwrap_err(), &["format tag is 0x474e4952"]);
    Ok(())
}

#[test]
fn aligned_sections_are_read_in_place_and_others_copied_once() -> Result {
    let mut writer = Writer::new(0);
    writer.section(None, b"odd");
    writer.section(None, &[1, 0, 0, 0, 2, 0, 0, 0, 3]);
    for (storage, is_in_place) in [(writer.finish()?, true), (writer.finish_packed()?, false)] {
        let section = storage.sections().nth(1).unwrap();
        assert_eq!(section.units(), [Unit(1), Unit(2)]);
        assert_eq!(section.units().as_ptr().cast() == section.bytes().as_ptr(), is_in_place);
        assert_eq!(section.units().as_ptr(), section.units().as_ptr());
    }
    Ok(())
}

#[test]
fn empty_and_unnamed_things_are_kept() -> Result {
    assert_eq!(Storage::from_bytes(&[0; 64])?.root(), None);
    let mut writer = Writer::new(0);
    let name = writer.string("");
    writer.property(None, &[]);
    let end = Place { section: writer.section(Some(name), &[]), offset: 0 };
    writer.symbol(None, end);
    let storage = Storage::from_bytes(writer.finish_packed()?.as_bytes())?;
    assert_eq!(storage.section("").unwrap().units(), []);
    assert_eq!((storage.symbols().next().unwrap().place, storage.root()), (end, Some(end)));

    writer.symbol(Some(5), end);
    assert_mentions(writer.finish().unwrap_err(), &["the name of symbol 1 is 5"]);
    Ok(())
}

#[test]
fn storages_concatenate() -> Result {
    let bytes = [RING, &[0; 64], RING].concat();
    let all = Storage::all_in_place(bytes.clone())?;
    assert_eq!(all.iter().map(Storage::as_bytes).collect::<Vec<_>>(), [RING, &[0; 64], RING]);

    let mut stream = &bytes[..];
    for storage in all {
        assert_eq!(Storage::read_from(&mut stream)?.unwrap().as_bytes(), storage.as_bytes());
    }
    assert!(Storage::read_from(&mut stream)?.is_none());
    assert_mentions(Storage::from_bytes(&bytes).unwrap_err(), &["body size", "all_in_place"]);
    let cut = Storage::all_in_place([RING, &[0; 9]].concat()).unwrap_err();
    assert_mentions(cut, &[&format!("at byte {}", RING.len()), "header has 9"]);
    Ok(())
}

#[test]
fn saving_replaces_the_file_whole() -> Result {
    let folder = Folder::with(&[("data", "old")]);
    fs::hard_link(folder.path("data"), folder.path("held"))?;
    ring()?.save(folder.path("data"))?;
    assert_eq!(fs::read(folder.path("data"))?, ring()?.as_bytes());
    assert_eq!(fs::read(folder.path("held"))?, b"old", "the old file was written to");

    assert_mentions(ring()?.save(folder.path("no/data")).unwrap_err(), &["data"]);
    assert_mentions(ring()?.save(folder.root()).unwrap_err(), &["not an ordinary file"]);
    assert_eq!(fs::read_dir(folder.root())?.count(), 2);
    Ok(())
}
