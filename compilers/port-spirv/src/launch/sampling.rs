//! Which sampler reads which image.

use crate::ir::{Id, IdMap, Module, Type, View};
use port_model::Binding;
use rspirv::spirv::Op;
use std::collections::BTreeSet;

/// What a shader does with an image and a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    let mut sources: IdMap<BTreeSet<Id>> = IdMap::default();
    for variable in module.variables().filter(|variable| variable.is_descriptor()) {
        sources.insert(variable.pointer.id, BTreeSet::from([variable.pointer.id]));
    }
    let mut found = BTreeSet::new();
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
                let all = inst.ids().filter_map(|id| sources.get(id)).flatten().copied().collect();
                sources.insert(result.id, all);
                continue;
            }
            _ => continue,
        };
        found.extend(
            inst.ids()
                .next()
                .and_then(|image| sources.get(image))
                .map(|all| (all.clone(), sampling)),
        );
    }
    let bindings = |variables: BTreeSet<Id>| {
        variables.into_iter().map(|id| module.notes(id).binding()).collect()
    };
    found.into_iter().map(|(variables, sampling)| (bindings(variables), sampling)).collect()
}
