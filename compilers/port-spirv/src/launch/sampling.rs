//! Which sampler reads which image.

use crate::ir::{Id, IdMap, Module, Type, View};
use port_model::Binding;
use rustc_hash::FxHashSet;
use spirv::Op;

/// What a shader does with an image and a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sampling {
    /// It filters texels.
    Sample,
    /// It takes four as they are.
    Gather,
    /// It compares them with a depth.
    Compare,
}

/// For each place in a linked module that reads through a sampler: the bindings that the image and
/// the sampler may have, and what is done.
pub fn samplings(module: &Module) -> Vec<(Vec<Binding>, Sampling)> {
    let mut sources: IdMap<Vec<Id>> = IdMap::default();
    for variable in module.variables().filter(|variable| variable.is_descriptor()) {
        sources.insert(variable.pointer.id, vec![variable.pointer.id]);
    }
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    for inst in module.functions.iter().flat_map(|function| function.code()) {
        let Some(result) = inst.result else { continue };
        let sampling = match (inst.view(), module.ty(result.ty)) {
            _ if inst.compares_depth() => Sampling::Compare,
            _ if matches!(inst.op, Op::ImageGather | Op::ImageSparseGather) => Sampling::Gather,
            _ if matches!(
                inst.op,
                Op::ImageFetch | Op::ImageRead | Op::ImageSparseFetch | Op::ImageSparseRead
            ) =>
            {
                continue;
            }
            (View::Texel { .. }, _) => Sampling::Sample,
            (_, Type::Pointer { .. } | Type::Image(_) | Type::Sampler | Type::SampledImage(_)) => {
                let mut all = Vec::new();
                inst.ids().filter_map(|id| sources.get(id)).for_each(|some| all.extend(some));
                all.sort();
                all.dedup();
                sources.insert(result.id, all);
                continue;
            }
            _ => continue,
        };
        if let Some(all) = inst.ids().next().and_then(|image| sources.get(image))
            && seen.insert((all.clone(), sampling))
        {
            found.push((all.iter().map(|&id| module.notes(id).binding()).collect(), sampling));
        }
    }
    found
}
