//! The three senses in which a program's type can be the kernel's.

use crate::btf::{Kind, Type, essential};
use crate::error::{Error, Result};

/// The comparisons that one question may take. Honest types need a few thousand.
const STEPS: usize = 1 << 20;
const DEPTH: usize = 64;

pub(super) fn same_kind(local: Type<'_>, kernel: Type<'_>) -> bool {
    local.kind() == kernel.kind() || (local.is_enum() && kernel.is_enum())
}

/// Whether a member of the one type may be read as a member of the other.
pub(super) fn members_agree(local: Type<'_>, kernel: Type<'_>) -> Result<bool> {
    let (mut local, mut kernel) = (local.bare()?, kernel.bare()?);
    let mut budget = Budget(DEPTH);
    while (local.kind(), kernel.kind()) == (Kind::Array, Kind::Array) {
        budget.spend(0)?;
        (local, kernel) = (local.inner()?.bare()?, kernel.inner()?.bare()?);
    }
    Ok(match local.kind() {
        Kind::Struct | Kind::Union => kernel.is_record(),
        _ if !same_kind(local, kernel) => false,
        Kind::Pointer | Kind::Float => true,
        Kind::Integer => local.skipped_bits() == 0 && kernel.skipped_bits() == 0,
        Kind::Forward | Kind::Enum | Kind::WideEnum => {
            let names = [essential(local.name()?), essential(kernel.name()?)];
            names.contains(&"") || names[0] == names[1]
        }
        _ => false,
    })
}

/// Whether two types are built alike, whatever their sizes, names and members.
pub fn are_compatible(local: Type<'_>, kernel: Type<'_>) -> Result<bool> {
    Ok(same_kind(local, kernel) && Budget(STEPS).compatible(local, kernel, 0)?)
}

/// `bpf_core_type_matches`: the kernel's type has all that the local one has, in any order.
pub(super) fn matches(local: Type<'_>, kernel: Type<'_>) -> Result<bool> {
    Budget(STEPS).matches(local, kernel, false, 0)
}

struct Budget(usize);

impl Budget {
    fn spend(&mut self, depth: usize) -> Result<()> {
        let left = self.0.checked_sub(1).filter(|_| depth < DEPTH);
        self.0 = left.ok_or_else(|| Error::malformed("the types are too deep to compare"))?;
        Ok(())
    }

    fn compatible(&mut self, local: Type<'_>, kernel: Type<'_>, depth: usize) -> Result<bool> {
        self.spend(depth)?;
        let (local, kernel) = (local.bare()?, kernel.bare()?);
        match local.kind() {
            _ if !same_kind(local, kernel) => Ok(false),
            Kind::Void
            | Kind::Struct
            | Kind::Union
            | Kind::Enum
            | Kind::WideEnum
            | Kind::Forward => Ok(true),
            Kind::Integer => Ok(local.skipped_bits() == 0 && kernel.skipped_bits() == 0),
            Kind::Pointer | Kind::Array | Kind::Prototype => {
                all_parts(local, kernel, |local, kernel| self.compatible(local, kernel, depth + 1))
            }
            _ => Ok(false),
        }
    }

    fn matches(
        &mut self,
        local: Type<'_>,
        kernel: Type<'_>,
        pointed_to: bool,
        depth: usize,
    ) -> Result<bool> {
        self.spend(depth)?;
        let (local, kernel) = (local.bare()?, kernel.bare()?);
        if essential(local.name()?) != essential(kernel.name()?) {
            return Ok(false);
        }
        // Whether it is a union, for a record or the declaration of one.
        let tag = |ty: Type<'_>| match ty.kind() {
            Kind::Forward => Some(ty.flag()),
            kind => ty.is_record().then_some(kind == Kind::Union),
        };
        match local.kind() {
            Kind::Forward | Kind::Struct | Kind::Union if pointed_to => {
                Ok(tag(local) == tag(kernel))
            }
            _ if !same_kind(local, kernel) => Ok(false),
            Kind::Void => Ok(true),
            Kind::Forward => Ok(tag(local) == tag(kernel)),
            Kind::Integer => {
                Ok((local.size()?, local.is_signed()) == (kernel.size()?, kernel.is_signed()))
            }
            Kind::Enum | Kind::WideEnum => {
                let names = |ty: Type<'_>| -> Result<Vec<String>> {
                    ty.enumerators().map(|it| Ok(essential(it?.0).to_owned())).collect()
                };
                let (wanted, found) = (names(local)?, names(kernel)?);
                let fits = local.size()? == kernel.size()? && wanted.len() <= found.len();
                Ok(fits && wanted.iter().all(|name| found.contains(name)))
            }
            Kind::Struct | Kind::Union => self.members_match(local, kernel, depth),
            Kind::Pointer | Kind::Array | Kind::Prototype if local.length() == kernel.length() => {
                let pointed_to = pointed_to || local.kind() == Kind::Pointer;
                all_parts(local, kernel, |local, kernel| {
                    self.matches(local, kernel, pointed_to, depth + 1)
                })
            }
            _ => Ok(false),
        }
    }

    fn members_match(&mut self, local: Type<'_>, kernel: Type<'_>, depth: usize) -> Result<bool> {
        let candidates = kernel.members().collect::<Result<Vec<_>>>()?;
        'members: for wanted in local.members() {
            let wanted = wanted?;
            for found in candidates.iter().filter(|it| essential(it.name) == essential(wanted.name))
            {
                if self.matches(wanted.ty, found.ty, false, depth + 1)? {
                    continue 'members;
                }
            }
            return Ok(false);
        }
        Ok(local.count() <= kernel.count())
    }
}

/// Whether `agree` holds for any parameters of two types, and for their inner types.
fn all_parts<'l, 'k>(
    local: Type<'l>,
    kernel: Type<'k>,
    mut agree: impl FnMut(Type<'l>, Type<'k>) -> Result<bool>,
) -> Result<bool> {
    for (local, kernel) in local.parameters().zip(kernel.parameters()) {
        if !agree(local?, kernel?)? {
            return Ok(false);
        }
    }
    Ok(local.count() == kernel.count() && agree(local.inner()?, kernel.inner()?)?)
}
