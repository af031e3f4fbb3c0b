//! The methods of buffers.

use super::calls::listed;
use super::scopes::suggest;
use super::state::{Argument, Checker, Outcome, type_error};
use crate::problem::Problem;
use crate::syntax::ast::{self, Binary, Name, Segment, Span};
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Expr, ExprKind, Primitive};
use crate::typed::types::{Resource, ResourceKind, Type};
use port_model::Kind;
use port_spirv::spec::Op;

const MAX_RAW_LEAVES: u64 = 65_536;

/// The error for a method that `object` does not have, or not for these arguments.
pub(super) fn no_method<'a>(
    object: &Type,
    name: &Name,
    arguments: &[Expr],
    known: impl Iterator<Item = &'a str> + Clone,
) -> Problem {
    if known.clone().any(|method| *method == *name.text) {
        return type_error(
            format!("`{}` of a `{object}` cannot take {}", name.text, listed(arguments)),
            name.span,
        );
    }
    suggest(
        Problem::new(Kind::Name, format!("a `{object}` has no method `{}`", name.text), name.span),
        &name.text,
        known,
    )
}

impl Checker<'_> {
    pub(super) fn call_method(
        &mut self,
        object: Expr,
        resource: &Resource,
        name: &Segment,
        written: &[ast::Expr],
        span: Span,
    ) -> Outcome<Expr> {
        let arguments = self.arguments(written)?;
        match resource.kind {
            ResourceKind::Image(image) => {
                self.texture_method(object, (resource, image), &name.name, arguments, span)
            }
            ResourceKind::Structured => {
                self.structured_method(object, resource, &name.name, arguments, span)
            }
            ResourceKind::Bytes => self.raw_method(object, resource, name, arguments, span),
            _ => Err(no_method(&object.ty, &name.name, &arguments, [].into_iter())),
        }
    }

    fn structured_method(
        &mut self,
        buffer: Expr,
        resource: &Resource,
        name: &Name,
        mut arguments: Vec<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        let element = |buffer: Expr, index: Expr| {
            Expr::new(
                resource.element.clone(),
                ExprKind::Index(Box::new(buffer), Box::new(index)),
                span,
            )
        };
        // The index that is taken: the counter before it goes up, or after it goes down.
        let count = |buffer: Expr, step: i32| {
            let (counter, amount) = (
                Expr::new(Type::UINT, ExprKind::Counter(Box::new(buffer)), span),
                Expr::uint(step.cast_unsigned()),
            );
            let old = Expr::primitive(
                Type::UINT,
                Primitive::Atomic(Op::AtomicIAdd),
                vec![counter, amount.clone()],
                span,
            );
            if step > 0 {
                old
            } else {
                Expr::new(Type::UINT, ExprKind::Binary(Binary::Add, Box::new([old, amount])), span)
            }
        };
        self.frame.body.has_effects |= !matches!(&*name.text, "Load" | "GetDimensions");
        match (&*name.text, arguments.len(), resource.is_writable) {
            ("IncrementCounter", 0, true) => Ok(count(buffer, 1)),
            ("DecrementCounter", 0, true) => Ok(count(buffer, -1)),
            ("Consume", 0, true) => {
                self.bind(buffer, true, |_, buffer| Ok(element(buffer.clone(), count(buffer, -1))))
            }
            ("Append", 1, true) => {
                let value = self.convert(arguments.remove(0), &resource.element)?;
                let appended = self.bind(buffer, true, |_, buffer| {
                    Ok(element(buffer.clone(), count(buffer, 1)).assign(value))
                })?;
                self.cast(appended, &Type::Void, span)
            }
            ("Load", 1, _) => {
                let index = self.convert(arguments.remove(0), &Type::UINT)?;
                Ok(Expr::new(
                    resource.element.clone(),
                    ExprKind::Fixed(Box::new(element(buffer, index))),
                    span,
                ))
            }
            ("GetDimensions", 2, _) => {
                let stride = Expr::uint(
                    self.settings.storage.stride(&resource.element, resource.order) as u32,
                );
                let both = vec![
                    Expr::primitive(Type::UINT, Primitive::Length, vec![buffer], span),
                    stride,
                ];
                self.store_all(
                    Expr::new(Type::vector(Scalar::U32, 2), ExprKind::Flat(both), span),
                    arguments,
                    span,
                )
            }
            _ => {
                let known = [
                    "Load",
                    "GetDimensions",
                    "IncrementCounter",
                    "DecrementCounter",
                    "Append",
                    "Consume",
                ];
                Err(no_method(
                    &buffer.ty,
                    name,
                    &arguments,
                    known.into_iter().take(if resource.is_writable { 6 } else { 2 }),
                ))
            }
        }
    }

    fn raw_method(
        &mut self,
        buffer: Expr,
        resource: &Resource,
        method: &Segment,
        mut arguments: Vec<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        let name = &method.name;
        let stem = name.text.trim_end_matches(['2', '3', '4']);
        let lanes = name.text[stem.len()..].parse().ok().filter(|lanes| (2..=4).contains(lanes));
        let chosen = match method
            .arguments
            .as_deref()
            .map(|all| all.iter().map(|it| self.argument(it)).collect::<Outcome<Vec<_>>>())
            .transpose()?
            .as_deref()
        {
            None => lanes.map(|lanes| Type::vector(Scalar::U32, lanes)),
            Some([Argument::Type(ty)]) if lanes.is_none() => Some(ty.clone()),
            _ => return Err(type_error(format!("`{}` takes one type", name.text), name.span)),
        };
        match (stem, arguments.len(), resource.is_writable) {
            ("Load", 1, _) => {
                let (ty, address) =
                    (chosen.unwrap_or(Type::UINT), self.convert(arguments.remove(0), &Type::UINT)?);
                self.check_raw(&ty, span).map(|()| {
                    Expr::primitive(ty, Primitive::LoadBytes, vec![buffer, address], span)
                })
            }
            ("Store", 2, true) => {
                let value = self.contents(arguments.remove(1), &Type::Void);
                if lanes.is_some()
                    && value.ty.numeric().is_some_and(|(scalar, _)| scalar.is_float())
                {
                    self.warn(
                        "this converts floats to integers; `asuint` keeps their bits",
                        value.span,
                    );
                }
                let value = if let Some(ty) = chosen {
                    self.convert(value, &ty)?
                } else {
                    self.settle(value)
                };
                let address = self.convert(arguments.remove(0), &Type::UINT)?;
                self.frame.body.has_effects = true;
                self.check_raw(&value.ty, span).map(|()| {
                    Expr::primitive(
                        Type::Void,
                        Primitive::StoreBytes,
                        vec![buffer, address, value],
                        span,
                    )
                })
            }
            ("GetDimensions", 1, _) => {
                let words = Expr::primitive(Type::UINT, Primitive::Length, vec![buffer], span);
                let bytes = self.binary(Binary::Multiply, words, Expr::uint(4), span)?;
                self.store_all(bytes, arguments, span)
            }
            (_, 2.., true) if let Some(operation) = name.text.strip_prefix("Interlocked") => {
                self.raw_atomic(buffer, operation, arguments, span)
            }
            _ => {
                let known = [
                    "Load",
                    "Load2",
                    "Load3",
                    "Load4",
                    "GetDimensions",
                    "Store",
                    "Store2",
                    "Store3",
                    "Store4",
                    "InterlockedAdd",
                ];
                Err(no_method(
                    &buffer.ty,
                    name,
                    &arguments,
                    known.into_iter().take(if resource.is_writable { 10 } else { 5 }),
                ))
            }
        }
    }

    fn check_raw(&mut self, ty: &Type, span: Span) -> Outcome<()> {
        self.sized(ty, span)?;
        match ty.leaves() {
            Some(..=MAX_RAW_LEAVES) if !ty.has_resources() => Ok(()),
            _ => Err(type_error(
                format!("a `{ty}` holds a resource, or more than {MAX_RAW_LEAVES} scalars"),
                span,
            )),
        }
    }

    fn raw_atomic(
        &mut self,
        buffer: Expr,
        operation: &str,
        mut arguments: Vec<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        let (operation, width) =
            operation.strip_suffix("64").map_or((operation, 32), |it| (it, 64));
        let address = self.convert(arguments.remove(0), &Type::UINT)?;
        let index = self.binary(Binary::ShiftRight, address, Expr::uint(2), span)?;
        let word = Expr::new(Type::UINT, ExprKind::Index(Box::new(buffer), Box::new(index)), span);
        let Some((operation, _)) = operation.split_once("Float") else {
            // The value says whether the word is compared with a sign.
            let value = &arguments[0];
            let is_signed = value.ty.numeric().is_some_and(|(it, _)| {
                it.is_signed()
                    && (!it.is_literal()
                        || value.constant().is_some_and(|bits| bits[0].cast_signed() < 0))
            });
            let ty = Type::scalar(Scalar::integer(width, is_signed));
            return self.atomic(operation, Expr { ty, ..word }, arguments, span);
        };
        let bitcast =
            |ty, value| Expr::primitive(ty, Primitive::Op(Op::Bitcast), vec![value], span);
        let original = (operation.ends_with("Exchange") && arguments.len() > 1)
            .then(|| arguments.pop())
            .flatten();
        let mut operands = Vec::new();
        for value in arguments {
            operands.push(bitcast(Type::UINT, self.convert(value, &Type::FLOAT)?));
        }
        let Some(original) = original else { return self.atomic(operation, word, operands, span) };
        let bits = Expr::new(
            Type::UINT,
            ExprKind::Local(self.add_local(&Default::default(), &Type::UINT, false)),
            span,
        );
        operands.push(bits.clone());
        let steps = vec![
            self.atomic(operation, word, operands, span)?,
            self.store_all(bitcast(Type::FLOAT, bits), vec![original], span)?,
        ];
        Ok(Expr::sequence(steps, span))
    }
}
