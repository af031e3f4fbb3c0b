//! Images, their shapes and texels, and samplers.
//!
//! ```no_run
//! # fn main() -> Result<(), port_rt::Error> {
//! # let device = port_rt::Device::cpu();
//! use port_rt::image::{D2, Image, Unorm};
//!
//! let mut photo: Image<Unorm<[u8; 4]>, D2> = device.image([640, 480])?;
//! photo.write(&vec![Unorm([255, 0, 0, 255]); 640 * 480])?;
//! # Ok(()) }
//! ```

mod region;
mod shape;
mod texel;

pub use super::backend::{Address, Compare, ComparisonSampler, Filter, Sampler};
#[doc(hidden)]
pub use super::backend::{Dimension, RawImage};
pub use region::{Texels, TexelsMut};
pub use shape::{Cube, CubeArray, D1, D1Array, D2, D2Array, D3, Linear, Shape};
pub use texel::{Depth, Snorm, Texel, Unorm};

use super::backend::{Command, Error, ImageLayout, Patch, Result};
use super::device::Device;
use super::slice::Slice;
use std::marker::PhantomData;

/// Texels of type `P` in the shape `D`, laid out as the device likes for filtering and 2D access.
///
/// Its own transfers cover its first mip level: row by row, then layer by layer.
///
/// ```
/// # let device = port_rt::Device::cpu();
/// let mut image: port_rt::Image<f32> = device.image([2, 2])?;
/// image.write(&[1.0, 2.0, 3.0, 4.0])?;
/// let right_column = image.region([1, 0], [1, 2])?;
/// assert_eq!(right_column.to_vec()?, [2.0, 4.0]);
/// # Ok::<(), port_rt::Error>(())
/// ```
#[derive(Debug)]
pub struct Image<P, D: Shape = D2> {
    raw: RawImage,
    device: Device,
    types: PhantomData<(P, D)>,
}

/// An image of the shape `D` with any texels: what an OpenCL C image parameter takes.
pub trait AnyImage<D> {
    #[doc(hidden)]
    fn raw(&self) -> &RawImage;
}

/// An image of the shape `D` whose texels a kernel sees as `S` (`f32`, `i32` or `u32`): what an
/// HLSL texture takes.
pub trait ImageOf<D, S>: AnyImage<D> {}

impl<P: Texel, D: Shape> AnyImage<D> for Image<P, D> {
    fn raw(&self) -> &RawImage {
        &self.raw
    }
}

impl<P: Texel, D: Shape> ImageOf<D, P::Sample> for Image<P, D> {}

impl Device {
    /// An image whose bytes are all zero.
    pub fn image<P: Texel, D: Shape>(&self, size: D::Size) -> Result<Image<P, D>> {
        self.image_with_levels(size, 1)
    }

    /// Like [`image`](Self::image), with so many mip levels, each half the size of the one before.
    pub fn image_with_levels<P: Texel, D: Shape>(
        &self,
        size: D::Size,
        levels: u32,
    ) -> Result<Image<P, D>> {
        let layout = Image::<P, D>::layout(size, levels)?;
        let zeros = || self.zeroed::<P>(layout.texels()).map(|zeros| zeros.region().clone());
        let texels = (D::DIMENSION == Dimension::Linear).then(zeros).transpose()?;
        let handle = self.backend().create_image(&layout, texels.as_ref())?;
        let raw = RawImage::new(self.0.id, layout, handle, texels);
        if raw.texels().is_none() {
            let zeros = zeros()?;
            for level in (0..levels).map(|level| raw.at_level(level)) {
                let from = zeros.part(0, level.layout().texels() * size_of::<P>());
                self.initialize(Command::CopyToImage { from, to: level.whole() })?;
            }
        }
        Ok(Image::new(self, raw))
    }

    /// Whether [`Filter::Linear`] can read images of `P`.
    pub fn can_filter<P: Texel>(&self) -> bool {
        self.backend().can_filter(P::FORMAT)
    }
}

impl<P: Texel, D: Shape> Image<P, D> {
    pub(crate) fn new(device: &Device, raw: RawImage) -> Self {
        Self { raw, device: device.clone(), types: PhantomData }
    }

    pub(crate) fn layout(size: D::Size, levels: u32) -> Result<ImageLayout> {
        let ((extent, layers), dimension) = (D::extent(size), D::DIMENSION);
        let layout = ImageLayout { dimension, format: P::FORMAT, extent, layers, levels };
        layout.check_size().map(|()| layout)
    }

    /// The size of its first level.
    pub fn size(&self) -> D::Size {
        let ImageLayout { extent, layers, .. } = self.raw.layout();
        D::size(extent, layers)
    }

    /// The number of its mip levels.
    pub fn levels(&self) -> u32 {
        self.raw.layout().levels
    }

    /// One mip level, as an image that shares this one's memory.
    ///
    /// So one launch can read a level and write the next. This is safe because only the queue ever
    /// touches the memory.
    pub fn level(&self, level: u32) -> Result<Self> {
        match self.levels() {
            levels if level < levels => Ok(Self::new(&self.device, self.raw.at_level(level))),
            levels => Err(Error::Invalid(format!(
                "there is no mip level {level} in an image that has {levels}"
            ))),
        }
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The box of `size` texels from `corner`, to read.
    pub fn region(&self, corner: D::Point, size: D::Point) -> Result<Texels<'_, P, D>> {
        let mut patch = self.raw.whole();
        let (corner, size) = (D::coordinates(&corner), D::coordinates(&size));
        for (axis, (&start, &count)) in corner.iter().zip(size).enumerate() {
            let (end, len) = (start.saturating_add(count), patch.size[axis]);
            if end > len {
                return Err(Error::OutOfRange { start, end, len });
            }
            (patch.origin[axis], patch.size[axis]) = (start, count);
        }
        Ok(self.texels(patch))
    }

    /// The box of `size` texels from `corner`, to write.
    pub fn region_mut(&mut self, corner: D::Point, size: D::Point) -> Result<TexelsMut<'_, P, D>> {
        self.region(corner, size).map(TexelsMut)
    }

    /// Replaces all texels, after earlier work.
    pub fn write(&mut self, texels: &[P]) -> Result<()> {
        TexelsMut(self.whole()).write(texels)
    }

    /// Waits for earlier work and gives all texels.
    pub fn to_vec(&self) -> Result<Vec<P>> {
        self.whole().to_vec()
    }

    /// Replaces all texels with the elements of a buffer.
    pub fn copy_from(&mut self, source: &Slice<P>) -> Result<()> {
        TexelsMut(self.whole()).copy_from(source)
    }

    /// Replaces all texels with those of an image of the same size.
    pub fn copy_from_image(&mut self, source: &Self) -> Result<()> {
        TexelsMut(self.whole()).copy_from_image(&source.whole())
    }

    /// Copies all texels into a buffer.
    pub fn copy_to(&self, destination: &mut Slice<P>) -> Result<()> {
        self.whole().copy_to(destination)
    }

    fn whole(&self) -> Texels<'_, P, D> {
        self.texels(self.raw.whole())
    }

    fn texels(&self, patch: Patch) -> Texels<'_, P, D> {
        Texels::new(&self.device, patch)
    }
}
