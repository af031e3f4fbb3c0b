//! Finds a file's declarations by their brackets and a few keywords. It never parses code, and
//! leaves whatever it does not understand for the compiler to judge.

use super::levels::Source;
use port_spirv::ir::Direction;
use std::ops::Range;

const TYPE_KEYWORDS: [&str; 4] = ["struct", "class", "enum", "interface"];
/// Words in a function's head or in a parameter that are no part of a type.
const QUALIFIERS: [&str; 10] =
    ["in", "out", "inout", "const", "uniform", "static", "inline", "export", "extern", "precise"];

/// What every declaration has. All numbers and ranges here are token indices.
#[derive(Clone)]
pub(super) struct Head {
    /// The namespaces around it.
    pub scope: Vec<String>,
    pub attributes: Range<usize>,
    pub name: usize,
}

pub(super) struct Function {
    pub head: Head,
    pub parameters: Vec<Parameter>,
    /// The `{` of a definition.
    pub body: Option<usize>,
}

pub(super) struct Parameter {
    pub direction: Direction,
    pub ty: String,
    /// What follows the name of an array.
    pub dimensions: String,
    /// Its `const`, if it has one.
    pub constness: Option<usize>,
}

/// A variable or a `cbuffer`.
pub(super) struct Variable {
    pub head: Head,
    /// Its qualifiers and type.
    pub ty: Range<usize>,
    /// Its dimensions and `register`.
    pub suffix: Range<usize>,
    pub initialiser: Range<usize>,
}

/// A struct, an enum or a typedef.
pub(super) struct NamedType {
    pub head: Head,
    /// The `{` of an enum.
    pub enumerators: Option<usize>,
}

#[derive(Default)]
pub(super) struct Declarations {
    /// All of the file, cut between its declarations.
    pub items: Vec<Range<usize>>,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub types: Vec<NamedType>,
    /// The `static` variables inside functions.
    pub local_statics: Vec<Variable>,
}

impl Head {
    pub fn qualified(&self, source: &Source) -> String {
        self.scope
            .iter()
            .flat_map(|namespace| [namespace, "::"])
            .chain([source.text(self.name)])
            .collect()
    }

    /// The `(` after the attribute `name`, or whatever else follows it.
    pub fn attribute(&self, source: &Source, name: &str) -> Option<usize> {
        let is_named = |&index: &usize| {
            source.text(index).eq_ignore_ascii_case(name)
                && matches!(source.before(index), "[" | "::" | ",")
        };
        self.attributes.clone().find(is_named).map(|index| index + 1)
    }

    /// The qualifiers and the type, which stand between attributes and name.
    pub fn prefix(&self) -> Range<usize> {
        self.attributes.end..self.name
    }
}

impl Function {
    pub fn result(&self, source: &Source) -> String {
        source.join(self.head.prefix().filter(|&index| !source.tokens[index].is_any(&QUALIFIERS)))
    }

    /// Equal for two declarations of one function that spell its types alike.
    pub fn key(&self, source: &Source) -> String {
        let types = self
            .parameters
            .iter()
            .flat_map(|parameter| [",", &parameter.ty, &parameter.dimensions]);
        self.head.qualified(source) + &types.collect::<String>()
    }
}

pub(super) fn scan(source: &Source) -> Declarations {
    let mut found = Declarations::default();
    let (mut scope, mut index) = (Vec::new(), 0);
    while index < source.tokens.len() {
        let end = match source.text(index) {
            "namespace" if source.text(index + 2) == "{" => {
                scope.push(source.text(index + 1).to_owned());
                index + 3
            }
            "}" => {
                scope.pop();
                index + 1
            }
            text if text == ";" || text.starts_with('#') => index + 1,
            _ => found.item(source, &scope, index).max(index + 1),
        };
        let end = (end + usize::from(source.text(end) == ";")).min(source.tokens.len());
        found.items.push(index..end);
        index = end;
    }
    found
}

