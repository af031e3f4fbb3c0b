//! A user's struct against a kernel's, at compile time. Each check gives its fault, if it has one.

use super::fault::Fault;
use super::shape::{Kind, Layout, Member, Shape};

/// Two types that should match.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    rust: &'static Shape,
    kernel: &'static Shape,
    /// The way here from the struct that is derived.
    path: Option<&'a Step<'a>>,
}

struct Step<'a> {
    before: Option<&'a Step<'a>>,
    name: &'static str,
}

impl Pair<'_> {
    /// The user's `R` and the kernel's `K`.
    pub const fn of<R: Layout, K: Layout>() -> Self {
        Self { rust: R::SHAPE, kernel: K::SHAPE, path: None }
    }

    /// Compares the sizes; and the rest too, if the kernel's type has no fields to go by.
    pub const fn size(self) -> Option<Fault> {
        if self.rust.size != self.kernel.size {
            let fault = Fault::EMPTY.quoted(self.rust.name).text(" has a size of ");
            let fault = fault.number(self.rust.size).text(" bytes in Rust, ");
            return Some(fault.number(self.kernel.size).text(" in the kernel"));
        }
        match self.kernel.kind {
            Kind::Record(_) => None,
            _ => self.types(self),
        }
    }

    /// Names all the kernel's fields that Rust lacks.
    pub const fn missing(self) -> Option<Fault> {
        let (mut fault, mut rest) = (Fault::EMPTY, members(self.kernel));
        while let [member, others @ ..] = rest {
            rest = others;
            if let (Some(shape), false) = (member.shape, member.optional)
                && find(members(self.rust), member.name).is_none()
            {
                fault = if fault.is_empty() { fault } else { fault.text("; ") };
                fault = path(fault, &Step { before: self.path, name: member.name });
                fault = fault.text(" is missing in Rust: the kernel has `").shape(shape);
                fault = fault.text("` at byte ").number(member.offset);
            }
        }
        if fault.is_empty() { None } else { Some(fault) }
    }

    /// Checks one of Rust's fields.
    pub const fn field(self, index: usize) -> Option<Fault> {
        let Kind::Record(theirs) = self.kernel.kind else { return None };
        let ours = &members(self.rust)[index];
        let step = Step { before: self.path, name: ours.name };
        let subject = path(Fault::EMPTY, &step);
        let (Some(rust), Some(&Member { shape: Some(kernel), offset, .. })) =
            (ours.shape, find(theirs, ours.name))
        else {
            // Among bitfields, one of its own name leaves it no choice of place.
            let (candidates, fault) = match find(theirs, ours.name) {
                Some(namesake) => {
                    (std::slice::from_ref(namesake), " is not where it is in the kernel's ")
                }
                None => (theirs, " is not in the kernel's "),
            };
            return match is_padding(ours) || covers_optional(ours, candidates) {
                true => None,
                false => Some(subject.text(fault).quoted(self.kernel.name)),
            };
        };
        let pair = Pair { rust, kernel, path: Some(&step) };
        let mistyped = pair.types(pair);
        if ours.offset == offset {
            return mistyped;
        }
        let fault = subject.text(" is at byte ").number(ours.offset).text(" in Rust, ");
        let fault = fault.number(offset).text(" in the kernel");
        Some(match mistyped {
            Some(mistyped) => fault.text("; ").text(mistyped.as_str()),
            None => fault,
        })
    }

    /// Compares two types that lie within the field `whole`.
    const fn types(self, whole: Self) -> Option<Fault> {
        let agree = match (self.rust.kind, self.kernel.kind) {
            (Kind::Holds(rust), _) => return Self { rust, ..self }.types(whole),
            (_, Kind::Holds(kernel)) => return Self { kernel, ..self }.types(whole),
            (Kind::Scalar, Kind::Scalar) => equal(self.rust.name, self.kernel.name),
            (Kind::Record(_), Kind::Record(_)) => return self.records(),
            (Kind::Array(rust, length), Kind::Array(kernel, count))
                if length == count && rust.size == kernel.size =>
            {
                return Self { rust, kernel, ..self }.types(whole);
            }
            // `[f32; 16]` for a matrix, or `struct { x, y, z }` for a vector.
            _ => match (run(self.rust), run(self.kernel), self.kernel.kind) {
                (_, _, Kind::Record(_)) => false,
                _ if has_rows(self.rust) && has_rows(self.kernel) => false,
                (Some(ours), Some(theirs), _) => equal(ours.0, theirs.0) && ours.1 == theirs.1,
                _ => false,
            },
        };
        if agree {
            return None;
        }
        let subject = match whole.path {
            Some(step) => path(Fault::EMPTY, step),
            None => Fault::EMPTY.text("it"),
        };
        let fault = subject.text(" is `").shape(whole.rust).text("` in Rust, `");
        Some(fault.shape(whole.kernel).text("` in the kernel"))
    }

    const fn records(self) -> Option<Fault> {
        let (mut all, mut index) = (self.missing(), members(self.rust).len());
        while index > 0 {
            index -= 1;
            all = match (self.field(index), all) {
                (Some(fault), Some(later)) => Some(fault.text("; ").text(later.as_str())),
                (fault, None) | (None, fault) => fault,
            };
        }
        all
    }
}

