//! Atomic operations, on addresses that `memory` guards.

use super::reader::{Reader, Result, Root, Scalar, ids, lacking, malformed};
use crate::checks::Event;
use crate::ir::builtins::{Kind, Pure, Routine, Update};
use crate::shader::code::{Value, word};
use port_spirv::ir::{Id, Instruction, Operand};
use port_spirv::spec::Op;

impl Reader<'_> {
    /// `rest` is what follows the scope.
    pub fn atomic(
        &mut self,
        instruction: &Instruction,
        pointer: Id,
        rest: &[Operand],
    ) -> Result<Vec<Value>> {
        let (place, indices) = self.place(pointer)?;
        let fields = self.fields(&place)?;
        let (&[(field, scalar)], false) =
            (&*fields, matches!(place.root, Root::Own { .. } | Root::Table { .. }))
        else {
            return Err(malformed());
        };
        let (mut value, mut expected) = (scalar.bits(0), scalar.bits(0));
        match instruction.op {
            _ if scalar.width() < 32 => return Err("has an atomic of under 32 bits".to_owned()),
            Op::AtomicLoad => {}
            Op::AtomicIIncrement => value = scalar.bits(1),
            Op::AtomicIDecrement => value = scalar.bits(u64::MAX),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                let [_, _, new, old] = ids(rest)?;
                (value, expected) = (self.value(new)?, self.value(old)?);
            }
            Op::AtomicISub => {
                value = self.code.two(Pure::Sub, value, self.value(ids::<2>(rest)?[1])?)
            }
            _ => value = self.value(ids::<2>(rest)?[1])?,
        }
        let update = update_of(instruction.op)?;
        let writes = update != Update::Load;
        self.with_address((&place, &indices), &fields, writes, |this, address| {
            let event = if matches!(update, Update::Load) {
                Event::AtomicRead
            } else if update == Update::Exchange {
                Event::AtomicStore
            } else {
                Event::AtomicWrite
            };
            this.observe(event, &place, address, (field, word(scalar.width() / 8)), None);
            let (offset, is_contended) = (
                this.code.two(Pure::Add, address.offset, word(field)),
                Scalar::Bool.bits(address.is_contended.into()),
            );
            let routine =
                if scalar.kind() == Kind::Long { Routine::LongAtomic } else { Routine::Atomic };
            Ok(this.code.call(
                routine,
                &[
                    address.start,
                    word(update as u32),
                    is_contended,
                    offset,
                    address.is_valid,
                    value,
                    expected,
                ],
            ))
        })
    }
}

fn update_of(op: Op) -> Result<Update> {
    Ok(match op {
        Op::AtomicLoad => Update::Load,
        Op::AtomicStore | Op::AtomicExchange => Update::Exchange,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => Update::CompareExchange,
        Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicIAdd | Op::AtomicISub => {
            Update::Add
        }
        Op::AtomicAnd => Update::And,
        Op::AtomicOr => Update::Or,
        Op::AtomicXor => Update::Xor,
        Op::AtomicUMin => Update::Min,
        Op::AtomicUMax => Update::Max,
        Op::AtomicSMin => Update::SignedMin,
        Op::AtomicSMax => Update::SignedMax,
        Op::AtomicFAddEXT => Update::FloatAdd,
        Op::AtomicFMinEXT => Update::FloatMin,
        Op::AtomicFMaxEXT => Update::FloatMax,
        other => return Err(lacking(other)),
    })
}
