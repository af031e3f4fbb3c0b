//! The instance, its physical devices, and what each can do.

use super::context::{Context, Status};
use super::device::Open;
use super::{Features, Handles, heap, spirv};
use crate::compute::backend::{Adapter, Backend, Info};
use crate::compute::error::{Error, Result};
use crate::compute::raw::{Code, Constant, EntryPoint, Kernel};
use crate::compute::{Api, DeviceKind, grid, lock};
use ash::vk;
use std::ffi::CStr;
use std::sync::{Mutex, OnceLock};

const API_VERSION: u32 = vk::API_VERSION_1_3;
const INSTALL_DRIVER: &str =
    "install your GPU's driver, or lavapipe (mesa-vulkan-drivers on Debian)";

/// Extensions that only let a driver accept the notes which HLSL compilers leave in a module.
const EXTENSIONS: [&CStr; 4] = [
    ash::khr::shader_non_semantic_info::NAME,
    ash::google::decorate_string::NAME,
    ash::google::hlsl_functionality1::NAME,
    ash::google::user_type::NAME,
];

/// A physical device with its limits.
#[derive(Clone)]
pub(super) struct Hardware {
    instance: ash::Instance,
    physical: vk::PhysicalDevice,
    pub info: Info,
    pub properties: vk::PhysicalDeviceProperties,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub families: Vec<vk::QueueFamilyProperties>,
    /// What it is, or will be, opened with.
    pub features: Features,
    pub extensions: Vec<&'static CStr>,
    api_version: u32,
    subgroup: vk::SubgroupFeatureFlags,
}

pub(crate) fn adapters() -> Result<Vec<Box<dyn Adapter>>, String> {
    // One instance serves the process, and is never destroyed: drivers unload badly.
    static INSTANCE: OnceLock<Result<(ash::Entry, ash::Instance), String>> = OnceLock::new();
    // Some drivers and layers set themselves up in their first call, and not thread-safely.
    static DISCOVERY: Mutex<()> = Mutex::new(());
    let _alone = lock(&DISCOVERY);
    let (_, instance) = INSTANCE.get_or_init(create_instance).as_ref()?;
    // SAFETY: the instance is valid.
    let physical = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
    let usable = physical.into_iter().flat_map(|it| Hardware::new(instance, it, API_VERSION));
    let found: Vec<_> = usable.map(|it| Box::new(it) as _).collect();
    if found.is_empty() {
        return Err(format!("there is no device of Vulkan 1.1 or later: {INSTALL_DRIVER}"));
    }
    Ok(found)
}

fn create_instance() -> Result<(ash::Entry, ash::Instance), String> {
    // SAFETY: the system's Vulkan loader is trusted, and stays loaded.
    let entry = unsafe { ash::Entry::load() }.map_err(|_| {
        format!(
            "there is no Vulkan loader: install one (libvulkan1 on Debian); also {INSTALL_DRIVER}"
        )
    })?;
    let application = vk::ApplicationInfo::default().engine_name(c"Port").api_version(API_VERSION);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application);
    let portability = [ash::khr::portability_enumeration::NAME.as_ptr()];
    if cfg!(target_vendor = "apple") {
        info = info
            .enabled_extension_names(&portability)
            .flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
    }
    // SAFETY: the description is complete.
    let instance = unsafe { entry.create_instance(&info, None) };
    Ok((
        entry,
        instance
            .map_err(|status| format!("no Vulkan driver starts ({status:?}): {INSTALL_DRIVER}"))?,
    ))
}

