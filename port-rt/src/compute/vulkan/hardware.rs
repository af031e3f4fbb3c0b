//! What a physical device can do.

use super::bindings;
use super::features::{self, Features};
use super::waves::{Request, Waves};
use crate::compute::backend::shader::Shader;
use crate::compute::backend::{Api, Constant, DeviceKind, EntryPoint, Error, Info, Limits, Result};
use ash::{ext, google, khr, vk};
use std::ffi::CStr;

/// Buffers are padded to this, which keeps robust accesses and rounded-up ranges off a neighbour.
pub(super) const GRAIN: u64 = 256;

/// The extensions that Port enables where they are offered.
const EXTENSIONS: [&CStr; 10] = [
    ext::robustness2::NAME,
    khr::portability_subset::NAME,
    khr::shader_float_controls::NAME,
    ext::shader_atomic_float::NAME,
    ext::shader_atomic_float2::NAME,
    ext::subgroup_size_control::NAME,
    // These only let a driver accept the notes which HLSL compilers leave in a module.
    khr::shader_non_semantic_info::NAME,
    google::decorate_string::NAME,
    google::hlsl_functionality1::NAME,
    google::user_type::NAME,
];

/// A physical device with its limits.
#[derive(Clone)]
pub(super) struct Hardware {
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub api_version: u32,
    pub info: Info,
    pub properties: vk::PhysicalDeviceProperties,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub families: Vec<vk::QueueFamilyProperties>,
    /// What it is, or will be, opened with.
    pub features: Features,
    pub extensions: Vec<&'static CStr>,
    later: Later,
}

/// The properties that came after Vulkan 1.0. Those that a device cannot tell stay zero.
#[derive(Clone, Default)]
struct Later {
    subgroup: vk::PhysicalDeviceSubgroupProperties<'static>,
    subgroup_sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    floats: vk::PhysicalDeviceFloatControlsProperties<'static>,
    allocations: vk::PhysicalDeviceMaintenance3Properties<'static>,
    buffers: vk::PhysicalDeviceMaintenance4Properties<'static>,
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
        let api_version = version.min(properties.api_version);
        if api_version < vk::API_VERSION_1_1 {
            return Err(Error::unsupported(&name(&properties), "Port needs Vulkan 1.1 or later"));
        }
        let offered: Vec<_> = offered.iter().flat_map(|it| it.extension_name_as_c_str()).collect();
        let extensions: Vec<_> = EXTENSIONS.into_iter().filter(|it| offered.contains(it)).collect();

        let (mut later, mut supported, mut sizes) =
            (Later::default(), Features::default(), Default::default());
        // SAFETY: the chains hold only structures of the device's version and extensions.
        supported.v1_0 = unsafe {
            instance.get_physical_device_properties2(
                physical,
                &mut later.chain(api_version, &extensions),
            );
            let mut all = chain(&mut supported, &mut sizes, api_version, &extensions);
            instance.get_physical_device_features2(physical, &mut all);
            all.features
        };
        supported.v1_3.subgroup_size_control |= sizes.subgroup_size_control;
        supported.v1_3.compute_full_subgroups |= sizes.compute_full_subgroups;
        let features = supported.for_shaders().with_robustness_of(&supported);
        let (info, instance) = (info(&properties, &memory, &later, &offered), instance.clone());
        Ok(Self {
            instance,
            physical,
            api_version,
            info,
            properties,
            memory,
            families,
            features,
            extensions,
            later,
        })
    }

    pub fn lacks(&self, reason: impl Into<String>) -> Error {
        Error::unsupported(&self.info.name, reason)
    }

    /// Fails if it cannot run `entry`; else gives its code, and what the pipeline must ask of its waves.
    pub fn check_entry(
        &self,
        entry: &EntryPoint,
        module: &[u32],
        constants: &[Constant],
    ) -> Result<(Shader, Request)> {
        let (name, shader) = (&entry.name, Shader::new(&self.info, entry, module, constants)?);
        let needs = |missing| self.lacks(format!("`{name}` needs {missing}"));
        let minor = shader.needs.minor_version;
        let newest = [0, 3, 5, 6][vk::api_version_minor(self.api_version).min(3) as usize];
        if minor > newest {
            return Err(
                self.lacks(format!("`{name}` is SPIR-V 1.{minor}, but it takes up to 1.{newest}"))
            );
        }
        let mut has_waves = entry.wave_size.is_some();
        for &capability in &shader.needs.capabilities {
            self.features
                .check(capability, self.later.subgroup.supported_operations)
                .map_err(needs)?;
            has_waves |= features::is_of_waves(capability);
        }
        for mode in shader.module.entry_points.iter().flat_map(|it| &it.modes) {
            if let [port_spirv::ir::Operand::Literal(bits)] = mode.operands[..] {
                features::check_float_mode(&self.later.floats, mode.kind, bits).map_err(needs)?;
            }
        }
        bindings::check_limits(entry, &self.properties.limits)?;
        let group = entry.group_size.unwrap_or([1; 3]);
        let waves = has_waves.then(|| self.waves().request(group, entry.wave_size));
        Ok((shader, waves.transpose().map_err(needs)?.unwrap_or_default()))
    }

    pub fn family(&self, has: vk::QueueFlags, lacks: vk::QueueFlags) -> Option<u32> {
        let fits = |it: &vk::QueueFamilyProperties| {
            it.queue_flags.contains(has) && !it.queue_flags.intersects(lacks)
        };
        self.families.iter().position(fits).map(|index| index as u32)
    }

    fn waves(&self) -> Waves {
        let (sizes, enabled) = (&self.later.subgroup_sizes, &self.features.v1_3);
        let can_vary = enabled.subgroup_size_control == vk::TRUE;
        let can_demand =
            can_vary && sizes.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        Waves {
            lanes: self.later.lanes(),
            can_vary,
            can_fill: enabled.compute_full_subgroups == vk::TRUE,
            most_of_one_size: can_demand.then_some(sizes.max_compute_workgroup_subgroups),
        }
    }
}

