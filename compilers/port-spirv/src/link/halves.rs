//! Has `sin`, `exp` and their kin work on floats where they are given halves.
//!
//! GPUs do so anyway, and lavapipe crashes on the halves.

use crate::ir::{Instruction, Module, Operand, Type, View};
use spirv::{Capability, GlslStd450Op, Op};

pub(crate) fn widen_functions(module: &mut Module) {
    if !module.has_capability(Capability::Float16) {
        return;
    }
    let transcendental = GlslStd450Op::Sin as u32..=GlslStd450Op::Log2 as u32;
    module.edit_functions(|module, function| {
        for block in &mut function.blocks {
            for inst in std::mem::take(&mut block.code) {
                match inst.view() {
                    View::Extended { result, set, number, .. }
                        if transcendental.contains(&number)
                            && *module.ty(module.lane(result.ty))
                                == (Type::Float { width: 16 })
                            && module.text(set) == Some("GLSL.std.450") =>
                    {
                        widen(module, inst, &mut block.code);
                    }
                    _ => block.code.push(inst),
                }
            }
        }
    });
}

fn widen(module: &mut Module, mut inst: Instruction, code: &mut Vec<Instruction>) {
    let Some(narrow) = inst.result else { return };
    let lane = module.intern(Type::Float { width: 32 });
    let ty =
        module.length(narrow.ty).map_or(lane, |count| module.intern(Type::Vector { lane, count }));
    for operand in &mut inst.operands[2..] {
        if let Operand::Id(id) = operand {
            *id = module.emit(code, Op::FConvert, ty, &[*id]).id;
        }
    }
    let wide = module.fresh_value(ty);
    code.push(Instruction { result: Some(wide), ..inst });
    code.push(Instruction::of_ids(Op::FConvert, Some(narrow), &[wide.id]));
}
