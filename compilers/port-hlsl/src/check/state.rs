//! All that the checker knows at one point of a file.

use crate::Options;
use crate::problem::Problem;
use crate::settings::Settings;
use crate::syntax::MAX_DEPTH;
use crate::syntax::ast::{self, Name, Span};
use crate::text::evaluate::Value;
use crate::text::source::Tokens;
use crate::typed::program::{Body, Global, GlobalKind, Local, Program};
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Expr, ExprKind, FunctionId, GlobalId, LocalId};
use crate::typed::types::{Struct, Type};
use port_model::{Constant, Definition, Kind, Location};
use port_spirv::ir::Order;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

pub(super) type Outcome<T> = Result<T, Problem>;

/// The scope of the file.
pub(super) const ROOT: usize = 0;
/// That of the compiler's own code, which sees none of the user's names.
pub(super) const LIBRARY: usize = 1;
/// The most templates that one error names.
const MAX_CHAIN: usize = 8;

/// A type, with what a typedef can say besides.
#[derive(Clone)]
pub(super) struct Declared {
    pub ty: Type,
    pub order: Option<Order>,
    pub is_const: bool,
}

impl From<Type> for Declared {
    fn from(ty: Type) -> Self {
        Self { ty, order: None, is_const: false }
    }
}

#[derive(Clone)]
pub(super) enum Symbol {
    Namespace(usize),
    Type(Declared),
    /// That of a struct, an alias or a constant, by its index.
    Template(usize),
    Functions(Vec<Overload>),
    /// A global, a constant, or what stands for one.
    Value(Expr),
    /// A local, with the number of its [`Frame`].
    Local(usize, LocalId),
    Field(Rc<Struct>, usize),
    /// Its declaration had an error.
    Faulty,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overload {
    Function(FunctionId),
    Template(usize),
}

#[derive(Default)]
pub(super) struct Scope {
    pub parent: Option<usize>,
    /// As in C, a value may have the name of a type.
    pub types: FxHashMap<Rc<str>, (Symbol, Span)>,
    pub values: FxHashMap<Rc<str>, (Symbol, Span)>,
    /// The variables of the `for` loops that have ended in it.
    pub of_loops: FxHashMap<Rc<str>, (Symbol, Span)>,
    /// The bases of a struct, and the namespaces of `using`.
    pub opens: Vec<usize>,
    /// What stands before the names in it, such as `Math::`.
    pub prefix: Rc<str>,
    pub owner: Option<Rc<Struct>>,
}

/// What code means by where it stands.
#[derive(Clone)]
pub(super) struct Context {
    pub scope: usize,
    /// From `#pragma pack_matrix`.
    pub order: Order,
    pub instance: Option<Rc<Instance>>,
}

/// Why a template is being instantiated.
pub(super) struct Instance {
    pub name: String,
    pub span: Span,
    pub depth: usize,
    pub outer: Option<Rc<Instance>>,
}

/// The function whose body is being checked.
#[derive(Default)]
pub(super) struct Frame {
    pub number: usize,
    pub function: Option<FunctionId>,
    pub body: Body,
    pub loops: usize,
    pub switches: usize,
}

/// What only the checker needs of a function.
pub(super) struct Signature {
    pub owner: Option<Rc<Struct>>,
    pub is_const: bool,
    pub is_static: bool,
    pub is_exported: bool,
    pub is_wanted: bool,
    /// All of them, for their attributes and default arguments.
    pub declarations: Vec<(Rc<ast::Function>, Context)>,
    /// Which of those has the body.
    pub definition: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Argument {
    Type(Type),
    Value(Scalar, u64),
}

pub(super) struct Template {
    pub name: Name,
    /// Its declarations, with the definition last.
    pub forms: Vec<(Rc<ast::Template>, Context)>,
    pub specialisations: Vec<(Rc<ast::Template>, Context)>,
    /// The methods that are defined outside it.
    pub methods: Vec<Rc<ast::Template>>,
    pub instances: FxHashMap<Vec<Argument>, Symbol>,
}

/// What a file's names give to Rust.
#[derive(Default)]
pub(crate) struct Names {
    pub constants: Vec<Constant>,
    /// For macros, which may use them.
    pub values: FxHashMap<String, Value>,
    pub enums: Vec<Definition>,
    pub type_places: BTreeMap<String, Location>,
}

/// What a struct is an instance of, and what asked for it.
#[derive(Clone)]
pub(super) struct Origin {
    pub template: usize,
    pub arguments: Vec<Argument>,
    pub instance: Option<Rc<Instance>>,
}

pub(super) struct Checker<'a> {
    pub source: &'a Tokens,
    pub options: &'a Options,
    pub settings: Settings,
    pub program: Program,
    pub names: Names,
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
    pub scopes: Vec<Scope>,
    pub context: Context,
    pub frame: Frame,
    pub frames: usize,
    depth: usize,
    /// One for each function of the program.
    pub signatures: Vec<Signature>,
    /// The methods whose structs have just ended.
    pub methods: Vec<FunctionId>,
    /// The functions that are called, and where first. Instances wait here for the end of the file.
    pub wanted: VecDeque<(FunctionId, Option<Rc<Instance>>, Span)>,
    pub templates: Vec<Template>,
    pub instance_count: usize,
    /// That of each struct that is an instance, by its scope.
    pub origins: FxHashMap<usize, Origin>,
    /// The intrinsics that are written in HLSL, by their row and type.
    pub library: FxHashMap<(usize, Type), FunctionId>,
    pub loose: Option<GlobalId>,
    /// The specialised lengths of arrays, by their text.
    pub lengths: FxHashMap<String, usize>,
    pub named_types: Vec<(Rc<str>, Type)>,
}

pub(super) fn type_error(message: impl Into<String>, span: Span) -> Problem {
    Problem::new(Kind::Type, message, span)
}

pub(super) fn misuse(message: impl Into<String>, span: Span) -> Problem {
    Problem::new(Kind::Source, message, span)
}

impl<'a> Checker<'a> {
    pub fn new(source: &'a Tokens, options: &'a Options, settings: Settings) -> Self {
        Self {
            source,
            options,
            settings,
            program: Program::default(),
            names: Names::default(),
            errors: Vec::new(),
            warnings: Vec::new(),
            scopes: vec![Scope::default(), Scope::default()],
            context: Context { scope: ROOT, order: settings.order, instance: None },
            frame: Frame::default(),
            frames: 0,
            depth: 0,
            signatures: Vec::new(),
            methods: Vec::new(),
            wanted: VecDeque::new(),
            templates: Vec::new(),
            instance_count: 0,
            origins: FxHashMap::default(),
            library: FxHashMap::default(),
            loose: None,
            lengths: FxHashMap::default(),
            named_types: Vec::new(),
        }
    }

