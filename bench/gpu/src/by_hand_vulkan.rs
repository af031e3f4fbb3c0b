//! The side that uses ash. Its device has no robustness and its code no guards, so the race shows
//! what safety costs. It frees only large memory.

use crate::{Element, GROUP, Result, Side, Work, hlsl};
use port_rt::Device;
use port_rt::vulkan::Handles;
use port_rt::vulkan::ash::{self, vk};
use std::ffi::CStr;

const BY_DXC: [(&CStr, &[u8]); 3] = [
    (c"triad", include_bytes!(concat!(env!("OUT_DIR"), "/triad.spv"))),
    (c"nbody", include_bytes!(concat!(env!("OUT_DIR"), "/nbody.spv"))),
    (c"reduce", include_bytes!(concat!(env!("OUT_DIR"), "/reduce.spv"))),
];
const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;
const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

pub struct ByHand {
    device: ash::Device,
    queue: vk::Queue,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    layout: vk::PipelineLayout,
    set: vk::DescriptorSet,
    pipelines: [vk::Pipeline; 3],
    /// The output, two inputs, and pinned memory.
    buffers: [(vk::Buffer, vk::DeviceMemory); 4],
    pinned: &'static mut [Element],
}

impl ByHand {
    pub fn new(port: &Device, len: usize) -> Result<Self> {
        use vk::MemoryPropertyFlags as Is;
        let handles = &plain_device(port.vulkan_handles().ok_or("there is no Vulkan device")?)?;
        let (device, size) = (handles.device.clone(), (len * size_of::<Element>()) as u64);
        let local = || buffer(handles, size, Is::DEVICE_LOCAL);
        let buffers = [
            local()?,
            local()?,
            local()?,
            buffer(handles, size, Is::HOST_VISIBLE | Is::HOST_COHERENT | Is::HOST_CACHED)?,
        ];
        let ty = vk::DescriptorType::STORAGE_BUFFER;
        // SAFETY: each description is complete, and matches the shaders' one layout.
        unsafe {
            let bindings = [0, 1, 2].map(|n| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(n)
                    .descriptor_type(ty)
                    .descriptor_count(1)
                    .stage_flags(STAGE)
            });
            let sets = [device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?];
            let push = [vk::PushConstantRange { stage_flags: STAGE, offset: 0, size: 16 }];
            let layout = device.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default()
                    .set_layouts(&sets)
                    .push_constant_ranges(&push),
                None,
            )?;
            let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 3 }];
            let pool = device.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes),
                None,
            )?;
            let set = device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&sets),
            )?[0];
            let ranges = buffers.map(|(buffer, _)| vk::DescriptorBufferInfo {
                buffer,
                offset: 0,
                range: size,
            });
            device.update_descriptor_sets(
                &[vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .descriptor_type(ty)
                    .buffer_info(&ranges[..3])],
                &[],
            );

            let info = vk::CommandPoolCreateInfo::default()
                .queue_family_index(handles.queue_family)
                .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(device.create_command_pool(&info, None)?)
                .command_buffer_count(1);
            let (commands, fence) = (
                device.allocate_command_buffers(&info)?[0],
                device.create_fence(&Default::default(), None)?,
            );
            let pinned = std::slice::from_raw_parts_mut(
                device.map_memory(buffers[3].1, 0, size, Default::default())?.cast(),
                len,
            );
            let build = |module, name| pipeline(&device, layout, module, name);
            let pipelines = [
                build(hlsl::spirv::triad, c"triad")?,
                build(hlsl::spirv::nbody, c"nbody")?,
                build(hlsl::spirv::reduce, c"reduce")?,
            ];
            Ok(Self {
                device,
                queue: handles.queue,
                commands,
                fence,
                layout,
                set,
                pipelines,
                buffers,
                pinned,
            })
        }
    }

    /// Switches to the code of DXC and its optimiser, if the build found that.
    pub fn use_dxc(&mut self) -> Result<bool> {
        for (slot, (name, bytes)) in self.pipelines.iter_mut().zip(BY_DXC) {
            let Ok(module) = ash::util::read_spv(&mut std::io::Cursor::new(bytes)) else {
                return Ok(false);
            };
            *slot = pipeline(&self.device, self.layout, &module, name)?;
        }
        Ok(true)
    }

    /// Records, submits and waits.
    fn run(&self, record: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result {
        let (device, commands) = (&self.device, [self.commands]);
        // SAFETY: earlier work has ended.
        unsafe {
            device.begin_command_buffer(
                self.commands,
                &vk::CommandBufferBeginInfo::default()
                    .flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT),
            )?;
            record(device, self.commands);
            device.end_command_buffer(self.commands)?;
            device.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                self.fence,
            )?;
            device.wait_for_fences(&[self.fence], true, u64::MAX)?;
            Ok(device.reset_fences(&[self.fence])?)
        }
    }

    fn copy(&self, from: usize, to: usize) -> Result {
        let all = [vk::BufferCopy::default().size(size_of_val(self.pinned) as u64)];
        // SAFETY: all buffers have this size.
        self.run(|device, commands| unsafe {
            device.cmd_copy_buffer(commands, self.buffers[from].0, self.buffers[to].0, &all)
        })
    }
}

