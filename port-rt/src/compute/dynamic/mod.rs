//! Kernels that are loaded from an [`Artifact`] at run time, and called by name.
//!
//! Names, kinds and the sizes of values and elements are checked at each launch, where generated
//! code has the compiler check whole types.
//!
//! For the CPU device, `cc` links the artifact's code as a shared library.
//!
//! ```no_run
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use port_rt::dynamic::{self, Arguments, Artifact, Module};
//!
//! let artifact = Artifact::from_bytes(&std::fs::read("scale.port")?)?;
//! let device = dynamic::best_device(&artifact)?;
//! // SAFETY: the file is what `port-build` wrote.
//! let module = unsafe { Module::load(&device, &artifact)? };
//! let mut data = device.upload(&[1.0f32; 64])?;
//! let arguments = Arguments::new().buffer_mut("data", &mut data).value("factor", 2.0f32);
//! // SAFETY: `scale` touches one element for each thread.
//! unsafe { module.launch("scale", 64, arguments)? };
//! # Ok(()) }
//! ```

mod arguments;
mod describe;
mod machine_code;

pub use arguments::Arguments;
pub use port_model::Artifact;

use super::backend::{Api, Argument, Constant, Count, Error, Kernel, Kind, Parameter, Result};
use super::device::Device;
use super::grid::Threads;
use super::launch::check_size;
use super::{raw, select};
use arguments::Given;
use describe::kernel;
use port_model::{Interface, Language, ParameterKind, Scalar, Type};
use std::sync::Arc;

/// Opens the best device for `artifact`, as [`Device::best_for`] does for a generated module.
pub fn best_device(artifact: &Artifact) -> Result<Device> {
    select::best_for(&kernel(artifact)?).or_else(|error| {
        // Its machine code is not linked yet, which only `load` may be trusted with.
        if artifact.cpu().is_ok() && select::allows_the_cpu() {
            Ok(Device::cpu())
        } else {
            Err(error)
        }
    })
}

/// The kernel for a device of `api`.
///
/// # Safety
/// As for [`Module::load`].
pub(crate) unsafe fn kernel_on(api: Api, artifact: &Artifact) -> Result<Kernel> {
    let mut kernel = kernel(artifact)?;
    if api == Api::Cpu {
        // SAFETY: the caller vouches for the artifact.
        kernel.cpu = unsafe { machine_code::load(artifact) }.map_err(Into::into);
    }
    Ok(kernel)
}

/// An artifact that is loaded on a device.
#[derive(Clone, Debug)]
pub struct Module {
    raw: raw::Module,
    entry_points: Arc<[String]>,
    interface: Arc<Interface>,
    language: Language,
}

impl Module {
    /// Builds `artifact` for `device`.
    ///
    /// # Safety
    /// The artifact must be as `port-build` or `portc` made it. Its code goes to the driver as it
    /// is, and drivers crash on code that is not valid or does not fit its interface.
    pub unsafe fn load(device: &Device, artifact: &Artifact) -> Result<Self> {
        // SAFETY: the caller vouches for it.
        unsafe { Self::load_with(device, artifact, &[]) }
    }

    /// Like [`load`](Self::load), with the bytes of some specialisation constants, by name.
    /// A `bool` takes four.
    ///
    /// # Safety
    /// As for [`load`](Self::load).
    pub unsafe fn load_with(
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
        // SAFETY: the caller vouches for the artifact.
        let kernel = unsafe { kernel_on(device.api(), artifact)? };
        Ok(Self {
            // SAFETY: the caller vouches for the artifact.
            raw: unsafe { raw::Module::load(device, &kernel, &constants)? },
            entry_points: kernel.entry_points.iter().map(|it| it.name.to_string()).collect(),
            interface: Arc::new(artifact.interface.clone()),
            language: artifact.language,
        })
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        self.raw.device()
    }

    /// Gives this module and its clones the code of `artifact`, in which every entry point must
    /// still have the same parameters and types. On failure the old code stays.
    ///
    /// # Safety
    /// As for [`load`](Self::load).
    pub unsafe fn replace(&self, artifact: &Artifact) -> Result<()> {
        if let Some(difference) = self.interface.difference(&artifact.interface) {
            return Err(Error::Invalid(format!("the new code does not fit: {difference}")));
        }
        // SAFETY: the caller vouches for it.
        unsafe { self.raw.replace(&kernel_on(self.device().api(), artifact)?) }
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
        let parameters = pipeline.parameters();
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
        for Given { argument, writable, stride, .. } in
            all.given.iter().filter(|it| it.name == name)
        {
            if parameter.kind.is_writable() && !writable {
                let reason = format!("`{entry}` may write `{name}`, so pass it as mutable");
                return Err(Error::Invalid(reason));
            }
            match (parameter.kind, argument) {
                (Kind::Value { size, unpadded }, Argument::Value(bytes)) => {
                    check_size(name, bytes.len(), unpadded, size)?;
                }
                _ => self.check_stride(entry, name, *stride as u64)?,
            }
            members.push(argument.clone());
        }
        match (members.len(), parameter.count) {
            (0, _) => Err(Error::Invalid(format!("the argument `{name}` of `{entry}` is missing"))),
            (1, Count::One) => Ok(members.remove(0)),
            _ => Ok(Argument::Array(members)),
        }
    }

    /// Bytes pass for any elements, and any elements for bytes.
    fn check_stride(&self, entry: &str, name: &str, given: u64) -> Result<()> {
        use ParameterKind::{Buffer, Local, UniformBuffer};
        let entries = self.interface.entry_points.iter().filter(|it| it.name == entry);
        let parameter = entries.flat_map(|it| &it.parameters).find(|it| it.name == name);
        let Some(Buffer(element, _) | Local(element) | UniformBuffer(element)) =
            parameter.map(|it| &it.kind)
        else {
            return Ok(());
        };
        // A `ByteAddressBuffer` is described as one of `uint`.
        let may_be_raw = self.language == Language::Hlsl && element.ty == Type::Scalar(Scalar::U32);
        let stride = element.stride;
        if given == stride || given == 1 || stride == 1 || may_be_raw && given.is_multiple_of(4) {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "the elements of `{name}` have {stride} bytes, not {given}: pass those, or a `view`"
        )))
    }
}

fn position<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Result<usize> {
    let known: Vec<_> = known.collect();
    known.iter().position(|it| *it == name).ok_or_else(|| {
        Error::Invalid(format!("there is no {what} `{name}`; there are: {}", known.join(", ")))
    })
}
