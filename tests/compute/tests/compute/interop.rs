//! Joining a device that somebody else opened, which also lets a test make its driver fail.

use compute_tests::{Kernels, device, hlsl, mixed};
use port_rt::vulkan::ash::vk::Handle;
use port_rt::vulkan::ash::{self, vk};
use port_rt::vulkan::{Features, Handles};
use port_rt::{Api, Buffer, Device, Error};
use std::ffi::c_void;

#[test]
fn an_opencl_context_and_its_buffers_are_shared() -> Result<(), Error> {
    let Some(owner) = device(Api::OpenCl) else { return Ok(()) };
    let (handles, data) = (owner.opencl_handles().unwrap(), owner.upload(&[1u32, 2])?);
    // SAFETY: the handles are the owner's, whose queue is idle while the guest works.
    unsafe {
        let guest = Device::from_opencl(handles.context, handles.device)?;
        let mut same = Buffer::<u32>::from_opencl(&guest, data.opencl_buffer().unwrap().0)?;
        Kernels::load(&guest)?.mix_in(&mut same, 5)?;
        guest.wait()?;
    }
    assert_eq!(data.to_vec()?, [mixed(1, 5), mixed(2, 5)]);
    Ok(())
}

/// Joins `owner` with no features, and with the Vulkan function `broken` replaced.
fn join(owner: &Device, broken: Option<(&str, *const c_void)>) -> Result<Device, Error> {
    let handles = owner.vulkan_handles().unwrap().clone();
    let raw = handles.device.handle();
    // SAFETY: each test keeps the owner alive and idle, and a replacement has the right signature.
    unsafe {
        let device = ash::Device::load_with(
            |name| match broken {
                Some((broken, replacement)) if name.to_bytes() == broken.as_bytes() => replacement,
                _ => handles
                    .instance
                    .get_device_proc_addr(raw, name.as_ptr())
                    .map_or(std::ptr::null(), |it| it as _),
            },
            raw,
        );
        Device::from_vulkan(
            Handles { device, ..handles },
            vk::API_VERSION_1_3,
            &Features::default(),
        )
    }
}

#[test]
fn a_vulkan_device_and_its_buffers_are_shared() -> Result<(), Error> {
    let Some(owner) = device(Api::Vulkan) else { return Ok(()) };
    let (data, guest) = (owner.upload(&[1u32, 2])?, join(&owner, None)?);
    assert!(!owner.with_vulkan_queue(|queue| queue.is_null())?);
    // SAFETY: the buffer is the device's, and outlives the guest's work.
    let mut same =
        unsafe { Buffer::<u32>::from_vulkan(&guest, data.vulkan_buffer().unwrap().buffer, 2)? };
    Kernels::load(&guest)?.mix_in(&mut same, 5)?;
    guest.wait()?;
    assert_eq!(data.to_vec()?, [mixed(1, 5), mixed(2, 5)]);
    Ok(())
}

#[test]
fn a_missing_feature_is_named() -> Result<(), Error> {
    let Some(owner) = device(Api::Vulkan) else { return Ok(()) };
    let message =
        compute_tests::hlsl_double::Module::load(&join(&owner, None)?).unwrap_err().to_string();
    assert!(message.contains("`square` needs the Vulkan feature shaderFloat64"), "{message}");
    compute_tests::hlsl_double::Module::load(&owner).map(drop)
}

#[test]
fn a_lost_device_stays_an_error() -> Result<(), Error> {
    extern "system" fn submit(_: vk::Queue, _: u32, _: *const c_void, _: vk::Fence) -> vk::Result {
        vk::Result::ERROR_DEVICE_LOST
    }
    let Some(owner) = device(Api::Vulkan) else { return Ok(()) };
    let lost = join(&owner, Some(("vkQueueSubmit", submit as _)))?;
    let (kernels, mut data) = (Kernels::Hlsl(hlsl::Module::load(&lost)?), lost.zeroed(4)?);
    assert_eq!(
        [kernels.mix_in(&mut data, 1), data.to_vec().map(drop), lost.wait()],
        [const { Err(Error::DeviceLost) }; 3]
    );
    Ok(())
}

#[test]
fn a_full_device_is_an_error() -> Result<(), Error> {
    extern "system" fn allocate(
        _: vk::Device,
        _: *const c_void,
        _: *const c_void,
        _: *mut c_void,
    ) -> vk::Result {
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
    }
    let Some(owner) = device(Api::Vulkan) else { return Ok(()) };
    let full = join(&owner, Some(("vkAllocateMemory", allocate as _)))?;
    assert_eq!(full.zeroed::<u32>(4).unwrap_err(), Error::OutOfMemory);
    Ok(())
}
