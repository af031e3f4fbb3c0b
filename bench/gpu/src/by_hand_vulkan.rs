//! The side that uses ash. Its device has no robustness and its code no guards, so the race shows
//! what safety costs. It frees only large memory.

use crate::staging::stage;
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
    /// So many tiny launches, which `commands` holds.
    recorded: Option<usize>,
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
                recorded: None,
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

    fn encode(&self, record: impl FnOnce(&ash::Device, vk::CommandBuffer)) -> Result {
        // SAFETY: earlier work has ended.
        unsafe {
            self.device.begin_command_buffer(self.commands, &Default::default())?;
            record(&self.device, self.commands);
            Ok(self.device.end_command_buffer(self.commands)?)
        }
    }

    fn submit(&self) -> Result {
        let commands = [self.commands];
        let work = [vk::SubmitInfo::default().command_buffers(&commands)];
        // SAFETY: the commands are complete, and the fence is not in use.
        Ok(unsafe { self.device.queue_submit(self.queue, &work, self.fence) }?)
    }

    /// It polls, since waking from sleep takes longer than a small launch.
    fn wait(&self) -> Result {
        // SAFETY: the fence has been submitted, and is reset only once it is signalled.
        unsafe {
            while !self.device.get_fence_status(self.fence)? {}
            Ok(self.device.reset_fences(&[self.fence])?)
        }
    }

    /// Starts to copy some elements from one buffer to the same place in another.
    fn start_copy(&self, [from, to]: [usize; 2], first: usize, len: usize) -> Result {
        let [offset, size] = [first, len].map(|it| (it * size_of::<Element>()) as u64);
        let part = [vk::BufferCopy { src_offset: offset, dst_offset: offset, size }];
        // SAFETY: all buffers have these elements.
        self.encode(|device, commands| unsafe {
            device.cmd_copy_buffer(commands, self.buffers[from].0, self.buffers[to].0, &part)
        })?;
        self.submit()
    }

    fn encode_launches(&self, work: Work, threads: usize, times: usize) -> Result {
        let (stage, write) =
            (vk::PipelineStageFlags::COMPUTE_SHADER, vk::AccessFlags::SHADER_WRITE);
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(write)
            .dst_access_mask(write | vk::AccessFlags::SHADER_READ)];
        let (count, none) = ((threads as u32).to_ne_bytes(), Default::default());
        // SAFETY: all is bound, and each buffer has an element for each thread.
        self.encode(|device, commands| unsafe {
            device.cmd_bind_pipeline(commands, COMPUTE, self.pipelines[work as usize]);
            device.cmd_bind_descriptor_sets(commands, COMPUTE, self.layout, 0, &[self.set], &[]);
            for _ in 0..times {
                device.cmd_pipeline_barrier(commands, stage, stage, none, &barrier, &[], &[]);
                device.cmd_push_constants(commands, self.layout, STAGE, 0, &count);
                device.cmd_dispatch(commands, (threads / GROUP) as u32, 1, 1);
            }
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
        if self.recorded != Some(times) {
            self.recorded = None;
            self.encode_launches(work, threads, times)?;
        }
        self.submit().and_then(|()| self.wait())
    }

    fn record(&mut self, times: usize) -> Result {
        self.recorded = Some(times);
        self.encode_launches(Work::Triad, GROUP, times)
    }

    fn upload(&mut self, data: &[Element]) -> Result {
        let pinned = std::mem::take(&mut self.pinned);
        for input in 1..3 {
            stage(data, pinned, |first, piece| {
                if first > 0 {
                    self.wait()?;
                }
                self.start_copy([3, input], first, piece.len())
            })?;
            self.wait()?;
        }
        self.pinned = pinned;
        Ok(())
    }

    fn copy_pinned(&mut self, to_host: bool) -> Result {
        self.start_copy(if to_host { [0, 3] } else { [3, 0] }, 0, self.pinned.len())?;
        self.wait()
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
