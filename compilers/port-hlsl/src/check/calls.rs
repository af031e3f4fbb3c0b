//! Calls: what is called, which overload, and how its arguments are passed.

use super::expressions::root_local;
use super::library::is_intrinsic;
use super::scopes::Wanted;
use super::state::{Checker, Outcome, Overload, ROOT, Symbol, type_error};
use crate::problem::Problem;
use crate::syntax::ast::{self, ExprKind as Written, Path, Segment, Span};
use crate::typed::tree::{Expr, ExprKind, FunctionId, LocalId};
use crate::typed::types::Type;
use port_model::Kind;
use port_spirv::ir::Direction;

/// The most candidates that one error shows.
const MAX_SHOWN: usize = 12;

/// The lower, the better: the cost of the arguments, and then what breaks a tie.
type Rank = (u64, isize, bool);

pub(super) fn listed(arguments: &[Expr]) -> String {
    format!(
        "({})",
        arguments.iter().map(|argument| argument.ty.to_string()).collect::<Vec<_>>().join(", ")
    )
}

pub(super) fn counted(arguments: usize) -> String {
    format!("{arguments} argument{}", if arguments == 1 { "" } else { "s" })
}

impl Checker<'_> {
    pub(super) fn arguments(&mut self, written: &[ast::Expr]) -> Outcome<Vec<Expr>> {
        written.iter().map(|argument| self.expr(argument)).collect()
    }

    pub(super) fn call_written(
        &mut self,
        callee: &ast::Expr,
        written: &[ast::Expr],
        span: Span,
    ) -> Outcome<Expr> {
        let object = match &callee.kind {
            Written::Path(path) if path.word() != Some("this") => {
                return self.call_path(path, written, span);
            }
            Written::Member(object, path) => {
                let object = self.expr(object)?;
                let object = self.contents(object, &Type::Void);
                match object.ty.clone() {
                    Type::Resource(resource) => {
                        return self.call_method(object, &resource, &path.last, written, span);
                    }
                    Type::Struct(owner) => match self.member_symbol(&owner, path)? {
                        Symbol::Functions(overloads) => {
                            let arguments = self.arguments(written)?;
                            return self.call_overloads(
                                &overloads,
                                &path.last,
                                Some(object),
                                arguments,
                                span,
                            );
                        }
                        other => self.value_of(other, path, Some(object))?,
                    },
                    other => {
                        return Err(Problem::new(
                            Kind::Name,
                            format!("a `{other}` has no method `{}`", path.last.name.text),
                            path.span,
                        ));
                    }
                }
            }
            _ => self.expr(callee)?,
        };
        let arguments = self.arguments(written)?;
        self.overloaded_operator("()", object, arguments, span)
    }

    fn call_path(&mut self, path: &Path, written: &[ast::Expr], span: Span) -> Outcome<Expr> {
        let (scope, name) = (self.scope_of(path)?, &path.last.name);
        let found = self.segment(scope, &path.last, Wanted::Any)?;
        if found.is_none() && &*name.text == "printf" {
            return self.print(written, span);
        }
        let mut arguments = self.arguments(written)?;
        let mut overloads = match found {
            Some(Symbol::Functions(overloads)) => overloads,
            Some(Symbol::Type(declared)) => {
                return match arguments.len() {
                    1 => self.cast(arguments.remove(0), &declared.ty, span),
                    0 => self
                        .sized(&declared.ty, span)
                        .map(|()| Expr::new(declared.ty, ExprKind::Zero, span)),
                    _ => self.construct(arguments, &declared.ty, span),
                };
            }
            Some(other) => match self.value_of(other, path, None)? {
                object @ Expr { ty: Type::Struct(_), .. } => {
                    return self.overloaded_operator("()", object, arguments, span);
                }
                // As in `float length = length(v)`.
                _ if is_intrinsic(&name.text) => Vec::new(),
                other => {
                    return Err(type_error(
                        format!("`{}` is a `{}`, not a function", name.text, other.ty),
                        name.span,
                    ));
                }
            },
            None => Vec::new(),
        };
        if scope.is_none() && !overloads.iter().any(|&overload| self.is_member(overload)) {
            self.add_associated(&mut overloads, &name.text, &arguments);
        }
        if scope.is_none_or(|scope| scope == ROOT) && is_intrinsic(&name.text) {
            let own = self
                .ranked(&overloads, &path.last, None, &arguments)
                .into_iter()
                .filter_map(|it| it.ok())
                .min_by_key(|it| it.0);
            // One in a namespace or a struct hides the intrinsic, and one beside it must fit as well.
            let wins = |&((cost, ..), id): &(Rank, FunctionId)| {
                self.program.function(id).name.contains("::")
                    || self.intrinsic_cost(&name.text, &arguments).is_none_or(|other| cost <= other)
            };
            if !own.as_ref().is_some_and(wins)
                && (overloads.is_empty() || arguments.iter().all(|it| it.ty.numeric().is_some()))
            {
                return self.call_intrinsic(name, arguments, span);
            }
        }
        if overloads.is_empty() {
            return Err(self.unknown(scope, name, "function"));
        }
        self.call_overloads(&overloads, &path.last, None, arguments, span)
    }

    pub(super) fn is_member(&self, overload: Overload) -> bool {
        match overload {
            Overload::Function(id) => self.signatures[id.0].owner.is_some(),
            Overload::Template(template) => {
                self.scopes[self.templates[template].forms[0].1.scope].owner.is_some()
            }
        }
    }

    /// Adds the functions that stand beside the types of `arguments`, as C++ does.
    pub(super) fn add_associated(
        &self,
        overloads: &mut Vec<Overload>,
        name: &str,
        arguments: &[Expr],
    ) {
        for argument in arguments {
            let own = match &argument.ty {
                Type::Struct(definition) => definition.scope,
                Type::Enum(named) => named.scope,
                _ => continue,
            };
            let mut outwards =
                std::iter::successors(self.scopes[own].parent, |&scope| self.scopes[scope].parent);
            if let Some(Symbol::Functions(found)) =
                outwards.find_map(|scope| self.find_in(scope, name, Wanted::Any))
            {
                overloads.extend(
                    found
                        .iter()
                        .filter(|it| !overloads.contains(it) && !self.is_member(**it))
                        .collect::<Vec<_>>(),
                );
            }
        }
    }

    /// For each overload, how well it fits; or where it is, and why it does not.
    fn ranked(
        &mut self,
        overloads: &[Overload],
        name: &Segment,
        object: Option<&Expr>,
        arguments: &[Expr],
    ) -> Vec<Result<(Rank, FunctionId), (Span, String)>> {
        let is_fixed = overloads.len() > 1
            && object
                .cloned()
                .or_else(|| self.this(Span::NONE).ok())
                .is_some_and(|it| self.why_fixed(&it).is_some());
        let mut rank = |overload: Overload| {
            let (id, precision) = match overload {
                Overload::Function(id) if name.arguments.is_some() => {
                    return Err((self.program.function(id).span, "this is no template".into()));
                }
                Overload::Function(id) => (id, isize::MAX),
                Overload::Template(template) => {
                    let types: Vec<Type> =
                        arguments.iter().map(|argument| argument.ty.clone()).collect();
                    let instance = self.instance_for(template, name, &types);
                    instance.map_err(|problem| {
                        (self.templates[template].name.span, problem.message().to_owned())
                    })?
                }
            };
            let cost = self.cost_of_call(id, arguments).map_err(|why| {
                (self.program.function(id).span, format!("`{}` {why}", self.describe(id)))
            })?;
            Ok(((cost, -precision, self.signatures[id.0].is_const != is_fixed), id))
        };
        overloads.iter().map(|&overload| rank(overload)).collect()
    }

    fn cost_of_call(&self, id: FunctionId, arguments: &[Expr]) -> Result<u64, String> {
        let function = self.program.function(id);
        let parameters = &function.parameters[usize::from(function.is_method)..];
        if arguments.len() > parameters.len()
            || (arguments.len()..parameters.len()).any(|index| self.default_of(id, index).is_none())
        {
            return Err(format!("takes {}, not {}", counted(parameters.len()), arguments.len()));
        }
        let mut total = 0;
        for (index, (argument, (ty, direction))) in arguments.iter().zip(parameters).enumerate() {
            let (inwards, outwards) =
                (|| self.cost(&argument.ty, ty), || self.cost(ty, &argument.ty));
            let cost = match direction {
                Direction::In => inwards(),
                _ if matches!((&argument.ty, ty), (Type::Struct(derived), Type::Struct(base)) if derived.path_to(base).is_some()) => {
                    inwards()
                }
                _ if argument.ty != *ty
                    && (argument.ty.numeric().is_none() || ty.numeric().is_none()) =>
                {
                    None
                }
                Direction::Out => outwards(),
                Direction::InOut => inwards().and(outwards()),
            };
            total += cost.ok_or_else(|| {
                format!("cannot take a `{}` as argument {}", argument.ty, index + 1)
            })?;
        }
        Ok(total)
    }

    /// The declaration that gives a parameter its default.
    fn default_of(&self, id: FunctionId, index: usize) -> Option<usize> {
        self.signatures[id.0].declarations.iter().position(|(it, _)| {
            it.parameters.get(index).is_some_and(|it| it.declarator.initialiser.is_some())
        })
    }

    pub(super) fn call_overloads(
        &mut self,
        overloads: &[Overload],
        name: &Segment,
        object: Option<Expr>,
        arguments: Vec<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        let ranked = self.ranked(overloads, name, object.as_ref(), &arguments);
        let mut fitting: Vec<(Rank, FunctionId)> = ranked.iter().flatten().copied().collect();
        fitting.sort_by_key(|&(rank, _)| rank);
        fitting.truncate(fitting.iter().take_while(|(rank, _)| *rank == fitting[0].0).count());
        let text = &name.name.text;
        match fitting[..] {
            [(_, id)] => self.call(id, object, arguments, span),
            [] => {
                let problem = type_error(format!("no `{text}` takes {}", listed(&arguments)), span);
                Err(ranked
                    .into_iter()
                    .filter_map(Result::err)
                    .take(MAX_SHOWN)
                    .fold(problem, |problem, (span, why)| problem.at(span, why)))
            }
            _ => {
                let problem = type_error(
                    format!("several `{text}` fit {} equally", listed(&arguments)),
                    span,
                )
                .help("cast the arguments");
                let show = |problem: Problem, &(_, id): &(Rank, FunctionId)| {
                    problem.at(self.program.function(id).span, format!("`{}`", self.describe(id)))
                };
                Err(fitting.iter().take(MAX_SHOWN).fold(problem, show))
            }
        }
    }

    /// Calls a function that can take `arguments`. A method with no `object` is one of `this`.
    pub(super) fn call(
        &mut self,
        id: FunctionId,
        object: Option<Expr>,
        arguments: Vec<Expr>,
        span: Span,
    ) -> Outcome<Expr> {
        let function = self.program.function(id);
        let (result, parameters, is_method) =
            (function.result.clone(), function.parameters.clone(), function.is_method);
        if result != Type::Void {
            self.sized(&result, span)?;
        }
        let (mut passed, mut effects, mut arguments) =
            (Vec::new(), Vec::new(), arguments.into_iter());
        match self.signatures[id.0].owner.clone().filter(|_| is_method) {
            Some(owner) => {
                let object = object.map_or_else(|| self.this(span), Ok)?;
                passed.push(self.as_base(object, &owner)?);
                match root_local(&passed[0]) {
                    Some(LocalId(0)) => self.frame.body.own_methods.push(id),
                    Some(_) => {}
                    None => {
                        self.frame.body.has_effects |=
                            !self.signatures[id.0].is_const && self.why_fixed(&passed[0]).is_none()
                    }
                }
                // A method may change a constant object, as if that were a copy.
                if self.why_fixed(&passed[0]).is_some() {
                    let object = passed.remove(0);
                    passed.push(Expr::new(
                        object.ty.clone(),
                        ExprKind::Fixed(Box::new(object)),
                        span,
                    ));
                }
            }
            None => effects.extend(object.filter(|object| !object.is_idle())),
        }
        for (index, (ty, direction)) in parameters[usize::from(is_method)..].iter().enumerate() {
            self.passable(ty, span)?;
            let argument = match arguments.next() {
                Some(argument) => argument,
                None => {
                    let (written, context) = self.signatures[id.0].declarations
                        [self.default_of(id, index).ok_or(Problem::REPORTED)?]
                    .clone();
                    let default = written.parameters[index]
                        .declarator
                        .initialiser
                        .as_ref()
                        .ok_or(Problem::REPORTED)?;
                    self.within(context, |this| this.expr_as(default, ty))?
                }
            };
            passed.push(match (direction, ty) {
                (Direction::In, _) => self.convert(argument, ty)?,
                (_, Type::Struct(base)) => {
                    self.write_to(&argument).and_then(|()| self.as_base(argument, base))?
                }
                // The function may write through a resource, though it cannot replace a global one.
                (_, Type::Resource(_)) if self.why_fixed(&argument).is_some() => {
                    Expr::sequence(vec![argument], span)
                }
                _ => self.write_to(&argument).map(|()| argument)?,
            });
        }
        self.want(id, span);
        let call = Expr::new(result, ExprKind::Call(id, passed), span);
        Ok(if effects.is_empty() {
            call
        } else {
            Expr::sequence(effects.into_iter().chain([call]).collect(), span)
        })
    }
}
