//! Turns a compiler's output into a module that can be linked: marks become linkage, numbered
//! files get their names back, and variables learn what only the source knows of them.

use super::constants::Constants;
use super::draft::{Draft, file_index};
use super::levels::Source;
use super::once;
use super::plan::{EXPORT_MARK, IMPORT_MARK, Plan, STATIC_SUFFIX, Target};
use super::scan::{Head, Variable};
use port_spirv::ir::{
    COUNTER_PREFIX, Claim, Function, Global, Id, Instruction, Module, Operand, View,
};
use port_spirv::spec::{Decoration, LinkageType, Op, SourceLanguage, StorageClass};
use std::collections::{HashMap, HashSet};

/// Gives lines the names of their files, and drops the lines of Port's own code.
pub(super) fn name_files(module: &mut Module, source: &Source, list_sources: bool) {
    module.sources.clear();
    let strings = module.globals().filter_map(|(id, global)| match global {
        Global::String(name) => Some((id, file_index(source, name)?)),
        _ => None,
    });
    let files: Vec<(Id, u32)> = strings.collect();
    for &(id, index) in &files {
        let name = source.origins.files[index as usize].name.clone();
        module.edit_global(id, |string| *string = Global::String(name));
        if list_sources {
            let [language, version] = [SourceLanguage::HLSL as u32, 600].map(Operand::Literal);
            module.sources.push(Instruction {
                op: Op::Source,
                result: None,
                operands: vec![language, version, Operand::Id(id)],
            });
        }
    }
    let files: HashSet<Id> = files.into_iter().map(|(id, _)| id).collect();
    let is_kept = |inst: &Instruction| !matches!(inst.view(), View::Line { file, .. } if !files.contains(&file));
    for function in &mut module.functions {
        function.line.take_if(|line| !is_kept(line));
        function.retain(is_kept);
    }
}

/// The part of `module` that other files can reach, with its linkage and facts.
pub(super) fn annotate(
    mut module: Module,
    plan: &Plan,
    draft: &Draft,
    target: Target,
    constants: &Constants,
) -> Module {
    module.index_globals();
    let mut roots = link_functions(&mut module, plan);
    describe_variables(&mut module, plan, draft, constants);
    once::guard_initialisers(&mut module, plan);
    let (name, _) = plan.entry(target);
    let mut entries = std::mem::take(&mut module.entry_points);
    entries.retain(|entry| entry.name == name);
    match target {
        Target::Entry(index, _) => {
            let head = &plan.declarations.functions[index].head;
            for entry in &entries {
                let notes = module.notes_mut(entry.function);
                notes.place = Some(plan.source.location(head.name));
                notes.wave_size = attribute_number(plan.source, constants, head, "WaveSize");
            }
        }
        Target::Exports => {
            roots.extend(module.type_carriers().map(|(id, _)| id));
            let entry = entries.pop().map(|entry| entry.function);
            let stores =
                |it: &&Function| Some(it.id) == entry && it.code().any(|inst| inst.op == Op::Store);
            if let Some(id) = module.functions.iter().find(stores).map(|function| function.id) {
                module.notes_mut(id).is_initialiser = true;
                roots.push(id.0);
            }
        }
    }
    module.entry_points = entries;
    module.prune(roots);
    module
}

/// The first argument of an attribute.
fn attribute_number(
    source: &Source,
    constants: &Constants,
    head: &Head,
    name: &str,
) -> Option<u32> {
    let first = source.list(head.attribute(source, name)?).into_iter().next()?;
    Some(constants.value(source, &head.scope, first)?.integer() as u32)
}

/// Returns the exports.
fn link_functions(module: &mut Module, plan: &Plan) -> Vec<Id> {
    let mut exports = Vec::new();
    module.edit_functions(|module, function| {
        let mut variables =
            function.code().filter(|inst| inst.op == Op::Variable).filter_map(|inst| inst.result);
        let mark = variables.find_map(|variable| {
            let marked = |(prefix, kind)| {
                let index: usize = module.name(variable.id).split_once(prefix)?.1.parse().ok()?;
                Some((variable.id, plan.declarations.functions.get(index)?, kind))
            };
            [(IMPORT_MARK, LinkageType::Import), (EXPORT_MARK, LinkageType::Export)]
                .into_iter()
                .find_map(marked)
        });
        drop(variables);
        let Some((mark, declared, kind)) = mark else { return };
        let types = function.parameters.iter().map(|parameter| parameter.ty);
        let signature = module.signature(&declared.head.qualified(plan.source), types);
        share_counter_slots(module, function, kind, &signature);
        if kind == LinkageType::Import {
            function.blocks.clear();
        } else {
            function.retain(|inst| {
                inst.result.is_none_or(|it| it.id != mark) && inst.ids().all(|used| used != mark)
            });
            exports.push(function.id.0);
        }
        let notes = module.notes_mut(function.id);
        notes.linkage = Some((signature, kind));
        notes.directions =
            Some(declared.parameters.iter().map(|parameter| parameter.direction).collect());
        notes.place = Some(plan.source.location(declared.head.name));
    });
    exports
}

