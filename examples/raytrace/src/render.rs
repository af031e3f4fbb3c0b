//! Renders a storage on any device.

use crate::{Result, in_hlsl, in_opencl};
use port_rt::Device;
use port_rt::memory::Storage;

/// The rows of a picture of a scene from [`crate::bvh::build`]. Calls `on_sample` after each pass.
pub fn render(
    device: &Device,
    is_hlsl: bool,
    scene: &Storage,
    [width, height]: [u32; 2],
    samples: u32,
    mut on_sample: impl FnMut(),
) -> Result<Vec<[u8; 3]>> {
    let pixels = (width * height) as usize;
    let (world, mut film) = (&scene.upload(device)?, device.zeroed::<[f32; 4]>(pixels)?);
    macro_rules! expose_with {
        ($kernel:ident) => {{
            let module = $kernel::Module::load(device)?;
            for turn in 0..samples {
                let arguments =
                    $kernel::args::expose { world, film: &mut film, width, height, turn };
                // SAFETY: each thread has a pixel of the film, and the builder made the references.
                #[allow(unused_unsafe, reason = "only OpenCL C needs it")]
                unsafe {
                    module.expose(pixels, arguments)?
                };
                device.wait()?;
                on_sample();
            }
        }};
    }
    match is_hlsl {
        true => expose_with!(in_hlsl),
        false => expose_with!(in_opencl),
    }
    Ok(film.to_vec()?.into_iter().map(develop).collect())
}

/// From a sum of light to a display's colour, with highlights that roll off.
fn develop([red, green, blue, samples]: [f32; 4]) -> [u8; 3] {
    [red, green, blue].map(|sum| {
        let exposed = (1.1 * sum / samples).tanh();
        (255.0 * exposed.powf(1.0 / 2.2)).round() as u8
    })
}
