//! Leaves out the capabilities and extensions that are declared and not used: a device that lacks
//! one would refuse the module for nothing.

use crate::grammar;
use crate::ir::{
    Decorated, Entry, Global, Id, IdMap, Instruction, Module, Reach, Type, TypeId, View,
};
use rustc_hash::FxHashSet;
use spirv::{Capability as Cap, Decoration, Dim, GlslStd450Op, ImageFormat, Op, Scope};
use std::collections::BTreeSet;

/// The capabilities whose every use [`Uses`] finds. All others stay as declared.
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
    Cap::DotProduct, Cap::Int64ImageEXT, Cap::StencilExportEXT, Cap::FragmentBarycentricKHR,
    Cap::FragmentShadingRateKHR,
];

/// The capabilities and extensions of a module that has only `entries`, and what they `reach`.
pub(crate) fn needed(
    module: &Module,
    entries: &[Entry],
    reach: &Reach,
    types: &IdMap<TypeId>,
) -> (BTreeSet<u32>, BTreeSet<String>) {
    let used = Uses { module, types, found: FxHashSet::default() }.among(entries, reach);
    let mut pending: Vec<Cap> =
        module.capabilities.iter().copied().filter_map(Cap::from_u32).collect();
    let (mut kept, mut dropped) = (BTreeSet::new(), Vec::new());
    kept.extend(module.capabilities.iter().copied().filter(|&word| Cap::from_u32(word).is_none()));
    while let Some(capability) = pending.pop() {
        let word = capability as u32;
        if used.contains(&capability) || !JUDGED.contains(&capability) {
            kept.insert(word);
        } else if !dropped.contains(&word) {
            dropped.push(word);
            // What it implied may be in use all the same.
            pending.extend(grammar::implied_by(word));
        }
    }

    let is_non_semantic = |&id: &Id| matches!(module.global(id), Some(Global::Import(set)) if set.starts_with("NonSemantic."));
    let is_needed = |name: &&String| match name.as_str() {
        // It comes with no capability of its own, and Vulkan does not take it.
        "SPV_KHR_linkonce_odr" => false,
        "SPV_KHR_non_semantic_info" => reach.globals.iter().any(is_non_semantic),
        name => {
            let offers = |&capability: &u32| grammar::extensions_of(capability).contains(&name);
            kept.iter().any(offers) || !dropped.iter().any(offers)
        }
    };
    let mut extensions = BTreeSet::new();
    extensions.extend(module.extensions.iter().filter(is_needed).cloned());
    (kept, extensions)
}

/// Finds each capability that some code might need.
struct Uses<'a> {
    module: &'a Module,
    types: &'a IdMap<TypeId>,
    found: FxHashSet<Cap>,
}

