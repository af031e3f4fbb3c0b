//! Kernels that are loaded from an [`Artifact`] at run time, and called by name.
//!
//! Names, kinds and sizes are checked at each launch, where generated code has the compiler check
//! whole types. The CPU device takes no part, since its code must be linked into the program.
//!
//! An artifact's code goes to the driver as it is, and drivers crash on code that is not valid. Load
//! only one that you would link into the program.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use port_rt::dynamic::{self, Arguments, Artifact, Module};
//!
//! let artifact = Artifact::from_bytes(&std::fs::read("scale.port")?)?;
//! let device = dynamic::best_device(&artifact)?;
//! let module = Module::load(&device, &artifact)?;
//! let mut data = device.upload(&[1.0f32; 64])?;
//! let arguments = Arguments::new().buffer_mut("data", &mut data).value("factor", 2.0f32);
//! // SAFETY: `scale` touches one element for each thread.
//! unsafe { module.launch("scale", 64, arguments)? };
//! # Ok(()) }
//! ```

mod describe;

pub(crate) use describe::kernel;
pub use port_model::Artifact;

use super::error::{Error, Result};
use super::image::AnyImage;
use super::raw::{self, Argument, Constant, Count, Kind, Parameter};
use super::{Device, Local, Sampler, Slice, Threads, select};
use bytemuck::Pod;
use port_model::{Interface, ParameterKind, Scalar};
use std::marker::PhantomData;
use std::sync::Arc;

/// Opens the best device for `artifact`, as [`Device::best_for`] does for a generated module.
pub fn best_device(artifact: &Artifact) -> Result<Device> {
    select::best_for(&kernel(artifact)?)
}

/// An artifact that is loaded on a device.
#[derive(Clone, Debug)]
pub struct Module {
    raw: raw::Module,
    entry_points: Arc<[String]>,
    interface: Arc<Interface>,
}

impl Module {
    /// Builds `artifact` for `device`.
    pub fn load(device: &Device, artifact: &Artifact) -> Result<Self> {
        Self::load_with(device, artifact, &[])
    }

    /// Like [`load`](Self::load), with the bytes of some specialisation constants, by name.
    /// A `bool` takes four.
    pub fn load_with(
        device: &Device,
        artifact: &Artifact,
        constants: &[(&str, &[u8])],
    ) -> Result<Self> {
        let known = &artifact.interface.spec_constants;
        let constant = |&(name, bytes): &(&str, &[u8])| {
            let names = known.iter().map(|it| it.name.as_str());
            let found = &known[position("specialisation constant", name, names)?];
            let scalar = found.default.scalar;
            let size = if scalar == Scalar::Bool { 4 } else { scalar.size() as usize };
            check_size(name, bytes.len(), size, size)?;
            Ok(Constant { id: found.id, bytes: bytes.to_vec() })
        };
        let constants: Vec<_> = constants.iter().map(constant).collect::<Result<_>>()?;
        let kernel = kernel(artifact)?;
        Ok(Self {
            raw: raw::Module::load(device, &kernel, &constants)?,
            entry_points: kernel.entry_points.iter().map(|it| it.name.to_string()).collect(),
            interface: Arc::new(artifact.interface.clone()),
        })
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        self.raw.device()
    }

    /// Gives this module and its clones the code of `artifact`, in which every entry point must
    /// still have the same parameters. On failure the old code stays.
    pub fn replace(&self, artifact: &Artifact) -> Result<()> {
        self.raw.replace(&kernel(artifact)?)
    }

    /// Launches `entry_point` with an argument for each of its parameters.
    ///
    /// # Safety
    /// The entry point must have no undefined behaviour for this grid and these arguments.
    pub unsafe fn launch(
        &self,
        entry_point: &str,
        grid: impl Threads,
        arguments: Arguments<'_>,
    ) -> Result<()> {
        let names = self.entry_points.iter().map(String::as_str);
        let index = position("entry point", entry_point, names)?;
        let pipeline = self.raw.pipeline(index);
        let parameters = &pipeline.entry.parameters;
        for given in &arguments.given {
            position("parameter", &given.name, parameters.iter().map(|it| &*it.name))?;
        }
        let ordered = parameters.iter().map(|it| self.argument(entry_point, it, &arguments));
        let ordered = ordered.collect::<Result<_>>()?;
        // SAFETY: the caller vouches for the kernel.
        unsafe { self.raw.launch(index, &grid, ordered) }
    }

