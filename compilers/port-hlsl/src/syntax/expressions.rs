//! Expressions.

use super::ast::{Argument, Base, Binary, Expr, ExprKind, Name, Path, Qualifiers, TypeName, Unary};
use super::cursor::{Parsed, Parser};
use crate::text::token::Kind;

impl Parser<'_> {
    fn node(&self, kind: ExprKind, start: usize) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.nested(|this| {
            let (start, mut left) = (this.at, this.assignment()?);
            while this.eat(",") {
                this.deepen()?;
                let kind = ExprKind::Comma(Box::new(left), Box::new(this.assignment()?));
                left = this.node(kind, start);
            }
            Ok(left)
        })
    }

    /// An expression, or a list in braces.
    pub(super) fn initialiser(&mut self) -> Parsed<Expr> {
        let start = self.at;
        if !self.eat("{") {
            return self.assignment();
        }
        let parts = self.nested(|this| this.list("}", Self::initialiser))?;
        Ok(self.node(ExprKind::List(parts), start))
    }

    pub(super) fn assignment(&mut self) -> Parsed<Expr> {
        let (start, target) = (self.at, self.conditional()?);
        let operator = match self.peek().strip_suffix('=') {
            Some("") => None,
            Some(symbol)
                if let Some((operator, _)) =
                    Binary::named(symbol).filter(|it| !it.0.compares()) =>
            {
                Some(operator)
            }
            _ => return Ok(target),
        };
        self.advance();
        let value = self.nested(Self::initialiser)?;
        Ok(self.node(ExprKind::Assign(operator, Box::new(target), Box::new(value)), start))
    }

    pub(super) fn conditional(&mut self) -> Parsed<Expr> {
        let (start, condition) = (self.at, self.nested(|this| this.binary(0))?);
        if !self.eat("?") {
            return Ok(condition);
        }
        let yes = self.enclosed(":", Self::expression)?;
        let no = self.nested(Self::assignment)?;
        Ok(self.node(ExprKind::Conditional(Box::new([condition, yes, no])), start))
    }

    /// Takes the operators that bind more tightly than `looser`.
    fn binary(&mut self, looser: u8) -> Parsed<Expr> {
        let (start, mut left) = (self.at, self.unary()?);
        while let Some((operator, tightness)) = Binary::named(self.peek())
            && tightness > looser
            && !(self.in_arguments && matches!(operator, Binary::Greater | Binary::ShiftRight))
        {
            self.advance();
            self.deepen()?;
            let right = self.nested(|this| this.binary(tightness))?;
            left = self.node(ExprKind::Binary(operator, Box::new(left), Box::new(right)), start);
        }
        Ok(left)
    }

    fn unary(&mut self) -> Parsed<Expr> {
        let start = self.at;
        let operand = |this: &mut Self| {
            this.advance();
            this.nested(Self::unary).map(Box::new)
        };
        let kind = match self.peek().as_bytes() {
            b"+" => ExprKind::Unary(Unary::Plus, operand(self)?),
            b"-" => ExprKind::Unary(Unary::Negate, operand(self)?),
            b"!" => ExprKind::Unary(Unary::Not, operand(self)?),
            b"~" => ExprKind::Unary(Unary::Invert, operand(self)?),
            b"++" => {
                ExprKind::Step { operator: Binary::Add, is_prefix: true, target: operand(self)? }
            }
            b"--" => ExprKind::Step {
                operator: Binary::Subtract,
                is_prefix: true,
                target: operand(self)?,
            },
            b"sizeof" if self.ahead(1) != "(" => {
                ExprKind::SizeOf(Box::new(Argument::Value(*operand(self)?)))
            }
            b"sizeof" => {
                self.at += 2;
                ExprKind::SizeOf(Box::new(self.nested(|this| this.enclosed(")", Self::argument))?))
            }
            b"(" if let Some(ty) = self.attempt(Self::cast) => {
                let operand = if self.peek() == "{" {
                    self.initialiser()?
                } else {
                    self.nested(Self::unary)?
                };
                ExprKind::Cast(Box::new(ty), Box::new(operand))
            }
            _ => return self.postfix(),
        };
        Ok(self.node(kind, start))
    }

    fn cast(&mut self) -> Option<TypeName> {
        self.advance();
        let ty = self.known_type()?;
        // A variable may have the name of a type, as in `(Light).power`.
        let starts_operand = |this: &Self| {
            this.token().is_some_and(|it| it.kind != Kind::Punctuation)
                || matches!(this.peek(), "(" | "{" | "+" | "-" | "!" | "~" | "++" | "--" | "::")
        };
        (self.eat(")") && starts_operand(self)).then_some(ty)
    }

    fn postfix(&mut self) -> Parsed<Expr> {
        let (start, mut left) = (self.at, self.primary()?);
        loop {
            let symbol = self.peek().as_bytes();
            if !matches!(symbol, b"." | b"[" | b"(" | b"++" | b"--") {
                return Ok(left);
            }
            self.advance();
            self.deepen()?;
            let target = Box::new(left);
            let kind = match symbol {
                b"." => ExprKind::Member(target, Box::new(self.path(false)?)),
                b"[" => ExprKind::Index(target, Box::new(self.enclosed("]", Self::expression)?)),
                b"(" => ExprKind::Call(target, self.list(")", Self::initialiser)?),
                b"++" => ExprKind::Step { operator: Binary::Add, is_prefix: false, target },
                _ => ExprKind::Step { operator: Binary::Subtract, is_prefix: false, target },
            };
            left = self.node(kind, start);
        }
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let (start, Some(token)) = (self.at, self.token()) else {
            return Err(self.expected("an expression"));
        };
        let kind = match (token.kind, self.peek()) {
            (Kind::Number, _) => return Ok(self.number()),
            (Kind::String, mut text) => {
                let mut joined = String::new();
                self.advance();
                while let Some((head, next)) =
                    text.strip_suffix('"').zip(self.peek().strip_prefix('"'))
                {
                    (joined, text) = (joined + head, next);
                    self.advance();
                }
                ExprKind::Text((joined + text).into())
            }
            (_, "(") => {
                self.advance();
                self.enclosed(")", Self::expression)?.kind
            }
            (_, "static_cast") if self.ahead(1) == "<" => {
                self.at += 2;
                let ty = self.nested(Self::type_name)?;
                self.close_angle().and_then(|()| self.expect("("))?;
                ExprKind::Cast(Box::new(ty), Box::new(self.enclosed(")", Self::expression)?))
            }
            (_, "unsigned" | "typename") => match self.type_name()? {
                TypeName { qualifiers, base: Base::Path(path), .. }
                    if qualifiers == Qualifiers::default() =>
                {
                    ExprKind::Path(path)
                }
                ty => {
                    self.expect("(")?;
                    let parts = ExprKind::List(self.list(")", Self::assignment)?);
                    ExprKind::Cast(Box::new(ty), Box::new(self.node(parts, start)))
                }
            },
            (Kind::Word, _) | (_, "::") => ExprKind::Path(Box::new(
                self.path(false).map_err(|_| self.expected("an expression"))?,
            )),
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.node(kind, start))
    }

    /// To the preprocessor, `1.5.xxx` and `1.xx.y` are one number.
    fn number(&mut self) -> Expr {
        let (mut text, span, mut swizzles) = (self.peek(), self.here(), Vec::new());
        self.advance();
        while let Some((head, lanes)) = text.rsplit_once('.')
            && !lanes.is_empty()
            && lanes.bytes().all(|lane| b"xyzwrgba".contains(&lane))
        {
            swizzles.push(Path::plain(Name { text: lanes.into(), span }));
            text = head;
        }
        let swizzle = |number, lanes| Expr {
            kind: ExprKind::Member(Box::new(number), Box::new(lanes)),
            span,
        };
        swizzles.into_iter().rfold(Expr { kind: ExprKind::Number(text.into()), span }, swizzle)
    }
}
