//! The constants and types that a file gives to Rust.

use super::state::{Checker, type_error};
use crate::problem::line_of;
use crate::syntax::ast::{Name, Span};
use crate::text::evaluate::Value;
use crate::typed::program::{Binding, GlobalKind};
use crate::typed::scalar::Scalar;
use crate::typed::tree::Expr;
use crate::typed::types::{Resource, ResourceKind, Shape, Type};
use port_model::{Body, Constant, Definition};
use port_spirv::ir::TYPE_CARRIER_PREFIX;
use std::collections::BTreeSet;
use std::rc::Rc;

fn shared(scalar: Scalar) -> Option<port_model::Scalar> {
    let size = u64::from(scalar.width() / 8);
    match scalar {
        // The size of the others depends on a flag.
        Scalar::F32 | Scalar::F64 => port_model::Scalar::float(size),
        Scalar::MinI16 | Scalar::MinU16 => None,
        _ => port_model::Scalar::integer(size, scalar.is_signed()).filter(|_| !scalar.is_float()),
    }
}

impl Checker<'_> {
    /// Whether what is declared now has a name that holds in the whole file.
    fn is_in_namespace(&self) -> bool {
        self.frame.function.is_none()
            && self.context.instance.is_none()
            && self.outwards().all(|scope| self.scopes[scope].owner.is_none())
    }

    pub(super) fn note_constant(&mut self, name: &Name, value: &Expr, is_published: bool) {
        let (Some(&[bits]), Some((scalar, Shape::Scalar))) = (value.constant(), value.ty.numeric())
        else {
            return;
        };
        let Some(shared) = shared(scalar).filter(|_| self.is_in_namespace()) else { return };
        let value = match scalar.is_float() {
            true => Value::Float(shared, f64::from_bits(bits)),
            false => Value::Integer(shared, bits.into()).to(shared),
        };
        let (qualified, token) =
            (self.qualified(&name.text), self.source.tokens.get(name.span.first as usize));
        if is_published
            && token
                .is_some_and(|token| self.source.origins.files[token.place.file as usize].is_own)
        {
            let location = line_of(self.source, name.span);
            self.names.constants.push(Constant {
                name: qualified.replace("::", "_"),
                value: value.number(),
                location,
            });
        }
        self.names.values.insert(qualified, value);
    }

    pub(super) fn note_type(&mut self, name: &Name, ty: Type) {
        if self.is_in_namespace() {
            self.names.type_places.extend(
                line_of(self.source, name.span).map(|place| (name.text.to_string(), place)),
            );
            self.named_types.push((name.text.clone(), ty));
        }
    }

    pub(super) fn note_enum(&mut self, name: &Name, scalar: Scalar, values: Vec<(String, i128)>) {
        let (name, location) = (name.text.to_string(), line_of(self.source, name.span));
        if let Some(scalar) =
            shared(scalar.stored()).filter(|_| self.options.exported_types.contains(&name))
        {
            self.names.type_places.extend(location.clone().map(|place| (name.clone(), place)));
            self.names.enums.push(Definition {
                name,
                qualifier: None,
                location,
                body: Body::Enum(scalar, values),
            });
        }
    }

    /// Gives each exported type a buffer, and so a layout.
    pub(super) fn export_types(&mut self) {
        for name in self.options.exported_types.iter().collect::<BTreeSet<_>>() {
            let Some((_, element)) =
                self.named_types.iter().find(|(known, _)| **known == **name).cloned()
            else {
                continue;
            };
            let span = Span::NONE;
            let usable = match element.has_resources() {
                true => Err(type_error(
                    format!("`{name}` holds a resource, and so has no layout"),
                    span,
                )),
                false => self.sized(&element, span),
            };
            if self.recover(usable).is_some() {
                let (kind, order) = (ResourceKind::Structured, self.settings.order);
                let ty = Type::Resource(Rc::new(Resource {
                    name: "StructuredBuffer".into(),
                    kind,
                    element,
                    order,
                    is_writable: false,
                }));
                let (id, _) = self.add_global(
                    format!("{TYPE_CARRIER_PREFIX}{name}"),
                    span,
                    &ty,
                    true,
                    GlobalKind::Resource(Binding::FREE),
                );
                self.program.carriers.push(id);
            }
        }
    }
}
