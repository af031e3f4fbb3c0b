//! Wave operations and derivatives, made of ballots and shuffles.

use super::formula::formula;
use super::reader::{Reader, Result, Scalar, ids, malformed};
use crate::ir::builtins::{Pure, Routine};
use crate::shader::code::{TRUE, Value, ZERO, word};
use port_spirv::ir::{self, Id, Operand};
use port_spirv::spec::{GroupOperation, Op};

impl Reader<'_> {
    /// None if `op` is of another kind.
    pub fn wave(
        &mut self,
        op: Op,
        result: ir::Value,
        operands: &[Operand],
    ) -> Result<Option<Vec<Value>>> {
        let all = Vec::from_iter(operands.iter().filter_map(Operand::id));
        let grouping =
            operands.iter().find_map(Operand::literal).and_then(GroupOperation::from_u32);
        if (Op::DPdx as u32..=Op::FwidthCoarse as u32).contains(&(op as u32)) {
            let (scalar, values) =
                (self.scalar_of(result.ty)?, self.values(ids::<1>(operands)?[0])?);
            return Ok(Some(
                values.into_iter().map(|it| self.derivative(op, it, scalar)).collect(),
            ));
        }
        if !(Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32)
            .contains(&(op as u32))
        {
            return Ok(None);
        }
        let lane = self.code.get(Routine::Lane, &[]);
        let &[_, input, ref rest @ ..] = &*all else {
            return Ok(Some(vec![formula!(
                self,
                Equal(lane, { self.code.get(Routine::First, &[lane]) })
            )]));
        };
        let (values, scalar) = (self.values(input)?, self.scalar_in(input)?);
        let (first, second) = (
            *values.first().ok_or_else(malformed)?,
            rest.first().map(|&it| self.index(it)).transpose()?,
        );
        let source = match (op, second) {
            (Op::GroupNonUniformShuffle | Op::GroupNonUniformBroadcast, Some(index)) => index,
            (Op::GroupNonUniformShuffleXor, Some(mask)) => formula!(self, Xor(lane, mask)),
            (Op::GroupNonUniformShuffleUp, Some(distance)) => formula!(self, Sub(lane, distance)),
            (Op::GroupNonUniformShuffleDown, Some(distance)) => formula!(self, Add(lane, distance)),
            (Op::GroupNonUniformQuadBroadcast, Some(index)) => {
                formula!(self, Or(And(lane, { word(!3) }), And(index, { word(3) })))
            }
            (Op::GroupNonUniformQuadSwap, Some(direction)) => {
                formula!(self, Xor(lane, Add(direction, { word(1) })))
            }
            (Op::GroupNonUniformBroadcastFirst, _) => {
                return Ok(Some(values.into_iter().map(|it| self.moved(it, None)).collect()));
            }
            (Op::GroupNonUniformBallot, _) => {
                return Ok(Some(vec![self.ballot(first), ZERO, ZERO, ZERO]));
            }
            _ => {
                return match self
                    .vote(op, &values, scalar)
                    .or_else(|| self.of_ballot(op, first, second.unwrap_or(lane), grouping))
                {
                    Some(value) => Ok(Some(vec![value])),
                    None => self.combine(op, &values, scalar, grouping, rest.first().copied()),
                };
            }
        };
        Ok(Some(values.into_iter().map(|it| self.moved(it, Some(source))).collect()))
    }

    fn ballot(&mut self, flag: Value) -> Value {
        self.code.get(Routine::Ballot, &[flag])
    }

    /// What lane `source` has, or else the first that runs.
    fn moved(&mut self, value: Value, source: Option<Value>) -> Value {
        let words = self.split(value);
        let word = |it| match source {
            Some(source) => self.code.get(Routine::Shuffle, &[it, source]),
            None => self.code.get(Routine::First, &[it]),
        };
        let words = Vec::from_iter(words.into_iter().map(word));
        self.join(&mut words.into_iter(), self.code.kind(value))
    }

    fn vote(&mut self, op: Op, values: &[Value], scalar: Scalar) -> Option<Value> {
        let holds = match op {
            Op::GroupNonUniformAny => {
                return Some(formula!(self, Below(ZERO, { self.ballot(values[0]) })));
            }
            Op::GroupNonUniformAll => values[0],
            Op::GroupNonUniformAllEqual => values.iter().fold(TRUE, |all, &value| {
                let first = self.moved(value, None);
                let is_same = match scalar {
                    Scalar::Bool => formula!(self, Xor(Xor(value, first), TRUE)),
                    Scalar::Int(_) => formula!(self, Equal(value, first)),
                    Scalar::Float(_) => formula!(self, FloatEqual(value, first)),
                };
                formula!(self, And(all, is_same))
            }),
            _ => return None,
        };
        let fails = self.code.not(holds);
        Some(formula!(self, Equal({ self.ballot(fails) }, ZERO)))
    }

    /// `bits` is a ballot's first word, which has all lanes.
    fn of_ballot(
        &mut self,
        op: Op,
        bits: Value,
        lane: Value,
        grouping: Option<GroupOperation>,
    ) -> Option<Value> {
        let (one, all) = (word(1), word(u32::MAX >> (32 - self.target.lanes)));
        Some(match op {
            Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => {
                formula!(
                    self,
                    And(Below(lane, { word(32) }), Equal(And(ShiftRight(bits, lane), one), one))
                )
            }
            Op::GroupNonUniformBallotFindLSB => formula!(self, TrailingZeros(bits)),
            Op::GroupNonUniformBallotFindMSB => {
                formula!(self, Sub({ word(31) }, LeadingZeros(And(bits, all))))
            }
            Op::GroupNonUniformBallotBitCount => {
                let counted = match grouping? {
                    GroupOperation::InclusiveScan => {
                        formula!(self, Sub(ShiftLeft({ word(2) }, lane), one))
                    }
                    GroupOperation::ExclusiveScan => formula!(self, Sub(ShiftLeft(one, lane), one)),
                    _ => all,
                };
                formula!(self, CountOnes(And(bits, counted)))
            }
            _ => return None,
        })
    }

    /// A reduction or a scan, in as many steps as a lane's number has bits.
    fn combine(
        &mut self,
        op: Op,
        values: &[Value],
        scalar: Scalar,
        grouping: Option<GroupOperation>,
        cluster: Option<Id>,
    ) -> Result<Option<Vec<Value>>> {
        let (Some((operation, identity)), Some(grouping)) = (operator(op, scalar), grouping) else {
            return Ok(None);
        };
        let span = match (grouping, cluster) {
            (GroupOperation::ClusteredReduce, Some(size)) => {
                self.module.constant(size).ok_or_else(malformed)?.clamp(1, self.target.lanes)
            }
            (
                GroupOperation::Reduce
                | GroupOperation::InclusiveScan
                | GroupOperation::ExclusiveScan,
                None,
            ) => self.target.lanes,
            _ => return Ok(None),
        };
        let [lane, is_active] = [Routine::Lane, Routine::Active].map(|it| self.code.get(it, &[]));
        let is_scan =
            matches!(grouping, GroupOperation::InclusiveScan | GroupOperation::ExclusiveScan);
        let earlier = |this: &mut Self, value, distance: u32| {
            let source = formula!(this, Sub(lane, { word(distance) }));
            formula!(
                this,
                Select(Below(lane, { word(distance) }), identity, {
                    this.moved(value, Some(source))
                })
            )
        };
        let combined = |&value: &Value| {
            let is_signed = matches!(operation, Pure::SignedMin | Pure::SignedMax);
            let value = if is_signed { self.sign_extend(value, scalar) } else { value };
            let mut all = self.code.select(is_active, value, identity);
            for distance in (0..span.ilog2()).map(|step| 1 << step) {
                let other = if is_scan {
                    earlier(self, all, distance)
                } else {
                    let partner = formula!(self, Xor(lane, { word(distance) }));
                    self.moved(all, Some(partner))
                };
                all = self.code.two(operation, other, all);
            }
            let all = match grouping {
                GroupOperation::ExclusiveScan => earlier(self, all, 1),
                GroupOperation::Reduce => self.moved(all, None),
                _ => all,
            };
            self.fit(all, scalar)
        };
        Ok(Some(values.iter().map(combined).collect()))
    }

    /// The change of `value` across a quad: `bit` is 1 along x, and 2 along y.
    pub fn slope(&mut self, value: Value, bit: u32, is_fine: bool) -> Value {
        let lane = self.code.get(Routine::Lane, &[]);
        let before = formula!(self, And(lane, { word(if is_fine { !bit } else { !3 }) }));
        let after = formula!(self, Or(before, { word(bit) }));
        formula!(
            self,
            FloatSub({ self.moved(value, Some(after)) }, { self.moved(value, Some(before)) })
        )
    }

    fn derivative(&mut self, op: Op, value: Value, scalar: Scalar) -> Value {
        let is_fine = !matches!(op, Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse);
        let [across, down] = [1, 2].map(|bit| self.slope(value, bit, is_fine));
        let change = match op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => across,
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => down,
            _ => formula!(self, FloatAdd({ self.magnitude(across) }, { self.magnitude(down) })),
        };
        self.fit(change, scalar)
    }
}