impl Hardware {
    pub fn new(
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
        version: u32,
    ) -> Result<Self> {
        // SAFETY: the physical device is one of the instance's.
        let (properties, memory, families, offered) = unsafe {
            (
                instance.get_physical_device_properties(physical),
                instance.get_physical_device_memory_properties(physical),
                instance.get_physical_device_queue_family_properties(physical),
                instance.enumerate_device_extension_properties(physical).unwrap_or_default(),
            )
        };
        let name =
            properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned();
        let api_version = version.min(properties.api_version);
        if api_version < vk::API_VERSION_1_1 {
            return Err(Error::unsupported(&name, "Port needs Vulkan 1.1 or later"));
        }

        let mut subgroup = vk::PhysicalDeviceSubgroupProperties::default();
        let mut sizes = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut buffers =
            vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
        let mut more =
            vk::PhysicalDeviceProperties2::default().push_next(&mut subgroup).push_next(&mut sizes);
        if api_version >= vk::API_VERSION_1_3 {
            more = more.push_next(&mut buffers);
        }
        let mut supported = Features::default();
        // SAFETY: the chains hold only structures of the device's version.
        supported.v1_0 = unsafe {
            instance.get_physical_device_properties2(physical, &mut more);
            let mut all = chain(&mut supported, api_version);
            instance.get_physical_device_features2(physical, &mut all);
            all.features
        };
        let mut features = supported.for_shaders();
        if cfg!(debug_assertions) {
            features.v1_0.robust_buffer_access = supported.v1_0.robust_buffer_access;
        }
        let is_offered =
            |name: &&CStr| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let wanted = EXTENSIONS.into_iter().chain([ash::khr::portability_subset::NAME]);
        let largest = sizes.max_memory_allocation_size.min(buffers.max_buffer_size);
        let info = Info {
            name,
            api: Api::Vulkan,
            kind: match properties.device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::DiscreteGpu,
                vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::IntegratedGpu,
                vk::PhysicalDeviceType::CPU => DeviceKind::Cpu,
                _ => DeviceKind::Other,
            },
            max_allocation: largest - largest % heap::GRAIN,
            buffer_alignment: properties.limits.min_storage_buffer_offset_alignment as usize,
            uniform_alignment: properties.limits.min_uniform_buffer_offset_alignment as usize,
            shares_memory: false,
        };
        Ok(Self {
            instance: instance.clone(),
            physical,
            info,
            properties,
            memory,
            families,
            features,
            extensions: wanted.filter(is_offered).collect(),
            api_version,
            subgroup: subgroup.supported_operations,
        })
    }

    pub fn lacks(&self, reason: impl Into<String>) -> Error {
        Error::unsupported(&self.info.name, reason)
    }

    pub fn check_entry(
        &self,
        entry: &EntryPoint,
        module: &[u32],
        constants: &[Constant],
    ) -> Result<()> {
        let (name, limits) = (&entry.name, &self.properties.limits);
        let minor = spirv::minor_version(module);
        let minor =
            minor.ok_or_else(|| Error::Invalid(format!("the code of `{name}` is no SPIR-V")))?;
        let newest = [0, 3, 5, 6][vk::api_version_minor(self.api_version).min(3) as usize];
        if minor > newest {
            return Err(
                self.lacks(format!("`{name}` is SPIR-V 1.{minor}, but it takes up to 1.{newest}"))
            );
        }
        for capability in spirv::capabilities(module) {
            let check = self.features.check(capability, self.subgroup);
            check.map_err(|missing| self.lacks(format!("`{name}` needs {missing}")))?;
        }
        let group = entry.group_size.unwrap_or([1; 3]).map(|n| n as usize);
        let each = limits.max_compute_work_group_size.map(|n| n as usize);
        grid::check_group(name, group, each, limits.max_compute_work_group_invocations as usize)?;
        let shared = spirv::shared_memory(module, constants).ok_or_else(|| {
            Error::Invalid(format!("the constants leave an array of `{name}` without elements"))
        })?;
        grid::check_local(name, shared, &[], limits.max_compute_shared_memory_size.into())?;
        super::pipeline::check_limits(entry, limits)
    }

    fn family(&self, has: vk::QueueFlags, lacks: vk::QueueFlags) -> Option<u32> {
        let fits = |it: &vk::QueueFamilyProperties| {
            it.queue_flags.contains(has) && !it.queue_flags.intersects(lacks)
        };
        self.families.iter().position(fits).map(|index| index as u32)
    }
}

/// `features` as a chain of the structures that `api_version` knows.
fn chain(features: &mut Features, api_version: u32) -> vk::PhysicalDeviceFeatures2<'_> {
    let mut all = vk::PhysicalDeviceFeatures2::default().features(features.v1_0);
    if api_version >= vk::API_VERSION_1_2 {
        all = all.push_next(&mut features.v1_1).push_next(&mut features.v1_2);
    }
    if api_version >= vk::API_VERSION_1_3 {
        all = all.push_next(&mut features.v1_3);
    }
    all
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
            .try_for_each(|(entry, module)| self.check_entry(entry, module, &[]))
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
        let mut features = self.features;
        let mut features = chain(&mut features, self.api_version);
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
