//! Images as the back ends see them.

use super::error::{Error, Result};
use super::format::Format;
use super::handle::{DeviceId, Handle, downcast};
use super::region::Region;
use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// The shape of an image as a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    D1,
    D2,
    D3,
    D1Array,
    D2Array,
    Cube,
    CubeArray,
    Linear,
}

/// An image without its types, or one of its mip levels. It keeps its memory alive.
#[derive(Clone)]
pub struct RawImage {
    storage: Arc<Storage>,
    /// None for all levels.
    level: Option<u32>,
}

struct Storage {
    owner: DeviceId,
    layout: ImageLayout,
    handle: Handle,
    /// The buffer behind a linear image. It must outlive the handle.
    texels: Option<Region>,
}

impl RawImage {
    pub(crate) fn new(
        owner: DeviceId,
        layout: ImageLayout,
        handle: Handle,
        texels: Option<Region>,
    ) -> Self {
        Self { storage: Arc::new(Storage { owner, layout, handle, texels }), level: None }
    }

    /// One of its levels, which must exist.
    pub(crate) fn at_level(&self, level: u32) -> Self {
        Self { storage: self.storage.clone(), level: Some(self.first_level() + level) }
    }

    /// Where its levels start among those of the back end's object.
    pub(crate) fn first_level(&self) -> u32 {
        self.level.unwrap_or(0)
    }

    pub(crate) fn owner(&self) -> DeviceId {
        self.storage.owner
    }

    pub(crate) fn layout(&self) -> ImageLayout {
        let whole = self.storage.layout;
        let Some(level) = self.level else { return whole };
        ImageLayout { extent: whole.extent.map(|n| (n >> level).max(1)), levels: 1, ..whole }
    }

    pub(crate) fn handle<T: Any>(&self) -> &T {
        downcast(&self.storage.handle)
    }

    pub(crate) fn texels(&self) -> Option<&Region> {
        self.storage.texels.as_ref()
    }

    /// A number that no other live image or allocation has. Its levels share it.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.storage).addr()
    }

    /// All of its first level.
    pub(crate) fn whole(&self) -> Patch {
        Patch { image: self.clone(), origin: [0; 3], size: self.layout().axes() }
    }
}

/// A box within the first level of `image`, along its [`axes`](ImageLayout::axes).
#[derive(Clone, Debug)]
pub(crate) struct Patch {
    pub image: RawImage,
    pub origin: [usize; 3],
    pub size: [usize; 3],
}

impl fmt::Debug for RawImage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.layout().fmt(f)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ImageLayout {
    pub dimension: Dimension,
    pub format: Format,
    pub extent: [usize; 3],
    pub layers: usize,
    pub levels: u32,
}

impl ImageLayout {
    /// Those of its first level, or `usize::MAX` if they are more.
    pub fn texels(&self) -> usize {
        self.extent.into_iter().fold(self.layers, usize::saturating_mul)
    }

    /// The axis that counts layers or faces, if it has any.
    pub fn layer_axis(&self) -> Option<usize> {
        match self.dimension {
            Dimension::D1Array => Some(1),
            Dimension::D2Array | Dimension::Cube | Dimension::CubeArray => Some(2),
            _ => None,
        }
    }

    /// Its extent, with the layers as the next axis.
    pub fn axes(&self) -> [usize; 3] {
        let is_layers = |axis| self.layer_axis() == Some(axis);
        [0, 1, 2].map(|axis| if is_layers(axis) { self.layers } else { self.extent[axis] })
    }

    /// Fails if it has no texels, or more levels than halving its extent gives.
    pub fn check_size(&self) -> Result<()> {
        let axes = self.axes();
        if self.texels() == 0 {
            return Err(Error::Invalid(format!("an image of size {axes:?} has no texels")));
        }
        let longest = self.extent.into_iter().max().unwrap_or(1);
        let most = if self.dimension == Dimension::Linear { 1 } else { longest.ilog2() + 1 };
        if (1..=most).contains(&self.levels) {
            return Ok(());
        }
        let levels = self.levels;
        Err(Error::Invalid(format!(
            "an image of size {axes:?} has from 1 to {most} mip levels, not {levels}"
        )))
    }

    /// Checks the extent against a device's limit for each axis, and the layers against theirs.
    pub fn check_limits(&self, extent: [usize; 3], layers: usize) -> Result<()> {
        for (axis, name) in ["width", "height", "depth"].into_iter().enumerate() {
            let what = format_args!("the {name} of an image");
            Error::check_limit(what, self.extent[axis] as u64, extent[axis] as u64)?;
        }
        Error::check_limit("the layers of an image", self.layers as u64, layers as u64)
    }

    /// Fails with why this is not what a kernel declares. `format` is SPIR-V's number; 0 for any.
    pub fn check_fits(&self, dimension: Dimension, format: u32) -> Result<(), String> {
        if self.dimension != dimension {
            return Err(format!("has the shape {:?}, not {dimension:?}", self.dimension));
        }
        match Format::from_spirv(format) {
            _ if format == 0 => Ok(()),
            Some(wanted) if wanted == self.format => Ok(()),
            Some(wanted) => Err(format!(
                "has texels of {}, but the kernel declares {wanted}: change the image, or the \
                 texture's `[[vk::image_format]]`",
                self.format
            )),
            None => {
                Err(format!("must have SPIR-V's image format {format}, which Port cannot make"))
            }
        }
    }
}
