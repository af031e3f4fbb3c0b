//! Functions, global variables and entry points.

use super::tree::{Expr, FunctionId, GlobalId, LocalId, Statement};
use super::types::{Field, Type};
use crate::syntax::ast::Span;
use port_spirv::ir::{Claim, Decorated, Direction};
use port_spirv::spec::{
    Capability, ExecutionMode, ExecutionModel, FunctionControl, ImageFormat, LinkageType,
    StorageClass,
};
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct Program {
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub entries: Vec<Entry>,
    /// The buffers that exist only to give exported types a layout.
    pub carriers: Vec<GlobalId>,
    /// The statics whose values are worked out at run time, in order, and the functions that do it.
    pub initialisers: Vec<(GlobalId, FunctionId)>,
}

pub(crate) struct Function {
    /// With its namespaces.
    pub name: String,
    pub span: Span,
    pub result: Type,
    /// These are its first locals. A method's first is `this`.
    pub parameters: Vec<(Type, Direction)>,
    pub is_method: bool,
    pub linkage: Option<LinkageType>,
    pub control: FunctionControl,
    pub body: Option<Body>,
}

#[derive(Default)]
pub(crate) struct Body {
    pub locals: Vec<Local>,
    pub statements: Vec<Statement>,
    /// Whether something in it is `precise`.
    pub is_precise: bool,
    /// Whether it writes to more than its locals.
    pub has_effects: bool,
    pub callees: Vec<FunctionId>,
    /// The methods that it calls on `this`, or on a part of it.
    pub own_methods: Vec<FunctionId>,
    /// The parts of parameters that it reads at a vertex.
    pub per_vertex: Vec<(LocalId, Vec<usize>)>,
}

pub(crate) struct Local {
    pub name: Rc<str>,
    pub ty: Type,
    pub is_const: bool,
    pub is_written: bool,
}

pub(crate) struct Global {
    /// With its namespaces.
    pub name: String,
    pub span: Span,
    pub ty: Type,
    pub is_const: bool,
    pub kind: GlobalKind,
    /// Where it is first named, which decides its place among an entry point's arguments.
    pub first_use: u32,
}

pub(crate) enum GlobalKind {
    /// With its first value, which is zero if there is none.
    Static(Option<Expr>),
    GroupShared,
    /// A resource, or an array of them.
    Resource(Binding),
    /// The members of a `cbuffer`, a `tbuffer` or the push constants.
    Block(BlockKind, Vec<Field>, Binding),
    /// The member of this index.
    Member(GlobalId, usize),
    /// A specialisation constant, with its id and its default.
    Special(u32, u64),
    /// A constant that is worked out from such.
    Derived(Expr),
    /// An input or an output.
    Varying(StorageClass, Vec<Decorated>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BlockKind {
    Constants,
    /// The uniforms outside any `cbuffer`.
    Loose,
    Texture,
    Push,
}

#[derive(Clone, Copy)]
pub(crate) struct Binding {
    pub claim: Claim,
    pub set: u32,
    pub number: u32,
    pub counter: Option<u32>,
    pub format: Option<ImageFormat>,
    pub attachment: Option<u32>,
    pub is_coherent: bool,
}

impl Binding {
    pub const FREE: Self = Self {
        claim: Claim::None,
        set: 0,
        number: 0,
        counter: None,
        format: None,
        attachment: None,
        is_coherent: false,
    };
}

pub(crate) struct Entry {
    pub name: String,
    pub model: ExecutionModel,
    /// The user's function.
    pub function: FunctionId,
    /// The one that calls it with the inputs, and hands on its outputs.
    pub start: FunctionId,
    pub modes: Vec<(ExecutionMode, Vec<u32>)>,
    pub capabilities: Vec<Capability>,
    pub wave_size: Option<u32>,
    pub varyings: Vec<GlobalId>,
    /// The input behind each parameter, or behind the fields that lead into one.
    pub inputs: Vec<((LocalId, Vec<usize>), GlobalId)>,
}

impl Program {
    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0]
    }

    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.0]
    }

    /// Whether `holds` is true of a function, or of one that `next` leads to. An import has no body.
    pub fn reaches(
        &self,
        start: FunctionId,
        next: fn(&Body) -> &[FunctionId],
        holds: fn(Option<&Body>) -> bool,
    ) -> bool {
        let (mut pending, mut seen) = (vec![start], rustc_hash::FxHashSet::from_iter([start]));
        while let Some(id) = pending.pop() {
            let body = self.function(id).body.as_ref();
            if holds(body) {
                return true;
            }
            pending
                .extend(body.map_or(&[][..], next).iter().filter(|&&callee| seen.insert(callee)));
        }
        false
    }
}
