//! What each run of a compiler is given.
//!
//! DXC numbers the inputs of several entry points as if they were one's.
//! So a file is compiled once for each entry point, and once more for its exports.

use super::draft::{Draft, OWN_CODE};
use super::excerpt::Excerpts;
use super::levels::Source;
use super::scan::{Declarations, Function, Variable};
use crate::Options;
use port_model::Stage;
use port_spirv::ir::TYPE_CARRIER_PREFIX;
use std::collections::{BTreeSet, HashMap, HashSet};

/// The entry point of the run for exports. DXC fills it with the `static` initialisers.
pub(super) const INITIALISER: &str = "__port_initialise";
/// The start of a local variable's name that marks its function, whose index follows.
pub(super) const IMPORT_MARK: &str = "__port_import_";
pub(super) const EXPORT_MARK: &str = "__port_export_";
/// The file in which the stub of each function seems to be, on the line of its index plus one.
pub(super) const STUB_FILE: &str = "port-stubs";
/// What a renamed `static` local has after its name.
pub(super) const STATIC_SUFFIX: &str = "__static";

/// One run of a compiler.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// The function of this index, as a shader of this stage.
    Entry(usize, Stage),
    Exports,
}

pub(super) struct Plan<'a> {
    pub source: &'a Source,
    pub declarations: &'a Declarations,
    pub targets: Vec<Target>,
    pub exports: Vec<usize>,
    /// The prototypes that are used, and not known to be defined in this file.
    pub imports: BTreeSet<usize>,
    /// A name for each `static` local that no other has, and that is the same in every file.
    pub static_names: Vec<(String, &'a Variable)>,
    exported_types: &'a [String],
    carriers: String,
    excerpts: Excerpts<'a>,
}

impl<'a> Plan<'a> {
    pub fn new(options: &'a Options, source: &'a Source, declarations: &'a Declarations) -> Self {
        let functions = &declarations.functions;
        let keys: Vec<String> = functions.iter().map(|function| function.key(source)).collect();
        let indices = |wanted: fn(&Source, &Function) -> bool| {
            (0..functions.len()).filter(move |&index| wanted(source, &functions[index]))
        };
        let definitions = || indices(|_, function| function.body.is_some());
        let exported = indices(|source, function| source.has(function.head.prefix(), "export"));
        let exported: HashSet<&String> = exported.map(|index| &keys[index]).collect();
        let exports: Vec<usize> =
            definitions().filter(|&index| exported.contains(&keys[index])).collect();

        let declared: HashSet<usize> =
            functions.iter().map(|function| function.head.name).collect();
        let uses = (0..source.tokens.len()).filter(|index| !declared.contains(index));
        let used: HashSet<&str> = uses.map(|index| source.text(index)).collect();
        let mut known: HashSet<&String> = definitions().map(|index| &keys[index]).collect();
        let imports = indices(|source, function| {
            function.body.is_none() && !source.has(function.head.prefix(), "static")
        })
        .filter(|&index| {
            used.contains(source.text(functions[index].head.name)) && known.insert(&keys[index])
        });

        let mut carriers = String::new();
        let structs = declarations.types.iter().filter(|ty| ty.enumerators.is_none());
        for name in options.exported_types.iter().collect::<BTreeSet<_>>() {
            if let Some(ty) = structs.clone().find(|ty| source.text(ty.head.name) == name) {
                carriers += &format!(
                    "StructuredBuffer<{}> {TYPE_CARRIER_PREFIX}{name};\n",
                    ty.head.qualified(source)
                );
            }
        }
        let entry =
            |index| Some(Target::Entry(index, stage_of(options, source, &functions[index])?));
        let mut targets: Vec<Target> = definitions().filter_map(entry).collect();
        if targets.is_empty() || !exports.is_empty() || !carriers.is_empty() {
            targets.push(Target::Exports);
        }
        let static_names = static_names(source, declarations);
        Self {
            source,
            declarations,
            targets,
            exports,
            imports: imports.collect(),
            static_names,
            exported_types: &options.exported_types,
            carriers,
            excerpts: Excerpts::new(source, declarations),
        }
    }

    /// The name and stage of the function that a run starts in.
    pub fn entry(&self, target: Target) -> (String, Stage) {
        match target {
            Target::Entry(index, stage) => {
                (self.declarations.functions[index].head.qualified(self.source), stage)
            }
            Target::Exports => (INITIALISER.to_owned(), Stage::Compute),
        }
    }

