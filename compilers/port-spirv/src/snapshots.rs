//! Each pass on its own: `snapshots/<pass>/<case>.spvasm` goes in, and `<case>.txt` must come out.
//! A line of `;;;` starts another module. SPIRV-Tools assembles the inputs.

use crate::ir::Module;
use crate::link::{
    arguments, bindings, halves, handles, load, loose, merge, nonuniform, resolve, stages,
};
use crate::{Debug, launch, verify, words_of, write};
use port_model::Diagnostic;
use test_support::{assemble_spirv, assert_snapshot, files_in};

type Outcome = Result<String, Vec<Diagnostic>>;

fn snapshots(pass: &str, run: impl Fn(&[(&str, &[u32])]) -> Outcome) {
    let cases = files_in(format!("{}/snapshots/{pass}", env!("CARGO_MANIFEST_DIR")), "spvasm");
    assert!(!cases.is_empty());
    for (path, text) in cases {
        let words: Vec<_> =
            text.split(";;;\n").map(|it| words_of(&assemble_spirv(it)).unwrap()).collect();
        let modules: Vec<_> =
            ["a.spv", "b.spv", "c.spv"].into_iter().zip(words.iter().map(Vec::as_slice)).collect();
        let report = |error: Diagnostic| format!("{:?}: {}\n", error.kind, error.message);
        let outcome =
            run(&modules).unwrap_or_else(|errors| errors.into_iter().map(report).collect());
        assert_snapshot(path.with_extension("txt"), &outcome);
    }
}

fn merged(modules: &[(&str, &[u32])]) -> Result<merge::Merged, Vec<Diagnostic>> {
    merge::merge_with_origins(
        modules.iter().map(|&(name, words)| (name, load::load(name, words).unwrap())),
    )
}

/// Runs a pass on merged modules, and shows what their entry points then reach.
fn after<T>(pass: &str, run: impl Fn(&mut Module) -> Result<T, Diagnostic>) {
    snapshots(pass, |modules| {
        let mut module = merged(modules)?.module;
        run(&mut module)?;
        module.prune(Vec::new());
        Ok(load::load("output", &write(&module))?.to_string())
    });
}

#[test]
fn loading() {
    snapshots("load", |modules| Ok(load::load(modules[0].0, modules[0].1)?.to_string()));
}

#[test]
fn merging() {
    after("merge", |_| Ok(()));
}

#[test]
fn resolving() {
    snapshots("resolve", |modules| Ok(resolve::resolve(merged(modules)?)?.to_string()));
}

#[test]
fn loose_uniforms() {
    after("loose", loose::join_loose_blocks);
}

#[test]
fn handles() {
    after("handles", handles::legalise_handles);
}

#[test]
fn arguments() {
    after("arguments", arguments::pass_memory);
}

#[test]
fn functions_of_halves() {
    after("halves", |module| {
        halves::widen_functions(module);
        Ok(())
    });
}

#[test]
fn nonuniform_indices() {
    after("nonuniform", |module| {
        nonuniform::mark_nonuniform(module);
        Ok(())
    });
}

#[test]
fn derivatives() {
    after("stages", |module| stages::group_derivatives(module, &module.reaches()));
}

#[test]
fn bindings() {
    after("bindings", |module| {
        bindings::assign_bindings(module);
        Ok(())
    });
}

#[test]
fn capabilities() {
    snapshots("capabilities", |modules| {
        let parts = crate::link(modules)?.parts(Debug::Strip);
        Ok(parts.iter().map(|(name, words)| load::load(name, words).unwrap().to_string()).collect())
    });
}

#[test]
fn splitting() {
    after("split", |module| {
        *module =
            launch::with_offsets(module.clone(), 7).ok_or(Diagnostic::new("it cannot be split"))?;
        verify(module)
    });
}

#[test]
fn needs() {
    snapshots("needs", |modules| {
        let module = merged(modules)?.module;
        let with = |bits: Option<u32>| {
            format!("{bits:?}: {:?}\n", launch::needs(&module, |_| bits.map(u64::from)))
        };
        Ok([None, Some(100), Some(0), Some(u32::MAX)].map(with).concat())
    });
}

/// `spirv-val` must refuse each of these too.
#[test]
fn verifying() {
    snapshots("verify", |modules| {
        assert!(test_support::validate_spirv(modules[0].1).is_err());
        Err(verify(&merged(modules)?.module).unwrap_err().into())
    });
}
