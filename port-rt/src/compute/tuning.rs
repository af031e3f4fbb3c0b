//! Choosing among the combinations of a kernel's tunables.

use super::backend::{Code, Error, Kernel, Result, cache};
use super::device::Device;
use super::module::ComputeModule;
use std::fmt::{Debug, Write};
use std::time::Duration;

/// How often each combination is timed, after a first run in which drivers finish compiling.
const ROUNDS: usize = 5;

/// A `Module` whose kernel has tunables: see [`Device::tune`].
pub trait Tunable: ComputeModule {
    /// Its generated `Config`.
    type Config: Copy + Debug;

    /// Every combination of its tunables, the default first.
    fn configs() -> Vec<Self::Config>;

    #[doc(hidden)]
    fn load_config(device: &Device, config: Self::Config) -> Result<Self>;

    #[doc(hidden)]
    fn variant(index: usize) -> Kernel;
}

/// The fastest combination of a kernel's tunables on one device.
#[derive(Debug)]
#[non_exhaustive]
pub struct Tuned<M: Tunable> {
    /// The module, loaded with it.
    pub module: M,
    /// Its values.
    pub config: M::Config,
    /// Each combination's best time, or why it was passed over. Empty if the choice was remembered.
    pub trials: Vec<(M::Config, Result<Duration>)>,
}

impl Device {
    /// Times `work` with each combination of `M`'s tunables, and loads the fastest.
    ///
    /// It passes over those that do not load, or for which `work` fails. The choice is kept in the
    /// drivers' cache for this device, this code and this `label`, which should name the size of
    /// the problem. If it is found there, `work` does not run.
    pub fn tune<M: Tunable>(
        &self,
        label: &str,
        mut work: impl FnMut(&M, M::Config) -> Result<()>,
    ) -> Result<Tuned<M>> {
        self.forbid_recording("tuning")?;
        let (configs, stored) = (M::configs(), self.stored_choice::<M>(label));
        let remembered =
            stored.read().and_then(|it| configs.get(usize::from_le_bytes(it.try_into().ok()?)));
        if let Some(&config) = remembered
            && let Ok(module) = M::load_config(self, config)
        {
            return Ok(Tuned { module, config, trials: Vec::new() });
        }

        let start = |&config: &M::Config| {
            let module = M::load_config(self, config)?;
            self.time(|| work(&module, config)).map(|_| (module, Duration::MAX))
        };
        let mut runners: Vec<_> = configs.iter().map(start).collect();
        // They take turns, so that a change in the device's clock rate favours none.
        for index in (0..ROUNDS).flat_map(|_| 0..configs.len()) {
            if let Ok((module, best)) = &mut runners[index] {
                match self.time(|| work(module, configs[index])) {
                    Ok(time) => *best = time.min(*best),
                    Err(error) => runners[index] = Err(error),
                }
            }
        }
        self.wait()?;

        let times =
            runners.iter().map(|it| it.as_ref().map(|(_, time)| *time).map_err(Error::clone));
        let trials: Vec<_> = configs.iter().copied().zip(times).collect();
        let finished =
            runners.into_iter().enumerate().filter_map(|(index, it)| Some((index, it.ok()?)));
        let Some((index, (module, _))) = finished.min_by_key(|(_, (_, time))| *time) else {
            let mut reason = format!("it can run no combination of `{}`", M::kernel().name);
            for (config, error) in
                trials.iter().filter_map(|(it, time)| Some((it, time.as_ref().err()?)))
            {
                _ = write!(reason, "\n  {config:?}: {error}");
            }
            return Err(Error::unsupported(self.name(), reason));
        };
        stored.write(|| Some(index.to_le_bytes().to_vec()));
        Ok(Tuned { module, config: configs[index], trials })
    }

    fn stored_choice<M: Tunable>(&self, label: &str) -> cache::Entry {
        let code = |index| match M::variant(index).code {
            Code::Spirv(modules) => Ok(modules),
            Code::OpenCl(code) => Err((code.sources, code.headers, code.options)),
        };
        let codes: Vec<_> = (0..M::configs().len()).map(code).collect();
        // A debug build has other code for the CPU device, and other checks on Vulkan.
        cache::Entry::new(&(&self.0.info.identity, label, codes, cfg!(debug_assertions)))
    }
}

/// The index of a combination, from each tunable's name, chosen value and values.
pub fn choose(tunables: &[(&str, i32, &[i32])]) -> Result<usize> {
    tunables.iter().try_fold(0, |index, (name, chosen, values)| {
        let place = values.iter().position(|it| it == chosen).ok_or_else(|| {
            Error::Invalid(format!("`{name}` is {chosen}, but the kernel was built for {values:?}"))
        })?;
        Ok(index * values.len() + place)
    })
}
