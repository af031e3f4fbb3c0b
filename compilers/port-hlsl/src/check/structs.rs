//! The definitions of structs and enums.

use super::scopes::Wanted;
use super::state::{Checker, Declared, Outcome, Symbol, misuse, type_error};
use crate::problem::Problem;
use crate::syntax::ast::{
    self, Attribute, Declarator, Item, Name, Qualifier, Qualifiers, Span, attribute,
};
use crate::typed::scalar::Scalar;
use crate::typed::tree::Expr;
use crate::typed::types::{Body, Enum, Field, Shape, Struct, Type, Varying};
use port_spirv::ir::Order;
use std::cell::OnceCell;
use std::rc::Rc;

pub(super) const VARYING_ATTRIBUTES: [&str; 3] = ["vk::location", "vk::index", "vk::builtin"];

impl Checker<'_> {
    /// A struct that has no members yet.
    pub(super) fn add_struct(&mut self, name: &str) -> Rc<Struct> {
        let scope = self.add_scope(Some(name));
        let definition =
            Rc::new(Struct { scope, name: self.qualified(name), body: OnceCell::new() });
        self.scopes[scope].owner = Some(definition.clone());
        definition
    }

    pub(super) fn declare_struct(&mut self, written: &ast::Struct) -> Outcome<Type> {
        let name = written.name.as_ref().map(|segment| &segment.name);
        let known = name.and_then(|name| self.scopes[self.context.scope].types.get(&name.text));
        let definition = match (known, name) {
            (Some((Symbol::Type(Declared { ty: Type::Struct(known), .. }), _)), _)
                if known.body.get().is_none() || written.items.is_none() =>
            {
                known.clone()
            }
            (_, Some(name)) => {
                let definition = self.add_struct(&name.text);
                self.declare(name, Symbol::Type(Type::Struct(definition.clone()).into()))?;
                definition
            }
            _ => self.add_struct(""),
        };
        if written.items.is_some() {
            self.define_struct(&definition, written);
            name.into_iter()
                .for_each(|name| self.note_type(name, Type::Struct(definition.clone())));
        }
        Ok(Type::Struct(definition))
    }

    pub(super) fn define_struct(&mut self, definition: &Rc<Struct>, written: &ast::Struct) {
        let (mut fields, errors) = (Vec::new(), self.errors.len());
        self.in_frame(None, |this| {
            this.in_scope(definition.scope, |this| {
                for base in &written.bases {
                    let added = this.add_base(base, &mut fields);
                    this.recover(added);
                }
                let bases = fields.len();
                if let Some(ast::Segment { name, .. }) = &written.name {
                    _ = this.declare(name, Symbol::Type(Type::Struct(definition.clone()).into()));
                }
                for item in written.items.iter().flatten() {
                    let checked = this.member(definition, item, &mut fields);
                    this.recover(checked);
                }
                let sizes = fields.iter().map(|field| field.ty.size());
                let size = sizes.fold((1, 1), |(count, depth), inner| {
                    (count + inner.0, depth.max(inner.1 + 1))
                });
                let leaves = fields
                    .iter()
                    .try_fold(0u64, |sum, field| Some(sum.saturating_add(field.ty.leaves()?)));
                let has_resources = fields.iter().any(|field| field.ty.has_resources());
                if errors == this.errors.len() {
                    let checked = this.check_size(size, written.span);
                    this.recover(checked);
                }
                _ = definition.body.set(Body { fields, bases, leaves, has_resources, size });
            });
        });
    }

    fn add_base(&mut self, written: &ast::TypeName, fields: &mut Vec<Field>) -> Outcome<()> {
        let ty = self.type_named(written)?.ty;
        self.complete(&ty, written.span)?;
        let Type::Struct(base) = &ty else {
            return Err(type_error(format!("a `{ty}` cannot be a base"), written.span));
        };
        self.scopes[self.context.scope].opens.push(base.scope);
        let text =
            if fields.is_empty() { "base".into() } else { format!("base{}", fields.len()).into() };
        let (name, slot) = (Name { text, span: written.span }, fields.len() as u32);
        fields.push(Field { name, slot, ..Field::plain("", ty, Order::ColumnMajor) });
        Ok(())
    }

    fn member(&mut self, owner: &Rc<Struct>, item: &Item, fields: &mut Vec<Field>) -> Outcome<()> {
        let is_data = |qualifiers: Qualifiers| {
            !qualifiers.has(Qualifier::Static) && !qualifiers.has(Qualifier::Typedef)
        };
        let variables = match item {
            Item::Variables(variables) if is_data(variables.ty.qualifiers) => variables,
            Item::Namespace(..) | Item::Buffer(_) => {
                return Err(misuse(format!("this cannot stand in `{}`", owner.name), Span::NONE));
            }
            other => return self.item(other),
        };
        self.each_declarator(variables, |this, declared, declarator| {
            if let Some(initialiser) = &declarator.initialiser {
                return Err(misuse("a member cannot have an initialiser", initialiser.span));
            }
            if this.add_field(fields, variables, declared, declarator)? {
                this.declare(&declarator.name, Symbol::Field(owner.clone(), fields.len() - 1))?;
            }
            Ok(())
        });
        Ok(())
    }

    /// Adds a member to a struct or a `cbuffer`. Returns false for a bitfield that only pads.
    pub(super) fn add_field(
        &mut self,
        fields: &mut Vec<Field>,
        variables: &ast::Variables,
        declared: Declared,
        declarator: &Declarator,
    ) -> Outcome<bool> {
        let (Declarator { name, annotations, .. }, attributes) =
            (declarator, &variables.attributes);
        self.check_attributes(attributes, &[&VARYING_ATTRIBUTES[..], &["vk::offset"]].concat())?;
        self.sized(&declared.ty, name.span)?;
        let mut slot = fields.last().map_or(0, |last| last.slot + 1);
        let mut bits = None;
        if let Some(written) = &annotations.bit_width {
            let room = match declared.ty.numeric() {
                Some((scalar, Shape::Scalar)) if !scalar.is_float() => scalar.width(),
                _ => {
                    return Err(type_error(
                        format!("a bitfield cannot be a `{}`", declared.ty),
                        name.span,
                    ));
                }
            };
            let width = self.constant_u32(written)?;
            if !(1..=room).contains(&width) {
                return Err(type_error(
                    format!("this bitfield must have 1 to {room} bits"),
                    written.span,
                ));
            }
            // Neighbours share an integer if their types have one size.
            let last = fields
                .last()
                .filter(|last| last.ty.numeric().is_some_and(|(scalar, _)| scalar.width() == room));
            let start = last
                .and_then(|last| last.bits)
                .map(|(start, width)| start + width)
                .filter(|start| start + width <= room);
            (slot, bits) = (slot - u32::from(start.is_some()), Some((start.unwrap_or(0), width)));
        }
        let register = annotations
            .register
            .as_ref()
            .filter(|words| words.iter().any(|word| word.text.starts_with(['c', 'C'])));
        let offset =
            match (
                self.attribute_number(attributes, "vk::offset", 0)?,
                annotations.pack_offset.as_ref().or(register),
            ) {
                (None, Some(words)) => Some(packed_offset(words).ok_or_else(|| {
                    misuse("expected a register such as `c2` or `c2.y`", name.span)
                })?),
                (offset, _) => offset,
            };
        let varying = Varying {
            semantic: annotations.semantic.clone(),
            qualifiers: variables.ty.qualifiers,
            attributes: attributes.clone(),
        };
        let order = declared.order.unwrap_or(self.context.order);
        fields.push(Field {
            name: name.clone(),
            ty: declared.ty,
            order,
            slot,
            bits,
            offset,
            varying,
        });
        Ok(!name.text.is_empty())
    }

    /// An argument of an attribute, if both are there. The first must be.
    pub(super) fn attribute_number(
        &mut self,
        attributes: &[Attribute],
        name: &str,
        index: usize,
    ) -> Outcome<Option<u32>> {
        match attribute(attributes, name) {
            Some(found) if found.arguments.is_empty() => {
                Err(misuse(format!("`{name}` needs a number"), found.name.span))
            }
            found => found
                .and_then(|it| it.arguments.get(index))
                .map(|argument| self.constant_u32(argument))
                .transpose(),
        }
    }

    /// Refuses what would change the meaning and is not among `known`, and warns of the rest.
    pub(super) fn check_attributes(
        &mut self,
        attributes: &[Attribute],
        known: &[&str],
    ) -> Outcome<()> {
        for Name { text, span } in
            attributes.iter().map(|it| &it.name).filter(|name| !known.contains(&&*name.text))
        {
            if text.starts_with("vk::") {
                return Err(Problem::unsupported(&format!("`{text}` here"), *span));
            }
            self.warn(format!("the attribute `{text}` means nothing here"), *span);
        }
        Ok(())
    }

    pub(super) fn declare_enum(&mut self, written: &ast::Enum) -> Outcome<Type> {
        let scalar = match written
            .underlying
            .as_ref()
            .map(|ty| Ok::<_, Problem>((self.type_named(ty)?.ty, ty.span)))
            .transpose()?
        {
            None => Scalar::I32,
            Some((Type::Numeric(scalar, Shape::Scalar), _)) if scalar.is_integer() => scalar,
            Some((other, span)) => {
                return Err(type_error(format!("an enum cannot be a `{other}`"), span));
            }
        };
        let text = written.name.as_ref().map_or("", |name| &name.text);
        let (outer, scope) =
            (self.context.scope, self.add_scope(written.name.as_ref().map(|_| text)));
        let ty = Type::Enum(Rc::new(Enum {
            scope,
            name: self.qualified(if text.is_empty() { "enum" } else { text }),
            scalar,
        }));
        if let Some(name) = &written.name {
            self.declare(name, Symbol::Type(ty.clone().into()))?;
        }
        let (mut next, mut values) = (0, Vec::new());
        for (name, value) in &written.enumerators {
            let given = value
                .as_ref()
                .map(|value| self.in_scope(scope, |this| this.constant_integer(value)));
            let number = given.and_then(|given| self.recover(given)).unwrap_or(next);
            let value = Expr::number(ty.clone(), scalar.normalise(number as u64), name.span);
            for scope in [Some(scope), (!written.is_scoped).then_some(outer)].into_iter().flatten()
            {
                let declared =
                    self.in_scope(scope, |this| this.declare(name, Symbol::Value(value.clone())));
                self.recover(declared);
            }
            self.in_scope(scope, |this| this.note_constant(name, &value, written.is_scoped));
            if !written.is_scoped {
                self.note_constant(name, &value, true);
            }
            next = self.integer(value)? + 1;
            values.push((name.text.to_string(), next - 1));
        }
        written
            .name
            .iter()
            .for_each(|name| self.note_enum(name, scalar, std::mem::take(&mut values)));
        Ok(ty)
    }

    /// The member `name` of a struct or of its bases.
    pub(super) fn find_member(&self, owner: &Struct, name: &str) -> Option<Symbol> {
        self.find_in(owner.scope, name, Wanted::Any)
    }
}

/// The byte that `c2.y` means.
fn packed_offset(words: &[Name]) -> Option<u32> {
    let mut words = words.iter().skip_while(|word| word.text.contains('_'));
    let register: u32 = words.next()?.text.strip_prefix(['c', 'C'])?.parse().ok()?;
    let lane = words
        .next()
        .map_or(Some(0), |lane| "xyzw".find(&*lane.text).or("rgba".find(&*lane.text)))?;
    register.checked_mul(16)?.checked_add(lane as u32 * 4)
}
