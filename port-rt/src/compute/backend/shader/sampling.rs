//! Which sampler reads which image, and whether the result is defined for a launch's arguments.

use crate::compute::backend::command::{Argument, Launch};
use crate::compute::backend::error::{Error, Result};
use crate::compute::backend::image::{Dimension, RawImage};
use crate::compute::backend::kernel::{EntryPoint, Kind};
use crate::compute::backend::sampler::Sampler;
use crate::compute::backend::slot::Slot;
use port_model::Binding;
use port_spirv::ir::Module;
use port_spirv::launch::{Sampling as Use, samplings};

/// For each place that reads an image through a sampler: the parameters that may be the image,
/// and those that may be the sampler.
pub(super) struct Pairs(Vec<([Vec<usize>; 2], Use)>);

impl Pairs {
    pub fn new(entry: &EntryPoint, module: &Module) -> Self {
        let is_image: fn(Kind) -> bool = |it| matches!(it, Kind::Image { .. });
        let is_sampler = |it| matches!(it, Kind::Sampler | Kind::ComparisonSampler);
        if !entry.parameters.iter().any(|it| is_sampler(it.kind)) {
            return Self(Vec::new());
        }
        let pair = |(bindings, usage): (Vec<Binding>, Use)| {
            let slot = |Binding { set, binding }| Slot::Descriptor { set, binding };
            let slots: Vec<_> = bindings.into_iter().map(slot).collect();
            let sources = |is_wanted: fn(Kind) -> bool| {
                let all = entry.parameters.iter().enumerate();
                let found = all.filter(|(_, it)| is_wanted(it.kind) && slots.contains(&it.slot));
                found.map(|(index, _)| index).collect()
            };
            ([is_image, is_sampler].map(sources), usage)
        };
        Self(samplings(module).into_iter().map(pair).collect())
    }

    /// Where a place may see several images and several samplers, each must suit all of the others.
    pub fn check(&self, launch: &Launch, can_filter: impl Fn(&RawImage) -> bool) -> Result<()> {
        let named = |&index: &usize| {
            let name = &*launch.pipeline.entry.parameters[index].name;
            launch.arguments[index].members().iter().map(move |member| (name, member))
        };
        for ([images, samplers], usage) in &self.0 {
            let (images, samplers) =
                (images.iter().flat_map(named), samplers.iter().flat_map(named));
            let check =
                |(image_name, image): (_, &_), (name, sampler): (_, &_)| match (image, sampler) {
                    (Argument::Image(image), Argument::Sampler(sampler))
                        if image.texels().is_none() =>
                    {
                        check_pair([image_name, name], image, *sampler, *usage, can_filter(image))
                    }
                    _ => Ok(()),
                };
            for image in images {
                samplers.clone().try_for_each(|sampler| check(image, sampler))?;
            }
        }
        Ok(())
    }
}

fn check_pair(
    [image_name, name]: [&str; 2],
    image: &RawImage,
    sampler: Sampler,
    usage: Use,
    can_filter: bool,
) -> Result<()> {
    let layout = image.layout();
    let is_plain = matches!(layout.dimension, Dimension::D1 | Dimension::D2) && layout.levels == 1;
    let reason = match usage {
        Use::Compare if sampler.compare.is_none() => {
            format!(
                "the shader compares with `{name}`, but it is no comparison sampler: build the kernel again"
            )
        }
        Use::Compare if !layout.format.is_depth() => {
            format!(
                "`{name}` compares, so `{image_name}` must have texels of `Depth`, not {}",
                layout.format
            )
        }
        Use::Sample if sampler.blends() && !can_filter => {
            return Err(Error::unfilterable(name, image_name, layout.format));
        }
        _ if !sampler.normalized && (!is_plain || usage != Use::Sample) => format!(
            "`{name}` counts texels, so it can only sample one level of a `D1` or a `D2`: \
             use `Sampler::new` for `{image_name}`"
        ),
        _ => return Ok(()),
    };
    Err(Error::Invalid(reason))
}
