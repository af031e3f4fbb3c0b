//! `particles`: a wgpu program that runs a fountain for some frames, and writes the last to
//! `particles.png`. It makes its own device, target and frames. The layouts come from the HLSL.

use fountain::pipelines::{place, shade};
use fountain::{Particle, args, cbuffers};
use port_rt::bytemuck::{bytes_of, cast_slice};
use port_rt::image::Unorm;
use port_rt::wgpu::Program;
use wgpu::util::DeviceExt;

port_rt::include_kernel!("fountain");

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const SIZE: u32 = 512;
const PARTICLES: u32 = 3000;
const FRAMES: usize = 8;
const STEPS: usize = 16;
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

fn main() -> Result {
    let pixels = render()?;
    let mut encoder = png::Encoder::new(std::fs::File::create("particles.png")?, SIZE, SIZE);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(cast_slice(&pixels))?;
    println!("{PARTICLES} particles are in particles.png");
    Ok(())
}

fn render() -> Result<Vec<Unorm<[u8; 4]>>> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let buffer = |contents: &[u8], usage| {
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    };

    // Each waits its turn at the nozzle.
    let waiting = |index| Particle::new([0.0; 2], [0.0; 2], -2.0 * index as f32 / PARTICLES as f32);
    let particles = buffer(
        cast_slice(&Vec::from_iter((0..PARTICLES).map(waiting))),
        wgpu::BufferUsages::STORAGE,
    );
    let port = port_rt::Device::from_wgpu(device.clone(), queue.clone())?;
    let (module, mut moving) =
        (fountain::Module::load(&port)?, port_rt::Buffer::from_wgpu(&port, particles.clone())?);
    let physics = port.record(|| {
        (0..STEPS).try_for_each(|_| {
            module.advance(PARTICLES, args::advance { moving: &mut moving, dt: 0.02 })
        })
    })?;

    let corners = [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]].map(|corner| place::Vertex { corner });
    let corners = buffer(cast_slice(&corners), wgpu::BufferUsages::VERTEX);
    let (young, old) = ([0.9, 0.6, 0.2], [0.1, 0.4, 0.9]);
    let view =
        cbuffers::View { radius: 0.015, origin: [0.0, -0.9], young, old, ..Default::default() };
    let view = buffer(bytes_of(&view), wgpu::BufferUsages::UNIFORM);
    let program = Program::new(&device, &[place::SHADER, shade::SHADER])?;
    let (drawn, view) = (particles.as_entire_buffer_binding(), view.as_entire_buffer_binding());
    let groups = program.bind(&[&place::Resources { drawn, View: view }])?;
    let add = wgpu::BlendComponent { dst_factor: wgpu::BlendFactor::One, ..Default::default() };
    let blend = Some(wgpu::BlendState { color: add, alpha: add });
    let pipeline = device.create_render_pipeline(&program.render_pipeline(
        &[Some(place::Vertex::layout(wgpu::VertexStepMode::Vertex))],
        &[Some(wgpu::ColorTargetState { blend, ..FORMAT.into() })],
    )?);

    let target = target(&device);
    for _ in 0..FRAMES {
        let mut encoder = device.create_command_encoder(&Default::default());
        physics.encode(&mut encoder)?;
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
                    ..Default::default()
                },
            })],
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.set_vertex_buffer(0, corners.slice(..));
        groups.set(&mut pass);
        pass.draw(0..3, 0..PARTICLES);
        drop(pass);
        queue.submit([encoder.finish()]);
    }
    Ok(port_rt::Image::<_>::from_wgpu(&port, target)?.to_vec()?)
}

fn target(device: &wgpu::Device) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIZE, height: SIZE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    })
}

#[test]
fn young_sparks_are_at_the_nozzle_and_older_ones_above() -> Result {
    let pixels = render()?;
    let light = |rows: std::ops::Range<usize>, channel: usize| -> u64 {
        let pixels = &pixels[rows.start * SIZE as usize..rows.end * SIZE as usize];
        pixels.iter().map(|it| u64::from(it.0[channel])).sum()
    };
    let [red, blue] = [0, 2];
    assert_eq!(light(0..30, red), 0, "the fastest spark reaches y = 0.8");
    assert!(light(60..200, blue) > 10_000);
    let nozzle = pixels[470 * SIZE as usize + 256].0;
    assert!(nozzle[red] > nozzle[blue], "{nozzle:?}");
    Ok(())
}
