//! Calls of the intrinsics in the `library`.

use super::built_in_types::built_in_meaning;
use super::calls::{counted, listed};
use super::conversions::{common_shape, settled, with_scalar};
use super::library::{Class, Lowering, Row, Slot, rows_named};
use super::state::{Checker, Context, LIBRARY, Outcome, Symbol, type_error};
use crate::problem::Problem;
use crate::syntax::Parser;
use crate::syntax::ast::{self, Binary, Name, Span};
use crate::text::token::tokenise;
use crate::typed::fold::fold;
use crate::typed::program::Body;
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Expr, ExprKind, FunctionId, Primitive};
use crate::typed::types::{Shape, Type};
use port_spirv::ir::Direction;
use port_spirv::spec::Op;

impl Class {
    fn has(self, scalar: Scalar) -> bool {
        match self {
            Self::Any => true,
            Self::Numbers => scalar != Scalar::Bool,
            Self::Integers => scalar.is_integer(),
            Self::Floats => scalar.is_float(),
            Self::Short => scalar.is_float() && scalar != Scalar::F64,
            Self::Only(all) => all.contains(&scalar),
            Self::Bits(width) => scalar != Scalar::Bool && scalar.width() == width,
        }
    }

    /// What a scalar that it does not have converts to.
    fn instead_of(self, scalar: Scalar) -> Option<Scalar> {
        match self {
            Self::Integers if scalar.is_float() => Some(Scalar::U32),
            Self::Any | Self::Numbers | Self::Integers => Some(Scalar::I32),
            Self::Floats | Self::Short => Some(Scalar::F32),
            Self::Only(all) => all.first().copied(),
            Self::Bits(width) => (scalar == Scalar::Bool || scalar.is_literal()).then(|| {
                if scalar.is_float() { Scalar::F16 } else { Scalar::integer(width, false) }
            }),
        }
    }
}

impl Slot {
    fn of(self, scalar: Scalar, shape: Shape) -> Type {
        match self {
            Self::T | Self::V => Type::Numeric(scalar, shape),
            Self::Lanes(lanes) => Type::vector(scalar, lanes),
            Self::Like(other) => Type::Numeric(other, shape),
            Self::Fixed(other, lanes) => Type::vector(other, lanes),
            Self::Out(slot) => slot.of(scalar, shape),
            Self::Void => Type::Void,
        }
    }
}

