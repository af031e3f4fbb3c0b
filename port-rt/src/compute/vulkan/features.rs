//! Which feature of a device each SPIR-V capability needs.

use ash::vk;
use port_spirv::Robustness;

/// The features that a device was created with. Those of a version that it lacks stay false.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "default", derive(Debug))] // Only then do ash's types have it.
#[non_exhaustive]
pub struct Features {
    /// Those of Vulkan 1.0.
    pub v1_0: vk::PhysicalDeviceFeatures,
    /// Those of Vulkan 1.1.
    pub v1_1: vk::PhysicalDeviceVulkan11Features<'static>,
    /// Those of Vulkan 1.2.
    pub v1_2: vk::PhysicalDeviceVulkan12Features<'static>,
    /// Those of Vulkan 1.3.
    pub v1_3: vk::PhysicalDeviceVulkan13Features<'static>,
    /// Those of `VK_EXT_shader_atomic_float`.
    pub atomic_float: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    /// Those of `VK_EXT_shader_atomic_float2`.
    pub atomic_float2: vk::PhysicalDeviceShaderAtomicFloat2FeaturesEXT<'static>,
    /// Those of `VK_EXT_robustness2`, which spare shaders some of their guards.
    pub robustness2: vk::PhysicalDeviceRobustness2FeaturesEXT<'static>,
    /// Whether the instance has `VK_EXT_debug_utils`, with which launches carry their names.
    pub debug_utils: bool,
}

impl Features {
    /// The same with the robustness of `supported`, as far as that does a guard's work.
    pub(super) fn with_robustness_of(mut self, supported: &Self) -> Self {
        if supported.has_robust_buffers() {
            self.v1_0.robust_buffer_access = vk::TRUE;
            self.robustness2.robust_buffer_access2 = vk::TRUE;
            self.robustness2.null_descriptor = vk::TRUE;
        }
        self.robustness2.robust_image_access2 = supported.robustness2.robust_image_access2;
        self
    }

    pub(super) fn has_robust_buffers(&self) -> bool {
        self.robustness2.robust_buffer_access2 & self.robustness2.null_descriptor == vk::TRUE
    }

    pub(super) fn robustness(&self) -> Robustness {
        let mut robustness = Robustness::default();
        robustness.buffers = self.has_robust_buffers();
        robustness.images = self.robustness2.robust_image_access2 == vk::TRUE;
        robustness.non_uniform_indices = [5301, 5306, 5307, 5308, 5309, 5311, 5312]
            .into_iter()
            .all(|capability| self.check(capability, Default::default()).is_ok());
        robustness
    }
}

/// Capabilities of every device: `Matrix`, `Shader`, the plain kinds of image, `ImageQuery`,
/// `DerivativeControl` and `DeviceGroup`; and the float controls, whose modes are checked instead.
const ALWAYS: &[u32] = &[0, 1, 40, 43, 44, 46, 47, 49, 50, 51, 4437, 4464, 4465, 4466, 4467, 4468];

/// The `GroupNonUniform` capabilities from this one are in the order of `SubgroupFeatureFlags`.
const FIRST_SUBGROUP: u32 = 61;
const SUBGROUP: [&str; 8] =
    ["basic", "vote", "arithmetic", "ballot", "shuffle", "relative shuffle", "clustered", "quad"];

macro_rules! capabilities {
    ($($number:literal $name:ident: $($version:ident.$feature:ident)|+;)* also $($v:ident.$f:ident),*) => {
        impl Features {
            /// Those of `self` that only let shaders do more, and so cost nothing.
            pub(super) fn for_shaders(&self) -> Self {
                let mut wanted = Self::default();
                $($(wanted.$version.$feature = self.$version.$feature;)+)*
                $(wanted.$v.$f = self.$v.$f;)*
                wanted
            }

            /// Fails with what `capability` needs, if that is missing.
            pub(super) fn check(&self, capability: u32, subgroup: vk::SubgroupFeatureFlags) -> Result<(), String> {
                match capability {
                    $($number if $(self.$version.$feature == vk::FALSE)&&+ => Err(format!(
                        "the Vulkan feature {} (for the SPIR-V capability {})",
                        [$(camel_case(stringify!($feature))),+].join(" or "),
                        stringify!($name),
                    )),
                    $number => Ok(()),)*
                    _ => check_without_feature(capability, subgroup),
                }
            }
        }
    };
}

