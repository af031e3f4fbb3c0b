//! The physical devices, and opening one.

use super::context::{Context, Handles};
use super::device::Open;
use super::hardware::{Hardware, chain};
use super::loader::{self, API_VERSION, INSTALL_DRIVER};
use super::status::Status;
use crate::compute::backend::{Adapter, Backend, Code, Info, Kernel, Result, lock};
use ash::vk;
use std::sync::Mutex;

pub(crate) fn adapters() -> Result<Vec<Box<dyn Adapter>>, String> {
    // Some drivers and layers set themselves up in their first call, and not thread-safely.
    static DISCOVERY: Mutex<()> = Mutex::new(());
    let _alone = lock(&DISCOVERY);
    let loader::Instance { raw, debug_utils, .. } = loader::instance()?;
    // SAFETY: the instance is valid.
    let physical = unsafe { raw.enumerate_physical_devices() }.unwrap_or_default();
    let mut found = Vec::new();
    for mut hardware in physical.into_iter().flat_map(|it| Hardware::new(raw, it, API_VERSION)) {
        hardware.features.debug_utils = *debug_utils;
        found.push(Box::new(hardware) as _);
    }
    if found.is_empty() {
        return Err(format!("there is no device of Vulkan 1.1 or later: {INSTALL_DRIVER}"));
    }
    Ok(found)
}

impl Adapter for Hardware {
    fn info(&self) -> &Info {
        &self.info
    }

    fn check(&self, kernel: &Kernel) -> Result<()> {
        let Code::Spirv(modules) = &kernel.code else {
            return Err(self.lacks("it runs no OpenCL C"));
        };
        kernel
            .entry_points
            .iter()
            .zip(modules)
            .try_for_each(|(entry, module)| self.check_entry(entry, module, &[]).map(drop))
    }

    fn open(&self) -> Result<Box<dyn Backend>> {
        use vk::QueueFlags as Can;
        let queue_family = self.family(Can::COMPUTE, Can::empty());
        let queue_family = queue_family.ok_or_else(|| self.lacks("it has no compute queue"))?;
        let copy_family = self.family(Can::TRANSFER, Can::COMPUTE | Can::GRAPHICS);
        let families: Vec<_> = [queue_family].into_iter().chain(copy_family).collect();
        let one_queue = |&family| {
            vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])
        };
        let queues: Vec<_> = families.iter().map(one_queue).collect();
        let extensions: Vec<_> = self.extensions.iter().map(|name| name.as_ptr()).collect();
        let (mut features, mut sizes) = (self.features, Default::default());
        let mut features = chain(&mut features, &mut sizes, self.api_version, &self.extensions);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);

        // SAFETY: the device offers these queues, extensions and features.
        let device = unsafe { self.instance.create_device(self.physical, &info, None) }
            .of("vkCreateDevice")?;
        // SAFETY: each family was asked for one queue.
        let first_queue = |family| unsafe { device.get_device_queue(family, 0) };
        let (queue, copy_queue) =
            (first_queue(queue_family), copy_family.map(|it| (it, first_queue(it))));
        let (instance, physical_device) = (self.instance.clone(), self.physical);
        let handles = Handles { instance, physical_device, device, queue_family, queue };
        Ok(Box::new(Open::new(Context::owning(self.clone(), handles, families), copy_queue)))
    }
}
