//! Mends the instructions that glslang gets wrong.

use super::marks::{Mark, Marked, mark_variables, take_marks};
use super::refusal;
use super::refusals::INTEGER_MATRIX;
use crate::spirv::{Id, Instruction, Module, Operand, is_atomic, is_descriptor};
use port_model::Diagnostic;
use rspirv::spirv::{
    Capability, Decoration, Dim, GlslStd450Op as Extended, GroupOperation, Op, StorageClass,
};
use rustc_hash::FxHashMap;
use std::collections::{HashMap, HashSet};

pub(super) fn repair(module: &mut Module) -> Result<(), Diagnostic> {
    refuse_integer_matrices(module)?;
    zero_statics(module);
    let variables = mark_variables(module);
    let mut refused = None;
    module.edit_functions(|module, function| {
        let marked = take_marks(function, &variables);
        refused = refused.take().or_else(|| integer_product(module, &function.body, &marked));
        let mut repairer = Repairer {
            types: function.value_types(),
            module,
            marked,
            narrowed: HashMap::new(),
            code: Vec::new(),
        };
        std::mem::take(&mut function.body).into_iter().for_each(|inst| repairer.repair(inst));
        function.body = repairer.code;
    });
    refused.map_or(Ok(()), Err)
}

/// glslang has no `mul` of unsigned integers, and gives a signed result in its place.
fn integer_product(module: &Module, code: &[Instruction], marked: &Marked) -> Option<Diagnostic> {
    let at = code.iter().position(|inst| {
        let ty = module.global(inst.ty);
        let lane = if ty.op == Op::TypeVector { module.global(ty.word(0)) } else { ty };
        inst.op == Op::CopyObject
            && lane.op == Op::TypeInt
            && marked.contains(&(Mark::Product, inst.word(0)))
    })?;
    Some(refusal(module.last_location(&code[..at]), "`mul` of integers", "use `*` or `dot`"))
}

fn refuse_integer_matrices(module: &Module) -> Result<(), Diagnostic> {
    let is_invalid = |id: Id| {
        let ty = module.global(id);
        ty.op == Op::TypeMatrix
            && module.global(module.global(ty.word(0)).word(0)).op != Op::TypeFloat
    };
    if !module.globals().any(|global| is_invalid(global.id)) {
        return Ok(());
    }
    let involves =
        |id| is_invalid(module.pointee(id)) || is_invalid(module.pointee(module.global(id).ty));
    let place = module.functions.iter().find_map(|function| {
        let at = function
            .body
            .iter()
            .position(|inst| inst.op != Op::Variable && inst.uses().any(involves))?;
        module.last_location(&function.body[..at])
    });
    Err(refusal(place, INTEGER_MATRIX.0, INTEGER_MATRIX.1))
}

/// A `static` with no initialiser is zero in HLSL, and undefined in SPIR-V.
fn zero_statics(module: &mut Module) {
    let is_bare = |variable: &&Instruction| {
        module.class(variable.ty) == Some(StorageClass::Private) && variable.operands.len() == 1
    };
    for mut variable in module.variables().filter(is_bare).cloned().collect::<Vec<_>>() {
        variable.operands.push(Operand::Id(module.intern(
            Op::ConstantNull,
            module.pointee(variable.ty),
            [],
        )));
        module.push_global(variable);
    }
}

