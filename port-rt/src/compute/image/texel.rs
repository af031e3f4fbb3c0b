//! The types that an image can hold.

use bytemuck::{Pod, Zeroable};
use half::f16;
use std::fmt;

/// An element of an image: an integer of up to 32 bits, `f16` or `f32`, alone or in an array of
/// two or four; or such integers inside [`Unorm`] or [`Snorm`].
pub trait Texel: Pod + sealed::Sealed {
    /// What a kernel sees each channel as: `f32`, `i32` or `u32`.
    type Sample;

    #[doc(hidden)]
    const FORMAT: Format;
}

pub(super) mod sealed {
    /// A wrong format or extent would let a copy leave its buffer.
    pub trait Sealed {}
}

/// `u8` or `u16` channels that a kernel sees as floats from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Unorm<T>(pub T);

/// `i8` or `i16` channels that a kernel sees as floats from -1 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Snorm<T>(pub T);

// SAFETY: a transparent wrapper has the bit patterns of its field.
unsafe impl<T: Zeroable> Zeroable for Unorm<T> {}
// SAFETY: as above.
unsafe impl<T: Pod> Pod for Unorm<T> {}
// SAFETY: as above.
unsafe impl<T: Zeroable> Zeroable for Snorm<T> {}
// SAFETY: as above.
unsafe impl<T: Pod> Pod for Snorm<T> {}

/// A [`Texel`] as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub(crate) channel: Channel,
    /// One, two or four.
    pub(crate) channels: usize,
}

macro_rules! channels {
    ($($name:ident: $scalar:ident $(in $wrapper:ident)? as $sample:ty, $spirv:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Channel {
            $($name),*
        }

        /// Each channel's Rust type and wrapper, and SPIR-V's formats of one, two and four of it.
        const CHANNELS: &[(Channel, &str, &str, [u32; 3])] =
            &[$((Channel::$name, stringify!($scalar), stringify!($($wrapper)?), $spirv)),*];

        $(
            channels!(@texel $name, 1, $sample, $scalar $(, $wrapper)?);
            channels!(@texel $name, 2, $sample, [$scalar; 2] $(, $wrapper)?);
            channels!(@texel $name, 4, $sample, [$scalar; 4] $(, $wrapper)?);
        )*
    };
    (@texel $name:ident, $channels:literal, $sample:ty, $texel:ty, $wrapper:ident) => {
        channels!(@texel $name, $channels, $sample, $wrapper<$texel>);
    };
    (@texel $name:ident, $channels:literal, $sample:ty, $texel:ty) => {
        impl sealed::Sealed for $texel {}

        impl Texel for $texel {
            type Sample = $sample;
            const FORMAT: Format = Format { channel: Channel::$name, channels: $channels };
        }
    };
}

channels! {
    F32: f32 as f32, [3, 6, 1];
    F16: f16 as f32, [9, 7, 2];
    Unorm8: u8 in Unorm as f32, [15, 13, 4];
    Unorm16: u16 in Unorm as f32, [14, 12, 10];
    Snorm8: i8 in Snorm as f32, [20, 18, 5];
    Snorm16: i16 in Snorm as f32, [19, 17, 16];
    I8: i8 as i32, [29, 27, 23];
    I16: i16 as i32, [28, 26, 22];
    I32: i32 as i32, [24, 25, 21];
    U8: u8 as u32, [39, 37, 32];
    U16: u16 as u32, [38, 36, 31];
    U32: u32 as u32, [33, 35, 30];
}

impl Format {
    pub(crate) fn from_spirv(number: u32) -> Option<Self> {
        CHANNELS.iter().find_map(|&(channel, _, _, numbers)| {
            let index = numbers.iter().position(|&known| known == number)?;
            Some(Self { channel, channels: 1 << index })
        })
    }

    /// The one of three that stands for its number of channels.
    pub(crate) fn pick<T: Copy>(self, one_two_four: [T; 3]) -> T {
        one_two_four[self.channels / 2]
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, scalar, wrapper, _) = CHANNELS[self.channel as usize];
        let texel = match self.channels {
            1 => scalar.to_owned(),
            channels => format!("[{scalar}; {channels}]"),
        };
        if wrapper.is_empty() { f.write_str(&texel) } else { write!(f, "{wrapper}<{texel}>") }
    }
}
