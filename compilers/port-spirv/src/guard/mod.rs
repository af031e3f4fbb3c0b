//! Makes a compute shader safe to launch with any arguments.
//!
//! `accesses` puts each use of memory under the condition that its indices are in range, unless
//! `ranges` proves that they are, with the `bounds` that branches give. `arithmetic` gives each operation a value, `zeroes` gives each
//! variable one, and `barriers` lets threads that have ended stand in at the barriers which
//! `divergence` cannot prove that all of them reach. `obstacles` finds what none of them can tame.

mod accesses;
mod arithmetic;
mod barriers;
mod bounds;
mod divergence;
mod obstacles;
mod ranges;
mod robustness;
mod zeroes;

pub(crate) use obstacles::obstacle;
pub use robustness::{Assumption, Robustness};

use crate::ir::Module;
use crate::link::nonuniform::mark_nonuniform;
use crate::rewrite::{add_function, rewrite, tidy};
use port_model::Diagnostic;
use spirv::Capability;

/// Guards the one entry point of a linked module, which is a compute shader.
///
/// Afterwards a read outside a buffer, an image or an array gives zero, and a write there is
/// dropped. A buffer must still hold all that its block has before an array of any length, and
/// the launch's values must meet the assumptions that are returned, if `device` allows any.
pub fn guard(module: &mut Module, device: &Robustness) -> Result<Vec<Assumption>, Diagnostic> {
    let Some(threads) = module.entry_points.first().and_then(|entry| entry.group_size()) else {
        return Err(Diagnostic::new("only a compute shader can be guarded"));
    };
    obstacle(module, &module.reach(Vec::new())).map_or(Ok(()), Err)?;
    module.index_globals();
    let threads = threads.into_iter().fold(1, u32::saturating_mul);
    let diverges = !device.barriers && divergence::has_divergent_barrier(module);
    let mut accesses = accesses::Accesses::new(module, device);
    rewrite(module, |code, inst| {
        if diverges && barriers::waits_for_group(code.module, &inst) {
            code.push(inst.clone());
        }
        match arithmetic::settle(code, &inst, device) {
            Some((result, value)) => code.define(result, value),
            None => accesses.guard(code, inst),
        }
        Ok(())
    })?;
    arithmetic::settle_ends(module);
    let ended = diverges.then(|| barriers::add_counter(module));
    let mut filled = zeroes::initialise(module);
    filled.retain(|it| !device.shared_memory || !zeroes::is_shared(module, *it));
    if diverges || !filled.is_empty() {
        let body = module.entry_points[0].function;
        let start = add_function(module, &[], |code| {
            zeroes::fill_globals(code, &filled, threads);
            code.call(body, &[]);
            ended.into_iter().for_each(|ended| barriers::stand_in(code, ended, threads));
        });
        *module.notes_mut(start) = module.notes(body).clone();
        module.entry_points[0].function = start;
    }
    if device.non_uniform_indices && accesses.picks_resources {
        module.require(Capability::ShaderNonUniform);
    }
    mark_nonuniform(module);
    tidy(module);
    Ok(Vec::from_iter(accesses.assumed))
}
