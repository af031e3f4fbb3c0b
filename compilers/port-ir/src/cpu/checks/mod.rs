//! Makes a module check its own accesses, before any optimiser has had a chance to drop a wrong one.
//!
//! `tags` puts each variable's number in the top bits of its pointers, `accesses` sends every use of
//! a pointer through the functions of `library/checks.cl`, and `plain` follows the variables that
//! can stay in registers. Bounds are checked there; all else is up to the runtime.

mod accesses;
mod checker;
mod plain;
mod tags;

pub(super) use checker::PREFIX;

use crate::checks::Names;
use crate::ir::{Emitter, Function, Module, Service, Type};
use checker::{Checker, Context};
use port_model::EntryPoint;

/// `text` is what `module` was read from.
pub(super) fn add(module: &mut Module, text: &str, entry_points: &[EntryPoint]) -> Names {
    let unit = crate::unit::Module::parse(text, &checker::AsWritten);
    let mut context = Context::new(module, &unit, entry_points);
    for function in module.functions.iter_mut().filter(|it| it.is_defined()) {
        if function.name.starts_with(PREFIX) {
            function.rewrite(&mut Emitter::new(".observe"), |instruction, code| match instruction
                .service()
            {
                Some(Service::Observe) => checker::call_the_runtime(instruction, code),
                _ => code.push(instruction),
            });
            continue;
        }
        let mut checker = Checker::new(&mut context, &module.types, function);
        checker.follow_plain_variables(function);
        checker.tag_pointers(function);
        checker.check_accesses(function);
        checker.finish(function);
    }
    for word in checker::WORDS {
        if module.functions.iter().all(|it| it.name != word) {
            let mut declaration =
                Function { name: word.to_owned(), result: Type::I64, ..Function::default() };
            declaration.set_attributes("nounwind readnone");
            module.functions.push(declaration);
        }
    }
    context.names
}