/// glslang has no `NonUniformResourceIndex`. In a file that calls it, any index into an array of
/// resources may differ between threads.
pub(super) fn allow_divergent_indices(module: &mut Module) {
    module.edit_functions(|module, function| {
        let mut divergent = HashSet::new();
        for inst in &function.body {
            let array = module.global(inst.word(0)).ty;
            let element = module.global(module.innermost(module.pointee(array)));
            if inst.is_access_chain()
                && is_descriptor(module.class(array))
                && element.id != module.pointee(array)
            {
                let capability = match (
                    element.op,
                    element.word(1) == Dim::DimBuffer as u32,
                    element.is_storage_image(),
                ) {
                    (Op::TypeStruct, ..) => Capability::UniformBufferArrayNonUniformIndexing,
                    (_, true, true) => Capability::StorageTexelBufferArrayNonUniformIndexing,
                    (_, true, false) => Capability::UniformTexelBufferArrayNonUniformIndexing,
                    (_, false, true) => Capability::StorageImageArrayNonUniformIndexing,
                    (_, false, false) => Capability::SampledImageArrayNonUniformIndexing,
                };
                module
                    .capabilities
                    .extend([Capability::ShaderNonUniform as u32, capability as u32]);
                module.extensions.insert("SPV_EXT_descriptor_indexing".to_owned());
            } else if !matches!(
                inst.op,
                Op::Load | Op::SampledImage | Op::Image | Op::ImageTexelPointer
            ) || !inst.uses().any(|id| divergent.contains(&id))
            {
                continue;
            }
            divergent.insert(inst.id);
            module.decorate(inst.id, Decoration::NonUniform, &[]);
        }
    });
}

struct Repairer<'a> {
    module: &'a mut Module,
    types: FxHashMap<Id, Id>,
    marked: Marked,
    /// The right sides of compound assignments, by what glslang converted them to.
    narrowed: HashMap<Id, Id>,
    code: Vec<Instruction>,
}

