//! Loading an OpenCL program that no cache has seen.

use crate::{ROUNDS, Result, cl, time};
use opencl3::kernel::create_program_kernels;
use opencl3::program::Program;
use port_rt::{ComputeModule, Device, raw};
use std::time::{Duration, SystemTime};

/// Prints the best time of each side.
pub fn race(device: &Device) -> Result {
    let context = device.opencl_context().ok_or("there is no OpenCL driver")?;
    let unseen = || -> Result<String> {
        let now = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos();
        Ok(format!("\nkernel void unseen_{now}(void) {{}}\n"))
    };
    let (mut port, mut by_hand) = (Duration::MAX, Duration::MAX);
    for _ in 0..ROUNDS {
        let mut kernel = cl::Module::kernel();
        if let raw::Code::OpenCl(code) = &mut kernel.code {
            code.sources[0].text.to_mut().extend(unseen()?.bytes());
        }
        // SAFETY: it is the built kernel, with one more that does nothing.
        port =
            time(|| Ok(unsafe { raw::Module::load(device, &kernel, &[]) }.map(drop)?))?.min(port);

        let source = include_str!("../kernels/bench.cl").to_owned() + &unseen()?;
        let build = || {
            let program = Program::create_and_build_from_source(context, &source, "")?;
            Ok(create_program_kernels(&program).map(drop)?)
        };
        by_hand = time(build)?.min(by_hand);
    }
    println!(
        "| a first load | {port:.2?} | {by_hand:.2?} | {:.3}x |",
        by_hand.div_duration_f64(port)
    );
    Ok(())
}
