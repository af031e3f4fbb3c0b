//! Safe code cannot take memory away from the device.

use compute_tests::{Kernels, devices, mixed};
use port_rt::{Device, Error};
use std::{mem, thread};

#[test]
fn anything_may_be_dropped_with_work_in_flight() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut sum) = (Kernels::load(&device)?, device.zeroed(1000)?);
        for value in 0..50 {
            let term = device.upload(&[value; 1000])?;
            kernels.add(&term, &mut sum)?;
            drop(term.read_back()?);
        }
        drop((kernels, device));
        assert_eq!(sum.to_vec()?, [1225; 1000]);
        Kernels::load(sum.device())?.mix_in(&mut sum, 1)?;
    }
    Ok(())
}

#[test]
fn forgetting_a_guard_frees_nothing() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut data) = (Kernels::load(&device)?, device.upload(&[1, 2])?);
        let sequence = device.record(|| kernels.mix_in(&mut data, 1))?;
        mem::forget(data.slice_mut(1..)?);
        mem::forget(data.read_back()?);
        assert_eq!(data.to_vec()?, [1, 2]);

        mem::forget(data.map()?);
        // SAFETY: the kernel stays below its count.
        let replayed = unsafe { sequence.replay() };
        assert_eq!(
            [replayed, kernels.mix_in(&mut data, 1), data.fill(0), data.write(&[0; 2])],
            [const { Err(Error::Mapped) }; 4]
        );
    }
    Ok(())
}

#[test]
fn many_threads_share_one_device() -> Result<(), Error> {
    for device in devices() {
        let kernels = Kernels::load(&device)?;
        let work = |seed: u32| {
            let mut data = device.upload(&[seed; 200])?;
            for round in 1..=20 {
                kernels.mix_in(&mut data, seed)?;
                if round % 5 == 0 {
                    assert_eq!(data.to_vec()?, [(0..round).fold(seed, |x, _| mixed(x, seed)); 200]);
                }
            }
            device.wait()
        };
        thread::scope(|scope| {
            let threads = Vec::from_iter((0..8).map(|seed| scope.spawn(move || work(seed))));
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
    }
    Ok(())
}

#[test]
fn a_buffer_of_another_device_is_refused() -> Result<(), Error> {
    for device in devices() {
        let mut foreign = Device::cpu().zeroed(4)?;
        let refusal = Kernels::load(&device)?.mix_in(&mut foreign, 0);
        assert_eq!(refusal, Err(Error::WrongDevice { what: "the argument `data`".into() }));
        assert!(matches!(device.zeroed(4)?.copy_from(&foreign), Err(Error::WrongDevice { .. })));
    }
    Ok(())
}

#[test]
fn too_much_memory_is_an_error() -> Result<(), Error> {
    for device in devices() {
        for len in [1 << 57, usize::MAX] {
            assert!(matches!(
                device.zeroed::<u32>(len),
                Err(Error::Limit { .. } | Error::OutOfMemory)
            ));
        }
        assert_eq!(device.zeroed::<u8>(1)?.to_vec()?, [0]);
    }
    Ok(())
}
