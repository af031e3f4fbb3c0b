//! The numbers that a file gives names to: macros, `static const`s and enumerators.

use super::levels::Source;
use super::scan::{Declarations, Head, NamedType, Variable};
use crate::text::evaluate::{Value, evaluate, scalar_named};
use crate::text::preprocess::PlainMacros;
use crate::text::token::Token;
use port_model::{Body, Constant, Definition, Scalar};
use std::collections::HashMap;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Constants {
    /// Those of the user's own files.
    pub list: Vec<Constant>,
    pub enums: Vec<Definition>,
    by_name: HashMap<String, Value>,
}

impl Constants {
    pub fn new(source: &Source, declarations: &Declarations, macros: &PlainMacros) -> Self {
        let mut constants = Self::default();
        // Each may use those before it, so variables and enums are taken in the source's order.
        let mut types = declarations.types.iter().peekable();
        for variable in &declarations.variables {
            while let Some(ty) = types.next_if(|ty| ty.head.name < variable.head.name) {
                constants.add_enum(source, ty);
            }
            constants.add_variable(source, variable);
        }
        types.for_each(|ty| constants.add_enum(source, ty));
        let of_macros = macros.constants(&source.origins, &|name| constants.get(name));
        constants.list.extend(of_macros);
        constants
    }

    pub fn get(&self, qualified_name: &str) -> Option<Value> {
        self.by_name.get(qualified_name).copied()
    }

    /// The value of the tokens in `range`, inside the namespaces `scope`.
    pub fn value(&self, source: &Source, scope: &[String], range: Range<usize>) -> Option<Value> {
        // Compilers keep a double's precision in literals until they meet a type.
        self.value_with(Scalar::F64, source, scope, range)
    }

    fn value_with(
        &self,
        widest: Scalar,
        source: &Source,
        scope: &[String],
        range: Range<usize>,
    ) -> Option<Value> {
        let within = |depth: usize, name: &str| {
            self.get(
                &scope[..depth]
                    .iter()
                    .flat_map(|namespace| [namespace, "::"])
                    .chain([name])
                    .collect::<String>(),
            )
        };
        evaluate(source.tokens.get(range)?, Some(widest), &|name| {
            (0..=scope.len()).rev().find_map(|depth| within(depth, name))
        })
    }

    fn add_variable(&mut self, source: &Source, variable: &Variable) {
        let has = |word| source.has(variable.ty.clone(), word);
        let scalar = if has("unsigned") {
            Some(Scalar::U32)
        } else {
            scalar_named(source.before(variable.ty.end))
        };
        if let Some(scalar) =
            scalar.filter(|_| has("static") && has("const") && variable.suffix.is_empty())
            && variable.head.attribute(source, "constant_id").is_none()
            && let Some(value) =
                self.value(source, &variable.head.scope, variable.initialiser.clone())
        {
            // Among integer literals alone DXC computes in 64 bits.
            let is_literal = matches!(value, Value::Integer(..))
                && !source.tokens[variable.initialiser.clone()].iter().any(Token::is_word);
            let wide = self.value_with(Scalar::I64, source, &[], variable.initialiser.clone());
            self.add(
                source,
                &variable.head,
                wide.filter(|_| is_literal).unwrap_or(value).to(scalar),
            );
        }
    }

    fn add_enum(&mut self, source: &Source, ty: &NamedType) {
        let Some(open) = ty.enumerators else { return };
        let scalar = scalar_named(source.before(open)).unwrap_or(Scalar::I32);
        let name = source.text(ty.head.name).to_owned();
        let is_scoped = matches!(source.before(ty.head.name), "class" | "struct");
        let inside = [&ty.head.scope[..], std::slice::from_ref(&name)].concat();
        let (mut next, mut values) = (Some(0), Vec::new());
        for item in source.list(open).into_iter().filter(|item| !item.is_empty()) {
            if item.len() > 1 {
                next = self.value(source, &inside, item.start + 2..item.end).map(Value::integer);
            }
            let Some(value) = next.map(|value| Value::Integer(scalar, value).to(scalar)) else {
                continue;
            };
            let head = Head { scope: inside.clone(), name: item.start, attributes: 0..0 };
            self.by_name.insert(head.qualified(source), value);
            self.add(
                source,
                &Head { scope: if is_scoped { head.scope } else { ty.head.scope.clone() }, ..head },
                value,
            );
            values.push((source.text(item.start).to_owned(), value.integer()));
            next = Some(value.integer() + 1);
        }
        let location = Some(source.location(ty.head.name));
        self.enums.push(Definition {
            name,
            qualifier: None,
            location,
            body: Body::Enum(scalar, values),
        });
    }

    fn add(&mut self, source: &Source, head: &Head, value: Value) {
        let name = head.qualified(source);
        self.publish(source, &source.tokens[head.name], &name.replace("::", "_"), value);
        self.by_name.insert(name, value);
    }

    fn publish(&mut self, source: &Source, token: &Token, name: &str, value: Value) {
        if source.origins.files[token.place.file as usize].is_own {
            let location = Some(source.origins.location(token.place));
            self.list.push(Constant { name: name.to_owned(), value: value.number(), location });
        }
    }
}