impl Declarations {
    /// Takes the declaration at `start`, and returns its end.
    fn item(&mut self, source: &Source, scope: &[String], start: usize) -> usize {
        let first = source.level(start).find(|&index| source.text(index) != "[").unwrap_or(start);
        let head = |name| Head { scope: scope.to_vec(), attributes: start..first, name };
        let stop = source.find(first, &["(", "{", ";", "=", ":"]);
        let is_template = source.text(first) == "template";

        if matches!(source.text(first), "cbuffer" | "tbuffer") {
            let body = source.find(first, &["{", ";"]);
            if first + 1 < body {
                let (ty, suffix) = (first..first + 1, first + 2..body);
                self.variables.push(Variable {
                    head: head(first + 1),
                    ty,
                    suffix,
                    initialiser: body..body,
                });
            }
            return source.partner(body) + 1;
        }
        if source.text(stop) == "(" && stop > first + 1 {
            let end = source.find(stop, &["{", ";"]);
            let body = (source.text(end) == "{").then_some(end);
            self.find_local_statics(source, end);
            // A method or a template is never imported or exported.
            if !is_template && source.before(stop - 1) != "::" && source.tokens[stop - 1].is_word()
            {
                let mut parameters: Vec<_> =
                    source.list(stop).into_iter().map(|range| parameter(source, range)).collect();
                parameters.retain(|parameter| parameter.ty != " void");
                self.functions.push(Function { head: head(stop - 1), parameters, body });
            }
            return source.partner(end) + 1;
        }

        let mut declarators = first;
        let body = source.find(first, &["{", ";", "="]);
        let keyword = source
            .level(first)
            .take_while(|&index| index < body)
            .find(|&index| source.tokens[index].is_any(&TYPE_KEYWORDS));
        if let Some(keyword) = keyword.filter(|_| source.text(body) == "{") {
            let enumerators = (source.text(keyword) == "enum").then_some(body);
            if !is_template {
                self.types.push(NamedType { head: head(stop.saturating_sub(1)), enumerators });
            }
            for method in source.level(body + 1).filter(|&index| source.before(index) == ")") {
                self.find_local_statics(source, method);
            }
            declarators = source.partner(body) + 1;
        }
        let end = source.find(declarators, &[";"]);
        let variables = variables(source, &head(first), declarators..end);
        if matches!(source.text(first), "typedef" | "using") {
            self.types.extend(
                variables
                    .into_iter()
                    .map(|alias| NamedType { head: alias.head, enumerators: None }),
            );
        } else if !is_template {
            self.variables.extend(variables);
        }
        end
    }

    fn find_local_statics(&mut self, source: &Source, body: usize) {
        for index in (body..source.partner(body)).filter(|&index| source.text(index) == "static") {
            let first = if source.before(index) == "const" { index - 1 } else { index };
            if source.text(source.find(first, &["(", "{", ";", "="])) != "(" {
                let head = Head { scope: Vec::new(), attributes: first..first, name: first };
                self.local_statics.extend(variables(
                    source,
                    &head,
                    first..source.find(first, &[";"]),
                ));
            }
        }
    }
}

/// The variables in `range`, which ends a declaration that starts with `head`.
fn variables(source: &Source, head: &Head, range: Range<usize>) -> Vec<Variable> {
    let mut found: Vec<Variable> = Vec::new();
    let mut start = range.start;
    while start < range.end {
        let after_name = source.find(start, &["[", ":", "=", ",", ";"]);
        let (equals, end) =
            (source.find(after_name, &["=", ",", ";"]), source.find(after_name, &[",", ";"]));
        if after_name > start.max(head.attributes.end + 1)
            && source.tokens[after_name - 1].is_word()
        {
            let head = Head { name: after_name - 1, ..head.clone() };
            let ty = found.first().map_or(head.prefix(), |first| first.ty.clone());
            found.push(Variable {
                head,
                ty,
                suffix: after_name..equals,
                initialiser: (equals + 1).min(end)..end,
            });
        }
        start = end + 1;
    }
    found
}

fn parameter(source: &Source, range: Range<usize>) -> Parameter {
    let start =
        source.level(range.start).find(|&index| source.text(index) != "[").unwrap_or(range.start);
    let end = source.find(start, &[":", "=", ","]);
    let dimensions = source.find(start, &["[", ":", "=", ","]);
    let mut ty: Vec<usize> =
        (start..dimensions).filter(|&index| !source.tokens[index].is_any(&QUALIFIERS)).collect();
    if let [.., before, last] = ty[..]
        && source.tokens[last].is_word()
        && !matches!(
            source.text(before),
            "::" | "unsigned" | "row_major" | "column_major" | "struct"
        )
    {
        ty.pop();
    }
    let has = |word| source.has(start..dimensions, word);
    let direction = match has("out") {
        is_out if has("inout") || is_out && has("in") => Direction::InOut,
        true => Direction::Out,
        false => Direction::In,
    };
    let constness = (start..dimensions).find(|&index| source.text(index) == "const");
    Parameter {
        direction,
        ty: source.join(ty.into_iter()),
        dimensions: source.join(dimensions..end),
        constness,
    }
}
