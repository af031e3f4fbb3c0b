//! `nbody [bodies.csv] [picture.png]`: simulates a galaxy, or the bodies of a file, and draws them.

mod bodies;
mod picture;
#[cfg(test)]
mod tests;

use port_rt::Device;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

port_rt::include_kernel!("nbody");
use nbody::Body;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const STEPS: usize = 100;
const DT: f32 = 0.005;

fn simulate(device: &Device, start: &[Body], steps: usize) -> Result<Vec<Body>> {
    let module = nbody::Module::load(device)?;
    let (mut before, mut after) = (device.upload(start)?, device.zeroed::<Body>(start.len())?);
    let count = u32::try_from(start.len())?;
    for _ in 0..steps {
        let arguments = nbody::args::step { before: &before, after: &mut after, count, dt: DT };
        module.step(start.len(), arguments)?;
        std::mem::swap(&mut before, &mut after);
    }
    Ok(before.to_vec()?)
}

fn run(input: Option<&Path>, output: &Path) -> Result<()> {
    let start = match input {
        Some(path) => bodies::read(path).map_err(|error| format!("{}: {error}", path.display()))?,
        None => bodies::galaxy(2048),
    };
    let device = Device::best_for::<nbody::Module>()?;
    let end = simulate(&device, &start, STEPS)?;
    picture::draw(&end, output).map_err(|error| format!("{}: {error}", output.display()))?;
    println!("{} bodies, {STEPS} steps on {device}: {}", end.len(), output.display());
    Ok(())
}

fn main() -> ExitCode {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let (input, output) = (paths.next(), paths.next().unwrap_or("nbody.png".into()));
    match run(input.as_deref(), &output) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
