//! The devices of all platforms, and what each can do.

use super::queue::Queue;
use super::sys::{Context, DeviceId, create, query, single, text};
use crate::compute::backend::{Adapter, Backend, Info};
use crate::compute::error::{Error, Result};
use crate::compute::raw::{Code, Kernel, Kind};
use crate::compute::{Api, DeviceKind, grid, lock};
use opencl_sys::*;
use std::ptr::null_mut;
use std::sync::Mutex;

/// A device with its limits.
#[derive(Clone)]
pub(super) struct Hardware {
    pub id: DeviceId,
    pub info: Info,
    /// Tells this device and driver from any other, for the cache.
    pub identity: String,
    /// The version of OpenCL that it has, such as `1.2`. These compare as text.
    version: String,
    pub max_group: usize,
    pub max_group_each: [usize; 3],
    pub local_memory: u64,
    pub has_images: bool,
    pub has_host_memory: bool,
    pub address_bits: u32,
}

pub(crate) fn adapters() -> Result<Vec<Box<dyn Adapter>>, String> {
    // Some drivers set themselves up in their first call, and not thread-safely.
    static DISCOVERY: Mutex<()> = Mutex::new(());
    let _alone = lock(&DISCOVERY);
    if !cl3::is_opencl_runtime_available() {
        return Err(
            "there is no OpenCL loader: install one (ocl-icd-libopencl1 on Debian) and a driver"
                .into(),
        );
    }
    let platforms = cl3::platform::get_platform_ids().unwrap_or_default();
    let ids = platforms
        .into_iter()
        .flat_map(|it| cl3::device::get_device_ids(it, CL_DEVICE_TYPE_ALL))
        .flatten();
    let found: Vec<_> = ids.flat_map(Hardware::new).map(|it| Box::new(it) as _).collect();
    if found.is_empty() {
        return Err("there is no OpenCL device: install your GPU's driver, or PoCL (pocl-opencl-icd on Debian)".into());
    }
    Ok(found)
}

impl Hardware {
    pub fn new(id: cl_device_id) -> Result<Self> {
        let string = |key| query!(clGetDeviceInfo(id, key) as u8).map(text);
        let uint = |key| query!(clGetDeviceInfo(id, key) as u32).map(single);
        let ulong = |key| query!(clGetDeviceInfo(id, key) as u64).map(single);
        let sizes = |key| query!(clGetDeviceInfo(id, key) as usize);

        let has_host_memory = uint(CL_DEVICE_HOST_UNIFIED_MEMORY).is_ok_and(|it| it != 0);
        let kind = match ulong(CL_DEVICE_TYPE)? {
            bits if bits & CL_DEVICE_TYPE_CPU != 0 => DeviceKind::Cpu,
            bits if bits & CL_DEVICE_TYPE_GPU == 0 => DeviceKind::Other,
            _ if has_host_memory => DeviceKind::IntegratedGpu,
            _ => DeviceKind::DiscreteGpu,
        };
        let release = string(CL_DEVICE_VERSION)?;
        let version = release.split_whitespace().nth(1).unwrap_or_default().to_owned();
        let alignment = (uint(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? as usize / 8).max(1);
        let each = sizes(CL_DEVICE_MAX_WORK_ITEM_SIZES)?;
        let name = string(CL_DEVICE_NAME)?;
        Ok(Self {
            id: DeviceId(id),
            identity: format!("{name} {release} {}", string(CL_DRIVER_VERSION)?),
            info: Info {
                name,
                api: Api::OpenCl,
                kind,
                max_allocation: ulong(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
                buffer_alignment: alignment,
                uniform_alignment: alignment,
                shares_memory: *version >= *"2.0"
                    && ulong(CL_DEVICE_SVM_CAPABILITIES).is_ok_and(|it| it != 0),
            },
            version,
            max_group: single(sizes(CL_DEVICE_MAX_WORK_GROUP_SIZE)?),
            max_group_each: [0, 1, 2].map(|axis| each.get(axis).copied().unwrap_or(1)),
            local_memory: ulong(CL_DEVICE_LOCAL_MEM_SIZE)?,
            has_images: uint(CL_DEVICE_IMAGE_SUPPORT)? != 0,
            has_host_memory,
            address_bits: uint(CL_DEVICE_ADDRESS_BITS)?,
        })
    }

    /// Fails if Port cannot use it at all. The loader would call an older driver's missing functions.
    pub fn check_usable(&self) -> Result<()> {
        if *self.version < *"1.2" {
            return Err(self.lacks(format!("Port needs OpenCL 1.2 or later, not {}", self.version)));
        }
        let little = single(query!(clGetDeviceInfo(self.id.0, CL_DEVICE_ENDIAN_LITTLE) as u32)?);
        if (little != 0) != cfg!(target_endian = "little") {
            return Err(self.lacks("its byte order is not the host's"));
        }
        Ok(())
    }

    pub fn size(&self, key: cl_device_info) -> Result<usize> {
        query!(clGetDeviceInfo(self.id.0, key) as usize).map(single)
    }

    pub fn lacks(&self, reason: impl Into<String>) -> Error {
        Error::unsupported(&self.info.name, reason)
    }
}

impl Adapter for Hardware {
    fn info(&self) -> &Info {
        &self.info
    }

    fn check(&self, kernel: &Kernel) -> Result<()> {
        let Code::OpenCl(code) = &kernel.code else { return Err(self.lacks("it runs no HLSL")) };
        let flag = |key| query!(clGetDeviceInfo(self.id.0, key) as u32).map(|it| single(it) != 0);
        if !flag(CL_DEVICE_AVAILABLE)? || !flag(CL_DEVICE_COMPILER_AVAILABLE)? {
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
                grid::check_group(&entry.name, group, self.max_group_each, self.max_group)?;
            }
        }
        Ok(())
    }

    fn open(&self) -> Result<Box<dyn Backend>> {
        let platform = self.size(CL_DEVICE_PLATFORM)?;
        let properties = [CL_CONTEXT_PLATFORM, platform as isize, 0];
        let context =
            create!(clCreateContext(properties.as_ptr(), 1, &self.id.0, None, null_mut()))?;
        Ok(Box::new(Queue::new(self.clone(), Context(context))?))
    }
}
