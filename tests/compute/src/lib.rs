//! The kernels that the tests launch, and the devices to launch them on.

use port_rt::{Api, Device, Error, Slice, Threads};

port_rt::include_kernel!("cl");
port_rt::include_kernel!("cl_images");
port_rt::include_kernel!("cl_refused");
port_rt::include_kernel!("cl_narrow");
port_rt::include_kernel!("cl_roomy");
port_rt::include_kernel!("cl_tuned");
port_rt::include_kernel!("hlsl");
port_rt::include_kernel!("hlsl_double");
port_rt::include_kernel!("hlsl_draw");
port_rt::include_kernel!("hlsl_greedy");
port_rt::include_kernel!("hlsl_resources");
port_rt::include_kernel!("hlsl_sampling");
port_rt::include_kernel!("hlsl_sized");
port_rt::include_kernel!("hlsl_stray");
port_rt::include_kernel!("hlsl_tiled");
port_rt::include_kernel!("hlsl_tuned");
port_rt::include_kernel!("hlsl_waves");
port_rt::include_kernel!("hlsl_twin_a", "hlsl_twin_b");
#[cfg(dxc)]
port_rt::include_kernel!("hlsl_arrays");

/// What the build script made of the kernel `name`.
pub fn artifact(name: &str) -> port_rt::dynamic::Artifact {
    let file = std::fs::read(format!("{}/port/{name}.port", env!("OUT_DIR"))).unwrap();
    port_rt::dynamic::Artifact::from_bytes(&file).unwrap()
}

/// The best device of `api`. Only outside CI may there be none, or `TEST_API` name another.
pub fn device(api: Api) -> Option<Device> {
    if std::env::var("TEST_API").is_ok_and(|only| only != api.to_string()) {
        return None;
    }
    let found = match api {
        Api::Vulkan => Device::best_for::<hlsl::Module>().ok().filter(|it| it.api() == api),
        Api::OpenCl => Device::best_for::<cl::Module>().ok().filter(|it| it.api() == api),
        _ => Some(Device::cpu()),
    };
    if found.is_none() {
        test_support::skip(&format!("there is no device of {api}"));
    }
    found
}

/// A device of wgpu on each of its back ends that Linux has.
pub fn wgpu_devices() -> Vec<Device> {
    if std::env::var("TEST_API").is_ok_and(|only| only != Api::Wgpu.to_string()) {
        return Vec::new();
    }
    let mut found = Device::all();
    found.retain(|it| it.api() == Api::Wgpu);
    let has = |backend| found.iter().any(|it| it.name().ends_with(backend));
    if !has("Vulkan") || !has("Gl") {
        test_support::skip("wgpu lacks Vulkan or OpenGL");
    }
    found
}

/// The devices that take SPIR-V.
pub fn shader_devices() -> impl Iterator<Item = Device> {
    device(Api::Vulkan).into_iter().chain(wgpu_devices()).inspect(|it| println!("on {it}"))
}

/// Those, and the CPU device.
pub fn hlsl_devices() -> impl Iterator<Item = Device> {
    shader_devices().chain(device(Api::Cpu).inspect(|it| println!("on {it}")))
}

/// A device of each API.
pub fn devices() -> impl Iterator<Item = Device> {
    let others = [Api::OpenCl, Api::Cpu].into_iter().filter_map(device);
    shader_devices().chain(others.inspect(|it| println!("on {it}")))
}

/// Whether the tests run HLSL on `device`, and not OpenCL C.
pub fn runs_hlsl(device: &Device) -> bool {
    matches!(device.api(), Api::Vulkan | Api::Wgpu)
}

/// What `mix_in` does to one element.
pub fn mixed(element: u32, value: u32) -> u32 {
    element.wrapping_mul(1_664_525).wrapping_add(value)
}

/// The kernels that both languages have, in whichever a device runs. Each stays within its buffers.
#[derive(Clone)]
pub enum Kernels {
    /// On Vulkan or wgpu.
    Hlsl(hlsl::Module),
    /// On OpenCL or the CPU device.
    Cl(cl::Module),
}

macro_rules! launch {
    ($kernels:expr, $entry:ident($grid:expr) $fields:tt) => {
        // SAFETY: each caller keeps the kernel within its buffers.
        unsafe {
            match $kernels {
                Kernels::Hlsl(module) => module.$entry($grid, hlsl::args::$entry $fields),
                Kernels::Cl(module) => module.$entry($grid, cl::args::$entry $fields),
            }
        }
    };
}

impl Kernels {
    /// Loads them on `device`.
    pub fn load(device: &Device) -> Result<Self, Error> {
        match device.api() {
            Api::Vulkan | Api::Wgpu => hlsl::Module::load(device).map(Self::Hlsl),
            _ => cl::Module::load(device).map(Self::Cl),
        }
    }

    /// Adds `a` to `sum`.
    pub fn add(&self, a: &Slice<u32>, sum: &mut Slice<u32>) -> Result<(), Error> {
        let len = a.len().min(sum.len());
        launch!(self, add(len) { a, sum, count: len as u32 })
    }

    /// Applies [`mixed`] to every element.
    pub fn mix_in(&self, data: &mut Slice<u32>, value: u32) -> Result<(), Error> {
        self.mix_in_on(data.len(), data, value)
    }

    /// Applies [`mixed`] to the elements that a one-dimensional grid reaches.
    pub fn mix_in_on(
        &self,
        grid: impl Threads,
        data: &mut Slice<u32>,
        value: u32,
    ) -> Result<(), Error> {
        let count = data.len() as u32;
        launch!(self, mix_in(grid) { data, value, count })
    }

    /// Has each thread write `x ^ y << 8 ^ z << 20`.
    pub fn number(&self, size: [usize; 3], data: &mut Slice<u32>) -> Result<(), Error> {
        assert_eq!(data.len(), size.iter().product::<usize>());
        launch!(self, number(size) { data, width: size[0] as u32, height: size[1] as u32 })
    }
}