impl Repairer<'_> {
    fn repair(&mut self, mut inst: Instruction) {
        let (first, second) = (inst.word(0), inst.word(1));
        let is_matrix = self.module.global(inst.ty).op == Op::TypeMatrix;
        let is_integer = self.scalar(inst.ty).op == Op::TypeInt;
        match inst.op {
            // HLSL's remainder takes the sign of the dividend.
            Op::FMod => inst.op = Op::FRem,
            Op::SMod => inst.op = Op::SRem,
            _ => {}
        }
        match (inst.op, Extended::from_u32(second).filter(|_| inst.op == Op::ExtInst)) {
            (Op::MatrixTimesMatrix, _)
                if !self.marked.contains(&(Mark::Product, inst.id))
                    && self.type_of(first) == self.type_of(second) =>
            {
                return self.by_rows(Instruction { op: Op::FMul, ..inst });
            }
            (Op::ExtInst | Op::DPdx | Op::DPdy | Op::Fwidth, _) if is_matrix => {
                return self.by_rows(inst);
            }
            (_, Some(Extended::SAbs)) if self.scalar(inst.ty).word(1) == 0 => {
                inst = Instruction::of_ids(Op::CopyObject, inst.ty, inst.id, &[inst.word(2)]);
            }
            (_, Some(Extended::Fma)) if is_integer => {
                let product = self.emit(Op::IMul, inst.ty, &[inst.word(2), inst.word(3)]);
                inst = Instruction::of_ids(Op::IAdd, inst.ty, inst.id, &[product, inst.word(4)]);
            }
            // A `bool` that is copied between buffers is a number on both sides.
            (Op::Select, _) if self.scalar(self.type_of(first)).op == Op::TypeInt => {
                inst.set_word(0, self.is_nonzero(first));
            }
            (Op::Any | Op::All, _) if self.type_of(first) == inst.ty => inst.op = Op::CopyObject,
            (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic, _) => {
                self.mask_shift(&mut inst)
            }
            (Op::ArrayLength, _) if self.marked.contains(&(Mark::Bytes, inst.id)) => {
                let (words, four) = (self.module.fresh_id(), self.module.uint(4));
                let bytes = Instruction::of_ids(Op::IMul, inst.ty, inst.id, &[words, four]);
                self.code.push(Instruction { id: words, ..std::mem::replace(&mut inst, bytes) });
            }
            (Op::ConvertFToS | Op::ConvertFToU | Op::Bitcast, _)
                if self.marked.contains(&(Mark::Operand, first)) =>
            {
                self.narrowed.insert(inst.id, first);
            }
            (Op::CompositeConstruct, _) if inst.words_from(0).all(|part| part == first) => {
                self.convert_splat(&mut inst);
                self.narrowed.extend(self.narrowed.get(&first).map(|&wide| (inst.id, wide)));
            }
            (Op::IAdd | Op::ISub | Op::IMul | Op::SDiv | Op::UDiv | Op::SRem | Op::UMod, _) => {
                if let Some(&wide) = self.narrowed.get(&second) {
                    inst = self.widen(inst, wide);
                }
            }
            (op, _) if is_atomic(op) => return self.match_atomic(inst),
            // HLSL's prefix operations leave out the lane itself.
            (
                Op::GroupNonUniformBallotBitCount
                | Op::GroupNonUniformIAdd
                | Op::GroupNonUniformFAdd
                | Op::GroupNonUniformIMul
                | Op::GroupNonUniformFMul,
                _,
            ) if second == GroupOperation::InclusiveScan as u32 => {
                inst.set_word(1, GroupOperation::ExclusiveScan as u32);
            }
            _ => {}
        }
        self.code.push(inst);
    }

    fn emit(&mut self, op: Op, ty: Id, operands: &[Id]) -> Id {
        let id = self.module.emit(&mut self.code, op, ty, operands);
        self.types.insert(id, ty);
        id
    }

    fn type_of(&self, value: Id) -> Id {
        self.module.type_of(&self.types, value)
    }

    /// The type of a vector's lanes; any other type itself.
    fn scalar(&self, ty: Id) -> &Instruction {
        let def = self.module.global(ty);
        if def.op == Op::TypeVector { self.module.global(def.word(0)) } else { def }
    }

    fn is_nonzero(&mut self, value: Id) -> Id {
        let ty = self.type_of(value);
        let mut result = self.module.intern(Op::TypeBool, 0, []);
        if self.module.global(ty).op == Op::TypeVector {
            let lanes = Operand::Literal(self.module.global(ty).word(1));
            result = self.module.intern(Op::TypeVector, 0, [Operand::Id(result), lanes]);
        }
        let zero = self.module.intern(Op::ConstantNull, ty, []);
        self.emit(Op::INotEqual, result, &[value, zero])
    }

    /// `value` with as many lanes as the type `shape`, if it is a scalar.
    fn splat(&mut self, value: Id, shape: Id) -> Id {
        let (ty, shape) = (self.type_of(value), self.module.global(shape));
        if shape.op != Op::TypeVector || self.scalar(ty).id != ty {
            return value;
        }
        let lanes = shape.word(1);
        let vector =
            self.module.intern(Op::TypeVector, 0, [Operand::Id(ty), Operand::Literal(lanes)]);
        self.emit(Op::CompositeConstruct, vector, &vec![value; lanes as usize])
    }

    /// Converts an integer that is spread over the row of a matrix.
    fn convert_splat(&mut self, row: &mut Instruction) {
        let (lane, part) = (self.scalar(row.ty), self.module.global(self.type_of(row.word(0))));
        if lane.op == Op::TypeFloat && part.op == Op::TypeInt {
            let op = if part.word(1) == 1 { Op::ConvertSToF } else { Op::ConvertUToF };
            let converted = self.emit(op, lane.id, &[row.word(0)]);
            row.operands.fill(Operand::Id(converted));
        }
    }

    /// Applies to each row an operation that SPIR-V has only for vectors.
    fn by_rows(&mut self, inst: Instruction) {
        let matrix = self.module.global(inst.ty);
        let (row_type, count) = (matrix.word(0), matrix.word(1));
        let mut rows = Vec::new();
        for index in 0..count {
            let mut row = Instruction { ty: row_type, id: self.module.fresh_id(), ..inst.clone() };
            for position in if inst.op == Op::ExtInst { 2 } else { 0 }..inst.operands.len() {
                let whole = inst.word(position);
                row.set_word(
                    position,
                    match self.type_of(whole) == inst.ty {
                        true => self.module.emit_extract(&mut self.code, row_type, whole, index),
                        false => {
                            // A scalar, which glslang may have spread over a vector of the wrong length.
                            let (ty, lane) = (self.type_of(whole), self.scalar(row_type).id);
                            let scalar = if ty == lane {
                                whole
                            } else {
                                self.module.emit_extract(&mut self.code, lane, whole, 0)
                            };
                            self.types.insert(scalar, lane);
                            self.splat(scalar, row_type)
                        }
                    },
                );
            }
            rows.push(row.id);
            self.code.push(row);
        }
        self.code.push(Instruction::of_ids(Op::CompositeConstruct, inst.ty, inst.id, &rows));
    }

    /// HLSL takes a shift count modulo 32, where SPIR-V leaves larger ones undefined.
    fn mask_shift(&mut self, shift: &mut Instruction) {
        let count = shift.word(1);
        if self.module.constant(count).is_none_or(|count| count > 31) {
            let (ty, mask) = (self.type_of(count), self.module.uint(31));
            let mask = self.splat(mask, ty);
            shift.set_word(1, self.emit(Op::BitwiseAnd, ty, &[count, mask]));
        }
    }

    /// Does the arithmetic of `integer op= wide` in the type of `wide`, and converts only the result.
    fn widen(&mut self, inst: Instruction, wide: Id) -> Instruction {
        let is_signed = self.scalar(inst.ty).word(1) == 1;
        let is_float = self.scalar(self.type_of(wide)).op == Op::TypeFloat;
        let op = match inst.op {
            Op::SDiv if !is_float => Op::UDiv,
            Op::SRem if !is_float => Op::UMod,
            _ if !is_float => return inst,
            Op::IAdd => Op::FAdd,
            Op::ISub => Op::FSub,
            Op::IMul => Op::FMul,
            Op::SDiv | Op::UDiv => Op::FDiv,
            _ => Op::FRem,
        };
        let (there, back) = match (is_float, is_signed) {
            (false, _) => (Op::Bitcast, Op::Bitcast),
            (true, true) => (Op::ConvertSToF, Op::ConvertFToS),
            (true, false) => (Op::ConvertUToF, Op::ConvertFToU),
        };
        let right = self.splat(wide, inst.ty);
        let ty = self.type_of(right);
        let left = self.emit(there, ty, &[inst.word(0)]);
        let result = self.emit(op, ty, &[left, right]);
        Instruction::of_ids(back, inst.ty, inst.id, &[result])
    }

    /// Gives an atomic operation's values and result the type of the memory that it works on.
    fn match_atomic(&mut self, mut inst: Instruction) {
        let memory = self.module.pointee(self.type_of(inst.word(0)));
        for position in
            if inst.op == Op::AtomicCompareExchange { 4 } else { 3 }..inst.operands.len()
        {
            let value = inst.word(position);
            let ty = self.module.global(self.type_of(value));
            if ty.id == memory {
                continue;
            }
            let is_float = ty.op == Op::TypeFloat;
            inst.op = match inst.op {
                Op::AtomicUMin if ty.word(1) == 1 => Op::AtomicSMin,
                Op::AtomicUMax if ty.word(1) == 1 => Op::AtomicSMax,
                op => op,
            };
            inst.set_word(
                position,
                self.emit(if is_float { Op::ConvertFToU } else { Op::Bitcast }, memory, &[value]),
            );
        }
        if inst.ty != 0 && inst.ty != memory {
            let old = self.module.fresh_id();
            let cast = Instruction::of_ids(Op::Bitcast, inst.ty, inst.id, &[old]);
            self.code.push(Instruction {
                ty: memory,
                id: old,
                ..std::mem::replace(&mut inst, cast)
            });
        }
        self.code.push(inst);
    }
}
