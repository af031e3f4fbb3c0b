//! Learns a template's arguments from the types that a call or an instance has.

use super::state::{Argument, Checker};
use crate::syntax::ast::{self, Base, Dimensions, ExprKind, Path, TemplateParameter, TypeName};
use crate::typed::scalar::Scalar;
use crate::typed::types::{Length, Shape, Type};

pub(super) type Deduced = Vec<Option<Argument>>;

impl Checker<'_> {
    /// Learns the `parameters` that stand in `pattern`. Returns how many of its parts are no parameter.
    pub(super) fn deduce(
        &self,
        parameters: &[TemplateParameter],
        pattern: &ast::Argument,
        given: &Argument,
        deduced: &mut Deduced,
    ) -> isize {
        match (pattern, given) {
            (ast::Argument::Value(ast::Expr { kind: ExprKind::Path(path), .. }), _) => {
                self.deduce_path(parameters, path, given, deduced)
            }
            (ast::Argument::Type(pattern), Argument::Type(ty)) => {
                self.deduce_type(parameters, (pattern, &pattern.dimensions), ty, deduced)
            }
            _ => 1,
        }
    }

    pub(super) fn deduce_type(
        &self,
        parameters: &[TemplateParameter],
        (pattern, dimensions): (&TypeName, &Dimensions),
        mut ty: &Type,
        deduced: &mut Deduced,
    ) -> isize {
        let mut precision = 0;
        for dimension in dimensions {
            let Type::Array(element, length) = ty else { return 0 };
            if let (Some(ast::Expr { kind: ExprKind::Path(path), .. }), Length::Fixed(length)) =
                (dimension, length)
            {
                precision += self.deduce_path(
                    parameters,
                    path,
                    &Argument::Value(Scalar::U32, (*length).into()),
                    deduced,
                );
            }
            (precision, ty) = (precision + 1, element);
        }
        let Base::Path(path) = &pattern.base else { return precision };
        precision + self.deduce_path(parameters, path, &Argument::Type(ty.clone()), deduced)
    }

    fn deduce_path(
        &self,
        parameters: &[TemplateParameter],
        pattern: &Path,
        given: &Argument,
        deduced: &mut Deduced,
    ) -> isize {
        if let Some(index) =
            pattern.word().and_then(|word| parameters.iter().position(|it| *it.name.text == *word))
        {
            deduced[index].get_or_insert_with(|| given.clone());
            return 0;
        }
        let count = |count: u8| Argument::Value(Scalar::I32, count.into());
        let (Some(patterns), Argument::Type(ty)) = (&pattern.last.arguments, given) else {
            return 256;
        };
        let name = &pattern.last.name.text;
        let parts = match ty {
            Type::Numeric(scalar, shape) => match (*shape, &**name) {
                (Shape::Vector(lanes), "vector") => {
                    vec![Argument::Type(Type::scalar(*scalar)), count(lanes)]
                }
                (Shape::Matrix(rows, columns), "matrix") => {
                    vec![Argument::Type(Type::scalar(*scalar)), count(rows), count(columns)]
                }
                _ => Vec::new(),
            },
            Type::Resource(resource) => vec![Argument::Type(resource.element.clone())],
            Type::Struct(definition) => {
                let origin = [definition]
                    .into_iter()
                    .chain(definition.bases())
                    .filter_map(|it| self.origins.get(&it.scope));
                origin
                    .filter(|it| self.templates[it.template].name.text == *name)
                    .map(|it| it.arguments.clone())
                    .next()
                    .unwrap_or_default()
            }
            _ => Vec::new(),
        };
        1 + patterns
            .iter()
            .zip(&parts)
            .map(|(pattern, part)| self.deduce(parameters, pattern, part, deduced))
            .sum::<isize>()
    }
}
