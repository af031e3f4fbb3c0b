//! Vectors, matrices, structs and arrays, which are only lists of scalars here.

use super::reader::{Reader, Result, Scalar, ids, malformed};
use crate::checks::Event;
use crate::ir::builtins::{Builtin, Pure, Routine};
use crate::shader::code::{FALSE, Statement, Value, word};
use port_spirv::ir::{self, Id, Operand};
use port_spirv::spec::{Decoration, Op};
use std::ops::Range;

impl Reader<'_> {
    /// None if `op` is of another kind.
    pub fn composite(
        &mut self,
        op: Op,
        result: ir::Value,
        operands: &[Operand],
    ) -> Result<Option<Vec<Value>>> {
        Ok(Some(match op {
            Op::Undef | Op::ConstantNull => {
                self.scalars_of(result.ty)?.iter().map(|it| it.bits(0)).collect()
            }
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                let parts = operands.iter().filter_map(Operand::id).map(|it| self.values(it));
                parts.collect::<Result<Vec<_>>>()?.concat()
            }
            Op::CompositeExtract => {
                let [whole] = ids(operands)?;
                let range = self.range_of(whole, &operands[1..])?;
                self.values(whole)?.get(range).ok_or_else(malformed)?.to_vec()
            }
            Op::CompositeInsert => {
                let [part, whole] = ids(operands)?;
                let (range, mut values) =
                    (self.range_of(whole, &operands[2..])?, self.values(whole)?);
                values.get(range.clone()).ok_or_else(malformed)?;
                values.splice(range, self.values(part)?);
                values
            }
            Op::VectorShuffle => {
                let [first, second] = ids(operands)?;
                let (both, zero) = (
                    [self.values(first)?, self.values(second)?].concat(),
                    self.scalar_of(result.ty)?.bits(0),
                );
                let lanes = operands.iter().filter_map(Operand::literal);
                lanes.map(|lane| both.get(lane as usize).copied().unwrap_or(zero)).collect()
            }
            Op::VectorExtractDynamic => {
                let [vector, index] = ids(operands)?;
                let (index, mut chosen) = (self.index(index)?, self.scalar_of(result.ty)?.bits(0));
                for (at, value) in (0..).zip(self.values(vector)?) {
                    chosen = self.if_index(index, at, value, chosen);
                }
                vec![chosen]
            }
            Op::VectorInsertDynamic => {
                let [vector, new, index] = ids(operands)?;
                let (index, new) = (self.index(index)?, self.value(new)?);
                (0..)
                    .zip(self.values(vector)?)
                    .map(|(at, old)| self.if_index(index, at, new, old))
                    .collect()
            }
            Op::Select => {
                let [conditions, then, otherwise] = ids(operands)?.map(|it| self.values(it));
                let conditions = conditions?;
                conditions
                    .iter()
                    .take(1)
                    .filter(|it| it.var().is_some())
                    .for_each(|&it| self.excuse_reads_since(it));
                let choices = conditions.into_iter().cycle().zip(then?.into_iter().zip(otherwise?));
                choices
                    .map(|(condition, (then, otherwise))| {
                        self.code.select(condition, then, otherwise)
                    })
                    .collect()
            }
            Op::Any | Op::All => {
                let operation = if op == Op::Any { Pure::Or } else { Pure::And };
                let flags = self.values(ids::<1>(operands)?[0])?.into_iter();
                Vec::from_iter(flags.reduce(|all, next| self.code.two(operation, all, next)))
            }
            Op::Transpose => {
                let values = self.values(ids::<1>(operands)?[0])?;
                transposed(&values, self.length_of(result.ty)? as usize)
            }
            Op::Dot
            | Op::MatrixTimesVector
            | Op::VectorTimesMatrix
            | Op::MatrixTimesMatrix
            | Op::OuterProduct => {
                let [left, right] = ids(operands)?;
                let inner = if op == Op::OuterProduct {
                    1
                } else {
                    self.length_of(self.type_of(left)?)? as usize
                };
                let (scalar, fuses) = (self.scalar_of(result.ty)?, self.fuses(result));
                let (left, right) = (self.values(left)?, self.values(right)?);
                let rows = transposed(&left, (left.len() / inner).max(1));
                let pairs = right
                    .chunks(inner)
                    .flat_map(|column| rows.chunks(inner).map(move |row| (row, column)));
                pairs.map(|(row, column)| self.dot(row, column, scalar, fuses)).collect()
            }
            _ => return Ok(None),
        }))
    }

    /// DXC evaluates both sides of `?:`, so what the line has read since `condition` may go unused.
    fn excuse_reads_since(&mut self, condition: Value) {
        let (site, is_checked) = (self.code.site, self.target.is_checked);
        for statement in self.code.statements.iter_mut().rev().take_while(|_| is_checked) {
            let Statement::Step(step) = statement else { return };
            if step.site != site || step.results.iter().any(|&it| Value::Var(it) == condition) {
                return;
            }
            match (&step.operation, &mut *step.inputs) {
                (Builtin::Call(Routine::Report), [_, event, .., happens])
                    if *event == word(Event::ReadPast as u32) =>
                {
                    *happens = FALSE
                }
                (Builtin::Call(Routine::Observe), [_, event, ..])
                    if *event == word(Event::Read as u32) =>
                {
                    *event = word(Event::Update as u32)
                }
                _ => {}
            }
        }
    }

    fn if_index(&mut self, index: Value, at: u32, then: Value, otherwise: Value) -> Value {
        let matches = self.code.two(Pure::Equal, index, word(at));
        self.code.select(matches, then, otherwise)
    }

    /// Which scalars of `whole` the indices of `path` lead to.
    fn range_of(&mut self, whole: Id, path: &[Operand]) -> Result<Range<usize>> {
        let (mut ty, mut start) = (self.type_of(whole)?, 0);
        for index in path.iter().filter_map(Operand::literal) {
            let (part, before) = self.part_of(ty, index)?;
            (ty, start) = (part, start + before as usize);
        }
        Ok(start..start + self.scalars_of(ty)?.len())
    }

    /// Whether a multiplication and an addition may be rounded as one.
    pub fn fuses(&self, result: ir::Value) -> bool {
        !self.module.notes(result.id).has(Decoration::NoContraction)
    }

    pub fn dot(&mut self, left: &[Value], right: &[Value], scalar: Scalar, fuses: bool) -> Value {
        let mut sum = None;
        for (&a, &b) in left.iter().zip(right) {
            sum = Some(match sum {
                Some(sum) if fuses => self.code.pure(Pure::MulAdd, &[a, b, sum]),
                Some(sum) => {
                    let product = self.code.two(Pure::FloatMul, a, b);
                    self.code.two(Pure::FloatAdd, sum, product)
                }
                None => self.code.two(Pure::FloatMul, a, b),
            });
        }
        self.fit(sum.unwrap_or(scalar.bits(0)), scalar)
    }
}

/// The numbers of a matrix whose columns have `rows`, row by row.
fn transposed(values: &[Value], rows: usize) -> Vec<Value> {
    (0..rows).flat_map(|row| values.iter().skip(row).step_by(rows)).copied().collect()
}
