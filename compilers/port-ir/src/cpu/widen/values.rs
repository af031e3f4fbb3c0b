//! Arithmetic. A vector of the source becomes one wide vector for each of its components.

use super::{Line, Register, Value, Widener, list};
use crate::cpu::ir::{Instruction, Operand, Type};
use crate::syntax;

/// Wider vectors already fill the machine's.
const MOST_COMPONENTS: u64 = 4;

/// The intrinsics that work lane by lane, and are named after the type of their result.
const LANEWISE: &[&str] = &[
    "abs",
    "bitreverse",
    "bswap",
    "ceil",
    "copysign",
    "ctlz",
    "ctpop",
    "cttz",
    "fabs",
    "floor",
    "fma",
    "fmuladd",
    "fshl",
    "fshr",
    "maxnum",
    "minnum",
    "nearbyint",
    "rint",
    "round",
    "sadd.sat",
    "smax",
    "smin",
    "sqrt",
    "ssub.sat",
    "trunc",
    "uadd.sat",
    "umax",
    "umin",
    "usub.sat",
];

impl<'a> Widener<'a> {
    /// Widens one instruction, and gives its result if it has one. The outer `None` gives up.
    pub(super) fn instruction(&mut self, instruction: &'a Instruction) -> Option<Option<Value>> {
        if instruction.calls("llvm.assume") || instruction.calls("llvm.experimental.noalias") {
            return Some(None);
        }
        if !instruction.is_pure() && !instruction.is_plain_access() {
            return None;
        }
        let is_uniform = !instruction.uses().any(|name| self.divergence.varies(name));
        if is_uniform {
            let text = self.with_uniform_operands(instruction).text;
            if instruction.result.is_none() {
                self.effect(text);
                return Some(None);
            }
            return Some(Some(Value::Uniform(
                self.emit(&instruction.result_type(self.types)?, text),
            )));
        }
        let operands = instruction.operands();
        if let ("store", [value, address]) = (instruction.opcode(), &*operands) {
            return self.scatter(value, address, instruction.alignment()).map(|()| None);
        }
        let ty = instruction.result_type(self.types)?;
        let parts = self.varying(instruction, &operands, &ty)?;
        Some(Some(Value::Varying(parts, self.line(instruction, &operands, &ty))))
    }

    pub(super) fn with_uniform_operands(&mut self, instruction: &Instruction) -> Instruction {
        let mut renamed = instruction.clone();
        renamed.rename_uses(|name| match self.known(name)? {
            Value::Uniform(register) => Some(register.name),
            Value::Varying(..) => None,
        });
        renamed
    }

    fn known(&mut self, name: &str) -> Option<Value> {
        let here = self.values.get(name).cloned();
        here.or_else(|| Some(self.spilled.get(name).cloned()?.map(|slot, _| self.load(slot))))
    }

    pub(super) fn value(&mut self, operand: &Operand<'_>) -> Value {
        let as_it_is =
            || Value::Uniform(Register { ty: operand.ty.clone(), name: operand.value.to_owned() });
        self.known(operand.value).unwrap_or_else(as_it_is)
    }

    /// How many wide vectors a `ty` becomes, and their type.
    pub(super) fn components(&self, ty: &Type) -> Option<(u64, Type)> {
        let (count, lane) = ty.lanes();
        let is_number = matches!(lane, Type::Integer(..=64) | Type::Float(32..) | Type::Pointer(_));
        (is_number && count <= MOST_COMPONENTS).then(|| (count, self.wide(lane)))
    }

    /// The wide vectors of an operand, even if it is uniform.
    pub(super) fn parts(&mut self, operand: &Operand<'_>) -> Option<Vec<Register>> {
        let (count, _) = self.components(&operand.ty)?;
        let parts = match self.value(operand) {
            Value::Varying(parts, _) => parts,
            Value::Uniform(whole) if matches!(whole.ty, Type::Vector(..)) => (0..count)
                .map(|index| self.shuffle(&whole, &whole, (0..self.lanes).map(|_| index)))
                .collect(),
            Value::Uniform(scalar) => vec![self.splat(&scalar)],
        };
        (parts.len() as u64 == count).then_some(parts)
    }

