//! Expressions and statements.

use super::types::Type;
use crate::syntax::ast::{Binary, Span, Unary};
use port_spirv::spec::{
    BuiltIn, GlslStd450Op, GroupOperation, LoopControl, MemorySemantics, Op, SelectionControl,
};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LocalId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GlobalId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FunctionId(pub usize);

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub ty: Type,
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    /// The bits of each leaf.
    Constant(Rc<[u64]>),
    /// All leaves are zero.
    Zero,
    Local(LocalId),
    Global(GlobalId),
    Field(Box<Expr>, usize),
    /// An element, a row, a lane, or the element of a buffer.
    Index(Box<Expr>, Box<Expr>),
    /// What a `ConstantBuffer` holds.
    Contents(Box<Expr>),
    /// An object that a method may read where it lies, but must not change.
    Fixed(Box<Expr>),
    /// The hidden counter of a buffer.
    Counter(Box<Expr>),
    /// Some lanes, counted along the rows. It also repeats, truncates and transposes.
    Swizzle(Box<Expr>, Vec<u8>),
    /// Each lane as another scalar.
    Convert(Box<Expr>),
    /// The first leaves of the parts, each converted. One leaf alone fills all.
    Flat(Vec<Expr>),
    Unary(Unary, Box<Expr>),
    /// Lane by lane, on two operands of one type.
    Binary(Binary, Box<[Expr; 2]>),
    /// Evaluates the first, and then only one of the others.
    Conditional(Box<[Expr; 3]>),
    /// Evaluates the value, and then the place.
    Assign {
        place: Box<Expr>,
        value: Box<Expr>,
    },
    /// Gives a name to a value, or to a place, for the second expression.
    Bind {
        name: LocalId,
        is_place: bool,
        parts: Box<[Expr; 2]>,
    },
    /// Evaluates each, and gives the last.
    Sequence(Vec<Expr>),
    /// An argument for a parameter that is written may have another type than it.
    Call(FunctionId, Vec<Expr>),
    Primitive(Primitive, Vec<Expr>),
    Texel(Access, Vec<(Role, Expr)>),
}

/// An operation that SPIR-V has, or nearly has.
#[derive(Clone, Debug)]
pub(crate) enum Primitive {
    /// These three work on a matrix row by row.
    Op(Op),
    Standard(GlslStd450Op),
    Wave(Op, Option<GroupOperation>),
    /// `OpSelect`, whose operands are all evaluated.
    Select,
    /// `OpAny` or `OpAll`, of any shape.
    Reduce(Op),
    /// `mul` and `dot`.
    Product,
    Determinant,
    /// The fraction and the exponent of `frexp`, by the index of the one that is wanted.
    Split(u32),
    Input(BuiltIn),
    /// Whether it also waits for the group.
    Barrier(MemorySemantics, bool),
    /// On the place that is its first operand. It gives what was there.
    Atomic(Op),
    /// A place in a buffer of bytes, at a byte's address.
    LoadBytes,
    StoreBytes,
    /// The elements of a buffer.
    Length,
    /// The sizes of an image, and then its levels or samples.
    Dimensions,
    /// Of an input of the entry point.
    Interpolate(GlslStd450Op),
    /// Likewise.
    AtVertex,
    NonUniform,
    Discard,
    Print(Rc<str>),
}

/// What is done with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// A texel by its index, which is a place too if the image can be written.
    Element,
    Sample,
    /// Of this channel.
    Gather(u32),
    /// The level of detail: clamped in the first lane, and unclamped in the second.
    Detail,
}

