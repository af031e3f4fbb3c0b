//! The one comparison of types: whether one Rust type serves for two of different kernels or builds.

use crate::{Body, Element, Field, Interface, ParameterKind, Scalar, Type, TypeId};
use std::collections::HashSet;
use std::fmt;

/// Compares the types of two interfaces.
///
/// Typedefs are looked through, and vectors and matrices count as the arrays that Rust has for them.
#[derive(Debug)]
pub struct Comparison<'a> {
    left: &'a Interface,
    right: &'a Interface,
    /// Definitions that are known to agree, which nested types would else compare again and again.
    agreed: HashSet<(TypeId, TypeId)>,
}

/// Why code with one interface cannot stand in for code with another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Difference {
    /// The entry point of this name is gone.
    Gone(String),
    /// It takes other parameters, or takes them in another order.
    Parameters(String),
    /// The type of a parameter differs.
    Parameter {
        /// The entry point.
        entry: String,
        /// The parameter.
        name: String,
    },
    /// The struct, union or enum of this name differs.
    Layout(String),
    /// The specialisation constants differ in name, id or type.
    SpecConstants,
}

/// A type as Rust has it, one level deep.
enum Level<'a> {
    Scalar(Scalar),
    Array { element: Type, stride: u64, count: u64, row_major: Option<bool> },
    Named(TypeId, &'a str),
}

impl<'a> Comparison<'a> {
    /// Compares types of `left` with types of `right`.
    pub fn new(left: &'a Interface, right: &'a Interface) -> Self {
        Self { left, right, agreed: HashSet::new() }
    }

    /// Whether two types have the same numbers, under the same names, at the same offsets.
    pub fn same(&mut self, left: &Type, right: &Type) -> bool {
        match (level(self.left, left), level(self.right, right)) {
            (Level::Scalar(left), Level::Scalar(right)) => left.rust_name() == right.rust_name(),
            (
                Level::Array { element, stride, count, row_major },
                Level::Array { element: other, stride: step, count: len, row_major: order },
            ) => {
                let is_transposed = row_major.zip(order).is_some_and(|(left, right)| left != right);
                (stride, count) == (step, len) && !is_transposed && self.same(&element, &other)
            }
            (Level::Named(left, name), Level::Named(right, other)) => {
                name == other && self.first_difference(left, right).is_none()
            }
            _ => false,
        }
    }

    /// The index of the first field or value in which two definitions differ. It is past the last if
    /// only their sizes or kinds do.
    pub fn first_difference(&mut self, left: TypeId, right: TypeId) -> Option<usize> {
        if self.agreed.contains(&(left, right)) {
            return None;
        }
        let (ours, theirs) = (self.left.definition(left), self.right.definition(right));
        let found = match (&ours.body, &theirs.body) {
            (Body::Record(ours), Body::Record(theirs)) => {
                let same = |left: &Field, right: &Field| {
                    (&left.name, left.offset, left.bits) == (&right.name, right.offset, right.bits)
                        && self.same(&left.ty, &right.ty)
                };
                mismatch(&ours.fields, &theirs.fields, ours.size == theirs.size, same)
            }
            (Body::Enum(scalar, ours), Body::Enum(other, theirs)) => {
                mismatch(ours, theirs, scalar.rust_name() == other.rust_name(), PartialEq::eq)
            }
            (Body::Alias(ours), Body::Alias(theirs)) => (!self.same(ours, theirs)).then_some(0),
            _ => Some(0),
        };
        if found.is_none() {
            self.agreed.insert((left, right));
        }
        found
    }

    fn same_kind(&mut self, left: &ParameterKind, right: &ParameterKind) -> bool {
        use ParameterKind::{Buffer, Local, UniformBuffer, Value};
        let mut same = |left: &Element, right: &Element| {
            left.stride == right.stride && self.same(&left.ty, &right.ty)
        };
        match (left, right) {
            (Buffer(left, access), Buffer(right, other)) => access == other && same(left, right),
            (Value(left), Value(right))
            | (Local(left), Local(right))
            | (UniformBuffer(left), UniformBuffer(right)) => same(left, right),
            _ => left == right,
        }
    }
}

fn mismatch<T>(
    left: &[T],
    right: &[T],
    rest_agrees: bool,
    mut same: impl FnMut(&T, &T) -> bool,
) -> Option<usize> {
    let first = left.iter().zip(right).position(|(left, right)| !same(left, right));
    first.or((left.len() != right.len() || !rest_agrees).then_some(left.len().min(right.len())))
}

