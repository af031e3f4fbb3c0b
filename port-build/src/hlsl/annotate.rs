//! Turns a compiler's output into a module that can be linked: marks become linkage, numbered
//! files get their names back, and variables learn what only the source knows of them.

use super::constants::Constants;
use super::draft::{Draft, file_index};
use super::plan::{EXPORT_MARK, IMPORT_MARK, Plan, STATIC_SUFFIX, Target};
use super::scan::Variable;
use super::source::Source;
use crate::spirv::{self, COUNTER_PREFIX, Claim, Fact, Function, Id, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, LinkageType, Op, SourceLanguage, StorageClass};
use std::collections::{HashMap, HashSet};

/// Gives lines the names of their files, and drops the lines of Port's own code.
pub(super) fn name_files(module: &mut Module, source: &Source, list_sources: bool) {
    module.sources.clear();
    let mut files = HashSet::new();
    for string in
        module.globals().filter(|global| global.op == Op::String).cloned().collect::<Vec<_>>()
    {
        let Some(index) = file_index(source, &string.string(0)) else { continue };
        let name = Operand::string(&source.files.0[index as usize].name);
        module.edit_global(string.id, |string| string.operands = name.collect());
        files.insert(string.id);
        if list_sources {
            let [language, version] = [SourceLanguage::HLSL as u32, 600].map(Operand::Literal);
            module.sources.push(Instruction::new(
                Op::Source,
                0,
                0,
                [language, version, Operand::Id(string.id)],
            ));
        }
    }
    let is_kept = |inst: &Instruction| inst.op != Op::Line || files.contains(&inst.word(0));
    for function in &mut module.functions {
        function.line.take_if(|line| !is_kept(line));
        function.body.retain(is_kept);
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
    let mut roots = link_functions(&mut module, plan);
    describe_variables(&mut module, plan, draft, constants);
    let (name, _) = plan.entry(target);
    let mut entries = std::mem::take(&mut module.entry_points);
    entries.retain(|entry| entry.name == name);
    match target {
        Target::Entry(index, _) => {
            let place = plan.source.location(plan.declarations.functions[index].head.name);
            entries.iter().for_each(|entry| module.set_place(entry.function, &place));
        }
        Target::Exports => {
            roots.extend(spirv::type_carriers(&module).map(|(id, _)| id));
            let entry = entries.pop().map(|entry| entry.function);
            let function = module.functions.iter().find(|function| Some(function.id()) == entry);
            if let Some(id) = entry.filter(|_| {
                function.is_some_and(|f| f.body.iter().any(|inst| inst.op == Op::Store))
            }) {
                module.set_fact(id, Fact::Initialiser, "");
                roots.push(id);
            }
        }
    }
    module.entry_points = entries;
    module.prune(roots);
    module
}

/// Returns the exports.
fn link_functions(module: &mut Module, plan: &Plan) -> Vec<Id> {
    let mut exports = Vec::new();
    module.edit_functions(|module, function| {
        let mark =
            function.body.iter().filter(|inst| inst.op == Op::Variable).find_map(|variable| {
                let name = module.name(variable.id);
                let marked = |prefix| {
                    plan.declarations
                        .functions
                        .get(name.split_once(prefix)?.1.parse::<usize>().ok()?)
                };
                let import = marked(IMPORT_MARK)
                    .map(|declared| (variable.id, declared, LinkageType::Import));
                import.or(marked(EXPORT_MARK)
                    .map(|declared| (variable.id, declared, LinkageType::Export)))
            });
        let Some((mark, declared, kind)) = mark else { return };
        let (id, name) = (function.id(), declared.head.qualified(plan.source));
        let signature = module.signature(&name, function.head.word(1));
        share_counter_slots(module, function, kind, &signature);
        if kind == LinkageType::Import {
            function.body.clear();
        } else {
            function.body.retain(|inst| inst.id != mark && inst.uses().all(|used| used != mark));
            exports.push(id);
        }
        let directions: Vec<_> =
            declared.parameters.iter().map(|parameter| parameter.direction).collect();
        module.set_linkage(id, &signature, kind);
        module.set_fact(id, Fact::Directions, &directions.join(","));
        module.set_place(id, &plan.source.location(declared.head.name));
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
    let is_buffer = |(_, parameter): &(usize, &Instruction)| {
        module.buffer_array(module.value_type(parameter.ty)).is_some()
    };
    let buffers: Vec<_> = function.parameters.iter().enumerate().filter(is_buffer).collect();
    for (position, parameter) in buffers {
        let name = format!("{COUNTER_PREFIX}{}", module.name(parameter.id));
        // An import's parameters have names of their own, but an export's may be like any other's.
        let is_read =
            |id| function.body.iter().any(|inst| inst.op == Op::Load && inst.word(0) == id);
        let slots = module
            .variables()
            .filter(|variable| module.class(variable.ty) == Some(StorageClass::Private));
        let slot = slots
            .map(|slot| slot.id)
            .find(|&id| module.name(id) == name && (kind == LinkageType::Import || is_read(id)));
        if let Some(slot) = slot {
            module.set_fact(slot, Fact::Identity, &format!("counter {position} of {signature}"));
        }
    }
}

fn describe_variables(module: &mut Module, plan: &Plan, draft: &Draft, constants: &Constants) {
    let source = plan.source;
    let declared = declared_variables(module, plan, draft);
    let by_name: HashMap<String, Id> = declared.keys().map(|&id| (module.name(id), id)).collect();
    let named =
        module.globals().filter(|global| global.op == Op::Variable || global.is_spec_constant());
    for (id, class) in named.map(|global| (global.id, module.class(global.ty))).collect::<Vec<_>>()
    {
        let name = module.name(id);
        let mut claim = Claim::None;
        if let Some(variable) = declared.get(&id) {
            let (head, place) = (&variable.head, source.location(variable.head.name));
            module.set_place(id, &place);
            if matches!(class, Some(StorageClass::Private | StorageClass::Workgroup)) {
                // A constant may differ between files, by their macros, and has no state to share.
                if !source.has(variable.ty.clone(), "const") {
                    let name = if head.scope.is_empty() { name } else { head.qualified(source) };
                    module.set_fact(id, Fact::Identity, &format!("{name} in {}", place.file));
                }
                continue;
            }
            module.set_name(id, &head.qualified(source).replace("::", "_"));
            if head.attribute(source, "binding").is_some() {
                claim = Claim::Explicit;
            } else if source.has(variable.suffix.clone(), "register") {
                claim = Claim::Preferred;
            }
        } else if let Some(buffer) =
            name.strip_prefix(COUNTER_PREFIX).and_then(|buffer| by_name.get(buffer))
            && spirv::is_descriptor(class)
        {
            let (head, set) =
                (&declared[buffer].head, module.decoration(*buffer, Decoration::DescriptorSet));
            module.decorate(id, Decoration::DescriptorSet, &[set.unwrap_or(0)]);
            module.set_place(id, &source.location(head.name));
            module.set_name(
                id,
                &format!("{COUNTER_PREFIX}{}", head.qualified(source).replace("::", "_")),
            );
            let binding = head.attribute(source, "counter_binding");
            if let Some(binding) = binding.and_then(|open| {
                constants.value(source, &head.scope, open + 1..source.partner(open))
            }) {
                module.decorate(id, Decoration::Binding, &[binding.integer() as u32]);
                claim = Claim::Explicit;
            }
        }
        if spirv::is_descriptor(class) {
            claim.record(module, id);
        }
    }
}

/// The declaration of each global that has one.
fn declared_variables<'a>(
    module: &Module,
    plan: &Plan<'a>,
    draft: &Draft,
) -> HashMap<Id, &'a Variable> {
    let names: HashSet<String> = module.globals().map(|global| module.name(global.id)).collect();
    let mut candidates: HashMap<String, Vec<&Variable>> = HashMap::new();
    let variables = &plan.declarations.variables;
    for index in draft.held(variables, |variable| variable.head.name).into_iter().rev() {
        let variable = &variables[index];
        let (bare, qualified) =
            (plan.source.text(variable.head.name), variable.head.qualified(plan.source));
        // DXC leaves namespaces out of names, but keeps the order of the source.
        let name = if names.contains(&qualified) { qualified } else { bare.to_owned() };
        candidates.entry(name).or_default().push(variable);
    }
    for index in draft.held(&plan.static_names, |(_, variable)| variable.head.name) {
        let (name, variable) = &plan.static_names[index];
        // DXC adds a flag that says whether the initialiser has run.
        candidates.extend(
            [name.clone(), format!("init.done.{name}")].map(|name| (name, vec![*variable])),
        );
    }
    let is_varying =
        |ty| matches!(module.class(ty), Some(StorageClass::Input | StorageClass::Output));
    let named = module.globals().filter(|global| {
        global.op == Op::Variable && !is_varying(global.ty) || global.is_spec_constant()
    });
    let declaration = |global: &Instruction| {
        let name = module.name(global.id);
        let name = if name.contains(STATIC_SUFFIX) { name.rsplit("::").next()? } else { &name };
        Some((global.id, candidates.get_mut(name)?.pop()?))
    };
    named.filter_map(declaration).collect()
}
