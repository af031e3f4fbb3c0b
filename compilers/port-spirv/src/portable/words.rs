//! Values of any layout, in a buffer that is declared as words.

use super::operations::atomic;
use super::table::Outcome;
use crate::ir::{Instruction, MatrixLayout, Operand, Type, TypeId, Value};
use crate::rewrite::Code;
use spirv::{GlslStd450Op, Op, StorageClass};

/// The most numbers that one load or store may spell out.
const MOST_NUMBERS: u64 = 1 << 16;

/// A value in such a buffer.
#[derive(Clone, Copy)]
pub(super) struct Words {
    buffer: Value,
    ty: TypeId,
    /// Its first byte is the sum of both.
    offset: (u32, Option<Value>),
    matrix: MatrixLayout,
    /// The distance between the lanes of a vector, if they are those of a transposed matrix.
    lane_stride: Option<u32>,
}

impl Words {
    /// What `path` leads to in a `buffer` that stands for a `block`.
    pub fn at(
        code: &mut Code<'_>,
        buffer: Value,
        block: TypeId,
        path: &[Value],
    ) -> Result<Self, String> {
        let whole = Self {
            buffer,
            ty: block,
            offset: (0, None),
            matrix: Default::default(),
            lane_stride: None,
        };
        path.iter().try_fold(whole, |place, &index| place.part(code, index))
    }

    /// The `ty` at byte `offset`.
    pub fn bytes(buffer: Value, ty: TypeId, offset: (u32, Option<Value>)) -> Self {
        Self { buffer, ty, offset, matrix: Default::default(), lane_stride: None }
    }

    fn part(self, code: &mut Code<'_>, index: Value) -> Result<Self, String> {
        let (module, known) = (&*code.module, code.module.constant(index.id));
        let mut part = Self { lane_stride: None, ..self };
        part.ty = module.ty(self.ty).part(known).ok_or("an index leads nowhere")?;
        let lane = code.width(part.ty) / 8;
        let stride = match module.ty(self.ty) {
            Type::Struct(_) => {
                let member = module.members(self.ty)[known.unwrap_or_default() as usize];
                let offset = self.offset.0.wrapping_add(member.offset.unwrap_or_default());
                return Ok(Self { offset: (offset, self.offset.1), matrix: member.matrix, ..part });
            }
            Type::Matrix { .. } if self.matrix.transposed => {
                part.lane_stride = self.matrix.stride;
                Some(lane)
            }
            Type::Matrix { .. } => self.matrix.stride,
            Type::Vector { .. } => self.lane_stride.or(Some(lane)),
            _ => module.stride(self.ty),
        };
        let stride = stride.ok_or("an array in a buffer has no stride")?;
        if let Some(index) = known {
            part.offset.0 = self.offset.0.wrapping_add(index.wrapping_mul(stride));
        } else {
            let index = code.unsigned(index, 32);
            let step = code.with(Op::IMul, index, stride.into());
            part.offset.1 = Some(self.offset.1.map_or(step, |it| code.binary(Op::IAdd, it, step)));
        }
        Ok(part)
    }

    /// Does what `inst` does through a pointer to it.
    pub fn access(self, code: &mut Code<'_>, inst: &Instruction) -> Outcome {
        if code.module.extent(self.ty, self.matrix) / 4 > MOST_NUMBERS && inst.op != Op::ArrayLength
        {
            return Err(format!(
                "on wgpu, a copy in this layout has at most {MOST_NUMBERS} numbers"
            ));
        }
        match (inst.op, inst.operands.get(1).copied()) {
            (Op::Load, _) => self.load(code).map(Some),
            (Op::Store, Some(Operand::Id(value))) => {
                let value = code.value(value);
                self.store(code, value).map(|()| None)
            }
            (Op::ArrayLength, Some(Operand::Literal(member))) => {
                let member = code.uint(member);
                let array = self.part(code, member)?;
                let stride = code.module.stride(array.ty).ok_or("an array has no stride")?;
                let words = code.array_length(self.buffer, 0);
                let (bytes, start) = (code.with(Op::IMul, words, 4), code.uint(array.offset.0));
                let bytes = code.extended(GlslStd450Op::UMax, bytes.ty, &[bytes, start]);
                let bytes = code.binary(Op::ISub, bytes, start);
                Ok(Some(code.with(Op::UDiv, bytes, stride.into())))
            }
            _ if code.width(self.ty) == 32 && !code.is_float(self.ty) => {
                let mut inst = inst.clone();
                inst.retarget(self.word(code, 0).id);
                Ok(atomic(code, inst))
            }
            _ => Err("wgpu has only atomics of 32-bit integers in a buffer of this layout".into()),
        }
    }

