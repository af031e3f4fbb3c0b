//! Plain data by the byte and by the bit, in constant functions.

use bytemuck::{Pod, zeroed};
use std::{fmt, slice};

const fn bytes<T: Pod>(value: &T) -> &[u8] {
    bytemuck::must_cast_slice(slice::from_ref(value))
}

const fn bytes_mut<T: Pod>(value: &mut T) -> &mut [u8] {
    bytemuck::must_cast_slice_mut(slice::from_mut(value))
}

/// The `T` that starts at byte `offset` of `holder`.
pub const fn read<H: Pod, T: Pod>(holder: &H, offset: usize) -> T {
    let mut value = zeroed();
    let source = bytes(holder).split_at(offset).1.split_at(size_of::<T>()).0;
    bytes_mut(&mut value).copy_from_slice(source);
    value
}

/// Stores `value` from byte `offset` of `holder`.
pub const fn write<H: Pod, T: Pod>(holder: &mut H, offset: usize, value: T) {
    let target = bytes_mut(holder).split_at_mut(offset).1.split_at_mut(size_of::<T>()).0;
    target.copy_from_slice(bytes(&value));
}

/// Prints a struct's members.
pub fn debug(
    f: &mut fmt::Formatter<'_>,
    name: &str,
    members: &[(&str, &dyn fmt::Debug)],
) -> fmt::Result {
    let mut output = f.debug_struct(name);
    for (name, value) in members {
        output.field(name, value);
    }
    output.finish()
}

/// The place of a bitfield, which spans at most 16 bytes.
#[derive(Clone, Copy, Debug)]
pub struct Bits {
    offset: usize,
    length: usize,
    /// How far the field lies from the low end, when its bytes start a native `u128`.
    shift: u32,
    width: u32,
}

impl Bits {
    /// `width` bits that start `skip` bits into the byte at `offset`.
    pub const fn new(offset: usize, skip: u32, width: u32) -> Self {
        let shift = if cfg!(target_endian = "little") { skip } else { 128 - skip - width };
        Self { offset, length: (skip + width).div_ceil(8) as usize, shift, width }
    }

    const fn window(self, holder: &impl Pod) -> u128 {
        let mut window = [0; 16];
        let source = bytes(holder).split_at(self.offset).1.split_at(self.length).0;
        window.split_at_mut(self.length).0.copy_from_slice(source);
        u128::from_ne_bytes(window)
    }

    const fn mask(self) -> u128 {
        (u128::MAX >> (128 - self.width)) << self.shift
    }

    /// The field's bits, zero-extended.
    pub const fn unsigned(self, holder: &impl Pod) -> u128 {
        (self.window(holder) & self.mask()) >> self.shift
    }

    /// The field's bits, sign-extended.
    pub const fn signed(self, holder: &impl Pod) -> i128 {
        (self.unsigned(holder) << (128 - self.width)).cast_signed() >> (128 - self.width)
    }

    /// Stores the low bits of `value`, and leaves the field's neighbours alone.
    pub const fn set(self, holder: &mut impl Pod, value: u128) {
        let window = (self.window(holder) & !self.mask()) | ((value << self.shift) & self.mask());
        let target = bytes_mut(holder).split_at_mut(self.offset).1.split_at_mut(self.length).0;
        target.copy_from_slice(window.to_ne_bytes().split_at(self.length).0);
    }
}

/// Prints an array of `char` as the C string that it holds.
pub struct Text<'a>(pub &'a [i8]);

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes: &[u8] = bytemuck::cast_slice(self.0);
        write!(f, "\"{}\"", bytes.split(|byte| *byte == 0).next().unwrap_or(bytes).escape_ascii())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bitfield_keeps_its_sign_and_its_neighbours() {
        let (mut holder, field) = ([0xff_u8; 4], Bits::new(1, 4, 7));
        field.set(&mut holder, 0);
        assert_eq!(holder.iter().map(|byte| byte.count_zeros()).sum::<u32>(), 7);
        field.set(&mut holder, -3_i8 as u128);
        assert_eq!((field.signed(&holder), field.unsigned(&holder)), (-3, 125));
    }

    #[test]
    fn members_need_no_alignment() {
        let mut holder = [0_u8; 9];
        write(&mut holder, 1, u64::MAX - 1);
        assert_eq!((holder[0], read(&holder, 1)), (0, u64::MAX - 1));
    }
}
