//! The syntax tree.

use std::rc::Rc;

/// The indices of a node's first and last tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub first: u32,
    pub last: u32,
}

impl Span {
    /// That of the compiler's own code.
    pub const NONE: Self = Self { first: u32::MAX, last: u32::MAX };
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: Rc<str>,
    pub span: Span,
}

/// A name with what stands before it, such as `::Math::Pair<int>::first`.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub is_rooted: bool,
    pub qualifiers: Vec<Segment>,
    pub last: Segment,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub name: Name,
    pub arguments: Option<Vec<Argument>>,
}

/// An argument of a template, or of `sizeof`. A path alone is a value until it is looked up.
#[derive(Clone, Debug)]
pub(crate) enum Argument {
    Type(TypeName),
    Value(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Qualifier {
    Const,
    Static,
    Extern,
    Export,
    Uniform,
    GroupShared,
    Precise,
    Coherent,
    RowMajor,
    ColumnMajor,
    In,
    Out,
    Flat,
    NoPerspective,
    Centroid,
    Sample,
    Unsigned,
    Typedef,
    /// `struct` before a name, which declares that name if it is new.
    Struct,
    /// One that changes nothing on Vulkan.
    Idle,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Qualifiers(u32);

impl Qualifiers {
    pub fn has(self, qualifier: Qualifier) -> bool {
        self.0 >> qualifier as u32 & 1 == 1
    }

    pub fn with(self, qualifier: Qualifier) -> Self {
        Self(self.0 | 1 << qualifier as u32)
    }

    pub fn and(self, others: Self) -> Self {
        Self(self.0 | others.0)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TypeName {
    pub qualifiers: Qualifiers,
    pub base: Base,
    /// Those of a type that stands alone, as in `(float[3])0`.
    pub dimensions: Dimensions,
    pub span: Span,
}

/// The outermost comes first.
pub(crate) type Dimensions = Vec<Option<Expr>>;

#[derive(Clone, Debug)]
pub(crate) enum Base {
    Path(Box<Path>),
    Struct(Rc<Struct>),
    Enum(Rc<Enum>),
}

#[derive(Debug)]
pub(crate) struct Struct {
    /// With arguments if it specialises a template; none if it has no name.
    pub name: Option<Segment>,
    pub bases: Vec<TypeName>,
    /// None where it is only declared.
    pub items: Option<Vec<Item>>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Enum {
    pub name: Option<Name>,
    pub is_scoped: bool,
    pub underlying: Option<TypeName>,
    pub enumerators: Vec<(Name, Option<Expr>)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    /// With its namespace, as in `vk::binding`, and in lower case.
    pub name: Name,
    pub arguments: Vec<Expr>,
}

/// What follows the colons after a name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Annotations {
    pub semantic: Option<Name>,
    /// The words in `register(..)`.
    pub register: Option<Vec<Name>>,
    /// The words in `packoffset(..)`.
    pub pack_offset: Option<Vec<Name>>,
    pub bit_width: Option<Expr>,
}

#[derive(Clone, Debug)]
pub(crate) struct Declarator {
    /// Its text is empty for a parameter or a bitfield that has none.
    pub name: Name,
    /// What stands before the name of a `static` member that is defined outside its struct.
    pub owner: Option<Path>,
    pub dimensions: Dimensions,
    pub annotations: Annotations,
    pub initialiser: Option<Expr>,
}

/// Variables, members or typedefs that share a type; or a type alone.
#[derive(Clone, Debug)]
pub(crate) struct Variables {
    pub attributes: Vec<Attribute>,
    pub ty: TypeName,
    pub declarators: Vec<Declarator>,
}

#[derive(Debug)]
pub(crate) struct Parameter {
    pub attributes: Vec<Attribute>,
    pub ty: TypeName,
    pub declarator: Declarator,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub attributes: Vec<Attribute>,
    pub result: TypeName,
    /// That of an operator is such as `operator+`; that of a conversion is `operator`.
    pub name: Path,
    pub parameters: Vec<Parameter>,
    pub semantic: Option<Name>,
    pub is_const: bool,
    pub body: Option<Vec<Statement>>,
}

#[derive(Debug)]
pub(crate) struct TemplateParameter {
    pub name: Name,
    /// The type of a value; none for a type.
    pub ty: Option<TypeName>,
    pub default: Option<Argument>,
}

#[derive(Debug)]
pub(crate) struct Template {
    pub parameters: Vec<TemplateParameter>,
    pub item: Item,
}

#[derive(Debug)]
pub(crate) struct Buffer {
    pub attributes: Vec<Attribute>,
    pub is_texture: bool,
    pub name: Name,
    pub annotations: Annotations,
    pub items: Vec<Item>,
}

#[derive(Debug)]
pub(crate) enum Item {
    Variables(Variables),
    Function(Rc<Function>),
    Template(Rc<Template>),
    /// A `cbuffer` or a `tbuffer`.
    Buffer(Buffer),
    Namespace(Option<Name>, Vec<Item>),
    UsingNamespace(Path),
    Using(Path),
    Assert(Expr, Option<Expr>),
    /// `#pragma pack_matrix`.
    PackMatrix(Qualifier),
}

#[derive(Debug)]
pub(crate) struct Statement {
    pub attributes: Vec<Attribute>,
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum StatementKind {
    Item(Box<Item>),
    Expr(Expr),
    Block(Vec<Statement>),
    If(Condition, Box<Statement>, Option<Box<Statement>>),
    For {
        start: Option<Box<Statement>>,
        condition: Option<Condition>,
        step: Option<Expr>,
        body: Box<Statement>,
    },
    Do(Box<Statement>, Expr),
    Switch(Condition, Box<Statement>),
    /// A `case`, or `default`.
    Label(Option<Expr>),
    Return(Option<Expr>),
    Break,
    Continue,
    Discard,
}

#[derive(Debug)]
pub(crate) struct Condition {
    /// As in `if (int n = count())`, where `value` is then `n`.
    pub declaration: Option<Box<Variables>>,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Number(Rc<str>),
    /// A string or a character, with its quotes.
    Text(Rc<str>),
    Path(Box<Path>),
    Member(Box<Expr>, Box<Path>),
    Index(Box<Expr>, Box<Expr>),
    Call(Box<Expr>, Vec<Expr>),
    Cast(Box<TypeName>, Box<Expr>),
    SizeOf(Box<Argument>),
    Unary(Unary, Box<Expr>),
    /// `++` or `--`, by the operator that it applies.
    Step {
        operator: Binary,
        is_prefix: bool,
        target: Box<Expr>,
    },
    Binary(Binary, Box<Expr>, Box<Expr>),
    Assign(Option<Binary>, Box<Expr>, Box<Expr>),
    Conditional(Box<[Expr; 3]>),
    Comma(Box<Expr>, Box<Expr>),
    List(Vec<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unary {
    Plus,
    Negate,
    Not,
    Invert,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
}

impl Binary {
    /// The operator with this symbol, and how tightly it binds.
    pub fn named(symbol: &str) -> Option<(Self, u8)> {
        Some(match symbol.as_bytes() {
            b"||" => (Self::Or, 1),
            b"&&" => (Self::And, 2),
            b"|" => (Self::BitOr, 3),
            b"^" => (Self::BitXor, 4),
            b"&" => (Self::BitAnd, 5),
            b"==" => (Self::Equal, 6),
            b"!=" => (Self::NotEqual, 6),
            b"<" => (Self::Less, 7),
            b"<=" => (Self::LessEqual, 7),
            b">" => (Self::Greater, 7),
            b">=" => (Self::GreaterEqual, 7),
            b"<<" => (Self::ShiftLeft, 8),
            b">>" => (Self::ShiftRight, 8),
            b"+" => (Self::Add, 9),
            b"-" => (Self::Subtract, 9),
            b"*" => (Self::Multiply, 10),
            b"/" => (Self::Divide, 10),
            b"%" => (Self::Remainder, 10),
            _ => return None,
        })
    }

    pub fn symbol(self) -> &'static str {
        [
            "+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=",
            "&&", "||",
        ][self as usize]
    }

    pub fn compares(self) -> bool {
        (Self::Less as u8..=Self::NotEqual as u8).contains(&(self as u8))
    }

    pub fn shifts(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::BitAnd | Self::BitOr | Self::BitXor)
    }
}

impl Path {
    pub fn plain(name: Name) -> Self {
        Self {
            is_rooted: false,
            qualifiers: Vec::new(),
            span: name.span,
            last: Segment { name, arguments: None },
        }
    }

    /// Its one word, if that is all that it has.
    pub fn word(&self) -> Option<&str> {
        (!self.is_rooted && self.qualifiers.is_empty() && self.last.arguments.is_none())
            .then_some(&self.last.name.text)
    }

    /// What stands before its last segment.
    pub fn owner(&self) -> Option<Self> {
        let (last, qualifiers) = self.qualifiers.split_last()?;
        Some(Self { qualifiers: qualifiers.to_vec(), last: last.clone(), ..*self })
    }
}

impl Expr {
    /// The text between the quotes of a string.
    pub fn string(&self) -> Option<&str> {
        if let ExprKind::Text(text) = &self.kind {
            text.strip_prefix('"')?.strip_suffix('"')
        } else {
            None
        }
    }
}

/// The attribute called `name`.
pub(crate) fn attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| *attribute.name.text == *name)
}
