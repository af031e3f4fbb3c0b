//! What naga cannot read, and nothing else can stand for.

use crate::ir::{Global, Id, Instruction, Module, Type, View};
use crate::rewrite::GLSL;
use port_model::{Diagnostic, Kind};
use spirv::{BuiltIn, Decoration, ExecutionMode, GlslStd450Op as Glsl, Op, StorageClass};

/// Whether the instructions of `set` change nothing.
pub(super) fn is_note(module: &Module, set: Id) -> bool {
    module.text(set).is_some_and(|name| name.starts_with("NonSemantic."))
}

pub(super) fn check_instruction(module: &Module, inst: Instruction) -> Result<Instruction, String> {
    use Op::*;
    let lacking = [
        CopyMemorySized,
        PtrAccessChain,
        InBoundsPtrAccessChain,
        ConvertPtrToU,
        ConvertUToPtr,
        QuantizeToF16,
        IAddCarry,
        ISubBorrow,
        UMulExtended,
        SMulExtended,
        GroupNonUniformInverseBallot,
        GroupNonUniformBallotBitExtract,
    ];
    match inst.view() {
        View::Extended { set, number, .. } => match Glsl::from_u32(number) {
            _ if module.text(set) != Some(GLSL) => {
                Err(format!("wgpu lacks the instructions of `{}`", module.text(set).unwrap_or("")))
            }
            Some(op @ (Glsl::Modf | Glsl::Frexp | Glsl::IMix)) => {
                Err(format!("wgpu lacks `{op:?}`"))
            }
            Some(
                Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset,
            ) => Err("wgpu cannot evaluate an attribute elsewhere".into()),
            _ => Ok(inst),
        },
        _ if inst.op > GroupNonUniformQuadSwap || lacking.contains(&inst.op) => {
            Err(format!("wgpu lacks the instruction `Op{:?}`", inst.op))
        }
        _ => Ok(inst),
    }
}

pub(super) fn check_declarations(module: &Module) -> Result<(), Diagnostic> {
    let entry = module.entry_points.first();
    let refuse = |cause: String, id: Option<Id>| {
        let place = id.and_then(|id| module.place(id)).or_else(|| module.place(entry?.function));
        Err(Diagnostic::of(Kind::Unsupported, cause).at(place, ""))
    };
    for mode in entry.iter().flat_map(|it| &it.modes) {
        use ExecutionMode::*;
        let depths = [DepthReplacing, DepthGreater, DepthLess, DepthUnchanged];
        let known = [LocalSize, OriginUpperLeft, EarlyFragmentTests].into_iter().chain(depths);
        if !known.into_iter().any(|kind| mode.is(kind)) {
            let name = ExecutionMode::from_u32(mode.kind).map(|it| format!("{it:?}"));
            return refuse(format!("wgpu lacks the mode `{}`", name.unwrap_or_default()), None);
        }
    }
    for (id, global) in module.globals() {
        if let Some(cause) = of_global(module, id, global) {
            return refuse(cause, Some(id));
        }
    }
    Ok(())
}

fn of_global(module: &Module, id: Id, global: &Global) -> Option<String> {
    use BuiltIn::*;
    let built_ins = [
        Position,
        FragCoord,
        ViewIndex,
        ClipDistance,
        InstanceIndex,
        PointSize,
        VertexIndex,
        DrawIndex,
        FragDepth,
        FrontFacing,
        PrimitiveId,
        BaryCoordKHR,
        BaryCoordNoPerspKHR,
        SampleId,
        SampleMask,
        GlobalInvocationId,
        LocalInvocationId,
        LocalInvocationIndex,
        WorkgroupId,
        NumWorkgroups,
        NumSubgroups,
        SubgroupId,
        SubgroupSize,
        SubgroupLocalInvocationId,
    ];
    let notes = module.notes(id);
    match global {
        Global::Type(Type::Other(op, _)) => Some(format!("wgpu lacks the type `Op{op:?}`")),
        Global::Type(Type::Int { width: 8, .. }) => Some("wgpu has no 8-bit integers".into()),
        Global::Type(Type::Pointer { class: StorageClass::PhysicalStorageBuffer, .. }) => {
            Some("wgpu has no addresses".into())
        }
        Global::Value(inst) if inst.op == Op::SpecConstantOp => {
            Some("wgpu cannot work out this expression of specialisation constants".into())
        }
        Global::Variable(variable) if notes.has(Decoration::Location) => {
            let held = module.ty(module.lane(module.pointee(variable.pointer.ty)));
            let cause = "wgpu passes only scalars and vectors between stages";
            (!held.parts().is_empty()).then(|| cause.into())
        }
        Global::Variable(_) => {
            let built_in = BuiltIn::from_u32(notes.number(Decoration::BuiltIn)?)?;
            (!built_ins.contains(&built_in)).then(|| format!("wgpu lacks the value `{built_in:?}`"))
        }
        _ => None,
    }
}
