//! The shapes of images, as types.

use super::texel::sealed::Sealed;
use std::fmt::Debug;

/// How an image is addressed.
pub trait Shape: Sealed + 'static {
    /// What its size is given as.
    type Size: Copy + Debug + Send + Sync;

    #[doc(hidden)]
    const DIMENSION: Dimension;

    /// The width, height and depth, and the number of layers.
    #[doc(hidden)]
    fn extent(size: Self::Size) -> ([usize; 3], usize);
}

macro_rules! shapes {
    ($($(#[$doc:meta])* $name:ident($size:pat_param, $ty:ty) => $extent:expr, $layers:expr;)*) => {
        /// A [`Shape`] as a value.
        #[doc(hidden)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Dimension {
            $($name),*
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug)]
            #[non_exhaustive]
            pub struct $name;

            impl Sealed for $name {}

            impl Shape for $name {
                type Size = $ty;
                const DIMENSION: Dimension = Dimension::$name;

                fn extent($size: $ty) -> ([usize; 3], usize) {
                    ($extent, $layers)
                }
            }
        )*
    };
}

shapes! {
    /// A row, of size `width`.
    D1(width, usize) => [width, 1, 1], 1;
    /// A picture, of size `[width, height]`.
    D2([width, height], [usize; 2]) => [width, height, 1], 1;
    /// A volume, of size `[width, height, depth]`.
    D3(extent, [usize; 3]) => extent, 1;
    /// Layers of rows, of size `[width, layers]`.
    D1Array([width, layers], [usize; 2]) => [width, 1, 1], layers;
    /// Layers of pictures, of size `[width, height, layers]`.
    D2Array([width, height, layers], [usize; 3]) => [width, height, 1], layers;
    /// Six square faces (+x, -x, +y, -y, +z, -z), of size `side`.
    Cube(side, usize) => [side, side, 1], 6;
    /// Cubes, of size `[side, cubes]`.
    CubeArray([side, cubes], [usize; 2]) => [side, side, 1], cubes.saturating_mul(6);
    /// A buffer of texels, of size `len`: HLSL's `Buffer<T>` and OpenCL's `image1d_buffer_t`.
    Linear(len, usize) => [len, 1, 1], 1;
}
