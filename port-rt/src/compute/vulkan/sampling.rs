//! Which sampler reads which image, and whether Vulkan defines the result for a launch's arguments.

use super::spirv::instructions;
use crate::compute::backend::{
    Argument, Dimension, EntryPoint, Error, Kind, Launch, RawImage, Result, Sampler, Slot,
};
use std::collections::{BTreeSet, HashMap};

const FUNCTION: u16 = 54;
const PARAMETER: u16 = 55;
const CALL: u16 = 57;
const STORE: u16 = 62;
const DECORATE: u16 = 71;
const RETURN_VALUE: u16 = 254;
const BINDING: u32 = 33;
const DESCRIPTOR_SET: u32 = 34;

/// What a shader does with an image and a sampler.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Sample,
    Gather,
    Compare,
}

/// For each place that reads an image through a sampler: the parameters that may be the image,
/// and those that may be the sampler.
pub(super) struct Pairs(BTreeSet<([Vec<usize>; 2], Use)>);

impl Pairs {
    pub fn new(entry: &EntryPoint, module: &[u32]) -> Self {
        let is_image: fn(Kind) -> bool = |it| matches!(it, Kind::Image { .. });
        let is_sampler = |it| matches!(it, Kind::Sampler | Kind::ComparisonSampler);
        if !entry.parameters.iter().any(|it| is_sampler(it.kind)) {
            return Self(BTreeSet::new());
        }
        let flow = Flow::new(module);
        let pair = |&(start, usage): &(u32, Use)| {
            let slots = flow.slots(start);
            let sources = |is_wanted: fn(Kind) -> bool| {
                let all = entry.parameters.iter().enumerate();
                let found = all.filter(|(_, it)| is_wanted(it.kind) && slots.contains(&it.slot));
                found.map(|(index, _)| index).collect()
            };
            ([is_image, is_sampler].map(sources), usage)
        };
        Self(flow.uses.iter().map(pair).collect())
    }

    /// Where a place may see several images and several samplers, each must suit one of the others.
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
            for image in images.clone() {
                any_passes(samplers.clone().map(|sampler| check(image, sampler)))?;
            }
            for sampler in samplers {
                any_passes(images.clone().map(|image| check(image, sampler)))?;
            }
        }
        Ok(())
    }
}

fn any_passes(checks: impl Iterator<Item = Result<()>>) -> Result<()> {
    checks.reduce(Result::or).unwrap_or(Ok(()))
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

/// Where the values of a module come from, as far as they can be images and samplers.
#[derive(Default)]
struct Flow {
    sources: HashMap<u32, Vec<u32>>,
    /// The set and the binding of each resource.
    places: HashMap<u32, [u32; 2]>,
    /// Each sampled image that is read.
    uses: Vec<(u32, Use)>,
}

impl Flow {
    fn new(module: &[u32]) -> Self {
        let (mut flow, mut function) = (Self::default(), 0);
        let (mut parameters, mut calls) = (HashMap::<u32, Vec<u32>>::new(), Vec::new());
        for instruction in instructions(module) {
            match instruction {
                (DECORATE, &[id, DESCRIPTOR_SET, set]) => {
                    flow.places.entry(id).or_default()[0] = set
                }
                (DECORATE, &[id, BINDING, number]) => {
                    flow.places.entry(id).or_default()[1] = number
                }
                (FUNCTION, &[_, id, ..]) => function = id,
                (PARAMETER, &[_, id]) => parameters.entry(function).or_default().push(id),
                (RETURN_VALUE, value) => flow.add(function, value),
                (CALL, &[_, id, callee, ref arguments @ ..]) => {
                    flow.add(id, &[callee]);
                    calls.push((callee, arguments));
                }
                // Loads, access chains, extractions and copies.
                (61 | 65 | 66 | 81 | 83, &[_, id, source, ..]) | (STORE, &[id, source, ..]) => {
                    flow.add(id, &[source]);
                }
                // `OpSampledImage`, `OpSelect` and `OpPhi`.
                (86 | 245, &[_, id, ref sources @ ..]) | (169, &[_, id, _, ref sources @ ..]) => {
                    flow.add(id, sources);
                }
                // The plain, projecting and sparse forms of each.
                (87 | 88 | 91 | 92 | 305 | 306, &[_, _, it, ..]) => {
                    flow.uses.push((it, Use::Sample))
                }
                (96 | 314, &[_, _, it, ..]) => flow.uses.push((it, Use::Gather)),
                (89 | 90 | 93 | 94 | 97 | 307 | 308 | 315, &[_, _, it, ..]) => {
                    flow.uses.push((it, Use::Compare))
                }
                _ => {}
            }
        }
        for (callee, arguments) in calls {
            for (&parameter, &argument) in
                parameters.get(&callee).into_iter().flatten().zip(arguments)
            {
                flow.add(parameter, &[argument]);
            }
        }
        flow
    }

    fn add(&mut self, id: u32, sources: &[u32]) {
        self.sources.entry(id).or_default().extend(sources);
    }

    /// The resources that `start` may be made from.
    fn slots(&self, start: u32) -> Vec<Slot> {
        let (mut seen, mut open) = (BTreeSet::from([start]), vec![start]);
        while let Some(id) = open.pop() {
            open.extend(self.sources.get(&id).into_iter().flatten().filter(|it| seen.insert(**it)));
        }
        let places = seen.iter().filter_map(|id| self.places.get(id));
        places.map(|&[set, binding]| Slot::Descriptor { set, binding }).collect()
    }
}
