//! Numbers in the byte order of networks.

use super::shape::{Kind, Layout, Shape};
use bytemuck::{Pod, Zeroable};
use std::fmt;
use std::net::Ipv4Addr;

macro_rules! big_endian {
    ($($name:ident($number:ident) $c:literal,)*) => {$(
        #[doc = concat!("eBPF C's `", $c, "`: a big-endian number, which prints and compares as its value.")]
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name($number);

        // SAFETY: it is one integer.
        unsafe impl Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl Pod for $name {}

        impl Layout for $name {
            const SHAPE: &'static Shape = &Shape::of::<Self>(stringify!($name), Kind::Scalar);
        }

        impl $name {
            /// Stores a number of the host's.
            pub const fn new(value: $number) -> Self {
                Self(value.to_be())
            }

            /// The number, in the host's order.
            pub const fn get(self) -> $number {
                $number::from_be(self.0)
            }
        }

        impl From<$number> for $name {
            fn from(value: $number) -> Self {
                Self::new(value)
            }
        }

        impl From<$name> for $number {
            fn from(value: $name) -> Self {
                value.get()
            }
        }

        impl Ord for $name {
            fn cmp(&self, other: &Self) -> std::cmp::Ordering {
                self.get().cmp(&other.get())
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }

        big_endian!(@print $name: Debug Display LowerHex);
    )*};
    (@print $name:ident: $($form:ident)*) => {$(
        impl fmt::$form for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::$form::fmt(&self.get(), f)
            }
        }
    )*};
}

big_endian! {
    Be16(u16) "__be16",
    Be32(u32) "__be32",
    Be64(u64) "__be64",
}

impl From<Ipv4Addr> for Be32 {
    fn from(address: Ipv4Addr) -> Self {
        Self::new(address.into())
    }
}

impl From<Be32> for Ipv4Addr {
    fn from(address: Be32) -> Self {
        address.get().into()
    }
}