impl Later {
    fn chain(&mut self, version: u32, extensions: &[&CStr]) -> vk::PhysicalDeviceProperties2<'_> {
        let mut all = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut self.subgroup)
            .push_next(&mut self.allocations);
        if version >= vk::API_VERSION_1_2 || extensions.contains(&khr::shader_float_controls::NAME)
        {
            all = all.push_next(&mut self.floats);
        }
        if version >= vk::API_VERSION_1_3 || extensions.contains(&ext::subgroup_size_control::NAME)
        {
            all = all.push_next(&mut self.subgroup_sizes);
        }
        if version >= vk::API_VERSION_1_3 {
            all = all.push_next(&mut self.buffers);
        }
        all
    }

    fn lanes(&self) -> std::ops::RangeInclusive<u32> {
        match self.subgroup_sizes.min_subgroup_size {
            0 => self.subgroup.subgroup_size..=self.subgroup.subgroup_size,
            fewest => fewest..=self.subgroup_sizes.max_subgroup_size,
        }
    }
}

/// `features` as a chain of the structures that a device knows. Before Vulkan 1.3, `sizes` stands
/// for the same two features of that version.
pub(super) fn chain<'a>(
    features: &'a mut Features,
    sizes: &'a mut vk::PhysicalDeviceSubgroupSizeControlFeatures<'static>,
    version: u32,
    extensions: &[&CStr],
) -> vk::PhysicalDeviceFeatures2<'a> {
    let mut all = vk::PhysicalDeviceFeatures2::default().features(features.v1_0);
    if version >= vk::API_VERSION_1_2 {
        all = all.push_next(&mut features.v1_1).push_next(&mut features.v1_2);
    }
    if version >= vk::API_VERSION_1_3 {
        all = all.push_next(&mut features.v1_3);
    } else if extensions.contains(&ext::subgroup_size_control::NAME) {
        sizes.subgroup_size_control = features.v1_3.subgroup_size_control;
        sizes.compute_full_subgroups = features.v1_3.compute_full_subgroups;
        all = all.push_next(sizes);
    }
    if extensions.contains(&ext::robustness2::NAME) {
        all = all.push_next(&mut features.robustness2);
    }
    if extensions.contains(&ext::shader_atomic_float::NAME) {
        all = all.push_next(&mut features.atomic_float);
    }
    if extensions.contains(&ext::shader_atomic_float2::NAME) {
        all = all.push_next(&mut features.atomic_float2);
    }
    all
}

fn name(properties: &vk::PhysicalDeviceProperties) -> String {
    properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
}

fn info(
    properties: &vk::PhysicalDeviceProperties,
    memory: &vk::PhysicalDeviceMemoryProperties,
    later: &Later,
    extensions: &[&CStr],
) -> Info {
    let vk::PhysicalDeviceProperties { vendor_id, device_id, driver_version, limits, .. } =
        properties;
    let kind = match properties.device_type {
        vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::DiscreteGpu,
        vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::IntegratedGpu,
        vk::PhysicalDeviceType::CPU => DeviceKind::Cpu,
        _ => DeviceKind::Other,
    };
    let is_used = |heap: &&vk::MemoryHeap| {
        kind == DeviceKind::IntegratedGpu || heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL)
    };
    let largest = match later.buffers.max_buffer_size {
        0 => later.allocations.max_memory_allocation_size,
        buffer => buffer.min(later.allocations.max_memory_allocation_size),
    };
    Info {
        name: name(properties),
        identity: format!("Vulkan {} {vendor_id} {device_id} {driver_version}", name(properties)),
        api: Api::Vulkan,
        kind,
        limits: Limits {
            group_threads: limits.max_compute_work_group_invocations as usize,
            group_size: limits.max_compute_work_group_size.map(|n| n as usize),
            local_memory: limits.max_compute_shared_memory_size.into(),
            wave_size: Some(later.lanes()),
            memory: memory.memory_heaps_as_slice().iter().filter(is_used).map(|it| it.size).sum(),
            buffer_size: largest - largest % GRAIN,
        },
        extensions: extensions.iter().map(|it| it.to_string_lossy().into_owned()).collect(),
        buffer_alignment: limits.min_storage_buffer_offset_alignment as usize,
        uniform_alignment: limits.min_uniform_buffer_offset_alignment as usize,
        shares_memory: false,
    }
}
