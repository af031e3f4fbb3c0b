//! The meaning of one instruction, by sections 4 and 5 of RFC 9669.

use crate::Flaw;
use crate::bytecode::{CALL, LOCAL, Slot, WIDE};
use crate::kernel::{self, port_vm_instruction as Instruction, port_vm_operation as Op};

const FRAME_POINTER: u8 = 10;
pub(super) const ZERO: u8 = kernel::PORT_VM_ZERO as u8;
const SINK: u8 = kernel::PORT_VM_SINK as u8;
const HELPERS: [i32; 3] =
    [kernel::PORT_VM_TIME as _, kernel::PORT_VM_RANDOM as _, kernel::PORT_VM_CPU as _];

/// Where control may go, in slots from the next one.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Jump(i32),
    Call(i32),
}

/// A register and an immediate, to be added.
type Operand = (u8, i64);

/// Decodes `slot`. The caller fills in the place of its target.
pub(super) fn decode(
    slot: Slot,
    next: Option<Slot>,
) -> Result<(Instruction, Option<Target>), Flaw> {
    let mut fields = Fields(slot);
    let decoded = match slot.opcode & 7 {
        _ if slot.opcode == WIDE => (wide(&mut fields, next)?, None),
        class @ (4 | 7) => (arithmetic(&mut fields, class == 4)?, None),
        class @ (5 | 6) => jump(&mut fields, class == 6)?,
        class => (access(&mut fields, class)?, None),
    };
    fields.finish().map(|()| decoded)
}

/// The fields of a slot that have not been used. Those left at the end must be zero.
struct Fields(Slot);

impl Fields {
    fn destination(&mut self) -> Result<u8, Flaw> {
        register(std::mem::take(&mut self.0.destination))
    }

    fn source(&mut self) -> Result<u8, Flaw> {
        register(std::mem::take(&mut self.0.source))
    }

    fn offset(&mut self) -> i16 {
        std::mem::take(&mut self.0.offset)
    }

    fn immediate(&mut self) -> i32 {
        std::mem::take(&mut self.0.immediate)
    }

    fn has_register_operand(&self) -> bool {
        self.0.opcode & 8 != 0
    }

    /// The second operand of arithmetic or of a comparison.
    fn operand(&mut self) -> Result<Operand, Flaw> {
        Ok(match self.has_register_operand() {
            true => (self.source()?, 0),
            false => (ZERO, self.immediate().into()),
        })
    }

    fn unknown<T>(&self) -> Result<T, Flaw> {
        Err(Flaw::UnknownOpcode(self.0.opcode))
    }

    fn finish(self) -> Result<(), Flaw> {
        let fields = [
            ("destination", self.0.destination.into()),
            ("source", self.0.source.into()),
            ("offset", self.0.offset.into()),
            ("immediate", self.0.immediate),
        ];
        let stray = fields.into_iter().find(|&(_, value)| value != 0);
        stray.map_or(Ok(()), |(field, value)| Err(Flaw::BadField { field, value }))
    }
}

fn register(number: u8) -> Result<u8, Flaw> {
    if number <= FRAME_POINTER { Ok(number) } else { Err(Flaw::UnknownRegister(number)) }
}

fn writable(register: u8) -> Result<u8, Flaw> {
    if register == FRAME_POINTER { Err(Flaw::WritesFramePointer) } else { Ok(register) }
}

fn instruction(operation: Op, result: u8, a: u8, (b, immediate): Operand) -> Instruction {
    Instruction::new(operation, result * 8, a * 8, b * 8, 0, 0, 0, immediate as u64)
}

fn wide(fields: &mut Fields, next: Option<Slot>) -> Result<Instruction, Flaw> {
    let next = next.ok_or(Flaw::Truncated)?;
    match fields.0.source {
        1 | 2 | 5 | 6 => return Err(Flaw::Unsupported("a map".into())),
        3 => return Err(Flaw::Unsupported("a variable of the platform".into())),
        4 => return Err(Flaw::Unsupported("the address of a function".into())),
        _ => {}
    }
    if next.opcode != 0 {
        return Err(Flaw::BadField { field: "second opcode", value: next.opcode.into() });
    }
    Fields(Slot { immediate: 0, ..next }).finish()?;
    let value = fields.0.wide_immediate(next) as i64;
    fields.immediate();
    Ok(instruction(Op::ADD, writable(fields.destination()?)?, ZERO, (ZERO, value)))
}

