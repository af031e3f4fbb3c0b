//! One question about a type, and the path through the type that it takes.

use super::compare::members_agree;
use crate::btf::{Btf, DEPTH, Record, Type};
use crate::error::{Error, Fault, Result};
use std::fmt::Write as _;

/// `bpf_core_relo_kind`, in its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Question {
    Offset,
    Size,
    Exists,
    IsSigned,
    LeftShift,
    RightShift,
    LocalId,
    KernelId,
    TypeExists,
    TypeSize,
    EnumeratorExists,
    EnumeratorValue,
    TypeMatches,
}

#[rustfmt::skip]
const QUESTIONS: [Question; 13] = {
    use Question::*;
    [
        Offset, Size, Exists, IsSigned, LeftShift, RightShift, LocalId, KernelId, TypeExists,
        TypeSize, EnumeratorExists, EnumeratorValue, TypeMatches,
    ]
};

#[derive(Clone, Debug)]
pub(super) enum Subject {
    Type,
    Enumerator(String),
    /// The element of an array of the type to start at, and the way on from there.
    Field(u32, Vec<Step>),
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    /// A name, and the id of the type that the program gives the member.
    Member(String, u32),
    Index(u32),
}

/// Where a path leads.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub(super) ty: Type<'a>,
    pub(super) bit: u64,
    /// Zero unless it is a bitfield.
    pub(super) width: u32,
    /// Whether it ends a struct, where an array of no elements is a flexible one.
    is_last: bool,
}

impl<'a> Field<'a> {
    fn element(ty: Type<'a>, start: u64, index: u32) -> Result<Self> {
        let skipped = (8 * u64::from(ty.size()?)).saturating_mul(index.into());
        Ok(Self { ty: ty.bare()?, bit: start.saturating_add(skipped), width: 0, is_last: false })
    }
}

/// What one instruction asks.
#[derive(Clone, Debug)]
pub struct Access {
    pub(super) question: Question,
    pub(super) root: u32,
    pub(super) subject: Subject,
    /// The type and the width that the program gives a field.
    pub(super) local: (u32, u32),
    /// As in `struct task_struct.pid`.
    pub(super) spelling: String,
}

impl Access {
    pub(crate) fn parse(btf: &Btf, [root, path, question]: Record) -> Result<Self> {
        use Question::{
            EnumeratorExists, EnumeratorValue, KernelId, LocalId, TypeExists, TypeMatches, TypeSize,
        };
        let question = *QUESTIONS.get(question as usize).ok_or_else(|| {
            Error::new(
                Fault::Unsupported,
                format!("CO-RE has no relocation of the kind {question}"),
            )
        })?;
        let (ty, path) = (btf.get(root)?, btf.string(path)?);
        let astray = || Error::malformed(format!("the CO-RE path `{path}` does not fit `{ty}`"));
        let indices: Option<Vec<u32>> = path.split(':').map(|index| index.parse().ok()).collect();
        let Some([first, rest @ ..]) = indices.as_deref() else { return Err(astray()) };
        if ty.name()?.is_empty() && question != LocalId {
            let message = "CO-RE cannot find a type that has no name in the kernel";
            return Err(Error::new(Fault::Source, message));
        }
        let (mut spelling, mut local) = (ty.to_string(), (ty.bare()?.id, 0));
        let subject = match question {
            LocalId | KernelId | TypeExists | TypeSize | TypeMatches => Subject::Type,
            EnumeratorExists | EnumeratorValue => {
                let (name, _) =
                    ty.bare()?.enumerators().nth(*first as usize).ok_or_else(astray)??;
                name.clone_into(&mut spelling);
                Subject::Enumerator(name.to_owned())
            }
            _ => {
                let (mut here, mut steps) = (ty.bare()?, Vec::new());
                for &index in rest {
                    if here.length().is_some() {
                        here = here.inner()?.bare()?;
                        local = (here.id, 0);
                        steps.push(Step::Index(index));
                        let _ = write!(spelling, "[{index}]");
                        continue;
                    }
                    let member = here.members().nth(index as usize).ok_or_else(astray)??;
                    here = member.ty.bare()?;
                    // The kernel may nest its anonymous members in another way.
                    if !member.name.is_empty() {
                        local = (here.id, member.width);
                        steps.push(Step::Member(member.name.to_owned(), here.id));
                        let _ = write!(spelling, ".{}", member.name);
                    }
                }
                Subject::Field(*first, steps)
            }
        };
        Ok(Self { question, root, subject, local, spelling })
    }
}

impl std::fmt::Display for Access {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} of {}", self.question, self.spelling)
    }
}

/// Takes a path through the kernel's type `root`. None if that has no such field.
pub(super) fn follow<'k>(
    local: &Btf,
    root: Type<'k>,
    first: u32,
    steps: &[Step],
) -> Result<Option<Field<'k>>> {
    let mut field = Field::element(root, 0, first)?;
    for step in steps {
        field = match step {
            Step::Index(index) => match field.ty.length() {
                Some(length) if *index < length || (length == 0 && field.is_last) => {
                    Field::element(field.ty.inner()?, field.bit, *index)?
                }
                _ => return Ok(None),
            },
            Step::Member(name, ty) => match member(field, name, &mut (16 * DEPTH), 0)? {
                Some(found) if members_agree(local.get(*ty)?, found.ty)? => found,
                _ => return Ok(None),
            },
        };
    }
    Ok(Some(field))
}

/// Finds a member of `record`, or of the anonymous ones in it, of which it opens at most `budget`.
fn member<'k>(
    record: Field<'k>,
    name: &str,
    budget: &mut usize,
    depth: usize,
) -> Result<Option<Field<'k>>> {
    let left = budget.checked_sub(1).filter(|_| depth < DEPTH);
    *budget = left.ok_or_else(|| Error::malformed("a type of the kernel holds itself"))?;
    for (index, candidate) in record.ty.members().enumerate() {
        let candidate = candidate?;
        if candidate.name != name && !candidate.name.is_empty() {
            continue;
        }
        let field = Field {
            ty: candidate.ty.bare()?,
            bit: record.bit.saturating_add(candidate.bit),
            width: candidate.width,
            is_last: index + 1 == record.ty.count(),
        };
        let found = if candidate.name == name {
            Some(field)
        } else {
            member(field, name, budget, depth + 1)?
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}
