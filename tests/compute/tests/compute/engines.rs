//! Working inside an engine's queues, images and command buffers.

use compute_tests::{Kernels, device, hlsl_sampling, mixed};
use port_rt::image::{Address, Filter};
use port_rt::opencl::opencl3::command_queue::CommandQueue;
use port_rt::opencl::opencl3::types::CL_BLOCKING;
use port_rt::vulkan::ash::{self, vk};
use port_rt::vulkan::{Features, Handles};
use port_rt::{Api, Buffer, Device, Error, Image, Sampler};
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Mutex, OnceLock};

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
fn an_opencl_queue_is_joined_and_events_pass_both_ways() -> Outcome {
    let Some(owner) = device(Api::OpenCl) else { return Ok(()) };
    let queue = CommandQueue::create_default(owner.opencl_context().unwrap(), 0)?;
    let (guest, mut data, mut seen) =
        (Device::from_opencl_queue(&queue)?, owner.upload(&[1u32])?, [0]);
    let theirs = data.to_opencl3()?;
    Kernels::load(&owner)?.mix_in(&mut data, 2)?;
    guest.wait_for_opencl_event(&owner.opencl_event()?)?;
    // SAFETY: the buffer is whole, and the event orders the two queues.
    unsafe {
        let mut joined = Buffer::from_opencl3(&guest, &theirs)?;
        Kernels::load(&guest)?.mix_in(&mut joined, 3)?;
        queue.enqueue_read_buffer(&theirs, CL_BLOCKING, 0, &mut seen, &[])?;
    }
    assert_eq!(seen, [mixed(mixed(1, 2), 3)]);
    assert!(guest.time(|| Ok(())).unwrap_err().to_string().contains("CL_QUEUE_PROFILING_ENABLE"));
    Ok(())
}

#[test]
fn a_sequence_goes_into_the_callers_command_buffer() -> Outcome {
    let Some(device) = device(Api::Vulkan) else { return Ok(()) };
    let (kernels, mut data, copy) =
        (Kernels::load(&device)?, device.zeroed(1)?, device.zeroed::<u32>(1)?);
    let sequence = device.record(|| kernels.mix_in(&mut data, 3))?;
    let Handles { device: raw, queue_family, .. } = device.vulkan_handles().unwrap();
    let [from, to] = [&data, &copy].map(|it| it.vulkan_buffer().unwrap().buffer);
    // SAFETY: all is this device's, and lives until the wait has ended.
    unsafe {
        let pool = vk::CommandPoolCreateInfo::default().queue_family_index(*queue_family);
        let pool = raw.create_command_pool(&pool, None)?;
        let one =
            vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let frame = raw.allocate_command_buffers(&one)?;
        raw.begin_command_buffer(frame[0], &Default::default())?;
        let recorded = [sequence.record_into(frame[0])?, sequence.record_into(frame[0])?];
        raw.cmd_copy_buffer(frame[0], from, to, &[vk::BufferCopy::default().size(4)]);
        raw.end_command_buffer(frame[0])?;
        drop((sequence, kernels));
        let submit = [vk::SubmitInfo::default().command_buffers(&frame)];
        device.with_vulkan_queue(|queue| raw.queue_submit(queue, &submit, vk::Fence::null()))??;
        assert_eq!(copy.to_vec()?, [mixed(3, 3)]);
        raw.destroy_command_pool(pool, None);
        drop(recorded);
    }
    Ok(())
}

static REAL: OnceLock<ash::Instance> = OnceLock::new();
static LABELS: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Joins `owner` as a device that filters nothing, and whose labels go to [`LABELS`].
fn join_as_a_phone(owner: &Device) -> Result<Device, Error> {
    unsafe extern "system" fn formats(
        device: vk::PhysicalDevice,
        format: vk::Format,
        answer: &mut vk::FormatProperties,
    ) {
        // SAFETY: the arguments are passed on.
        *answer = unsafe { REAL.wait().get_physical_device_format_properties(device, format) };
        answer.optimal_tiling_features &= !vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR;
    }
    unsafe extern "system" fn begin(_: vk::CommandBuffer, label: &vk::DebugUtilsLabelEXT<'_>) {
        // SAFETY: a label has a name.
        let name = unsafe { label.label_name_as_c_str() }.unwrap();
        LABELS.lock().unwrap().push(name.to_string_lossy().into());
    }
    extern "system" fn end(_: vk::CommandBuffer) {
        LABELS.lock().unwrap().push("end".into());
    }
    unsafe extern "system" fn find(_: vk::Device, name: *const c_char) -> *const c_void {
        // SAFETY: it is a C string.
        match unsafe { CStr::from_ptr(name) }.to_bytes() {
            b"vkCmdBeginDebugUtilsLabelEXT" => begin as _,
            b"vkCmdEndDebugUtilsLabelEXT" => end as _,
            _ => std::ptr::null(),
        }
    }
    let handles = owner.vulkan_handles().unwrap().clone();
    let real = REAL.get_or_init(|| handles.instance.clone());
    let (mut functions, mut features) = (real.fp_v1_0().clone(), Features::default());
    features.debug_utils = true;
    // SAFETY: the replacements have the right signatures, and the test keeps the owner alive and idle.
    unsafe {
        use std::mem::transmute;
        functions.get_physical_device_format_properties =
            transmute::<*const (), vk::PFN_vkGetPhysicalDeviceFormatProperties>(formats as _);
        functions.get_device_proc_addr =
            transmute::<*const (), vk::PFN_vkGetDeviceProcAddr>(find as _);
        let instance = ash::Instance::from_parts_1_3(
            real.handle(),
            functions,
            real.fp_v1_1().clone(),
            real.fp_v1_3().clone(),
        );
        Device::from_vulkan(Handles { instance, ..handles }, vk::API_VERSION_1_3, &features)
    }
}

#[test]
fn a_joined_image_is_sampled_only_as_the_device_can_and_launches_have_labels() -> Outcome {
    let Some(owner) = device(Api::Vulkan) else { return Ok(()) };
    let mut theirs: Image<f32> = owner.image([1, 1])?;
    theirs.write(&[2.5])?;
    owner.wait()?;
    let (phone, image) = (join_as_a_phone(&owner)?, theirs.vulkan_image().unwrap().0);
    // SAFETY: the image is the device's, as described, and outlives the work.
    let source: Image<f32> =
        unsafe { Image::from_vulkan(&phone, image, [1, 1], 1, vk::ImageUsageFlags::SAMPLED)? };
    let (module, mut result) = (hlsl_sampling::Module::load(&phone)?, phone.zeroed(1)?);
    let counts: Image<u32> = phone.image([1, 1])?;
    let mut sample = |filter| {
        let (blend, result) = (Sampler::new(filter, Address::Repeat), &mut result);
        let arguments = hlsl_sampling::args::sample_and_load {
            source: &source,
            counts: &counts,
            blend,
            level: 0.0,
            result,
        };
        module.sample_and_load(1, arguments)
    };
    assert!(!phone.can_filter::<f32>());
    let refusal = sample(Filter::Linear).unwrap_err().to_string();
    assert!(
        refusal.contains("`blend` is linear, but this device cannot filter the f32 of `source`"),
        "{refusal}"
    );
    sample(Filter::Nearest)?;
    assert_eq!(result.to_vec()?, [2.5]);
    assert_eq!(*LABELS.lock().unwrap(), ["sample_and_load", "end"]);
    Ok(())
}