    fn varying(
        &mut self,
        instruction: &Instruction,
        operands: &[Operand<'_>],
        ty: &Type,
    ) -> Option<Vec<Register>> {
        let (count, wide) = self.components(ty)?;
        match (instruction.opcode(), operands) {
            ("load", [_, address]) => self.gather(ty, address, instruction.alignment()),
            ("extractelement", [vector, index]) => {
                Some(vec![self.parts(vector)?.get(index.integer()? as usize)?.clone()])
            }
            ("insertelement", [vector, element, index]) => {
                let mut parts = self.parts(vector)?;
                *parts.get_mut(index.integer()? as usize)? = self.parts(element)?.pop()?;
                Some(parts)
            }
            ("shufflevector", [first, second, indices]) => {
                let both = [self.parts(first)?, self.parts(second)?].concat();
                let listed = indices
                    .value
                    .strip_prefix('<')
                    .map(|list| syntax::split(list.trim_end_matches('>')));
                // An undefined index may be any, and `zeroinitializer` has no list.
                let mut listed =
                    listed.into_iter().flatten().map(|index| Operand::parse(index)?.integer());
                (0..count)
                    .map(|_| both.get(listed.next().flatten().unwrap_or(0) as usize).cloned())
                    .collect()
            }
            ("getelementptr", [element, rest @ ..]) if count == 1 => {
                let register = |operand| match self.value(operand) {
                    Value::Uniform(register) => Some(register),
                    Value::Varying(mut parts, _) => parts.pop(),
                };
                let rest: Vec<_> = rest.iter().map(register).collect::<Option<_>>()?;
                Some(vec![
                    self.emit(&wide, format_args!("getelementptr {}, {}", element.ty, list(&rest))),
                ])
            }
            ("bitcast", [from]) if from.ty.lanes().0 != count => self.regroup(from, ty),
            ("extractvalue" | "insertvalue", _) => None,
            _ => {
                let all: Vec<_> =
                    operands.iter().map(|operand| self.parts(operand)).collect::<Option<_>>()?;
                // A `select` of vectors may have one condition for all components.
                let component = |index: usize| {
                    all.iter().map(|parts| parts[index.min(parts.len() - 1)].clone()).collect()
                };
                (0..count as usize)
                    .map(|index| self.lanewise(instruction, operands, component(index), &wide))
                    .collect()
            }
        }
    }

    /// A `bitcast` that changes the number of components.
    fn regroup(&mut self, from: &Operand<'_>, to: &Type) -> Option<Vec<Register>> {
        let (count, lane) = to.lanes();
        (*lane != Type::BOOL && *from.ty.lanes().1 != Type::BOOL).then_some(())?;
        let parts = self.parts(from)?;
        let (packed, flat) =
            (self.interleave(&parts), Type::Vector(count * self.lanes, Box::new(lane.clone())));
        let packed = self.emit(&flat, format_args!("bitcast {packed} to {flat}"));
        Some(self.deinterleave(&packed, count))
    }

    fn lanewise(
        &mut self,
        instruction: &Instruction,
        operands: &[Operand<'_>],
        mut inputs: Vec<Register>,
        wide: &Type,
    ) -> Option<Register> {
        let prefix = instruction.prefix();
        if let (Some(mask), [_, divisor]) = (self.mask.clone(), &mut *inputs)
            && instruction.is_division()
        {
            // An idle lane may hold a zero.
            *divisor = self.emit(
                wide,
                format_args!("select {mask}, {divisor}, {}", Register::constant(wide, 1)),
            );
        }
        let text = match (instruction.callee(), &*inputs) {
            (Some(function), _) if !function.starts_with("llvm.") => {
                return Some(self.each_lane(function, &inputs, wide));
            }
            (Some(intrinsic), _) => {
                let (name, _) = intrinsic
                    .strip_prefix("llvm.")?
                    .rsplit_once('.')
                    .filter(|(name, _)| LANEWISE.contains(name))?;
                // A flag among the arguments stays a scalar constant.
                if let ([_, flag], [_, given]) = (&mut *inputs, operands)
                    && given.ty == Type::BOOL
                {
                    *flag = Register::constant(&Type::BOOL, given.value);
                }
                self.call(wide, &format!("llvm.{name}.{}", wide.suffix()), &inputs)
            }
            (None, [from]) if instruction.is_cast() => format!("{prefix} {from} to {wide}"),
            (None, [first, second]) => format!("{prefix} {first}, {}", second.name),
            (None, _) => format!("{prefix} {}", list(&inputs)),
        };
        Some(self.emit(wide, text))
    }

    /// Calls a pure function for each lane.
    fn each_lane(&mut self, function: &str, inputs: &[Register], wide: &Type) -> Register {
        let inputs: Vec<_> = inputs
            .iter()
            .map(|input| self.emit(&input.ty, format_args!("freeze {input}")))
            .collect();
        let ty = wide.lanes().1;
        (0..self.lanes).fold(
            Register { ty: wide.clone(), name: "undef".into() },
            |results, lane| {
                let extract = |input: &Register| {
                    self.emit(
                        input.ty.lanes().1,
                        format_args!("extractelement {input}, i32 {lane}"),
                    )
                };
                let arguments = list(inputs.iter().map(extract));
                let result = self.emit(ty, format_args!("call {ty} @{function}({arguments})"));
                self.emit(wide, format_args!("insertelement {results}, {result}, i32 {lane}"))
            },
        )
    }

    /// How the result rises from lane to lane, if it does so evenly.
    fn line(
        &mut self,
        instruction: &Instruction,
        operands: &[Operand<'_>],
        ty: &Type,
    ) -> Option<Line> {
        let opcode = instruction.opcode();
        matches!(ty, Type::Integer(8..) | Type::Pointer(_)).then_some(())?;
        let line = |operand| match self.value(operand) {
            Value::Uniform(first) => {
                Some(Line { first, stride: 0, holds: Register::constant(&Type::BOOL, true) })
            }
            Value::Varying(_, line) => line,
        };
        let lines: Vec<_> = operands
            .iter()
            .skip(usize::from(opcode == "getelementptr"))
            .map(line)
            .collect::<Option<_>>()?;
        let constant = operands.get(1).and_then(Operand::integer);
        let power = constant.filter(|shift| (0..48).contains(shift)).map(|shift| 1 << shift);
        // With each, whether it holds only if no lane wraps around.
        let (stride, may_wrap) = match (opcode, &*lines) {
            ("add", [a, b]) => (a.stride.checked_add(b.stride)?, false),
            ("sub", [a, b]) => (a.stride.checked_sub(b.stride)?, false),
            ("mul", [a, _]) => (a.stride.checked_mul(constant?)?, false),
            ("shl", [a, _]) => (a.stride.checked_mul(power?)?, false),
            ("trunc", [a]) => (a.stride, false),
            ("sext" | "zext", [a]) => (a.stride, true),
            ("ashr" | "lshr", [a, _]) if a.stride % power? == 0 => (a.stride / power?, true),
            ("and", [a, _]) if constant? > 0 && constant? & (constant? + 1) == 0 => {
                (a.stride, true)
            }
            ("getelementptr", [pointer, indices @ ..]) => {
                (pointer.stride.checked_add(self.offset_stride(&operands[0].ty, indices)?)?, false)
            }
            _ => return None,
        };
        // Without flags, since the first lane may be idle and its value must not be poison.
        let apply = |first: &Register| match &lines[1..] {
            rest if opcode == "getelementptr" => format!(
                "{opcode} {}, {first}, {}",
                operands[0].ty,
                list(rest.iter().map(|it| &it.first))
            ),
            [second] => format!("{opcode} {first}, {}", second.first.name),
            _ => format!("{opcode} {first} to {ty}"),
        };
        let span = |stride: i64, ty: &Type| {
            let span = stride.checked_mul(self.lanes as i64 - 1)?;
            matches!(ty, Type::Integer(bits) if span.unsigned_abs() < 1 << (bits - 2))
                .then_some(span)
        };
        let spans = if may_wrap {
            Some((span(lines[0].stride, &lines[0].first.ty)?, span(stride, ty)?))
        } else {
            None
        };
        let first = self.emit(ty, apply(&lines[0].first));
        let mut conditions: Vec<_> = lines.iter().map(|line| line.holds.clone()).collect();
        if let Some((before, after)) = spans {
            let last =
                self.emit(&lines[0].first.ty, format_args!("add {}, {before}", lines[0].first));
            let (last, expected) =
                (self.emit(ty, apply(&last)), self.emit(ty, format_args!("add {first}, {after}")));
            conditions
                .push(self.emit(&Type::BOOL, format_args!("icmp eq {last}, {}", expected.name)));
        }
        let holds = conditions
            .into_iter()
            .reduce(|a, b| self.emit(&Type::BOOL, format_args!("and {a}, {}", b.name)))?;
        Some(Line { first, stride, holds })
    }

    /// The bytes that the indices of a `getelementptr` add from lane to lane.
    fn offset_stride(&self, element: &Type, indices: &[Line]) -> Option<i64> {
        let (mut ty, mut total) = (element, 0i64);
        for (depth, index) in indices.iter().enumerate() {
            ty = match self.types.resolve(ty) {
                _ if depth == 0 => ty,
                Type::Array(_, element) | Type::Vector(_, element) => element,
                Type::Struct { fields, .. } => {
                    fields.get(index.first.name.parse::<usize>().ok()?)?
                }
                _ => return None,
            };
            (index.stride == 0 || index.first.ty == Type::Integer(64)).then_some(())?;
            total = total
                .checked_add(index.stride.checked_mul(self.types.size(ty).try_into().ok()?)?)?;
        }
        Some(total)
    }
}
