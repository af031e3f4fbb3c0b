//! `blur [input.png] [output.png]`: blurs a picture, or a test pattern.

mod picture;
#[cfg(test)]
mod tests;

use picture::Picture;
use port_rt::Device;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

port_rt::include_kernel!("blur");

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SIGMA: f32 = 3.0;

fn blurred(device: &Device, picture: &Picture) -> Result<Picture> {
    let module = blur::Module::load(device)?;
    let Picture { width, height, .. } = *picture;
    let mut source = device.upload(&picture.pixels)?;
    let mut target = device.zeroed::<[u8; 4]>(picture.pixels.len())?;
    for direction in [[1, 0], [0, 1]] {
        let pass = blur::Pass::new([width.try_into()?, height.try_into()?], direction, SIGMA);
        // SAFETY: both buffers hold `width * height` pixels, and `blur` clamps what it reads.
        unsafe {
            module.blur(
                [width, height],
                blur::args::blur { source: &source, target: &mut target, pass },
            )?
        };
        std::mem::swap(&mut source, &mut target);
    }
    Ok(Picture { width, height, pixels: source.to_vec()? })
}

fn run(input: Option<&Path>, output: &Path) -> Result<()> {
    let picture = match input {
        Some(path) => {
            Picture::read(path).map_err(|error| format!("{}: {error}", path.display()))?
        }
        None => Picture::pattern(512, 384),
    };
    let device = Device::best_for::<blur::Module>()?;
    blurred(&device, &picture)?
        .write(output)
        .map_err(|error| format!("{}: {error}", output.display()))?;
    println!("{} x {} pixels on {device}: {}", picture.width, picture.height, output.display());
    Ok(())
}

fn main() -> ExitCode {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let (input, output) = (paths.next(), paths.next().unwrap_or("blur.png".into()));
    match run(input.as_deref(), &output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
