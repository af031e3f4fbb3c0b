//! Conversions: those that happen by themselves, what each costs an overload, casts and lists.

use super::state::{Checker, Outcome, Overload, Symbol, type_error};
use crate::problem::Problem;
use crate::syntax::ast::{self, Span};
use crate::typed::fold::fold;
use crate::typed::program::GlobalKind;
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Expr, ExprKind, FunctionId};
use crate::typed::types::{Length, ResourceKind, Shape, Type};
use port_model::Kind;

/// The most scalars that a list or a cast may have.
const MAX_LEAVES: u64 = 1 << 20;

/// What a conversion costs, from the least. Each outweighs many of those before it.
#[derive(Clone, Copy)]
enum Cost {
    /// That of a literal to another type of its kind than the usual one.
    Literal,
    Splat,
    Widening,
    Narrowing,
    SignChange,
    ToFloat,
    FromFloat,
    Truncation,
}

impl Cost {
    fn weight(self) -> u64 {
        1 << (6 * self as u32)
    }
}

/// The lanes of `from` that make a `to`; none if that is no conversion.
fn lanes_for(from: Shape, to: Shape) -> Option<Vec<u8>> {
    let (given, wanted) = (from.lanes() as u8, to.lanes() as u8);
    match (from, to) {
        _ if given == 1 => Some(vec![0; wanted.into()]),
        (Shape::Matrix(rows, columns), Shape::Matrix(high, wide)) => (high <= rows
            && wide <= columns)
            .then(|| (0..wanted).map(|lane| lane / wide * columns + lane % wide).collect()),
        _ if wanted == 1
            || wanted == given
            || wanted < given && from.wide().is_none() && to.wide().is_none() =>
        {
            Some((0..wanted).collect())
        }
        _ => None,
    }
}

fn scalar_cost(from: Scalar, to: Scalar) -> u64 {
    let cost = match (from.is_float(), to.is_float()) {
        _ if from == to || from.is_literal() && from.stored() == to => return 0,
        (false, true) => return Cost::ToFloat.weight() + u64::from(to != Scalar::F32),
        (true, false) => Cost::FromFloat,
        _ if to == Scalar::Bool => Cost::FromFloat,
        _ if from.is_literal() => return Cost::Literal.weight() + u64::from(to.width() != 32),
        _ if from == Scalar::Bool => {
            return Cost::SignChange.weight() + u64::from(to != Scalar::I32);
        }
        _ if from.is_signed() != to.is_signed() => {
            return Cost::SignChange.weight() + u64::from(from.width() != to.width());
        }
        _ if from < to => return Cost::Widening.weight() + u64::from(to.width() == 64),
        _ => Cost::Narrowing,
    };
    cost.weight()
}

/// The shape in which an operator works on these two, if there is one.
pub(super) fn common_shape(a: Shape, b: Shape) -> Option<Shape> {
    match (a, b) {
        (Shape::Scalar, other) | (other, Shape::Scalar) => Some(other),
        _ if a.lanes() == 1 => Some(b),
        _ if b.lanes() == 1 => Some(a),
        (Shape::Matrix(rows, columns), Shape::Matrix(high, wide)) => {
            Some(Shape::Matrix(rows.min(high), columns.min(wide)))
        }
        _ => {
            let (small, large) = if b.lanes() < a.lanes() { (b, a) } else { (a, b) };
            lanes_for(large, small).map(|_| small)
        }
    }
}

