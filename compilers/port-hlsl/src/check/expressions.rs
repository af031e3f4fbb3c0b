//! Names, literals, members and elements.

use super::conversions::with_scalar;
use super::scopes::Wanted;
use super::state::{Checker, Outcome, Symbol, misuse, type_error};
use crate::problem::Problem;
use crate::syntax::ast::{self, ExprKind as Written, Path, Span};
use crate::typed::fold::fold;
use crate::typed::layout::Rule;
use crate::typed::program::GlobalKind;
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Access, Expr, ExprKind, LocalId};
use crate::typed::types::{Length, ResourceKind, Shape, Struct, Type};
use port_model::Kind;
use port_spirv::ir::Order;
use std::rc::Rc;

impl Checker<'_> {
    pub(super) fn expr(&mut self, written: &ast::Expr) -> Outcome<Expr> {
        let span = written.span;
        self.deeper(span, |this| match &written.kind {
            Written::Number(text) => this.number(text, span),
            Written::Path(path) => this.path(path),
            Written::Member(whole, member) => {
                let whole = this.expr(whole)?;
                this.member_of(whole, member, span)
            }
            Written::Index(whole, index) => this.index(whole, index, span),
            Written::Call(callee, arguments) => this.call_written(callee, arguments, span),
            Written::Binary(operator, left, right) => {
                let (left, right) = (this.expr(left)?, this.expr(right)?);
                this.binary(*operator, left, right, span)
            }
            Written::Assign(operator, place, value) => {
                this.assignment(*operator, place, value, span)
            }
            _ => this.rarer_expr(written),
        })
    }

    /// Apart from [`expr`](Self::expr), so that long chains of operators take little stack.
    fn rarer_expr(&mut self, written: &ast::Expr) -> Outcome<Expr> {
        let span = written.span;
        match &written.kind {
            Written::Cast(ty, value) => {
                let ty = self.type_named(ty)?.ty;
                if let Written::List(_) = value.kind {
                    return self.expr_as(value, &ty);
                }
                let value = self.expr(value)?;
                self.cast(value, &ty, span)
            }
            Written::SizeOf(argument) => {
                let ty =
                    self.type_or_value(argument)?.unwrap_or_else(|value| self.settle(value).ty);
                self.sized(&ty, span)?;
                let size = u32::try_from(Rule::Scalar.extent(&ty, Order::RowMajor).size)
                    .ok()
                    .filter(|_| !ty.has_resources() && ty.leaves().is_some());
                Ok(Expr::number(
                    Type::UINT,
                    size.ok_or_else(|| type_error(format!("a `{ty}` has no size"), span))?.into(),
                    span,
                ))
            }
            Written::Unary(operator, value) => {
                let value = self.expr(value)?;
                self.unary(*operator, value, span)
            }
            Written::Step { operator, is_prefix, target } => {
                self.step(*operator, *is_prefix, target, span)
            }
            Written::Conditional(parts) => self.conditional(parts, span),
            Written::Comma(first, second) => Ok(Expr::sequence(
                vec![self.expr(first)?, self.expr(second).map(|it| self.settle(it))?],
                span,
            )),
            Written::Text(text) if let [b'\'', letter, b'\''] = text.as_bytes() => {
                Ok(Expr::number(Type::INT, (*letter).into(), span))
            }
            Written::Text(_) => {
                Err(type_error("a string can only be the format of `printf`", span))
            }
            _ => Err(type_error("a list in braces can only initialise a variable", span)),
        }
    }

    fn number(&self, text: &str, span: Span) -> Outcome<Expr> {
        let lower = text.to_ascii_lowercase();
        let is_float = !lower.starts_with("0x") && lower.contains(['.', 'e', 'f', 'h']);
        let parsed = if is_float { self.float(&lower) } else { integer(&lower) };
        let (scalar, bits) = parsed.ok_or_else(|| {
            Problem::new(Kind::Syntax, format!("`{text}` is no number, or is too large"), span)
        })?;
        Ok(Expr::number(Type::scalar(scalar), scalar.normalise(bits), span))
    }

    fn float(&self, text: &str) -> Option<(Scalar, u64)> {
        let (text, infinity) = text
            .split_once("#inf")
            .map_or((text, None), |(_, suffix)| (suffix, Some(f64::INFINITY)));
        let digits = text.trim_end_matches(['f', 'h', 'l']);
        let scalar = match &text[digits.len()..] {
            "" if !self.settings.rounds_literals => Scalar::LiteralFloat,
            "" | "f" => Scalar::F32,
            "h" if self.settings.narrows_half => Scalar::F16,
            "h" => Scalar::Half,
            "l" | "lf" => Scalar::F64,
            _ => return None,
        };
        let exact = || {
            if scalar == Scalar::F32 {
                digits.parse::<f32>().ok().map(f64::from)
            } else {
                digits.parse().ok()
            }
        };
        Some((scalar, infinity.or_else(exact)?.to_bits()))
    }

    fn path(&mut self, path: &Path) -> Outcome<Expr> {
        match path.word() {
            Some(word @ ("true" | "false")) => {
                Ok(Expr::number(Type::BOOL, (word == "true").into(), path.span))
            }
            Some("this") => self.this(path.span),
            _ => {
                let symbol = self.resolve(path, Wanted::Any, "variable")?;
                self.value_of(symbol, path, None)
            }
        }
    }

    pub(super) fn this(&self, span: Span) -> Outcome<Expr> {
        match self.frame.function.map(|id| self.program.function(id)) {
            Some(function) if function.is_method => {
                Ok(Expr::new(function.parameters[0].0.clone(), ExprKind::Local(LocalId(0)), span))
            }
            _ => Err(misuse("this needs an object, and is in no method that has one", span)),
        }
    }

    /// What `path` gives, which means `symbol`, and may be a member of `object`.
    pub(super) fn value_of(
        &mut self,
        symbol: Symbol,
        path: &Path,
        object: Option<Expr>,
    ) -> Outcome<Expr> {
        let span = path.span;
        match symbol {
            Symbol::Local(frame, id) if frame == self.frame.number => {
                Ok(Expr::new(self.frame.body.locals[id.0].ty.clone(), ExprKind::Local(id), span))
            }
            Symbol::Local(_, _) => {
                Err(type_error(format!("`{}` is no constant", path.last.name.text), span))
            }
            Symbol::Value(value) => {
                self.note_use(&value, span);
                let value = Expr { span, ..value };
                Ok(if value.ty.numeric().is_some() { self.known(value) } else { value })
            }
            Symbol::Field(owner, index) => {
                let object = object.map_or_else(|| self.this(span), Ok)?;
                let object = self.as_base(object, &owner)?;
                Ok(self.field(object, index, span))
            }
            Symbol::Faulty => Err(Problem::REPORTED),
            Symbol::Functions(_) => Err(type_error(
                format!("`{}` is a function, and must be called", path.last.name.text),
                span,
            )),
            _ => Err(type_error(format!("`{}` is no value", path.last.name.text), span)),
        }
    }

    fn note_use(&mut self, value: &Expr, span: Span) {
        match &value.kind {
            ExprKind::Global(id) => {
                let id = if let GlobalKind::Member(block, _) = self.program.global(*id).kind {
                    block
                } else {
                    *id
                };
                let first = &mut self.program.globals[id.0].first_use;
                *first = span.first.min(*first);
            }
            ExprKind::Flat(parts) => parts.iter().for_each(|part| self.note_use(part, span)),
            _ => {}
        }
    }

    /// The part of `object` that is a `base`.
    pub(super) fn as_base(&mut self, object: Expr, base: &Rc<Struct>) -> Outcome<Expr> {
        let (path, span) = (
            if let Type::Struct(derived) = &object.ty { derived.path_to(base) } else { None },
            object.span,
        );
        let path = path.filter(|_| base.body.get().is_some());
        let path = path.ok_or_else(|| {
            type_error(format!("this needs a `{}`, not a `{}`", base.name, object.ty), span)
        })?;
        Ok(path.into_iter().fold(object, |whole, index| self.field(whole, index, span)))
    }

    pub(super) fn field(&self, whole: Expr, index: usize, span: Span) -> Expr {
        let ty = if let Type::Struct(definition) = &whole.ty {
            definition.fields()[index].ty.clone()
        } else {
            Type::Void
        };
        self.part(whole, ty, span, Some(index), |whole| ExprKind::Field(whole, index))
    }

    /// A field or an element, which is the one at `position` if that is known.
    fn part(
        &self,
        whole: Expr,
        ty: Type,
        span: Span,
        position: Option<usize>,
        pick: impl FnOnce(Box<Expr>) -> ExprKind,
    ) -> Expr {
        let whole = if position.is_some() { self.known(whole) } else { whole };
        match (&whole.kind, position) {
            // A global struct of resources.
            (ExprKind::Flat(parts), Some(at))
                if whole.ty.has_resources()
                    && is_alias(&whole)
                    && parts.get(at).is_some_and(|it| it.ty == ty) =>
            {
                Expr { span, ..parts[at].clone() }
            }
            _ => fold(Expr::new(ty, pick(Box::new(whole)), span)),
        }
    }

    /// The member that `path` names in a value of a struct.
    pub(super) fn member_symbol(&mut self, owner: &Rc<Struct>, path: &Path) -> Outcome<Symbol> {
        self.instantiate_members(owner)?;
        let scope = match path.qualifiers.is_empty() {
            true => owner.scope,
            false => self
                .in_scope(owner.scope, |this| this.scope_of(path))
                .or_else(|_| self.scope_of(path))?
                .unwrap_or(owner.scope),
        };
        self.find_in(scope, &path.last.name.text, Wanted::Any)
            .ok_or_else(|| self.unknown(Some(scope), &path.last.name, "member"))
    }

    fn member_of(&mut self, whole: Expr, path: &Path, span: Span) -> Outcome<Expr> {
        let (whole, name) = (self.contents(whole, &Type::Void), &path.last.name);
        match whole.ty.clone() {
            Type::Struct(owner) => {
                let symbol = self.member_symbol(&owner, path)?;
                Ok(Expr { span, ..self.value_of(symbol, path, Some(whole))? })
            }
            Type::Array(_, Length::Fixed(length)) if &*name.text == "Length" => {
                Ok(Expr::number(Type::UINT, length.into(), span))
            }
            ty => match ty
                .numeric()
                .and_then(|(scalar, shape)| Some((scalar, swizzle(&name.text, shape)?)))
            {
                Some((_, lanes)) => Ok(self.swizzle(whole, lanes, span)),
                None => Err(Problem::new(
                    Kind::Name,
                    format!("a `{ty}` has no member `{}`", name.text),
                    name.span,
                )),
            },
        }
    }

    pub(super) fn swizzle(&self, whole: Expr, lanes: Vec<u8>, span: Span) -> Expr {
        let whole = if whole.constant().is_some() { whole } else { self.settle(whole) };
        let ty = Type::Numeric(
            whole.ty.numeric().map_or(Scalar::F32, |(scalar, _)| scalar),
            Shape::of_lanes(lanes.len()),
        );
        fold(Expr::new(ty, ExprKind::Swizzle(Box::new(whole), lanes), span))
    }

    fn index(&mut self, whole: &ast::Expr, index: &ast::Expr, span: Span) -> Outcome<Expr> {
        if let Some(texel) = self.texel_of_part(whole, index, span)? {
            return Ok(texel);
        }
        let (whole, index) = (self.expr(whole)?, self.expr(index)?);
        let (ty, length) = match &whole.ty {
            Type::Struct(_) => return self.overloaded_operator("[]", whole, vec![index], span),
            Type::Array(element, length) => (
                (**element).clone(),
                if let Length::Fixed(length) = length { Some(*length) } else { None },
            ),
            &Type::Numeric(scalar, Shape::Vector(lanes)) => {
                (Type::scalar(scalar), Some(lanes.into()))
            }
            &Type::Numeric(scalar, Shape::Matrix(rows, columns)) => {
                (Type::Numeric(scalar, Shape::Vector(columns)), Some(rows.into()))
            }
            Type::Resource(buffer) if buffer.kind == ResourceKind::Structured => {
                (buffer.element.clone(), None)
            }
            Type::Resource(texture) if matches!(texture.kind, ResourceKind::Image(_)) => {
                return self.texel(whole, index, None, span);
            }
            other => return Err(type_error(format!("a `{other}` cannot be indexed"), whole.span)),
        };
        let index = match index.ty.numeric() {
            Some((scalar, Shape::Scalar)) if scalar.is_integer() && scalar.width() == 32 => {
                with_scalar(index, scalar.stored())
            }
            _ => self.convert(index, &Type::UINT)?,
        };
        let position = index.constant().and_then(|_| self.integer(index.clone()).ok());
        if let Some((position, length)) = position
            .zip(length)
            .filter(|&(position, length)| !(0..length.into()).contains(&position))
        {
            let message = format!("index {position} is out of bounds for a length of {length}");
            // In a template, it may stand in a branch that the arguments rule out.
            if self.context.instance.is_none() {
                return Err(type_error(message, index.span));
            }
            self.warn(message, index.span);
            let hidden = Expr::sequence(vec![index], span);
            return Ok(Expr::new(ty, ExprKind::Index(Box::new(whole), Box::new(hidden)), span));
        }
        let whole = if position.is_some() { whole } else { self.settle(whole) };
        let ty = if let (Type::Numeric(_, shape), Type::Numeric(scalar, _)) = (&ty, &whole.ty) {
            Type::Numeric(*scalar, *shape)
        } else {
            ty
        };
        Ok(self.part(whole, ty, span, position.map(|at| at as usize), |whole| {
            ExprKind::Index(whole, Box::new(index))
        }))
    }

    /// Why `place` cannot be written, if it cannot.
    pub(super) fn why_fixed(&self, place: &Expr) -> Option<String> {
        match &place.kind {
            ExprKind::Local(id) => Some(&self.frame.body.locals[id.0])
                .filter(|it| it.is_const)
                .map(|it| format!("`{}` is `const`", it.name)),
            ExprKind::Global(id) => {
                Some(self.program.global(*id)).filter(|it| it.is_const).map(|global| {
                    match global.kind {
                        GlobalKind::Member(..) => format!(
                            "`{}` is a uniform; a global is one unless it is `static`",
                            global.name
                        ),
                        _ => format!("`{}` is constant", global.name),
                    }
                })
            }
            ExprKind::Index(whole, _) if let Type::Resource(buffer) = &whole.ty => {
                (!buffer.is_writable).then(|| format!("a `{}` is read-only", whole.ty))
            }
            ExprKind::Texel(Access::Element, operands)
                if let [(_, Expr { ty: ty @ Type::Resource(texture), .. }), ..] = &operands[..] =>
            {
                (!texture.is_writable).then(|| format!("a `{ty}` is read-only"))
            }
            ExprKind::Swizzle(_, lanes)
                if (1..lanes.len()).any(|at| lanes[..at].contains(&lanes[at])) =>
            {
                Some("it has one lane twice".into())
            }
            // An assignment gives its place.
            ExprKind::Assign { .. } => None,
            ExprKind::Bind { parts, .. }
                if matches!(parts[1].kind, ExprKind::Assign { .. } | ExprKind::Bind { .. }) =>
            {
                self.why_fixed(&parts[1])
            }
            ExprKind::Contents(_) => Some("a constant buffer is read-only".into()),
            _ => place.whole().map_or(Some("it is a value, not a variable".into()), |whole| {
                self.why_fixed(whole)
            }),
        }
    }

    /// Checks that `place` can be written, and notes that it is.
    pub(super) fn write_to(&mut self, place: &Expr) -> Outcome<()> {
        if let Some(reason) = self.why_fixed(place) {
            return Err(type_error(format!("this cannot be written: {reason}"), place.span));
        }
        match root_local(place) {
            Some(id) => self.frame.body.locals[id.0].is_written = true,
            None => self.frame.body.has_effects = true,
        }
        Ok(())
    }
}

