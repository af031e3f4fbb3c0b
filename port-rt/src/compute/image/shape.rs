//! The shapes of images, as types.

use super::texel::sealed::Sealed;
use crate::compute::backend::Dimension;
use std::fmt::Debug;

/// How an image is addressed.
pub trait Shape: Sealed + 'static {
    /// What its size is given as.
    type Size: Copy + Debug + Send + Sync;

    /// What the corner and the size of a region are given as. The last number counts layers or
    /// faces, if it has any.
    type Point: Copy + Debug;

    #[doc(hidden)]
    const DIMENSION: Dimension;

    /// The width, height and depth, and the number of layers.
    #[doc(hidden)]
    fn extent(size: Self::Size) -> ([usize; 3], usize);

    /// The reverse of `extent`.
    #[doc(hidden)]
    fn size(extent: [usize; 3], layers: usize) -> Self::Size;

    #[doc(hidden)]
    fn coordinates(point: &Self::Point) -> &[usize];
}

macro_rules! shapes {
    ($(
        $(#[$doc:meta])* $name:ident($size:tt: $ty:ty, $point:ty) =>
            $extent:expr, $layers:expr, |$whole:pat_param, $count:pat_param| $reverse:expr;
    )*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub struct $name;

        impl Sealed for $name {}

        impl Shape for $name {
            type Size = $ty;
            type Point = $point;
            const DIMENSION: Dimension = Dimension::$name;

            fn extent($size: $ty) -> ([usize; 3], usize) {
                ($extent, $layers)
            }

            fn size($whole: [usize; 3], $count: usize) -> $ty {
                $reverse
            }

            fn coordinates(point: &$point) -> &[usize] {
                bytemuck::cast_slice(std::slice::from_ref(point))
            }
        }
    )*};
}

shapes! {
    /// A row, of size `width`.
    D1(width: usize, usize) => [width, 1, 1], 1, |[width, ..], _| width;
    /// A picture, of size `[width, height]`.
    D2([width, height]: [usize; 2], [usize; 2]) =>
        [width, height, 1], 1, |[width, height, _], _| [width, height];
    /// A volume, of size `[width, height, depth]`.
    D3(extent: [usize; 3], [usize; 3]) => extent, 1, |extent, _| extent;
    /// Layers of rows, of size `[width, layers]`.
    D1Array([width, layers]: [usize; 2], [usize; 2]) =>
        [width, 1, 1], layers, |[width, ..], layers| [width, layers];
    /// Layers of pictures, of size `[width, height, layers]`.
    D2Array([width, height, layers]: [usize; 3], [usize; 3]) =>
        [width, height, 1], layers, |[width, height, _], layers| [width, height, layers];
    /// Six square faces (+x, -x, +y, -y, +z, -z), of size `side`.
    Cube(side: usize, [usize; 3]) => [side, side, 1], 6, |[side, ..], _| side;
    /// Cubes, of size `[side, cubes]`.
    CubeArray([side, cubes]: [usize; 2], [usize; 3]) =>
        [side, side, 1], cubes.saturating_mul(6), |[side, ..], faces| [side, faces / 6];
    /// A buffer of texels, of size `len`: HLSL's `Buffer<T>` and OpenCL's `image1d_buffer_t`.
    Linear(len: usize, usize) => [len, 1, 1], 1, |[len, ..], _| len;
}
