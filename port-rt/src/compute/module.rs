//! A kernel that is loaded on a device.

use super::backend::{
    Api, Argument, Code, Constant, EntryPoint, Error, Kernel, Pipeline, Result, Role,
};
use super::device::Device;
use super::grid::Threads;
use super::launch;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

/// What every `Module` of HLSL or OpenCL C has beside its entry points.
///
/// An entry point may have the name of one of these methods; then call it as
/// `ComputeModule::device(&module)`.
pub trait ComputeModule: Clone + Send + Sync {
    #[doc(hidden)]
    fn kernel() -> Kernel;

    #[doc(hidden)]
    fn raw(&self) -> &Module;

    /// The device that it is loaded on.
    fn device(&self) -> &Device {
        self.raw().device()
    }
}

/// The untyped inside of a generated `Module`.
#[derive(Clone)]
pub struct Module(Arc<Loaded>);

struct Loaded {
    name: String,
    variant: usize,
    #[cfg(feature = "dynamic")]
    constants: Vec<Constant>,
    pipelines: RwLock<Vec<Arc<Pipeline>>>,
    device: Device,
}

impl Module {
    /// Builds `kernel` for `device`.
    ///
    /// # Safety
    /// `kernel` must be what `port-build` made: drivers crash on code that is not valid, or that
    /// does not fit its parameters.
    pub unsafe fn load(device: &Device, kernel: &Kernel, constants: &[Constant]) -> Result<Self> {
        Ok(Self(Arc::new(Loaded {
            name: kernel.name.to_string(),
            variant: kernel.variant,
            #[cfg(feature = "dynamic")]
            constants: constants.to_vec(),
            pipelines: RwLock::new(build(device, kernel, constants)?),
            device: device.clone(),
        })))
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The index of its combination of tunables.
    pub fn variant(&self) -> usize {
        self.0.variant
    }

    /// Launches the entry point at `index` of the kernel, with an argument for each parameter.
    ///
    /// # Safety
    /// The entry point must have no undefined behaviour for this grid and these arguments.
    pub unsafe fn launch(
        &self,
        index: usize,
        grid: &dyn Threads,
        arguments: Vec<Argument>,
    ) -> Result<()> {
        launch::submit(self.device(), self.pipeline(index), grid.request(), arguments)
    }

    /// The same for an entry point that is guarded. Any other is an error.
    pub fn launch_guarded(
        &self,
        index: usize,
        grid: &dyn Threads,
        arguments: Vec<Argument>,
    ) -> Result<()> {
        let pipeline = self.pipeline(index);
        if !pipeline.entry.is_safe {
            let name = &pipeline.entry.name;
            return Err(Error::Invalid(format!(
                "`{name}` is not guarded, so its launch is `unsafe`"
            )));
        }
        launch::submit(self.device(), pipeline, grid.request(), arguments)
    }

    pub(crate) fn pipeline(&self, index: usize) -> Arc<Pipeline> {
        self.0.pipelines.read().unwrap_or_else(PoisonError::into_inner)[index].clone()
    }

    /// Gives this module and its clones the code of `kernel`. On failure the old code stays.
    ///
    /// Every entry point must still exist with the same parameters, though it may bind them
    /// elsewhere. Work that is queued or recorded keeps the old code.
    ///
    /// # Safety
    /// As for [`load`](Self::load).
    #[cfg(feature = "dynamic")]
    pub(crate) unsafe fn replace(&self, kernel: &Kernel) -> Result<()> {
        let new = build(self.device(), kernel, &self.0.constants)?;
        let signature = |pipeline: &Pipeline| -> Vec<_> {
            let parameters = pipeline.parameters().iter();
            parameters.map(|it| (it.name.clone(), it.kind, it.count)).collect()
        };
        let successor = |old: &Arc<Pipeline>| {
            let name = &old.entry.name;
            match new.iter().find(|new| new.entry.name == *name) {
                Some(new) if old.entry.is_safe && !new.entry.is_safe => {
                    Err(Error::Invalid(format!("`{name}` can no longer be guarded")))
                }
                Some(new) if signature(new) == signature(old) => Ok(new.clone()),
                Some(_) => Err(Error::Invalid(format!("the parameters of `{name}` have changed"))),
                None => Err(Error::Invalid(format!("the entry point `{name}` is gone"))),
            }
        };
        let mut pipelines = self.0.pipelines.write().unwrap_or_else(PoisonError::into_inner);
        *pipelines = pipelines.iter().map(successor).collect::<Result<_>>()?;
        Ok(())
    }
}

fn build(device: &Device, kernel: &Kernel, constants: &[Constant]) -> Result<Vec<Arc<Pipeline>>> {
    let mismatch = match (&kernel.code, device.api()) {
        (Code::Spirv(_), Api::OpenCl) => Some("is HLSL, which needs a Vulkan or CPU device"),
        (Code::OpenCl(_), Api::Vulkan | Api::Wgpu) => {
            Some("is OpenCL C, which needs an OpenCL or CPU device")
        }
        _ => None,
    };
    if let Some(mismatch) = mismatch {
        return Err(Error::unsupported(device.name(), format!("`{}` {mismatch}", kernel.name)));
    }
    let declared = &kernel.entry_points;
    #[cfg(any(feature = "vulkan", feature = "wgpu"))]
    let kernel = &*super::logging::with_printing(device, kernel)?;
    let handles = device.backend().load(kernel, constants)?;
    let pipeline = |((entry, declared), handle): ((&EntryPoint, &EntryPoint), _)| {
        let prints = entry.parameters.len() > declared.parameters.len();
        let role = if prints { Role::Prints } else { Role::Silent };
        Arc::new(Pipeline {
            entry: entry.clone(),
            handle,
            is_shader: matches!(kernel.code, Code::Spirv(_)),
            role,
        })
    };
    Ok(kernel.entry_points.iter().zip(declared).zip(handles).map(pipeline).collect())
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` on {}", self.0.name, self.device())
    }
}
