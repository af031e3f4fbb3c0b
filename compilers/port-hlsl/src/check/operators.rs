//! Operators and assignments.

use super::conversions::{common_shape, settled, with_scalar};
use super::scopes::Wanted;
use super::state::{Checker, Outcome, Symbol, type_error};
use crate::syntax::ast::{self, Binary, Name, Segment, Span, Unary};
use crate::typed::fold::fold;
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Expr, ExprKind, Primitive};
use crate::typed::types::{Shape, Type};

impl Checker<'_> {
    pub(super) fn unary(&mut self, operator: Unary, value: Expr, span: Span) -> Outcome<Expr> {
        let symbol = ["+", "-", "!", "~"][operator as usize];
        let Some((scalar, _)) = value.ty.numeric() else {
            return self.overloaded_operator(symbol, value, Vec::new(), span);
        };
        let scalar = match (operator, scalar) {
            (Unary::Not, _) => Scalar::Bool,
            (Unary::Invert, _) if scalar.is_float() => {
                return Err(type_error(format!("`~` cannot take a `{}`", value.ty), span));
            }
            (_, Scalar::Bool) => Scalar::I32,
            _ if value.constant().is_some() => scalar,
            _ => settled(scalar, &[&value]),
        };
        let value = with_scalar(value, scalar);
        Ok(fold(Expr::new(value.ty.clone(), ExprKind::Unary(operator, Box::new(value)), span)))
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        left: Expr,
        right: Expr,
        span: Span,
    ) -> Outcome<Expr> {
        let (Some((a, left_shape)), Some((b, right_shape))) =
            (left.ty.numeric(), right.ty.numeric())
        else {
            return self.overloaded_operator(operator.symbol(), left, vec![right], span);
        };
        let misfit = || {
            type_error(
                format!("`{}` cannot take a `{}` and a `{}`", operator.symbol(), left.ty, right.ty),
                span,
            )
        };
        let shape = common_shape(left_shape, right_shape).ok_or_else(|| match operator {
            Binary::Multiply => {
                misfit().help("`*` multiplies lane by lane; the product of matrices is `mul`")
            }
            _ => misfit(),
        })?;
        if (operator.shifts() || operator.is_bitwise()) && (a.is_float() || b.is_float()) {
            return Err(misfit());
        }
        let is_logical = matches!(operator, Binary::And | Binary::Or);
        let scalar = match a.common(b) {
            _ if is_logical => Scalar::Bool,
            _ if operator.shifts()
                && a == Scalar::LiteralInt
                && matches!(b, Scalar::U32 | Scalar::I64 | Scalar::U64) =>
            {
                b
            }
            _ if operator.shifts() && a == Scalar::LiteralInt && b != a => settled(a, &[&left]),
            _ if operator.shifts() => {
                if a == Scalar::Bool {
                    Scalar::I32
                } else {
                    a
                }
            }
            Scalar::Bool if !matches!(operator, Binary::Equal | Binary::NotEqual) => Scalar::I32,
            common => common,
        };
        let is_constant = left.constant().is_some() && right.constant().is_some();
        let ty = Type::Numeric(
            if is_constant { scalar } else { settled(scalar, &[&left, &right]) },
            shape,
        );
        let operands = [self.convert(left, &ty)?, self.convert(right, &ty)?];
        let is_zero = |divisor: &Expr| divisor.constant().is_some_and(|lanes| lanes.contains(&0));
        if matches!(operator, Binary::Divide | Binary::Remainder)
            && scalar.is_integer()
            && is_zero(&operands[1])
        {
            self.warn("this divides by zero", span);
            let ty = Type::Numeric(settled(scalar, &[&operands[0]]), shape);
            return Ok(Expr::new(
                ty,
                ExprKind::Binary(operator, Box::new(operands.map(|it| self.settle(it)))),
                span,
            ));
        }
        if is_logical
            && shape == Shape::Scalar
            && !self.settings.is_legacy
            && (!operands[1].is_idle() || operands[0].constant().is_some())
        {
            let ([left, right], decided) =
                (operands, Expr::number(Type::BOOL, (operator == Binary::Or).into(), span));
            return Ok(if operator == Binary::And {
                choose(left, right, decided, span)
            } else {
                choose(left, decided, right, span)
            });
        }
        let result = if operator.compares() { Type::Numeric(Scalar::Bool, shape) } else { ty };
        Ok(fold(Expr::new(result, ExprKind::Binary(operator, Box::new(operands)), span)))
    }

    /// Calls a method of `first`, or else a free function, that is named for `symbol`.
    pub(super) fn overloaded_operator(
        &mut self,
        symbol: &str,
        first: Expr,
        mut rest: Vec<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        let name = Segment {
            name: Name { text: format!("operator{symbol}").into(), span },
            arguments: None,
        };
        let first = self.contents(first, &Type::Void);
        if let Type::Struct(owner) = &first.ty
            && let Some(Symbol::Functions(overloads)) = self.find_member(owner, &name.name.text)
        {
            return self.call_overloads(&overloads, &name, Some(first), rest, span);
        }
        rest.insert(0, first);
        let mut overloads =
            if let Some(Symbol::Functions(found)) = self.find(&name.name.text, Wanted::Any) {
                found
            } else {
                Vec::new()
            };
        overloads.retain(|&overload| !self.is_member(overload));
        self.add_associated(&mut overloads, &name.name.text, &rest);
        if overloads.is_empty() {
            let types: Vec<String> =
                rest.iter().map(|operand| format!("a `{}`", operand.ty)).collect();
            return Err(type_error(
                format!("`{symbol}` cannot take {}", types.join(" and ")),
                span,
            ));
        }
        self.call_overloads(&overloads, &name, None, rest, span)
    }

    pub(super) fn conditional(
        &mut self,
        [condition, yes, no]: &[ast::Expr; 3],
        span: Span,
    ) -> Outcome<Expr> {
        let (condition, yes, no) = (self.expr(condition)?, self.expr(yes)?, self.expr(no)?);
        let lanes = condition.ty.numeric().map_or(Shape::Scalar, |(_, shape)| shape);
        let misfit = || {
            type_error(
                format!(
                    "a `{}` cannot choose between a `{}` and a `{}`",
                    condition.ty, yes.ty, no.ty
                ),
                span,
            )
        };
        let is_lazy = lanes.lanes() == 1 && !self.settings.is_legacy;
        let ty = match yes.ty.numeric().zip(no.ty.numeric()) {
            _ if yes.ty == no.ty
                && lanes.lanes() == 1
                && (is_lazy || !matches!(yes.ty, Type::Numeric(..))) =>
            {
                yes.ty.clone()
            }
            Some(((a, first), (b, second))) => {
                let shape = common_shape(first, second).and_then(|shape| {
                    if lanes.lanes() == 1 { Some(shape) } else { common_shape(shape, lanes) }
                });
                let is_open = is_lazy
                    || yes.constant().is_some() && no.constant().is_some() && lanes.lanes() == 1;
                Type::Numeric(
                    if is_open { a.common(b) } else { settled(a.common(b), &[&yes, &no]) },
                    shape.ok_or_else(misfit)?,
                )
            }
            None if lanes.lanes() == 1 && self.cost(&no.ty, &yes.ty).is_some() => yes.ty.clone(),
            None if lanes.lanes() == 1 && self.cost(&yes.ty, &no.ty).is_some() => no.ty.clone(),
            None => return Err(misfit()),
        };
        let (yes, no) = (self.convert(yes, &ty)?, self.convert(no, &ty)?);
        if lanes.lanes() > 1 {
            let condition = self.convert(
                condition,
                &Type::Numeric(Scalar::Bool, ty.numeric().map_or(lanes, |(_, shape)| shape)),
            )?;
            return Ok(fold(Expr::primitive(
                ty,
                Primitive::Select,
                vec![condition, yes, no],
                span,
            )));
        }
        let condition = self.convert(condition, &Type::BOOL)?;
        if is_lazy || ty == Type::Void || ty.has_resources() || yes.is_idle() && no.is_idle() {
            return Ok(choose(condition, yes, no, span));
        }
        self.bind(condition, false, |this, condition| {
            this.bind(yes, false, |this, yes| {
                this.bind(no, false, |_, no| Ok(choose(condition, yes, no, span)))
            })
        })
    }

    pub(super) fn assignment(
        &mut self,
        operator: Option<Binary>,
        place: &ast::Expr,
        value: &ast::Expr,
        span: Span,
    ) -> Outcome<Expr> {
        let place = Expr { span, ..self.expr(place)? };
        let Some(operator) = operator else {
            self.write_to(&place)?;
            let value = self.expr_as(value, &place.ty)?;
            return Ok(place.assign(value));
        };
        let value = self.expr(value)?;
        if matches!(place.ty, Type::Struct(_)) {
            return self.overloaded_operator(
                &format!("{}=", operator.symbol()),
                place,
                vec![value],
                span,
            );
        }
        self.write_to(&place)?;
        // As in DXC, the right side comes first. A literal that is chosen at run time takes the place's type.
        let value = match (value.ty.numeric(), place.ty.numeric()) {
            (Some((a, _)), Some((b, _))) if a.is_literal() && value.constant().is_none() => {
                with_scalar(value, a.common(b))
            }
            _ => value,
        };
        self.bind(value, false, |this, value| {
            this.bind(place, true, |this, place| {
                this.update(operator, place.clone(), place, value, span)
            })
        })
    }

    /// Stores `old operator value` in `place`.
    fn update(
        &mut self,
        operator: Binary,
        place: Expr,
        old: Expr,
        value: Expr,
        span: Span,
    ) -> Outcome<Expr> {
        let new = self.binary(operator, old, value, span)?;
        let new = if let Type::Enum(_) = place.ty {
            self.cast(new, &place.ty, span)?
        } else {
            self.convert(new, &place.ty)?
        };
        Ok(place.assign(new))
    }

    pub(super) fn step(
        &mut self,
        operator: Binary,
        is_prefix: bool,
        target: &ast::Expr,
        span: Span,
    ) -> Outcome<Expr> {
        let (place, one) =
            (self.expr(target)?, Expr::number(Type::scalar(Scalar::LiteralInt), 1, span));
        if matches!(place.ty, Type::Struct(_)) {
            return self.overloaded_operator(
                &operator.symbol().repeat(2),
                place,
                Vec::from_iter((!is_prefix).then_some(one)),
                span,
            );
        }
        self.write_to(&place)?;
        self.bind(place, true, |this, place| match is_prefix {
            true => this.update(operator, place.clone(), place, one, span),
            false => this.bind(place.clone(), false, |this, old| {
                Ok(Expr::sequence(
                    vec![this.update(operator, place, old.clone(), one, span)?, old],
                    span,
                ))
            }),
        })
    }
}

/// Evaluates only the side that `condition` picks.
fn choose(condition: Expr, yes: Expr, no: Expr, span: Span) -> Expr {
    match condition.constant() {
        Some(lanes) => {
            let chosen = if lanes[0] == 1 { yes } else { no };
            // Unlike what it picks, it is no place.
            if chosen.constant().is_some()
                || chosen.ty.numeric().is_some_and(|it| it.0.is_literal())
            {
                chosen
            } else {
                Expr::sequence(vec![chosen], span)
            }
        }
        None => {
            Expr::new(yes.ty.clone(), ExprKind::Conditional(Box::new([condition, yes, no])), span)
        }
    }
}
