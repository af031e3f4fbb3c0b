//! Declaring and defining functions and methods.

use super::state::{Checker, Context, Outcome, Overload, Signature, Symbol, misuse, type_error};
use super::structs::VARYING_ATTRIBUTES;
use crate::problem::Problem;
use crate::syntax::ast::{self, Qualifier, Span, attribute};
use crate::typed::program::{Body, Function};
use crate::typed::tree::FunctionId;
use crate::typed::types::{Struct, Type};
use port_model::Kind;
use port_spirv::ir::Direction;
use port_spirv::spec::{FunctionControl, LinkageType};
use std::rc::Rc;

const ATTRIBUTES: [&str; 7] = [
    "numthreads",
    "shader",
    "wavesize",
    "earlydepthstencil",
    "noinline",
    "rootsignature",
    "nodiscard",
];

type Parameters = Vec<(Type, Direction)>;

impl Checker<'_> {
    /// Declares a function, and checks its body as soon as that can be done.
    pub(super) fn function(&mut self, written: &Rc<ast::Function>) -> Outcome<()> {
        let outside = self.scope_of(&written.name)?;
        let (scope, name) = (outside.unwrap_or(self.context.scope), &written.name.last.name);
        let declared =
            self.in_scope(scope, |this| this.declare_function(written, scope, outside.is_some()));
        let id = declared.inspect_err(|_| _ = self.declare(name, Symbol::Faulty))?;
        match &self.signatures[id.0].owner {
            _ if written.body.is_none() => {}
            Some(_) if self.context.instance.is_some() => {}
            Some(_) => self.methods.push(id),
            None => self.define(id),
        }
        Ok(())
    }

    /// Finds or adds the function in `scope` that `written` declares.
    pub(super) fn declare_function(
        &mut self,
        written: &Rc<ast::Function>,
        scope: usize,
        must_exist: bool,
    ) -> Outcome<FunctionId> {
        let (name, (result, parameters)) = (&written.name.last.name, self.signature(written)?);
        let overloads = match self.scopes[scope].values.get(&name.text) {
            Some((Symbol::Functions(overloads), _)) => overloads.as_slice(),
            _ => &[],
        };
        let is_same = |&id: &FunctionId| {
            let known = self.program.function(id);
            let types = known.parameters[usize::from(known.is_method)..].iter().map(|(ty, _)| ty);
            types.eq(parameters.iter().map(|(ty, _)| ty))
                && self.signatures[id.0].is_const == written.is_const
                && (&*name.text != "operator" || known.result == result)
        };
        let mut plain = overloads
            .iter()
            .filter_map(|it| if let Overload::Function(id) = it { Some(*id) } else { None });
        let Some(id) = plain.find(is_same) else {
            if must_exist {
                return Err(Problem::new(
                    Kind::Name,
                    format!("no declaration of `{}` has these parameters", name.text),
                    name.span,
                ));
            }
            let owner = self.scopes[scope].owner.clone();
            let id =
                self.add_function(written, self.qualified(&name.text), owner, (result, parameters));
            return self
                .declare(name, Symbol::Functions(vec![Overload::Function(id)]))
                .map(|()| id);
        };
        let known = self.program.function(id);
        if known.result != result || known.parameters[usize::from(known.is_method)..] != parameters
        {
            let message = format!(
                "`{}` is declared before with another result, or other directions",
                name.text
            );
            return Err(type_error(message, name.span).at(known.span, "declared here"));
        }
        if self.signatures[id.0].definition.is_some() && written.body.is_some() {
            return Err(Problem::new(
                Kind::Name,
                format!("`{}` is defined twice", name.text),
                name.span,
            )
            .at(known.span, "first defined here"));
        }
        self.add_declaration(id, written);
        Ok(id)
    }

    pub(super) fn signature(&mut self, written: &ast::Function) -> Outcome<(Type, Parameters)> {
        let stage = attribute(&written.attributes, "shader").and_then(|it| it.arguments.first());
        if let Some(stage) =
            stage.filter(|it| !matches!(it.string(), Some("compute" | "vertex" | "pixel")))
        {
            return Err(Problem::unsupported(
                &format!("{} shaders", stage.string().unwrap_or("such")),
                stage.span,
            ));
        }
        self.check_attributes(
            &written.attributes,
            &[&ATTRIBUTES[..], &VARYING_ATTRIBUTES].concat(),
        )?;
        let result = self.type_named(&written.result)?.ty;
        let mut parameters = Vec::new();
        for ast::Parameter { attributes, ty, declarator } in &written.parameters {
            self.check_attributes(attributes, &VARYING_ATTRIBUTES)?;
            let direction = match [Qualifier::In, Qualifier::Out].map(|it| ty.qualifiers.has(it)) {
                [true, true] => Direction::InOut,
                [false, true] => Direction::Out,
                _ => Direction::In,
            };
            let base = self.type_named(ty)?.ty;
            parameters
                .push((self.with_dimensions(base, &declarator.dimensions, ty.span)?, direction));
        }
        Ok((result, parameters))
    }

    /// One that the compiler writes.
    pub(super) fn add_plain_function(
        &mut self,
        name: String,
        span: Span,
        result: Type,
        parameters: Parameters,
    ) -> FunctionId {
        let control = FunctionControl::NONE;
        self.program.functions.push(Function {
            name,
            span,
            result,
            parameters,
            is_method: false,
            linkage: None,
            control,
            body: None,
        });
        let (declarations, [is_const, is_static, is_exported, is_wanted]) = Default::default();
        self.signatures.push(Signature {
            owner: None,
            is_const,
            is_static,
            is_exported,
            is_wanted,
            declarations,
            definition: None,
        });
        FunctionId(self.signatures.len() - 1)
    }

    pub(super) fn add_function(
        &mut self,
        written: &Rc<ast::Function>,
        name: String,
        owner: Option<Rc<Struct>>,
        (result, mut parameters): (Type, Parameters),
    ) -> FunctionId {
        let is_static = written.result.qualifiers.has(Qualifier::Static);
        let this = owner
            .clone()
            .filter(|_| !is_static)
            .map(|owner| (Type::Struct(owner), Direction::InOut));
        let is_method = this.is_some();
        parameters.splice(..0, this);
        let id = self.add_plain_function(name, written.name.span, result, parameters);
        self.program.functions[id.0].is_method = is_method;
        let signature = &mut self.signatures[id.0];
        (signature.owner, signature.is_const, signature.is_static) =
            (owner, written.is_const, is_static);
        self.add_declaration(id, written);
        id
    }

    pub(super) fn add_declaration(&mut self, id: FunctionId, written: &Rc<ast::Function>) {
        let (signature, function) = (&mut self.signatures[id.0], &mut self.program.functions[id.0]);
        signature.is_exported |= written.result.qualifiers.has(Qualifier::Export);
        if written.body.is_some() {
            (signature.definition, function.span) =
                (Some(signature.declarations.len()), written.name.span);
        }
        signature.declarations.push((written.clone(), self.context.clone()));
        if attribute(&written.attributes, "noinline").is_some() {
            function.control = FunctionControl::DONT_INLINE;
        }
        let can_link =
            signature.owner.is_none() && !signature.is_static && self.context.instance.is_none();
        function.linkage = match signature.definition {
            None => can_link.then_some(LinkageType::Import),
            Some(_) => (can_link && signature.is_exported).then_some(LinkageType::Export),
        };
    }

    /// Checks the methods whose structs have ended.
    pub(super) fn define_methods(&mut self) {
        while !self.methods.is_empty() {
            std::mem::take(&mut self.methods).into_iter().for_each(|id| self.define(id));
        }
    }

    /// Notes a call at `span`, for which the function needs a body or an import.
    pub(super) fn want(&mut self, id: FunctionId, span: Span) {
        self.frame.body.callees.push(id);
        let signature = &mut self.signatures[id.0];
        if !std::mem::replace(&mut signature.is_wanted, true) {
            self.wanted.push_back((id, self.context.instance.clone(), span));
        }
    }

    pub(super) fn define_wanted(&mut self) {
        while let Some((id, instance, span)) = self.wanted.pop_front() {
            if self.signatures[id.0].definition.is_none() {
                self.find_outside_method(id);
            }
            self.define(id);
            self.define_methods();
            let function = self.program.function(id);
            if function.body.is_none() && function.linkage.is_none() {
                let problem =
                    misuse(format!("`{}` is called, and has no definition", function.name), span)
                        .at(function.span, "declared here");
                self.within(Context { instance, ..self.context.clone() }, |this| {
                    this.recover::<()>(Err(problem))
                });
            }
        }
    }

    fn define(&mut self, id: FunctionId) {
        let signature = &self.signatures[id.0];
        let Some(index) = signature.definition.filter(|_| self.program.function(id).body.is_none())
        else {
            return;
        };
        let (written, context) = signature.declarations[index].clone();
        let (statements, body) = self.within(context, |this| {
            this.in_frame(Some(id), |this| {
                this.in_new_scope(|this| {
                    let declared = this.declare_parameters(id, &written);
                    this.recover(declared)?;
                    let statements = this.statements(written.body.as_deref()?);
                    this.check_ending(id, &statements);
                    Some(statements)
                })
            })
        });
        let is_precise = body.is_precise || written.result.qualifiers.has(Qualifier::Precise);
        self.program.functions[id.0].body =
            Some(Body { statements: statements.unwrap_or_default(), is_precise, ..body });
    }

    fn declare_parameters(&mut self, id: FunctionId, written: &ast::Function) -> Outcome<()> {
        let Function { result, parameters, is_method, .. } = self.program.function(id);
        let (result, parameters, skipped) =
            (result.clone(), parameters.clone(), usize::from(*is_method));
        if result != Type::Void {
            self.sized(&result, written.result.span)?;
        }
        for (ty, _) in &parameters[..skipped] {
            self.add_local(&"this".into(), ty, written.is_const);
        }
        for (parameter, (ty, _)) in written.parameters.iter().zip(&parameters[skipped..]) {
            let (name, qualifiers) = (&parameter.declarator.name, parameter.ty.qualifiers);
            self.passable(ty, parameter.ty.span)?;
            self.frame.body.is_precise |= qualifiers.has(Qualifier::Precise);
            let local = self.add_local(&name.text, ty, qualifiers.has(Qualifier::Const));
            self.declare(name, Symbol::Local(self.frame.number, local))?;
        }
        Ok(())
    }

    /// `name` with the types of its parameters.
    pub(super) fn describe(&self, id: FunctionId) -> String {
        let function = self.program.function(id);
        let parameters =
            function.parameters[usize::from(function.is_method)..].iter().map(|(ty, direction)| {
                match direction {
                    Direction::In => ty.to_string(),
                    _ => format!("{} {ty}", direction.keyword()),
                }
            });
        format!("{}({})", function.name, parameters.collect::<Vec<_>>().join(", "))
    }
}
