//! The optimiser and the validator of the bundled SPIRV-Tools.

use port_model::{Diagnostic, Kind};
use spirv_tools::opt::{self, Optimizer, Passes};
use spirv_tools::val::{self, Validator, ValidatorOptions};
use spirv_tools::{TargetEnv, error::Message};

/// The library's own lists also fold constants, which ends the process on some valid modules.
#[rustfmt::skip]
const PASSES: [Passes; 21] = {
    use Passes::*;
    [
        WrapOpKill, DeadBranchElim, MergeReturn, InlineExhaustive, EliminateDeadFunctions,
        PrivateToLocal, LocalAccessChainConvert, LocalSingleBlockLoadStoreElim, LocalSingleStoreElim,
        AggressiveDCE, SSARewrite, DeadBranchElim, CombineAccessChains, VectorDCE,
        DeadInsertElim, IfConversion, CopyPropagateArrays, ReduceLoadSize, RedundancyElimination,
        AggressiveDCE, BlockMerge,
    ]
};

/// Validates the module of the entry point `name`, and optimises it for speed.
pub(super) fn optimise(name: &str, words: &[u32]) -> Result<Vec<u32>, Diagnostic> {
    let environment = match words.get(1) {
        Some(..=0x1_0300) => TargetEnv::Vulkan_1_1,
        Some(..=0x1_0500) => TargetEnv::Vulkan_1_2,
        _ => TargetEnv::Vulkan_1_3,
    };
    let failure = |what: &str, error: spirv_tools::Error| {
        let cause = error.diagnostic.map_or_else(|| error.inner.to_string(), |found| found.message);
        Diagnostic::of(Kind::Invalid, format!("the linked module of `{name}` {what}: {cause}"))
    };
    // Direct3D's packing of constant buffers needs it.
    let rules = ValidatorOptions { scalar_block_layout: true, ..Default::default() };
    let validator = val::create(Some(environment));
    validator
        .validate(words, Some(rules.clone()))
        .map_err(|error| failure("is not valid", error))?;

    let mut optimiser = opt::create(Some(environment));
    PASSES.into_iter().for_each(|pass| _ = optimiser.register_pass(pass));
    // The interface has been read already, and the module must go on matching it.
    let options = opt::Options {
        validator_options: Some(rules),
        preserve_bindings: true,
        preserve_spec_constants: true,
        ..Default::default()
    };
    let optimised = optimiser.optimize(words, &mut |_: Message| {}, Some(options));
    Ok(optimised.map_err(|error| failure("cannot be optimised", error))?.as_words().to_vec())
}
