//! Types, and their layout on `spir64`.

use crate::syntax::{self, bracketed, split};
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::ops::RangeInclusive;

/// The lanes that a vector may have, and the bits of an integer.
const WIDTHS: RangeInclusive<u64> = 1..=4096;

/// More bytes than a machine has, and few enough to add up.
const LARGEST: u64 = 1 << 48;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::cpu) enum Type {
    Void,
    Integer(u64),
    Float(u64),
    /// Into this address space.
    Pointer(u64),
    Vector(u64, Box<Type>),
    Array(u64, Box<Type>),
    Struct {
        fields: Vec<Type>,
        packed: bool,
    },
    Named(String),
}

impl Type {
    pub const BOOL: Self = Self::Integer(1);

    /// The type that `text` starts with, and the rest.
    pub fn parse(text: &str) -> Option<(Self, &str)> {
        let text = text.trim_start();
        if text.starts_with(['<', '[', '{']) {
            let (inside, rest) = bracketed(text)?;
            let fields =
                |list| split(list).map(|field| Some(Self::parse(field)?.0)).collect::<Option<_>>();
            let ty = if text.starts_with("<{") {
                Self::Struct { fields: fields(bracketed(inside)?.0)?, packed: true }
            } else if text.starts_with('{') {
                Self::Struct { fields: fields(inside)?, packed: false }
            } else {
                let (count, element) = inside.split_once(" x ")?;
                let (count, element) = (count.parse().ok()?, Box::new(Self::parse(element)?.0));
                match text.starts_with('<') {
                    true => WIDTHS.contains(&count).then_some(Self::Vector(count, element))?,
                    false => Self::Array(count, element),
                }
            };
            return Some((ty, rest.trim_start()));
        }
        let sigil = usize::from(text.starts_with('%'));
        let (word, mut rest) = text.split_at(sigil + syntax::name(&text[sigil..]).len());
        let ty = match word {
            "void" => Self::Void,
            "half" => Self::Float(16),
            "float" => Self::Float(32),
            "double" => Self::Float(64),
            "ptr" => match rest.strip_prefix(" addrspace(").and_then(|it| it.split_once(')')) {
                Some((space, after)) => {
                    rest = after;
                    Self::Pointer(space.parse().ok()?)
                }
                None => Self::Pointer(0),
            },
            _ if sigil == 1 => Self::Named(word.to_owned()),
            _ => Self::Integer(
                word.strip_prefix('i')?.parse().ok().filter(|it| WIDTHS.contains(it))?,
            ),
        };
        Some((ty, rest.trim_start()))
    }

    /// The number of lanes and their type. Any other type is its own single lane.
    pub fn lanes(&self) -> (u64, &Self) {
        match self {
            Self::Vector(count, lane) => (*count, lane),
            other => (1, other),
        }
    }

    /// A constant that has `value` in every lane.
    pub fn splat(&self, value: &str) -> String {
        match self {
            Self::Vector(count, lane) => {
                format!("<{}>", vec![format!("{lane} {value}"); *count as usize].join(", "))
            }
            _ => value.to_owned(),
        }
    }

    /// As it is spelled in the name of an intrinsic.
    pub fn suffix(&self) -> String {
        match self {
            Self::Float(bits) => format!("f{bits}"),
            Self::Pointer(space) => format!("p{space}"),
            Self::Vector(count, lane) => format!("v{count}{}", lane.suffix()),
            other => other.to_string(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Integer(bits) => write!(f, "i{bits}"),
            Self::Float(16) => f.write_str("half"),
            Self::Float(32) => f.write_str("float"),
            Self::Float(_) => f.write_str("double"),
            Self::Pointer(0) => f.write_str("ptr"),
            Self::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Self::Vector(count, lane) => write!(f, "<{count} x {lane}>"),
            Self::Array(count, element) => write!(f, "[{count} x {element}]"),
            Self::Struct { fields, packed } => {
                let fields = fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
                if *packed { write!(f, "<{{ {fields} }}>") } else { write!(f, "{{ {fields} }}") }
            }
            Self::Named(name) => f.write_str(name),
        }
    }
}

/// A module's named types.
pub(in crate::cpu) struct Types {
    bodies: HashMap<String, Type>,
    /// The sizes and alignments that have been worked out.
    layouts: RefCell<HashMap<String, (u64, u64)>>,
}

impl Types {
    pub fn new(lines: &[String]) -> Self {
        let definition = |line: &String| {
            let (name, body) = line.split_once(" = type ").filter(|_| line.starts_with('%'))?;
            Some((name.to_owned(), Type::parse(body)?.0))
        };
        Self { bodies: lines.iter().filter_map(definition).collect(), layouts: RefCell::default() }
    }

    pub fn resolve<'a>(&'a self, ty: &'a Type) -> &'a Type {
        match ty {
            Type::Named(name) => self.bodies.get(name).unwrap_or(&Type::Void),
            other => other,
        }
    }

    /// The distance between two of them in an array.
    pub fn size(&self, ty: &Type) -> u64 {
        self.layout(ty).0
    }

    pub fn align(&self, ty: &Type) -> u64 {
        self.layout(ty).1
    }

    fn layout(&self, ty: &Type) -> (u64, u64) {
        let natural = |bytes: u64| (bytes.next_power_of_two(), bytes.next_power_of_two());
        match ty {
            Type::Void => (0, 1),
            Type::Named(name) => {
                if let Some(&known) = self.layouts.borrow().get(name) {
                    return known;
                }
                // A type that holds itself ends here.
                self.layouts.borrow_mut().insert(name.clone(), (0, 1));
                let layout = self.layout(self.resolve(ty));
                self.layouts.borrow_mut().insert(name.clone(), layout);
                layout
            }
            Type::Integer(bits) | Type::Float(bits) => natural(bits.div_ceil(8)),
            Type::Pointer(_) => natural(8),
            Type::Vector(count, lane) => natural(count * self.size(lane).min(8)),
            Type::Array(count, element) => {
                let (size, align) = self.layout(element);
                (size.saturating_mul(*count).min(LARGEST), align)
            }
            Type::Struct { fields, packed } => {
                let (size, align) = fields.iter().fold((0u64, 1), |(end, widest), field| {
                    let (size, align) = self.layout(field);
                    let align = if *packed { 1 } else { align };
                    ((end.next_multiple_of(align) + size).min(LARGEST), align.max(widest))
                });
                (size.next_multiple_of(align), align)
            }
        }
    }
}
