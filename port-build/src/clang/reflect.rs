//! The types and constants of one C file, and their union over a kernel's files.

use super::probe::{self, Question};
use super::unit::Unit;
use crate::build::Build;
use crate::error::{Outcome, unless};
use crate::tree;
use port_ir::c::constants;
use port_ir::c::signature::Signature;
use port_ir::c::types::{Types, Use};
use port_ir::unit::{Module, Node};
use port_model::{Body, Constant, Definition, Diagnostic, Interface, Kind, Type, TypeId};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub(crate) use super::unit::FLAGS;

/// Gathers what one file shares with Rust.
pub(crate) struct Reflector<'a> {
    module: &'a Module<'a>,
    pub(crate) types: Types<'a>,
}

/// What one file shares with Rust. Its type ids count within the file.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Reflection {
    definitions: Vec<Definition>,
    pub(crate) constants: Vec<Constant>,
    /// The names of those that are macros.
    pub(crate) macros: BTreeSet<String>,
    /// The names from `export_type` that this file has.
    exported: Vec<String>,
    /// C expressions, and the values that the layouts rest on.
    pub(crate) facts: Vec<(String, u64)>,
    /// The types of the variables that were asked for.
    pub(crate) signatures: Vec<(String, Signature)>,
}

impl<'a> Reflector<'a> {
    pub(crate) fn new(module: &'a Module<'a>) -> Self {
        Self { module, types: Types::new(module) }
    }

    /// Completes the types read so far, and asks for the types of `variables`.
    pub(crate) fn finish(mut self, unit: &Unit<'_>, variables: &[String]) -> Outcome<Reflection> {
        let kernel = unit.build.kernel;
        let mut reflection =
            Reflection { exported: self.export(&kernel.exported_types)?, ..Reflection::default() };
        for node in self.declared("enums").filter(|node| node.is_users()) {
            if self.types.is_named(node) {
                self.types.read(node, &Use::of("0", ""))?;
            } else {
                reflection.constants.extend(constants::enumerators(node));
            }
        }

        // Debug information has neither alignments nor the values of macros.
        let macros = constants::macros(self.module, &kernel.defines);
        let Types { mut definitions, spellings, mut facts, .. } = self.types;
        // Facts are stated at the file's end, where a later macro may have taken a member's name.
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        facts
            .retain(|(fact, _)| !fact.split(|c| !is_word(c)).any(|word| macros.contains_key(word)));
        let alignments = spellings.iter().map(|it| Question::Value(format!("__alignof__({it})")));
        let questions: Vec<Question> = alignments
            .chain(macros.keys().cloned().map(Question::Value))
            .chain(variables.iter().cloned().map(Question::Type))
            .collect();
        let ir = probe::ask(unit, &questions)?;
        let answers = Module::parse(&ir, &unit.build.tree);
        let index = |name: &str| name.strip_prefix(probe::PREFIX)?.parse::<usize>().ok();

        let mut values = HashMap::new();
        for symbol in answers.symbols() {
            let (Some(value), Some(node)) = (constants::value(&symbol), symbol.debug()) else {
                continue;
            };
            if let Some(index) = index(symbol.spelling) {
                values.insert(index, value);
            } else if node.is_users() && is_at_file_scope(node) {
                let (name, location) = (symbol.name(), node.location());
                reflection.constants.push(Constant { name, value, location });
            }
        }
        for (index, definition) in definitions.iter_mut().enumerate() {
            let Body::Record(record) = &mut definition.body else { continue };
            let align = values.get(&index).ok_or_else(|| {
                let message = format!("clang cannot tell the alignment of `{}`", definition.name);
                Diagnostic::of(Kind::Unshareable, message)
                    .at(definition.location.clone(), "")
                    .help("declare it at file scope, and define no macro of its name")
            })?;
            // A typedef may ask for more alignment than its size allows an array to keep.
            record.align = align.bits.min(1 << record.size.trailing_zeros().min(29));
        }
        reflection.macros.extend(macros.keys().cloned());
        let first_variable = definitions.len() + macros.len();
        for ((name, location), index) in macros.into_iter().zip(definitions.len()..) {
            let value = values.get(&index).copied();
            reflection.constants.extend(value.map(|value| Constant { name, value, location }));
        }
        if !variables.is_empty() {
            for typedef in answers.nodes("DIDerivedType") {
                let asked = index(&typedef.name().unwrap_or_default());
                if let Some(name) =
                    asked.and_then(|it| variables.get(it.checked_sub(first_variable)?))
                {
                    reflection.signatures.push((name.clone(), Signature::of(typedef.base())));
                }
            }
        }
        Ok(Reflection { definitions, facts, ..reflection })
    }

