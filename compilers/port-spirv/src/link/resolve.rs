//! Binds each import that an entry point reaches to its export, and has the entry point run the
//! initialisers of the libraries that it uses.

use super::merge::Merged;
use crate::ir::{Function, FunctionId, IdMap, Instruction, Module, TypeId, View};
use port_model::{Diagnostic, Kind};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LinkageType, Op};

/// An imported or exported function.
struct Symbol {
    id: FunctionId,
    /// Its name without any parameter list.
    name: String,
    /// Its function type.
    ty: TypeId,
    signature: String,
}

pub(crate) fn resolve(merged: Merged) -> Result<Module, Vec<Diagnostic>> {
    let Merged { mut module, origins } = merged;
    let mut resolver = Resolver::new(&module, &origins);
    resolver.check_entry_names();
    let initialisers: Vec<_> =
        module.entry_points.iter().map(|entry| resolver.walk(entry.function)).collect();
    let Resolver { targets, errors, indices, .. } = resolver;
    if !errors.is_empty() {
        return Err(errors);
    }
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        for call in &mut block.code {
            if let Op::FunctionCall = call.op
                && let View::Call { callee, .. } = call.view()
                && let Some(&Some(export)) = targets.get(&callee)
            {
                call.retarget(export.0);
            }
        }
    }
    let index = |id: FunctionId| *indices.get(id.0).expect("reading checks that it is a function");
    for (entry, initialisers) in initialisers.into_iter().enumerate() {
        let mut calls: Vec<Instruction> = Vec::new();
        for initialiser in initialisers {
            let void = module.functions[index(initialiser)].result;
            module.emit(&mut calls, Op::FunctionCall, void, &[initialiser.0]);
        }
        module.functions[index(module.entry_points[entry].function)].prepend(calls);
    }
    Ok(module)
}

struct Resolver<'a> {
    module: &'a Module,
    origins: &'a [usize],
    indices: IdMap<usize>,
    exports: FxHashMap<String, Vec<Symbol>>,
    /// The initialiser of each module that has one.
    initialisers: FxHashMap<usize, FunctionId>,
    /// The export for each import met so far; none after an error.
    targets: FxHashMap<FunctionId, Option<FunctionId>>,
    errors: Vec<Diagnostic>,
}

impl<'a> Resolver<'a> {
    fn new(module: &'a Module, origins: &'a [usize]) -> Self {
        let mut resolver = Self {
            module,
            origins,
            indices: module.function_indices(),
            exports: FxHashMap::default(),
            initialisers: FxHashMap::default(),
            targets: FxHashMap::default(),
            errors: Vec::new(),
        };
        for (function, &origin) in module.functions.iter().zip(origins) {
            if function.is_declaration() {
                continue;
            }
            if module.notes(function.id).is_initialiser {
                resolver.initialisers.insert(origin, function.id);
            }
            if module.notes(function.id).linkage.is_some() {
                resolver.add_export(resolver.symbol(function.id));
            }
        }
        resolver
    }

    fn symbol(&self, id: FunctionId) -> Symbol {
        let (notes, function) = (self.module.notes(id), self.function(id).1);
        let mut name = notes.linkage.as_ref().map_or(&notes.name, |(name, _)| name).clone();
        name.truncate(name.find('(').unwrap_or(name.len()));
        let signature = self.module.signature(&name, function.parameters.iter().map(|it| it.ty));
        Symbol { id, signature, name, ty: function.ty }
    }

    /// A function, after the index of the module that it came from.
    fn function(&self, id: FunctionId) -> (usize, &'a Function) {
        let index = *self.indices.get(id.0).expect("reading checks that it is a function");
        (self.origins[index], &self.module.functions[index])
    }

    fn file(&self, id: FunctionId) -> String {
        self.module.place(id).map(|place| place.file).unwrap_or_default()
    }

    fn add_export(&mut self, export: Symbol) {
        let module = self.module;
        let may_repeat = |id: FunctionId| {
            matches!(module.notes(id).linkage, Some((_, LinkageType::LinkOnceODR)))
        };
        let overloads = self.exports.entry(export.name.clone()).or_default();
        match overloads.iter().find(|known| known.signature == export.signature) {
            None => overloads.push(export),
            Some(known) if may_repeat(known.id) && may_repeat(export.id) => {}
            Some(&Symbol { id, .. }) => {
                self.report_twice(&format!("`{}`", export.name), id, export.id)
            }
        }
    }

    fn check_entry_names(&mut self) {
        let mut seen = FxHashMap::default();
        for entry in &self.module.entry_points {
            if let Some(first) = seen.insert(&entry.name, entry.function) {
                self.report_twice(
                    &format!("the entry point `{}`", entry.name),
                    first,
                    entry.function,
                );
            }
        }
    }

    fn report_twice(&mut self, what: &str, first: FunctionId, second: FunctionId) {
        let message = format!(
            "{what} is defined twice, in `{}` and `{}`",
            self.file(first),
            self.file(second)
        );
        let error = Diagnostic::of(Kind::Link, message)
            .at(self.module.place(second), "defined here")
            .at(self.module.place(first), "and here");
        self.errors.push(error);
    }