/// What an operand of an [`Access`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Image,
    Sampler,
    Coordinate,
    Depth,
    Bias,
    Level,
    Gradient,
    Offset,
    Sample,
    Clamp,
    /// A place for the code that says whether the texels were resident.
    Status,
}

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Expr(Expr),
    If { condition: Expr, yes: Vec<Statement>, no: Vec<Statement>, control: SelectionControl },
    Loop(Box<Loop>),
    Switch { selector: Expr, cases: Vec<Case>, control: SelectionControl },
    Return(Option<Expr>),
    Break,
    Continue,
}

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    /// Tested before each round.
    pub before: Option<Expr>,
    pub body: Vec<Statement>,
    pub step: Option<Expr>,
    /// Tested after each round.
    pub after: Option<Expr>,
    pub control: LoopControl,
}

/// It runs on into the next one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Case {
    pub values: Vec<u64>,
    pub is_default: bool,
    pub body: Vec<Statement>,
}

impl Expr {
    pub fn new(ty: Type, kind: ExprKind, span: Span) -> Self {
        Self { ty, kind, span }
    }

    /// A number in every lane of `ty`.
    pub fn number(ty: Type, bits: u64, span: Span) -> Self {
        let lanes = ty.numeric().map_or(1, |(_, shape)| shape.lanes());
        Self::new(ty, ExprKind::Constant(vec![bits; lanes].into()), span)
    }

    pub fn uint(value: u32) -> Self {
        Self::number(Type::UINT, value.into(), Span::NONE)
    }

    pub fn constant(&self) -> Option<&[u64]> {
        if let ExprKind::Constant(leaves) = &self.kind { Some(leaves) } else { None }
    }

    pub fn assign(self, value: Self) -> Self {
        let (ty, span) = (self.ty.clone(), self.span);
        Self::new(ty, ExprKind::Assign { place: Box::new(self), value: Box::new(value) }, span)
    }

    /// The last of `all`, after the others.
    pub fn sequence(all: Vec<Self>, span: Span) -> Self {
        Self::new(
            all.last().map_or(Type::Void, |last| last.ty.clone()),
            ExprKind::Sequence(all),
            span,
        )
    }

    pub fn primitive(ty: Type, primitive: Primitive, operands: Vec<Self>, span: Span) -> Self {
        Self::new(ty, ExprKind::Primitive(primitive, operands), span)
    }

    /// Whether it is so cheap and harmless that it needs no branch around it.
    pub fn is_idle(&self) -> bool {
        self.is_idle_within(4)
    }

    fn is_idle_within(&self, depth: u32) -> bool {
        let is_idle = |part: &Self| depth > 0 && part.is_idle_within(depth - 1);
        match &self.kind {
            ExprKind::Constant(_) | ExprKind::Local(_) => true,
            ExprKind::Global(_) => self.ty.numeric().is_some(),
            ExprKind::Field(part, _)
            | ExprKind::Swizzle(part, _)
            | ExprKind::Convert(part)
            | ExprKind::Unary(_, part) => is_idle(part),
            ExprKind::Binary(Binary::Divide | Binary::Remainder, _) => false,
            ExprKind::Binary(_, operands) => operands.iter().all(is_idle),
            _ => false,
        }
    }

    /// The local that it is, or lies in, and the fields on the way.
    pub fn field_path(&self) -> Option<(LocalId, Vec<usize>)> {
        match &self.kind {
            ExprKind::Local(id) => Some((*id, Vec::new())),
            ExprKind::Field(whole, index) => {
                whole.field_path().map(|(id, path)| (id, [path, vec![*index]].concat()))
            }
            _ => None,
        }
    }

    /// What it takes some lanes of, and those lanes; or else itself.
    pub fn without_swizzle(&self) -> (&Self, Option<&[u8]>) {
        match &self.kind {
            ExprKind::Swizzle(whole, lanes) => (whole, Some(lanes)),
            _ => (self, None),
        }
    }

    /// What it is a part of.
    pub fn whole(&self) -> Option<&Self> {
        match &self.kind {
            ExprKind::Field(whole, _)
            | ExprKind::Index(whole, _)
            | ExprKind::Swizzle(whole, _)
            | ExprKind::Contents(whole) => Some(whole),
            _ => None,
        }
    }
}
