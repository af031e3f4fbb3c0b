//! Statements, and local variables.

use super::scopes::Wanted;
use super::state::{Checker, Declared, Outcome, Symbol, misuse, type_error};
use crate::problem::line_of;
use crate::syntax::ast::{
    self, Attribute, Declarator, Item, Qualifier, Span, StatementKind as Written, Variables,
    attribute,
};
use crate::typed::estimate::estimate;
use crate::typed::program::GlobalKind;
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Case, Expr, ExprKind, FunctionId, Loop, Primitive, Statement};
use crate::typed::types::{Length, Type};
use port_spirv::spec::{LoopControl, SelectionControl};
use rustc_hash::FxHashMap;

/// They change no result.
const HINTS: [&str; 8] =
    ["unroll", "loop", "fastopt", "allow_uav_condition", "branch", "flatten", "forcecase", "call"];

fn hint<T: Copy>(attributes: &[Attribute], choices: [(&str, T); 2], none: T) -> T {
    choices
        .iter()
        .find(|(name, _)| attribute(attributes, name).is_some())
        .map_or(none, |&(_, control)| control)
}

impl Checker<'_> {
    pub(super) fn statements(&mut self, written: &[ast::Statement]) -> Vec<Statement> {
        let mut all = Vec::new();
        written.iter().for_each(|statement| self.add_statement(statement, &mut all));
        all
    }

    fn add_statement(&mut self, written: &ast::Statement, all: &mut Vec<Statement>) {
        let checked = self.deeper(written.span, |this| this.statement(written, all));
        self.recover(checked);
    }

    fn scoped(&mut self, written: &ast::Statement) -> Vec<Statement> {
        match &written.kind {
            Written::Block(statements) => self.in_new_scope(|this| this.statements(statements)),
            _ => self.in_new_scope(|this| this.statements(std::slice::from_ref(written))),
        }
    }

    fn statement(&mut self, written: &ast::Statement, all: &mut Vec<Statement>) -> Outcome<()> {
        let (attributes, span) = (&written.attributes, written.span);
        self.check_attributes(attributes, &HINTS)?;
        let selection = || {
            hint(
                attributes,
                [
                    ("flatten", SelectionControl::FLATTEN),
                    ("branch", SelectionControl::DONT_FLATTEN),
                ],
                SelectionControl::NONE,
            )
        };
        let repetition = || {
            hint(
                attributes,
                [("unroll", LoopControl::UNROLL), ("loop", LoopControl::DONT_UNROLL)],
                LoopControl::NONE,
            )
        };
        let statement = match &written.kind {
            Written::Expr(value) => Statement::Expr(self.expr(value)?),
            Written::Item(item) => return self.local_item(item, all),
            Written::Block(_) => {
                all.extend(self.scoped(written));
                return Ok(());
            }
            Written::If(condition, yes, no) => self.in_new_scope(|this| {
                let condition = this.condition(condition, Some(&Type::BOOL));
                let (yes, no) =
                    (this.scoped(yes), no.as_ref().map(|no| this.scoped(no)).unwrap_or_default());
                condition.map(|condition| Statement::If {
                    condition,
                    yes,
                    no,
                    control: selection(),
                })
            })?,
            Written::For { start, condition, step, body } => {
                let (outer, scope) = (self.context.scope, self.add_scope(None));
                let checked = self.in_scope(scope, |this| {
                    start.iter().for_each(|start| this.add_statement(start, all));
                    let before = condition
                        .as_ref()
                        .map(|it| this.condition(it, Some(&Type::BOOL)))
                        .transpose();
                    let (step, body) = (
                        step.as_ref().map(|step| this.expr(step)).transpose(),
                        this.loop_body(body),
                    );
                    Ok(Loop {
                        before: before?,
                        body,
                        step: step?,
                        after: None,
                        control: repetition(),
                    })
                });
                // Before 2021 its variables outlive it, and hide any others of their names.
                let (variables, outer) =
                    (std::mem::take(&mut self.scopes[scope].values), &mut self.scopes[outer]);
                if self.settings.is_legacy { &mut outer.values } else { &mut outer.of_loops }
                    .extend(variables);
                Statement::Loop(Box::new(checked?))
            }
            Written::Do(body, condition) => {
                let body = self.loop_body(body);
                Statement::Loop(Box::new(Loop {
                    before: None,
                    body,
                    step: None,
                    after: Some(self.expr_as(condition, &Type::BOOL)?),
                    control: repetition(),
                }))
            }
            Written::Switch(selector, body) => {
                self.in_new_scope(|this| this.switch(selector, body, selection()))?
            }
            Written::Label(_) => {
                return Err(misuse(
                    "a `case` or `default` must stand directly in a `switch`",
                    span,
                ));
            }
            Written::Return(value) => self.return_statement(value.as_ref(), span, all)?,
            Written::Break if self.frame.loops + self.frame.switches == 0 => {
                return Err(misuse("this `break` is in no loop or `switch`", span));
            }
            Written::Continue if self.frame.loops == 0 => {
                return Err(misuse("this `continue` is in no loop", span));
            }
            Written::Break => Statement::Break,
            Written::Continue => Statement::Continue,
            Written::Discard => {
                Statement::Expr(Expr::primitive(Type::Void, Primitive::Discard, Vec::new(), span))
            }
        };
        all.push(statement);
        Ok(())
    }

    fn loop_body(&mut self, written: &ast::Statement) -> Vec<Statement> {
        self.frame.loops += 1;
        let body = self.scoped(written);
        self.frame.loops -= 1;
        body
    }

    fn condition(&mut self, written: &ast::Condition, ty: Option<&Type>) -> Outcome<Expr> {
        let mut declared = Vec::new();
        written.declaration.iter().for_each(|variables| self.locals(variables, &mut declared));
        let value = self.expr(&written.value)?;
        if value.ty.numeric().is_some_and(|(_, shape)| shape.lanes() > 1) {
            return Err(type_error(
                format!("a condition must be a scalar, and this is a `{}`", value.ty),
                value.span,
            )
            .help("use `any` or `all`"));
        }
        let value = if let Some(ty) = ty { self.convert(value, ty)? } else { self.settle(value) };
        let assignments = declared.into_iter().filter_map(|it| {
            if let Statement::Expr(assignment) = it { Some(assignment) } else { None }
        });
        Ok(if written.declaration.is_none() {
            value
        } else {
            Expr::sequence(assignments.chain([value]).collect(), written.value.span)
        })
    }

    fn switch(
        &mut self,
        selector: &ast::Condition,
        body: &ast::Statement,
        control: SelectionControl,
    ) -> Outcome<Statement> {
        let selector = self.condition(selector, None)?;
        let scalar = match selector.ty.numeric() {
            Some((scalar, _))
                if scalar.width() == 64 && scalar.is_integer()
                    || scalar.stored() == Scalar::U32 =>
            {
                scalar.stored()
            }
            _ => Scalar::I32,
        };
        let selector = self.convert(selector, &Type::scalar(scalar))?;
        let (mut cases, mut seen) = (Vec::<Case>::new(), FxHashMap::default());
        self.frame.switches += 1;
        let mut is_open = false;
        for statement in if let Written::Block(statements) = &body.kind {
            statements
        } else {
            std::slice::from_ref(body)
        } {
            let Written::Label(label) = &statement.kind else {
                // What stands before the first label only declares.
                let mut unreached = Vec::new();
                self.add_statement(
                    statement,
                    cases.last_mut().map_or(&mut unreached, |case| &mut case.body),
                );
                is_open = false;
                continue;
            };
            let value = label.as_ref().map(|value| self.constant_integer(value)).transpose();
            let Some(value) =
                self.recover(value).map(|value| value.map(|it| scalar.normalise(it as u64)))
            else {
                continue;
            };
            if let Some(first) = seen.insert(value, statement.span) {
                self.recover::<()>(Err(misuse(
                    "this `switch` has this label twice",
                    statement.span,
                )
                .at(first, "first here")));
            }
            cases.extend((!std::mem::replace(&mut is_open, true)).then(Case::default));
            if let Some(case) = cases.last_mut() {
                case.is_default |= value.is_none();
                case.values.extend(value);
            }
        }
        self.frame.switches -= 1;
        Ok(Statement::Switch { selector, cases, control })
    }

    fn return_statement(
        &mut self,
        written: Option<&ast::Expr>,
        span: Span,
        all: &mut Vec<Statement>,
    ) -> Outcome<Statement> {
        let result =
            self.frame.function.map_or(Type::Void, |id| self.program.function(id).result.clone());
        let value =
            written
                .map(|value| {
                    if result == Type::Void {
                        self.expr(value)
                    } else {
                        self.expr_as(value, &result)
                    }
                })
                .transpose()?;
        match value {
            None if result != Type::Void => {
                Err(type_error(format!("this must return a `{result}`"), span))
            }
            Some(value) if value.ty != result => {
                Err(type_error("a `void` function can return no value", value.span))
            }
            Some(call) if result == Type::Void => {
                all.push(Statement::Expr(call));
                Ok(Statement::Return(None))
            }
            value => Ok(Statement::Return(value)),
        }
    }

    /// A function that has a result and no `return` at all is a mistake. Other ends give zero.
    pub(super) fn check_ending(&mut self, id: FunctionId, statements: &[Statement]) {
        fn returns(statements: &[Statement]) -> bool {
            statements.iter().rev().any(|statement| match statement {
                Statement::Return(_) => true,
                Statement::If { yes, no, .. } => returns(yes) || returns(no),
                Statement::Loop(inner) => returns(&inner.body),
                Statement::Switch { cases, .. } => cases.iter().any(|case| returns(&case.body)),
                _ => false,
            })
        }
        let function = self.program.function(id);
        if function.result != Type::Void && self.errors.is_empty() && !returns(statements) {
            self.recover::<()>(Err(type_error(
                format!("`{}` must return a `{}`", function.name, function.result),
                function.span,
            )));
        }
    }

    fn local_item(&mut self, item: &Item, all: &mut Vec<Statement>) -> Outcome<()> {
        match item {
            Item::Variables(variables) if !variables.ty.qualifiers.has(Qualifier::Typedef) => {
                self.locals(variables, all)
            }
            Item::Function(function) if function.body.is_none() => {
                self.in_scope(self.namespace(), |this| this.function(function))?;
            }
            Item::Function(function) => {
                return Err(misuse(
                    "a function cannot be defined inside another",
                    function.name.span,
                ));
            }
            other => self.item(other)?,
        }
        self.define_methods();
        Ok(())
    }

    fn locals(&mut self, variables: &Variables, all: &mut Vec<Statement>) {
        let qualifiers = variables.ty.qualifiers;
        self.frame.body.is_precise |= qualifiers.has(Qualifier::Precise);
        self.each_declarator(variables, |this, declared, declarator| {
            this.check_attributes(&variables.attributes, &[])?;
            if qualifiers.has(Qualifier::GroupShared) {
                return Err(misuse(
                    "`groupshared` memory must be declared outside any function",
                    declarator.name.span,
                ));
            }
            this.local(declared, declarator, qualifiers.has(Qualifier::Static), all)
        });
    }

    fn local(
        &mut self,
        Declared { ty, is_const, .. }: Declared,
        declarator: &Declarator,
        is_static: bool,
        all: &mut Vec<Statement>,
    ) -> Outcome<()> {
        let (name, span) = (&declarator.name, declarator.name.span);
        // Its initialiser sees what the name meant before, as in `float scale = scale * 2`, unless that is nothing.
        let is_early = !is_const
            && !is_static
            && !matches!(ty, Type::Array(_, Length::Open))
            && self.find(&name.text, Wanted::Any).is_none();
        let early = is_early.then(|| self.add_local(&name.text, &ty, false));
        early
            .map(|local| self.declare(name, Symbol::Local(self.frame.number, local)))
            .transpose()?;
        let (ty, value) = self.initialised(&ty, declarator)?;
        // A constant integer may be a length.
        let is_count = is_const && ty.numeric().is_some_and(|(scalar, _)| scalar.is_integer());
        let value = value
            .map(|value| if is_count { estimate(&self.program, value) } else { self.known(value) });
        if is_static
            || is_const
                && value
                    .as_ref()
                    .is_some_and(|value| value.constant().is_some() || self.is_special(value))
        {
            let owner = self.frame.function.map(|id| self.describe(id)).unwrap_or_default();
            let unique = format!(
                "{owner}::{}:{}",
                name.text,
                line_of(self.source, span).map_or(0, |place| place.line)
            );
            let (variable, pending) = self.add_static(unique.clone(), span, &ty, is_const, value);
            if let Some(value) = pending {
                let (_, flag) = self.add_global(
                    format!("whether set: {unique}"),
                    span,
                    &Type::BOOL,
                    is_const,
                    GlobalKind::Static(None),
                );
                let no = [
                    flag.clone().assign(Expr::number(Type::BOOL, 1, span)),
                    variable.clone().assign(value),
                ]
                .map(Statement::Expr)
                .into();
                all.push(Statement::If {
                    condition: flag,
                    yes: Vec::new(),
                    no,
                    control: SelectionControl::NONE,
                });
            }
            return self.declare(name, Symbol::Value(variable));
        }
        let local = early.unwrap_or_else(|| self.add_local(&name.text, &ty, is_const));
        all.extend(value.map(|value| {
            Statement::Expr(Expr::new(ty, ExprKind::Local(local), span).assign(value))
        }));
        if is_early { Ok(()) } else { self.declare(name, Symbol::Local(self.frame.number, local)) }
    }
}
