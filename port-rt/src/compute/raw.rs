//! What generated code tells the runtime. None of it is a stable interface.

use super::buffer::Local;
use super::image::AnyImage;
use super::slice::Slice;
use bytemuck::Pod;

pub use super::backend::{
    Argument, Code, Constant, Count, CpuTable, Dimension, EntryPoint, File, Kernel, Kind,
    OpenClCode, Parameter, RawImage, Slot, Text,
};
pub use super::module::Module;
pub use super::tuning::choose;

impl Argument {
    pub fn value<T: Pod>(value: &T) -> Self {
        Self::Value(bytemuck::bytes_of(value).to_vec())
    }

    pub fn buffer<T: Pod>(slice: &Slice<T>) -> Self {
        Self::Buffer(slice.region().clone())
    }

    pub fn local<T>(local: &Local<T>) -> Self {
        Self::Local(local.len().saturating_mul(size_of::<T>()))
    }

    pub fn image<D>(image: &(impl AnyImage<D> + ?Sized)) -> Self {
        Self::Image(image.raw().clone())
    }

    pub fn comparison_sampler(sampler: &super::backend::ComparisonSampler) -> Self {
        Self::Sampler(sampler.0)
    }
}
