//! Runs a kernel on inputs that follow from its interface.

use crate::images::Texture;
use port_model::{Access, Artifact, Count, Parameter, ParameterKind, Slot};
use port_rt::Sampler;
use port_rt::dynamic::{self, Arguments, Module};
use port_rt::image::{Address, Filter};

const BUFFER_LENGTH: u32 = 1024;

/// Runs one group of `entry`, and returns the buffer `Out`.
///
/// `Out` and counters start as zeros. Every other buffer, constant buffer and push-constant block
/// holds the floats 1, 2, 3, and so on; each further buffer of an array starts 1000 higher, and one
/// with no length has three.
/// Images count up too, four texels along each axis. Samplers are linear, and repeat.
pub fn run(artifact: &Artifact, entry: &str) -> Vec<f32> {
    run_on(&dynamic::best_device(artifact).unwrap(), artifact, entry).unwrap()
}

/// The same on one device, which may refuse it.
pub fn run_on(
    device: &port_rt::Device,
    artifact: &Artifact,
    entry: &str,
) -> Result<Vec<f32>, port_rt::Error> {
    // SAFETY: `port-build` has just made the artifact.
    let module = unsafe { Module::load(device, artifact) }?;
    let entry = artifact.interface.entry_points.iter().find(|found| found.name == entry).unwrap();

    let (mut arguments, mut buffers, mut images) = (Arguments::new(), Vec::new(), Vec::new());
    for Parameter { name, kind, slot, count, .. } in &entry.parameters {
        match (kind, *slot) {
            (
                ParameterKind::Value(value),
                Slot::Uniform { offset, .. } | Slot::PushConstant(offset),
            ) => {
                let floats = counting(offset / 4).take(value.stride as usize / 4);
                arguments =
                    arguments.bytes(name, &floats.flat_map(f32::to_le_bytes).collect::<Vec<_>>());
            }
            (ParameterKind::Buffer(_, access), _) => {
                let length = match *count {
                    Count::Array(length) => length,
                    Count::Unbounded => 3,
                    _ => 1,
                };
                for index in 0..length {
                    let mut floats: Vec<f32> = counting(index * 1000).collect();
                    if name == "Out" || name.ends_with("_counter") {
                        floats.fill(0.0);
                    }
                    let bytes: &[u8] = port_rt::bytemuck::cast_slice(&floats);
                    buffers.push((name, *access, device.upload(bytes).unwrap()));
                }
            }
            (ParameterKind::Image(image), _) => {
                images.push((name, image.access, crate::images::counting(device, image)));
            }
            (ParameterKind::Sampler, _) => {
                arguments = arguments.sampler(name, Sampler::new(Filter::Linear, Address::Repeat));
            }
            _ => panic!("there is no input for `{name}`"),
        }
    }
    for (name, access, buffer) in &mut buffers {
        arguments = match access {
            Access::Read => arguments.buffer(name, buffer),
            Access::Write => arguments.buffer_mut(name, buffer),
        };
    }
    for (name, access, image) in &mut images {
        arguments = Texture::add_to(&mut **image, arguments, name, *access);
    }
    let grid = entry.group_size.unwrap().map(|threads| threads as usize);
    // SAFETY: the tests' kernels have one small group, which stays within these buffers.
    unsafe { module.launch(&entry.name, grid, arguments) }?;
    buffers.iter().find(|(name, ..)| *name == "Out").unwrap().2.view().unwrap().to_vec()
}

fn counting(skipped: u32) -> impl Iterator<Item = f32> {
    (1..=BUFFER_LENGTH).map(move |n| (skipped + n) as f32)
}
