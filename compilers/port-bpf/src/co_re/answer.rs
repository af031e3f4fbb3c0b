//! The kernel's answers, and how they change an instruction.

use super::access::{Access, Field, Question, Subject, follow};
use super::compare::{are_compatible, matches, same_kind};
use crate::btf::{Btf, Kind, Type, essential};
use crate::error::{Error, Result};
use crate::instruction::{Instruction, WIDE};
use std::collections::HashMap;

/// What the kernel's types say to an [`Access`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    value: u64,
    /// The first bit of a field, in which all of the kernel's types of that name must agree.
    bit: u64,
    load: Load,
}

/// What becomes of a direct load or store of the field.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Load {
    Same,
    /// From the program's size to the kernel's.
    Resized(u64, u64),
    /// Why no one instruction can do it.
    Impossible(String),
}

impl Answer {
    fn number(value: impl Into<u64>) -> Self {
        Self { value: value.into(), bit: 0, load: Load::Same }
    }

    /// Puts it into the instruction that `code` starts with.
    pub(crate) fn apply(&self, code: &mut [Instruction]) -> Result<()> {
        let value = self.value;
        match code {
            [low, high, ..] if low.opcode == WIDE => {
                [*low, *high] = Instruction::wide(low.destination, 0, value)
            }
            [first, ..] if first.has_operand() => first.immediate = value as i32,
            [first, ..] if first.access_size().is_some() => {
                let unfit =
                    |what: String| Error::missing(format!("{what}: read it with `BPF_CORE_READ`"));
                first.offset = i16::try_from(value).map_err(|_| {
                    unfit(format!("the field is at byte {value}, too far for one instruction"))
                })?;
                match self.load {
                    Load::Same => {}
                    Load::Impossible(ref reason) => return Err(Error::missing(reason)),
                    Load::Resized(old, new) => {
                        let resized = first
                            .with_access_size(new)
                            .filter(|_| first.access_size() == Some(old));
                        *first = resized.ok_or_else(|| {
                            unfit(format!("the field has {new} bytes, not {old}"))
                        })?;
                    }
                }
            }
            _ => {
                return Err(Error::malformed(
                    "a CO-RE relocation is on an instruction that takes none",
                ));
            }
        }
        Ok(())
    }
}

/// Answers the questions of one object.
pub struct Resolver<'a> {
    local: &'a Btf,
    /// The kernel's types that each of the program's may stand for, by its id.
    candidates: HashMap<u32, Vec<Type<'a>>>,
}

impl<'a> Resolver<'a> {
    /// Prepares for `accesses`, which are about the types of `local`.
    pub fn new<'b>(local: &'a Btf, accesses: impl IntoIterator<Item = &'b Access>) -> Self {
        let asking = accesses.into_iter().filter(|it| it.question != Question::LocalId);
        Self { local, candidates: asking.map(|it| (it.root, Vec::new())).collect() }
    }

    /// Whether some type has not been found yet.
    pub fn is_wanting(&self) -> bool {
        self.candidates.values().any(Vec::is_empty)
    }

    /// Looks for the types that have not been found yet: first in the kernel, then in its modules.
    pub fn search(&mut self, tables: &[&'a Btf]) -> Result<()> {
        let mut wanted = Vec::new();
        for (&id, found) in self.candidates.iter_mut().filter(|(_, found)| found.is_empty()) {
            let ty = self.local.get(id)?;
            wanted.push((ty, essential(ty.name()?), found));
        }
        let names: Vec<&str> = wanted.iter().map(|(_, name, _)| *name).collect();
        for table in tables {
            let namesakes = table.namesakes(&names);
            for (local, name, found) in &mut wanted {
                let types = namesakes[name].iter().filter_map(|id| table.get(*id).ok());
                found.extend(types.filter(|ty| same_kind(*local, *ty)));
            }
        }
        Ok(())
    }

    /// The answer, or why there is none. A type that has had the answer is preferred from then on.
    pub fn answer(&mut self, access: &Access) -> Result<Answer> {
        use Question::{EnumeratorExists, Exists, LocalId};
        if access.question == LocalId {
            return Ok(Answer::number(access.root));
        }
        let candidates = self.candidates.entry(access.root).or_default();
        let mut answers = Vec::new();
        for &candidate in &*candidates {
            answers.extend(ask(self.local, access, candidate)?.map(|answer| (candidate, answer)));
        }
        let Some((_, first)) = answers.first() else {
            return match (&access.subject, access.question) {
                (Subject::Type, _) | (_, Exists | EnumeratorExists) => Ok(Answer::number(false)),
                _ => Err(Error::missing(format!("this kernel has no `{}`", access.spelling))),
            };
        };
        if answers.iter().any(|(_, it)| (it.value, it.bit) != (first.value, first.bit)) {
            return Err(Error::missing(format!(
                "this kernel has several different `{}`",
                access.spelling
            )));
        }
        *candidates = answers.iter().map(|(candidate, _)| *candidate).collect();
        Ok(first.clone())
    }
}

