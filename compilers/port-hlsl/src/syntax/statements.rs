//! Statements.

use super::ast::{Condition, Expr, ExprKind, Path, Statement, StatementKind, Variables};
use super::cursor::{Parsed, Parser};
use crate::text::token::Kind;

impl Parser<'_> {
    /// The statements up to a `}` or the end.
    pub fn statements(&mut self) -> Vec<Statement> {
        self.sequence(|this| this.statement().map(Some))
    }

    fn inner(&mut self) -> Parsed<Box<Statement>> {
        self.nested(Self::statement).map(Box::new)
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let (before, mut attributes) = (self.at, self.attributes()?);
        let (start, keyword) = (self.at, self.peek());
        self.advance();
        let kind = match keyword {
            ";" => StatementKind::Block(Vec::new()),
            "{" => StatementKind::Block(self.enclosed("}", |this| Ok(this.statements()))?),
            "if" => {
                let (condition, yes) = (self.head()?, self.inner()?);
                StatementKind::If(
                    condition,
                    yes,
                    self.eat("else").then(|| self.inner()).transpose()?,
                )
            }
            "for" => self.for_loop()?,
            "while" => StatementKind::For {
                start: None,
                condition: Some(self.head()?),
                step: None,
                body: self.inner()?,
            },
            "do" => {
                let body = self.inner()?;
                self.expect("while").and_then(|()| self.expect("("))?;
                let condition = self.enclosed(")", Self::expression)?;
                self.ended(StatementKind::Do(body, condition))?
            }
            "switch" => StatementKind::Switch(self.head()?, self.inner()?),
            "case" => StatementKind::Label(Some(self.enclosed(":", Self::conditional)?)),
            "default" => self.expect(":").map(|()| StatementKind::Label(None))?,
            "return" => {
                let value = match self.peek() {
                    ";" => None,
                    "{" => Some(self.initialiser()?),
                    _ => Some(self.expression()?),
                };
                self.ended(StatementKind::Return(value))?
            }
            "break" => self.ended(StatementKind::Break)?,
            "continue" => self.ended(StatementKind::Continue)?,
            "discard" => self.ended(StatementKind::Discard)?,
            _ => {
                self.at = start;
                if self.starts_declaration() {
                    (self.at, attributes) = (before, Vec::new());
                    self.item()?.map_or(StatementKind::Block(Vec::new()), |item| {
                        StatementKind::Item(Box::new(item))
                    })
                } else {
                    let value = self.expression()?;
                    self.ended(StatementKind::Expr(value))?
                }
            }
        };
        Ok(Statement { attributes, kind, span: self.since(start) })
    }

    fn ended(&mut self, kind: StatementKind) -> Parsed<StatementKind> {
        self.expect(";").map(|()| kind)
    }

    fn starts_declaration(&mut self) -> bool {
        if self.token().is_some_and(|it| it.kind == Kind::Pragma)
            || self.starts_qualifier()
            || matches!(
                self.peek(),
                "struct" | "class" | "enum" | "using" | "static_assert" | "_Static_assert"
            )
        {
            return true;
        }
        if !matches!(self.ahead(1), "<" | "::") && self.peek() != "::" {
            return self.is_word(0) && self.is_word(1) && self.peek() != "sizeof";
        }
        let mut is_followed_by_name = false;
        self.attempt(|this| {
            is_followed_by_name = this.path(true).is_ok() && this.is_word(0);
            None::<()>
        });
        is_followed_by_name
    }

    /// A condition in brackets.
    fn head(&mut self) -> Parsed<Condition> {
        self.expect("(")?;
        self.enclosed(")", Self::condition)
    }

    fn condition(&mut self) -> Parsed<Condition> {
        let declared = self.attempt(|this| {
            let ty = this.known_type()?;
            (this.is_word(0) && this.ahead(1) == "=").then_some(ty)
        });
        let Some(ty) = declared else {
            return Ok(Condition { declaration: None, value: self.expression()? });
        };
        let declarator = self.declarator(true)?;
        let name = declarator.name.clone();
        let value = Expr { span: name.span, kind: ExprKind::Path(Box::new(Path::plain(name))) };
        let declaration = Variables { attributes: Vec::new(), ty, declarators: vec![declarator] };
        Ok(Condition { declaration: Some(Box::new(declaration)), value })
    }

    fn for_loop(&mut self) -> Parsed<StatementKind> {
        self.expect("(")?;
        let start = Some(self.inner()?);
        let condition = (self.peek() != ";").then(|| self.condition()).transpose()?;
        self.expect(";")?;
        let step = (self.peek() != ")").then(|| self.expression()).transpose()?;
        self.expect(")")?;
        Ok(StatementKind::For { start, condition, step, body: self.inner()? })
    }
}
