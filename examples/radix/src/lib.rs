//! Sorts a buffer of `u32`, `i32` or `f32` on a Vulkan device.
//!
//! ```no_run
//! let sorter = radix::Sorter::new(&radix::best_device()?)?;
//! let mut keys = sorter.device().upload(&[2.5, -1.0, 0.5_f32])?;
//! sorter.sort(&mut keys)?;
//! assert_eq!(keys.to_vec()?, [-1.0, 0.5, 2.5]);
//! # Ok::<(), port_rt::Error>(())
//! ```

use port_rt::bytemuck::Pod;
use port_rt::{ComputeModule, Device, Error, Slice};

mod kernel {
    port_rt::include_kernel!("sort");
}
use kernel::sort::{self, Config, Module, args};

/// The kernel's code, loaded for the waves of one device.
#[derive(Clone, Debug)]
pub struct Sorter {
    module: Module,
    /// The threads of a group.
    threads: usize,
}

/// A type that can be sorted. Floats are in the order of [`f32::total_cmp`].
pub trait Key: Pod {
    #[doc(hidden)]
    const ORDER: Order;
}

#[doc(hidden)]
pub enum Order {
    Unsigned,
    Signed,
    Float,
}

impl Key for u32 {
    const ORDER: Order = Order::Unsigned;
}

impl Key for i32 {
    const ORDER: Order = Order::Signed;
}

impl Key for f32 {
    const ORDER: Order = Order::Float;
}

/// Opens the best device that can sort.
pub fn best_device() -> Result<Device, Error> {
    Device::best_for::<Module>()
}

impl Sorter {
    /// Loads the kernel on `device`.
    pub fn new(device: &Device) -> Result<Self, Error> {
        let (fewest, most) = device.limits().wave_size.clone().map_or((0, 0), |it| it.into_inner());
        let config = Config { FEWEST_LANES: fewest.min(32) as i32 };
        let threads = sort::MOST_WAVES * config.FEWEST_LANES;
        if most > 64 || most as i32 > threads {
            return Err(Error::Invalid(format!(
                "the sort cannot use waves of {fewest} to {most} lanes"
            )));
        }
        Ok(Self { module: Module::load_with(device, config)?, threads: threads as usize })
    }

    /// The device that it sorts on.
    pub fn device(&self) -> &Device {
        self.module.device()
    }

    /// Sorts `keys` in ascending order, with as much memory again as scratch.
    pub fn sort<K: Key>(&self, keys: &mut Slice<K>) -> Result<(), Error> {
        let (device, mut keys) = (self.device(), keys.view_mut::<u32>()?);
        let Ok(key_count) = i32::try_from(keys.len()).map(i32::cast_unsigned) else {
            let (what, needed) = ("the keys of a sort".into(), keys.len() as u64);
            return Err(Error::Limit { what, needed, limit: i32::MAX as u64 });
        };
        let tiles = keys.len().div_ceil(self.threads * sort::KEYS_PER_THREAD as usize);
        let (digits, module) = (sort::DIGITS as usize, &self.module);
        let (counts, totals) = (&mut device.scratch(digits * tiles)?, &mut device.scratch(digits)?);
        let mut spare = device.scratch(keys.len())?;
        // An even number of passes leaves the keys where they started.
        let (mut source, mut target) = (&mut *keys, &mut *spare);

        for shift in (0..u32::BITS).step_by(sort::DIGIT_BITS as usize) {
            macro_rules! pass {
                ($count:ident, $scatter:ident) => {{
                    let grid = tiles * self.threads;
                    module.$count(grid, args::$count { source, counts, key_count, shift })?;
                    module.scan(
                        digits * self.threads,
                        args::scan { counts, totals, key_count, shift },
                    )?;
                    module.$scatter(
                        grid,
                        args::$scatter { source, target, counts, totals, key_count, shift },
                    )?;
                }};
            }
            match K::ORDER {
                Order::Unsigned => pass!(count_u32, scatter_u32),
                Order::Signed => pass!(count_i32, scatter_i32),
                Order::Float => pass!(count_f32, scatter_f32),
            }
            std::mem::swap(&mut source, &mut target);
        }
        Ok(())
    }
}