fn arithmetic(fields: &mut Fields, narrow: bool) -> Result<Instruction, Flaw> {
    const NEGATE: u8 = 0x8;
    const MOVE: u8 = 0xb;
    let (code, offset) = (fields.0.opcode >> 4, fields.0.offset);
    let operations = match (code, offset) {
        (0x3, 1) => [Op::SDIV, Op::SDIV32],
        (0x9, 1) => [Op::SMOD, Op::SMOD32],
        (MOVE, 8 | 16) if fields.has_register_operand() => [Op::EXTEND, Op::EXTEND32],
        (MOVE, 32) if fields.has_register_operand() && !narrow => [Op::EXTEND; 2],
        (0x0 | MOVE, _) => [Op::ADD, Op::ADD32],
        (0x1, _) => [Op::SUB, Op::SUB32],
        (0x2, _) => [Op::MUL, Op::MUL32],
        (0x3, _) => [Op::DIV, Op::DIV32],
        (0x4, _) => [Op::OR, Op::OR32],
        (0x5, _) => [Op::AND, Op::AND32],
        (0x6, _) => [Op::LSH, Op::LSH32],
        (0x7, _) => [Op::RSH, Op::RSH32],
        (NEGATE, _) if !fields.has_register_operand() => [Op::SUB, Op::SUB32],
        (0x9, _) => [Op::MOD, Op::MOD32],
        (0xa, _) => [Op::XOR, Op::XOR32],
        (0xc, _) => [Op::ARSH, Op::ARSH32],
        (0xd, _) => return byte_order(fields, narrow),
        _ => return fields.unknown(),
    };
    let result = writable(fields.destination()?)?;
    let (a, b) = match code {
        NEGATE => (ZERO, (result, 0)),
        MOVE => (ZERO, fields.operand()?),
        _ => (result, fields.operand()?),
    };
    let mut decoded = instruction(operations[usize::from(narrow)], result, a, b);
    if matches!(operations[0], Op::SDIV | Op::SMOD | Op::EXTEND) {
        decoded.detail = fields.offset() as u16 / 8;
    }
    Ok(decoded)
}

fn byte_order(fields: &mut Fields, narrow: bool) -> Result<Instruction, Flaw> {
    let swaps = match (narrow, fields.has_register_operand()) {
        (true, to_big_endian) => to_big_endian,
        (false, false) => true,
        (false, true) => return fields.unknown(),
    };
    let (result, bits) = (writable(fields.destination()?)?, fields.immediate());
    if !matches!(bits, 16 | 32 | 64) {
        return Err(Flaw::BadField { field: "width", value: bits });
    }
    let mask = (ZERO, (u64::MAX >> (64 - bits)) as i64);
    let decoded = instruction(if swaps { Op::SWAP } else { Op::AND }, result, result, mask);
    Ok(Instruction { detail: bits as u16 / 8, ..decoded })
}

fn jump(fields: &mut Fields, narrow: bool) -> Result<(Instruction, Option<Target>), Flaw> {
    let bare = |operation, immediate| instruction(operation, ZERO, ZERO, (ZERO, immediate));
    let operations = match (fields.0.opcode, fields.0.opcode >> 4) {
        (0x05, _) => return Ok((bare(Op::JA, 0), Some(Target::Jump(fields.offset().into())))),
        (0x06, _) => return Ok((bare(Op::JA, 0), Some(Target::Jump(fields.immediate())))),
        (0x95, _) => return Ok((bare(Op::EXIT, 0), None)),
        (CALL, _) => {
            return match (std::mem::take(&mut fields.0.source), fields.immediate()) {
                (LOCAL, distance) => Ok((bare(Op::CALL, 0), Some(Target::Call(distance)))),
                (0, id) if HELPERS.contains(&id) => Ok((bare(Op::HELPER, id.into()), None)),
                (0, id) => Err(Flaw::UnknownHelper(id)),
                (2, _) => Err(Flaw::Unsupported("a function of the kernel".into())),
                (kind, _) => Err(Flaw::BadField { field: "source", value: kind.into() }),
            };
        }
        (_, 0x1) => [Op::JEQ, Op::JEQ32],
        (_, 0x2) => [Op::JGT, Op::JGT32],
        (_, 0x3) => [Op::JGE, Op::JGE32],
        (_, 0x4) => [Op::AND_JNE; 2],
        (_, 0x5) => [Op::JNE, Op::JNE32],
        (_, 0x6) => [Op::JSGT, Op::JSGT32],
        (_, 0x7) => [Op::JSGE, Op::JSGE32],
        (_, 0xa) => [Op::JLT, Op::JLT32],
        (_, 0xb) => [Op::JLE, Op::JLE32],
        (_, 0xc) => [Op::JSLT, Op::JSLT32],
        (_, 0xd) => [Op::JSLE, Op::JSLE32],
        _ => return fields.unknown(),
    };
    let (a, b) = (fields.destination()?, fields.operand()?);
    let decoded = instruction(operations[usize::from(narrow)], SINK, a, b);
    let decoded = Instruction { cleared: if narrow { 32 } else { 0 }, ..decoded };
    Ok((decoded, Some(Target::Jump(fields.offset().into()))))
}

