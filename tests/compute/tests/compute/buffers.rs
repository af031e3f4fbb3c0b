//! Memory and transfers.

use compute_tests::{Kernels, cl, devices, mixed};
use port_rt::Error;

#[test]
fn ranges_are_read_written_and_copied() -> Result<(), Error> {
    for device in devices() {
        let mut buffer = device.upload(b"abcdefg")?;
        buffer.slice_mut(1..=2)?.write(b"XY")?;
        let (mut front, back) = buffer.split_at_mut(5)?;
        front.slice_mut(3..)?.copy_from(&back)?;
        assert_eq!(buffer.to_vec()?, b"aXYfgfg");

        let [mut to, from] = buffer.aliases();
        to.slice_mut(1..)?.copy_from(&*from.slice(..6)?)?;
        assert_eq!(buffer.slice(2..)?.to_vec()?, b"XYfgf");
        assert_eq!(buffer.slice(3..8).unwrap_err(), Error::OutOfRange { start: 3, end: 8, len: 7 });
        assert_eq!(buffer.write(b"ab"), Err(Error::Length { destination: 7, source: 2 }));
    }
    Ok(())
}

#[test]
fn fills_take_any_element_and_range() -> Result<(), Error> {
    for device in devices() {
        let mut triples = device.zeroed::<[u8; 3]>(50_000)?;
        triples.slice_mut(1..49_999)?.fill([1, 2, 3])?;
        assert!(
            triples.to_vec()? == [vec![[0; 3]], vec![[1, 2, 3]; 49_998], vec![[0; 3]]].concat()
        );
        let mut shorts = device.zeroed::<u16>(6)?;
        shorts.fill(0x0102)?;
        shorts.slice_mut(1..4)?.fill(7)?;
        assert_eq!(shorts.to_vec()?, [0x0102, 7, 7, 7, 0x0102, 0x0102]);
    }
    Ok(())
}

#[test]
fn empty_buffers_and_grids_are_fine() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut empty) = (Kernels::load(&device)?, device.upload::<u32>(&[])?);
        kernels.mix_in(&mut empty, 1)?;
        kernels.mix_in_on(64, &mut empty, 1)?;
        empty.fill(1)?;
        assert!(
            empty.to_vec()?.is_empty()
                && empty.map()?.is_empty()
                && empty.read_back()?.wait()?.is_empty()
        );
    }
    Ok(())
}

#[test]
fn large_transfers_pass_through_every_chunk() -> Result<(), Error> {
    let data: Vec<u8> = Vec::from_iter(0..251).repeat(280_000);
    for device in devices().filter(|it| !it.name().contains("Oclgrind")) {
        assert!(device.upload(&data)?.slice(3..)?.to_vec()? == data[3..]);
    }
    Ok(())
}

#[test]
fn many_small_buffers_stay_apart() -> Result<(), Error> {
    for device in devices() {
        let make = |n: usize| device.upload(&vec![n; 1 + n % 70]);
        let mut buffers = (0..5000).map(make).collect::<Result<Vec<_>, _>>()?;
        for n in (0..5000).step_by(3) {
            buffers[n] = make(n)?;
        }
        for n in (0..5000).step_by(97) {
            assert_eq!(buffers[n].to_vec()?, vec![n; 1 + n % 70]);
        }
    }
    Ok(())
}

#[test]
fn pinned_memory_moves_in_parts() -> Result<(), Error> {
    for device in devices() {
        let (mut pinned, mut buffer) = (device.pinned::<u32>(8)?, device.zeroed(3)?);
        pinned[1..4].copy_from_slice(&[1, 2, 3]);
        buffer.write(&pinned[1..4])?;
        buffer.read(&mut pinned[5..])?;
        assert_eq!(*pinned, [0, 1, 2, 3, 0, 1, 2, 3]);
    }
    Ok(())
}

#[test]
fn a_read_back_sees_earlier_work_and_no_later() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut data) = (Kernels::load(&device)?, device.zeroed(300_000)?);
        let (mut pinned, mut expected) = (device.pinned(data.len())?, 0);
        for value in 1..3 {
            kernels.mix_in_on(64, &mut data, value)?;
            let pending = data.read_back_into(pinned)?;
            kernels.mix_in_on(64, &mut data, 9)?;
            while !pending.is_ready()? {
                std::thread::yield_now();
            }
            pinned = pending.wait()?;
            assert_eq!(pinned[63..65], [mixed(expected, value), 0]);
            expected = mixed(pinned[0], 9);
        }
    }
    Ok(())
}

#[test]
fn a_mapping_shows_and_changes_the_buffer() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut data) = (Kernels::load(&device)?, device.zeroed_aligned(2, 64)?);
        kernels.mix_in(&mut data, 5)?;
        data.map()?[1] += 1;
        kernels.mix_in(&mut data, 0)?;
        assert_eq!(*data.map()?, [mixed(5, 0), mixed(6, 0)]);
        assert!(matches!(device.zeroed_aligned::<u8>(1, 3), Err(Error::Invalid(_))));
    }
    Ok(())
}

#[test]
fn shared_memory_holds_real_pointers() -> Result<(), Error> {
    for device in devices() {
        let shared = device.shared::<u64>(4, 4096);
        assert_eq!(shared.is_ok(), device.has_shared_memory());
        let Ok(mut nodes) = shared else { continue };
        let address = nodes.address().unwrap();
        assert_eq!(address % 4096, 0);
        nodes.map()?[1] = address + 24;
        nodes.slice_mut(3..)?.write(&[77])?;
        // SAFETY: the pointer leads to the last element.
        unsafe {
            cl::Module::load(&device)?
                .follow(1, cl::args::follow { nodes: &mut nodes.slice_mut(1..)? })?
        };
        assert_eq!(nodes.to_vec()?, [0, address + 24, 77, 77]);
    }
    Ok(())
}

#[test]
fn the_room_for_alignment_counts_towards_the_largest_buffer() {
    for device in devices() {
        let largest = device.max_buffer_size();
        let refusal = device.pinned::<u8>(largest as usize).map(drop);
        assert!(
            matches!(refusal, Err(Error::Limit { limit, .. }) if limit == largest),
            "{refusal:?}"
        );
    }
}