/// Whether it is an array of anything but scalars. Two such must agree row by row.
const fn has_rows(shape: &Shape) -> bool {
    matches!(shape.kind, Kind::Array(element, _) if !matches!(element.kind, Kind::Scalar))
}

/// The scalar that a type is a gapless run of, and how many bytes that takes.
const fn run(shape: &Shape) -> Option<(&'static str, usize)> {
    match shape.kind {
        Kind::Scalar => Some((shape.name, shape.size)),
        Kind::Holds(value) => run(value),
        Kind::Array(element, _) => match run(element) {
            Some((scalar, bytes)) if bytes == element.size => Some((scalar, shape.size)),
            _ => None,
        },
        Kind::Record(mut rest) => {
            let (mut scalar, mut bytes) = ("", 0);
            while let [member, others @ ..] = rest {
                rest = others;
                let (Some(shape), false) = (member.shape, is_padding(member)) else { continue };
                match run(shape) {
                    Some(next)
                        if member.offset == bytes && (bytes == 0 || equal(next.0, scalar)) =>
                    {
                        (scalar, bytes) = (next.0, bytes + next.1);
                    }
                    _ => return None,
                }
            }
            Some((scalar, bytes))
        }
    }
}

const fn members(shape: &Shape) -> &'static [Member] {
    if let Kind::Record(members) = shape.kind { members } else { &[] }
}

const fn find(members: &'static [Member], name: &str) -> Option<&'static Member> {
    let mut rest = members;
    while let [member, others @ ..] = rest {
        if equal(member.name, name) {
            return Some(member);
        }
        rest = others;
    }
    None
}

const fn is_padding(member: &Member) -> bool {
    matches!(member.name.as_bytes(), [b'_', ..] | [b'p', b'a', b'd', ..])
}

/// Whether a field lies on bitfields or a union, which Rust can spell only as plain bytes.
const fn covers_optional(ours: &Member, mut theirs: &[Member]) -> bool {
    while let [member, others @ ..] = theirs {
        let overlaps =
            member.offset < ours.offset + ours.size && ours.offset < member.offset + member.size;
        if member.optional && overlaps {
            return true;
        }
        theirs = others;
    }
    false
}

const fn equal(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b)
        && *x == *y
    {
        (a, b) = (a_rest, b_rest);
    }
    a.is_empty() && b.is_empty()
}

/// Appends `outer.inner`, in backticks.
const fn path(fault: Fault, step: &Step<'_>) -> Fault {
    const fn dotted(fault: Fault, step: &Step<'_>) -> Fault {
        match step.before {
            Some(before) => dotted(fault, before).text(".").text(step.name),
            None => fault.text(step.name),
        }
    }
    dotted(fault.text("`"), step).text("`")
}
