//! Temporary runner.
#![allow(clippy::undocumented_unsafe_blocks)]
use ash::vk;
use port_model::*;
/// Runs one group.
pub fn run(artifact: &Artifact, entry: &str) -> Vec<f32> {
    unsafe {
        static L: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _g = L.lock();
        static D: std::sync::LazyLock<(ash::Entry, ash::Device)> =
            std::sync::LazyLock::new(|| unsafe {
                let e = ash::Entry::load().unwrap();
                let i = e
                    .create_instance(
                        &vk::InstanceCreateInfo::default().application_info(
                            &vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2),
                        ),
                        None,
                    )
                    .unwrap();
                let p = i.enumerate_physical_devices().unwrap()[0];
                let f = i.get_physical_device_features(p);
                let d = i
                    .create_device(
                        p,
                        &vk::DeviceCreateInfo::default().enabled_features(&f).queue_create_infos(
                            &[vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])],
                        ),
                        None,
                    )
                    .unwrap();
                (e, d)
            });
        let d = &D.1;
        let ep = artifact.interface.entry_points.iter().find(|e| e.name == entry).unwrap();
        let mut bs = std::collections::BTreeMap::new();
        let mut out = 0;
        for p in &ep.parameters {
            match p.slot {
                Slot::Descriptor(b) => {
                    if p.name == "Out" {
                        out = b.binding
                    }
                    bs.insert(
                        b.binding,
                        (
                            vk::DescriptorType::STORAGE_BUFFER,
                            if let Count::Array(n) = p.count { n } else { 1 },
                            p.name == "Out" || p.name.ends_with("_counter"),
                        ),
                    );
                }
                Slot::Uniform { binding, .. } => {
                    bs.insert(binding.binding, (vk::DescriptorType::UNIFORM_BUFFER, 1, false));
                }
                _ => {}
            }
        }
        let lb: Vec<_> = bs
            .iter()
            .map(|(&b, &(t, n, _))| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(b)
                    .descriptor_type(t)
                    .descriptor_count(n)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE)
            })
            .collect();
        let sl = [d
            .create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&lb),
                None,
            )
            .unwrap()];
        let pl = d
            .create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().set_layouts(&sl).push_constant_ranges(&[
                    vk::PushConstantRange::default()
                        .size(128)
                        .stage_flags(vk::ShaderStageFlags::COMPUTE),
                ]),
                None,
            )
            .unwrap();
        let m = d
            .create_shader_module(
                &vk::ShaderModuleCreateInfo::default().code(&artifact.spirv(entry).unwrap()),
                None,
            )
            .unwrap();
        let n = std::ffi::CString::new(entry).unwrap();
        let pipe = d
            .create_compute_pipelines(
                vk::PipelineCache::null(),
                &[vk::ComputePipelineCreateInfo::default().layout(pl).stage(
                    vk::PipelineShaderStageCreateInfo::default()
                        .stage(vk::ShaderStageFlags::COMPUTE)
                        .module(m)
                        .name(&n),
                )],
                None,
            )
            .unwrap()[0];
        let pool = d
            .create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(
                    &[vk::DescriptorType::STORAGE_BUFFER, vk::DescriptorType::UNIFORM_BUFFER]
                        .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 32 }),
                ),
                None,
            )
            .unwrap();
        let set = d
            .allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&sl),
            )
            .unwrap();
        let mut result: &[f32] = &[];
        for (&b, &(t, n, zero)) in &bs {
            for k in 0..n {
                let buf = d
                    .create_buffer(
                        &vk::BufferCreateInfo::default().size(4096).usage(
                            vk::BufferUsageFlags::STORAGE_BUFFER
                                | vk::BufferUsageFlags::UNIFORM_BUFFER,
                        ),
                        None,
                    )
                    .unwrap();
                let mem = d
                    .allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(4096), None)
                    .unwrap();
                d.bind_buffer_memory(buf, mem, 0).unwrap();
                let s = std::slice::from_raw_parts_mut(
                    d.map_memory(mem, 0, 4096, Default::default()).unwrap().cast::<f32>(),
                    1024,
                );
                for (i, v) in s.iter_mut().enumerate() {
                    *v = if zero { 0.0 } else { (i as u32 + 1 + 1000 * k) as f32 }
                }
                if b == out {
                    result = s
                }
                d.update_descriptor_sets(
                    &[vk::WriteDescriptorSet::default()
                        .dst_set(set[0])
                        .dst_binding(b)
                        .dst_array_element(k)
                        .descriptor_type(t)
                        .buffer_info(&[vk::DescriptorBufferInfo {
                            buffer: buf,
                            offset: 0,
                            range: 4096,
                        }])],
                    &[],
                );
            }
        }
        let cp = d.create_command_pool(&Default::default(), None).unwrap();
        let cb = d
            .allocate_command_buffers(
                &vk::CommandBufferAllocateInfo::default().command_pool(cp).command_buffer_count(1),
            )
            .unwrap();
        d.begin_command_buffer(cb[0], &Default::default()).unwrap();
        d.cmd_bind_pipeline(cb[0], vk::PipelineBindPoint::COMPUTE, pipe);
        d.cmd_bind_descriptor_sets(cb[0], vk::PipelineBindPoint::COMPUTE, pl, 0, &set, &[]);
        d.cmd_push_constants(
            cb[0],
            pl,
            vk::ShaderStageFlags::COMPUTE,
            0,
            &(1..=32).flat_map(|i| (i as f32).to_le_bytes()).collect::<Vec<u8>>(),
        );
        d.cmd_dispatch(cb[0], 1, 1, 1);
        d.end_command_buffer(cb[0]).unwrap();
        let q = d.get_device_queue(0, 0);
        d.queue_submit(q, &[vk::SubmitInfo::default().command_buffers(&cb)], vk::Fence::null())
            .unwrap();
        d.queue_wait_idle(q).unwrap();
        result.to_vec()
    }
}
