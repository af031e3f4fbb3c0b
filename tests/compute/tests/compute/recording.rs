//! Sequences, profiles and futures.

use compute_tests::{Kernels, devices, mixed, shader_devices};
use port_rt::{Api, Error, Image};
use std::sync::Arc;
use std::task::{Context, Poll, Wake};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

#[test]
fn what_is_made_inside_starts_afresh_at_each_replay() -> Result<(), Error> {
    for device in devices() {
        let (kernels, one) = (Kernels::load(&device)?, device.upload(&[1])?);
        let (made, sequence) = device.record(|| {
            let mut made = [device.zeroed(1)?, device.upload(&[10])?];
            made.iter_mut().try_for_each(|sum| kernels.add(&one, sum))?;
            Ok(made)
        })?;
        for _ in 0..3 {
            // SAFETY: the kernel stays below its count.
            unsafe { sequence.replay()? };
            assert_eq!([made[0].to_vec()?, made[1].to_vec()?], [[1], [11]]);
        }
        if device.api() != Api::Cpu {
            let (mut image, sequence): (Image<u32>, _) = device.record(|| device.image([1, 1]))?;
            image.write(&[5])?;
            // SAFETY: it launches nothing.
            unsafe { sequence.replay()? };
            assert_eq!(image.to_vec()?, [0]);
        }
    }
    Ok(())
}

#[test]
fn values_change_between_replays() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut data) = (Kernels::load(&device)?, device.zeroed(1)?);
        let mut sequence = device
            .record(|| [1, 2].into_iter().try_for_each(|it| kernels.mix_in(&mut data, it)))?;
        sequence.set("value", 7_u32)?;
        sequence.set_in(1, "value", 9_u32)?;
        // SAFETY: the kernel stays below its count.
        (0..3).try_for_each(|_| unsafe { sequence.replay() })?;
        assert_eq!(data.to_vec()?, [[7, 9].repeat(3).into_iter().fold(0, mixed)]);
        assert_eq!(
            sequence.set("value", 1_u8).unwrap_err().to_string(),
            "`value` takes 4 bytes, not 1"
        );
        assert_eq!(
            sequence.set_in(2, "value", 1_u32),
            Err(Error::OutOfRange { start: 2, end: 3, len: 2 })
        );
        assert!(sequence.set("data", 1_u32).is_err());
    }
    Ok(())
}

#[test]
fn a_long_sequence_keeps_its_order_across_its_parts() -> Result<(), Error> {
    for device in shader_devices() {
        let (kernels, mut data) = (Kernels::load(&device)?, device.zeroed(1)?);
        let sequence =
            device.record(|| (0..1100).try_for_each(|it| kernels.mix_in(&mut data, it)))?;
        for replays in 1..=3 {
            // SAFETY: the kernel stays below its count.
            unsafe { sequence.replay()? };
            assert_eq!(data.to_vec()?, [(0..replays).flat_map(|_| 0..1100).fold(0, mixed)]);
        }
    }
    Ok(())
}

#[test]
fn a_profile_has_each_launch_in_order() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut data, start) =
            (Kernels::load(&device)?, device.zeroed(64)?, Instant::now());
        let sequence = device.record(|| kernels.number([64, 1, 1], &mut data))?;
        let profile = device.profile(|| {
            (0..200).try_for_each(|value| kernels.mix_in(&mut data, value))?;
            // SAFETY: the kernel has an element for each thread.
            unsafe { sequence.replay() }.map(|()| "done")
        })?;
        let names: Vec<_> = profile.launches.iter().map(|(name, _)| name.as_str()).collect();
        assert_eq!((names, profile.value), ([&["mix_in"; 200][..], &["number"]].concat(), "done"));
        let total: Duration = profile.launches.iter().map(|(_, time)| *time).sum();
        assert!(Duration::ZERO < total && total <= start.elapsed() && profile.starts.is_sorted());

        let mut trace = Vec::new();
        profile.write_trace(&mut trace).unwrap();
        let trace: serde_json::Value = serde_json::from_slice(&trace).unwrap();
        let last = &trace["traceEvents"][200];
        assert_eq!((&last["name"], &last["ph"]), (&"number".into(), &"X".into()));
        assert!(
            (last["dur"].as_f64().unwrap() - profile.launches[200].1.as_secs_f64() * 1e6).abs()
                < 1e-3
        );
        assert_eq!(device.time(|| Ok(data.len()))?.0, 64);
    }
    Ok(())
}

#[test]
fn a_read_back_wakes_its_task() -> Result<(), Error> {
    struct Unpark(Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = Arc::new(Unpark(thread::current())).into();
    for device in devices() {
        let (kernels, mut data) = (Kernels::load(&device)?, device.zeroed(64)?);
        (0..50).try_for_each(|value| kernels.mix_in(&mut data, value))?;
        let mut task = std::pin::pin!(async { data.read_back()?.await });
        let arrived = loop {
            match task.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(arrived) => break arrived?,
                Poll::Pending => thread::park(),
            }
        };
        assert_eq!(*arrived, [(0..50).fold(0, mixed); 64]);
    }
    Ok(())
}
