//! `gemm`: finds the fastest tiles for a matrix product on this device, and remembers them.

use gemm::{Config, Module};
use port_rt::{Buffer, Device, Error};

port_rt::include_kernel!("gemm");

/// Two matrices of small integers, whose product is exact in any order, and room for it.
struct Product {
    side: usize,
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
}

fn element(matrix: usize, index: usize) -> f32 {
    ((index * (5 + 2 * matrix) + index / 31) % 17) as f32 - 8.0
}

impl Product {
    fn new(device: &Device, side: usize) -> Result<Self, Error> {
        let matrix =
            |which| device.upload(&Vec::from_iter((0..side * side).map(|it| element(which, it))));
        Ok(Self { side, a: matrix(0)?, b: matrix(1)?, c: device.scratch(side * side)? })
    }

    fn compute(&mut self, module: &Module, config: Config) -> Result<(), Error> {
        let Self { side, a, b, c } = self;
        let groups = side.div_ceil((config.SIDE * config.BLOCK) as usize);
        let threads = groups * config.SIDE as usize;
        // SAFETY: each matrix has `side * side` elements, and the kernel stays within them.
        unsafe { module.multiply([threads; 2], gemm::args::multiply { a, b, c, n: *side as i32 }) }
    }

    /// Whether every `step`th element of the product is the host's.
    fn is_right(&self, step: usize) -> Result<bool, Error> {
        let n = self.side;
        let expected = |at: usize| -> f32 {
            (0..n).map(|k| element(0, at / n * n + k) * element(1, k * n + at % n)).sum()
        };
        Ok(self.c.to_vec()?.iter().enumerate().step_by(step).all(|(at, it)| *it == expected(at)))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::best_for::<Module>()?;
    let side = if device.kind().is_gpu() { 4096 } else { 128 };
    let mut product = Product::new(&device, side)?;
    let tuned = device.tune(&side.to_string(), |module, config| product.compute(module, config))?;

    println!("{side} x {side} on {device}");
    for (config, time) in &tuned.trials {
        match time {
            Ok(time) => println!("  {config:?}: {time:.2?}"),
            Err(reason) => println!("  {config:?}: {reason}"),
        }
    }
    product.c.fill(f32::NAN)?;
    let time = device.time(|| product.compute(&tuned.module, tuned.config))?;
    let speed = 2.0 * (side as f64).powi(3) / time.as_secs_f64() / 1e9;
    let how = if tuned.trials.is_empty() { "remembered" } else { "fastest" };
    println!("The {how} is {:?}: {time:.2?}, {speed:.1} GFLOP/s", tuned.config);
    if product.is_right(side + 3)? { Ok(()) } else { Err("the product is wrong".into()) }
}

#[test]
fn every_combination_gives_the_hosts_product() -> Result<(), Error> {
    use port_rt::Tunable;
    for device in [Device::best_for::<Module>()?, Device::cpu()] {
        let mut product = Product::new(&device, 37)?;
        for config in Module::configs() {
            product.c.fill(f32::NAN)?;
            product.compute(&Module::load_with(&device, config)?, config)?;
            assert!(product.is_right(1)?, "{config:?} on {device}");
        }
    }
    Ok(())
}
