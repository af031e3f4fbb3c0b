//! Keeps the kernel's names from the host's.

use crate::ir::{Linkage, Module, Service};
use std::collections::HashSet;

/// Put before every symbol that a kernel defines, so that none is taken for the C library's.
const PREFIX: &str = "kernel.";

/// The symbol of the source's `name`.
pub(super) fn internal(name: &str) -> String {
    [PREFIX, name].concat()
}

/// Gives all that the module defines its internal name, and hides it.
pub(super) fn hide(module: &mut Module) {
    let mut own = HashSet::new();
    for function in module.functions.iter_mut().filter(|it| it.is_defined()) {
        function.linkage = Linkage::Internal;
        own.insert(function.name.clone());
    }
    for variable in module.variables.iter_mut().filter(|it| it.initializer.is_some()) {
        variable.linkage = Linkage::Internal;
        own.insert(variable.name.clone());
    }
    module.rename(|name| match name {
        _ if own.contains(name) => Some(internal(name)),
        "printf" => Some("__port_printf".to_owned()),
        _ => None,
    });
}

/// Makes the module one for the target that clang is given, with the C library under its own names.
pub(super) fn for_host(module: &mut Module, triple: &str) {
    module.target.clear();
    // Windows probes a large frame anyway, and there LLVM would take this for a function's name.
    for function in module.functions.iter_mut().filter(|_| triple.contains("windows")) {
        function.attributes.retain(|it| !it.starts_with(r#""probe-stack""#));
    }
    module.rename(|name| match Service::named(name)? {
        Service::Libm(function) => Some(function.to_owned()),
        _ => None,
    });
}
