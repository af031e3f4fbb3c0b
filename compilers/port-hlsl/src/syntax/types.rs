//! Paths, the names of types, and the definitions of structs and enums.

use super::ast::{
    Argument, Base, Dimensions, Enum, Expr, ExprKind, Name, Path, Qualifier, Qualifiers, Segment,
    Struct, TypeName,
};
use super::cursor::{Bracketed, Parsed, Parser};
use crate::problem::Problem;
use std::rc::Rc;

fn qualifiers_named(word: &str) -> Option<Qualifiers> {
    let none = Qualifiers::default();
    Some(none.with(match word {
        "const" => Qualifier::Const,
        "static" => Qualifier::Static,
        "extern" => Qualifier::Extern,
        "export" => Qualifier::Export,
        "uniform" => Qualifier::Uniform,
        "groupshared" => Qualifier::GroupShared,
        "precise" => Qualifier::Precise,
        "globallycoherent" => Qualifier::Coherent,
        "row_major" => Qualifier::RowMajor,
        "column_major" => Qualifier::ColumnMajor,
        "in" => Qualifier::In,
        "out" => Qualifier::Out,
        "inout" => return Some(none.with(Qualifier::In).with(Qualifier::Out)),
        "nointerpolation" => Qualifier::Flat,
        "noperspective" => Qualifier::NoPerspective,
        "centroid" => Qualifier::Centroid,
        "sample" => Qualifier::Sample,
        "unsigned" => Qualifier::Unsigned,
        "typedef" => Qualifier::Typedef,
        "constexpr" => return Some(none.with(Qualifier::Const)),
        "inline" | "linear" | "center" | "shared" | "volatile" | "snorm" | "unorm" | "typename" => {
            Qualifier::Idle
        }
        _ => return None,
    }))
}

