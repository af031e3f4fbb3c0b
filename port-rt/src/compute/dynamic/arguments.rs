//! Arguments by name.

use crate::compute::backend::{Argument, ComparisonSampler, Sampler};
use crate::compute::buffer::Local;
use crate::compute::image::AnyImage;
use crate::compute::slice::Slice;
use bytemuck::Pod;
use std::marker::PhantomData;

/// The arguments of a launch, by name and in any order. Repeat a name to fill an array of resources.
#[derive(Debug, Default)]
#[must_use]
pub struct Arguments<'a> {
    pub(super) given: Vec<Given>,
    borrows: PhantomData<&'a mut ()>,
}

#[derive(Debug)]
pub(super) struct Given {
    pub name: String,
    pub argument: Argument,
    pub writable: bool,
    /// The bytes of an element of a buffer or of local memory; else 1.
    pub stride: usize,
}

impl<'a> Arguments<'a> {
    /// No arguments yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a value.
    pub fn value<T: Pod>(self, name: &str, value: T) -> Self {
        self.with::<u8>(name, Argument::value(&value), false)
    }

    /// Adds a value, given as its bytes.
    pub fn bytes(self, name: &str, bytes: &[u8]) -> Self {
        self.with::<u8>(name, Argument::Value(bytes.to_vec()), false)
    }

    /// Adds a buffer that the kernel only reads.
    pub fn buffer<T: Pod>(self, name: &str, buffer: &'a Slice<T>) -> Self {
        self.with::<T>(name, Argument::buffer(buffer), false)
    }

    /// Adds a buffer that the kernel may write.
    pub fn buffer_mut<T: Pod>(self, name: &str, buffer: &'a mut Slice<T>) -> Self {
        self.with::<T>(name, Argument::buffer(buffer), true)
    }

    /// Adds local memory.
    pub fn local<T>(self, name: &str, local: Local<T>) -> Self {
        self.with::<T>(name, Argument::local(&local), true)
    }

    /// Adds an image that the kernel only reads.
    pub fn image<D>(self, name: &str, image: &'a impl AnyImage<D>) -> Self {
        self.with::<u8>(name, Argument::image(image), false)
    }

    /// Adds an image that the kernel may write.
    pub fn image_mut<D>(self, name: &str, image: &'a mut impl AnyImage<D>) -> Self {
        self.with::<u8>(name, Argument::image(image), true)
    }

    /// Adds a sampler.
    pub fn sampler(self, name: &str, sampler: Sampler) -> Self {
        self.with::<u8>(name, Argument::Sampler(sampler), false)
    }

    /// Adds a comparison sampler.
    pub fn comparison_sampler(self, name: &str, sampler: ComparisonSampler) -> Self {
        self.with::<u8>(name, Argument::comparison_sampler(&sampler), false)
    }

    fn with<Element>(mut self, name: &str, argument: Argument, writable: bool) -> Self {
        self.given.push(Given {
            name: name.to_owned(),
            argument,
            writable,
            stride: size_of::<Element>(),
        });
        self
    }
}