fn level<'a>(interface: &'a Interface, ty: &Type) -> Level<'a> {
    let array = |Element { ty, stride }: &Element, count, row_major| Level::Array {
        element: ty.clone(),
        stride: *stride,
        count,
        row_major,
    };
    match interface.resolve(ty) {
        Type::Scalar(scalar) => Level::Scalar(*scalar),
        &Type::Vector(scalar, lanes) => {
            array(&Element { ty: Type::Scalar(scalar), stride: scalar.size() }, lanes, None)
        }
        Type::Matrix { vector, count, row_major } => array(vector, *count, Some(*row_major)),
        Type::Array(element, count) => array(element, *count, None),
        Type::OpenArray(element) => array(element, 0, None),
        Type::Defined(id) => Level::Named(*id, &interface.definition(*id).name),
    }
}

impl Interface {
    /// Why the Rust types and calls that were generated from this would not fit `other`, if so.
    ///
    /// `other` may have more, and may differ in bindings, group sizes and constants.
    pub fn difference(&self, other: &Self) -> Option<Difference> {
        let mut types = Comparison::new(self, other);
        for ours in &self.entry_points {
            let entry = ours.name.clone();
            let Some(theirs) = other.entry_points.iter().find(|it| it.name == entry) else {
                return Some(Difference::Gone(entry));
            };
            let (ours, theirs) = (&ours.parameters, &theirs.parameters);
            if !ours.iter().map(|it| &it.name).eq(theirs.iter().map(|it| &it.name)) {
                return Some(Difference::Parameters(entry));
            }
            for (ours, theirs) in ours.iter().zip(theirs) {
                if (ours.count, ours.alignment) != (theirs.count, theirs.alignment)
                    || !types.same_kind(&ours.kind, &theirs.kind)
                {
                    return Some(Difference::Parameter { entry, name: ours.name.clone() });
                }
            }
        }
        // Kernels also reach exported types, through buffers of plain words.
        for (id, ours) in self.definitions.iter().enumerate() {
            let namesakes = other.definitions.iter().enumerate();
            let mut namesakes = namesakes.filter(|(_, it)| it.name == ours.name).peekable();
            if namesakes.peek().is_some()
                && namesakes.all(|(it, _)| types.first_difference(TypeId(id), TypeId(it)).is_some())
            {
                return Some(Difference::Layout(ours.name.clone()));
            }
        }
        let constants = |interface: &Self| -> Vec<_> {
            let all = interface.spec_constants.iter();
            all.map(|it| (it.name.clone(), it.id, it.default.scalar)).collect()
        };
        (constants(self) != constants(other)).then_some(Difference::SpecConstants)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gone(entry) => write!(f, "the entry point `{entry}` is gone"),
            Self::Parameters(entry) => write!(f, "the parameters of `{entry}` have changed"),
            Self::Parameter { entry, name } => {
                write!(f, "the type or the layout of `{name}` in `{entry}` has changed")
            }
            Self::Layout(name) => write!(f, "the layout of `{name}` has changed"),
            Self::SpecConstants => f.write_str("the specialisation constants have changed"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Definition, Record};

    /// An interface in which each of `depth` structs holds two of the one before, and the first `ty`.
    fn nest(ty: Type, depth: usize) -> Interface {
        let (mut interface, mut ty) = (Interface::default(), ty);
        for level in 0..depth {
            let size = interface.size_of(&ty);
            let fields = vec![Field::new("a", ty.clone(), 0), Field::new("b", ty, size)];
            let body = Body::Record(Record { size: 2 * size, align: 4, fields });
            let name = format!("S{level}");
            let definition = Definition { name, qualifier: None, location: None, body };
            ty = Type::Defined(interface.define(definition));
        }
        interface
    }

    #[test]
    fn types_agree_where_rust_has_one_for_both() {
        let floats = |count| {
            Type::Array(Box::new(Element { ty: Type::Scalar(Scalar::F32), stride: 4 }), count)
        };
        let row = || Box::new(Element { ty: Type::Vector(Scalar::F32, 2), stride: 8 });
        let matrix = |row_major| Type::Matrix { vector: row(), count: 2, row_major };
        let differ = |left, right| nest(left, 50).difference(&nest(right, 50));
        let first = Some(Difference::Layout("S0".into()));
        assert_eq!(differ(Type::Vector(Scalar::F32, 3), floats(3)), None);
        assert_eq!(differ(matrix(true), Type::Array(row(), 2)), None);
        assert_eq!(differ(matrix(true), matrix(false)), first);
        assert_eq!(differ(matrix(true), floats(4)), first);
        assert_eq!(differ(Type::Vector(Scalar::I32, 3), floats(3)), first);
    }
}
