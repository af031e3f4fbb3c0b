//! Which feature of a device each SPIR-V capability needs.

use ash::vk;

/// The core features that a device was created with. Those of a version that it lacks stay false.
#[derive(Clone, Copy, Debug, Default)]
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
}

/// Capabilities of every device: `Matrix`, `Shader`, the plain kinds of image, `ImageQuery`,
/// `DerivativeControl` and `DeviceGroup`.
const ALWAYS: &[u32] = &[0, 1, 40, 43, 44, 46, 47, 49, 50, 51, 4437];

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
    6016 DotProductInputAll: v1_3.shader_integer_dot_product;
    6017 DotProductInput4x8Bit: v1_3.shader_integer_dot_product;
    6018 DotProductInput4x8BitPacked: v1_3.shader_integer_dot_product;
    6019 DotProduct: v1_3.shader_integer_dot_product;
    also v1_3.maintenance4, v1_0.shader_storage_image_extended_formats, v1_2.scalar_block_layout,
        v1_2.uniform_buffer_standard_layout, v1_2.shader_subgroup_extended_types,
        v1_2.subgroup_broadcast_dynamic_id, v1_3.shader_zero_initialize_workgroup_memory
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
