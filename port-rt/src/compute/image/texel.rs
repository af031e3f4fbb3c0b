//! The types that an image can hold.

use crate::compute::backend::{Channel, Format};
use bytemuck::{Pod, Zeroable};
#[cfg(feature = "half")]
use half::f16;

/// An element of an image: an integer of up to 32 bits, `f16` or `f32`, alone or in an array of
/// two or four; such integers inside [`Unorm`] or [`Snorm`]; or a [`Depth`].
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

/// A depth from 0 to 1, as an `f32` or a normalised `u16`: what a comparison sampler reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Depth<T>(pub T);

macro_rules! wrappers {
    ($($wrapper:ident)*) => {$(
        // SAFETY: a transparent wrapper has the bit patterns of its field.
        unsafe impl<T: Zeroable> Zeroable for $wrapper<T> {}
        // SAFETY: as above.
        unsafe impl<T: Pod> Pod for $wrapper<T> {}
    )*};
}

wrappers!(Unorm Snorm Depth);

macro_rules! texel {
    ($name:ident, $channels:literal, $sample:ty, $texel:ty, $wrapper:ident) => {
        texel!($name, $channels, $sample, $wrapper<$texel>);
    };
    ($name:ident, $channels:literal, $sample:ty, $texel:ty) => {
        impl sealed::Sealed for $texel {}

        impl Texel for $texel {
            type Sample = $sample;
            const FORMAT: Format = Format { channel: Channel::$name, channels: $channels };
        }
    };
}

macro_rules! colours {
    ($($name:ident: $scalar:ident $(in $wrapper:ident)? as $sample:ty;)*) => {$(
        texel!($name, 1, $sample, $scalar $(, $wrapper)?);
        texel!($name, 2, $sample, [$scalar; 2] $(, $wrapper)?);
        texel!($name, 4, $sample, [$scalar; 4] $(, $wrapper)?);
    )*};
}

colours! {
    F32: f32 as f32;
    Unorm8: u8 in Unorm as f32;
    Unorm16: u16 in Unorm as f32;
    Snorm8: i8 in Snorm as f32;
    Snorm16: i16 in Snorm as f32;
    I8: i8 as i32;
    I16: i16 as i32;
    I32: i32 as i32;
    U8: u8 as u32;
    U16: u16 as u32;
    U32: u32 as u32;
}

#[cfg(feature = "half")]
colours!(F16: f16 as f32;);

texel!(Depth16, 1, f32, Depth<u16>);
texel!(Depth32, 1, f32, Depth<f32>);