    /// The types at file scope in one of the compile unit's lists.
    fn declared(&self, list: &'a str) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let units = self.module.nodes("DICompileUnit");
        units.flat_map(move |unit| unit.children(list)).filter(|node| is_at_file_scope(*node))
    }

    fn export(&mut self, names: &[String]) -> Result<Vec<String>, Diagnostic> {
        let mut found = Vec::new();
        if names.is_empty() {
            return Ok(found);
        }
        let wanted: HashMap<&str, &String> =
            names.iter().map(|name| (name.rsplit(' ').next().unwrap_or(name), name)).collect();
        for node in self.declared("retainedTypes").chain(self.declared("enums")) {
            let Some(&name) = node.name().and_then(|name| wanted.get(name.as_str())) else {
                continue;
            };
            match (node.bare(), node.base()) {
                (Some(bare), _) if bare.has_flag("DIFlagFwdDecl") => continue,
                (_, Some(base)) if node.tag() == "typedef" => self.types.typedef(node, base, true),
                _ => self.types.read(node, &Use::of("0", name)),
            }?;
            found.push(name.clone());
        }
        Ok(found)
    }
}

/// Whether a type or a variable is declared outside any function.
pub(crate) fn is_at_file_scope(node: Node<'_>) -> bool {
    let scopes = std::iter::successors(node.child("scope"), |scope| scope.child("scope"));
    !scopes.take(port_ir::limits::TYPE_DEPTH).any(|scope| scope.is("DISubprogram"))
}

/// Translates one file's type ids to the kernel's.
pub(crate) struct Renumbering(Vec<TypeId>);

impl Renumbering {
    pub(crate) fn apply(&self, ty: &mut Type) {
        match ty {
            Type::Defined(id) => *id = self.0[id.0],
            Type::Array(element, _) | Type::OpenArray(element) => self.apply(&mut element.ty),
            _ => {}
        }
    }
}

/// Joins the files' types and constants, each once.
pub(crate) fn merge<'a>(
    build: &Build<'_>,
    files: impl Iterator<Item = &'a Reflection> + Clone,
) -> Outcome<(Interface, Vec<Renumbering>)> {
    let mut interface = Interface::default();
    let mut renumberings = Vec::new();
    let mut constants: BTreeMap<&str, Vec<(&String, &Constant)>> = BTreeMap::new();
    for (source, file) in build.sources.iter().zip(files.clone()) {
        let mut ids = Renumbering(Vec::new());
        for mut definition in file.definitions.iter().cloned() {
            match &mut definition.body {
                Body::Record(record) => record.fields.iter_mut().for_each(|f| ids.apply(&mut f.ty)),
                Body::Alias(target) => ids.apply(target),
                _ => {}
            }
            ids.0.push(interface.define(definition));
        }
        renumberings.push(ids);
        for constant in &file.constants {
            let namesakes = constants.entry(&constant.name).or_default();
            if namesakes.iter().all(|(_, known)| known.value != constant.value) {
                namesakes.push((source, constant));
            }
        }
    }
    for (name, namesakes) in constants {
        for (source, constant) in &namesakes {
            let name = match namesakes.len() {
                1 => name.to_owned(),
                _ => format!("{name}_{}", tree::stem(source)),
            };
            interface.constants.push(Constant { name, ..(*constant).clone() });
        }
    }
    let exported: HashSet<&String> = files.flat_map(|it| &it.exported).collect();
    let missing = build.kernel.exported_types.iter().filter(|name| !exported.contains(name));
    let errors = missing.map(|name| {
        Diagnostic::of(
            Kind::Setting,
            format!("`export_type` names `{name}`, which no file of the kernel defines"),
        )
    });
    unless(errors.collect(), (interface, renumberings))
}