impl Parser<'_> {
    /// `takes_arguments` says that a `<` after a name starts arguments, whatever the name is.
    pub(super) fn path(&mut self, takes_arguments: bool) -> Parsed<Path> {
        let start = self.at;
        let (is_rooted, mut qualifiers) = (self.eat("::"), Vec::new());
        loop {
            let is_template = self.eat("template") || takes_arguments;
            let name = if self.peek() == "operator" { self.operator_name()? } else { self.name()? };
            let has_arguments =
                self.peek() == "<" && (is_template || self.meaning(&name.text).is_template);
            let last = Segment {
                name,
                arguments: if has_arguments { self.template_arguments() } else { None },
            };
            if self.peek() != "::" || !self.is_word(1) {
                return Ok(Path { is_rooted, qualifiers, last, span: self.since(start) });
            }
            self.advance();
            qualifiers.push(last);
        }
    }

    fn operator_name(&mut self) -> Parsed<Name> {
        let start = self.at;
        self.advance();
        let length = match self.peek() {
            _ if self.is_word(0) => 0,
            "(" | "[" => 2,
            _ => 1,
        };
        let symbol: String = (0..length).map(|distance| self.ahead(distance)).collect();
        self.at += length;
        Ok(Name { text: format!("operator{symbol}").into(), span: self.since(start) })
    }

    /// None if the `<` here turns out to compare.
    fn template_arguments(&mut self) -> Option<Vec<Argument>> {
        let open = self.at;
        if !self.tried.contains_key(&open) {
            let outer = std::mem::replace(&mut self.in_arguments, true);
            let parsed = self.attempt(|this| {
                this.advance();
                let mut arguments = Vec::new();
                while !this.peek().starts_with('>') && (arguments.is_empty() || this.eat(",")) {
                    arguments.push(this.nested(Self::argument).ok()?);
                }
                this.close_angle().ok()?;
                Some(Bracketed { arguments, at: this.at, is_split: this.is_split })
            });
            self.in_arguments = outer;
            self.tried.insert(open, parsed);
        }
        let Bracketed { arguments, at, is_split } = self.tried[&open].clone()?;
        (self.at, self.is_split) = (at, is_split);
        Some(arguments)
    }

    pub(super) fn close_angle(&mut self) -> Parsed<()> {
        if matches!(self.peek(), ">>" | ">=") && !self.is_split {
            self.is_split = true;
            return Ok(());
        }
        self.expect(">")
    }

    pub(super) fn argument(&mut self) -> Parsed<Argument> {
        let ty = self.attempt(|this| {
            let ty = this.known_type()?;
            (matches!(this.peek(), "," | ")") || this.peek().starts_with('>')).then_some(ty)
        });
        match ty {
            Some(TypeName { qualifiers, base: Base::Path(path), dimensions, span })
                if qualifiers == Qualifiers::default() && dimensions.is_empty() =>
            {
                Ok(Argument::Value(Expr { kind: ExprKind::Path(path), span }))
            }
            Some(ty) => Ok(Argument::Type(ty)),
            None => self.conditional().map(Argument::Value),
        }
    }

    /// A type that stands alone, if what is here can only be one. It does not go back if not.
    pub(super) fn known_type(&mut self) -> Option<TypeName> {
        let is_marked = self.starts_qualifier() || matches!(self.peek(), "struct" | "enum");
        if !is_marked
            && self.peek() != "::"
            && self.ahead(1) != "::"
            && !(self.is_word(0) && self.meaning(self.peek()).is_type)
        {
            return None;
        }
        let mut ty = self.type_name().ok()?;
        if matches!(&ty.base, Base::Path(path) if !is_marked && !self.meaning(&path.last.name.text).is_type)
        {
            return None;
        }
        ty.dimensions = self.dimensions().ok()?;
        Some(ty)
    }

    pub(super) fn dimensions(&mut self) -> Parsed<Dimensions> {
        let mut dimensions = Vec::new();
        while self.peek() == "[" && self.ahead(1) != "[" {
            self.deepen()?;
            self.advance();
            dimensions.push(self.enclosed("]", |this| {
                (this.peek() != "]").then(|| this.expression()).transpose()
            })?);
        }
        Ok(dimensions)
    }

    /// Many qualifiers, such as `sample`, are names too where no type follows.
    pub(super) fn starts_qualifier(&self) -> bool {
        self.peek() == "unsigned"
            || (self.is_word(1) || self.ahead(1) == "::") && qualifiers_named(self.peek()).is_some()
    }

    fn qualifiers(&mut self, mut all: Qualifiers) -> Qualifiers {
        while self.starts_qualifier() {
            all = all.and(qualifiers_named(self.peek()).unwrap_or_default());
            self.advance();
        }
        all
    }

    pub(super) fn type_name(&mut self) -> Parsed<TypeName> {
        let start = self.at;
        let mut qualifiers = self.qualifiers(Qualifiers::default());
        if self.peek() == "struct" {
            qualifiers = qualifiers.with(Qualifier::Struct);
        }
        let base = match self.peek() {
            word if qualifiers.has(Qualifier::Unsigned)
                && !(self.meaning(word).is_type && word.contains("int")
                    || word == "vector"
                    || word == "matrix") =>
            {
                Base::Path(Box::new(Path::plain(Name {
                    text: "int".into(),
                    span: self.since(start),
                })))
            }
            "struct" | "class" | "interface" => self.nested(Self::struct_definition)?,
            "enum" => self.enum_definition()?,
            word @ ("triangle" | "triangleadj" | "line" | "lineadj" | "point" | "indices"
            | "vertices" | "primitives" | "payload")
                if self.is_word(1)
                    && (self.is_word(2) || self.ahead(2) == "<")
                    && !self.meaning(word).is_type =>
            {
                return Err(Problem::unsupported(
                    &format!("`{word}`, which is for geometry and mesh shaders"),
                    self.here(),
                ));
            }
            _ if self.is_word(0) || self.peek() == "::" => Base::Path(Box::new(self.path(true)?)),
            _ => return Err(self.expected("a type")),
        };
        let span = self.since(start);
        let qualifiers =
            if self.eat("const") { qualifiers.with(Qualifier::Const) } else { qualifiers };
        Ok(TypeName { qualifiers: self.qualifiers(qualifiers), base, dimensions: Vec::new(), span })
    }

    fn struct_definition(&mut self) -> Parsed<Base> {
        let start = self.at;
        self.advance();
        if let Some(attribute) = self.attributes()?.first() {
            return Err(Problem::unsupported(
                &format!("`{}` on a struct", attribute.name.text),
                attribute.name.span,
            ));
        }
        let path = (self.peek() != "{").then(|| self.path(true)).transpose()?;
        if let Some(path) = &path {
            self.names.entry(path.last.name.text.clone()).or_default().is_type = true;
        }
        if self.peek() == "final" && matches!(self.ahead(1), "{" | ":") {
            self.advance();
        }
        let path = match path {
            Some(path) if !matches!(self.peek(), "{" | ":" | ";") => {
                return Ok(Base::Path(Box::new(path)));
            }
            Some(path) if !path.qualifiers.is_empty() => {
                return Err(Problem::unsupported(
                    "a struct that is defined outside its scope",
                    path.span,
                ));
            }
            path => path,
        };
        let (span, mut bases) = (self.since(start), Vec::new());
        while self.eat(if bases.is_empty() { ":" } else { "," }) {
            self.eat("public");
            bases.push(self.type_name()?);
        }
        let items =
            self.eat("{").then(|| self.enclosed("}", |this| Ok(this.items()))).transpose()?;
        Ok(Base::Struct(Rc::new(Struct { name: path.map(|path| path.last), bases, items, span })))
    }

    fn enum_definition(&mut self) -> Parsed<Base> {
        self.advance();
        let is_scoped = self.eat("class") || self.eat("struct");
        let name = self.is_word(0).then(|| self.name()).transpose()?;
        if let Some(name) = &name {
            self.names.entry(name.text.clone()).or_default().is_type = true;
            if !matches!(self.peek(), "{" | ":") {
                return Ok(Base::Path(Box::new(Path::plain(name.clone()))));
            }
        }
        let underlying = self.eat(":").then(|| self.nested(Self::type_name)).transpose()?;
        self.expect("{")?;
        let enumerators = self.list("}", |this| {
            Ok((this.name()?, this.eat("=").then(|| this.conditional()).transpose()?))
        })?;
        Ok(Base::Enum(Rc::new(Enum { name, is_scoped, underlying, enumerators })))
    }
}