/// The local that `place` lies in.
pub(super) fn root_local(place: &Expr) -> Option<LocalId> {
    match place.kind {
        ExprKind::Local(id) => Some(id),
        _ => root_local(place.whole().filter(|whole| !matches!(whole.ty, Type::Resource(_)))?),
    }
}

fn is_alias(value: &Expr) -> bool {
    matches!(value.kind, ExprKind::Global(_))
        || matches!(&value.kind, ExprKind::Flat(parts) if parts.iter().all(is_alias))
}

fn integer(text: &str) -> Option<(Scalar, u64)> {
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    let prefixed = [("0x", 16), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix)));
    let (digits, radix) =
        prefixed.unwrap_or((digits, if digits.starts_with('0') { 8 } else { 10 }));
    let bits = u64::from_str_radix(digits, radix).ok()?;
    let scalar = match (suffix.contains('u'), suffix.contains('l')) {
        _ if bits > i64::MAX as u64 => Scalar::U64,
        (false, false) => Scalar::LiteralInt,
        (true, false) if bits <= u32::MAX.into() => Scalar::U32,
        (true, _) => Scalar::U64,
        (false, true) => Scalar::I64,
    };
    Some((scalar, bits))
}

/// The lanes that `xzy`, `_m00_m11` or `_11_22` means.
fn swizzle(name: &str, shape: Shape) -> Option<Vec<u8>> {
    let lanes: Vec<u8> = if let Shape::Matrix(rows, columns) = shape {
        let lane = |part: &str| {
            let (row, column) = match *part.as_bytes() {
                [b'm', row, column] => (row.checked_sub(b'0')?, column.checked_sub(b'0')?),
                [row, column] => (row.checked_sub(b'1')?, column.checked_sub(b'1')?),
                _ => return None,
            };
            (row < rows && column < columns).then(|| row * columns + column)
        };
        name.strip_prefix('_')?.split('_').map(lane).collect::<Option<_>>()?
    } else {
        let letters = if name.starts_with(['x', 'y', 'z', 'w']) { b"xyzw" } else { b"rgba" };
        name.bytes()
            .map(|letter| {
                letters[..shape.lanes()].iter().position(|&it| it == letter).map(|at| at as u8)
            })
            .collect::<Option<_>>()?
    };
    (lanes.len() <= 4).then_some(lanes)
}
