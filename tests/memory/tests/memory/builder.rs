//! Building linked data, and reading it back.

use crate::Result;
use memory_tests::search::Branch;
use port_rt::memory::{Builder, Node, RefFormat, Target, Unit};
use test_support::{Random, assert_mentions};

#[test]
fn any_graph_reads_back_as_it_was_linked() -> Result {
    for seed in 0..50 {
        let random = &mut Random(seed);
        let [index_bits, shift, near_shift] = [5, 3, 3].map(|bound| random.below(bound) as u32);
        let format = RefFormat::new(index_bits + 2, shift)?.with_near_shift(near_shift)?;
        let (mut builder, mut nodes) = (Builder::new(format), Vec::new());
        for key in 0..100 {
            builder.section(["a", "b", "c"][random.below(3)]);
            nodes.push(builder.add(Branch::new(key, 0, [0; 2]))?);
        }
        let edges: Vec<[usize; 2]> =
            (0..100).map(|_| [(); 2].map(|()| random.below(100))).collect();
        for (&from, targets) in nodes.iter().zip(&edges) {
            for side in 0..2 {
                builder.link(from, |branch| &mut branch.children[side], nodes[targets[side]])?;
            }
        }
        let storage = builder.finish(nodes[7])?;
        let reader = storage.reader(format);
        assert_eq!(reader.root()?, nodes[7]);
        for (&from, targets) in nodes.iter().zip(edges) {
            for (reference, target) in reader.get(from)?.children.into_iter().zip(targets) {
                let to: Node<Branch> = reader.follow(from, reference)?;
                assert_eq!(reader.get(to)?.key as usize, target);
            }
        }
    }
    Ok(())
}

#[test]
fn links_are_near_then_far_then_refused_by_name() -> Result {
    let format = RefFormat::new(1, 0)?;
    let mut builder = Builder::new(format);
    let nodes =
        (0..300).map(|_| builder.add([0_i8; 4])).collect::<std::result::Result<Vec<_>, _>>()?;
    for (lane, to) in [128, 0, 129].into_iter().enumerate() {
        builder.link(nodes[0], |node| &mut node[lane], nodes[to])?;
    }
    let error = builder.link(nodes[0], |node| &mut node[3], nodes[299]).unwrap_err();
    assert_mentions(
        error,
        &["8-bit reference at byte 3", "`[i8; 4]` at unit 0", "unit 299", "table is full"],
    );

    let storage = builder.finish(nodes[0])?;
    let targets = storage.reader(format).get(nodes[0])?.map(|it| format.decode(it.into()));
    let far = |index, offset| Target::Far { index, offset };
    assert_eq!(targets, [Target::Near { distance: 128 }, far(0, 0), far(1, 1), far(0, 0)]);
    Ok(())
}

#[test]
fn zero_leads_to_the_first_node_whichever_section_it_is_in() -> Result {
    let format = RefFormat::new(2, 0)?;
    let mut builder = Builder::new(format);
    let first = builder.section("unused").section("used").add(7)?;
    assert_eq!(builder.finish(first)?.reader(format).follow::<_, i32>(first, 0)?, first);
    Ok(())
}

#[test]
fn encoding_checks_its_ranges() -> Result {
    let format = RefFormat::new(2, 1)?;
    for (target, cause) in [
        (Target::Near { distance: 0 }, "must lead forward"),
        (Target::Near { distance: 129 }, "129 units is over 128"),
        (Target::Far { index: 4, offset: 0 }, "index 4 is not below 4"),
        (Target::Far { index: 0, offset: 3 }, "no multiple of 2"),
        (Target::Far { index: 0, offset: u64::MAX - 1 }, "is over 62"),
    ] {
        assert_mentions(format.encode::<i8>(target).unwrap_err(), &["8 bits", cause]);
    }
    assert_mentions(RefFormat::new(32, 0).unwrap_err(), &["`index_bits` is 32"]);
    assert_eq!(RefFormat::from_bits(format.to_bits())?, format);
    Ok(())
}

#[test]
fn the_reader_stays_in_its_sections() -> Result {
    let format = RefFormat::new(2, 0)?;
    let mut builder = Builder::new(format);
    let first = builder.add_slice(&[1_u32, 2])?;
    builder.section("next").add([9_u32; 64])?;
    let storage = builder.finish(first)?;
    let reader = storage.reader(format);

    assert_eq!(reader.element(first, 1)?, 2);
    assert_mentions(reader.element(first, 2).unwrap_err(), &["element 2", "8 bytes"]);
    assert_mentions(reader.get(first.cast::<[u32; 3]>()).unwrap_err(), &["[u32; 3]"]);
    assert_mentions(reader.follow::<_, u32>(first, -16).unwrap_err(), &["16 units", "section 0"]);
    assert_mentions(reader.follow::<_, u32>(first, 3).unwrap_err(), &["entry 3 of a table of 1"]);
    Ok(())
}

#[test]
fn generated_structs_convert_to_and_from_units() {
    let branch = Branch::new(1, 2, [3, -1]);
    let units: [Unit; 3] = branch.into();
    assert_eq!(units, [Unit(1), Unit(2), Unit(0xffff_0003)]);
    assert_eq!(Branch::from(units), branch);
}
