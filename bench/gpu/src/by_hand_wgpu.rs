//! The side that uses wgpu and WGSL, with wgpu's default checks. It borrows the device and its queue.

use crate::{Element, GROUP, Result, Side, Work};
use port_rt::wgpu::wgpu::{self, BufferUsages as As};

/// As in `bench.wgsl`.
const ROW: usize = 32768;

pub struct ByHand {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pipelines: [(wgpu::ComputePipeline, wgpu::BindGroup); 3],
    /// The output, two inputs, and the count.
    buffers: [wgpu::Buffer; 4],
    count: usize,
    staging: wgpu::Buffer,
    host: Vec<Element>,
}

impl ByHand {
    pub fn new(port: &port_rt::Device, len: usize) -> Result<Self> {
        let (device, queue) = port.wgpu_handles().ok_or("there is no wgpu device")?;
        let buffer = |size, usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let size = (len * size_of::<Element>()) as u64;
        let usage = As::STORAGE | As::UNIFORM | As::COPY_SRC | As::COPY_DST;
        let buffers = [size, size, size, 4].map(|size| buffer(size, usage));
        let module = &device.create_shader_module(wgpu::include_wgsl!("../kernels/bench.wgsl"));
        let pipelines = ["triad", "nbody", "reduce"].map(|name| {
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module,
                entry_point: Some(name),
                compilation_options: Default::default(),
                cache: None,
            });
            let entries = [0, 1, 2, 3].map(|binding| wgpu::BindGroupEntry {
                binding,
                resource: buffers[binding as usize].as_entire_binding(),
            });
            let layout = &pipeline.get_bind_group_layout(0);
            let wish = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
            (pipeline, device.create_bind_group(&wish))
        });
        let (staging, host) = (buffer(size, As::MAP_READ | As::COPY_DST), vec![[0.0; 4]; len]);
        Ok(Self {
            device: device.clone(),
            queue: queue.clone(),
            pipelines,
            buffers,
            count: 0,
            staging,
            host,
        })
    }

    /// Records, submits and waits.
    fn run(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Result {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()]);
        Ok(self.device.poll(wgpu::PollType::wait_indefinitely()).map(drop)?)
    }

    fn write(&self, index: usize, data: &[Element]) -> Result {
        self.run(|_| {
            self.queue.write_buffer(&self.buffers[index], 0, port_rt::bytemuck::cast_slice(data))
        })
    }
}

impl Side for ByHand {
    fn launch(&mut self, work: Work, threads: usize, times: usize) -> Result {
        if std::mem::replace(&mut self.count, threads) != threads {
            self.queue.write_buffer(&self.buffers[3], 0, &(threads as u32).to_ne_bytes());
        }
        let ((pipeline, group), groups) = (&self.pipelines[work as usize], threads / GROUP);
        self.run(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, group, &[]);
            for _ in 0..times {
                pass.dispatch_workgroups(groups.min(ROW) as u32, groups.div_ceil(ROW) as u32, 1);
            }
        })
    }

    fn upload(&mut self, data: &[Element]) -> Result {
        (1..3).try_for_each(|input| self.write(input, data))
    }

    fn copy_pinned(&mut self, to_host: bool) -> Result {
        if !to_host {
            return self.write(0, &self.host);
        }
        self.run(|encoder| {
            encoder.copy_buffer_to_buffer(&self.buffers[0], 0, &self.staging, 0, None);
            encoder.map_buffer_on_submit(&self.staging, wgpu::MapMode::Read, .., drop);
        })?;
        self.host
            .copy_from_slice(port_rt::bytemuck::cast_slice(&self.staging.get_mapped_range(..)?));
        self.staging.unmap();
        Ok(())
    }

    fn pinned(&self) -> &[Element] {
        &self.host
    }
}
