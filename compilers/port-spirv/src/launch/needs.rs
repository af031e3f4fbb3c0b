//! What a module asks of a device, once its specialisation constants are known.

use crate::ir::{Global, Id, IdMap, Instruction, Module, Operand, Type, TypeId};
use spirv::{Decoration, Op, StorageClass};
use std::fmt;

/// What a module asks of a device.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Needs {
    /// The minor number of its version of SPIR-V 1.
    pub minor_version: u32,
    /// Its capabilities.
    pub capabilities: Vec<u32>,
    /// The bytes of `groupshared` memory, without any padding that a driver adds.
    pub shared_bytes: u64,
    /// The bytes of all the variables that each thread has for itself, counted likewise, but for tables.
    pub private_bytes: u64,
}

/// The length of an array is not a positive number, or cannot be worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BadLength(pub Option<i128>);

impl fmt::Display for BadLength {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(length) => write!(f, "an array has {length} elements"),
            None => f.write_str("the length of an array has no value"),
        }
    }
}

impl std::error::Error for BadLength {}

/// `specialised` gives the bits of the constant with some id, unless it keeps its default.
pub fn needs(
    module: &Module,
    specialised: impl Fn(u32) -> Option<u64>,
) -> Result<Needs, BadLength> {
    let (mut values, mut sizes) = (Values { module, lanes: IdMap::default() }, IdMap::default());
    let size_of = |sizes: &IdMap<u64>, ty: TypeId| sizes.get(ty.0).copied().unwrap_or_default();
    for (id, global) in module.globals() {
        match global {
            Global::Value(inst) => {
                let given = module.notes(id).number(Decoration::SpecId).and_then(&specialised);
                if let Some(lanes) = values.evaluate(inst, given) {
                    values.lanes.insert(id, lanes);
                }
            }
            Global::Type(ty) => {
                let parts = ty
                    .parts()
                    .into_iter()
                    .map(|part| size_of(&sizes, part))
                    .fold(0, u64::saturating_add);
                let size = match *ty {
                    Type::Bool => 4,
                    Type::Int { width, .. } | Type::Float { width } => u64::from(width / 8),
                    Type::Vector { count, .. } | Type::Matrix { count, .. } => {
                        parts.saturating_mul(count.into())
                    }
                    Type::Array { length, .. } => parts.saturating_mul(values.length(length)?),
                    _ => parts,
                };
                sizes.insert(id, size);
            }
            _ => {}
        }
    }
    let total = |class: StorageClass| {
        let is_table = |first: Id| matches!(module.global(first), Some(Global::Value(it)) if it.op == Op::ConstantComposite);
        let variables = module
            .variables()
            .filter(|it| it.class == class && !it.initialiser.is_some_and(is_table));
        variables.map(|it| size_of(&sizes, it.pointer.ty)).fold(0, u64::saturating_add)
    };
    let code =
        module.functions.iter().filter_map(|it| it.blocks.first()).flat_map(|first| &first.code);
    let locals = code
        .filter(|inst| inst.op == Op::Variable)
        .filter_map(|inst| Some(size_of(&sizes, inst.result?.ty)));
    Ok(Needs {
        minor_version: module.version >> 8 & 0xff,
        capabilities: module.capabilities.iter().copied().collect(),
        shared_bytes: total(StorageClass::Workgroup),
        private_bytes: locals.fold(total(StorageClass::Private), u64::saturating_add),
    })
}

/// The constants that are integers, booleans or vectors of them.
pub(super) struct Values<'a> {
    pub module: &'a Module,
    pub lanes: IdMap<Vec<u64>>,
}

