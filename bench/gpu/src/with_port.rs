//! The side that uses Port.

use crate::{Element, GROUP, ROUNDS, Result, Side, Work, cl, hlsl, time};
use port_rt::{Api, Buffer, Device, Pinned, Sequence};
use std::time::Duration;

enum Module {
    Hlsl(hlsl::Module),
    Cl(cl::Module),
}

pub struct WithPort {
    device: Device,
    module: Module,
    buffers: [Buffer<Element>; 3],
    pinned: Pinned<Element>,
    /// Stands in for so many tiny launches.
    recorded: Option<(usize, Sequence)>,
}

fn load(device: &Device) -> Result<Module> {
    Ok(match device.api() {
        Api::Vulkan | Api::Wgpu => Module::Hlsl(hlsl::Module::load(device)?),
        _ => Module::Cl(cl::Module::load(device)?),
    })
}

impl WithPort {
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        let buffers = [device.zeroed(len)?, device.zeroed(len)?, device.zeroed(len)?];
        Ok(Self {
            device: device.clone(),
            module: load(device)?,
            buffers,
            pinned: device.pinned(len)?,
            recorded: None,
        })
    }

    /// Prints what has no hand-written twin.
    pub fn report_alone(&mut self, bodies: usize) -> Result {
        let device = self.device.clone();
        let mut best = |name: &str, work: &dyn Fn(&mut Self) -> Result<Duration>| -> Result {
            let times = (0..ROUNDS).map(|_| work(self)).collect::<Result<Vec<_>>>()?;
            println!("| {name} | {:.2?} | | |", times.into_iter().min().unwrap_or_default());
            Ok(())
        };
        best("loading a cached module", &|_| time(|| load(&device).map(drop)))?;
        best("n-body, on the device's clock", &|it| {
            Ok(device.time(|| it.submit(Work::Nbody, bodies, 1))?)
        })?;
        let pinned = std::cell::Cell::new(None);
        best("a read-back of a buffer, then n-body", &|it| {
            let destination = pinned.take().map_or_else(|| device.pinned(it.pinned.len()), Ok)?;
            time(|| {
                let pending = it.buffers[0].read_back_into(destination)?;
                it.launch(Work::Nbody, bodies, 1)?;
                pinned.set(Some(pending.wait()?));
                Ok(())
            })
        })
    }

    fn submit(
        &mut self,
        work: Work,
        threads: usize,
        times: usize,
    ) -> std::result::Result<(), port_rt::Error> {
        let ([a, b, c], count) = (&mut self.buffers, threads as u32);
        macro_rules! launch {
            ($entry:ident) => {
                // SAFETY: each buffer has an element for each thread.
                unsafe {
                    match &self.module {
                        Module::Hlsl(module) => {
                            module.$entry(threads, hlsl::args::$entry { a, b, c, count })
                        }
                        Module::Cl(module) => {
                            module.$entry(threads, cl::args::$entry { a, b, c, count })
                        }
                    }
                }
            };
        }
        (0..times).try_for_each(|_| match work {
            Work::Triad => launch!(triad),
            Work::Nbody => launch!(nbody),
            Work::Reduce => launch!(reduce),
        })
    }
}

impl Side for WithPort {
    fn launch(&mut self, work: Work, threads: usize, times: usize) -> Result {
        match &self.recorded {
            // SAFETY: the launches are sound for any contents of their buffers.
            Some((count, sequence)) if *count == times => unsafe { sequence.replay()? },
            _ => self.submit(work, threads, times)?,
        }
        Ok(self.device.wait()?)
    }

    fn record(&mut self, times: usize) -> Result {
        let sequence = self.device.clone().record(|| self.submit(Work::Triad, GROUP, times))?;
        self.recorded = Some((times, sequence));
        Ok(())
    }

    fn upload(&mut self, data: &[Element]) -> Result {
        self.buffers[1..].iter_mut().try_for_each(|buffer| buffer.write(data))?;
        Ok(self.device.wait()?)
    }

    fn copy_pinned(&mut self, to_host: bool) -> Result {
        let [output, ..] = &mut self.buffers;
        Ok(if to_host { output.read(&mut self.pinned) } else { output.write(&self.pinned) }?)
    }

    fn pinned(&self) -> &[Element] {
        &self.pinned
    }
}
