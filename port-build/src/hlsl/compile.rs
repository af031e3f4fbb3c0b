//! One file, from its path to a module that can be linked.

use super::constants::Constants;
use super::draft::{Draft, file_index};
use super::plan::{Plan, STATIC_SUFFIX, STUB_FILE, Target};
use super::preprocess::{Preprocessed, preprocess};
use super::source::Source;
use super::token::Place;
use super::{Compiled, Unit, annotate, dxc, scan};
use crate::files;
use crate::spirv::{self, Module};
use port_model::{Diagnostic, Location};
use rspirv::spirv::{Capability, Op};
use std::collections::HashMap;
use std::path::PathBuf;

/// What a front end does.
pub(super) trait Compiler {
    /// Its predefined macros, each as it would follow `#define`.
    fn macros(&self) -> Vec<String>;

    /// Changes the order of tokens, before anything refers to them.
    fn rearrange(&self, source: Source) -> Result<Source, Diagnostic> {
        Ok(source)
    }

    /// Edits or refuses what it would get wrong.
    fn prepare(
        &self,
        _plan: &Plan,
        _constants: &Constants,
        _draft: &mut Draft,
    ) -> Result<(), Vec<Diagnostic>> {
        Ok(())
    }

    fn run(&self, plan: &Plan, draft: &Draft, target: Target) -> Result<Output, Diagnostic>;

    /// Mends its output, and names things as DXC does.
    fn repair(&self, _plan: &Plan, _draft: &Draft, _module: &mut Module) -> Result<(), Diagnostic> {
        Ok(())
    }
}

/// What one run of a compiler gave. It failed if there are no words.
pub(super) struct Output {
    pub words: Vec<u32>,
    pub messages: Vec<Message>,
}

/// An error or warning about the drafted text.
pub(super) struct Message {
    pub is_error: bool,
    pub file: String,
    pub line: u32,
    pub text: String,
    pub help: Option<&'static str>,
}

/// Compiles one HLSL file, or checks a ready module. Every file that it reads is added to
/// `files_read`, even if it fails.
pub(super) fn compile(
    unit: &Unit,
    files_read: &mut Vec<PathBuf>,
) -> Result<Compiled, Vec<Diagnostic>> {
    let name = (unit.name_of)(unit.path);
    if unit.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("spv")) {
        files_read.push(unit.path.to_owned());
        let bytes = files::read(unit.path)?;
        let words = spirv::words_of(&bytes).map_err(|cause| spirv::invalid(&name, &cause))?;
        spirv::load(&name, &words)?;
        return Ok(Compiled { words, name, ..Compiled::default() });
    }
    match unit.dxc {
        Some(program) => compile_with(&dxc::Dxc::new(program, unit)?, unit, name, files_read),
        #[cfg(feature = "hlsl")]
        None => compile_with(&super::glslang::Glslang::new(unit)?, unit, name, files_read),
        #[cfg(not(feature = "hlsl"))]
        None => Err(crate::compiler::missing_feature("hlsl").into()),
    }
}

