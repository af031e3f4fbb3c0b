//! What stands in a file, a namespace or a struct.

use super::ast::{
    Annotations, Attribute, Base, Buffer, Declarator, Function, Item, Name, Parameter, Path,
    Qualifier, Qualifiers, Template, TemplateParameter, TypeName, Variables,
};
use super::cursor::{Meaning, Parsed, Parser};
use crate::problem::Problem;
use crate::text::token::Kind as TokenKind;
use port_model::Kind;
use std::rc::Rc;

impl Parser<'_> {
    /// The items up to a `}` or the end.
    pub fn items(&mut self) -> Vec<Item> {
        self.sequence(Self::item)
    }

    fn braced_items(&mut self) -> Parsed<Vec<Item>> {
        self.expect("{")?;
        self.enclosed("}", |this| Ok(this.items()))
    }

    /// None for what means nothing, such as a stray `;`.
    pub(super) fn item(&mut self) -> Parsed<Option<Item>> {
        let (attributes, keyword) = (self.attributes()?, self.peek());
        let item = match keyword {
            _ if self.token().is_some_and(|it| it.kind == TokenKind::Pragma) => {
                self.advance();
                Item::PackMatrix(if keyword.contains("row_major") {
                    Qualifier::RowMajor
                } else {
                    Qualifier::ColumnMajor
                })
            }
            ";" => {
                self.advance();
                return Ok(None);
            }
            "public" | "private" | "protected" if self.ahead(1) == ":" => {
                self.at += 2;
                return Ok(None);
            }
            "namespace" => {
                self.advance();
                let Some(path) = (self.peek() != "{").then(|| self.path(false)).transpose()? else {
                    return Ok(Some(Item::Namespace(None, self.braced_items()?)));
                };
                let inner = Item::Namespace(Some(path.last.name), self.braced_items()?);
                path.qualifiers
                    .into_iter()
                    .rfold(inner, |inner, outer| Item::Namespace(Some(outer.name), vec![inner]))
            }
            "cbuffer" | "tbuffer" => {
                self.advance();
                let unnamed =
                    Name { text: format!("cbuffer{}", self.at).into(), span: self.here() };
                let name = if self.is_word(0) { self.name()? } else { unnamed };
                let (annotations, items) = (self.annotations()?, self.braced_items()?);
                Item::Buffer(Buffer {
                    attributes,
                    is_texture: keyword == "tbuffer",
                    name,
                    annotations,
                    items,
                })
            }
            "template" => self.template(attributes)?,
            "using" => self.using()?,
            "static_assert" | "_Static_assert" => {
                self.advance();
                self.expect("(")?;
                let condition = self.assignment()?;
                let message = self.eat(",").then(|| self.assignment()).transpose()?;
                self.expect(")").and_then(|()| self.expect(";"))?;
                Item::Assert(condition, message)
            }
            _ => self.declaration(attributes)?,
        };
        Ok(Some(item))
    }

    pub(super) fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.eat("[") {
            let is_double = self.eat("[");
            attributes.extend(self.list("]", |this| {
                let (start, mut text) = (this.at, String::new());
                while this.is_word(0) && (text.is_empty() || text.ends_with(':'))
                    || this.peek() == "::"
                {
                    text += &this.peek().to_ascii_lowercase();
                    this.advance();
                }
                let name = Some(Name { span: this.since(start), text: text.into() })
                    .filter(|it| !it.text.is_empty());
                let name = name.ok_or_else(|| this.expected("an attribute"))?;
                let arguments =
                    if this.eat("(") { this.list(")", Self::assignment)? } else { Vec::new() };
                Ok(Attribute { name, arguments })
            })?);
            if is_double {
                self.expect("]")?;
            }
        }
        Ok(attributes)
    }

    fn using(&mut self) -> Parsed<Item> {
        self.advance();
        let item = if self.eat("namespace") {
            Item::UsingNamespace(self.path(false)?)
        } else if self.ahead(1) == "=" {
            let name = self.name()?;
            self.names.entry(name.text.clone()).or_default().is_type = true;
            self.advance();
            let (mut ty, dimensions) = (self.type_name()?, self.dimensions()?);
            ty.qualifiers = ty.qualifiers.with(Qualifier::Typedef);
            let declarator = Declarator {
                name,
                owner: None,
                dimensions,
                annotations: Annotations::default(),
                initialiser: None,
            };
            Item::Variables(Variables { attributes: Vec::new(), ty, declarators: vec![declarator] })
        } else {
            Item::Using(self.path(false)?)
        };
        self.expect(";").map(|()| item)
    }

    fn template(&mut self, attributes: Vec<Attribute>) -> Parsed<Item> {
        let start = self.here();
        self.advance();
        self.expect("<")?;
        let (mut parameters, mut hidden) = (Vec::new(), Vec::new());
        self.in_arguments = true;
        while !self.peek().starts_with('>') && (parameters.is_empty() || self.eat(",")) {
            let is_type =
                matches!(self.peek(), "typename" | "class") && !matches!(self.ahead(2), "::" | "<");
            let ty = match is_type {
                true => {
                    self.advance();
                    None
                }
                false => Some(self.type_name()?),
            };
            let name = self.optional_name()?;
            hidden.push((
                name.text.clone(),
                self.names.insert(name.text.clone(), Meaning { is_type, is_template: false }),
            ));
            parameters.push(TemplateParameter {
                name,
                ty,
                default: self.eat("=").then(|| self.argument()).transpose()?,
            });
        }
        self.in_arguments = false;
        self.close_angle()?;
        self.note_template();
        let item = self.nested(|this| {
            if attributes.is_empty() { this.item() } else { this.declaration(attributes).map(Some) }
        });
        for (name, meaning) in hidden.into_iter().rev() {
            _ = if let Some(meaning) = meaning {
                self.names.insert(name, meaning)
            } else {
                self.names.remove(&name)
            };
        }
        let item = item?
            .ok_or_else(|| Problem::new(Kind::Syntax, "this template declares nothing", start))?;
        Ok(Item::Template(Rc::new(Template { parameters, item })))
    }

    /// Finds the name that a template is about to declare, which its own body may use.
    fn note_template(&mut self) {
        let mut name = None;
        self.attempt(|this| {
            this.attributes().ok()?;
            if !matches!(this.peek(), "struct" | "class" | "using") {
                this.type_name().ok()?;
            } else {
                this.advance();
            }
            name = this.path(true).ok().map(|path| path.last.name.text);
            None::<()>
        });
        if let Some(name) = name {
            let meaning = Meaning { is_template: true, ..self.meaning(&name) };
            self.names.insert(name, meaning);
        }
    }

    fn optional_name(&mut self) -> Parsed<Name> {
        if self.is_word(0) { self.name() } else { Ok(Name { text: "".into(), span: self.here() }) }
    }

    fn declaration(&mut self, mut attributes: Vec<Attribute>) -> Parsed<Item> {
        if self.peek() == "operator" {
            let (name, result) = (self.path(false)?, self.type_name()?);
            return self.function(attributes, result, name);
        }
        // As in `static [[vk::constant_id(0)]] const int N`, or `export [noinline] float f()`.
        let mut early = Qualifiers::default();
        while let Some(&(_, qualifier)) = [
            ("static", Qualifier::Static),
            ("export", Qualifier::Export),
            ("const", Qualifier::Const),
        ]
        .iter()
        .find(|(word, _)| self.peek() == *word && self.ahead(1) == "[")
        {
            self.advance();
            early = early.with(qualifier);
            attributes.extend(self.attributes()?);
        }
        let mut ty = self.type_name()?;
        ty.qualifiers = ty.qualifiers.and(early);
        if let Some(name) = self.attempt(|this| this.path(true).ok().filter(|_| this.peek() == "("))
        {
            return self.function(attributes, ty, name);
        }
        let mut declarators = Vec::new();
        while (declarators.is_empty() && (self.peek() != ";" || matches!(ty.base, Base::Path(_))))
            || self.eat(",")
        {
            let declarator = self.declarator(self.peek() != ":")?;
            if ty.qualifiers.has(Qualifier::Typedef) {
                self.names.entry(declarator.name.text.clone()).or_default().is_type = true;
            }
            declarators.push(declarator);
        }
        self.expect(";")?;
        Ok(Item::Variables(Variables { attributes, ty, declarators }))
    }

    pub(super) fn declarator(&mut self, needs_name: bool) -> Parsed<Declarator> {
        let (name, owner) = match needs_name {
            true if matches!(self.ahead(1), "::")
                || self.ahead(1) == "<" && self.meaning(self.peek()).is_template =>
            {
                self.path(false).map(|path| (path.last.name.clone(), path.owner()))?
            }
            true => (self.name()?, None),
            false => (self.optional_name()?, None),
        };
        let (dimensions, annotations) = (self.nested(Self::dimensions)?, self.annotations()?);
        // The states and annotations of Direct3D 9's effects, which DXC passes over too.
        if let Some(close) = [("{", "}"), ("<", ">")]
            .iter()
            .find_map(|&(open, close)| (self.peek() == open).then_some(close))
        {
            let end = (1..)
                .find(|&distance| [close, ""].contains(&self.ahead(distance)))
                .unwrap_or_default();
            if self.ahead(end - 1) != ";" && end > 1 {
                return Err(self.expected("`=` or `;`"));
            }
            self.at += end + 1;
        }
        let initialiser = self.eat("=").then(|| self.initialiser()).transpose()?;
        Ok(Declarator { name, owner, dimensions, annotations, initialiser })
    }

    fn annotations(&mut self) -> Parsed<Annotations> {
        let mut all = Annotations::default();
        while self.eat(":") {
            match self.peek() {
                keyword @ ("register" | "packoffset") => {
                    self.advance();
                    self.expect("(")?;
                    let mut words = Vec::new();
                    while !self.eat(")") {
                        if self.eat("[") {
                            return Err(Problem::unsupported(
                                "an index in a `register`",
                                self.here(),
                            ));
                        }
                        words.push(self.name()?);
                        _ = self.eat(",") || self.eat(".");
                    }
                    *(if keyword == "register" {
                        &mut all.register
                    } else {
                        &mut all.pack_offset
                    }) = Some(words);
                }
                _ if self.is_word(0)
                    && matches!(self.ahead(1), ";" | "," | ")" | ":" | "{" | "=") =>
                {
                    all.semantic = Some(self.name()?)
                }
                _ => all.bit_width = Some(self.conditional()?),
            }
        }
        Ok(all)
    }

    fn function(
        &mut self,
        attributes: Vec<Attribute>,
        result: TypeName,
        name: Path,
    ) -> Parsed<Item> {
        self.expect("(")?;
        if self.peek() == "void" && self.ahead(1) == ")" {
            self.advance();
        }
        let parameters = self.list(")", |this| {
            let mut attributes = this.attributes()?;
            let mut direction = Qualifiers::default();
            if matches!(this.peek(), "in" | "out") && this.ahead(1) == "[" {
                direction = direction.with(if this.peek() == "in" {
                    Qualifier::In
                } else {
                    Qualifier::Out
                });
                this.advance();
                attributes.extend(this.attributes()?);
            }
            let mut ty = this.type_name()?;
            ty.qualifiers = ty.qualifiers.and(direction);
            Ok(Parameter { attributes, ty, declarator: this.declarator(false)? })
        })?;
        // A function may return an array, as in `float f()[2]`.
        let result = TypeName { dimensions: self.dimensions()?, ..result };
        let (is_const, semantic) = (self.eat("const"), self.annotations()?.semantic);
        let body = match self.eat("{") {
            true => Some(self.enclosed("}", |this| Ok(this.statements()))?),
            false => self.expect(";").map(|()| None)?,
        };
        Ok(Item::Function(Rc::new(Function {
            attributes,
            result,
            name,
            parameters,
            semantic,
            is_const,
            body,
        })))
    }
}
