//! OpenCL C: checked and reflected by clang, embedded as source for the driver, and compiled for
//! the CPU device.

mod cpu;
mod embed;
mod file;
mod flags;
mod kernels;
mod macros;
mod view;

use crate::build::Build;
use crate::clang::{Clang, Unit, reflect, symbols};
use crate::error::Outcome;
use crate::files;
use crate::trace::Trace;
use file::File;
use macros::Dependents;
use port_model::{Artifact, Code, Diagnostic, Interface, Kind, OpenClCode, ParameterKind};
use std::path::Path;
use view::View;

/// With `-fgnu89-inline`, an `inline` function is emitted and so can be checked.
const DIALECT: [&str; 6] =
    ["-x", "cl", "-cl-std=CL1.2", "--target=spir64", "-cl-kernel-arg-info", "-fgnu89-inline"];

/// The files as some device sees them.
struct Checked {
    files: Vec<File>,
    view: View,
    /// Why the CPU device must not take them so.
    refusal: Option<Diagnostic>,
}

pub(crate) fn compile(build: &Build<'_>, clang: &Clang, trace: &mut Trace) -> Outcome<Artifact> {
    let Checked { mut files, view, refusal } = check(build, clang, trace)?;
    let flags = flags::translate(&build.kernel.flags)?;
    symbols::check(build.sources.iter().zip(files.iter().map(|file| file.symbols.as_slice())))?;

    // Rust gets only the constants that every driver either agrees with or can be asked about.
    let texts = own_texts(build, trace);
    let [vendors, optional] =
        [macros::is_a_vendors, macros::is_optional].map(|it| Dependents::of(&texts, it));
    for file in &mut files {
        let constants = &mut file.reflection.constants;
        constants.retain(|it| {
            !vendors.has_macro(it) && !vendors.has_declaration(it) && !optional.has_declaration(it)
        });
    }

    let interface = interface(build, &files)?;
    let embed::Texts { sources, headers, parts } =
        embed::texts(build, &files, &flags.prelude, trace)?;
    let code = OpenClCode { sources, headers, options: flags.options.join(" ") };
    let mut artifact = Artifact::new(&build.kernel.name, interface, Code::OpenCl(code), parts);
    let view = refusal.map_or_else(|| Ok(view.flags(build)), Err);
    cpu::add_code(build, clang, view, &mut artifact, trace);
    Ok(artifact)
}

/// Reads the files in the first view that takes them all.
fn check(build: &Build<'_>, clang: &Clang, trace: &mut Trace) -> Outcome<Checked> {
    let attempt = |view: &View| {
        let dialect =
            Vec::from_iter(DIALECT.map(String::from).into_iter().chain(view.flags(build)));
        let mut trace = Trace::default();
        let files = build.each_source(
            &format!("{} {view:?}", clang.identity()),
            &mut trace,
            |source, trace| file::read(&Unit { build, clang, source, dialect: &dialect }, trace),
        );
        trace.files.remove(&View::header());
        (files, trace)
    };
    let (files, first) = attempt(&View::Cpu);
    let errors = match files {
        Ok(files) => {
            trace.absorb(first);
            return Ok(Checked { files, view: View::Cpu, refusal: None });
        }
        Err(errors) => errors,
    };
    let lacking = View::lacking(&own_texts(build, &first));
    let is_the_sources = errors.iter().all(|it| matches!(it.kind, Kind::Source | Kind::Syntax));
    for view in View::richer(&lacking).filter(|_| is_the_sources) {
        let (Ok(files), own) = attempt(&view) else { continue };
        trace.absorb(own);
        trace.absorb(Trace { warnings: Vec::new(), ..first });
        // A branch for another device may count on what only that has, such as a sub-group's size.
        let refusal = (!lacking.is_empty()).then(|| {
            let names = Vec::from_iter(lacking.iter().cloned()).join("`, `");
            let mut refusal = errors[0].clone();
            refusal.kind = Kind::Unsupported;
            refusal.message =
                format!("it builds only for a device with one of `{names}`: {}", refusal.message);
            trace.warn(refusal.clone());
            refusal
        });
        return Ok(Checked { files, view, refusal });
    }
    trace.absorb(first);
    Err(errors)
}

/// The names and contents of the files that were read, but for the system's.
fn own_texts(build: &Build<'_>, trace: &Trace) -> Vec<(String, String)> {
    let names = trace.files.iter().filter(|name| Path::new(name).is_relative());
    names
        .filter_map(|name| Some((name.clone(), files::exact_text(&build.read(name).ok()?))))
        .collect()
}

fn interface(build: &Build<'_>, files: &[File]) -> Outcome<Interface> {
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
    Ok(interface)
}
