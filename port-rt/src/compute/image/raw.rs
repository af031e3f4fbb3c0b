//! Images as the back ends see them.

use super::Dimension;
use super::texel::Format;
use crate::compute::Device;
use crate::compute::backend::{Handle, downcast};
use crate::compute::device::DeviceId;
use crate::compute::error::{Error, Result};
use crate::compute::grid::volume;
use crate::compute::region::Region;
use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// An image without its types, which keeps its memory alive.
#[derive(Clone)]
pub struct RawImage(Arc<Storage>);

struct Storage {
    owner: DeviceId,
    layout: ImageLayout,
    handle: Handle,
    /// The buffer behind a linear image. It must outlive the handle.
    texels: Option<Region>,
}

impl RawImage {
    pub(crate) fn new(
        device: &Device,
        layout: ImageLayout,
        texels: Option<Region>,
    ) -> Result<Self> {
        let handle = device.backend().create_image(&layout, texels.as_ref())?;
        Ok(Self(Arc::new(Storage { owner: device.0.id, layout, handle, texels })))
    }

    pub(crate) fn owner(&self) -> DeviceId {
        self.0.owner
    }

    pub(crate) fn layout(&self) -> &ImageLayout {
        &self.0.layout
    }

    pub(crate) fn handle<T: Any>(&self) -> &T {
        downcast(&self.0.handle)
    }

    pub(crate) fn texels(&self) -> Option<&Region> {
        self.0.texels.as_ref()
    }

    /// A number that no other live image or allocation has.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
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
}

impl ImageLayout {
    pub fn texels(&self) -> usize {
        volume(self.extent).saturating_mul(self.layers)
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
