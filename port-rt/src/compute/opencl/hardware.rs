//! What a device can do.

use super::sys::Status;
use crate::compute::backend::{
    Api, Code, DeviceKind, Error, Info, Kernel, Kind, Limits, Result, check_group,
};
use opencl3::device::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::platform::Platform;
use std::ops::RangeInclusive;

pub(super) const ASKING: &str = "clGetDeviceInfo";

/// A device with its limits.
#[derive(Clone)]
pub(super) struct Hardware {
    pub device: Device,
    pub info: Info,
    /// The version of OpenCL that it has, such as `1.2`. These compare as text.
    version: String,
    /// The bytes of the largest `constant` argument.
    pub constant_memory: u64,
    pub has_images: bool,
    pub has_host_memory: bool,
    pub address_bits: u32,
    /// PoCL compiles every kernel to the end when it is asked for a binary, which takes several
    /// times as long as the build. It has a cache of its own.
    pub binaries_are_slow: bool,
}

impl Hardware {
    pub fn new(device: Device) -> Result<Self> {
        Self::ask(device).of(ASKING)
    }

    fn ask(device: Device) -> opencl3::Result<Self> {
        let has_host_memory = device.host_unified_memory().unwrap_or(false);
        let kind = match device.dev_type()? {
            bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            bits if bits & CL_DEVICE_TYPE_GPU == 0 => DeviceKind::Other,
            _ if has_host_memory => DeviceKind::IntegratedGpu,
            _ => DeviceKind::DiscreteGpu,
        };
        let (name, release) = (device.name()?.trim().to_owned(), device.version()?);
        let version = release.split_whitespace().nth(1).unwrap_or_default().to_owned();
        let alignment = (device.mem_base_addr_align()? as usize / 8).max(1);
        let each = device.max_work_item_sizes()?;
        let extensions: Vec<_> = device.extensions()?.split_whitespace().map(Into::into).collect();
        Ok(Self {
            info: Info {
                identity: format!("{name} {release} {}", device.driver_version()?),
                name,
                api: Api::OpenCl,
                kind,
                limits: Limits {
                    group_threads: device.max_work_group_size()?,
                    group_size: [0, 1, 2].map(|axis| each.get(axis).copied().unwrap_or(1)),
                    local_memory: device.local_mem_size()?,
                    wave_size: wave_size(device, &extensions),
                    memory: device.global_mem_size()?,
                    buffer_size: device.max_mem_alloc_size()?,
                },
                extensions,
                buffer_alignment: alignment,
                uniform_alignment: alignment,
                shares_memory: *version >= *"2.0" && device.svm_mem_capability() != 0,
            },
            version,
            constant_memory: device.max_constant_buffer_size()?,
            has_images: device.image_support()?,
            has_host_memory,
            address_bits: device.address_bits()?,
            binaries_are_slow: Platform::new(device.platform()?).name()?
                == "Portable Computing Language",
            device,
        })
    }

    /// Fails if Port cannot use it at all. The loader would call an older driver's missing functions.
    pub fn check_usable(&self) -> Result<()> {
        if *self.version < *"1.2" {
            return Err(self.lacks(format!("Port needs OpenCL 1.2 or later, not {}", self.version)));
        }
        if self.device.endian_little().of(ASKING)? != cfg!(target_endian = "little") {
            return Err(self.lacks("its byte order is not the host's"));
        }
        Ok(())
    }

    pub fn check_kernel(&self, kernel: &Kernel) -> Result<()> {
        let Code::OpenCl(code) = &kernel.code else { return Err(self.lacks("it runs no HLSL")) };
        if !self.device.available().of(ASKING)? || !self.device.compiler_available().of(ASKING)? {
            return Err(self.lacks("it is not available, or its driver has no compiler"));
        }
        if let Some((_, rest)) = code.options.rsplit_once("-cl-std=CL") {
            let wanted = rest.split_whitespace().next().unwrap_or_default();
            if *self.version < *wanted {
                let (name, version) = (&kernel.name, &self.version);
                return Err(self
                    .lacks(format!("`{name}` is OpenCL C {wanted}, but it has OpenCL {version}")));
            }
        }
        for entry in &kernel.entry_points {
            let mut kinds = entry.parameters.iter().map(|parameter| parameter.kind);
            if !self.has_images && kinds.any(|kind| matches!(kind, Kind::Image { .. })) {
                return Err(self.lacks(format!("`{}` takes an image, and it has none", entry.name)));
            }
            if let Some(group) = entry.group_size {
                let group = group.map(|n| n as usize);
                self.check_group(&entry.name, group, self.info.limits.group_threads)?;
            }
        }
        Ok(())
    }

    pub fn check_group(&self, name: &str, group: [usize; 3], threads: usize) -> Result<()> {
        check_group(name, group, self.info.limits.group_size, threads)
    }

    pub fn lacks(&self, reason: impl Into<String>) -> Error {
        Error::unsupported(&self.info.name, reason)
    }
}

/// OpenCL itself tells this only of a kernel, so each vendor has a query of its own.
fn wave_size(device: Device, extensions: &[String]) -> Option<RangeInclusive<u32>> {
    const NVIDIA_WARP_SIZE: u32 = 0x4003;
    const AMD_WAVEFRONT_WIDTH: u32 = 0x4043;
    const INTEL_SUB_GROUP_SIZES: u32 = 0x4108;
    let (key, width) = extensions.iter().find_map(|name| match name.as_str() {
        "cl_nv_device_attribute_query" => Some((NVIDIA_WARP_SIZE, size_of::<u32>())),
        "cl_amd_device_attribute_query" => Some((AMD_WAVEFRONT_WIDTH, size_of::<u32>())),
        "cl_intel_required_subgroup_size" => Some((INTEL_SUB_GROUP_SIZES, size_of::<usize>())),
        _ => None,
    })?;
    let answer = device.get_data(key).ok()?;
    let sizes = answer.chunks_exact(width).map(|bytes| match width {
        4 => bytemuck::pod_read_unaligned::<u32>(bytes),
        _ => bytemuck::pod_read_unaligned::<usize>(bytes) as u32,
    });
    Some(sizes.clone().min()?..=sizes.max()?)
}