    /// Visits all that `entry` reaches. Returns the initialisers that it needs, each after those
    /// of the libraries that it calls.
    fn walk(&mut self, entry: FunctionId) -> Vec<FunctionId> {
        let (mut done, mut reached) = (FxHashSet::default(), Vec::new());
        self.visit(entry, &mut done, &mut reached);
        let mut order = Vec::new();
        let mut started = FxHashSet::default();
        let mut pending: Vec<(FunctionId, bool)> =
            reached.into_iter().rev().map(|id| (id, false)).collect();
        while let Some((initialiser, is_ready)) = pending.pop() {
            if is_ready {
                order.push(initialiser);
            } else if started.insert(initialiser) {
                pending.push((initialiser, true));
                let mut needed = Vec::new();
                self.visit(initialiser, &mut FxHashSet::default(), &mut needed);
                pending.extend(needed.into_iter().map(|id| (id, false)));
            }
        }
        order
    }

    /// A depth-first search without recursion, as a chain of calls may be thousands long.
    fn visit(
        &mut self,
        root: FunctionId,
        done: &mut FxHashSet<FunctionId>,
        initialisers: &mut Vec<FunctionId>,
    ) {
        let mut path = vec![(root, self.function(root).1.callees().into_iter())];
        let mut on_path = FxHashSet::from_iter([root]);
        while let Some((caller, callees)) = path.last_mut() {
            let Some(callee) = callees.next() else {
                on_path.remove(caller);
                done.insert(*caller);
                path.pop();
                continue;
            };
            let is_import = self.function(callee).1.is_declaration();
            let Some(callee) = (if is_import { self.target(callee) } else { Some(callee) }) else {
                continue;
            };
            let (origin, function) = self.function(callee);
            if is_import {
                initialisers.extend(self.initialisers.get(&origin));
            }
            if on_path.contains(&callee) {
                let cycle = path.iter().map(|(id, _)| *id).skip_while(|&id| id != callee);
                return self.report_recursion(&cycle.collect::<Vec<_>>());
            }
            if !done.contains(&callee) {
                on_path.insert(callee);
                path.push((callee, function.callees().into_iter()));
            }
        }
    }

    fn report_recursion(&mut self, cycle: &[FunctionId]) {
        let names: Vec<_> = cycle.iter().map(|&id| format!("`{}`", self.symbol(id).name)).collect();
        let message = format!(
            "recursion, which a shader cannot have: {} calls {}",
            names.join(" calls "),
            names[0]
        );
        let label = |error: Diagnostic, (&id, name)| {
            error.at(self.module.place(id), format!("{name} is defined here"))
        };
        let error = cycle.iter().zip(&names).fold(Diagnostic::of(Kind::Link, message), label);
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }

    fn target(&mut self, import: FunctionId) -> Option<FunctionId> {
        if let Some(&known) = self.targets.get(&import) {
            return known;
        }
        let found = self.find_export(&self.symbol(import));
        self.targets.insert(import, found.as_ref().ok().copied());
        found.map_err(|error| self.errors.push(error)).ok()
    }

    fn find_export(&self, import: &Symbol) -> Result<FunctionId, Diagnostic> {
        let (module, name) = (self.module, &import.name);
        let overloads = self.exports.get(name).map_or(&[][..], Vec::as_slice);
        let declared = || format!("`{}` is declared here", import.signature);
        let Some(export) = overloads.iter().find(|export| export.signature == import.signature)
        else {
            let message = match overloads {
                [] => format!("`{name}` is undefined: no file exports `{}`", import.signature),
                [only] => format!(
                    "`{name}` is declared as `{}` and defined as `{}`",
                    import.signature, only.signature
                ),
                _ => format!("`{name}` is undefined: no overload is `{}`", import.signature),
            };
            let mut error =
                Diagnostic::of(Kind::Link, message).at(module.place(import.id), declared());
            for export in overloads {
                error = error
                    .at(module.place(export.id), format!("`{}` is defined here", export.signature));
            }
            return Err(error.help(
                "add the file that defines it to the kernel, and mark the definition `export`",
            ));
        };
        match self.mismatch(import, export) {
            None => Ok(export.id),
            Some(message) => Err(Diagnostic::of(Kind::Link, message)
                .at(module.place(import.id), declared())
                .at(module.place(export.id), "and defined here")
                .help("declare it once, in a header that both files include")),
        }
    }

    /// How two functions whose parameters are spelt alike still differ.
    fn mismatch(&self, import: &Symbol, export: &Symbol) -> Option<String> {
        let (module, name) = (self.module, &import.name);
        let directions = |symbol: &Symbol| module.notes(symbol.id).directions.as_ref();
        if let Some((declared, defined)) = directions(import).zip(directions(export))
            && let Some((declared, defined)) = declared.iter().zip(defined).find(|(a, b)| a != b)
        {
            let (declared, defined) = (declared.keyword(), defined.keyword());
            return Some(format!(
                "`{name}` is declared with an `{declared}` parameter and defined with `{defined}`"
            ));
        }
        if import.ty == export.ty {
            return None;
        }
        let types = |symbol: &Symbol| {
            module.ty(symbol.ty).parts().into_iter().map(|ty| module.value_type(ty))
        };
        let [declared, defined] =
            [import, export].map(|symbol| module.spell(self.function(symbol.id).1.result));
        Some(match types(import).zip(types(export)).find(|(a, b)| a != b) {
            _ if declared != defined => {
                format!("`{name}` is declared to return {declared} and defined to return {defined}")
            }
            Some((a, b)) => format!(
                "`{name}` is declared and defined with different types: {}",
                module.difference(a, b)
            ),
            None => format!(
                "`{name}` is declared and defined by compilers that pass its parameters differently"
            ),
        })
    }
}
