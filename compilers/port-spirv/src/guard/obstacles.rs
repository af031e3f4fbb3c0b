//! What cannot be guarded.

use crate::ir::{Global, Instruction, Module, Reach, Type, View};
use crate::rewrite::GLSL;
use port_model::{Diagnostic, Kind};
use spirv::{Dim, Op, StorageClass};

/// Why the code that `reach` holds cannot be guarded, if it cannot.
pub(crate) fn obstacle(module: &Module, reach: &Reach) -> Option<Diagnostic> {
    let refusal =
        |cause: String, place| Some(Diagnostic::of(Kind::Unsupported, cause).at(place, ""));
    for function in reach.functions.iter().map(|&at| &module.functions[at]) {
        for (at, inst) in function.code().enumerate() {
            if let Some(cause) = of_instruction(module, inst) {
                return refusal(cause, module.last_location(function.code().take(at)));
            }
        }
        let is_local = |ty| match module.pointer(ty) {
            Some((class, _)) => class != StorageClass::StorageBuffer,
            None => true,
        };
        if !function.parameters.iter().all(|it| is_local(it.ty)) {
            return refusal("it passes a pointer into a buffer".into(), module.place(function.id));
        }
    }
    reach.globals.iter().find_map(|&id| {
        let cause = match module.global(id)? {
            Global::Type(Type::Other(op, _)) => format!("it uses the type `Op{op:?}`"),
            Global::Type(Type::Image(image))
                if image.dim == Dim::DimCube && image.usage == crate::ir::Usage::Storage =>
            {
                "it writes a cube texture".into()
            }
            _ => return None,
        };
        refusal(cause, module.place(id))
    })
}

fn of_instruction(module: &Module, inst: &Instruction) -> Option<String> {
    use Op::{AccessChain, CopyObject, ImageTexelPointer, InBoundsAccessChain, Variable};
    let derives = [Variable, AccessChain, InBoundsAccessChain, CopyObject, ImageTexelPointer];
    match (inst.view(), inst.result.and_then(|it| module.pointer(it.ty))) {
        (_, Some((StorageClass::PhysicalStorageBuffer, _))) => {
            Some("it reaches memory by its address".into())
        }
        (_, Some(_)) if !derives.contains(&inst.op) => Some("it computes a pointer".into()),
        (View::Extended { set, .. }, _) => {
            let name = module.text(set)?;
            let is_known = name == GLSL || name.starts_with("NonSemantic.");
            (!is_known).then(|| format!("it uses the instructions of `{name}`"))
        }
        _ if is_understood(inst) => None,
        _ => Some(format!("it uses the instruction `Op{:?}`", inst.op)),
    }
}

/// Those of the core, and the extensions that only compute.
fn is_understood(inst: &Instruction) -> bool {
    let is_dot = (Op::SDot as u32..=Op::SUDotAccSat as u32).contains(&(inst.op as u32));
    let others = [Op::ReadClockKHR, Op::ExtInstWithForwardRefsKHR, Op::GroupNonUniformPartitionEXT];
    inst.op <= Op::CopyLogical && inst.op != Op::CopyMemorySized
        || inst.is_atomic()
        || is_dot
        || others.contains(&inst.op)
}