    fn byte(self, code: &mut Code<'_>, skip: u32) -> Value {
        let fixed = code.uint(self.offset.0.wrapping_add(skip));
        self.offset.1.map_or(fixed, |it| code.binary(Op::IAdd, it, fixed))
    }

    /// The pointer to the word that holds its byte `skip`.
    fn word(self, code: &mut Code<'_>, skip: u32) -> Value {
        let byte = self.byte(code, skip);
        let index = |code: &mut Code<'_>, shift: u32, mask: u32| match code.module.constant(byte.id)
        {
            Some(byte) => code.uint(byte >> shift & mask),
            None => {
                let index = code.shift(Op::ShiftRightLogical, byte, shift);
                if mask == u32::MAX { index } else { code.with(Op::BitwiseAnd, index, mask.into()) }
            }
        };
        if let Some((StorageClass::Uniform, _)) = code.module.pointer(self.buffer.ty) {
            let path = [code.uint(0), index(code, 4, u32::MAX), index(code, 2, 3)];
            return code.chain(self.buffer, &path, byte.ty);
        }
        let index = index(code, 2, u32::MAX);
        code.word(self.buffer, index)
    }

    /// The first bit of it in its word.
    fn bit(self, code: &mut Code<'_>) -> Value {
        let byte = self.byte(code, 0);
        let byte = code.with(Op::BitwiseAnd, byte, 3);
        code.with(Op::IMul, byte, 8)
    }

    /// Its first `width` bits, which lie in one word, as a word.
    pub fn load_bits(self, code: &mut Code<'_>, width: u32) -> Value {
        let pointer = self.word(code, 0);
        let word = code.load(pointer);
        if width == 32 {
            return word;
        }
        let operands = [word, self.bit(code), code.uint(width)];
        code.op(Op::BitFieldUExtract, word.ty, &operands)
    }

    /// The reverse. Other threads may be writing the rest of the word.
    pub fn store_bits(self, code: &mut Code<'_>, width: u32, bits: Value) {
        let pointer = self.word(code, 0);
        if width == 32 {
            return code.store(pointer, bits);
        }
        let (first, width, zero) = (self.bit(code), code.uint(width), code.uint(0));
        for (op, base, part) in
            [(Op::AtomicAnd, code.uint(u32::MAX), zero), (Op::AtomicOr, zero, bits)]
        {
            let operand = code.op(Op::BitFieldInsert, bits.ty, &[base, part, first, width]);
            code.atomic(op, pointer, &[operand]);
        }
    }

    fn load(self, code: &mut Code<'_>) -> Result<Value, String> {
        if let Some(count) = code.module.length(self.ty) {
            let part = |index| {
                let index = code.uint(index);
                self.part(code, index)?.load(code)
            };
            let parts = (0..count).map(part).collect::<Result<Vec<_>, _>>()?;
            return Ok(code.op(Op::CompositeConstruct, self.ty, &parts));
        }
        let (width, float) = (code.width(self.ty), code.module.intern(Type::Float { width: 32 }));
        let low = self.load_bits(code, width.min(32));
        Ok(match *code.module.ty(self.ty) {
            Type::Float { width: 16 } => {
                let pair = code.vector(float, 2);
                let pair = code.extended(GlslStd450Op::UnpackHalf2x16, pair, &[low]);
                let real = code.part(pair, 0);
                code.op(Op::FConvert, self.ty, &[real])
            }
            Type::Int { width: 8 | 16, .. } => {
                let narrow = code.unsigned(low, width);
                code.cast(narrow, self.ty)
            }
            _ if width == 64 => {
                let high = self.word(code, 4);
                let high = code.load(high);
                let pair = code.join(&[low, high]);
                super::operations::bitcast(code, pair, self.ty)
            }
            _ => code.cast(low, self.ty),
        })
    }

    fn store(self, code: &mut Code<'_>, value: Value) -> Result<(), String> {
        if let Some(count) = code.module.length(self.ty) {
            return (0..count).try_for_each(|index| {
                let (part, index) = (code.part(value, index), code.uint(index));
                self.part(code, index)?.store(code, part)
            });
        }
        let (width, word) = (code.width(self.ty), code.module.uint_type());
        let low = match *code.module.ty(self.ty) {
            Type::Float { width: 16 } => {
                let float = code.module.intern(Type::Float { width: 32 });
                let real = code.op(Op::FConvert, float, &[value]);
                let pair = code.join(&[real, real]);
                code.extended(GlslStd450Op::PackHalf2x16, word, &[pair])
            }
            _ if width == 64 => {
                let pair = code.vector(word, 2);
                let pair = super::operations::bitcast(code, value, pair);
                let (pointer, high) = (self.word(code, 4), code.part(pair, 1));
                code.store(pointer, high);
                code.part(pair, 0)
            }
            _ => code.unsigned(value, 32),
        };
        self.store_bits(code, width.min(32), low);
        Ok(())
    }
}