    fn with_instances(&self, problem: Problem) -> Problem {
        let chain =
            std::iter::successors(self.context.instance.as_ref(), |inner| inner.outer.as_ref());
        chain.take(MAX_CHAIN).fold(problem, |problem, it| {
            problem.at(it.span, format!("`{}` is instantiated here", it.name))
        })
    }

    /// Reports an error, so that checking can go on.
    pub fn recover<T>(&mut self, outcome: Outcome<T>) -> Option<T> {
        outcome.map_err(|problem| self.errors.push(self.with_instances(problem))).ok()
    }

    pub fn warn(&mut self, message: impl Into<String>, span: Span) {
        if span != Span::NONE {
            self.warnings.push(self.with_instances(misuse(message, span)));
        }
    }

    pub fn within<T>(&mut self, context: Context, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let checked = check(self);
        self.context = outer;
        checked
    }

    pub fn in_scope<T>(&mut self, scope: usize, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context.scope, scope);
        let checked = check(self);
        self.context.scope = outer;
        checked
    }

    /// Checks code that belongs to another function, or to none, and gives its body too.
    pub fn in_frame<T>(
        &mut self,
        function: Option<FunctionId>,
        check: impl FnOnce(&mut Self) -> T,
    ) -> (T, Body) {
        self.frames += 1;
        let outer = std::mem::replace(
            &mut self.frame,
            Frame { number: self.frames, function, ..Frame::default() },
        );
        let checked = check(self);
        (checked, std::mem::replace(&mut self.frame, outer).body)
    }

    /// Templates and default arguments can nest what the parser saw apart.
    pub fn deeper<T>(
        &mut self,
        span: Span,
        check: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<T> {
        if self.depth > MAX_DEPTH {
            return Err(Problem::new(
                Kind::Limit,
                format!("this is nested more than {MAX_DEPTH} deep"),
                span,
            ));
        }
        self.depth += 1;
        let checked = check(self);
        self.depth -= 1;
        checked
    }

    pub fn add_local(&mut self, name: &Rc<str>, ty: &Type, is_const: bool) -> LocalId {
        self.frame.body.locals.push(Local {
            name: name.clone(),
            ty: ty.clone(),
            is_const,
            is_written: false,
        });
        LocalId(self.frame.body.locals.len() - 1)
    }

    pub fn add_global(
        &mut self,
        name: String,
        span: Span,
        ty: &Type,
        is_const: bool,
        kind: GlobalKind,
    ) -> (GlobalId, Expr) {
        self.program.globals.push(Global {
            name,
            span,
            ty: ty.clone(),
            is_const,
            kind,
            first_use: u32::MAX,
        });
        let id = GlobalId(self.program.globals.len() - 1);
        (id, Expr::new(ty.clone(), ExprKind::Global(id), span))
    }

    /// Evaluates `value` once, as a place or as a value, for the expression that `then` makes of it.
    pub fn bind(
        &mut self,
        value: Expr,
        is_place: bool,
        then: impl FnOnce(&mut Self, Expr) -> Outcome<Expr>,
    ) -> Outcome<Expr> {
        if matches!(value.kind, ExprKind::Constant(_))
            || is_place && matches!(value.kind, ExprKind::Local(_))
        {
            return then(self, value);
        }
        let name = self.add_local(&Rc::default(), &value.ty, false);
        let body = then(self, Expr::new(value.ty.clone(), ExprKind::Local(name), value.span))?;
        let (ty, span) = (body.ty.clone(), body.span);
        Ok(Expr::new(ty, ExprKind::Bind { name, is_place, parts: Box::new([value, body]) }, span))
    }
}
