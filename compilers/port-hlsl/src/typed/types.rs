//! The types of values.

use super::scalar::Scalar;
use crate::syntax::ast::{Attribute, Name, Qualifiers, Span};
use port_spirv::ir::Order;
use port_spirv::spec::Dim;
use std::cell::OnceCell;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    Numeric(Scalar, Shape),
    Enum(Rc<Enum>),
    Array(Rc<Type>, Length),
    Struct(Rc<Struct>),
    Resource(Rc<Resource>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Scalar,
    Vector(u8),
    /// Rows and columns.
    Matrix(u8, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Length {
    Fixed(u32),
    Open,
    /// The global of this index, which depends on specialisation constants.
    Special(usize),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Enum {
    /// The index of its scope, which no other type has.
    pub scope: usize,
    pub name: String,
    pub scalar: Scalar,
}

#[derive(Debug)]
pub(crate) struct Struct {
    /// The index of its scope, which no other type has.
    pub scope: usize,
    /// With its namespaces and its template's arguments.
    pub name: String,
    /// Not there until its definition ends.
    pub body: OnceCell<Body>,
}

#[derive(Debug)]
pub(crate) struct Body {
    /// Those for its bases come first.
    pub fields: Vec<Field>,
    pub bases: usize,
    /// What its fields come to; see [`Type::leaves`].
    pub leaves: Option<u64>,
    pub has_resources: bool,
    /// How many types a walk through it meets, and how deep it goes.
    pub size: (u64, u32),
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: Name,
    pub ty: Type,
    pub order: Order,
    /// Its index among the members in SPIR-V, which bitfields share.
    pub slot: u32,
    /// The lowest bit and the width of a bitfield.
    pub bits: Option<(u32, u32)>,
    /// From `vk::offset` or `packoffset`.
    pub offset: Option<u32>,
    pub varying: Varying,
}

/// What a declaration says for the case that it is an input or an output of a shader.
#[derive(Clone, Debug, Default)]
pub(crate) struct Varying {
    pub semantic: Option<Name>,
    pub qualifiers: Qualifiers,
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Resource {
    /// As in the source, without arguments.
    pub name: Rc<str>,
    pub kind: ResourceKind,
    /// `void` for a sampler, and `uint` for a buffer of bytes.
    pub element: Type,
    /// That of an element that is a matrix.
    pub order: Order,
    pub is_writable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ResourceKind {
    Image(Image),
    Sampler,
    Structured,
    Bytes,
    /// `ConstantBuffer<T>`.
    Constants,
    /// `TextureBuffer<T>`.
    TextureConstants,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Image {
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
}

impl PartialEq for Struct {
    fn eq(&self, other: &Self) -> bool {
        self.scope == other.scope
    }
}

impl Eq for Struct {}

impl Hash for Struct {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.scope.hash(state);
    }
}

impl Field {
    /// The first of its struct, of which the source says no more.
    pub fn plain(name: &str, ty: Type, order: Order) -> Self {
        let name = Name { text: name.into(), span: Span::NONE };
        Self { name, ty, order, slot: 0, bits: None, offset: None, varying: Varying::default() }
    }
}

impl Struct {
    /// Nothing until its definition ends.
    pub fn fields(&self) -> &[Field] {
        self.body.get().map_or(&[], |body| &body.fields)
    }

    pub fn bases(&self) -> impl Iterator<Item = &Rc<Self>> {
        let bases = self.fields().iter().take(self.body.get().map_or(0, |body| body.bases));
        bases.filter_map(|field| if let Type::Struct(base) = &field.ty { Some(base) } else { None })
    }

    /// The fields that lead to a base, or to itself.
    pub fn path_to(&self, ancestor: &Self) -> Option<Vec<usize>> {
        if self == ancestor {
            return Some(Vec::new());
        }
        self.bases()
            .enumerate()
            .find_map(|(index, base)| Some([vec![index], base.path_to(ancestor)?].concat()))
    }
}

impl Image {
    /// The numbers that address a texel within a layer.
    pub fn axes(self) -> u8 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        }
    }

    pub fn coordinates(self) -> u8 {
        self.axes() + u8::from(self.is_arrayed)
    }
}

impl Resource {
    pub fn has_counter(&self) -> bool {
        self.kind == ResourceKind::Structured && self.is_writable
    }

    pub fn has_levels(&self) -> bool {
        matches!(self.kind, ResourceKind::Image(image)
            if !self.is_writable && !image.is_multisampled && !matches!(image.dim, Dim::DimBuffer | Dim::DimSubpassData))
    }
}

impl Shape {
    pub fn lanes(self) -> usize {
        match self {
            Self::Scalar => 1,
            Self::Vector(count) => count.into(),
            Self::Matrix(rows, columns) => (rows * columns).into(),
        }
    }

    /// A scalar for one lane, and a vector for more.
    pub fn of_lanes(count: usize) -> Self {
        if count == 1 { Self::Scalar } else { Self::Vector(count as u8) }
    }

    /// The rows and columns of what is a matrix in SPIR-V too. Thinner ones are vectors there.
    pub fn wide(self) -> Option<(u8, u8)> {
        if let Self::Matrix(rows @ 2.., columns @ 2..) = self {
            Some((rows, columns))
        } else {
            None
        }
    }
}

impl Type {
    pub const BOOL: Self = Self::scalar(Scalar::Bool);
    pub const INT: Self = Self::scalar(Scalar::I32);
    pub const UINT: Self = Self::scalar(Scalar::U32);
    pub const FLOAT: Self = Self::scalar(Scalar::F32);

    pub const fn scalar(scalar: Scalar) -> Self {
        Self::Numeric(scalar, Shape::Scalar)
    }

    /// A scalar for one lane, and a vector for more.
    pub fn vector(scalar: Scalar, lanes: u8) -> Self {
        Self::Numeric(scalar, Shape::of_lanes(lanes.into()))
    }

    /// Its scalar and its shape, if it is a number, a vector, a matrix or an enum.
    #[inline(always)]
    pub fn numeric(&self) -> Option<(Scalar, Shape)> {
        match self {
            Self::Numeric(scalar, shape) => Some((*scalar, *shape)),
            Self::Enum(named) => Some((named.scalar, Shape::Scalar)),
            _ => None,
        }
    }

    /// Without the arrays around it.
    pub fn innermost(&self) -> &Self {
        if let Self::Array(element, _) = self { element.innermost() } else { self }
    }

    /// How many scalars and resources it comes to; none if a length is not fixed.
    pub fn leaves(&self) -> Option<u64> {
        match self {
            Self::Void => None,
            Self::Numeric(_, shape) => Some(shape.lanes() as u64),
            Self::Enum(_) | Self::Resource(_) => Some(1),
            Self::Array(element, Length::Fixed(length)) => {
                Some(element.leaves()?.saturating_mul((*length).into()))
            }
            Self::Array(..) => None,
            Self::Struct(definition) => definition.body.get()?.leaves,
        }
    }

    /// Adds the type of each of its [`leaves`](Self::leaves).
    pub fn list_leaves(&self, all: &mut Vec<Self>) {
        match self {
            Self::Array(element, Length::Fixed(length)) if element.leaves() != Some(0) => {
                (0..*length).for_each(|_| element.list_leaves(all));
            }
            Self::Array(..) => {}
            Self::Struct(definition) => {
                definition.fields().iter().for_each(|field| field.ty.list_leaves(all))
            }
            _ => match self.numeric() {
                Some((scalar, shape)) => {
                    all.extend(std::iter::repeat_n(Self::scalar(scalar), shape.lanes()))
                }
                None => all.push(self.clone()),
            },
        }
    }

    /// What it is an array of, if that is a resource and it has no length. It passes by reference.
    pub fn table(&self) -> Option<&Rc<Resource>> {
        let Self::Array(element, Length::Open) = self else { return None };
        if let Self::Resource(it) = &**element {
            Some(it).filter(|it| !it.has_counter())
        } else {
            None
        }
    }

    pub fn has_resources(&self) -> bool {
        match self.innermost() {
            Self::Struct(definition) => {
                definition.body.get().is_some_and(|body| body.has_resources)
            }
            other => matches!(other, Self::Resource(_)),
        }
    }

    /// How many types a walk through it meets, and how deep it goes.
    pub fn size(&self) -> (u64, u32) {
        let around = |inner: &Self| {
            let (count, depth) = inner.size();
            (count + 1, depth + 1)
        };
        match self {
            Self::Array(element, _) => around(element),
            Self::Resource(resource) => around(&resource.element),
            Self::Struct(definition) => definition.body.get().map_or((1, 1), |body| body.size),
            _ => (1, 1),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Numeric(scalar, Shape::Scalar) => f.write_str(scalar.name()),
            Self::Numeric(scalar, Shape::Vector(count)) => write!(f, "{}{count}", scalar.name()),
            Self::Numeric(scalar, Shape::Matrix(rows, columns)) => {
                write!(f, "{}{rows}x{columns}", scalar.name())
            }
            Self::Enum(named) => f.write_str(&named.name),
            Self::Struct(definition) => f.write_str(&definition.name),
            Self::Resource(resource)
                if matches!(resource.kind, ResourceKind::Sampler | ResourceKind::Bytes) =>
            {
                f.write_str(&resource.name)
            }
            Self::Resource(resource) => write!(f, "{}<{}>", resource.name, resource.element),
            Self::Array(..) => {
                write!(f, "{}", self.innermost())?;
                let mut rest = self;
                while let Self::Array(element, length) = rest {
                    match length {
                        Length::Fixed(length) => write!(f, "[{length}]")?,
                        _ => f.write_str("[]")?,
                    }
                    rest = element;
                }
                Ok(())
            }
        }
    }
}
