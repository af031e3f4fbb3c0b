//! wgpu's adapters, and opening one.

use super::adapter_info::info;
use super::context::{Context, ready};
use super::copies::row_copier;
use super::queue::Queue;
use crate::compute::backend::shader::Shader;
use crate::compute::backend::{Adapter, Backend, Code, Error, Info, Kernel, Result};
use std::sync::LazyLock;
use wgpu::Features;

/// The features that only let shaders, images and clocks do more.
const WANTED: [Features; 15] = [
    Features::ADDRESS_MODE_CLAMP_TO_BORDER,
    Features::ADDRESS_MODE_CLAMP_TO_ZERO,
    Features::FLOAT32_FILTERABLE,
    Features::MEMORY_DECORATION_COHERENT,
    Features::SHADER_F16,
    Features::SHADER_F64,
    Features::SHADER_FLOAT32_ATOMIC,
    Features::SHADER_I16,
    Features::SHADER_INT64,
    Features::SHADER_INT64_ATOMIC_ALL_OPS,
    Features::SHADER_INT64_ATOMIC_MIN_MAX,
    Features::SUBGROUP.union(Features::SUBGROUP_BARRIER),
    Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES,
    Features::TEXTURE_FORMAT_16BIT_NORM,
    Features::TIMESTAMP_QUERY,
];

#[derive(Clone)]
struct Found {
    backend: wgpu::Backend,
    /// Its place among the adapters of its back end.
    index: usize,
    info: Info,
}

/// Each call has an instance of its own: devices of one OpenGL adapter would share a lock, and wgpu
/// panics if it waits long for that.
fn enumerate(only: wgpu::Backends) -> Vec<wgpu::Adapter> {
    let mut wish = wgpu::InstanceDescriptor::new_without_display_handle();
    // Port checks indirect grids itself, and wgpu's variables can still turn its layers on.
    wish.flags = wgpu::InstanceFlags::empty();
    let mut wish = wish.with_env();
    wish.backends &= only;
    let mut all = ready(wgpu::Instance::new(wish).enumerate_adapters(only)).unwrap_or_default();
    all.retain(|it| {
        it.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
    });
    all
}

fn features(adapter: &wgpu::Adapter) -> Features {
    adapter.features() & WANTED.into_iter().fold(Features::empty(), Features::union)
}

pub(crate) fn adapters() -> Result<Vec<Box<dyn Adapter>>, String> {
    // Looking starts every driver, which is slow.
    static FOUND: LazyLock<Vec<Found>> = LazyLock::new(|| {
        let mut found: Vec<Found> = Vec::new();
        for adapter in enumerate(wgpu::Backends::all()) {
            let told = adapter.get_info();
            let index = found.iter().filter(|it| it.backend == told.backend).count();
            let info = info(&told, features(&adapter), &adapter.limits());
            found.push(Found { backend: told.backend, index, info });
        }
        found
    });
    if FOUND.is_empty() {
        return Err("wgpu finds no adapter that computes: install your GPU's driver".into());
    }
    Ok(FOUND.iter().map(|it| Box::new(it.clone()) as _).collect())
}

impl Adapter for Found {
    fn info(&self) -> &Info {
        &self.info
    }

    fn check(&self, kernel: &Kernel) -> Result<()> {
        let Code::Spirv(modules) = &kernel.code else {
            return Err(Error::unsupported(&self.info.name, "it runs no OpenCL C"));
        };
        let mut entries = kernel.entry_points.iter().zip(modules);
        entries.try_for_each(|(entry, words)| Shader::new(&self.info, entry, words, &[]).map(drop))
    }

    fn open(&self) -> Result<Box<dyn Backend>> {
        let adapter = enumerate(self.backend.into()).into_iter().nth(self.index);
        let adapter = adapter.ok_or(Error::DeviceLost)?;
        let wish = wgpu::DeviceDescriptor {
            label: Some("Port"),
            required_features: features(&adapter),
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let opened = ready(adapter.request_device(&wish)).ok_or(Error::DeviceLost)?;
        let (device, queue) =
            opened.map_err(|it| Error::unsupported(&self.info.name, it.to_string()))?;
        let context = Context::new(device, queue, Some(adapter));
        // On NVIDIA's OpenGL, wgpu says that it computes and then writes a GLSL that cannot.
        if self.backend == wgpu::Backend::Gl {
            let made = context.checked("create_compute_pipeline", row_copier);
            let made =
                made.map_err(|it| context.lacks(format!("it runs no compute shader: {it}")))?;
            context.row_copier.get_or_init(|| made);
        }
        Ok(Box::new(Queue::new(context)))
    }
}