    /// Makes the edits that all runs share.
    pub fn prepare(&self, draft: &mut Draft) {
        let source = self.source;
        for function in &self.declarations.functions {
            // Stock DXC loses some exports and aborts on others.
            draft.remove(
                function
                    .head
                    .prefix()
                    .filter(|&index| matches!(source.text(index), "export" | "extern")),
            );
            // A prototype need not repeat a parameter's `const`.
            draft.remove(function.parameters.iter().filter_map(|parameter| parameter.constness));
            remove_attribute(draft, function, "shader");
        }
        for (name, variable) in &self.static_names {
            let declared = variable.head.name;
            for index in declared..source.find(declared, &[]) {
                if source.text(index) == source.text(declared)
                    && !matches!(source.before(index), "." | "::")
                {
                    draft.replace(index, name);
                }
            }
        }
    }

    /// The part of `draft` that `target` needs.
    pub fn excerpt<'d>(&self, draft: &Draft<'d>, target: Target) -> Draft<'d> {
        let name = |&index: &usize| self.source.text(self.declarations.functions[index].head.name);
        draft.excerpt(match target {
            Target::Entry(index, _) => self.excerpts.around([name(&index)].into_iter()),
            Target::Exports => {
                let types = self.exported_types.iter().map(String::as_str);
                self.excerpts.around(self.exports.iter().map(name).chain(types))
            }
        })
    }

    /// The text of one run. `run` adds the entry point of [`Target::Exports`].
    pub fn text(&self, mut draft: Draft, target: Target) -> String {
        let (source, functions) = (self.source, &self.declarations.functions);
        let held = draft.held(functions, |function| function.head.name);
        for &index in &held {
            if !matches!(target, Target::Entry(entry, _) if entry == index) {
                remove_attribute(&mut draft, &functions[index], "numthreads");
            }
        }
        if let Target::Exports = target {
            for (index, body) in
                self.exports.iter().filter_map(|&index| Some((index, functions[index].body?)))
            {
                draft.before(body + 1, &format!("int {EXPORT_MARK}{index} = 0;"));
            }
        }
        let mut text = draft.text();
        for index in held.into_iter().filter(|index| self.imports.contains(index)) {
            let function = &functions[index];
            let parameters = function.parameters.iter().enumerate().map(|(position, parameter)| {
                format!(
                    "{}{} __port_{index}_{position}{}",
                    parameter.direction.keyword(),
                    parameter.ty,
                    parameter.dimensions
                )
            });
            let (parameters, result) =
                (parameters.collect::<Vec<_>>().join(", "), function.result(source));
            let (name, ending) = (source.text(function.head.name), empty_ending(&result));
            let stub = format!(
                "{result} {name}({parameters}) {{ int {IMPORT_MARK}{index} = 0; {ending} }}"
            );
            text += &format!(
                "#line {} \"{STUB_FILE}\"\n{}\n",
                index + 1,
                within(&function.head.scope, &stub)
            );
        }
        text += OWN_CODE;
        if let Target::Exports = target {
            text += &self.carriers;
        }
        text
    }
}

/// Statements that let a function of type `result` end.
fn empty_ending(result: &str) -> String {
    if result == " void" {
        String::new()
    } else {
        format!("{result} __port_result; return __port_result;")
    }
}

/// `code` inside the namespaces `scope`.
pub(super) fn within(scope: &[String], code: &str) -> String {
    scope
        .iter()
        .rfold(code.to_owned(), |code, namespace| format!("namespace {namespace} {{ {code} }}"))
}

fn stage_of(options: &Options, source: &Source, function: &Function) -> Option<Stage> {
    let (head, name) = (&function.head, function.head.qualified(source));
    if let Some(&(_, stage)) = options.entries.iter().find(|(entry, _)| *entry == name) {
        return Some(stage);
    }
    match head.attribute(source, "shader").map(|open| source.text(open + 1)) {
        Some("\"vertex\"") => Some(Stage::Vertex),
        Some("\"pixel\"") => Some(Stage::Fragment),
        // A helper that has the attribute by mistake is no entry point.
        _ if function.result(source) != " void" => None,
        _ => head.attribute(source, "numthreads").map(|_| Stage::Compute),
    }
}

fn remove_attribute(draft: &mut Draft, function: &Function, name: &str) {
    let source = draft.source;
    if let Some(open) = function.head.attribute(source, name)
        && source.partner(open - 2) == source.partner(open) + 1
    {
        draft.remove(open - 2..=source.partner(open - 2));
    }
}

fn static_names<'a>(
    source: &Source,
    declarations: &'a Declarations,
) -> Vec<(String, &'a Variable)> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    let name = |variable: &'a Variable| {
        let token = &source.tokens[variable.head.name];
        let stem = format!("{}{STATIC_SUFFIX}{}", token.text, token.place.line);
        let count = counts.entry(stem.clone()).or_default();
        *count += 1;
        (format!("{stem}_{count}"), variable)
    };
    declarations.local_statics.iter().map(name).collect()
}
