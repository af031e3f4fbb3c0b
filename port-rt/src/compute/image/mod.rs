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

mod raw;
mod sampler;
mod shape;
pub(crate) mod texel;

pub(crate) use raw::ImageLayout;
#[doc(hidden)]
pub use raw::RawImage;
pub use sampler::{Address, Filter, Sampler};
pub use shape::{Cube, CubeArray, D1, D1Array, D2, D2Array, D3, Dimension, Linear, Shape};
pub use texel::{Snorm, Texel, Unorm};

use super::backend::Command;
use super::error::{Error, Result};
use super::{Buffer, Device, Slice, sequence, transfer};
use std::marker::PhantomData;

/// Texels of type `P` in the shape `D`, laid out as the device likes for filtering and 2D access.
///
/// Transfers cover the whole image: row by row, then layer by layer.
#[derive(Debug)]
pub struct Image<P, D: Shape = D2> {
    raw: RawImage,
    size: D::Size,
    device: Device,
    texel: PhantomData<P>,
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
        let (extent, layers) = D::extent(size);
        let layout = ImageLayout { dimension: D::DIMENSION, format: P::FORMAT, extent, layers };
        if layout.texels() == 0 {
            return Err(Error::Invalid(format!("an image of size {size:?} has no texels")));
        }
        let zeros = || self.zeroed::<P>(layout.texels()).map(|zeros| zeros.region().clone());
        let texels = (D::DIMENSION == Dimension::Linear).then(zeros).transpose()?;
        let raw = RawImage::new(self, layout, texels)?;
        if raw.texels().is_none() {
            self.backend().submit(Command::CopyToImage { from: zeros()?, to: raw.clone() })?;
        }
        Ok(Image { raw, size, device: self.clone(), texel: PhantomData })
    }
}

impl<P: Texel, D: Shape> Image<P, D> {
    /// The size that it was made with.
    pub fn size(&self) -> D::Size {
        self.size
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Replaces all texels, after earlier work.
    pub fn write(&mut self, texels: &[P]) -> Result<()> {
        sequence::forbid(&self.device, "writing an image from the host")?;
        self.copy_from(&*self.device.upload(texels)?)
    }

    /// Waits for earlier work and gives all texels.
    pub fn to_vec(&self) -> Result<Vec<P>> {
        sequence::forbid(&self.device, "reading an image")?;
        let len = self.raw.layout().texels();
        let mut buffer =
            Buffer::new(&self.device, &self.device.scratch(len * size_of::<P>())?, len);
        self.copy_to(&mut buffer)?;
        buffer.to_vec()
    }

    /// Replaces all texels with the elements of a buffer.
    pub fn copy_from(&mut self, source: &Slice<P>) -> Result<()> {
        Error::check_length(self.raw.layout().texels(), source.len())?;
        let from = source.region().clone();
        self.device.check_owns(from.owner(), "the source of the copy")?;
        match self.raw.texels() {
            Some(texels) => transfer::copy(&self.device, &from, texels),
            None => self.device.submit(Command::CopyToImage { from, to: self.raw.clone() }),
        }
    }

    /// Copies all texels into a buffer.
    pub fn copy_to(&self, destination: &mut Slice<P>) -> Result<()> {
        Error::check_length(destination.len(), self.raw.layout().texels())?;
        let to = destination.region().clone();
        self.device.check_owns(to.owner(), "the destination of the copy")?;
        match self.raw.texels() {
            Some(texels) => transfer::copy(&self.device, texels, &to),
            None => self.device.submit(Command::CopyFromImage { from: self.raw.clone(), to }),
        }
    }
}
