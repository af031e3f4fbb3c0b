//! What the bytes of a type mean, apart from the names of types.

use crate::btf::{DEPTH, Kind, Type};
use crate::error::{Error, Result};
use crate::plan::anchor;
use std::fmt;

/// More members than any honest type has, counting those of its members.
const MOST: usize = 1 << 18;

/// The layout of a key, a value, a record or a section of variables.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(super) size: u32,
    pub(super) form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Integer { signed: bool, network_order: bool },
    Enum { signed: bool, values: Vec<(String, i128)> },
    Float,
    Pointer,
    Array(Box<Layout>, u32),
    Struct(Vec<Member>),
    Union(Vec<Member>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Member {
    /// An anonymous union goes by the name of its first member.
    pub(super) name: String,
    pub(super) bit: u64,
    /// Zero unless it is a bitfield.
    pub(super) width: u32,
    pub(super) layout: Layout,
}

impl Layout {
    /// The layout of a type, or of a section.
    pub fn of(ty: Type<'_>) -> Result<Self> {
        Self::read(ty, &mut { MOST }, 0)
    }

    fn read(ty: Type<'_>, budget: &mut usize, depth: usize) -> Result<Self> {
        let left = budget.checked_sub(1 + ty.count()).filter(|_| depth < DEPTH);
        *budget = left.ok_or_else(|| Error::malformed("a type is too large to compare"))?;
        let mut network_order = false;
        let ty =
            ty.peel(|it| network_order |= matches!(it.name(), Ok("__be16" | "__be32" | "__be64")))?;
        let mut read = |ty| Self::read(ty, budget, depth + 1);
        let (signed, mut members) = (ty.is_signed(), Vec::new());
        for entry in ty.entries() {
            let (variable, offset, _) = entry?;
            let (name, bit) = (variable.name()?.to_owned(), 8 * u64::from(offset));
            if !anchor::is_one(&name) {
                members.push(Member { name, bit, width: 0, layout: read(variable.inner()?)? });
            }
        }
        for member in ty.members() {
            let member = member?;
            let (bit, width, layout) = (member.bit, member.width, read(member.ty)?);
            let name = match (member.name, &layout.form) {
                ("", Form::Struct(inner)) if ty.kind() == Kind::Struct => {
                    members
                        .extend(inner.iter().map(|it| Member { bit: bit + it.bit, ..it.clone() }));
                    continue;
                }
                ("", Form::Struct(inner) | Form::Union(inner)) if !inner.is_empty() => {
                    inner[0].name.clone()
                }
                ("", _) => continue,
                (name, _) => name.to_owned(),
            };
            members.push(Member { name, bit, width, layout });
        }
        let form = match ty.kind() {
            Kind::Integer => Form::Integer { signed, network_order },
            Kind::Enum | Kind::WideEnum => {
                let values =
                    ty.enumerators().map(|it| it.map(|(name, value)| (name.to_owned(), value)));
                Form::Enum { signed, values: values.collect::<Result<_>>()? }
            }
            Kind::Float => Form::Float,
            Kind::Pointer => Form::Pointer,
            Kind::Array => Form::Array(Box::new(read(ty.inner()?)?), ty.length().unwrap_or(0)),
            Kind::Union => Form::Union(members),
            _ => Form::Struct(members),
        };
        Ok(Self { size: ty.size()?, form })
    }

    /// Whether it has members, which its size alone does not tell apart.
    pub fn has_members(&self) -> bool {
        match &self.form {
            Form::Array(element, _) => element.has_members(),
            form => matches!(form, Form::Struct(_) | Form::Union(_)),
        }
    }

    /// A number that differs if any member's name, place or type does, and stays across releases.
    pub fn fingerprint(&self, seed: u32) -> u32 {
        let mix = |sum: u32, text: &str| {
            text.bytes().fold(sum, |sum, it| (sum ^ u32::from(it)).wrapping_mul(0x0100_0193))
        };
        let own = mix(seed ^ 0x811c_9dc5, &self.to_string());
        match &self.form {
            Form::Array(element, _) => element.fingerprint(own),
            Form::Struct(members) | Form::Union(members) => members.iter().fold(own, |sum, it| {
                it.layout.fingerprint(mix(sum, &format!("{} {} {}", it.name, it.bit, it.width)))
            }),
            _ => own,
        }
    }

    /// The first thing that `new` would misread in bytes of this layout, whose name is `path`.
    pub fn difference(&self, new: &Self, path: &str) -> Option<String> {
        let inner = match (&self.form, &new.form) {
            (Form::Struct(old), Form::Struct(new)) | (Form::Union(old), Form::Union(new)) => {
                members_difference(old, new, path)
            }
            (Form::Array(old, count), Form::Array(new, same)) if count == same => {
                old.difference(new, &format!("{path}[]"))
            }
            // An enum may gain values.
            (Form::Enum { values: old, .. }, Form::Enum { values: new, .. }) => {
                let lost = old.iter().find(|it| !new.contains(it));
                lost.map(|(name, value)| format!("`{path}` no longer has `{name}` as {value}"))
            }
            (old, form) if old == form => None,
            _ => return Some(format!("`{path}` was {self}, and is {new}")),
        };
        inner.or_else(|| {
            (self.size != new.size).then(|| format!("`{path}` was {self}, and is {new}"))
        })
    }
}

pub(super) fn join(path: &str, member: &str) -> String {
    if path.is_empty() { member.to_owned() } else { format!("{path}.{member}") }
}

fn members_difference(old: &[Member], new: &[Member], path: &str) -> Option<String> {
    let place = |it: &Member| match it.width {
        0 => format!("at byte {}", it.bit / 8),
        width => format!("{width} bits from bit {}", it.bit),
    };
    let changed = old.iter().find_map(|was| {
        let path = join(path, &was.name);
        match new.iter().find(|it| it.name == was.name) {
            None => Some(format!("`{path}` is gone")),
            Some(now) if (now.bit, now.width) != (was.bit, was.width) => {
                Some(format!("`{path}` was {}, and is {}", place(was), place(now)))
            }
            Some(now) => was.layout.difference(&now.layout, &path),
        }
    });
    let added = || new.iter().find(|now| old.iter().all(|was| was.name != now.name));
    changed.or_else(|| added().map(|it| format!("`{}` is new", join(path, &it.name))))
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = match &self.form {
            Form::Integer { network_order: true, .. } => "a big-endian integer",
            Form::Integer { signed: true, .. } => "a signed integer",
            Form::Integer { .. } => "an unsigned integer",
            Form::Enum { .. } => "an enum",
            Form::Float => "a float",
            Form::Pointer => "a pointer",
            Form::Array(_, count) => return write!(f, "an array of {count}"),
            Form::Struct(_) => "a struct",
            Form::Union(_) => "a union",
        };
        write!(f, "{what} of {} bytes", self.size)
    }
}
