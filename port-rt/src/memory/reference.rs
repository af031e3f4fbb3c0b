//! Near and far references.

use super::{Error, Result};
use bytemuck::Pod;

/// How one data structure packs its references. Host and kernel agree on it.
///
/// A negative reference is near, and leads forward from the node that holds it. Any other is far:
/// its low bits pick an entry of the storage's table, and the rest count on from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RefFormat {
    index_bits: u32,
    offset_shift: u32,
    near_shift: u32,
}

/// Where a reference leads, in units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// Forward from the node that holds the reference.
    Near {
        /// The units from that node's start; never zero.
        distance: u64,
    },
    /// Forward from an entry of the table.
    Far {
        /// The entry, which is the index of a symbol.
        index: u32,
        /// The units from there.
        offset: u64,
    },
}

/// A type that holds a reference: `i8`, `i16` or `i32`.
pub trait Reference: Pod + Into<i32> + TryFrom<i32> + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! references {
    ($($integer:ty)*) => {$(
        impl sealed::Sealed for $integer {}
        impl Reference for $integer {}
    )*};
}
references!(i8 i16 i32);

impl RefFormat {
    /// Far references have `index_bits` for the table, and count in steps of `2^offset_shift` units.
    ///
    /// Both must be below 32.
    pub fn new(index_bits: u32, offset_shift: u32) -> Result<Self> {
        Ok(Self {
            index_bits: below_32("index_bits", index_bits)?,
            offset_shift: below_32("offset_shift", offset_shift)?,
            near_shift: 0,
        })
    }

    /// The same with near references that count in steps of `2^near_shift` units.
    pub fn with_near_shift(self, near_shift: u32) -> Result<Self> {
        Ok(Self { near_shift: below_32("near_shift", near_shift)?, ..self })
    }

    /// The format that a kernel's `PORT_FORMAT(..)` stands for.
    pub fn from_bits(bits: u32) -> Result<Self> {
        Self::new(bits & 0xff, bits >> 8 & 0xff)?.with_near_shift(bits >> 16)
    }

    /// The format as a kernel's `port_format`.
    pub const fn to_bits(self) -> u32 {
        self.index_bits | self.offset_shift << 8 | self.near_shift << 16
    }

    /// Where `reference` leads. Widen a narrower one with `into()`, which keeps its sign.
    #[inline]
    pub const fn decode(self, reference: i32) -> Target {
        let magnitude = reference.unsigned_abs();
        if reference < 0 {
            return Target::Near { distance: (magnitude as u64) << self.near_shift };
        }
        let offset = ((magnitude >> self.index_bits) as u64) << self.offset_shift;
        Target::Far { index: magnitude & ((1 << self.index_bits) - 1), offset }
    }

    /// The reference that leads to `target`, or the reason why an `R` cannot.
    pub fn encode<R: Reference>(self, target: Target) -> Result<R> {
        self.try_encode(target).ok_or_else(|| Error::DoesNotFit {
            reference: format!("a reference of {} bits", 8 * size_of::<R>()),
            cause: self.obstacle::<R>(target),
        })
    }

    #[inline]
    pub(super) fn try_encode<R: Reference>(self, target: Target) -> Option<R> {
        let packed = match target {
            Target::Near { distance } => -i128::from(distance >> self.near_shift),
            Target::Far { index, offset } => {
                i128::from(offset >> self.offset_shift) << self.index_bits | i128::from(index)
            }
        };
        // Whatever the packing lost shows on the way back.
        let packed = i32::try_from(packed).ok().filter(|&it| self.decode(it) == target)?;
        R::try_from(packed).ok()
    }

    fn obstacle<R: Reference>(self, target: Target) -> String {
        let (what, units, shift, most) = match target {
            Target::Near { distance: 0 } => return "a near reference must lead forward".to_owned(),
            Target::Near { distance } => {
                ("distance", distance, self.near_shift, 1 << (value_bits::<R>() + self.near_shift))
            }
            Target::Far { index, .. } if index >= self.table_len::<R>() => {
                return format!("the index {index} is not below {}", self.table_len::<R>());
            }
            Target::Far { offset, .. } => {
                let most = self.far_reach::<R>() - (1 << self.offset_shift);
                ("offset", offset, self.offset_shift, most)
            }
        };
        if units > most {
            format!("the {what} of {units} units is over {most}")
        } else {
            format!("the {what} of {units} units is no multiple of {}", 1_u64 << shift)
        }
    }

    /// How many entries of the table an `R` can name.
    pub(super) fn table_len<R: Reference>(self) -> u32 {
        1 << self.index_bits.min(value_bits::<R>())
    }

    /// The size of the window, in units, that an `R` reaches from one entry of the table.
    pub(super) fn far_reach<R: Reference>(self) -> u64 {
        1 << (value_bits::<R>().saturating_sub(self.index_bits) + self.offset_shift)
    }

    /// The units to which a node must be aligned for both kinds of reference to reach it.
    pub(super) fn step(self) -> u64 {
        1 << self.offset_shift.max(self.near_shift)
    }
}

/// The bits below the sign.
fn value_bits<R>() -> u32 {
    8 * size_of::<R>() as u32 - 1
}

fn below_32(name: &str, value: u32) -> Result<u32> {
    if value >= 32 {
        return Err(Error::Invalid(format!("`{name}` is {value}, but must be below 32")));
    }
    Ok(value)
}
