//! `__kconfig` variables, from the text of a kernel's configuration.

use crate::btf::{Kind, Type};
use crate::error::{Error, Fault, Result};

/// What a `__kconfig` variable is declared as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `_Bool`.
    Bool,
    /// `enum libbpf_tristate`.
    Tristate,
    /// An integer, and whether it is signed. One of one byte may also take `y`, `n` or `m`.
    Integer(bool),
    /// An array of `char`.
    Text,
}

impl Form {
    pub(crate) fn of(ty: Type<'_>) -> Result<Self> {
        let ty = ty.bare()?;
        let is_integer = |ty: Type<'_>, sizes: &[u32]| {
            ty.kind() == Kind::Integer && ty.size().is_ok_and(|size| sizes.contains(&size))
        };
        Ok(match ty.length() {
            None if ty.is_bool() => Self::Bool,
            None if is_integer(ty, &[1, 2, 4, 8]) => Self::Integer(ty.is_signed()),
            None if ty.is_enum() && ty.name()? == "libbpf_tristate" && ty.size()? == 4 => {
                Self::Tristate
            }
            Some(1..=0x10000) if is_integer(ty.inner()?.bare()?, &[1]) => Self::Text,
            _ => {
                let message = "a `__kconfig` variable is a `_Bool`, an integer, a `char` array or \
                               an `enum libbpf_tristate`";
                return Err(Error::new(Fault::Source, message));
            }
        })
    }

    /// Stores the option `name` of `config` in `variable`, and says whether it was there.
    /// Of several lines for it, the first counts.
    pub fn store(self, name: &str, config: &str, variable: &mut [u8]) -> Result<bool> {
        let takes_no = matches!(self, Self::Bool | Self::Tristate) || variable.len() == 1;
        let value = config.lines().find_map(|line| match line.strip_prefix("# ") {
            Some(comment) => {
                (takes_no && comment.strip_prefix(name)? == " is not set").then_some("n")
            }
            None => line.strip_prefix(name)?.strip_prefix('='),
        });
        let Some(value) = value else { return Ok(false) };
        let unfit = || Error::missing(format!("`{name}` is {value}, which its type cannot hold"));
        let number = match (self, value) {
            (Self::Text, _) => {
                let text = value
                    .strip_prefix('"')
                    .and_then(|it| it.strip_suffix('"'))
                    .ok_or_else(unfit)?;
                // As in libbpf, a long text is cut, and keeps its final zero.
                let length = text.len().min(variable.len().saturating_sub(1));
                variable[..length].copy_from_slice(&text.as_bytes()[..length]);
                return Ok(true);
            }
            (Self::Bool | Self::Tristate, "n" | "0") => 0,
            (Self::Bool | Self::Tristate, "y" | "1") => 1,
            (Self::Tristate, "m") => 2,
            (Self::Bool | Self::Tristate, _) => return Err(unfit()),
            (Self::Integer(_), "y" | "n" | "m") if variable.len() == 1 => {
                value.as_bytes()[0].into()
            }
            (Self::Integer(signed), _) => {
                let bits = 8 * variable.len().clamp(1, 8);
                let range = match signed {
                    _ if bits == 64 => i128::from(i64::MIN)..1 << 64,
                    true => -(1 << (bits - 1))..1 << (bits - 1),
                    false => 0..1 << bits,
                };
                let number = value
                    .strip_prefix("0x")
                    .map_or_else(|| value.parse(), |it| i128::from_str_radix(it, 16));
                number.ok().filter(|it| range.contains(it)).ok_or_else(unfit)?
            }
        };
        variable.iter_mut().zip(number.to_le_bytes()).for_each(|(slot, byte)| *slot = byte);
        if cfg!(target_endian = "big") {
            variable.reverse();
        }
        Ok(true)
    }
}