capabilities! {
    9 Float16: v1_2.shader_float16;
    10 Float64: v1_0.shader_float64;
    11 Int64: v1_0.shader_int64;
    12 Int64Atomics: v1_2.shader_buffer_int64_atomics | v1_2.shader_shared_int64_atomics;
    22 Int16: v1_0.shader_int16;
    25 ImageGatherExtended: v1_0.shader_image_gather_extended;
    28 UniformBufferArrayDynamicIndexing: v1_0.shader_uniform_buffer_array_dynamic_indexing;
    29 SampledImageArrayDynamicIndexing: v1_0.shader_sampled_image_array_dynamic_indexing;
    30 StorageBufferArrayDynamicIndexing: v1_0.shader_storage_buffer_array_dynamic_indexing;
    31 StorageImageArrayDynamicIndexing: v1_0.shader_storage_image_array_dynamic_indexing;
    34 ImageCubeArray: v1_0.image_cube_array;
    39 Int8: v1_2.shader_int8;
    41 SparseResidency: v1_0.shader_resource_residency;
    42 MinLod: v1_0.shader_resource_min_lod;
    45 SampledCubeArray: v1_0.image_cube_array;
    55 StorageImageReadWithoutFormat: v1_0.shader_storage_image_read_without_format;
    56 StorageImageWriteWithoutFormat: v1_0.shader_storage_image_write_without_format;
    4433 StorageBuffer16BitAccess: v1_1.storage_buffer16_bit_access;
    4434 UniformAndStorageBuffer16BitAccess: v1_1.uniform_and_storage_buffer16_bit_access;
    4435 StoragePushConstant16: v1_1.storage_push_constant16;
    4441 VariablePointersStorageBuffer: v1_1.variable_pointers_storage_buffer;
    4442 VariablePointers: v1_1.variable_pointers;
    4448 StorageBuffer8BitAccess: v1_2.storage_buffer8_bit_access;
    4449 UniformAndStorageBuffer8BitAccess: v1_2.uniform_and_storage_buffer8_bit_access;
    4450 StoragePushConstant8: v1_2.storage_push_constant8;
    5301 ShaderNonUniform: v1_2.descriptor_indexing | v1_2.runtime_descriptor_array;
    5302 RuntimeDescriptorArray: v1_2.runtime_descriptor_array;
    5304 UniformTexelBufferArrayDynamicIndexing: v1_2.shader_uniform_texel_buffer_array_dynamic_indexing;
    5305 StorageTexelBufferArrayDynamicIndexing: v1_2.shader_storage_texel_buffer_array_dynamic_indexing;
    5306 UniformBufferArrayNonUniformIndexing: v1_2.shader_uniform_buffer_array_non_uniform_indexing;
    5307 SampledImageArrayNonUniformIndexing: v1_2.shader_sampled_image_array_non_uniform_indexing;
    5308 StorageBufferArrayNonUniformIndexing: v1_2.shader_storage_buffer_array_non_uniform_indexing;
    5309 StorageImageArrayNonUniformIndexing: v1_2.shader_storage_image_array_non_uniform_indexing;
    5311 UniformTexelBufferArrayNonUniformIndexing: v1_2.shader_uniform_texel_buffer_array_non_uniform_indexing;
    5312 StorageTexelBufferArrayNonUniformIndexing: v1_2.shader_storage_texel_buffer_array_non_uniform_indexing;
    5345 VulkanMemoryModel: v1_2.vulkan_memory_model;
    5346 VulkanMemoryModelDeviceScope: v1_2.vulkan_memory_model_device_scope;
    5347 PhysicalStorageBufferAddresses: v1_2.buffer_device_address;
    5612 AtomicFloat32MinMaxEXT: atomic_float2.shader_buffer_float32_atomic_min_max
        | atomic_float2.shader_shared_float32_atomic_min_max | atomic_float2.shader_image_float32_atomic_min_max;
    5613 AtomicFloat64MinMaxEXT: atomic_float2.shader_buffer_float64_atomic_min_max
        | atomic_float2.shader_shared_float64_atomic_min_max;
    5616 AtomicFloat16MinMaxEXT: atomic_float2.shader_buffer_float16_atomic_min_max
        | atomic_float2.shader_shared_float16_atomic_min_max;
    6016 DotProductInputAll: v1_3.shader_integer_dot_product;
    6017 DotProductInput4x8Bit: v1_3.shader_integer_dot_product;
    6018 DotProductInput4x8BitPacked: v1_3.shader_integer_dot_product;
    6019 DotProduct: v1_3.shader_integer_dot_product;
    6033 AtomicFloat32AddEXT: atomic_float.shader_buffer_float32_atomic_add
        | atomic_float.shader_shared_float32_atomic_add | atomic_float.shader_image_float32_atomic_add;
    6034 AtomicFloat64AddEXT: atomic_float.shader_buffer_float64_atomic_add
        | atomic_float.shader_shared_float64_atomic_add;
    6095 AtomicFloat16AddEXT: atomic_float2.shader_buffer_float16_atomic_add
        | atomic_float2.shader_shared_float16_atomic_add;
    also v1_3.subgroup_size_control, v1_3.compute_full_subgroups,
        atomic_float.shader_buffer_float32_atomics, atomic_float.shader_shared_float32_atomics,
        atomic_float.shader_image_float32_atomics, atomic_float.shader_buffer_float64_atomics,
        atomic_float.shader_shared_float64_atomics, v1_3.maintenance4, v1_0.shader_storage_image_extended_formats, v1_2.scalar_block_layout,
        v1_2.uniform_buffer_standard_layout, v1_2.shader_subgroup_extended_types,
        v1_2.subgroup_broadcast_dynamic_id, v1_3.shader_zero_initialize_workgroup_memory
}