/// DXC passes a buffer's counter in a variable named after the parameter. The caller's variable
/// and the callee's must become one.
fn share_counter_slots(
    module: &mut Module,
    function: &Function,
    kind: LinkageType,
    signature: &str,
) {
    for (position, parameter) in function.parameters.iter().enumerate() {
        if module.buffer_array(module.value_type(parameter.ty)).is_none() {
            continue;
        }
        let name = format!("{COUNTER_PREFIX}{}", module.name(parameter.id));
        // An import's parameters have names of their own, but an export's may be like any other's.
        let is_read = |id| {
            function
                .code()
                .any(|inst| matches!(inst.view(), View::Load { pointer, .. } if pointer == id))
        };
        let slot = (module
            .variables()
            .filter(|it| it.class == StorageClass::Private)
            .map(|it| it.pointer.id))
        .find(|&id| module.name(id) == name && (kind == LinkageType::Import || is_read(id)));
        if let Some(slot) = slot {
            module.notes_mut(slot).identity = Some(format!("counter {position} of {signature}"));
        }
    }
}

fn describe_variables(module: &mut Module, plan: &Plan, draft: &Draft, constants: &Constants) {
    let source = plan.source;
    let declared = declared_variables(module, plan, draft);
    let by_name: HashMap<String, Id> =
        declared.keys().map(|&id| (module.name(id).to_owned(), id)).collect();
    for id in nameable(module) {
        let (name, variable) = (module.name(id).to_owned(), module.variable(id));
        let is_descriptor = variable.is_some_and(|variable| variable.is_descriptor());
        let counted = name
            .strip_prefix(COUNTER_PREFIX)
            .and_then(|buffer| by_name.get(buffer))
            .filter(|_| is_descriptor);
        let set = counted.map(|&buffer| module.notes(buffer).binding().set);
        let notes = module.notes_mut(id);
        notes.claim = is_descriptor.then_some(Claim::None);
        if let Some(Variable { head, ty, suffix, .. }) = declared.get(&id) {
            let place = notes.place.insert(source.location(head.name));
            if variable.is_some_and(|it| {
                matches!(it.class, StorageClass::Private | StorageClass::Workgroup)
            }) {
                // A constant may differ between files, by their macros, and has no state to share.
                let name = if head.scope.is_empty() { name } else { head.qualified(source) };
                notes.identity =
                    (!source.has(ty.clone(), "const")).then(|| format!("{name} in {}", place.file));
                continue;
            }
            notes.name = head.qualified(source).replace("::", "_");
            if is_descriptor && head.attribute(source, "binding").is_some() {
                notes.claim = Some(Claim::Explicit);
            } else if is_descriptor && source.has(suffix.clone(), "register") {
                notes.claim = Some(Claim::Preferred);
            }
        } else if let Some((buffer, set)) = counted.zip(set) {
            let head = &declared[buffer].head;
            notes.decorate(Decoration::DescriptorSet, &[set]).place =
                Some(source.location(head.name));
            notes.name = format!("{COUNTER_PREFIX}{}", head.qualified(source).replace("::", "_"));
            if let Some(binding) = attribute_number(source, constants, head, "counter_binding") {
                notes.decorate(Decoration::Binding, &[binding]).claim = Some(Claim::Explicit);
            }
        }
    }
}

/// The variables and specialisation constants, but for inputs and outputs.
fn nameable(module: &Module) -> Vec<Id> {
    let is_nameable = |global: &Global| match global {
        Global::Variable(variable) => {
            !matches!(variable.class, StorageClass::Input | StorageClass::Output)
        }
        Global::Value(inst) => inst.is_spec_constant(),
        _ => false,
    };
    module.globals().filter(|(_, global)| is_nameable(global)).map(|(id, _)| id).collect()
}

/// The declaration of each global that has one.
fn declared_variables<'a>(
    module: &Module,
    plan: &Plan<'a>,
    draft: &Draft,
) -> HashMap<Id, &'a Variable> {
    let names: HashSet<&str> = module.globals().map(|(id, _)| module.name(id)).collect();
    let mut candidates: HashMap<String, Vec<&Variable>> = HashMap::new();
    let variables = &plan.declarations.variables;
    for index in draft.held(variables, |variable| variable.head.name).into_iter().rev() {
        let variable = &variables[index];
        let (bare, qualified) =
            (plan.source.text(variable.head.name), variable.head.qualified(plan.source));
        // DXC leaves namespaces out of names, but keeps the order of the source.
        let name = if names.contains(&*qualified) { qualified } else { bare.to_owned() };
        candidates.entry(name).or_default().push(variable);
    }
    for index in draft.held(&plan.static_names, |(_, variable)| variable.head.name) {
        let (name, variable) = &plan.static_names[index];
        // DXC adds a flag that says whether the initialiser has run.
        candidates.extend(
            [name.clone(), format!("init.done.{name}")].map(|name| (name, vec![*variable])),
        );
    }
    let declaration = |id: Id| {
        let name = module.name(id);
        let name = if name.contains(STATIC_SUFFIX) { name.rsplit("::").next()? } else { name };
        Some((id, candidates.get_mut(name)?.pop()?))
    };
    nameable(module).into_iter().filter_map(declaration).collect()
}
