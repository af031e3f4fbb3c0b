//! Arithmetic. A vector of the source becomes one wide vector for each of its components.

use super::widener::{Obstacle, Result, Wide, Widener};
use crate::ir::{Binary, Cast, Instruction, Opcode, Operand, Service, Type};

impl<'a> Widener<'a> {
    /// Widens one instruction, and gives its result if it has one.
    pub(super) fn instruction(&mut self, instruction: &'a Instruction) -> Result<Option<Wide>> {
        if let Opcode::Builtin(builtin) = &instruction.opcode {
            return self.builtin(instruction, builtin);
        }
        let mut names = instruction.uses().chain(instruction.result.as_deref());
        let is_uniform = !names.any(|name| self.divergence.varies(name));
        match (&instruction.opcode, instruction.intrinsic()) {
            (Opcode::Note { .. } | Opcode::Within, _) | (_, Some("assume")) => return Ok(None),
            (Opcode::Alloca(_), _) => {
                let slot = self.slots.emit(instruction.clone());
                return Ok(Some(Wide::Uniform(slot)));
            }
            // A work-item may spin on an exchange until another, in a later lane, has moved on.
            (Opcode::Modify(Some(_)), _) => return self.each_lane(instruction),
            (_, Some("memcpy" | "memmove" | "memset")) => return self.each_lane(instruction),
            _ if instruction.is_pure() || instruction.is_plain_access() => {}
            (Opcode::Call(_), None) => return Err(Obstacle::Call),
            (Opcode::Call(_), _) => return Err(Obstacle::Instruction),
            _ => return Err(Obstacle::Ordered),
        }
        if is_uniform {
            let scalar = self.with_uniform_operands(instruction);
            return Ok(self.add(scalar).map(Wide::Uniform));
        }
        match (&instruction.opcode, &*instruction.operands) {
            (Opcode::Store, [value, address]) => {
                self.scatter(value, address, instruction).map(|()| None)
            }
            _ if matches!(instruction.service(), Some(Service::Libm(_))) => {
                self.each_lane(instruction)
            }
            _ => {
                let parts = self.varying(instruction)?;
                let line =
                    self.line(instruction).or_else(|| self.likely_line(instruction, &parts[0]));
                // Made from its line, an `int` id needs no vector of `size_t`.
                let parts = match (&instruction.opcode, &line) {
                    (Opcode::Cast(Cast::Truncate), Some(line)) if line.is_exact() => {
                        vec![self.along(&line.first, line.stride)]
                    }
                    _ => parts,
                };
                Ok(Some(Wide::Varying(parts, line)))
            }
        }
    }

    /// Adds an instruction, and gives its result if it has one.
    pub(super) fn add(&mut self, instruction: Instruction) -> Option<Operand> {
        if instruction.ty == Type::Void {
            self.code.push(instruction);
            return None;
        }
        Some(self.emit(instruction))
    }

    pub(super) fn with_uniform_operands(&mut self, instruction: &Instruction) -> Instruction {
        let mut copy = instruction.clone();
        for operand in &mut copy.operands {
            if let Wide::Uniform(value) = self.value(operand) {
                *operand = value;
            }
        }
        copy
    }

    fn varying(&mut self, instruction: &Instruction) -> Result<Vec<Operand>> {
        let ty = &instruction.ty;
        let (count, wide) = self.components(ty)?;
        match (&instruction.opcode, &*instruction.operands) {
            (Opcode::Load, [address]) => self.gather(address, instruction),
            (Opcode::ExtractLane, [vector, index]) => {
                let parts = self.parts(vector)?;
                let mut chosen = parts[0].clone();
                for (part, at) in parts.iter().zip(0..).skip(1) {
                    chosen = self.if_index(index, at, part, &chosen)?;
                }
                Ok(vec![chosen])
            }
            (Opcode::InsertLane, [vector, element, index]) => {
                let (parts, element) = (self.parts(vector)?, self.part(element)?);
                parts
                    .iter()
                    .zip(0..)
                    .map(|(part, at)| self.if_index(index, at, &element, part))
                    .collect()
            }
            (Opcode::Shuffle(indices), [first, second]) => {
                let both = [self.parts(first)?, self.parts(second)?].concat();
                let part = |index: &Option<u64>| both.get(index.unwrap_or(0) as usize).cloned();
                indices.iter().map(part).collect::<Option<_>>().ok_or(Obstacle::Instruction)
            }
            (Opcode::Address(element), operands) if count == 1 => {
                Ok(vec![self.addresses(element, operands, &wide)])
            }
            (Opcode::Cast(Cast::Bits), [from]) if from.ty.lanes().0 != count => {
                self.regroup(from, ty)
            }
            (Opcode::Address(_) | Opcode::InsertMember(_), _) => Err(Obstacle::Instruction),
            (_, operands) => {
                let all: Vec<_> =
                    operands.iter().map(|it| self.parts(it)).collect::<Result<_>>()?;
                // A `select` of vectors may have one condition for all components.
                let component = |index: usize| {
                    all.iter().map(|parts| parts[index.min(parts.len() - 1)].clone()).collect()
                };
                (0..count as usize)
                    .map(|index| self.lanewise(instruction, component(index), &wide))
                    .collect()
            }
        }
    }

