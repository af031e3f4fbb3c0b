//! The code of one entry point, from its words to what a driver gets.

use super::sampling::Pairs;
use crate::compute::backend::checks::{check_group, check_local};
use crate::compute::backend::command::{Argument, Launch};
use crate::compute::backend::error::{Error, Result};
use crate::compute::backend::image::RawImage;
use crate::compute::backend::info::Info;
use crate::compute::backend::kernel::{Constant, Count, EntryPoint, Kind};
use crate::compute::backend::slot::Slot;
use port_model::Binding;
use port_spirv::ir::{Module, Type};
use port_spirv::launch::{self, Needs};
use port_spirv::spec::StorageClass;
use port_spirv::{Assumption, Robustness, guard};

/// The bytes of one thread's variables. Drivers for the CPU keep those of many threads on one stack.
const PRIVATE_MEMORY: u64 = 256 << 10;

pub(crate) struct Shader {
    /// With its constants in place.
    pub module: Module,
    pub needs: Needs,
    pairs: Pairs,
    /// The bytes that some parameters must have, because no guard can ask for their size.
    least_sizes: Vec<(usize, u64)>,
}

pub(crate) fn read(name: &str, words: &[u32]) -> Result<Module> {
    port_spirv::load(name, words).map_err(|error| Error::Invalid(error.message))
}

impl Shader {
    /// Fails if it is past one of the limits that every device has.
    pub fn new(
        device: &Info,
        entry: &EntryPoint,
        words: &[u32],
        constants: &[Constant],
    ) -> Result<Self> {
        let (name, limits, mut module) = (&entry.name, &device.limits, read(&entry.name, words)?);
        launch::specialise(&mut module, |id| {
            let bytes = &constants.iter().find(|it| it.id == id)?.bytes;
            Some(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        });
        let needs = launch::needs(&module, |_| None).map_err(|cause| {
            Error::Invalid(format!("with these constants, in `{name}` {cause}"))
        })?;
        let group = entry.group_size.unwrap_or([1; 3]).map(|n| n as usize);
        check_group(name, group, limits.group_size, limits.group_threads)?;
        check_local(name, needs.shared_bytes, &[], limits.local_memory)?;
        let what = format_args!("the bytes of the variables of a thread of `{name}`");
        Error::check_limit(what, needs.private_bytes, PRIVATE_MEMORY)?;
        let (pairs, least_sizes) = (Pairs::new(entry, &module), least_sizes(entry, &module));
        Ok(Self { module, needs, pairs, least_sizes })
    }

    /// Fails if the arguments would leave the result undefined.
    pub fn check(&self, launch: &Launch, can_filter: impl Fn(&RawImage) -> bool) -> Result<()> {
        for &(index, least) in &self.least_sizes {
            for member in launch.arguments[index].members() {
                if let Argument::Buffer(region) = member
                    && (region.size as u64) < least
                {
                    let (name, size) = (&launch.pipeline.entry.parameters[index].name, region.size);
                    return Err(Error::Invalid(format!(
                        "the argument `{name}` has {size} bytes where the kernel needs {least}"
                    )));
                }
            }
        }
        self.pairs.check(launch, can_filter)
    }

    /// The module with its guards, and with the offsets of a split grid at a binding of set 0.
    /// `lengths` are those of its unbounded arrays.
    pub fn finish(
        &self,
        device: &Info,
        entry: &EntryPoint,
        (offsets, lengths): (Option<u32>, &[u32]),
        mut robustness: Robustness,
    ) -> Result<(Module, Vec<Assumption>)> {
        let (mut module, mut assumptions) = (self.module.clone(), Vec::new());
        if let Some(binding) = offsets {
            module = launch::with_offsets(module, binding).ok_or_else(|| {
                let reason = format!(
                    "the grid of `{}` has an offset or is over the limit on groups, but the shader \
                     reads the number of groups or passes its id by pointer",
                    entry.name
                );
                Error::unsupported(&device.name, reason)
            })?;
        }
        if entry.is_safe {
            let unbounded = entry.parameters.iter().filter(|it| it.count == Count::Unbounded);
            let lengths =
                unbounded.zip(lengths).filter_map(|(it, &n)| Some((binding(it.slot)?, n)));
            robustness.lengths = lengths.collect();
            robustness.conversions = device.kind.is_gpu();
            // Without room for one more word, the hardware's own way with barriers must do.
            robustness.barriers = self.needs.shared_bytes + 4 > device.limits.local_memory;
            assumptions = guard(&mut module, &robustness).map_err(|error| {
                Error::Invalid(format!("`{}` cannot be guarded: {}", entry.name, error.message))
            })?;
        }
        Ok((module, assumptions))
    }
}

fn binding(slot: Slot) -> Option<Binding> {
    if let Slot::Descriptor { set, binding } = slot { Some(Binding { set, binding }) } else { None }
}

fn least_sizes(entry: &EntryPoint, module: &Module) -> Vec<(usize, u64)> {
    let is_buffer = |class| matches!(class, StorageClass::StorageBuffer | StorageClass::Uniform);
    let least = |variable: port_spirv::ir::Variable| {
        let place = Some(module.notes(variable.pointer.id).binding());
        let index = entry.parameters.iter().position(|it| {
            binding(it.slot) == place
                && matches!(it.kind, Kind::Buffer { .. } | Kind::UniformBuffer)
        })?;
        let block = module.innermost(module.pointee(variable.pointer.ty));
        let is_block = matches!(module.ty(block), Type::Struct(_));
        Some((index, module.extent(block, Default::default()))).filter(|it| is_block && it.1 > 0)
    };
    module.variables().filter(|it| is_buffer(it.class)).filter_map(least).collect()
}