impl Checker<'_> {
    /// What it costs to convert without a cast; none if that cannot be done.
    pub(super) fn cost(&self, from: &Type, to: &Type) -> Option<u64> {
        match (from, to) {
            _ if from == to => Some(0),
            (_, &Type::Numeric(scalar, shape)) if let Some(given) = from.numeric() => {
                lanes_for(given.1, shape)?;
                let reshaping = match given.1.lanes().cmp(&shape.lanes()) {
                    _ if given.1 == shape => 0,
                    std::cmp::Ordering::Greater => {
                        Cost::Truncation.weight() + (given.1.lanes() - shape.lanes()) as u64
                    }
                    _ => Cost::Splat.weight(),
                };
                Some(
                    reshaping
                        + scalar_cost(given.0, scalar)
                        + u64::from(matches!(from, Type::Enum(_))),
                )
            }
            (Type::Struct(derived), Type::Struct(base))
                if let Some(path) = derived.path_to(base) =>
            {
                Some(Cost::Widening.weight() + path.len() as u64)
            }
            (Type::Resource(buffer), _)
                if matches!(
                    buffer.kind,
                    ResourceKind::Constants | ResourceKind::TextureConstants
                ) =>
            {
                Some(self.cost(&buffer.element, to)? + 1)
            }
            (Type::Struct(_), _) if self.conversion_operator(from, to).is_some() => {
                Some(Cost::Truncation.weight())
            }
            (Type::Struct(_), Type::Struct(_))
                if self.settings.is_legacy && from.leaves().is_some_and(|it| it <= MAX_LEAVES) =>
            {
                let [mut given, mut wanted] = [Vec::new(), Vec::new()];
                from.list_leaves(&mut given);
                to.leaves()
                    .filter(|&count| count == given.len() as u64)
                    .inspect(|_| to.list_leaves(&mut wanted))?;
                (given == wanted).then_some(Cost::Truncation.weight())
            }
            _ => None,
        }
    }

    fn conversion_operator(&self, from: &Type, to: &Type) -> Option<FunctionId> {
        let Type::Struct(owner) = from else { return None };
        let Symbol::Functions(overloads) = self.find_member(owner, "operator")? else {
            return None;
        };
        let priced = overloads.into_iter().filter_map(|overload| match overload {
            Overload::Function(id) => {
                let result = &self.program.function(id).result;
                Some((
                    if result.numeric().is_some() {
                        self.cost(result, to)?
                    } else {
                        (result == to).then_some(0)?
                    },
                    id,
                ))
            }
            Overload::Template(_) => None,
        });
        priced.min_by_key(|&(cost, _)| cost).map(|(_, id)| id)
    }

    pub(super) fn convert(&mut self, value: Expr, to: &Type) -> Outcome<Expr> {
        if value.ty == *to {
            return Ok(value);
        }
        if self.cost(&value.ty, to).is_none() {
            let problem =
                type_error(format!("expected a `{to}`, found a `{}`", value.ty), value.span);
            let is_castable = value
                .ty
                .leaves()
                .zip(to.leaves())
                .is_some_and(|(given, wanted)| given == 1 || given >= wanted);
            return Err(if is_castable && !to.has_resources() && !value.ty.has_resources() {
                problem.help(format!("cast it with `({to})`"))
            } else {
                problem
            });
        }
        if let Some(((_, from), (_, shape))) = value.ty.numeric().zip(to.numeric())
            && from.lanes() > shape.lanes()
        {
            self.warn(format!("implicit truncation of a `{}` to a `{to}`", value.ty), value.span);
        }
        let span = value.span;
        self.cast(value, to, span)
    }

    pub(super) fn cast(&mut self, value: Expr, to: &Type, span: Span) -> Outcome<Expr> {
        let value = self.contents(value, to);
        match (&value.ty, to) {
            _ if value.ty == *to => return Ok(value),
            (_, Type::Void) => {
                return Ok(Expr::new(Type::Void, ExprKind::Sequence(vec![value]), span));
            }
            (Type::Struct(derived), Type::Struct(base))
                if let Some(path) = derived.path_to(base) =>
            {
                return Ok(path
                    .into_iter()
                    .fold(value, |whole, index| self.field(whole, index, span)));
            }
            _ => {}
        }
        if let Some(id) = self.conversion_operator(&value.ty, to) {
            let converted = self.call(id, Some(value), Vec::new(), span)?;
            return self.cast(converted, to, span);
        }
        if let Some(((from, given), (scalar, shape))) = value.ty.numeric().zip(to.numeric())
            && let Some(lanes) = lanes_for(given, shape)
        {
            let reshape = |value: Expr, scalar| match given == shape {
                true => value,
                false => fold(Expr::new(
                    Type::Numeric(scalar, shape),
                    ExprKind::Swizzle(Box::new(value), lanes),
                    span,
                )),
            };
            let converted = if given.lanes() > shape.lanes() {
                with_scalar(reshape(value, from), scalar)
            } else {
                reshape(with_scalar(value, scalar), scalar)
            };
            return Ok(if converted.ty == *to {
                converted
            } else {
                fold(Expr::new(to.clone(), ExprKind::Convert(Box::new(converted)), span))
            });
        }
        self.sized(to, span)?;
        if matches!(value.constant(), Some([0]))
            && value.ty.numeric().is_some()
            && to.leaves().is_none_or(|it| it > 16 || to.has_resources())
        {
            return Ok(Expr::new(to.clone(), ExprKind::Zero, span));
        }
        match value.ty.leaves().zip(to.leaves()) {
            Some((given, wanted))
                if given >= wanted || given == 1 && value.ty.numeric().is_some() =>
            {
                self.flat(vec![value], to, span)
            }
            _ => Err(type_error(format!("a `{}` cannot be cast to a `{to}`", value.ty), span)),
        }
    }

    /// What a `ConstantBuffer` holds, unless the buffer itself is `wanted`.
    pub(super) fn contents(&self, value: Expr, wanted: &Type) -> Expr {
        match &value.ty {
            Type::Resource(buffer)
                if matches!(
                    buffer.kind,
                    ResourceKind::Constants | ResourceKind::TextureConstants
                ) && value.ty != *wanted =>
            {
                let (ty, span) = (buffer.element.clone(), value.span);
                Expr::new(ty, ExprKind::Contents(Box::new(value)), span)
            }
            _ => value,
        }
    }

    fn flat(&mut self, parts: Vec<Expr>, to: &Type, span: Span) -> Outcome<Expr> {
        let too_large = |ty: &Type| ty.leaves().is_none_or(|leaves| leaves > MAX_LEAVES);
        if too_large(to) || parts.iter().any(|part| too_large(&part.ty)) {
            return Err(Problem::new(
                Kind::Limit,
                format!("a list or a cast may have {MAX_LEAVES} scalars at most"),
                span,
            ));
        }
        if to.has_resources() || parts.iter().any(|part| part.ty.has_resources()) {
            let (mut given, mut wanted) = (Vec::new(), Vec::new());
            parts.iter().for_each(|part| part.ty.list_leaves(&mut given));
            to.list_leaves(&mut wanted);
            let differ = |(a, b): &(&Type, &Type)| {
                a != b && (a.numeric().is_none() || b.numeric().is_none())
            };
            if let Some((found, expected)) = given.iter().cycle().zip(&wanted).find(differ) {
                return Err(type_error(
                    format!("expected a `{expected}` in this, found a `{found}`"),
                    span,
                ));
            }
        }
        // A literal that is chosen at run time has no type to wait for any more.
        let parts = parts.into_iter().map(|part| match to.innermost().numeric() {
            Some((scalar, _)) if part.ty.numeric().is_some() => with_scalar(part, scalar),
            _ => self.known(part),
        });
        Ok(fold(Expr::new(to.clone(), ExprKind::Flat(parts.collect()), span)))
    }

    /// A value made of the leaves of `parts`, which give an array its length if it has none.
    pub(super) fn construct(&mut self, parts: Vec<Expr>, to: &Type, span: Span) -> Outcome<Expr> {
        self.complete(to, span)?;
        let parts: Vec<Expr> = parts
            .into_iter()
            .map(|part| if to.has_resources() { part } else { self.contents(part, &Type::Void) })
            .collect();
        let counted = |sum: u64, part: &Expr| match part.ty.leaves() {
            Some(leaves) => Ok(sum.saturating_add(leaves)),
            None => Err(type_error(format!("a `{}` cannot be part of a list", part.ty), part.span)),
        };
        let given = parts.iter().try_fold(0, counted)?;
        let to = match to {
            Type::Array(element, Length::Open) if let Some(each @ 1..) = element.leaves() => {
                &Type::Array(
                    element.clone(),
                    Length::Fixed(given.div_ceil(each).clamp(1, MAX_LEAVES + 1) as u32),
                )
            }
            _ => to,
        };
        match to.leaves() {
            Some(wanted) if wanted == given => self.flat(parts, to, span),
            Some(wanted) => Err(type_error(
                format!("a `{to}` is made of {wanted} scalars, and this has {given}"),
                span,
            )),
            None => Err(type_error(format!("a `{to}` cannot be made from a list"), span)),
        }
    }

    /// An expression or a list, as a value of type `to`.
    pub(super) fn expr_as(&mut self, written: &ast::Expr, to: &Type) -> Outcome<Expr> {
        let ast::ExprKind::List(list) = &written.kind else {
            let value = self.expr(written)?;
            let fits = matches!((&value.ty, to), (Type::Array(given, _), Type::Array(wanted, Length::Open)) if given == wanted);
            return if fits && value.ty.leaves().is_some() {
                Ok(value)
            } else {
                self.convert(value, to)
            };
        };
        let (mut parts, mut pending) = (Vec::new(), Vec::from_iter(list.iter().rev()));
        while let Some(part) = pending.pop() {
            match &part.kind {
                ast::ExprKind::List(inner) => pending.extend(inner.iter().rev()),
                _ => parts.push(self.expr(part)?),
            }
        }
        self.construct(parts, to, written.span)
    }

    /// The constant that a `static const` array or struct holds; anything else as it is.
    pub(super) fn known(&self, value: Expr) -> Expr {
        match value.kind {
            ExprKind::Global(id)
                if let global = self.program.global(id)
                    && global.is_const =>
            {
                match &global.kind {
                    GlobalKind::Static(Some(constant)) if constant.constant().is_some() => {
                        Expr { span: value.span, ..constant.clone() }
                    }
                    _ => value,
                }
            }
            _ => value,
        }
    }

    /// Gives a literal the type that it has by itself.
    pub(super) fn settle(&self, value: Expr) -> Expr {
        match value.ty {
            Type::Numeric(scalar, _) if scalar.is_literal() => {
                let scalar = settled(scalar, &[&value]);
                with_scalar(value, scalar)
            }
            _ => value,
        }
    }
}

