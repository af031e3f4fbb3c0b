//! The CPU device's memory, with no kernel and no driver, so that Miri can run it.

use port_rt::memory::{Builder, RefFormat};
use port_rt::{Device, Error, bytemuck};
use std::thread;

#[test]
fn parts_of_a_buffer_are_used_on_several_threads() -> Result<(), Error> {
    let mut buffer = Device::cpu().zeroed::<[u8; 3]>(4)?;
    let (mut front, mut back) = buffer.split_at_mut(1)?;
    thread::scope(|scope| {
        let other = scope.spawn(|| back.fill([1, 2, 3]));
        front.write(&[[7, 8, 9]]).and(other.join().unwrap())
    })?;
    let [mut to, from] = buffer.aliases();
    to.slice_mut(1..3)?.copy_from(&*from.slice(..2)?)?;
    assert_eq!(buffer.to_vec()?, [[7, 8, 9], [7, 8, 9], [1, 2, 3], [1, 2, 3]]);
    Ok(())
}

#[test]
fn a_long_transfer_is_shared_between_the_cores() -> Result<(), Error> {
    let data = b"seven b".repeat(100_000);
    assert!(Device::cpu().upload(&data)?.to_vec()? == data);
    Ok(())
}

#[test]
fn the_device_writes_pinned_memory_that_the_host_has_borrowed() -> Result<(), Error> {
    let device = Device::cpu();
    let (mut pinned, mut buffer) = (device.pinned::<u32>(4)?, device.zeroed(2)?);
    let (front, back) = pinned.split_at_mut(2);
    front.copy_from_slice(&[1, 2]);
    buffer.write(front)?;
    buffer.read(back)?;
    assert_eq!([front, back], [[1, 2]; 2]);
    assert_eq!(*buffer.read_back()?.wait()?, [1, 2]);
    Ok(())
}

#[test]
fn a_mapping_keeps_recorded_work_away() -> Result<(), Error> {
    let device = Device::cpu();
    for mut buffer in [device.zeroed::<u32>(2)?, device.shared(2, 256)?] {
        let sequence = device.record(|| buffer.slice_mut(1..)?.fill(5))?;
        // SAFETY: it launches nothing.
        let replay = || unsafe { sequence.replay() };
        let mut mapping = buffer.map()?;
        mapping[0] = 4;
        assert_eq!(replay(), Err(Error::Mapped));
        drop(mapping);
        replay()?;
        assert_eq!(buffer.to_vec()?, [4, 5]);
    }
    Ok(())
}

#[test]
fn an_uploaded_storage_is_its_image() -> Result<(), Box<dyn std::error::Error>> {
    let mut builder = Builder::new(RefFormat::new(2, 0)?);
    let root = builder.add([1_u32, 2])?;
    let storage = builder.finish(root)?;
    let uploaded = storage.upload(&Device::cpu())?.to_vec()?;
    assert_eq!(storage.to_image()?, bytemuck::cast_slice(&uploaded));
    Ok(())
}
