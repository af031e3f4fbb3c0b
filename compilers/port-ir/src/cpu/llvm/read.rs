//! Reading a module. Only what its roots lead to is parsed: most of the library goes unused.

use super::cursor::Cursor;
use super::instruction::is_pointer_copy;
use super::metadata::without_address_space;
use crate::ir::{Block, Function, Linkage, Module, Parameter, Type, Types, Value, Variable};
use crate::syntax;
use std::collections::{BTreeMap, HashMap, HashSet};

pub(in crate::cpu) struct Reading {
    pub module: Module,
    /// The symbols that are left out, each with the line that was not understood.
    pub unreadable: BTreeMap<String, String>,
    pub has_typed_pointers: bool,
}

/// The lines of each symbol, and its position in the text.
type Symbols<'a> = HashMap<String, (usize, &'a [&'a str])>;

pub(in crate::cpu) fn read(text: &str, is_root: impl Fn(&str) -> bool) -> Reading {
    // Each reading of a module names its numbered symbols afresh.
    let mut prefixes = (0..).map(|round| format!("unnamed{round}."));
    let numbered = prefixes.find(|prefix| !text.contains(prefix)).unwrap_or_default();
    let lines: Vec<&str> = text.lines().collect();
    let mut reader = Reader { cursor: Cursor::new(&numbered), groups: HashMap::new() };
    let mut module = Module::default();
    let mut symbols = reader.outline(&lines, &mut module);

    let (mut functions, mut variables) = (BTreeMap::new(), BTreeMap::new());
    let mut unreadable = BTreeMap::new();
    let mut pending: Vec<String> = symbols.keys().filter(|name| is_root(name)).cloned().collect();
    while let Some(name) = pending.pop() {
        let Some((position, lines)) = symbols.remove(&name) else { continue };
        let named = if lines[0].starts_with('@') {
            let variable = reader.variable(lines[0], &module.types).ok_or(lines[0]);
            variable.map(|variable| variables.entry(position).or_insert(variable).symbols())
        } else {
            let function = reader.function(lines, &module.types);
            function.map(|function| functions.entry(position).or_insert(function).symbols())
        };
        match named {
            Ok(named) => pending.extend(named.into_iter().map(str::to_owned)),
            Err(line) => _ = unreadable.insert(name, line.trim().to_owned()),
        }
    }
    module.functions = functions.into_values().collect();
    module.variables = variables.into_values().collect();
    Reading { module, unreadable, has_typed_pointers: reader.cursor.saw_typed_pointer }
}

/// The functions that `text` declares.
pub(in crate::cpu) fn declarations(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| line.starts_with("declare "));
    lines.filter_map(|line| Some(&syntax::names(line, '@').next()?.1[1..]))
}

struct Reader<'a> {
    cursor: Cursor<'a>,
    /// The words of each group of attributes, by its reference.
    groups: HashMap<&'a str, &'a str>,
}

