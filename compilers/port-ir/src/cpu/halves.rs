//! Keeps each `half` as its bits, and computes in `float`.
//!
//! Left to LLVM, conversions would call helpers that it and Rust do not pass a `half` to alike. A
//! `float` has more than twice the digits, so rounding twice changes no sum, product or quotient.

use super::symbols;
use crate::ir::{Binary, Cast, Emitter, Instruction, Module, Opcode, Operand, Type, Value};

/// The library's conversions: to `float`, from `float` and from `double`.
pub(super) const CONVERSIONS: [&str; 3] =
    ["__half_to_float", "__float_to_half", "__double_to_half"];

pub(super) fn lower(module: &mut Module) {
    for function in &mut module.functions {
        function.rewrite(&mut Emitter::new(".half"), |instruction, code| {
            let lowered = match is_half(&instruction.ty)
                || instruction.operands.iter().any(|it| is_half(&it.ty))
            {
                true => in_float(instruction, code),
                false => instruction,
            };
            code.push(lowered);
        });
    }
    module.change_operands(&mut |operand| {
        if let Value::Half(bits) = operand.value {
            operand.value = Value::Integer(bits.cast_signed().into());
        }
    });
    module.change_scalar_types(|ty| {
        if *ty == Type::HALF {
            *ty = Type::Integer(16);
        }
    });
}

fn is_half(ty: &Type) -> bool {
    *ty.lanes().1 == Type::HALF
}

/// What takes the place of `old`, after what is added to `code`.
fn in_float(old: Instruction, code: &mut Emitter) -> Instruction {
    let mut new = Instruction { result: None, ..old.clone() };
    new.attachments.retain(|(kind, _)| kind == "dbg");
    match &mut new.opcode {
        Opcode::Negate => {
            let sign = Operand::new(&Type::HALF, Value::Half(0x8000)).spread(&old.ty);
            return Instruction::binary(Binary::Xor, &old.operands[0], &sign).replacing(&old);
        }
        Opcode::Cast(Cast::FloatTruncate) => {
            return Instruction::copy(&convert(&old.operands[0], code)).replacing(&old);
        }
        Opcode::Cast(Cast::FloatExtend) if *old.ty.lanes().1 == Type::FLOAT => {
            return Instruction::copy(&convert(&old.operands[0], code)).replacing(&old);
        }
        Opcode::Call(call) if old.intrinsic().is_some() => {
            call.callee = call.callee.take().map(|name| name.replace("f16", "f32"));
        }
        Opcode::Cast(cast) if *cast != Cast::Bits => {}
        Opcode::Binary(_) | Opcode::Compare(_) => {}
        // It only moves the bits.
        _ => return Instruction { flags: Vec::new(), ..old },
    }
    for operand in new.operands.iter_mut().filter(|it| is_half(&it.ty)) {
        *operand = convert(operand, code);
    }
    if !is_half(&old.ty) {
        return new.replacing(&old);
    }
    new.ty = old.ty.with_lane(&Type::FLOAT);
    let result = code.emit(new);
    Instruction::copy(&convert(&result, code)).replacing(&old)
}

/// `half`s as `float`s, or other floats as `half`s.
fn convert(from: &Operand, code: &mut Emitter) -> Operand {
    let (function, lane) = match *from.ty.lanes().1 {
        Type::HALF => (CONVERSIONS[0], Type::FLOAT),
        Type::FLOAT => (CONVERSIONS[1], Type::HALF),
        _ => (CONVERSIONS[2], Type::HALF),
    };
    let call = |from| Instruction::call(&lane, symbols::internal(function), &[from]);
    let Type::Vector(count, _) = from.ty else { return code.emit(call(from.clone())) };
    (0..count).fold(Operand::undefined(&from.ty.with_lane(&lane)), |lanes, index| {
        let one = code.emit(Instruction::extract(from, index));
        let one = code.emit(call(one));
        code.emit(Instruction::insert(&lanes, &one, index))
    })
}
