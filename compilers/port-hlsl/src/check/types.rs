//! What the name of a type means.

use super::scopes::Wanted;
use super::state::{Checker, Declared, Outcome, Symbol, type_error};
use crate::problem::Problem;
use crate::syntax::ast::{self, Base, Dimensions, Qualifier, Span, TypeName};
use crate::text::token::spell;
use crate::typed::estimate::{by_default, estimate};
use crate::typed::program::GlobalKind;
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Expr, ExprKind};
use crate::typed::types::{Length, Type};
use port_model::Kind;
use port_spirv::ir::Order;
use std::rc::Rc;

/// Those of `port-spirv`, less what a buffer and a pointer add.
const MAX_TYPE_SIZE: (u64, u32) = (16_384, 48);

impl Checker<'_> {
    pub(super) fn type_named(&mut self, name: &TypeName) -> Outcome<Declared> {
        let mut declared = match &name.base {
            Base::Path(path)
                if name.qualifiers.has(Qualifier::Struct)
                    && path.word().is_some_and(|word| self.find(word, Wanted::Type).is_none()) =>
            {
                let name = &path.last.name;
                self.in_scope(self.namespace(), |this| {
                    let declared = Declared::from(Type::Struct(this.add_struct(&name.text)));
                    this.declare(name, Symbol::Type(declared.clone())).map(|()| declared)
                })?
            }
            Base::Path(path) => {
                match self.deeper(name.span, |this| this.resolve(path, Wanted::Type, "type"))? {
                    Symbol::Type(declared) => declared,
                    Symbol::Template(_) => {
                        return Err(type_error(
                            format!("`{}` needs template arguments", path.last.name.text),
                            path.span,
                        ));
                    }
                    _ => {
                        return Err(type_error(
                            format!("`{}` is no type", path.last.name.text),
                            path.span,
                        ));
                    }
                }
            }
            Base::Struct(definition) => self.declare_struct(definition)?.into(),
            Base::Enum(definition) => self.declare_enum(definition)?.into(),
        };
        let has = |qualifier| name.qualifiers.has(qualifier);
        if has(Qualifier::Unsigned) {
            declared.ty = match declared.ty {
                Type::Numeric(Scalar::MinI16, shape) => Type::Numeric(Scalar::MinU16, shape),
                Type::Numeric(scalar, shape) if scalar.is_integer() => {
                    Type::Numeric(Scalar::integer(scalar.width(), false), shape)
                }
                other => {
                    return Err(type_error(format!("a `{other}` cannot be unsigned"), name.span));
                }
            };
        }
        declared.is_const |= has(Qualifier::Const);
        let orders =
            [(Qualifier::RowMajor, Order::RowMajor), (Qualifier::ColumnMajor, Order::ColumnMajor)];
        declared.order = orders
            .into_iter()
            .find(|&(qualifier, _)| has(qualifier))
            .map(|(_, order)| order)
            .or(declared.order);
        declared.ty = self.with_dimensions(declared.ty, &name.dimensions, name.span)?;
        Ok(declared)
    }

    pub(super) fn with_dimensions(
        &mut self,
        mut ty: Type,
        dimensions: &Dimensions,
        span: Span,
    ) -> Outcome<Type> {
        for dimension in dimensions.iter().rev() {
            if matches!(ty, Type::Void | Type::Array(_, Length::Open)) {
                return Err(type_error(format!("an array cannot hold a `{ty}`"), span));
            }
            let length =
                dimension.as_ref().map_or(Ok(Length::Open), |length| self.length(length))?;
            ty = Type::Array(Rc::new(ty), length);
            self.check_size(ty.size(), span)?;
        }
        Ok(ty)
    }

    pub(super) fn check_size(&self, (count, depth): (u64, u32), span: Span) -> Outcome<()> {
        let (members, levels) = MAX_TYPE_SIZE;
        let message =
            || format!("this type is over the limit of {levels} levels or {members} members");
        if count > members || depth > levels {
            Err(Problem::new(Kind::Limit, message(), span))
        } else {
            Ok(())
        }
    }

    fn length(&mut self, written: &ast::Expr) -> Outcome<Length> {
        let (length, span) = (self.in_frame(None, |this| this.expr(written)).0?, written.span);
        if length.constant().is_none()
            && length.ty.numeric().is_some_and(|(scalar, _)| scalar.is_integer())
            && self.is_special(&length)
        {
            by_default(&self.program, &length).map(|it| self.count(it, span)).transpose()?;
            let tokens = self
                .source
                .tokens
                .get(span.first as usize..=span.last as usize)
                .unwrap_or_default();
            let text = self.qualified(&spell(tokens));
            if !self.lengths.contains_key(&text) {
                let (id, _) = self.add_global(
                    spell(tokens),
                    span,
                    &length.ty.clone(),
                    true,
                    GlobalKind::Derived(length),
                );
                self.lengths.insert(text.clone(), id.0);
            }
            return Ok(Length::Special(self.lengths[&text]));
        }
        self.count(length, span).map(Length::Fixed)
    }

    fn count(&self, length: Expr, span: Span) -> Outcome<u32> {
        match self.integer(length)? {
            count @ 1..=0x7fff_ffff => Ok(count as u32),
            count => Err(type_error(format!("an array cannot have {count} elements"), span)),
        }
    }

    /// Whether a driver can work out `expr` from the specialisation constants, before the shader runs.
    pub(super) fn is_special(&self, expr: &Expr) -> bool {
        let is_plain = matches!(expr.ty.numeric(), Some((scalar, shape)) if !scalar.is_float() && scalar.width() == 32 && shape.lanes() == 1);
        is_plain
            && match &expr.kind {
                ExprKind::Constant(_) => true,
                ExprKind::Global(id) => matches!(
                    self.program.global(*id).kind,
                    GlobalKind::Special(..) | GlobalKind::Derived(_)
                ),
                ExprKind::Convert(value) | ExprKind::Unary(_, value) => self.is_special(value),
                ExprKind::Binary(_, operands) => operands.iter().all(|it| self.is_special(it)),
                ExprKind::Conditional(operands) => operands.iter().all(|it| self.is_special(it)),
                _ => false,
            }
    }

    /// The value of a constant scalar that is no float.
    pub(super) fn integer(&self, expr: Expr) -> Outcome<i128> {
        let expr = estimate(&self.program, expr);
        match (expr.constant(), expr.ty.numeric()) {
            (Some(&[bits]), Some((scalar, _))) if scalar.is_signed() => {
                Ok(bits.cast_signed().into())
            }
            (Some(&[bits]), Some((scalar, _))) if !scalar.is_float() => Ok(bits.into()),
            (Some(_), _) => {
                Err(type_error(format!("expected an integer, found a `{}`", expr.ty), expr.span))
            }
            _ => Err(type_error("this must be a constant", expr.span)),
        }
    }

    pub(super) fn constant_integer(&mut self, written: &ast::Expr) -> Outcome<i128> {
        let value = self.in_frame(None, |this| this.expr(written)).0?;
        self.integer(value)
    }

    pub(super) fn constant_u32(&mut self, written: &ast::Expr) -> Outcome<u32> {
        let value = self.constant_integer(written)?;
        u32::try_from(value)
            .map_err(|_| type_error(format!("{value} is out of range here"), written.span))
    }

    /// Checks that there can be values of `ty`.
    pub(super) fn complete(&mut self, ty: &Type, span: Span) -> Outcome<()> {
        match ty.innermost() {
            Type::Void => Err(type_error("there is no value of type `void`", span)),
            Type::Struct(definition) => {
                self.instantiate_members(definition)?;
                let undefined =
                    || type_error(format!("`{}` is not defined yet", definition.name), span);
                definition
                    .body
                    .get()
                    .ok_or_else(undefined)
                    .and_then(|_| self.check_size(ty.size(), span))
            }
            _ => Ok(()),
        }
    }

    /// Like [`sized`](Self::sized), for a parameter.
    pub(super) fn passable(&mut self, ty: &Type, span: Span) -> Outcome<()> {
        if ty.table().is_some() { Ok(()) } else { self.sized(ty, span) }
    }

    /// Like [`complete`](Self::complete), for what must also have all of its lengths.
    pub(super) fn sized(&mut self, ty: &Type, span: Span) -> Outcome<()> {
        match ty {
            Type::Array(_, Length::Open) => Err(type_error("this array needs a length", span)),
            _ => self.complete(ty, span),
        }
    }
}
