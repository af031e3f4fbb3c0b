//! The 32-bit unit.

use crate::{Layout, Matches, Shape};
use bytemuck::{Pod, Zeroable};
use std::fmt;
use std::ops::Range;

/// Four bytes, aligned to four: the grain of all portable data, and a kernel's `port_unit`.
///
/// A generated struct that fills `N` units converts to and from `[Unit; N]` with `From`.
///
/// ```
/// use port_rt::memory::Unit;
///
/// assert_eq!(Unit::new([1_u16, 2]), Unit(0x0002_0001));
/// assert_eq!(Unit(0x3f80_0000).view::<f32>(), 1.0);
///
/// let mut units = [Unit(0); 3];
/// Unit::write(&mut units, 3, [7_u16, 8, 9]).unwrap();
/// assert_eq!(Unit::read::<u16, 2>(&units, 4), Some([8, 9]));
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Unit(pub u32);

impl Unit {
    /// The unit that holds `value`, which must have four bytes.
    pub fn new<T: Pod>(value: T) -> Self {
        const { assert!(size_of::<T>() == 4, "a unit has four bytes") };
        bytemuck::cast(value)
    }

    /// Its bytes as a `T`, such as `f32` or `[i16; 2]`.
    pub fn view<T: Pod>(self) -> T {
        const { assert!(size_of::<T>() == 4, "a unit has four bytes") };
        bytemuck::cast(self)
    }

    /// The `N` elements after the first `offset`, if `units` holds them.
    pub fn read<T: Pod, const N: usize>(units: &[Self], offset: usize) -> Option<[T; N]> {
        let bytes: &[u8] = bytemuck::cast_slice(units);
        bytes.get(elements::<T>(offset, N)?).map(bytemuck::pod_read_unaligned)
    }

    /// Replaces the `N` elements after the first `offset`, if `units` holds them.
    #[must_use = "nothing is written if the elements lie outside"]
    pub fn write<T: Pod, const N: usize>(
        units: &mut [Self],
        offset: usize,
        values: [T; N],
    ) -> Option<()> {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(units);
        bytes.get_mut(elements::<T>(offset, N)?)?.copy_from_slice(bytemuck::bytes_of(&values));
        Some(())
    }
}

fn elements<T>(offset: usize, count: usize) -> Option<Range<usize>> {
    let start = offset.checked_mul(size_of::<T>())?;
    Some(start..start.checked_add(count * size_of::<T>())?)
}

impl fmt::Debug for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Unit({:#010x})", self.0)
    }
}

impl Layout for Unit {
    const SHAPE: &'static Shape = u32::SHAPE;
}

// SAFETY: it is a transparent `u32`.
unsafe impl Zeroable for Unit {}
// SAFETY: as above.
unsafe impl Pod for Unit {}
// SAFETY: as above.
unsafe impl Matches<u32> for Unit {}
