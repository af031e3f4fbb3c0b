//! Drops the capabilities and extensions that a module declares and does not use: a device that
//! lacks one would refuse the module for nothing.

use super::decode::grammar_of;
use super::instruction::Instruction;
use super::module::Module;
use rspirv::dr::Operand;
use rspirv::spirv::{self, Capability as Cap, Decoration, Dim, GlslStd450Op, Op, Scope};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// The capabilities whose every use [`uses_of`] finds. All others stay as declared.
#[rustfmt::skip]
const JUDGED: &[Cap] = &[
    Cap::Linkage, Cap::Float16, Cap::Float64, Cap::Int8, Cap::Int16, Cap::Int64, Cap::Int64Atomics,
    Cap::StorageBuffer16BitAccess, Cap::UniformAndStorageBuffer16BitAccess,
    Cap::StoragePushConstant16, Cap::StorageInputOutput16,
    Cap::MinLod, Cap::ImageQuery, Cap::ImageGatherExtended, Cap::SparseResidency,
    Cap::Sampled1D, Cap::Image1D, Cap::SampledBuffer, Cap::ImageBuffer, Cap::InputAttachment,
    Cap::SampledCubeArray, Cap::ImageCubeArray, Cap::StorageImageExtendedFormats,
    Cap::StorageImageReadWithoutFormat, Cap::StorageImageWriteWithoutFormat,
    Cap::DerivativeControl, Cap::InterpolationFunction, Cap::SampleRateShading,
    Cap::ClipDistance, Cap::CullDistance, Cap::MultiView, Cap::DrawParameters,
    Cap::DemoteToHelperInvocation, Cap::RayQueryKHR, Cap::QuadControlKHR, Cap::ShaderClockKHR,
    Cap::FragmentShaderSampleInterlockEXT, Cap::FragmentShaderPixelInterlockEXT,
    Cap::FragmentShaderShadingRateInterlockEXT,
    Cap::ComputeDerivativeGroupQuadsKHR, Cap::ComputeDerivativeGroupLinearKHR,
    Cap::GroupNonUniform, Cap::GroupNonUniformVote, Cap::GroupNonUniformArithmetic,
    Cap::GroupNonUniformBallot, Cap::GroupNonUniformShuffle, Cap::GroupNonUniformShuffleRelative,
    Cap::GroupNonUniformClustered, Cap::GroupNonUniformQuad, Cap::GroupNonUniformPartitionedEXT,
];

pub(super) fn trim_capabilities(module: &mut Module) {
    let used = used_capabilities(module);
    let mut pending: Vec<Cap> =
        module.capabilities.iter().copied().filter_map(Cap::from_u32).collect();
    let (mut kept, mut dropped) = (BTreeSet::new(), BTreeSet::new());
    while let Some(capability) = pending.pop() {
        if used.contains(&capability) || !JUDGED.contains(&capability) {
            kept.insert(capability);
        } else if dropped.insert(capability) {
            // What it implied may be in use all the same.
            pending.extend(Operand::Capability(capability).required_capabilities());
        }
    }
    module.capabilities.retain(|&word| Cap::from_u32(word).is_none());
    module.capabilities.extend(kept.iter().map(|&capability| capability as u32));

    let extensions = |capabilities: BTreeSet<Cap>| -> BTreeSet<&str> {
        capabilities
            .into_iter()
            .flat_map(|cap| Operand::Capability(cap).required_extensions())
            .collect()
    };
    for unused in extensions(dropped).difference(&extensions(kept)) {
        module.extensions.remove(*unused);
    }
    // It comes with no capability of its own, and Vulkan does not take it.
    module.extensions.remove("SPV_KHR_linkonce_odr");
    let is_non_semantic = |set: &Instruction| {
        set.op == Op::ExtInstImport && set.string(0).starts_with("NonSemantic.")
    };
    if !module.globals().any(is_non_semantic) {
        module.extensions.remove("SPV_KHR_non_semantic_info");
    }
}

fn used_capabilities(module: &Module) -> BTreeSet<Cap> {
    let mut used = BTreeSet::new();
    let modes = module.entry_points.iter().flat_map(|entry| &entry.modes);
    for inst in module.globals().chain(modes).chain(module.notes.values().flatten()) {
        uses_of(module, inst, &FxHashMap::default(), &mut used);
    }
    for function in &module.functions {
        let types = function.value_types();
        function.body.iter().for_each(|inst| uses_of(module, inst, &types, &mut used));
    }
    used
}

