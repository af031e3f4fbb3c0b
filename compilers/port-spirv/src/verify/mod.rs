//! The last look before a driver's, on every module that Port emits.
//!
//! It holds a module to the rules of SPIR-V and Vulkan that compilers are known to break: on
//! `types` and layouts, on `operands`, on control `flow`, and on `entries`. What it does not know,
//! such as a vendor's instruction, it lets pass.

mod entries;
mod flow;
mod operands;
mod types;

pub(crate) use flow::Dominators;

use crate::binary::read::MAX_BOUND;
use crate::ir::{Module, Reach};
use port_model::{Diagnostic, Kind, Location};

/// Checks a linked module.
pub fn verify(module: &Module) -> Result<(), Diagnostic> {
    verify_reached(module, &module.reaches())
}

/// `reaches` has what each entry point reaches.
pub(crate) fn verify_reached(module: &Module, reaches: &[Reach]) -> Result<(), Diagnostic> {
    let invalid = |fault: &str, place: Option<Location>| {
        let anywhere = || module.place(module.entry_points.first()?.function);
        Diagnostic::of(Kind::Invalid, format!("this has no valid form in SPIR-V: {fault}"))
            .at(place.or_else(anywhere), "")
    };
    types::check(module).map_err(|(id, fault)| invalid(&fault, module.place(id)))?;
    let checker = operands::Checker::new(module);
    let mut flow = flow::Flow::default();
    let mut ids = module.globals().count();
    for function in &module.functions {
        let place = |block: usize, at: usize| {
            let before = function.blocks[..block].iter().flat_map(|block| &block.code);
            let code = before.chain(
                function.blocks.get(block).into_iter().flat_map(|it| it.code.iter().take(at)),
            );
            module.last_location(code).or_else(|| module.place(function.id))
        };
        for (index, block) in function.blocks.iter().enumerate() {
            for (at, inst) in block.code.iter().enumerate() {
                checker.check(function, inst).map_err(|fault| invalid(&fault, place(index, at)))?;
            }
        }
        flow.check(function).map_err(|(block, at, fault)| invalid(fault, place(block, at)))?;
        // Modules that are each within the limit on ids may pass it together.
        if module.last_id >= MAX_BOUND {
            function.each_definition(|_, _| ids += 1);
        }
    }
    if ids >= MAX_BOUND as usize {
        let message = format!("the linked code is over SPIR-V's limit of {MAX_BOUND} ids");
        let place = module.entry_points.first().and_then(|entry| module.place(entry.function));
        return Err(Diagnostic::of(Kind::Limit, message).at(place, ""));
    }
    entries::check(module, reaches)
}
