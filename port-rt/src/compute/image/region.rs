//! Boxes of texels, and the transfers into and out of them.

use super::texel::Texel;
use crate::compute::backend::{Command, Error, Patch, Region, Result, volume};
use crate::compute::buffer::Buffer;
use crate::compute::device::Device;
use crate::compute::slice::Slice;
use crate::compute::transfer;
use std::marker::PhantomData;
use std::ops::Deref;

/// A box of an image's texels, to read. Transfers go row by row, then layer by layer.
#[derive(Debug)]
pub struct Texels<'a, P, D> {
    patch: Patch,
    device: &'a Device,
    types: PhantomData<(P, D)>,
}

/// A box of an image's texels, to read and write.
#[derive(Debug)]
pub struct TexelsMut<'a, P, D>(pub(super) Texels<'a, P, D>);

impl<'a, P: Texel, D> Texels<'a, P, D> {
    /// `patch` must lie within its image.
    pub(super) fn new(device: &'a Device, patch: Patch) -> Self {
        Self { patch, device, types: PhantomData }
    }

    /// Waits for earlier work and gives the texels.
    pub fn to_vec(&self) -> Result<Vec<P>> {
        self.device.forbid_recording("reading an image")?;
        self.to_buffer()?.to_vec()
    }

    /// Copies the texels into a buffer, which must be as long.
    pub fn copy_to(&self, destination: &mut Slice<P>) -> Result<()> {
        Error::check_length(destination.len(), self.len())?;
        let to = destination.region();
        self.device.check_owns(to.owner(), "the destination of the copy")?;
        match self.linear() {
            _ if to.size == 0 => Ok(()),
            Some(texels) => transfer::copy(self.device, &texels, to),
            None if !is_aligned::<P>(to) => destination.copy_from(&*self.to_buffer()?),
            None => self
                .device
                .submit(Command::CopyFromImage { from: self.patch.clone(), to: to.clone() }),
        }
    }

    fn len(&self) -> usize {
        volume(self.patch.size)
    }

    fn temporary(&self) -> Result<Buffer<P>> {
        let region = self.device.temporary(self.len() * size_of::<P>())?;
        Ok(Buffer::new(self.device, &region, self.len()))
    }

    fn to_buffer(&self) -> Result<Buffer<P>> {
        let mut buffer = self.temporary()?;
        self.copy_to(&mut buffer).map(|()| buffer)
    }

    /// Its bytes, if the image is a buffer of texels.
    fn linear(&self) -> Option<Region> {
        let (texels, size) = (self.patch.image.texels()?, size_of::<P>());
        Some(texels.part(self.patch.origin[0] * size, self.len() * size))
    }
}

impl<P: Texel, D> TexelsMut<'_, P, D> {
    /// Replaces the texels, after earlier work, with `texels`, which must be as many.
    pub fn write(&mut self, texels: &[P]) -> Result<()> {
        self.device.forbid_recording("writing an image from the host")?;
        self.copy_from(&*self.device.upload(texels)?)
    }

    /// Replaces the texels with the elements of a buffer, which must be as long.
    pub fn copy_from(&mut self, source: &Slice<P>) -> Result<()> {
        Error::check_length(self.len(), source.len())?;
        let from = source.region();
        self.device.check_owns(from.owner(), "the source of the copy")?;
        match self.linear() {
            _ if from.size == 0 => Ok(()),
            Some(texels) => transfer::copy(self.device, from, &texels),
            None if !is_aligned::<P>(from) => {
                let mut aligned = self.temporary()?;
                aligned.copy_from(source)?;
                self.copy_from(&aligned)
            }
            None => self
                .device
                .submit(Command::CopyToImage { from: from.clone(), to: self.patch.clone() }),
        }
    }

    /// Replaces the texels with those of a region of the same size.
    pub fn copy_from_image(&mut self, source: &Texels<'_, P, D>) -> Result<()> {
        let (from, to) = (source.patch.clone(), self.patch.clone());
        self.device.check_owns(from.image.owner(), "the source of the copy")?;
        if from.size != to.size {
            return Err(Error::Invalid(format!(
                "the destination has the size {:?} and the source {:?}: take a `region` of each",
                to.size, from.size
            )));
        }
        if from.image.identity() == to.image.identity() || self.linear().is_some() {
            return self.copy_from(&*source.to_buffer()?);
        }
        if self.len() == 0 { Ok(()) } else { self.device.submit(Command::CopyImage { from, to }) }
    }
}

impl<'a, P, D> Deref for TexelsMut<'a, P, D> {
    type Target = Texels<'a, P, D>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Whether every driver can copy texels from or to the start of `region`.
fn is_aligned<P>(region: &Region) -> bool {
    region.offset.is_multiple_of(size_of::<P>().max(4))
}