/// The row for some arguments, its index, and its `T`.
type Choice = (usize, &'static Row, Scalar, Shape);

fn choose(name: &str, arguments: &[Expr]) -> Option<Choice> {
    let mut rows = rows_named(name);
    rows.retain(|(_, row)| {
        row.parameters.len() == arguments.len() && !matches!(row.lowering, Lowering::Special)
    });
    let (mut scalar, mut shape, mut deciding) = (None::<Scalar>, Shape::Scalar, Vec::new());
    for (slot, argument) in rows.first()?.1.parameters.iter().zip(arguments) {
        let (own, form) = argument.ty.numeric()?;
        if matches!(slot, Slot::T | Slot::V | Slot::Lanes(_)) {
            scalar = Some(scalar.map_or(own, |known| known.common(own)));
            deciding.push(argument);
        }
        shape = match slot {
            Slot::V if form.wide().is_some() => return None,
            Slot::V => common_shape(shape, Shape::of_lanes(form.lanes()))?,
            Slot::T | Slot::Like(_) => common_shape(shape, form)?,
            _ => shape,
        };
    }
    let literal = scalar.unwrap_or(Scalar::U32);
    let scalar = settled(literal, &deciding);
    let found = rows
        .iter()
        .find(|(_, row)| row.class.has(scalar))
        .map(|&(index, row)| (index, row, scalar, shape));
    found.or_else(|| Some((rows[0].0, rows[0].1, rows[0].1.class.instead_of(literal)?, shape)))
}

impl Checker<'_> {
    /// What converting the arguments would cost, to compare it with an overload of the user's.
    pub(super) fn intrinsic_cost(&self, name: &str, arguments: &[Expr]) -> Option<u64> {
        let Some((_, row, scalar, shape)) = choose(name, arguments) else {
            let is_special =
                rows_named(name).iter().any(|(_, row)| matches!(row.lowering, Lowering::Special));
            return (is_special && arguments.iter().all(|it| it.ty.numeric().is_some()))
                .then_some(0);
        };
        row.parameters
            .iter()
            .zip(arguments)
            .map(|(slot, argument)| self.cost(&argument.ty, &slot.of(scalar, shape)))
            .sum()
    }

    pub(super) fn call_intrinsic(
        &mut self,
        name: &Name,
        mut arguments: Vec<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        let misfit = |arguments: &[Expr]| {
            type_error(format!("`{}` cannot take {}", name.text, listed(arguments)), span)
        };
        let shapes: Vec<_> = arguments.iter().map(|argument| argument.ty.numeric()).collect();
        match (&*name.text, shapes.as_slice()) {
            ("mul", &[Some(left), Some(right)]) => {
                return self.product(arguments, [left, right], span);
            }
            ("transpose", &[Some((scalar, Shape::Matrix(rows, columns)))]) => {
                let lanes =
                    (0..rows * columns).map(|lane| lane % rows * columns + lane / rows).collect();
                let kind = ExprKind::Swizzle(Box::new(arguments.remove(0)), lanes);
                return Ok(fold(Expr::new(
                    Type::Numeric(scalar, Shape::Matrix(columns, rows)),
                    kind,
                    span,
                )));
            }
            ("determinant", &[Some((scalar, Shape::Matrix(rows, columns)))]) if rows == columns => {
                let scalar = if scalar.is_float() { scalar } else { Scalar::F32 };
                return Ok(Expr::primitive(
                    Type::scalar(scalar),
                    Primitive::Determinant,
                    vec![with_scalar(arguments.remove(0), scalar)],
                    span,
                ));
            }
            (other, [Some(_), ..]) if let Some(operation) = other.strip_prefix("Interlocked") => {
                let place = arguments.remove(0);
                return self.atomic(operation, place, arguments, span);
            }
            _ => {}
        }
        let Some((index, row, scalar, shape)) = choose(&name.text, &arguments) else {
            let counts: Vec<usize> = rows_named(&name.text)
                .iter()
                .filter(|(_, row)| !matches!(row.lowering, Lowering::Special))
                .map(|(_, row)| row.parameters.len())
                .collect();
            let count = counts.first().filter(|_| !counts.contains(&arguments.len()));
            return Err(count.into_iter().fold(misfit(&arguments), |problem, count| {
                problem.help(format!("it takes {}", counted(*count)))
            }));
        };
        let types: Vec<Type> = row.parameters.iter().map(|slot| slot.of(scalar, shape)).collect();
        let class = if scalar.is_float() {
            0
        } else if scalar.is_signed() {
            1
        } else {
            2
        };
        let primitive = match &row.lowering {
            Lowering::Standard(ops) => Primitive::Standard(ops[class]),
            Lowering::Wave(ops, operation) => Primitive::Wave(ops[class], Some(*operation)),
            Lowering::Is(primitive) => primitive.clone(),
            Lowering::Code(code) => {
                let id = self.library_function((index, row, scalar, shape), code, &types);
                return self.call(id, None, arguments, span);
            }
            Lowering::Special => return Err(misfit(&arguments)),
        };
        if matches!(primitive, Primitive::AtVertex) {
            self.frame.body.per_vertex.extend(arguments[0].without_swizzle().0.field_path());
        }
        let operands = arguments
            .into_iter()
            .zip(&types)
            .map(|(argument, ty)| self.convert(argument, ty))
            .collect::<Outcome<_>>()?;
        Ok(fold(Expr::primitive(row.result.of(scalar, shape), primitive, operands, span)))
    }

    fn library_function(
        &mut self,
        (index, row, scalar, shape): Choice,
        code: &str,
        types: &[Type],
    ) -> FunctionId {
        let key = (index, Type::Numeric(scalar, shape));
        if let Some(&known) = self.library.get(&key) {
            return known;
        }
        let direction =
            |slot: &Slot| if matches!(slot, Slot::Out(_)) { Direction::Out } else { Direction::In };
        let (result, parameters) = (
            row.result.of(scalar, shape),
            types.iter().cloned().zip(row.parameters.iter().map(direction)),
        );
        let id = self.add_plain_function(
            row.name.to_owned(),
            Span::NONE,
            result.clone(),
            parameters.collect(),
        );
        self.library.insert(key.clone(), id);
        let aliases = [
            ("T", key.1),
            ("S", Type::scalar(scalar)),
            ("U", Type::Numeric(Scalar::U32, shape)),
            ("R", result),
        ];
        let tokens = tokenise(code, 0).unwrap_or_default();
        let mut parser = Parser::new(&tokens, true, |name| {
            built_in_meaning(if matches!(name, "T" | "S" | "U" | "R") { "int" } else { name })
        });
        let written = parser.statements();
        self.errors.append(&mut parser.problems);
        let (statements, body) =
            self.within(Context { scope: LIBRARY, ..self.context.clone() }, |this| {
                this.in_frame(Some(id), |this| {
                    this.in_new_scope(|this| {
                        let lanes = Symbol::Value(Expr::number(
                            Type::INT,
                            shape.lanes() as u64,
                            Span::NONE,
                        ));
                        let locals = ["a", "b", "c", "d"].into_iter().zip(types);
                        let mut symbols: Vec<_> = locals
                            .map(|(name, ty)| {
                                (
                                    name,
                                    Symbol::Local(
                                        this.frame.number,
                                        this.add_local(&name.into(), ty, false),
                                    ),
                                )
                            })
                            .collect();
                        symbols.extend(
                            aliases
                                .map(|(name, ty)| (name, Symbol::Type(ty.into())))
                                .into_iter()
                                .chain([("N", lanes)]),
                        );
                        for (name, symbol) in symbols {
                            _ = this.declare(&Name { text: name.into(), span: Span::NONE }, symbol);
                        }
                        this.statements(&written)
                    })
                })
            });
        self.program.functions[id.0].body = Some(Body { statements, ..body });
        id
    }

    /// `mul`. Where the inner sizes differ, the larger is truncated.
    fn product(
        &mut self,
        mut arguments: Vec<Expr>,
        [(a, left), (b, right)]: [(Scalar, Shape); 2],
        span: Span,
    ) -> Outcome<Expr> {
        let (second, first) = (arguments.remove(1), arguments.remove(0));
        let (left, right, result) = match (left, right) {
            (Shape::Scalar, _) | (_, Shape::Scalar) => {
                return self.binary(Binary::Multiply, first, second, span);
            }
            (Shape::Vector(m), Shape::Vector(n)) => {
                (Shape::Vector(m.min(n)), Shape::Vector(m.min(n)), Shape::Scalar)
            }
            (Shape::Vector(m), Shape::Matrix(n, columns)) => {
                (Shape::Vector(m.min(n)), Shape::Matrix(m.min(n), columns), Shape::Vector(columns))
            }
            (Shape::Matrix(rows, m), Shape::Vector(n)) => {
                (Shape::Matrix(rows, m.min(n)), Shape::Vector(m.min(n)), Shape::Vector(rows))
            }
            (Shape::Matrix(rows, m), Shape::Matrix(n, columns)) => (
                Shape::Matrix(rows, m.min(n)),
                Shape::Matrix(m.min(n), columns),
                Shape::Matrix(rows, columns),
            ),
        };
        let scalar = settled(a.common(b), &[&first, &second]);
        let scalar = if scalar == Scalar::Bool { Scalar::I32 } else { scalar };
        let operands = vec![
            self.convert(first, &Type::Numeric(scalar, left))?,
            self.convert(second, &Type::Numeric(scalar, right))?,
        ];
        Ok(Expr::primitive(Type::Numeric(scalar, result), Primitive::Product, operands, span))
    }

    /// `operation` is what follows `Interlocked` in the name.
    pub(super) fn atomic(
        &mut self,
        operation: &str,
        place: Expr,
        mut rest: Vec<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        self.write_to(&place)?;
        let scalar = match place.ty.numeric() {
            Some((scalar, shape))
                if shape.lanes() == 1
                    && scalar.width() >= 32
                    && (scalar.is_integer()
                        || scalar == Scalar::F32 && operation == "Exchange") =>
            {
                scalar
            }
            _ if operation.ends_with("FloatBitwise") => {
                return Err(type_error("Vulkan compares only integers atomically", span)
                    .help("keep the bits in a `uint`, or in a `RWByteAddressBuffer`"));
            }
            _ => {
                return Err(type_error(
                    format!(
                        "an atomic operation needs an integer of 32 or 64 bits, not a `{}`",
                        place.ty
                    ),
                    place.span,
                ));
            }
        };
        let by_sign = |signed, unsigned| if scalar.is_signed() { signed } else { unsigned };
        let (op, values, outputs) = match operation {
            "Add" => (Op::AtomicIAdd, 1, 0..=1),
            "And" => (Op::AtomicAnd, 1, 0..=1),
            "Or" => (Op::AtomicOr, 1, 0..=1),
            "Xor" => (Op::AtomicXor, 1, 0..=1),
            "Max" => (by_sign(Op::AtomicSMax, Op::AtomicUMax), 1, 0..=1),
            "Min" => (by_sign(Op::AtomicSMin, Op::AtomicUMin), 1, 0..=1),
            "Exchange" => (Op::AtomicExchange, 1, 0..=1),
            "CompareExchange" => (Op::AtomicCompareExchange, 2, 1..=1),
            "CompareStore" => (Op::AtomicCompareExchange, 2, 0..=0),
            _ => return Err(Problem::unsupported(&format!("`Interlocked{operation}` here"), span)),
        };
        if !rest.len().checked_sub(values).is_some_and(|count| outputs.contains(&count)) {
            return Err(type_error(
                format!("`Interlocked{operation}` cannot take {} after its place", listed(&rest)),
                span,
            ));
        }
        let (original, ty) = (rest.drain(values..).next(), Type::scalar(scalar));
        let operands = [Ok(place)]
            .into_iter()
            .chain(rest.into_iter().map(|value| self.convert(value, &ty)))
            .collect::<Outcome<_>>()?;
        self.frame.body.has_effects = true;
        self.store_all(
            Expr::primitive(ty, Primitive::Atomic(op), operands, span),
            Vec::from_iter(original),
            span,
        )
    }

    /// Stores each lane of `value` in one of `places`, and gives nothing.
    pub(super) fn store_all(
        &mut self,
        value: Expr,
        places: Vec<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        self.bind(value, false, |this, value| {
            let mut stores = Vec::new();
            for (lane, place) in (0..).zip(places) {
                this.write_to(&place)?;
                let part =
                    this.convert(this.swizzle(value.clone(), vec![lane], place.span), &place.ty)?;
                stores.push(place.assign(part));
            }
            Ok(Expr::new(Type::Void, ExprKind::Sequence(stores), span))
        })
    }

    pub(super) fn print(&mut self, written: &[ast::Expr], span: Span) -> Outcome<Expr> {
        let format = written
            .first()
            .and_then(ast::Expr::string)
            .ok_or_else(|| type_error("`printf` needs a format in quotes", span))?;
        let (mut text, mut letters) = (String::new(), format.chars());
        while let Some(letter) = letters.next() {
            text.push(match (letter == '\\').then(|| letters.next()).flatten() {
                Some('n') => '\n',
                Some('t') => '\t',
                Some('r') => '\r',
                escaped => escaped.unwrap_or(letter),
            });
        }
        let printable = |value: Expr| match value.ty.numeric() {
            Some((Scalar::Bool, _)) => Ok(with_scalar(value, Scalar::U32)),
            Some((scalar, shape)) if shape.wide().is_none() => {
                Ok(with_scalar(value, scalar.stored()))
            }
            _ => Err(type_error(format!("a `{}` cannot be printed", value.ty), value.span)),
        };
        let values =
            self.arguments(&written[1..])?.into_iter().map(printable).collect::<Outcome<_>>()?;
        self.frame.body.has_effects = true;
        Ok(Expr::primitive(Type::Void, Primitive::Print(text.into()), values, span))
    }
}