impl Values<'_> {
    fn width(&self, ty: TypeId) -> Option<u32> {
        match *self.module.ty(self.module.lane(ty)) {
            Type::Int { width, .. } => Some(width),
            Type::Bool => Some(1),
            _ => None,
        }
    }

    /// One lane of a value, read as unsigned and as signed.
    fn lane(&self, id: Id, lane: usize) -> Option<(u64, i64)> {
        let (lanes, unused) =
            (self.lanes.get(id)?, 64 - self.width(self.module.global(id)?.value()?.ty)?);
        let bits = *lanes.get(lane).or(lanes.first())?;
        Some((bits, (bits << unused).cast_signed() >> unused))
    }

    fn length(&self, id: Id) -> Result<u64, BadLength> {
        let (unsigned, signed) = self.lane(id, 0).ok_or(BadLength(None))?;
        let ty =
            self.module.global(id).and_then(Global::value).map(|value| self.module.ty(value.ty));
        match if matches!(ty, Some(Type::Int { signed: true, .. })) {
            signed.into()
        } else {
            unsigned.into()
        } {
            length @ ..=0 => Err(BadLength(Some(length))),
            _ => Ok(unsigned),
        }
    }

    pub fn evaluate(&self, inst: &Instruction, given: Option<u64>) -> Option<Vec<u64>> {
        let ty = inst.result?.ty;
        let (width, count) = (self.width(ty)?, self.module.length(ty).unwrap_or(1) as usize);
        let literals = || inst.operands.iter().filter_map(Operand::literal);
        let flat = || {
            inst.ids()
                .map(|id| self.lanes.get(id).cloned())
                .collect::<Option<Vec<_>>>()
                .map(|it| it.concat())
        };
        let lanes = match (inst.op, given) {
            (_, Some(bits)) => vec![if width == 1 { (bits != 0).into() } else { bits }],
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => vec![1],
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => vec![0; count],
            (Op::Constant | Op::SpecConstant, _) => {
                vec![literals().rev().fold(0, |high: u64, word| high << 32 | u64::from(word))]
            }
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => flat()?,
            (Op::SpecConstantOp, _) => match Op::from_u32(literals().next()?)? {
                Op::CompositeExtract | Op::VectorShuffle => {
                    let all = flat()?;
                    literals()
                        .skip(1)
                        .map(|lane| all.get(lane as usize).copied())
                        .collect::<Option<_>>()?
                }
                op => {
                    let operands =
                        |lane| inst.ids().map(|id| self.lane(id, lane)).collect::<Option<Vec<_>>>();
                    (0..count)
                        .map(|lane| fold(op, &operands(lane)?, width))
                        .collect::<Option<_>>()?
                }
            },
            _ => return None,
        };
        Some(lanes.into_iter().map(|bits| bits & u64::MAX >> (64 - width)).collect())
    }
}

/// What SPIR-V leaves undefined is as a guarded shader has it at run time.
fn fold(op: Op, operands: &[(u64, i64)], width: u32) -> Option<u64> {
    let ((a, x), (b, y)) = (*operands.first()?, *operands.get(1).or(operands.first())?);
    let shift = b % u64::from(width);
    Some(match op {
        Op::Select => {
            if a != 0 {
                b
            } else {
                operands.get(2)?.0
            }
        }
        Op::UConvert => a,
        Op::SConvert => x.cast_unsigned(),
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod if b == 0 => u64::MAX,
        Op::UDiv => a / b,
        Op::UMod => a % b,
        Op::SDiv => x.wrapping_div(y).cast_unsigned(),
        Op::SRem => x.wrapping_rem(y).cast_unsigned(),
        Op::SMod => x.wrapping_rem(y).wrapping_add(y).wrapping_rem(y).cast_unsigned(),
        Op::ShiftLeftLogical => a << shift,
        Op::ShiftRightLogical => a >> shift,
        Op::ShiftRightArithmetic => (x >> shift).cast_unsigned(),
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (x < y).into(),
        Op::SLessThanEqual => (x <= y).into(),
        Op::SGreaterThan => (x > y).into(),
        Op::SGreaterThanEqual => (x >= y).into(),
        _ => return None,
    })
}
