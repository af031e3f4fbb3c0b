//! A group runs on one thread, so an atomic in its local memory is a load and a store.

use crate::ir::{Emitter, Instruction, Module, Opcode, Operand, Type, space};

pub(super) fn lower(module: &mut Module) {
    for function in &mut module.functions {
        function.rewrite(&mut Emitter::new(".plain"), |atomic, code| {
            let is_local =
                atomic.operands.first().is_some_and(|it| it.ty == Type::Pointer(space::LOCAL));
            let plain = match (&atomic.opcode, &*atomic.operands) {
                (Opcode::Modify(operator), [address, value]) if is_local => {
                    let old = code.emit(Instruction::load(&value.ty, address));
                    let new = operator.map_or(value.clone(), |it| {
                        code.emit(Instruction::binary(it, &old, value))
                    });
                    code.push(Instruction::store(&new, address));
                    Instruction::copy(&old)
                }
                (Opcode::CompareExchange, [address, expected, wanted]) if is_local => {
                    let old = code.emit(Instruction::load(&wanted.ty, address));
                    let matches = code.emit(Instruction::equal(&old, expected));
                    let new = code.emit(Instruction::select(&matches, wanted, &old));
                    code.push(Instruction::store(&new, address));
                    let with = |at, pair: &Operand, member: &Operand| {
                        Instruction::new(
                            Opcode::InsertMember(vec![at]),
                            &atomic.ty,
                            &[pair, member],
                        )
                    };
                    with(1, &code.emit(with(0, &Operand::undefined(&atomic.ty), &old)), &matches)
                }
                _ => return code.push(atomic),
            };
            code.push(plain.replacing(&atomic));
        });
    }
}
