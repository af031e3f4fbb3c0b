//! Declarations of templates and of their specialisations, which are kept as syntax.

use super::scopes::Wanted;
use super::state::{Checker, Context, Outcome, Overload, Symbol, Template};
use crate::problem::Problem;
use crate::syntax::ast::{self, Base, Item, Name, Segment, Span};
use std::rc::Rc;

/// The name that a template declares, with arguments if it is a specialisation.
pub(super) fn declared_name(template: &ast::Template) -> Option<Segment> {
    match &template.item {
        Item::Function(function) => Some(function.name.last.clone()),
        Item::Variables(variables) => {
            match (&variables.ty.base, variables.declarators.as_slice()) {
                (Base::Struct(written), []) => written.name.clone(),
                (_, [only]) if only.owner.is_none() => {
                    Some(Segment { name: only.name.clone(), arguments: None })
                }
                _ => None,
            }
        }
        _ => None,
    }
}

pub(super) fn struct_of(template: &ast::Template) -> Option<&Rc<ast::Struct>> {
    let Item::Variables(variables) = &template.item else { return None };
    if let Base::Struct(written) = &variables.ty.base { Some(written) } else { None }
}

pub(super) fn function_of(template: &ast::Template) -> Option<&Rc<ast::Function>> {
    if let Item::Function(function) = &template.item { Some(function) } else { None }
}

impl Checker<'_> {
    pub(super) fn declare_template(&mut self, written: &Rc<ast::Template>) -> Outcome<()> {
        let span = written.parameters.first().map_or(Span::NONE, |first| first.name.span);
        let Segment { name, arguments } = declared_name(written)
            .ok_or_else(|| Problem::unsupported("this kind of template", span))?;
        let form = (written.clone(), self.context.clone());
        let (function, known) =
            (function_of(written), self.find_in(self.context.scope, &name.text, Wanted::Template));
        match (function, known) {
            (Some(function), _) if written.parameters.is_empty() => {
                return self.specialise_function(function);
            }
            (Some(function), _)
                if let Some(Segment { name, arguments: Some(_) }) =
                    function.name.qualifiers.last() =>
            {
                match self.find(&name.text, Wanted::Template) {
                    Some(Symbol::Template(owner)) => {
                        self.templates[owner].methods.push(written.clone())
                    }
                    _ => return Err(self.unknown(None, name, "template")),
                }
            }
            (Some(function), _) => {
                let scope = self.scope_of(&function.name)?.unwrap_or(self.context.scope);
                self.in_scope(scope, |this| this.declare_function_template(written, &name))?;
            }
            (None, Some(Symbol::Template(primary))) if arguments.is_some() => {
                self.templates[primary].specialisations.push(form)
            }
            (None, _) if arguments.is_some() => return Err(self.unknown(None, &name, "template")),
            (None, Some(Symbol::Template(primary))) if self.is_only_declared(primary) => {
                self.templates[primary].forms.push(form)
            }
            (None, Some(Symbol::Template(_)))
                if struct_of(written).is_some_and(|it| it.items.is_none()) => {}
            (None, _) => {
                let template = self.add_template(&name, written);
                self.declare(&name, Symbol::Template(template))?;
            }
        }
        Ok(())
    }

    fn add_template(&mut self, name: &Name, written: &Rc<ast::Template>) -> usize {
        let (specialisations, methods, instances) = Default::default();
        let forms = vec![(written.clone(), self.context.clone())];
        self.templates.push(Template {
            name: name.clone(),
            forms,
            specialisations,
            methods,
            instances,
        });
        self.templates.len() - 1
    }

    pub(super) fn form(&self, template: usize) -> (Rc<ast::Template>, Context) {
        self.templates[template].forms.last().expect("a template is made with one").clone()
    }

    fn is_only_declared(&self, template: usize) -> bool {
        let (form, _) = self.form(template);
        struct_of(&form).is_some_and(|it| it.items.is_none())
            || function_of(&form).is_some_and(|it| it.body.is_none())
    }

    fn declare_function_template(
        &mut self,
        written: &Rc<ast::Template>,
        name: &Name,
    ) -> Outcome<()> {
        let overloads = match self.find_in(self.context.scope, &name.text, Wanted::Template) {
            Some(Symbol::Functions(overloads)) => overloads,
            _ => Vec::new(),
        };
        let prototype = overloads.into_iter().find_map(|overload| match overload {
            Overload::Template(known)
                if self.is_only_declared(known)
                    && self.outline(&self.form(known).0) == self.outline(written) =>
            {
                Some(known)
            }
            _ => None,
        });
        let Some(template) = prototype else {
            let template = self.add_template(name, written);
            return self.declare(name, Symbol::Functions(vec![Overload::Template(template)]));
        };
        self.templates[template].forms.push((written.clone(), self.context.clone()));
        Ok(())
    }

    /// The words of a function template's parameter types, with its own parameters as numbers.
    fn outline(&self, template: &ast::Template) -> Vec<String> {
        let spans =
            function_of(template).into_iter().flat_map(|it| &it.parameters).map(|it| it.ty.span);
        let tokens = spans.flat_map(|span| {
            self.source.tokens.get(span.first as usize..=span.last as usize).unwrap_or_default()
        });
        let word = |text: &Rc<str>| {
            template
                .parameters
                .iter()
                .position(|it| it.name.text == *text)
                .map_or(text.to_string(), |at| at.to_string())
        };
        tokens
            .filter(|token| !token.is_any(&["const", "in"]))
            .map(|token| word(&token.text))
            .collect()
    }
}
