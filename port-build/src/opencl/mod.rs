//! OpenCL C: checked and reflected by clang, and embedded as source for the driver.

mod embed;
mod kernels;

use crate::build::Build;
use crate::clang::ir::{self, Module};
use crate::clang::reflect::{self, Reflection, Reflector};
use crate::clang::symbols::{self, Role, Symbol};
use crate::clang::{Clang, Unit};
use crate::error::Outcome;
use crate::trace::Trace;
use port_model::{Artifact, Code, Diagnostic, EntryPoint, OpenClCode, ParameterKind};
use serde::{Deserialize, Serialize};

/// Newer clang gives each kernel a twin with this prefix, for other kernels to call.
const TWIN: &str = "__clang_ocl_kern_imp_";

/// What one source file holds.
#[derive(Serialize, Deserialize)]
struct File {
    reflection: Reflection,
    symbols: Vec<Symbol>,
    kernels: Vec<EntryPoint>,
    /// The kernels' declarations as clang understood them, for the driver to agree with.
    prototypes: Vec<String>,
}

pub(crate) fn compile(build: &Build<'_>, clang: &Clang, trace: &mut Trace) -> Outcome<Artifact> {
    // With `-fgnu89-inline`, an `inline` function is emitted and so can be checked.
    let dialect =
        ["-x", "cl", "-cl-std=CL1.2", "--target=spir64", "-cl-kernel-arg-info", "-fgnu89-inline"]
            .map(String::from);
    let files = build.each_source(clang.identity(), trace, |source, trace| {
        read_file(&Unit { build, clang, source, dialect: &dialect }, trace)
    })?;
    symbols::check(build.sources.iter().zip(files.iter().map(|file| file.symbols.as_slice())))?;

    let (mut interface, ids) = reflect::merge(build, files.iter().map(|file| &file.reflection))?;
    for (file, ids) in files.iter().zip(ids) {
        for mut kernel in file.kernels.iter().cloned() {
            for parameter in &mut kernel.parameters {
                if let ParameterKind::Value(element)
                | ParameterKind::Buffer(element, _)
                | ParameterKind::Local(element) = &mut parameter.kind
                {
                    ids.apply(&mut element.ty);
                }
            }
            interface.entry_points.push(kernel);
        }
    }

    let options = driver_options(build)?.join(" ");
    let embed::Texts { sources, headers, parts } = embed::texts(build, &files, trace)?;
    let code = OpenClCode { sources, headers, options };
    Ok(Artifact::new(&build.kernel.name, interface, Code::OpenCl(code), parts))
}

fn read_file(unit: &Unit<'_>, trace: &mut Trace) -> Outcome<File> {
    let ir = unit.compile(reflect::FLAGS, trace)?;
    let module = Module::parse(&ir, &unit.build.tree);
    let mut reflector = Reflector::new(&module);
    let (mut kernels, mut prototypes, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    for function in module.symbols().filter(|it| it.has("define") && it.has("spir_kernel")) {
        match kernels::entry_point(&function, &mut reflector.types) {
            Ok(kernel) => kernels.push(kernel),
            Err(error) => errors.push(error),
        }
        prototypes.extend(kernels::prototype(&function));
    }
    crate::error::unless(errors, ())?;

    let mut symbols: Vec<Symbol> = module.symbols().filter_map(|it| linked_symbol(&it)).collect();
    let undescribed = symbols.iter().filter(|symbol| symbol.signature.is_none());
    let variables: Vec<String> = undescribed.map(|symbol| symbol.name.clone()).collect();
    let mut reflection = reflector.finish(unit, &variables)?;
    for symbol in symbols.iter_mut().filter(|symbol| symbol.signature.is_none()) {
        symbol.signature = reflection.signatures.remove(&symbol.name);
    }
    Ok(File { reflection, symbols, kernels, prototypes })
}

/// A symbol that the user's files must resolve among themselves, unlike a built-in function.
fn linked_symbol(found: &ir::Symbol<'_>) -> Option<Symbol> {
    let mut symbol = Symbol::new(found)?;
    if let Some(kernel) = symbol.name.strip_prefix(TWIN) {
        symbol.name = (symbol.role == Role::Declaration).then(|| kernel.to_owned())?;
    }
    if symbol.role == Role::Declaration && found.is_function() {
        let is_built_in = match found.debug() {
            Some(node) => node.has_flag("DIFlagArtificial") || node.file().is_none(),
            None => ["_Z", "__", "printf"].iter().any(|prefix| symbol.name.starts_with(prefix)),
        };
        if is_built_in {
            return None;
        }
    } else if found.has_attribute("inlinehint")
        || (found.has_attribute("alwaysinline") && !found.has("spir_kernel"))
        || found.has("available_externally")
    {
        symbol.role = Role::Inline;
    }
    // Debug information has no address spaces.
    if let Some(signature) = symbol.signature.as_mut().filter(|_| found.is_function()) {
        let spaces: Vec<&str> = found.parameters().into_iter().filter_map(address_space).collect();
        signature.details.insert("its pointers' address spaces".to_owned(), spaces.join(", "));
    }
    Some(symbol)
}

/// The address space of a pointer parameter in the IR.
fn address_space(parameter: &str) -> Option<&'static str> {
    let (_, number) = parameter.rsplit_once("addrspace(")?;
    kernels::address_space(number.split(')').next()?)
}

/// The flags that a driver understands.
fn driver_options(build: &Build<'_>) -> Result<Vec<String>, Diagnostic> {
    let flags = build.kernel.flags.iter().filter(|flag| flag.starts_with("-cl-"));
    let mut options: Vec<String> = flags.cloned().collect();
    if let Some(flag) = options.iter().find(|flag| flag.contains(char::is_whitespace)) {
        return Err(Diagnostic::new(format!("{flag:?} is more than one flag")));
    }
    if let Some(flag) = build
        .kernel
        .flags
        .iter()
        .find(|it| it.starts_with("-include") || it.starts_with("-imacros"))
    {
        return Err(Diagnostic::new(format!("a driver would not see the header of `{flag}`"))
            .help("`#include` it"));
    }
    if !options.iter().any(|flag| flag.starts_with("-cl-std=")) {
        options.insert(0, "-cl-std=CL1.2".to_owned());
    }
    Ok(options)
}
