//! The formats of texels.

use std::fmt;

/// A type of texel as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub(crate) channel: Channel,
    /// One, two or four.
    pub(crate) channels: usize,
}

macro_rules! channels {
    ($($name:ident: $scalar:ident $(in $wrapper:ident)?, $spirv:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Channel {
            $($name),*
        }

        /// Each channel's Rust type and wrapper, and SPIR-V's formats of one, two and four of it.
        const CHANNELS: &[(Channel, &str, &str, &[u32])] =
            &[$((Channel::$name, stringify!($scalar), stringify!($($wrapper)?), &$spirv)),*];
    };
}

channels! {
    F32: f32, [3, 6, 1];
    F16: f16, [9, 7, 2];
    Unorm8: u8 in Unorm, [15, 13, 4];
    Unorm16: u16 in Unorm, [14, 12, 10];
    Snorm8: i8 in Snorm, [20, 18, 5];
    Snorm16: i16 in Snorm, [19, 17, 16];
    I8: i8, [29, 27, 23];
    I16: i16, [28, 26, 22];
    I32: i32, [24, 25, 21];
    U8: u8, [39, 37, 32];
    U16: u16, [38, 36, 31];
    U32: u32, [33, 35, 30];
    Depth16: u16 in Depth, [];
    Depth32: f32 in Depth, [];
}

impl Format {
    pub(crate) fn from_spirv(number: u32) -> Option<Self> {
        CHANNELS.iter().find_map(|&(channel, _, _, numbers)| {
            let index = numbers.iter().position(|&known| known == number)?;
            Some(Self { channel, channels: 1 << index })
        })
    }

    /// SPIR-V's number for it; 0 if it has none.
    pub(crate) fn spirv(self) -> u32 {
        CHANNELS[self.channel as usize].3.get(self.channels / 2).copied().unwrap_or(0)
    }

    /// The one of three that stands for its number of channels.
    pub(crate) fn pick<T: Copy>(self, one_two_four: [T; 3]) -> T {
        one_two_four[self.channels / 2]
    }

    pub(crate) fn is_depth(self) -> bool {
        matches!(self.channel, Channel::Depth16 | Channel::Depth32)
    }

    pub(crate) fn is_integer(self) -> bool {
        use Channel::{I8, I16, I32, U8, U16, U32};
        matches!(self.channel, I8 | I16 | I32 | U8 | U16 | U32)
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