impl<'a> Reader<'a> {
    /// Reads all but the symbols into `module`, and finds those.
    fn outline(&mut self, lines: &'a [&'a str], module: &mut Module) -> Symbols<'a> {
        let (mut symbols, mut next) = (Symbols::new(), 0);
        while let Some(&line) = lines.get(next) {
            let (position, cursor) = (next, self.cursor.start(line));
            next += 1;
            if line.starts_with('!') {
                module.metadata.push(without_address_space(line));
            } else if cursor.eat("%") {
                let name = cursor.name();
                let body = (cursor.eat("=") && cursor.eat_word("type")).then(|| cursor.ty());
                module.types.bodies.extend(body.flatten().map(|body| (name, body)));
            } else if cursor.eat_word("target") {
                module.target.push(line.to_owned());
            } else if cursor.eat_word("attributes") {
                let group = cursor.rest.split_once(" = ");
                self.groups.extend(group.and_then(|(id, it)| Some((id, syntax::bracketed(it)?.0))));
            } else if line.starts_with('@') || matches!(cursor.peek(), "define" | "declare") {
                let is_declared = cursor.peek() == "declare";
                if cursor.peek() == "define" {
                    next += lines[next..].iter().take_while(|line| **line != "}").count();
                }
                let Some((at, _)) = syntax::names(line, '@').next() else { continue };
                let name = cursor.start(&line[at + 1..]).name();
                // The writer declares the intrinsics that are called.
                if !(is_declared && name.starts_with("llvm.")) {
                    symbols.insert(name, (position, &lines[position..next]));
                }
            }
        }
        symbols
    }

    fn variable(&mut self, line: &'a str, types: &Types) -> Option<Variable> {
        let cursor = self.cursor.start(&line[1..]);
        let mut variable = Variable { name: cursor.name(), ..Variable::default() };
        cursor.expect("=")?;
        let mut words = Vec::new();
        while !matches!(cursor.peek(), "addrspace" | "global" | "constant") {
            words.push(Some(cursor.word()).filter(|word| !word.is_empty())?);
        }
        (variable.linkage, variable.space) = (linkage(&words), cursor.address_space()?);
        cursor.eat_word("externally_initialized");
        (variable.is_constant, variable.ty) = (cursor.word() == "constant", cursor.ty()?);
        if !words.contains(&"external") && !words.contains(&"extern_weak") {
            variable.initializer = Some(cursor.value(variable.ty.clone(), types)?);
        }
        while cursor.eat(",") {
            if cursor.eat_word("align") {
                variable.align = Some(cursor.alignment()?);
            } else if let Some(node) = cursor.item()?.strip_prefix("!dbg ") {
                variable.debug = Some(node.to_owned());
            }
        }
        Some(variable)
    }

    /// Fails with the line that is not understood.
    fn function(&mut self, lines: &[&'a str], types: &Types) -> Result<Function, &'a str> {
        let mut function = self.header(lines[0]).ok_or(lines[0])?;
        let mut body = lines[1..].iter().copied().filter(|line| !line.is_empty());
        while let Some(line) = body.next() {
            if !line.starts_with(' ') {
                function.blocks.push(Block::new(self.cursor.start(line).local(), Vec::new()));
                continue;
            }
            if function.blocks.is_empty() {
                // An entry block without a label takes the number after the unnamed parameters.
                let names = syntax::names(lines[0], '%');
                let unnamed = names.filter(|(_, name)| name[1..].parse::<u32>().is_ok()).count();
                let number = unnamed.to_string();
                let label = self.cursor.nested(&number).local();
                function.blocks.push(Block::new(label, Vec::new()));
            }
            let instruction = if self.cursor.start(line).peek() == "switch" {
                // Its cases take a line each.
                let mut whole = line.to_owned();
                while syntax::bracketed(cases(&whole)).is_none() {
                    whole += body.next().ok_or(line)?;
                }
                self.cursor.nested(&whole).instruction(types)
            } else {
                self.cursor.instruction(types)
            };
            let instruction = instruction.ok_or(line)?;
            function.blocks.last_mut().ok_or(line)?.instructions.push(instruction);
        }
        drop_pointer_copies(&mut function);
        let is_declared = lines[0].starts_with("declare");
        if is_declared || is_whole(&function) { Ok(function) } else { Err(lines[0]) }
    }

    fn header(&mut self, line: &'a str) -> Option<Function> {
        let cursor = self.cursor.start(line.trim_end_matches('{'));
        let is_declared = cursor.word() == "declare";
        while is_declared && cursor.eat("!") {
            cursor.word();
        }
        let linkage = linkage(&cursor.words_before_type()?);
        let mut function = Function { linkage, result: cursor.ty()?, ..Function::default() };
        cursor.expect("@")?;
        function.name = cursor.name();
        cursor.expect("(")?;
        cursor.list(")", |cursor| {
            if cursor.eat("...") {
                function.is_variadic = true;
                return Some(());
            }
            let (ty, passing) = (cursor.ty()?, cursor.passing(|_| false)?);
            let name = if cursor.eat("%") { cursor.local() } else { String::new() };
            function.parameters.push(Parameter { name, ty, passing });
            Some(())
        })?;
        let mut words = syntax::words(cursor.rest);
        while let Some(word) = words.next() {
            match word {
                "unnamed_addr" | "local_unnamed_addr" => {}
                "!dbg" => function.debug = words.next().map(str::to_owned),
                "!intel_reqd_sub_group_size" => function.sizes_sub_groups = words.next().is_some(),
                _ if word.starts_with('!') || matches!(word, "section" | "align") => {
                    words.next();
                }
                _ => {
                    let group = syntax::words(self.groups.get(word).unwrap_or(&word));
                    function.attributes.extend(group.map(str::to_owned));
                }
            }
        }
        Some(function)
    }
}

/// A `switch` from the bracket that opens its cases.
fn cases(switch: &str) -> &str {
    switch.rfind(" [").map_or("", |at| &switch[at + 1..])
}

fn linkage(words: &[&str]) -> Linkage {
    let named = [
        ("private", Linkage::Private),
        ("internal", Linkage::Internal),
        ("hidden", Linkage::Hidden),
    ];
    named.into_iter().find(|(word, _)| words.contains(word)).map_or(Linkage::Public, |row| row.1)
}

/// Has what used a cast between typed pointers use the pointer itself.
fn drop_pointer_copies(function: &mut Function) {
    let mut originals = HashMap::new();
    for block in &mut function.blocks {
        let copies = block.instructions.extract_if(.., |instruction| is_pointer_copy(instruction));
        originals.extend(copies.filter_map(|mut it| Some((it.result?, it.operands.pop()?.value))));
    }
    if originals.is_empty() {
        return;
    }
    let before = |value: &&Value| match value {
        Value::Local(name) => originals.get(name),
        _ => None,
    };
    for instruction in function.instructions_mut() {
        instruction.replace_uses(|name| {
            std::iter::successors(originals.get(name), before).take(originals.len()).last().cloned()
        });
    }
}

/// Whether each block has a label of its own and a terminator, and no other label is named.
fn is_whole(function: &Function) -> bool {
    let labels: HashSet<&String> = function.blocks.iter().map(|block| &block.label).collect();
    let is_ended = |block: &Block| {
        let end = block.instructions.iter().position(|it| it.is_terminator());
        end.is_some_and(|end| end + 1 == block.instructions.len())
    };
    function.is_defined()
        && labels.len() == function.blocks.len()
        && function.blocks.iter().all(is_ended)
        && function.instructions().all(|it| it.result.is_some() == (it.ty != Type::Void))
        && function.instructions().flat_map(|it| &it.labels).all(|label| labels.contains(label))
}