fn access(fields: &mut Fields, class: u8) -> Result<Instruction, Flaw> {
    let (mode, size) = (fields.0.opcode >> 5, usize::from(fields.0.opcode >> 3 & 3));
    let width = [4, 2, 1, 8][size];
    let plain_load = [Op::LOAD32, Op::LOAD16, Op::LOAD8, Op::LOAD64][size];
    let plain_store = [Op::STORE32, Op::STORE16, Op::STORE8, Op::STORE64][size];
    let (operation, result, value) = match (class, mode) {
        (0, 1 | 2) if width < 8 => {
            let index = if mode == 2 { fields.source()? } else { ZERO };
            let decoded = instruction(Op::LOAD_PACKET, 0, ZERO, (index, fields.immediate().into()));
            return Ok(Instruction { detail: width, ..decoded });
        }
        (1, 3) => return load(fields, plain_load, width),
        (1, 4) if width < 8 => return load(fields, Op::LOAD_SIGNED, width),
        (2, 3) => (plain_store, ZERO, (ZERO, fields.immediate().into())),
        (3, 3) => (plain_store, ZERO, (fields.source()?, 0)),
        (3, 6) if width >= 4 => {
            let source = fields.source()?;
            let (operation, result) = atomic(fields.immediate(), source)?;
            (operation, writable(result)?, (source, width.into()))
        }
        _ => return fields.unknown(),
    };
    let (base, offset) = (fields.destination()?, fields.offset());
    Ok(match leaves_frame(base, offset, width) {
        true => instruction(Op::WRITE_OUTSIDE_FRAME, ZERO, ZERO, (base, offset.into())),
        false => {
            Instruction { detail: offset as u16, ..instruction(operation, result, base, value) }
        }
    })
}

fn load(fields: &mut Fields, operation: Op, width: u16) -> Result<Instruction, Flaw> {
    let result = writable(fields.destination()?)?;
    let (base, offset) = (fields.source()?, fields.offset());
    let operation =
        if leaves_frame(base, offset, width) { Op::READ_OUTSIDE_FRAME } else { operation };
    Ok(Instruction { detail: width, ..instruction(operation, result, ZERO, (base, offset.into())) })
}

/// The operation, and the register that gets the old value.
fn atomic(code: i32, source: u8) -> Result<(Op, u8), Flaw> {
    let fetched = if code & 1 != 0 { source } else { ZERO };
    Ok(match code {
        0x00 | 0x01 => (Op::ATOMIC_ADD, fetched),
        0x40 | 0x41 => (Op::ATOMIC_OR, fetched),
        0x50 | 0x51 => (Op::ATOMIC_AND, fetched),
        0xa0 | 0xa1 => (Op::ATOMIC_XOR, fetched),
        0xe1 => (Op::EXCHANGE, source),
        0xf1 => (Op::COMPARE_EXCHANGE, 0),
        _ => return Err(Flaw::BadField { field: "atomic operation", value: code }),
    })
}

/// Callers' frames are open to pointers, so a function whose own frame is too large would otherwise
/// overwrite them unnoticed.
fn leaves_frame(base: u8, offset: i16, width: u16) -> bool {
    let frame = -(kernel::PORT_VM_FRAME_BYTES as i16)..=-(width as i16);
    base == FRAME_POINTER && !frame.contains(&offset)
}