    fn argument(
        &self,
        entry: &str,
        parameter: &Parameter,
        all: &Arguments<'_>,
    ) -> Result<Argument> {
        let name = &*parameter.name;
        let mut members = Vec::new();
        for Given { argument, writable, .. } in all.given.iter().filter(|it| it.name == name) {
            if parameter.kind.is_writable() && !writable {
                let reason = format!("`{entry}` may write `{name}`, so pass it as mutable");
                return Err(Error::Invalid(reason));
            }
            if let (Kind::Value { size }, Argument::Value(bytes)) = (parameter.kind, argument) {
                let unpadded = self.unpadded_size(entry, name).unwrap_or(size);
                check_size(name, bytes.len(), unpadded, size)?;
            }
            members.push(argument.clone());
        }
        match (members.len(), parameter.count) {
            (0, _) => Err(Error::Invalid(format!("the argument `{name}` of `{entry}` is missing"))),
            (1, Count::One) => Ok(members.remove(0)),
            _ => Ok(Argument::Array(members)),
        }
    }

    fn unpadded_size(&self, entry: &str, parameter: &str) -> Option<usize> {
        let entry = self.interface.entry_points.iter().find(|it| it.name == entry)?;
        match &entry.parameters.iter().find(|it| it.name == parameter)?.kind {
            ParameterKind::Value(element) => self.interface.size_of(&element.ty).try_into().ok(),
            _ => None,
        }
    }
}

fn position<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Result<usize> {
    let known: Vec<_> = known.collect();
    known.iter().position(|it| *it == name).ok_or_else(|| {
        Error::Invalid(format!("there is no {what} `{name}`; there are: {}", known.join(", ")))
    })
}

fn check_size(name: &str, given: usize, unpadded: usize, padded: usize) -> Result<()> {
    if given == unpadded || given == padded {
        return Ok(());
    }
    Err(Error::Invalid(format!("`{name}` takes {unpadded} bytes, not {given}")))
}

/// The arguments of a launch, by name and in any order. Repeat a name to fill an array of resources.
#[derive(Debug, Default)]
#[must_use]
pub struct Arguments<'a> {
    given: Vec<Given>,
    borrows: PhantomData<&'a mut ()>,
}

#[derive(Debug)]
struct Given {
    name: String,
    argument: Argument,
    writable: bool,
}

impl<'a> Arguments<'a> {
    /// No arguments yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a value.
    pub fn value<T: Pod>(self, name: &str, value: T) -> Self {
        self.with(name, Argument::value(&value), false)
    }

    /// Adds a value, given as its bytes.
    pub fn bytes(self, name: &str, bytes: &[u8]) -> Self {
        self.with(name, Argument::Value(bytes.to_vec()), false)
    }

    /// Adds a buffer that the kernel only reads.
    pub fn buffer<T: Pod>(self, name: &str, buffer: &'a Slice<T>) -> Self {
        self.with(name, Argument::buffer(buffer), false)
    }

    /// Adds a buffer that the kernel may write.
    pub fn buffer_mut<T: Pod>(self, name: &str, buffer: &'a mut Slice<T>) -> Self {
        self.with(name, Argument::buffer(buffer), true)
    }

    /// Adds local memory.
    pub fn local<T>(self, name: &str, local: Local<T>) -> Self {
        self.with(name, Argument::local(&local), true)
    }

    /// Adds an image that the kernel only reads.
    pub fn image<D>(self, name: &str, image: &'a impl AnyImage<D>) -> Self {
        self.with(name, Argument::image(image), false)
    }

    /// Adds an image that the kernel may write.
    pub fn image_mut<D>(self, name: &str, image: &'a mut impl AnyImage<D>) -> Self {
        self.with(name, Argument::image(image), true)
    }

    /// Adds a sampler.
    pub fn sampler(self, name: &str, sampler: Sampler) -> Self {
        self.with(name, Argument::Sampler(sampler), false)
    }

    fn with(mut self, name: &str, argument: Argument, writable: bool) -> Self {
        self.given.push(Given { name: name.to_owned(), argument, writable });
        self
    }
}