/// Whether a capability is one of wave operations.
pub(super) fn is_of_waves(capability: u32) -> bool {
    (capability.wrapping_sub(FIRST_SUBGROUP) as usize) < SUBGROUP.len()
}

/// Fails with what an execution mode needs for floats of so many bits, if that is missing.
pub(super) fn check_float_mode(
    has: &vk::PhysicalDeviceFloatControlsProperties<'_>,
    mode: u32,
    bits: u32,
) -> Result<(), String> {
    let (name, widths) = match mode {
        4459 => (
            "DenormPreserve",
            [
                has.shader_denorm_preserve_float16,
                has.shader_denorm_preserve_float32,
                has.shader_denorm_preserve_float64,
            ],
        ),
        4460 => (
            "DenormFlushToZero",
            [
                has.shader_denorm_flush_to_zero_float16,
                has.shader_denorm_flush_to_zero_float32,
                has.shader_denorm_flush_to_zero_float64,
            ],
        ),
        4461 => (
            "SignedZeroInfNanPreserve",
            [
                has.shader_signed_zero_inf_nan_preserve_float16,
                has.shader_signed_zero_inf_nan_preserve_float32,
                has.shader_signed_zero_inf_nan_preserve_float64,
            ],
        ),
        4462 => (
            "RoundingModeRTE",
            [
                has.shader_rounding_mode_rte_float16,
                has.shader_rounding_mode_rte_float32,
                has.shader_rounding_mode_rte_float64,
            ],
        ),
        4463 => (
            "RoundingModeRTZ",
            [
                has.shader_rounding_mode_rtz_float16,
                has.shader_rounding_mode_rtz_float32,
                has.shader_rounding_mode_rtz_float64,
            ],
        ),
        _ => return Ok(()),
    };
    match widths.get(bits as usize / 32) {
        Some(&vk::TRUE) => Ok(()),
        _ => Err(format!("the Vulkan property shader{name}Float{bits}")),
    }
}

fn check_without_feature(
    capability: u32,
    subgroup: vk::SubgroupFeatureFlags,
) -> Result<(), String> {
    let bit = capability.wrapping_sub(FIRST_SUBGROUP);
    match SUBGROUP.get(bit as usize) {
        Some(_) if subgroup.as_raw() >> bit & 1 == 1 => Ok(()),
        Some(operations) => Err(format!("{operations} subgroup (wave) operations")),
        None if ALWAYS.contains(&capability) => Ok(()),
        None => Err(format!("the SPIR-V capability {capability}, which Port cannot enable")),
    }
}

/// The specification's name for one of ash's fields.
fn camel_case(field: &str) -> String {
    let mut words = field.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_and_float_atomics_pass_where_they_are_enabled() {
        let mut enabled = Features::default();
        let check = |it: &Features| [5347, 6033].map(|number| it.check(number, Default::default()));
        let [addresses, atomics] = check(&enabled).map(Result::unwrap_err);
        assert!(addresses.contains("bufferDeviceAddress"), "{addresses}");
        assert!(atomics.contains("shaderBufferFloat32AtomicAdd"), "{atomics}");
        enabled.v1_2.buffer_device_address = vk::TRUE;
        enabled.atomic_float.shader_buffer_float32_atomic_add = vk::TRUE;
        assert_eq!(check(&enabled.for_shaders()), [Ok(()), Ok(())]);
    }

    #[test]
    fn a_float_mode_passes_only_at_the_widths_that_have_it() {
        let has = vk::PhysicalDeviceFloatControlsProperties::default()
            .shader_denorm_preserve_float32(true);
        assert_eq!(check_float_mode(&has, 4459, 32), Ok(()));
        assert!(
            check_float_mode(&has, 4459, 64).unwrap_err().contains("shaderDenormPreserveFloat64")
        );
        assert!(check_float_mode(&has, 4463, 32).is_err());
    }
}