/// None if `candidate` lacks what is asked about.
fn ask(local: &Btf, access: &Access, candidate: Type<'_>) -> Result<Option<Answer>> {
    let root = local.get(access.root)?;
    Ok(match (&access.subject, access.question) {
        (Subject::Type, Question::TypeMatches) => {
            matches(root, candidate)?.then(|| Answer::number(true))
        }
        (Subject::Type, _) if !are_compatible(root, candidate)? => None,
        (Subject::Type, Question::KernelId) => Some(Answer::number(candidate.id)),
        (Subject::Type, Question::TypeSize) => Some(Answer::number(candidate.size()?)),
        (Subject::Type, _) => Some(Answer::number(true)),
        (Subject::Enumerator(name), question) => {
            let ty = candidate.bare()?;
            let is_it = |it: &Result<(&str, i128)>| {
                it.as_ref().map_or(true, |it| essential(it.0) == essential(name))
            };
            ty.enumerators().find(is_it).transpose()?.map(|(_, value)| {
                match (question, ty.kind()) {
                    (Question::EnumeratorExists, _) => Answer::number(true),
                    // Kernels before 6.0 do not say whether an enum is signed, so libbpf takes all to be.
                    (_, Kind::Enum) => Answer::number(value as i32 as u64),
                    _ => Answer::number(value as u64),
                }
            })
        }
        (Subject::Field(first, steps), _) => follow(local, candidate, *first, steps)?
            .map(|field| measure(local, access, field))
            .transpose()?,
    })
}

fn measure(local: &Btf, access: &Access, field: Field<'_>) -> Result<Answer> {
    let mut load = Load::Same;
    let value = match access.question {
        Question::Exists => 1,
        Question::IsSigned => field.ty.is_signed().into(),
        question => {
            let (start, size) = unit(field).ok_or_else(|| {
                Error::missing(format!("no one load holds this kernel's `{}`", access.spelling))
            })?;
            let width = if field.width > 0 { field.width.into() } else { 8 * size };
            let skipped = field.bit - 8 * start;
            match question {
                Question::Offset => {
                    load = direct_load(local.get(access.local.0)?, access, field)?;
                    start
                }
                Question::Size => size,
                Question::RightShift => 64_u64.wrapping_sub(width),
                _ if cfg!(target_endian = "big") => (64 + skipped).wrapping_sub(8 * size),
                _ => 64_u64.wrapping_sub(skipped + width),
            }
        }
    };
    Ok(Answer { value, bit: field.bit, load })
}

/// The first byte and the size of a field; for a bitfield, those of the least aligned load that holds it.
fn unit(field: Field<'_>) -> Option<(u64, u64)> {
    let size = u64::from(field.ty.size().ok()?);
    if field.width == 0 {
        return Some((field.bit / 8, size));
    }
    let sizes = std::iter::successors(Some(size.max(1)), |size| (*size < 8).then_some(2 * size));
    let mut units = sizes.map(|size| (field.bit / 8 / size * size, size));
    units.find(|(start, size)| field.bit - 8 * start + u64::from(field.width) <= 8 * size)
}

fn direct_load(local: Type<'_>, access: &Access, field: Field<'_>) -> Result<Load> {
    let size = |ty: Type<'_>, width: u32| if width > 0 { Ok(0) } else { ty.flatten()?.0.size() };
    let (old, new) = (size(local, access.local.1)?, size(field.ty, field.width)?);
    let is_unsigned = |ty: Type<'_>| ty.kind() == Kind::Integer && !ty.is_signed();
    let name = &access.spelling;
    Ok(match (old, new) {
        _ if old == new => Load::Same,
        (0, _) | (_, 0) => Load::Impossible(format!(
            "`{name}` is a bitfield in only one of the program and this kernel: \
             read it with `BPF_CORE_READ_BITFIELD`"
        )),
        _ if is_unsigned(local) && is_unsigned(field.ty) => Load::Resized(old.into(), new.into()),
        _ => Load::Impossible(format!("`{name}` has {new} bytes in this kernel, not {old}")),
    })
}
