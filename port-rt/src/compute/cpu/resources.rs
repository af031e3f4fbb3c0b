//! A shader's arguments, as `port-ir` reads them in `runtime/abi.rs`. Each comes with its size, by
//! which the code guards every access.

use super::image::{self, Image};
use super::memory::pointer;
use crate::compute::backend::block::blocks;
use crate::compute::backend::{
    Address, Argument, Compare, Constant, Count, EntryPoint, Error, Filter, Result, Sampler,
};
use std::ptr;

/// The code's offsets are signed words.
const LARGEST: u64 = i32::MAX as u64;

/// Where something starts, and its size.
type Resource = [usize; 2];

/// What a launch passes, and the memory that this points to.
#[derive(Default)]
pub(super) struct Resources {
    /// For each parameter, a [`Resource`] as a value.
    pub arguments: Vec<Argument>,
    blocks: Vec<Vec<u64>>,
    arrays: Vec<Vec<Resource>>,
}

impl Resources {
    pub fn new(entry: &EntryPoint, arguments: &[Argument]) -> Result<Self> {
        let (mut this, mut resources) = (Self::default(), vec![[0; 2]; arguments.len()]);
        for block in blocks(entry).values() {
            let words = this.blocks.push_mut(vec![0; block.size.div_ceil(8)]);
            bytemuck::cast_slice_mut(words)[..block.size]
                .copy_from_slice(block.gather(&mut Vec::new(), arguments));
            block.arguments().for_each(|index| {
                resources[index] = [words.as_ptr().expose_provenance(), 8 * words.len()]
            });
        }
        for ((parameter, argument), resource) in
            entry.parameters.iter().zip(arguments).zip(&mut resources)
        {
            let one = |member| resource_of(&parameter.name, member);
            match (argument.members(), parameter.count) {
                ([Argument::Value(_)], _) => {}
                ([only], Count::One) => *resource = one(only)?,
                (members, _) => {
                    // An index past the end finds what passes for an empty buffer, image or sampler.
                    let nothing = [ptr::from_ref(&image::NOTHING).expose_provenance(), 0];
                    let all = this.arrays.push_mut(
                        members.iter().map(one).chain([Ok(nothing)]).collect::<Result<_>>()?,
                    );
                    *resource = [all.as_ptr().expose_provenance(), members.len()];
                }
            }
        }
        this.arguments =
            resources.iter().map(|it| Argument::Value(bytemuck::bytes_of(it).to_vec())).collect();
        Ok(this)
    }
}

fn resource_of(name: &str, argument: &Argument) -> Result<Resource> {
    let check = |size: usize| {
        Error::check_limit(format_args!("the bytes of `{name}`"), size as u64, LARGEST)
    };
    match argument {
        Argument::Buffer(region) if region.is_null() => Err(Error::Invalid(format!(
            "the argument `{name}` is null, but HLSL has no null buffers: pass an empty one"
        ))),
        Argument::Buffer(region) => {
            check(region.size).map(|()| [pointer(region).expose_provenance(), region.size])
        }
        Argument::Image(image) => check(image.handle::<Image>().size)
            .map(|()| [image::argument(image).expose_provenance(), 0]),
        Argument::Sampler(sampler) => Ok([0, sampler_bits(sampler)]),
        _ => Err(Error::Invalid(format!("the argument `{name}` is of a kind that HLSL lacks"))),
    }
}

/// As `runtime/sampling.rs` takes them apart.
fn sampler_bits(sampler: &Sampler) -> usize {
    let address = match sampler.address {
        Address::ClampToEdge => 0,
        Address::ClampToBorder => 1,
        Address::Repeat => 2,
        Address::Mirror => 3,
    };
    let (less, equal, greater) = (1, 2, 4);
    let outcomes = sampler.compare.map_or(0, |compare| match compare {
        Compare::Less => less,
        Compare::LessOrEqual => less | equal,
        Compare::Equal => equal,
        Compare::NotEqual => less | greater,
        Compare::GreaterOrEqual => greater | equal,
        Compare::Greater => greater,
    });
    let [linear, blends] =
        [sampler.filter, sampler.between_levels].map(|it| usize::from(it == Filter::Linear));
    linear | blends << 1 | usize::from(sampler.normalized) << 2 | address << 3 | outcomes << 5
}

/// The id and the bits of each specialisation constant, and then an id that none has.
pub(super) fn constants(constants: &[Constant]) -> Vec<[u64; 2]> {
    let bits =
        |it: &Constant| it.bytes.iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte));
    constants.iter().map(|it| [it.id.into(), bits(it)]).chain([[u64::MAX, 0]]).collect()
}
