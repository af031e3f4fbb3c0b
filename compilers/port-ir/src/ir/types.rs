//! Types, and their layout on `spir64`.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

/// More bytes than a machine has, and few enough to add up.
const LARGEST: u64 = 1 << 48;

/// SPIR's address spaces.
pub(crate) mod space {
    pub const PRIVATE: u64 = 0;
    pub const GLOBAL: u64 = 1;
    pub const LOCAL: u64 = 3;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Type {
    #[default]
    Void,
    Metadata,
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
    /// A pointer that says what it points to. No pass sees one, or the function type below.
    PointerTo(Box<Type>, u64),
    Function {
        result: Box<Type>,
        parameters: Vec<Type>,
        is_variadic: bool,
    },
}

impl Type {
    pub const BOOL: Self = Self::Integer(1);
    pub const BYTE: Self = Self::Integer(8);
    pub const I32: Self = Self::Integer(32);
    pub const I64: Self = Self::Integer(64);
    pub const HALF: Self = Self::Float(16);
    pub const FLOAT: Self = Self::Float(32);
    pub const POINTER: Self = Self::Pointer(space::PRIVATE);

    pub fn vector(count: u64, lane: &Self) -> Self {
        Self::Vector(count, Box::new(lane.clone()))
    }

    pub fn bytes(count: u64) -> Self {
        Self::Array(count, Box::new(Self::BYTE))
    }

    /// The number of lanes and their type. Any other type is its own single lane.
    pub fn lanes(&self) -> (u64, &Self) {
        match self {
            Self::Vector(count, lane) => (*count, lane),
            other => (1, other),
        }
    }

    /// As many of `lane` as this has lanes.
    pub fn with_lane(&self, lane: &Self) -> Self {
        match self {
            Self::Vector(count, _) => Self::vector(*count, lane),
            _ => lane.clone(),
        }
    }

    /// Calls `change` on each scalar that it is made of.
    pub fn change_scalars(&mut self, change: &impl Fn(&mut Self)) {
        match self {
            Self::Vector(_, element) | Self::Array(_, element) => element.change_scalars(change),
            Self::Struct { fields, .. } => {
                fields.iter_mut().for_each(|field| field.change_scalars(change))
            }
            scalar => change(scalar),
        }
    }

    /// A number or a pointer, as it is spelled in the name of an intrinsic.
    pub fn suffix(&self) -> String {
        match self {
            Self::Integer(bits) => format!("i{bits}"),
            Self::Float(bits) => format!("f{bits}"),
            Self::Pointer(space) => format!("p{space}"),
            Self::Vector(count, lane) => format!("v{count}{}", lane.suffix()),
            _ => "other".to_owned(),
        }
    }
}

/// A module's named types.
#[derive(Default)]
pub(crate) struct Types {
    pub bodies: BTreeMap<String, Type>,
    /// The sizes and alignments that have been worked out.
    layouts: RefCell<HashMap<String, (u64, u64)>>,
}

impl Types {
    pub fn resolve<'a>(&'a self, ty: &'a Type) -> &'a Type {
        match ty {
            Type::Named(name) => self.bodies.get(name).unwrap_or(&Type::Void),
            other => other,
        }
    }

    /// The type of a member of `outer`. Only a struct's needs a known `index`.
    pub fn member<'a>(&'a self, outer: &'a Type, index: Option<i64>) -> Option<&'a Type> {
        match self.resolve(outer) {
            Type::Array(_, element) | Type::Vector(_, element) => Some(element),
            Type::Struct { fields, .. } => fields.get(usize::try_from(index?).ok()?),
            _ => None,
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
            Type::Void | Type::Metadata | Type::Function { .. } => (0, 1),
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
            Type::Pointer(_) | Type::PointerTo(..) => natural(8),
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
