//! Storages on devices.

use crate::Result;
use crate::storage::ring;
use crate::targets::{TARGETS, Target};
use memory_tests::in_opencl;
use memory_tests::search::{self, Branch};
use port_rt::memory::{Builder, Node, RefFormat};

const AROUND_THE_RING: [u32; 8] = [1, 2, 3, 4, 5, 1, 2, 3];

#[test]
fn every_target_walks_a_cycle() -> Result {
    for target in TARGETS.iter() {
        assert_eq!(
            target.run(in_opencl::OP_WALK, &ring()?, 1)?,
            [AROUND_THE_RING],
            "{}",
            target.name()
        );
    }
    Ok(())
}

#[test]
fn shared_memory_has_real_pointers() -> Result {
    let mut sharing = 0;
    for target in TARGETS.iter() {
        let Target::OpenCl(device, module) = target else { continue };
        if !device.has_shared_memory() {
            assert!(ring()?.share(device).is_err());
            continue;
        }
        sharing += 1;
        for (storage, expected) in
            [(ring()?.share(device)?, AROUND_THE_RING), (ring()?.upload(device)?, [0; 8])]
        {
            let mut values = device.zeroed(8)?;
            let arguments =
                in_opencl::args::walk_pointers { storage: &storage, values: &mut values, count: 8 };
            // SAFETY: the ring has no end, and `values` has `count` elements.
            unsafe { module.walk_pointers(1, arguments)? };
            assert_eq!(values.to_vec()?, expected, "on {device}");
        }
    }
    if sharing == 0 {
        test_support::skip("no device has shared virtual memory");
    }
    Ok(())
}

/// A balanced tree that maps each key to its square, with the levels spread over two sections.
fn add_tree(builder: &mut Builder, keys: &[u32], depth: usize) -> Result<Node<Branch>> {
    let (middle, key) = (keys.len() / 2, keys[keys.len() / 2]);
    builder.section(["upper", "lower"][usize::from(depth > 5)]);
    let node = builder.add(Branch::new(key, key * key, [0; 2]))?;
    for (side, keys) in [&keys[..middle], &keys[middle + 1..]].into_iter().enumerate() {
        if !keys.is_empty() {
            let child = add_tree(builder, keys, depth + 1)?;
            builder.link(node, |branch| &mut branch.children[side], child)?;
        }
    }
    Ok(node)
}

#[test]
#[cfg(target_os = "linux")]
fn ebpf_searches_a_tree_that_the_host_built() -> Result {
    const XDP_PASS: u32 = 2;
    if !test_support::linux::privileged() {
        return Ok(());
    }
    let mut builder = Builder::new(RefFormat::from_bits(search::TREE_FORMAT as u32)?);
    let root = add_tree(&mut builder, &(0..3000).step_by(3).collect::<Vec<_>>(), 0)?;
    let storage = builder.finish(root)?;

    let too_small = storage.upload_to_map(&search::Module::load()?.maps.tree).unwrap_err();
    test_support::assert_mentions(too_small, &["needs 4 pages", "has 1"]);
    let bpf = search::Module::builder().resize(search::MapId::tree, storage.pages()).load()?;
    storage.upload_to_map(&bpf.maps.tree)?;
    for key in 0..3100_u32 {
        let verdict = bpf.programs.find.test_run(&key.to_ne_bytes().repeat(15))?.return_value;
        let value =
            (verdict == XDP_PASS).then(|| bpf.globals.found()).transpose()?.map(|it| it.value);
        assert_eq!(value, (key < 3000 && key % 3 == 0).then_some(key * key));
    }
    Ok(())
}