/// Another device on the same hardware, with no feature.
fn plain_device(port: &Handles) -> Result<Handles> {
    let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(port.queue_family);
    let queues = [queue.queue_priorities(&[1.0])];
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
    // SAFETY: the hardware has this family, and Port's instance is never destroyed.
    unsafe {
        let device = port.instance.create_device(port.physical_device, &info, None)?;
        Ok(Handles { queue: device.get_device_queue(port.queue_family, 0), device, ..port.clone() })
    }
}

fn buffer(
    handles: &Handles,
    size: u64,
    flags: vk::MemoryPropertyFlags,
) -> Result<(vk::Buffer, vk::DeviceMemory)> {
    use vk::BufferUsageFlags as As;
    let (device, usage) =
        (&handles.device, As::STORAGE_BUFFER | As::TRANSFER_SRC | As::TRANSFER_DST);
    // SAFETY: the memory meets the buffer's requirements.
    unsafe {
        let buffer =
            device.create_buffer(&vk::BufferCreateInfo::default().size(size).usage(usage), None)?;
        let needs = device.get_buffer_memory_requirements(buffer);
        let types = handles
            .instance
            .get_physical_device_memory_properties(handles.physical_device)
            .memory_types;
        let fits = |&index: &u32| {
            needs.memory_type_bits >> index & 1 == 1
                && types[index as usize].property_flags.contains(flags)
        };
        let index = (0..32).find(fits).ok_or("no type of memory fits")?;
        let memory = device.allocate_memory(
            &vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index),
            None,
        )?;
        device.bind_buffer_memory(buffer, memory, 0)?;
        Ok((buffer, memory))
    }
}

fn pipeline(
    device: &ash::Device,
    layout: vk::PipelineLayout,
    module: &[u32],
    name: &CStr,
) -> Result<vk::Pipeline> {
    // SAFETY: the module is valid, and has this layout.
    unsafe {
        let module = device
            .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(module), None)?;
        let stage =
            vk::PipelineShaderStageCreateInfo::default().stage(STAGE).module(module).name(name);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        Ok(device
            .create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
            .map_err(|it| it.1)?[0])
    }
}

impl Side for ByHand {
    fn launch(&mut self, work: Work, threads: usize, times: usize) -> Result {
        let (stage, write) =
            (vk::PipelineStageFlags::COMPUTE_SHADER, vk::AccessFlags::SHADER_WRITE);
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(write)
            .dst_access_mask(write | vk::AccessFlags::SHADER_READ)];
        // SAFETY: all is bound, and each buffer has an element for each thread.
        self.run(|device, commands| unsafe {
            device.cmd_bind_pipeline(commands, COMPUTE, self.pipelines[work as usize]);
            device.cmd_bind_descriptor_sets(commands, COMPUTE, self.layout, 0, &[self.set], &[]);
            for _ in 0..times {
                device.cmd_pipeline_barrier(
                    commands,
                    stage,
                    stage,
                    Default::default(),
                    &barrier,
                    &[],
                    &[],
                );
                device.cmd_push_constants(
                    commands,
                    self.layout,
                    STAGE,
                    0,
                    &(threads as u32).to_ne_bytes(),
                );
                device.cmd_dispatch(commands, (threads / GROUP) as u32, 1, 1);
            }
        })
    }

    /// Vulkan has no pageable copy, so this is the usual one through a staging buffer.
    fn upload(&mut self, data: &[Element]) -> Result {
        (1..3).try_for_each(|input| {
            self.pinned.copy_from_slice(data);
            self.copy(3, input)
        })
    }

    fn copy_pinned(&mut self, to_host: bool) -> Result {
        if to_host { self.copy(0, 3) } else { self.copy(3, 0) }
    }

    fn pinned(&self) -> &[Element] {
        self.pinned
    }
}

impl Drop for ByHand {
    fn drop(&mut self) {
        // SAFETY: all work has ended, and nothing is used after this.
        self.buffers
            .iter()
            .for_each(|(_, memory)| unsafe { self.device.free_memory(*memory, None) });
    }
}