impl Uses<'_> {
    fn among(mut self, entries: &[Entry], reach: &Reach) -> FxHashSet<Cap> {
        let module = self.module;
        for mode in entries.iter().flat_map(|entry| &entry.modes) {
            self.found.extend(grammar::mode_needs(mode.kind));
        }
        for &id in &reach.globals {
            let notes = module.notes(id);
            let of_members = notes.members.iter().flat_map(|member| &member.decorations);
            notes.decorations.iter().chain(of_members).for_each(|it| self.decoration(it));
            match module.global(id) {
                Some(Global::Type(ty)) => self.ty(ty),
                Some(Global::Value(inst)) => self.instruction(inst),
                _ => {}
            }
        }
        for block in reach.functions.iter().flat_map(|&at| &module.functions[at].blocks) {
            for inst in &block.code {
                if !matches!(inst.op, Op::Line | Op::Load | Op::Store | Op::AccessChain) {
                    self.instruction(inst);
                }
            }
        }
        self.found
    }

    fn decoration(&mut self, decoration: &Decorated) {
        self.found.extend(match decoration.kind == Decoration::BuiltIn as u32 {
            true => decoration.number().map_or(&[][..], grammar::built_in_needs),
            false => grammar::decoration_needs(decoration.kind),
        });
    }

    fn ty(&mut self, ty: &Type) {
        if let Type::Int { width: 16, .. } | Type::Float { width: 16 } = ty {
            self.found
                .extend([Cap::StorageBuffer16BitAccess, Cap::UniformAndStorageBuffer16BitAccess]);
            self.found.extend([Cap::StoragePushConstant16, Cap::StorageInputOutput16]);
        }
        let capabilities: &[Cap] = match ty {
            Type::Float { width: 16 } => &[Cap::Float16],
            Type::Float { width: 64 } => &[Cap::Float64],
            Type::Int { width: 8, .. } => &[Cap::Int8],
            Type::Int { width: 16, .. } => &[Cap::Int16],
            Type::Int { width: 64, .. } => &[Cap::Int64],
            Type::Other(op, _) => grammar::instruction_needs(*op as u32),
            Type::Image(image) => {
                self.found.extend(grammar::format_needs(image.format as u32));
                self.found.extend(self.is_wide(image.sampled).then_some(Cap::Int64ImageEXT));
                match image.dim {
                    Dim::Dim1D => &[Cap::Sampled1D, Cap::Image1D],
                    Dim::DimBuffer => &[Cap::SampledBuffer, Cap::ImageBuffer],
                    Dim::DimCube if image.arrayed => &[Cap::SampledCubeArray, Cap::ImageCubeArray],
                    Dim::DimSubpassData => &[Cap::InputAttachment],
                    _ => &[],
                }
            }
            _ => &[],
        };
        self.found.extend(capabilities);
    }

    fn is_wide(&self, ty: TypeId) -> bool {
        matches!(self.module.ty(ty), Type::Int { width: 64, .. })
    }

    /// No instruction asks for it, but Vulkan does wherever a scope is the subgroup.
    fn scope(&mut self, scope: Id) {
        let is_subgroup = self.module.constant(scope) == Some(Scope::Subgroup as u32);
        self.found.extend(is_subgroup.then_some(Cap::GroupNonUniform));
    }

    fn instruction(&mut self, inst: &Instruction) {
        let module = self.module;
        let capabilities = grammar::instruction_needs(inst.op as u32);
        if let [Cap::GroupNonUniformArithmetic, ..] = capabilities {
            let operation = inst.operands.iter().find_map(|it| it.literal());
            self.found.insert(match operation.and_then(spirv::GroupOperation::from_u32) {
                Some(spirv::GroupOperation::ClusteredReduce) => Cap::GroupNonUniformClustered,
                Some(operation) if operation < spirv::GroupOperation::ClusteredReduce => {
                    Cap::GroupNonUniformArithmetic
                }
                _ => Cap::GroupNonUniformPartitionedEXT,
            });
            return;
        }
        if !capabilities.is_empty() {
            self.found.extend(capabilities);
        }
        match inst.view() {
            View::Texel { image, mask, .. } => {
                for flag in mask {
                    self.found.extend(grammar::image_operand_needs(flag.bits()));
                }
                let ty = self.types.get(image).map(|&ty| module.ty(ty));
                if matches!(ty, Some(Type::Image(image)) if image.format == ImageFormat::Unknown) {
                    self.found.extend(match inst.op {
                        Op::ImageRead | Op::ImageSparseRead => {
                            Some(Cap::StorageImageReadWithoutFormat)
                        }
                        Op::ImageWrite => Some(Cap::StorageImageWriteWithoutFormat),
                        _ => None,
                    });
                }
            }
            View::Extended { set, number, .. }
                if (GlslStd450Op::InterpolateAtCentroid as u32
                    ..=GlslStd450Op::InterpolateAtOffset as u32)
                    .contains(&number)
                    && module.text(set) == Some("GLSL.std.450") =>
            {
                self.found.insert(Cap::InterpolationFunction);
            }
            View::Atomic { pointer, scope, .. } => {
                let is_wide =
                    self.types.get(pointer).is_some_and(|&ty| self.is_wide(module.pointee(ty)));
                self.found.extend(is_wide.then_some(Cap::Int64Atomics));
                self.scope(scope);
            }
            _ if matches!(inst.op, Op::ControlBarrier | Op::MemoryBarrier) => {
                inst.ids()
                    .take(inst.operands.len().saturating_sub(1))
                    .for_each(|scope| self.scope(scope));
            }
            _ => {}
        }
    }
}
