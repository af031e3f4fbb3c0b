//! Port inside a program that has its own device, buffers, textures and frames.

use compute_tests::{Kernels, hlsl, hlsl_draw, mixed, wgpu_devices};
use port_rt::image::{D2Array, D3};
use port_rt::wgpu::Program;
use port_rt::wgpu::wgpu::{self, BufferUsages as As, util::DeviceExt};
use port_rt::{Buffer, Device, Error, Image, ResourceKind, Slot};
use test_support::assert_mentions;

fn buffer(device: &wgpu::Device, contents: &[u8], usage: As) -> wgpu::Buffer {
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage })
}

#[test]
fn buffers_and_textures_go_both_ways_without_a_copy() -> Result<(), Error> {
    for owner in wgpu_devices() {
        let (raw, queue) = owner.wgpu_handles().unwrap();
        let (device, mut data) =
            (Device::from_wgpu(raw.clone(), queue.clone())?, owner.upload(&[1, 2])?);
        let shared = data.wgpu_buffer().unwrap().buffer().clone();
        let (kernels, mut joined) =
            (Kernels::load(&device)?, Buffer::from_wgpu(&device, shared.clone())?);
        let mut sequence = device.record(|| kernels.mix_in(&mut joined, 5))?;
        let mut frame = raw.create_command_encoder(&Default::default());
        sequence.encode(&mut frame)?;
        sequence.set("value", 6_u32)?;
        sequence.encode(&mut frame)?;
        data.write(&[3, 4])?;
        queue.submit([frame.finish()]);
        assert_eq!(data.to_vec()?, [3, 4].map(|it| mixed(mixed(it, 5), 6)));

        assert_mentions(
            Buffer::<[u32; 3]>::from_wgpu(&device, shared).unwrap_err(),
            &["16 bytes", "12 bytes"],
        );
        let mut plain = Buffer::from_wgpu(&device, buffer(raw, &[0; 4], As::COPY_DST))?;
        assert_mentions(kernels.mix_in(&mut plain, 0).unwrap_err(), &["STORAGE"]);
        assert_mentions(plain.to_vec().unwrap_err(), &["COPY_SRC"]);

        let mut layers = owner.image::<u32, D2Array>([1, 1, 2])?;
        layers.write(&[7, 8])?;
        let texture = layers.wgpu_texture().unwrap().0;
        assert_eq!(Image::<u32, D2Array>::from_wgpu(&device, texture.clone())?.to_vec()?, [7, 8]);
        assert_mentions(
            Image::<f32, D2Array>::from_wgpu(&device, texture.clone()).unwrap_err(),
            &["R32Uint", "R32Float"],
        );
        assert!(Image::<u32, D3>::from_wgpu(&device, texture.clone()).is_err());
    }
    Ok(())
}

#[test]
fn a_pipeline_of_ones_own_needs_no_layout_by_hand() -> Result<(), Error> {
    use hlsl::cbuffers::{Mixing, Push};
    use hlsl::pipelines::mix_in::{Resources, SHADER};
    for owner in wgpu_devices() {
        let ((device, queue), data) = (owner.wgpu_handles().unwrap(), owner.upload(&[1, 2, 3])?);
        let push = buffer(
            device,
            port_rt::bytemuck::bytes_of(&Push { count: 2, ..Default::default() }),
            As::UNIFORM,
        );
        let mixing = buffer(
            device,
            port_rt::bytemuck::bytes_of(&Mixing { value: 9, ..Default::default() }),
            As::UNIFORM,
        );
        let program = Program::new(device, &[SHADER])?;
        let groups = program.bind(&[&Resources {
            data: data.wgpu_buffer().unwrap().try_into().unwrap(),
            Push: push.as_entire_buffer_binding(),
            Mixing: mixing.as_entire_buffer_binding(),
        }])?;
        assert_mentions(program.bind(&[]).unwrap_err(), &["nothing is given"]);
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(program.layout()),
            module: program.module(SHADER.stage)?,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let mut frame = device.create_command_encoder(&Default::default());
        let mut pass = frame.begin_compute_pass(&Default::default());
        pass.set_pipeline(&pipeline);
        groups.set_compute(&mut pass);
        pass.dispatch_workgroups(1, 1, 1);
        drop(pass);
        queue.submit([frame.finish()]);
        assert_eq!(data.to_vec()?, [mixed(1, 9), mixed(2, 9), 3]);
    }
    Ok(())
}

#[test]
fn each_binding_is_described() {
    let [block] = hlsl_draw::resources::vertex else { panic!("it has one constant buffer") };
    let place = Slot::Descriptor { set: 2, binding: 1 };
    assert_eq!((block.slot, block.kind, block.size), (place, ResourceKind::ConstantBuffer, 32));
    let target = compute_tests::hlsl_resources::resources::halve
        .iter()
        .find(|it| it.name == "target")
        .unwrap();
    assert_eq!(
        (target.kind, target.writable, target.format, target.count),
        (ResourceKind::Image, true, 1, 1)
    );
    assert_eq!(hlsl_draw::pipelines::vertex::Vertex::ATTRIBUTES[0].shader_location, 3);
}