/// What `op` combines with, and the value that changes nothing.
fn operator(op: Op, scalar: Scalar) -> Option<(Pure, Value)> {
    let (whole, highest) = (Scalar::Int(scalar.width().max(32)), u64::MAX >> (65 - scalar.width()));
    Some(match op {
        Op::GroupNonUniformIAdd => (Pure::Add, scalar.bits(0)),
        Op::GroupNonUniformIMul => (Pure::Mul, scalar.bits(1)),
        Op::GroupNonUniformFAdd => (Pure::FloatAdd, scalar.bits(0)),
        Op::GroupNonUniformFMul => (Pure::FloatMul, scalar.real(1.0)),
        Op::GroupNonUniformUMin => (Pure::Min, scalar.bits(u64::MAX)),
        Op::GroupNonUniformUMax => (Pure::Max, scalar.bits(0)),
        Op::GroupNonUniformSMin => (Pure::SignedMin, whole.bits(highest)),
        Op::GroupNonUniformSMax => (Pure::SignedMax, whole.bits(!highest)),
        Op::GroupNonUniformFMin => (Pure::FloatMin, scalar.real(f64::INFINITY)),
        Op::GroupNonUniformFMax => (Pure::FloatMax, scalar.real(f64::NEG_INFINITY)),
        Op::GroupNonUniformBitwiseAnd => (Pure::And, scalar.bits(u64::MAX)),
        Op::GroupNonUniformLogicalAnd => (Pure::And, TRUE),
        Op::GroupNonUniformBitwiseOr | Op::GroupNonUniformLogicalOr => (Pure::Or, scalar.bits(0)),
        Op::GroupNonUniformBitwiseXor | Op::GroupNonUniformLogicalXor => {
            (Pure::Xor, scalar.bits(0))
        }
        _ => return None,
    })
}
