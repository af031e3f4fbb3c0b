//! Finding devices, and choosing one for a kernel.

use super::backend::{Adapter, Api, Code, DeviceKind, Error, Info, Kernel, Result};
use super::cpu;
use super::device::Device;
use super::module::ComputeModule;

impl Device {
    /// Opens the best device that can run the module `M`.
    ///
    /// A GPU is preferred, whichever platform lists it. OpenCL C is built to see whether a driver
    /// takes it, which the module's `load` then need not do. Either language falls back to the CPU
    /// device. The environment variable `PORT_DEVICE` narrows the choice to `cpu`, `checked`,
    /// `opencl`, `vulkan`, `wgpu`, or the devices whose name contains it.
    pub fn best_for<M: ComputeModule>() -> Result<Self> {
        best_for(&M::kernel())
    }

    /// Opens the CPU device, which runs HLSL and OpenCL C on all cores without any driver. With
    /// `PORT_DEVICE=checked`, this is [`checked`](Self::checked).
    pub fn cpu() -> Self {
        Self::new(host().info().clone(), host().queue())
    }

    /// Opens the CPU device, looking for mistakes: a launch fails with [`Error::Mistake`] at an access
    /// out of bounds or misaligned, a data race, a read of what nothing wrote, or a barrier that only
    /// some threads reach.
    ///
    /// It needs a debug build, or `.checked(true)` in the build script.
    pub fn checked() -> Self {
        let host = cpu::Host::new(true);
        Self::new(host.info().clone(), host.queue())
    }

    /// Opens every device that works, best first. The CPU device is always the last.
    pub fn all() -> Vec<Self> {
        let apis = [Api::Vulkan, Api::Wgpu, Api::OpenCl, Api::Cpu];
        let mut found: Vec<_> = apis.into_iter().flat_map(adapters).flatten().collect();
        best_first(&mut found);
        found.iter().filter_map(|adapter| open(&**adapter).ok()).collect()
    }
}

pub(crate) fn best_for(kernel: &Kernel) -> Result<Device> {
    let wish = Wish::from_environment();
    let (language, apis): (_, &[Api]) = match kernel.code {
        Code::Spirv(_) => ("HLSL", &[Api::Vulkan, Api::Wgpu, Api::Cpu]),
        Code::OpenCl(_) => ("OpenCL C", &[Api::OpenCl, Api::Cpu]),
    };
    let (mut reasons, mut on_the_host) = (Vec::new(), Vec::new());
    for &api in apis {
        if matches!(wish, Wish::Api(wanted) if wanted != api) {
            reasons.push(format!("{api} devices run {language}, but PORT_DEVICE excludes them"));
            continue;
        }
        let mut found = adapters(api).unwrap_or_else(|reason| {
            reasons.push(reason);
            Vec::new()
        });
        best_first(&mut found);
        // A later API may have a GPU.
        on_the_host.extend(found.extract_if(.., |it| it.info().kind == DeviceKind::Cpu));
        if let Some(device) = first_to_run(kernel, &wish, &found, &mut reasons) {
            return Ok(device);
        }
    }
    on_the_host.sort_by_key(|it| it.info().api == Api::Wgpu);
    let found = first_to_run(kernel, &wish, &on_the_host, &mut reasons);
    found.ok_or_else(|| Error::NoDevice { kernel: kernel.name.to_string(), reasons })
}

fn best_first(adapters: &mut [Box<dyn Adapter>]) {
    adapters.sort_by_key(|adapter| adapter.info().kind);
}

/// Adds to `reasons` why each before it is passed over.
fn first_to_run(
    kernel: &Kernel,
    wish: &Wish,
    adapters: &[Box<dyn Adapter>],
    reasons: &mut Vec<String>,
) -> Option<Device> {
    for adapter in adapters {
        let suitable = wish.check(adapter.info()).and_then(|()| adapter.check(kernel));
        let opened = suitable.and_then(|()| open(&**adapter));
        match opened.and_then(|device| device.backend().probe(kernel).map(|()| device)) {
            Ok(device) => return Some(device),
            Err(error @ (Error::Unsupported { .. } | Error::Build { .. })) => {
                reasons.push(error.to_string())
            }
            Err(error) => reasons.push(format!("{}: {error}", adapter.info().name)),
        }
    }
    None
}

/// Whether `PORT_DEVICE` leaves the CPU device to choose.
#[cfg(feature = "dynamic")]
pub(crate) fn allows_the_cpu() -> bool {
    match Wish::from_environment() {
        Wish::Api(api) => api == Api::Cpu,
        wish => wish.check(host().info()).is_ok(),
    }
}

/// The CPU device, which `PORT_DEVICE` may ask to be the checked one.
fn host() -> cpu::Host {
    cpu::Host::new(wish() == "checked")
}

fn wish() -> String {
    std::env::var_os("PORT_DEVICE").unwrap_or_default().to_string_lossy().trim().to_lowercase()
}

fn open(adapter: &dyn Adapter) -> Result<Device> {
    Ok(Device::new(adapter.info().clone(), adapter.open()?))
}

/// The devices of one API, or what to do about there being none.
fn adapters(api: Api) -> Result<Vec<Box<dyn Adapter>>, String> {
    match api {
        #[cfg(feature = "vulkan")]
        Api::Vulkan => super::vulkan::adapters(),
        #[cfg(not(feature = "vulkan"))]
        Api::Vulkan => Err("Vulkan is not built in: enable port-rt's feature `vulkan`".into()),
        #[cfg(feature = "opencl")]
        Api::OpenCl => super::opencl::adapters(),
        #[cfg(not(feature = "opencl"))]
        Api::OpenCl => Err("OpenCL is not built in: enable port-rt's feature `opencl`".into()),
        #[cfg(feature = "wgpu")]
        Api::Wgpu => super::wgpu::adapters(),
        #[cfg(not(feature = "wgpu"))]
        Api::Wgpu => Err("wgpu is not built in: enable port-rt's feature `wgpu`".into()),
        Api::Cpu => Ok(vec![Box::new(host())]),
    }
}

/// What `PORT_DEVICE` asks for.
enum Wish {
    Api(Api),
    /// Part of a name, in lower case. Every name contains the empty one.
    Name(String),
}

impl Wish {
    fn from_environment() -> Self {
        match wish().as_str() {
            "cpu" | "checked" => Self::Api(Api::Cpu),
            "opencl" => Self::Api(Api::OpenCl),
            "wgpu" => Self::Api(Api::Wgpu),
            "vulkan" => Self::Api(Api::Vulkan),
            name => Self::Name(name.to_owned()),
        }
    }

    fn check(&self, device: &Info) -> Result<()> {
        match self {
            Self::Name(part) if !device.name.to_lowercase().contains(part) => {
                let reason = format!("PORT_DEVICE asks for \"{part}\" instead");
                Err(Error::unsupported(&device.name, reason))
            }
            _ => Ok(()),
        }
    }
}