/// Adds each capability that `inst` might need. `types` gives the type of each local value.
fn uses_of(
    module: &Module,
    inst: &Instruction,
    types: &FxHashMap<u32, u32>,
    used: &mut BTreeSet<Cap>,
) {
    let Some(grammar) = grammar_of(inst.op as u32) else { return };
    let operand_type = |index| module.global(types.get(&inst.word(index)).copied().unwrap_or(0));
    let mut enumerants: Vec<Option<Operand>> = Vec::new();
    match inst.op {
        _ if grammar.capabilities.contains(&Cap::GroupNonUniformArithmetic) => {
            used.insert(match spirv::GroupOperation::from_u32(inst.word(1)) {
                Some(spirv::GroupOperation::ClusteredReduce) => Cap::GroupNonUniformClustered,
                Some(operation) if operation < spirv::GroupOperation::ClusteredReduce => {
                    Cap::GroupNonUniformArithmetic
                }
                _ => Cap::GroupNonUniformPartitionedEXT,
            });
            return;
        }
        Op::TypeInt | Op::TypeFloat => {
            used.extend(match (inst.op, inst.word(0)) {
                (Op::TypeFloat, 16) => Some(Cap::Float16),
                (Op::TypeFloat, 64) => Some(Cap::Float64),
                (_, 8) => Some(Cap::Int8),
                (_, 16) => Some(Cap::Int16),
                (_, 64) => Some(Cap::Int64),
                _ => None,
            });
            if inst.word(0) == 16 {
                used.extend([
                    Cap::StorageBuffer16BitAccess,
                    Cap::UniformAndStorageBuffer16BitAccess,
                ]);
                used.extend([Cap::StoragePushConstant16, Cap::StorageInputOutput16]);
            }
        }
        Op::TypeImage => {
            used.extend::<&[Cap]>(match Dim::from_u32(inst.word(1)) {
                Some(Dim::Dim1D) => &[Cap::Sampled1D, Cap::Image1D],
                Some(Dim::DimBuffer) => &[Cap::SampledBuffer, Cap::ImageBuffer],
                Some(Dim::DimCube) if inst.word(3) == 1 => {
                    &[Cap::SampledCubeArray, Cap::ImageCubeArray]
                }
                Some(Dim::DimSubpassData) => &[Cap::InputAttachment],
                _ => &[],
            });
            enumerants.push(spirv::ImageFormat::from_u32(inst.word(6)).map(Operand::ImageFormat));
        }
        Op::ImageRead | Op::ImageSparseRead if operand_type(0).word(6) == 0 => {
            used.insert(Cap::StorageImageReadWithoutFormat);
        }
        Op::ImageWrite if operand_type(0).word(6) == 0 => {
            used.extend([Cap::StorageImageWriteWithoutFormat])
        }
        Op::ExtInst if module.global(inst.word(0)).string(0) == "GLSL.std.450" => {
            let interpolations = GlslStd450Op::InterpolateAtCentroid as u32
                ..=GlslStd450Op::InterpolateAtOffset as u32;
            used.extend(
                interpolations.contains(&inst.word(1)).then_some(Cap::InterpolationFunction),
            );
        }
        Op::ExecutionMode | Op::ExecutionModeId => {
            enumerants
                .push(spirv::ExecutionMode::from_u32(inst.word(1)).map(Operand::ExecutionMode));
        }
        Op::Decorate | Op::MemberDecorate => {
            let at = if inst.op == Op::Decorate { 1 } else { 2 };
            enumerants.push(match Decoration::from_u32(inst.word(at)) {
                Some(Decoration::BuiltIn) => {
                    spirv::BuiltIn::from_u32(inst.word(at + 1)).map(Operand::BuiltIn)
                }
                decoration => decoration.map(Operand::Decoration),
            });
        }
        _ if grammar.opname.starts_with("Atomic") => {
            let is_wide = inst.op == Op::AtomicStore || module.global(inst.ty).word(0) == 64;
            used.extend(is_wide.then_some(Cap::Int64Atomics));
        }
        _ => {}
    }
    // No instruction asks for it, but Vulkan does wherever a scope is the subgroup.
    let scopes = match inst.op {
        Op::ControlBarrier => 0..2,
        Op::MemoryBarrier => 0..1,
        _ if grammar.opname.starts_with("Atomic") => 1..2,
        _ => 0..0,
    };
    if scopes.into_iter().any(|at| module.constant(inst.word(at)) == Some(Scope::Subgroup as u32)) {
        used.insert(Cap::GroupNonUniform);
    }
    if grammar.opname.starts_with("Image") {
        enumerants.push(inst.image_operands().map(Operand::ImageOperands));
    }
    used.extend(grammar.capabilities);
    used.extend(enumerants.iter().flatten().flat_map(Operand::required_capabilities));
}