    fn addresses(&mut self, element: &Type, operands: &[Operand], wide: &Type) -> Operand {
        let operand = |operand| match self.value(operand) {
            Wide::Uniform(value) => value,
            Wide::Varying(mut parts, _) => parts.swap_remove(0),
        };
        let mut operands: Vec<Operand> = operands.iter().map(operand).collect();
        let mut element = element.clone();
        // Only from one base and one index does LLVM make a gather with offsets of 32 bits.
        if let [row @ .., _] = &*operands
            && let [base, _, inner @ ..] = row
            && !row.iter().any(|it| matches!(it.ty, Type::Vector(..)))
            && let Some(array) = inner
                .iter()
                .try_fold(&element, |ty, index| self.types.member(ty, index.as_integer()))
            && let Some(last) = self.types.member(array, None).cloned()
        {
            let opcode = Opcode::Address(element);
            let row = self.emit(Instruction::new(opcode, &base.ty, &Vec::from_iter(row)));
            operands.splice(..operands.len() - 1, [row]);
            element = last;
        }
        self.emit(Instruction { operands, ..Instruction::new(Opcode::Address(element), wide, &[]) })
    }

    /// `then` in the lanes where `index` is `at`.
    fn if_index(
        &mut self,
        index: &Operand,
        at: i64,
        then: &Operand,
        otherwise: &Operand,
    ) -> Result<Operand> {
        if let Some(index) = index.as_integer() {
            return Ok(if index == at { then } else { otherwise }.clone());
        }
        let index = self.part(index)?;
        let matches = self.emit(Instruction::equal(&index, &Operand::integer(&index.ty, at)));
        Ok(self.emit(Instruction::select(&matches, then, otherwise)))
    }

    /// A cast of bits that changes the number of components.
    fn regroup(&mut self, from: &Operand, to: &Type) -> Result<Vec<Operand>> {
        let (count, lane) = to.lanes();
        if *lane == Type::BOOL || *from.ty.lanes().1 == Type::BOOL {
            return Err(Obstacle::Instruction);
        }
        let parts = self.parts(from)?;
        let packed = self.interleave(&parts);
        let packed = self.emit(Instruction::cast(
            Cast::Bits,
            &packed,
            &Type::vector(count * self.lanes, lane),
        ));
        Ok(self.deinterleave(&packed, count))
    }

    fn lanewise(
        &mut self,
        scalar: &Instruction,
        mut inputs: Vec<Operand>,
        wide: &Type,
    ) -> Result<Operand> {
        if let (Some(mask), [_, divisor]) = (self.mask.clone(), &mut *inputs)
            && scalar.is_division()
        {
            // An idle lane may hold a zero.
            *divisor = self.emit(Instruction::select(&mask, divisor, &Operand::integer(wide, 1)));
        }
        // By a constant, LLVM multiplies.
        if let (&Opcode::Binary(operator), [_, divisor], Type::Integer(..=32)) =
            (&scalar.opcode, &*scalar.operands, wide.lanes().1)
            && scalar.is_division()
            && divisor.local_name().is_some()
        {
            return Ok(self.divide(operator, &inputs[0], &inputs[1]));
        }
        let instruction = if let Opcode::Call(_) = scalar.opcode {
            let name = scalar.lanewise_intrinsic().ok_or(Obstacle::Instruction)?;
            // A flag among the arguments stays a scalar constant.
            if let ([_, flag], [_, given]) = (&mut *inputs, &*scalar.operands)
                && matches!(name, "abs" | "ctlz" | "cttz")
            {
                flag.clone_from(given);
            }
            Instruction::call(wide, format!("llvm.{name}.{}", wide.suffix()), &inputs)
        } else {
            Instruction { operands: inputs, ..Instruction::new(scalar.opcode.clone(), wide, &[]) }
        };
        Ok(self.emit(Instruction { flags: scalar.flags.clone(), ..instruction }))
    }

    /// x86 and NEON divide no vectors of integers. In doubles, no fraction is rounded to a whole number.
    fn divide(&mut self, operator: Binary, dividend: &Operand, divisor: &Operand) -> Operand {
        let (there, back) = match operator {
            Binary::SDiv | Binary::SRem => (Cast::SignedToFloat, Cast::FloatToSigned),
            _ => (Cast::UnsignedToFloat, Cast::FloatToUnsigned),
        };
        let doubles = self.wide(&Type::Float(64));
        let [above, below] =
            [dividend, divisor].map(|it| self.emit(Instruction::cast(there, it, &doubles)));
        let quotient = self.emit(Instruction::binary(Binary::FDiv, &above, &below));
        let quotient = self.emit(Instruction::cast(back, &quotient, &dividend.ty));
        if matches!(operator, Binary::SDiv | Binary::UDiv) {
            return quotient;
        }
        let whole = self.emit(Instruction::binary(Binary::Mul, &quotient, divisor));
        self.emit(Instruction::binary(Binary::Sub, dividend, &whole))
    }

    /// Runs an instruction on scalars for each active lane in turn.
    fn each_lane(&mut self, scalar: &Instruction) -> Result<Option<Wide>> {
        let inputs: Vec<_> = scalar.operands.iter().map(|operand| self.value(operand)).collect();
        let results = (scalar.ty != Type::Void).then(|| self.slot(&self.wide(&scalar.ty)));
        for lane in 0..self.lanes {
            let [run, next] = [(); 2].map(|()| self.code.fresh());
            let is_active = self.emit(Instruction::extract(&self.active(), lane));
            self.end(Instruction::branch(&is_active, &run, &next), &run);
            let operand = |input: &Wide| match input {
                Wide::Uniform(value) => value.clone(),
                Wide::Varying(parts, _) => self.emit(Instruction::extract(&parts[0], lane)),
            };
            let operands = inputs.iter().map(operand).collect();
            if let (Some(result), Some(slot)) =
                (self.add(Instruction { operands, ..scalar.clone() }), &results)
            {
                let old = self.load(slot);
                let new = self.emit(Instruction::insert(&old, &result, lane));
                self.store(&new, slot, None);
            }
            self.go_on(&next);
        }
        Ok(results.map(|slot| Wide::Varying(vec![self.load(&slot)], None)))
    }
}
