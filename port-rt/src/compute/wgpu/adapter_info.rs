//! What an adapter is, in Port's terms.

use crate::compute::backend::{Api, DeviceKind, Info, Limits};
use wgpu::Features;

pub(super) fn info(adapter: &wgpu::AdapterInfo, features: Features, limits: &wgpu::Limits) -> Info {
    let wgpu::AdapterInfo { name, backend, vendor, device, driver_info, .. } = adapter;
    let kind = match adapter.device_type {
        wgpu::DeviceType::DiscreteGpu => DeviceKind::DiscreteGpu,
        wgpu::DeviceType::IntegratedGpu => DeviceKind::IntegratedGpu,
        wgpu::DeviceType::Cpu => DeviceKind::Cpu,
        _ => DeviceKind::Other,
    };
    let group_size = [
        limits.max_compute_workgroup_size_x,
        limits.max_compute_workgroup_size_y,
        limits.max_compute_workgroup_size_z,
    ];
    let has_waves = features.contains(Features::SUBGROUP);
    // Offsets in a shader have 32 bits.
    let buffer_size = limits.max_buffer_size.min(u32::MAX.into()) & !3;
    Info {
        name: format!("{name} through {backend:?}"),
        identity: format!("wgpu {backend:?} {name} {vendor} {device} {driver_info}"),
        api: Api::Wgpu,
        kind,
        limits: Limits {
            group_threads: limits.max_compute_invocations_per_workgroup as usize,
            group_size: group_size.map(|n| n as usize),
            local_memory: limits.max_compute_workgroup_storage_size.into(),
            wave_size: has_waves.then_some(adapter.subgroup_min_size..=adapter.subgroup_max_size),
            memory: buffer_size,
            buffer_size,
        },
        extensions: features.iter_names().map(|(name, _)| name.to_owned()).collect(),
        buffer_alignment: (limits.min_storage_buffer_offset_alignment as usize).max(4),
        uniform_alignment: (limits.min_uniform_buffer_offset_alignment as usize).max(16),
        shares_memory: false,
    }
}