/// The first of `int`, `uint` and `int64_t` that holds all the literals among `values`; or `float`.
pub(super) fn settled(scalar: Scalar, values: &[&Expr]) -> Scalar {
    fn holds(scalar: Scalar, value: &Expr) -> bool {
        match &value.kind {
            _ if !matches!(value.ty, Type::Numeric(Scalar::LiteralInt, _)) => true,
            ExprKind::Constant(leaves) => leaves.iter().all(|&bits| scalar.normalise(bits) == bits),
            ExprKind::Conditional(parts) => parts[1..].iter().all(|part| holds(scalar, part)),
            _ => true,
        }
    }
    match scalar {
        Scalar::LiteralInt => [Scalar::I32, Scalar::U32]
            .into_iter()
            .find(|&it| values.iter().all(|value| holds(it, value)))
            .unwrap_or(Scalar::I64),
        Scalar::LiteralFloat => Scalar::F32,
        other => other,
    }
}

/// A number with each lane as a `scalar`.
pub(super) fn with_scalar(value: Expr, scalar: Scalar) -> Expr {
    let Some((from, shape)) = value.ty.numeric() else { return value };
    let (ty, span) = (Type::Numeric(scalar, shape), value.span);
    match value.kind {
        _ if value.ty == ty => value,
        // As in `c ? 0.1 : 0.2`, which must not be rounded to a float on its way to a double.
        ExprKind::Conditional(parts) if from.is_literal() => {
            let [condition, yes, no] = *parts;
            Expr::new(
                ty,
                ExprKind::Conditional(Box::new([
                    condition,
                    with_scalar(yes, scalar),
                    with_scalar(no, scalar),
                ])),
                span,
            )
        }
        _ => fold(Expr::new(ty, ExprKind::Convert(Box::new(value)), span)),
    }
}
