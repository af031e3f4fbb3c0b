//! The instances of templates.
//!
//! An instance is a template's syntax, checked in a scope where each parameter names its argument.

use super::deduction::Deduced;
use super::scopes::Wanted;
use super::state::{
    Argument, Checker, Context, Instance, Origin, Outcome, Overload, Symbol, misuse, type_error,
};
use super::templates::{declared_name, function_of, struct_of};
use crate::problem::Problem;
use crate::syntax::ast::{self, ExprKind, Segment, Span, TemplateParameter};
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Expr, FunctionId};
use crate::typed::types::{Shape, Struct, Type};
use port_model::Kind;
use std::rc::Rc;

const MAX_INSTANCE_DEPTH: usize = 256;
const MAX_INSTANCES: usize = 32_768;
const MAX_NAME_LENGTH: usize = 4096;

fn spelt(name: &str, arguments: &[Argument]) -> String {
    let spell = |argument: &Argument| match argument {
        Argument::Type(ty) => ty.to_string(),
        Argument::Value(scalar, bits) if scalar.is_signed() => bits.cast_signed().to_string(),
        Argument::Value(_, bits) => bits.to_string(),
    };
    format!("{name}<{}>", arguments.iter().map(spell).collect::<Vec<_>>().join(", "))
}

impl Checker<'_> {
    pub(super) fn argument(&mut self, written: &ast::Argument) -> Outcome<Argument> {
        let value = match self.in_frame(None, |this| this.type_or_value(written)).0? {
            Ok(ty) => return Ok(Argument::Type(ty)),
            Err(value) => self.settle(value),
        };
        let scalar = value.ty.numeric().map_or(Scalar::I32, |(scalar, _)| scalar);
        Ok(Argument::Value(scalar, self.integer(value)? as u64))
    }

    pub(super) fn type_or_value(&mut self, written: &ast::Argument) -> Outcome<Result<Type, Expr>> {
        match written {
            ast::Argument::Type(ty) => Ok(Ok(self.type_named(ty)?.ty)),
            ast::Argument::Value(value) => {
                if let ExprKind::Path(path) = &value.kind
                    && path.word().is_none_or(|word| !matches!(word, "true" | "false" | "this"))
                    && let Symbol::Type(declared) = self.deeper(path.span, |this| {
                        this.resolve(path, Wanted::Any, "type or constant")
                    })?
                {
                    return Ok(Ok(declared.ty));
                }
                self.expr(value).map(Err)
            }
        }
    }

    /// A scope in which each parameter names its argument, or else its default; and all the arguments.
    fn bind_parameters(
        &mut self,
        form: &ast::Template,
        first: &(Rc<ast::Template>, Context),
        given: Deduced,
        span: Span,
    ) -> Outcome<(usize, Vec<Argument>)> {
        if given.len() > form.parameters.len() {
            return Err(type_error(
                format!(
                    "this template takes {} arguments, not {}",
                    form.parameters.len(),
                    given.len()
                ),
                span,
            ));
        }
        let (scope, mut given, mut arguments) =
            (self.add_scope(None), given.into_iter(), Vec::new());
        self.in_scope(scope, |this| {
            for (index, TemplateParameter { name, ty, default }) in
                form.parameters.iter().enumerate()
            {
                let default =
                    default.as_ref().or_else(|| first.0.parameters.get(index)?.default.as_ref());
                let argument = match (given.next().flatten(), default) {
                    (Some(argument), _) => argument,
                    (None, Some(default)) => this.argument(default)?,
                    (None, None) => {
                        return Err(type_error(
                            format!("the template argument `{}` is not known", name.text),
                            span,
                        ));
                    }
                };
                let ty = ty
                    .as_ref()
                    .map(|ty| this.type_named(ty))
                    .transpose()?
                    .map(|declared| declared.ty);
                let (argument, symbol) = match (argument, ty) {
                    (Argument::Type(ty), None) => {
                        (Argument::Type(ty.clone()), Symbol::Type(ty.into()))
                    }
                    (Argument::Value(from, bits), Some(ty))
                        if let Some((to, Shape::Scalar)) = ty.numeric() =>
                    {
                        let bits = from.convert(bits, to);
                        (
                            Argument::Value(to, bits),
                            Symbol::Value(Expr::number(ty, bits, name.span)),
                        )
                    }
                    (_, None) => {
                        return Err(type_error(format!("`{}` must be a type", name.text), span));
                    }
                    (_, Some(ty)) => {
                        return Err(type_error(
                            format!("`{}` must be a constant `{ty}`", name.text),
                            span,
                        ));
                    }
                };
                this.declare(name, symbol)?;
                arguments.push(argument);
            }
            Ok((scope, arguments))
        })
    }

    /// The instance for some arguments. A struct gets its members only when they are needed.
    fn instance(&mut self, template: usize, given: Deduced, span: Span) -> Outcome<Symbol> {
        let ((form, context), first) =
            (self.form(template), self.templates[template].forms[0].clone());
        let outer = self.context.instance.clone();
        let (scope, arguments) = self.within(context.clone(), |this| {
            this.deeper(span, |this| this.bind_parameters(&form, &first, given, span))
        })?;
        if let Some(known) = self.templates[template].instances.get(&arguments) {
            return Ok(known.clone());
        }
        let own = self.templates[template].name.clone();
        let (name, depth) =
            (spelt(&own.text, &arguments), outer.as_ref().map_or(0, |outer| outer.depth + 1));
        self.instance_count += 1;
        if depth > MAX_INSTANCE_DEPTH
            || self.instance_count > MAX_INSTANCES
            || name.len() > MAX_NAME_LENGTH
        {
            let message = format!(
                "templates are over the limit of {MAX_INSTANCE_DEPTH} levels, {MAX_INSTANCES} instances or {MAX_NAME_LENGTH} letters in a name"
            );
            // At once, since an overload that fails is only passed over.
            return self
                .recover(Err(Problem::new(Kind::Limit, message, span)))
                .ok_or(Problem::REPORTED);
        }
        let instance = Some(Rc::new(Instance { name: name.clone(), span, depth, outer }));
        let symbol =
            self.within(Context { scope, instance: instance.clone(), ..context }, |this| {
                if struct_of(&form).is_some() {
                    let definition = this.in_scope(context.scope, |this| this.add_struct(&name));
                    let origin = Origin { template, arguments: arguments.clone(), instance };
                    this.origins.insert(definition.scope, origin);
                    Ok(Symbol::Type(Type::Struct(definition).into()))
                } else if let Some(function) = function_of(&form) {
                    let (signature, owner) =
                        (this.signature(function)?, this.scopes[context.scope].owner.clone());
                    let earlier = function_of(&first.0).unwrap_or(function);
                    let id = this.add_function(earlier, this.qualified(&name), owner, signature);
                    this.add_declaration(id, function);
                    Ok(Symbol::Functions(vec![Overload::Function(id)]))
                } else {
                    let inner = this.add_scope(Some(&name));
                    this.in_scope(inner, |this| {
                        this.in_frame(None, |this| this.item(&form.item)).0
                    })?;
                    this.find_in(inner, &own.text, Wanted::Any).ok_or(Problem::REPORTED)
                }
            })?;
        self.templates[template].instances.insert(arguments, symbol.clone());
        Ok(symbol)
    }

    pub(super) fn instantiate(
        &mut self,
        template: usize,
        written: &[ast::Argument],
        span: Span,
    ) -> Outcome<Symbol> {
        let given = written.iter().map(|it| self.argument(it).map(Some)).collect::<Outcome<_>>()?;
        self.instance(template, given, span)
    }

    /// Gives an instance of a struct template the members of its best specialisation.
    pub(super) fn instantiate_members(&mut self, definition: &Rc<Struct>) -> Outcome<()> {
        let has_begun =
            definition.body.get().is_some() || !self.scopes[definition.scope].types.is_empty();
        let Some(Origin { template, arguments, instance }) =
            self.origins.get(&definition.scope).filter(|_| !has_begun).cloned()
        else {
            return Ok(());
        };
        let span = instance.as_ref().map_or(Span::NONE, |it| it.span);
        let mut fitting = Vec::new();
        for (form, context) in self.templates[template].specialisations.clone() {
            let context = Context { instance: instance.clone(), ..context };
            fitting.extend(
                self.within(context.clone(), |this| this.fit(template, &form, &arguments, span))
                    .map(|fit| (fit, form, context)),
            );
        }
        fitting.sort_by_key(|((precision, _), ..)| *precision);
        let (scope, form, context) = match fitting.as_slice() {
            [.., ((second, _), ..), ((best, _), ..)] if second == best => {
                return Err(type_error(
                    format!("`{}` fits two specialisations equally", definition.name),
                    span,
                ));
            }
            [.., ((_, scope), form, context)] => (*scope, form.clone(), context.clone()),
            [] => {
                let ((form, context), given) =
                    (self.form(template), arguments.into_iter().map(Some).collect());
                let first = (form.clone(), context.clone());
                (
                    self.within(context.clone(), |this| {
                        this.bind_parameters(&form, &first, given, span)
                    })?
                    .0,
                    form,
                    context,
                )
            }
        };
        if let Some(written) = struct_of(&form).filter(|written| written.items.is_some()) {
            self.scopes[definition.scope].parent = Some(scope);
            self.within(Context { instance, ..context }, |this| {
                this.deeper(span, |this| {
                    this.define_struct(definition, written);
                    Ok(())
                })
            })?;
        }
        Ok(())
    }

    /// How precise a specialisation is, and the scope of its parameters, if it is one for `arguments`.
    fn fit(
        &mut self,
        template: usize,
        form: &Rc<ast::Template>,
        arguments: &[Argument],
        span: Span,
    ) -> Option<(isize, usize)> {
        let (patterns, mut deduced) =
            (declared_name(form)?.arguments?, vec![None; form.parameters.len()]);
        let mut precision = 0;
        for (pattern, argument) in patterns.iter().zip(arguments) {
            precision += self.deduce(&form.parameters, pattern, argument, &mut deduced);
        }
        let (scope, _) = self
            .bind_parameters(form, &(form.clone(), self.context.clone()), deduced, span)
            .ok()?;
        let Symbol::Type(meant) =
            self.in_scope(scope, |this| this.instantiate(template, &patterns, span)).ok()?
        else {
            return None;
        };
        let is_it =
            matches!(&meant.ty, Type::Struct(it) if self.origins[&it.scope].arguments == arguments);
        is_it.then_some((precision * 256 - form.parameters.len() as isize, scope))
    }

    /// The instance of a function template for a call, and how precise its parameters are.
    pub(super) fn instance_for(
        &mut self,
        template: usize,
        name: &Segment,
        types: &[Type],
    ) -> Outcome<(FunctionId, isize)> {
        let (form, _) = self.form(template);
        let function = function_of(&form).ok_or(Problem::REPORTED)?;
        let mut deduced = name
            .arguments
            .iter()
            .flatten()
            .map(|it| self.argument(it).map(Some))
            .collect::<Outcome<Deduced>>()?;
        deduced.resize(deduced.len().max(form.parameters.len()), None);
        // A literal decides only what nothing else does, and a later argument converts to what an earlier one decided.
        let mut pairs: Vec<_> = function.parameters.iter().zip(types).collect();
        pairs.sort_by_key(|(_, ty)| ty.numeric().is_some_and(|(scalar, _)| scalar.is_literal()));
        let mut precision = 0;
        for (parameter, ty) in pairs {
            let ty = if let Type::Numeric(scalar, shape) = ty
                && scalar.is_literal()
            {
                &Type::Numeric(scalar.stored(), *shape)
            } else {
                ty
            };
            precision += self.deduce_type(
                &form.parameters,
                (&parameter.ty, &parameter.declarator.dimensions),
                ty,
                &mut deduced,
            );
        }
        match self.instance(template, deduced, name.name.span)? {
            Symbol::Functions(only) if let [Overload::Function(id)] = only[..] => {
                Ok((id, precision * 256 - form.parameters.len() as isize))
            }
            _ => Err(Problem::REPORTED),
        }
    }

    /// Takes `template <> float f<float>(float x) { .. }`.
    pub(super) fn specialise_function(&mut self, written: &Rc<ast::Function>) -> Outcome<()> {
        let scope = self.scope_of(&written.name)?.unwrap_or(self.context.scope);
        let (name, (result, parameters)) =
            (&written.name.last, self.in_scope(scope, |this| this.signature(written))?);
        let types: Vec<Type> = parameters.iter().map(|(ty, _)| ty.clone()).collect();
        let Some(Symbol::Functions(overloads)) =
            self.find_in(scope, &name.name.text, Wanted::Template)
        else {
            return Err(self.unknown(Some(scope), &name.name, "template"));
        };
        let mut fitting = Vec::new();
        for overload in overloads {
            let found = match overload {
                Overload::Template(template) => self.instance_for(template, name, &types).ok(),
                Overload::Function(id) => {
                    self.origins.contains_key(&scope).then_some((id, isize::MAX))
                }
            };
            fitting.extend(found.filter(|&(id, _)| {
                let function = self.program.function(id);
                function.result == result
                    && function.parameters[usize::from(function.is_method)..] == parameters
            }));
        }
        let best = fitting.into_iter().max_by_key(|&(_, precision)| precision);
        let (id, _) = best.ok_or_else(|| {
            misuse(format!("no template `{}` has this form", name.name.text), name.name.span)
        })?;
        let instance = self.signatures[id.0].declarations[0].1.instance.clone();
        self.within(Context { scope, instance, ..self.context.clone() }, |this| {
            this.add_declaration(id, written)
        });
        Ok(())
    }

    /// Looks for a definition that came after the call: outside a struct template, or of a prototype.
    pub(super) fn find_outside_method(&mut self, id: FunctionId) {
        let Some((declared, context)) = self.signatures[id.0].declarations.first().cloned() else {
            return;
        };
        let is_it = |symbol: &Symbol| matches!(symbol, Symbol::Functions(only) if *only == [Overload::Function(id)]);
        let own =
            (0..self.templates.len()).filter(|_| context.instance.is_some()).find_map(|template| {
                let (arguments, _) =
                    self.templates[template].instances.iter().find(|(_, symbol)| is_it(symbol))?;
                Some((vec![self.form(template).0], arguments.clone(), self.form(template).1.scope))
            });
        let of_owner = || {
            let owner = self.signatures[id.0].owner.as_ref()?;
            let Origin { template, arguments, .. } = self.origins.get(&owner.scope)?;
            Some((self.templates[*template].methods.clone(), arguments.clone(), owner.scope))
        };
        let Some((forms, arguments, outer)) = own.or_else(of_owner) else { return };
        for form in forms {
            let Some(written) = function_of(&form)
                .filter(|it| it.name.last.name.text == declared.name.last.name.text)
            else {
                continue;
            };
            self.within(Context { scope: outer, ..context.clone() }, |this| {
                let (given, first) = (
                    arguments.iter().cloned().map(Some).collect(),
                    (form.clone(), context.clone()),
                );
                let (scope, _) =
                    this.bind_parameters(&form, &first, given, written.name.span).ok()?;
                let (_, parameters) = this.in_scope(scope, |this| this.signature(written)).ok()?;
                let known = this.program.function(id);
                let is_same = known.parameters[usize::from(known.is_method)..] == parameters
                    && written.is_const == declared.is_const;
                is_same.then(|| this.in_scope(scope, |this| this.add_declaration(id, written)))
            });
        }
    }
}