pub(super) fn compile_with(
    compiler: &dyn Compiler,
    unit: &Unit,
    name: String,
    files_read: &mut Vec<PathBuf>,
) -> Result<Compiled, Vec<Diagnostic>> {
    let builtins = [compiler.macros(), vec!["PORT_HLSL 1".to_owned()]].concat();
    let Preprocessed { source, macros, mut warnings } = preprocess(unit, &builtins, files_read)?;
    let source = compiler.rearrange(source)?;
    let declarations = scan::scan(&source);
    let constants = Constants::new(&source, &declarations, &macros);
    let mut plan = Plan::new(unit, &source, &declarations);
    let mut draft = Draft::new(&source);
    plan.prepare(&mut draft);
    compiler.prepare(&plan, &constants, &mut draft)?;

    let mut parts = Vec::new();
    for target in plan.targets.clone() {
        // One run sees the whole file, so that code which nothing reaches is checked too.
        let draft = if parts.is_empty() { draft.clone() } else { plan.excerpt(&draft, target) };
        let words = run(compiler, &mut plan, &draft, target, &mut warnings)?;
        let mut module = spirv::load(&name, &words)?;
        annotate::name_files(&mut module, &source, unit.debug);
        compiler.repair(&plan, &draft, &mut module)?;
        let module = annotate::annotate(module, &plan, &draft, target, &constants);
        parts.push((name.as_str(), module));
    }
    let mut module = spirv::merge(parts)?.module;
    join_imports(&mut module);
    if module.entry_points.is_empty()
        || module.functions.iter().any(|function| module.linkage(function.id()).is_some())
    {
        module.capabilities.insert(Capability::Linkage as u32);
    }

    let Constants { list: constants, mut enums, .. } = constants;
    enums.retain(|definition| unit.exported_types.contains(&definition.name));
    let names = declarations.types.iter().map(|ty| ty.head.name);
    let type_places =
        names.map(|name| (source.text(name).to_owned(), source.location(name))).collect();
    Ok(Compiled { words: spirv::write(&module), warnings, name, constants, enums, type_places })
}

fn run(
    compiler: &dyn Compiler,
    plan: &mut Plan,
    draft: &Draft,
    target: Target,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<u32>, Vec<Diagnostic>> {
    let stub_of = |message: &Message| {
        (message.line as usize).checked_sub(1).filter(|_| message.file.ends_with(STUB_FILE))
    };
    loop {
        let Output { words, messages } = compiler.run(plan, draft, target)?;
        // A prototype that is spelt unlike its definition, through a typedef, needs no stub.
        let is_redefinition = |message: &&Message| {
            message.text.contains("redefinition") || message.text.contains("already has a body")
        };
        let defined = messages.iter().filter(is_redefinition).filter_map(stub_of);
        if defined.filter(|stub| plan.imports.remove(stub)).count() > 0 {
            continue;
        }
        let (source, mut errors) = (plan.source, Vec::new());
        for message in &messages {
            let line = file_index(source, &message.file)
                .map(|file| source.files.location(Place { file, line: message.line }));
            let stub = stub_of(message).and_then(|index| plan.declarations.functions.get(index));
            let list = match &line {
                _ if message.is_error => &mut errors,
                Some(_) => &mut *warnings,
                None => continue,
            };
            let place = line.or(stub.map(|stub| source.location(stub.head.name)));
            let place = place.unwrap_or_else(|| Location::new(&source.files.0[0].name, 0));
            let mut diagnostic =
                Diagnostic::new(with_source_names(plan, &message.text)).at(place, "");
            diagnostic.help.extend(message.help.map(str::to_owned));
            if !list.contains(&diagnostic) {
                list.push(diagnostic);
            }
        }
        return if words.is_empty() { Err(errors) } else { Ok(words) };
    }
}

fn with_source_names(plan: &Plan, text: &str) -> String {
    let renamed = plan
        .static_names
        .iter()
        .filter_map(|(name, _)| Some((name, name.rsplit_once(STATIC_SUFFIX)?.0)));
    renamed.fold(text.to_owned(), |text, (name, original)| text.replace(name, original))
}

/// Leaves one declaration of each import, where each run made its own.
fn join_imports(module: &mut Module) {
    let (mut first, mut replaced) = (HashMap::new(), HashMap::new());
    for import in module.functions.iter().filter(|function| function.body.is_empty()) {
        let kept = *first.entry(module.linkage(import.id())).or_insert(import.id());
        replaced.extend((kept != import.id()).then_some((import.id(), kept)));
    }
    module.functions.retain(|function| !replaced.contains_key(&function.id()));
    for call in module.functions.iter_mut().flat_map(|function| &mut function.body) {
        if let Some(&kept) = replaced.get(&call.word(0)).filter(|_| call.op == Op::FunctionCall) {
            call.set_word(0, kept);
        }
    }
}
