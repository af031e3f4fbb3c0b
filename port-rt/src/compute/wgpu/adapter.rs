//! wgpu's adapters, and opening one.

use super::adapter_info::info;
use super::context::{Context, ready};
use super::queue::Queue;
use crate::compute::backend::shader::Shader;
use crate::compute::backend::{Adapter, Backend, Code, Error, Info, Kernel, Result};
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

struct Found {
    raw: wgpu::Adapter,
    features: Features,
    info: Info,
}

pub(crate) fn adapters() -> Result<Vec<Box<dyn Adapter>>, String> {
    // Port checks indirect grids itself, and wgpu's variables can still turn its layers on.
    let flags = wgpu::InstanceFlags::empty();
    let wish = wgpu::InstanceDescriptor {
        flags,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let instance = wgpu::Instance::new(wish.with_env());
    let computes = |it: &wgpu::Adapter| {
        it.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
    };
    let describe = |raw: wgpu::Adapter| {
        let features = raw.features() & WANTED.into_iter().fold(Features::empty(), Features::union);
        Box::new(Found { info: info(&raw.get_info(), features, &raw.limits()), features, raw }) as _
    };
    let all = ready(instance.enumerate_adapters(wgpu::Backends::all())).unwrap_or_default();
    let found: Vec<_> = all.into_iter().filter(computes).map(describe).collect();
    if found.is_empty() {
        return Err("wgpu finds no adapter that computes: install your GPU's driver".into());
    }
    Ok(found)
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
        let wish = wgpu::DeviceDescriptor {
            label: Some("Port"),
            required_features: self.features,
            required_limits: self.raw.limits(),
            ..Default::default()
        };
        let opened = ready(self.raw.request_device(&wish)).ok_or(Error::DeviceLost)?;
        let (device, queue) =
            opened.map_err(|it| Error::unsupported(&self.info.name, it.to_string()))?;
        Ok(Box::new(Queue::new(Context::new(device, queue, Some(self.raw.clone())))))
    }
}
