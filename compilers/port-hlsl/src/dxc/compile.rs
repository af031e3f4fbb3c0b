//! One file, from its text to a module that can be linked.

use super::constants::Constants;
use super::draft::{Draft, file_index};
use super::levels::Source;
use super::plan::{Plan, STATIC_SUFFIX, STUB_FILE, Target};
use super::run::{Dxc, Message, Output, Runner};
use super::{annotate, once, scan};
use crate::text::preprocess::{Preprocessed, preprocess};
use crate::{Compiled, Files, Options};
use port_model::{Diagnostic, Location};
use port_spirv::ir::{Module, View};
use port_spirv::spec::Capability;
use std::collections::HashMap;

/// Compiles the file called `name` with DXC.
pub fn compile(
    name: &str,
    files: &mut dyn Files,
    options: &Options,
    dxc: &mut dyn Dxc,
) -> Result<Compiled, Vec<Diagnostic>> {
    let builtins = [options.predefined(), vec!["__hlsl_dx_compiler 1".to_owned()]].concat();
    let Preprocessed { tokens, macros, mut warnings } =
        preprocess(name, files, options, &builtins)?;
    let source = Source::new(tokens);
    let declarations = scan::scan(&source);
    let constants = Constants::new(&source, &declarations, &macros);
    let mut plan = Plan::new(options, &source, &declarations);
    let mut draft = Draft::new(&source);
    let mut runner = Runner::new(dxc, options, &mut draft)?;
    plan.prepare(&mut draft);
    once::mark_initialisers(&declarations, &mut draft);

    let mut parts = Vec::new();
    for target in plan.targets.clone() {
        // One run sees the whole file, so that code which nothing reaches is checked too.
        let draft = if parts.is_empty() { draft.clone() } else { plan.excerpt(&draft, target) };
        let words = run(&mut runner, &mut plan, &draft, target, &mut warnings)?;
        let mut module = port_spirv::load(name, &words)?;
        annotate::name_files(&mut module, &source, options.debug);
        parts.push((name, annotate::annotate(module, &plan, &draft, target, &constants)));
    }
    let mut module = port_spirv::merge(parts)?;
    join_imports(&mut module);
    if module.entry_points.is_empty()
        || module.functions.iter().any(|it| module.notes(it.id).linkage.is_some())
    {
        module.require(Capability::Linkage);
    }

    let Constants { list: constants, mut enums, .. } = constants;
    enums.retain(|definition| options.exported_types.contains(&definition.name));
    let names = declarations.types.iter().map(|ty| ty.head.name);
    let type_places =
        names.map(|name| (source.text(name).to_owned(), source.location(name))).collect();
    Ok(Compiled { words: port_spirv::write(&module), warnings, constants, enums, type_places })
}

fn run(
    runner: &mut Runner,
    plan: &mut Plan,
    draft: &Draft,
    target: Target,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<u32>, Vec<Diagnostic>> {
    let stub_of = |message: &Message| {
        (message.line as usize).checked_sub(1).filter(|_| message.file.ends_with(STUB_FILE))
    };
    loop {
        let Output { words, messages } = runner.run(plan, draft, target)?;
        // A stub is refused where its prototype is spelt unlike the definition, through a typedef.
        let defined = messages.iter().filter(|message| message.is_error).filter_map(stub_of);
        if defined.filter(|stub| plan.imports.remove(stub)).count() > 0 {
            continue;
        }
        let (source, mut errors) = (plan.source, Vec::new());
        for message in &messages {
            let line = file_index(source, &message.file)
                .map(|file| Location::new(&source.origins.files[file as usize].name, message.line));
            let stub = stub_of(message).and_then(|index| plan.declarations.functions.get(index));
            let list = match &line {
                _ if message.is_error => &mut errors,
                Some(_) => &mut *warnings,
                None => continue,
            };
            let place = line.or(stub.map(|stub| source.location(stub.head.name)));
            let place = place.unwrap_or_else(|| Location::new(&source.origins.files[0].name, 0));
            let diagnostic = Diagnostic::new(with_source_names(plan, &message.text)).at(place, "");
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
    for import in module.functions.iter().filter(|function| function.is_declaration()) {
        let kept = *first.entry(module.notes(import.id).linkage.clone()).or_insert(import.id);
        replaced.extend((kept != import.id).then_some((import.id, kept)));
    }
    module.functions.retain(|function| !replaced.contains_key(&function.id));
    for call in module.functions.iter_mut().flat_map(|function| function.code_mut()) {
        if let View::Call { callee, .. } = call.view()
            && let Some(kept) = replaced.get(&callee)
        {
            call.retarget(kept.0);
        }
    }
}
