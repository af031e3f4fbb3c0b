//! `raytrace [model.obj] [picture.png] [samples]`: renders a model, or a scene of its own.
//!
//! The scene is saved beside the picture as a `.storage`, and rendered from that file.

mod bvh;
mod obj;
mod render;
mod scene;
#[cfg(test)]
mod tests;

use indicatif::ProgressBar;
use port_rt::Device;
use port_rt::memory::Storage;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

port_rt::include_kernel!("in_opencl", "in_hlsl");

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SIZE: [u32; 2] = [540, 360];
const SAMPLES: u32 = 4;

/// The better device of the two languages. Without a GPU, OpenCL C is the faster.
fn best_device() -> Result<Device> {
    match (Device::best_for::<in_hlsl::Module>(), Device::best_for::<in_opencl::Module>()) {
        (Ok(vulkan), Ok(other)) => Ok(if vulkan.kind() < other.kind() { vulkan } else { other }),
        (Ok(device), _) | (_, Ok(device)) => Ok(device),
        (Err(vulkan), Err(other)) => Err(format!("{vulkan}\n{other}").into()),
    }
}

fn save_png(pixels: &[[u8; 3]], path: &Path) -> Result<()> {
    let mut encoder = png::Encoder::new(File::create(path)?, SIZE[0], SIZE[1]);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}

fn run(mut arguments: impl Iterator<Item = OsString>) -> Result<()> {
    let model = arguments.next().filter(|path| !path.is_empty()).map(PathBuf::from);
    let output = PathBuf::from(arguments.next().unwrap_or("raytrace.png".into()));
    let samples = arguments.next().map_or(Some(SAMPLES), |text| text.to_str()?.parse().ok());
    let samples =
        samples.filter(|&count| count > 0).ok_or("the samples must be a number above 0")?;

    let faces = match model {
        Some(path) => {
            let read = || scene::around(&obj::parse(&fs::read(&path)?)?);
            read().map_err(|error| format!("{}: {error}", path.display()))?
        }
        None => scene::built_in(),
    };
    let (triangles, saved) = (faces.len(), output.with_extension("storage"));
    bvh::build(faces)?.save(&saved)?;

    let (device, progress) = (best_device()?, ProgressBar::new(samples.into()));
    let pixels = render::render(
        &device,
        device.api() == port_rt::Api::Vulkan,
        &Storage::open(saved)?,
        SIZE,
        samples,
        || progress.inc(1),
    )?;
    progress.finish_and_clear();
    save_png(&pixels, &output).map_err(|error| format!("{}: {error}", output.display()))?;
    println!("{triangles} triangles, {samples} samples on {device}: {}", output.display());
    Ok(())
}

fn main() -> ExitCode {
    match run(std::env::args_os().skip(1)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
