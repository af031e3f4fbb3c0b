//! What one source file holds.

use super::edit::{self, Edit};
use super::vmlinux::{self, Excerpt};
use super::{dialect, maps, object, padding};
use crate::clang::Unit;
use crate::clang::ir::{self, Linkage, Module, syntax};
use crate::clang::reflect::{self, Reflection, Reflector};
use crate::clang::symbols::{Role, Symbol};
use crate::clang::types::{Types, Use};
use crate::error::Outcome;
use crate::jobs;
use crate::trace::Trace;
use port_bpf::plan::anchor;
use port_bpf::section::{self, Storage};
use port_model::{Diagnostic, Global, Kind, Location, Map, Program, ProgramKind, RecordCase, Type};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// Functions that no file need define: a kfunc that newer clang calls where control cannot reach, and
/// the comparisons that the back end writes out in place.
const SUPPLIED: [&str; 3] = ["__bpf_trap", "memcmp", "bcmp"];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct File {
    /// The optimised code.
    #[serde(skip)]
    pub(super) ir: String,
    pub(super) edits: Vec<Edit>,
    pub(super) reflection: Reflection,
    pub(super) symbols: Vec<Symbol>,
    /// Every `static` symbol.
    pub(super) hidden: Vec<String>,
    /// Of those, the maps and globals that Rust sees.
    pub(super) statics: Vec<String>,
    pub(super) programs: Vec<Program>,
    pub(super) maps: Vec<Map>,
    /// Their places and first values are known only after the link.
    pub(super) globals: Vec<Global>,
    /// The record types of ring and perf buffers, by map.
    pub(super) records: Vec<(String, Records, Option<Location>)>,
    /// The maps that get an entry for each CPU.
    pub(super) sized_by_cpus: Vec<String>,
    pub(super) licences: Vec<Licence>,
    /// Where each symbol is declared.
    pub(super) places: Vec<(String, Location)>,
}

/// Which of a buffer's records have a type.
#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Records {
    All(Type),
    Tagged(RecordCase),
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Licence {
    pub(super) symbol: String,
    pub(super) text: String,
    pub(super) location: Option<Location>,
}

impl File {
    pub(super) fn compile(unit: &Unit<'_>, trace: &mut Trace) -> Outcome<Self> {
        // An error is told as the whole header gives it.
        if let Some((file, own)) = Excerpt::new(unit).and_then(|it| Self::compile_with(&it, unit)) {
            trace.absorb(own);
            return Ok(file);
        }
        let (mut optimised, mut own) = run(unit, padding::OPTIMISED);
        let extended = vmlinux::extended_dialect(unit, &own);
        let unit = &Unit { dialect: extended.as_deref().unwrap_or(unit.dialect), ..*unit };
        if extended.is_some() {
            (optimised, own) = run(unit, padding::OPTIMISED);
        }
        trace.absorb(own);
        dialect::check_headers(&unit.build.target, unit.source, &trace.files)?;
        let optimised = optimised?;
        let unused =
            (!shares_unused_types(unit, trace)).then_some("-feliminate-unused-debug-types");
        Self::read(unit, optimised, &run(unit, &[reflect::FLAGS, unused.as_slice()].concat()).0?)
    }

    /// An excerpt is cheap to describe, so the plain run need not wait to learn whether unused types
    /// are wanted.
    fn compile_with(excerpt: &Excerpt, unit: &Unit<'_>) -> Option<(Self, Trace)> {
        let unit = &Unit { dialect: &excerpt.dialect, ..*unit };
        let runs = jobs::map(&[padding::OPTIMISED, reflect::FLAGS], |flags| run(unit, flags));
        let [(optimised, trace), (plain, _)] = runs.try_into().ok()?;
        dialect::check_headers(&unit.build.target, unit.source, &trace.files).ok()?;
        trace.files.contains(&excerpt.name).then_some(())?;
        Some((Self::read(unit, optimised.ok()?, &plain.ok()?).ok()?, trace))
    }

    /// The optimiser drops types and variables, so they are read from a second, `plain` run.
    fn read(unit: &Unit<'_>, optimised: String, plain: &str) -> Outcome<Self> {
        let ir = padding::zero_literals(unit, optimised)?;
        let (code, plain) =
            (Module::parse(&ir, &unit.build.tree), Module::parse(plain, &unit.build.tree));
        let described: HashMap<&str, ir::Symbol<'_>> =
            plain.symbols().map(|symbol| (symbol.spelling, symbol)).collect();

        let (mut file, mut reflector) = (Self::default(), Reflector::new(&plain));
        reflector.types.follows_linux = true;
        let mut errors = Vec::new();
        for symbol in code.symbols() {
            let described = described.get(symbol.spelling).unwrap_or(&symbol);
            errors.extend(file.add(&symbol, described, &mut reflector.types).err());
        }
        crate::error::unless(errors, ())?;
        file.edits.extend(edit::atomic_types(&code).chain(edit::mistyped_relocations(&ir)));
        file.reflection = reflector.finish(unit, &[])?;
        Ok(Self { ir, ..file })
    }

    fn add<'a>(
        &mut self,
        symbol: &ir::Symbol<'_>,
        described: &ir::Symbol<'a>,
        types: &mut Types<'a>,
    ) -> Result<(), Diagnostic> {
        let (name, section) = (symbol.name(), symbol.section().unwrap_or_default());
        let place = symbol.location().or_else(|| symbol.first_use());
        self.places.extend(place.map(|place| (name.clone(), place)));
        match section.as_str() {
            "license" => return self.add_licence(symbol),
            // The kernel defines these.
            ".ksyms" | ".kconfig" if symbol.linkage() == Linkage::Undefined => return Ok(()),
            _ => {}
        }
        self.hidden.extend((symbol.linkage() == Linkage::Private).then(|| name.clone()));
        let is_supplied =
            symbol.linkage() == Linkage::Undefined && SUPPLIED.contains(&name.as_str());
        self.symbols.extend(Symbol::new(symbol).filter(|_| !is_supplied));
        match section.as_str() {
            _ if symbol.linkage() == Linkage::Undefined => Ok(()),
            "" | ".text" if symbol.is_function() => Ok(()),
            _ if symbol.is_function() => self.add_program(symbol, &section),
            "maps" => Err(Diagnostic::of(
                Kind::Unsupported,
                format!("`{name}` is a map in the form that libbpf has dropped"),
            )
            .at(symbol.location(), "")
            .help("define it with `__uint` and `__type`, in `SEC(\".maps\")`")),
            ".maps" => self.add_map(symbol, described, types),
            _ if section::storage(&section) == Some(Storage::StructOps) => {
                self.statics.extend((symbol.linkage() == Linkage::Private).then(|| name.clone()));
                self.maps.push(maps::table(symbol));
                Ok(())
            }
            // Clang 14 moves such a constant out of `.rodata` but not its BTF, which is then refused.
            "" if symbol.has("unnamed_addr") && symbol.has("constant") => {
                let new = symbol.line.split(", !dbg ").next().unwrap_or_default().to_owned();
                self.edits.push(Edit { old: symbol.line.to_owned(), new });
                Ok(())
            }
            _ => self.add_global(described, types),
        }
    }

    fn add_licence(&mut self, symbol: &ir::Symbol<'_>) -> Result<(), Diagnostic> {
        let (initializer, location) = (symbol.initializer().unwrap_or_default(), symbol.location());
        let Some((_, literal)) = initializer.split_once("] c") else {
            return Err(Diagnostic::of(Kind::Type, "the licence is not a string").at(location, ""));
        };
        let text = syntax::unquote(literal).split('\0').next().unwrap_or_default().to_owned();
        self.licences.push(Licence { symbol: symbol.name(), text, location });
        // The link defines the one licence. LLVM emits nothing from this section.
        let new = format!(
            "@{} = internal global {initializer}, section \"llvm.metadata\"",
            symbol.spelling
        );
        self.edits.push(Edit { old: symbol.line.to_owned(), new });
        Ok(())
    }

    fn add_program(&mut self, symbol: &ir::Symbol<'_>, written: &str) -> Result<(), Diagnostic> {
        let (name, location) = (symbol.name(), symbol.location());
        if symbol.linkage() == Linkage::Private {
            return Err(Diagnostic::new(format!("the program `{name}` is `static`"))
                .at(location, "")
                .help("remove `static`, or `SEC(..)` if it is only a helper"));
        }
        let (mark, section) = written.split_at(usize::from(written.starts_with('?')));
        let current = section::current_name(section);
        if let Some((before, rest)) =
            symbol.line.rsplit_once(" section \"").filter(|_| current != section)
        {
            let after = rest.split_once('"').map_or("", |(_, after)| after);
            let new = format!("{before} section \"{mark}{current}\"{after}");
            self.edits.push(Edit { old: symbol.line.to_owned(), new });
        }
        let kind = object::program_kind(section).unwrap_or(ProgramKind::Other);
        let (section, optional) = (section::directed_name(section).to_owned(), !mark.is_empty());
        self.programs.push(Program { name, section, kind, optional, location });
        Ok(())
    }

    fn add_map<'a>(
        &mut self,
        symbol: &ir::Symbol<'_>,
        described: &ir::Symbol<'a>,
        types: &mut Types<'a>,
    ) -> Result<(), Diagnostic> {
        let map = maps::read(described, types)?;
        self.edits.extend(maps::edits(symbol));
        self.statics.extend((symbol.linkage() == Linkage::Private).then(|| map.name.clone()));
        self.maps.push(map);
        Ok(())
    }

    fn add_global<'a>(
        &mut self,
        symbol: &ir::Symbol<'a>,
        types: &mut Types<'a>,
    ) -> Result<(), Diagnostic> {
        let (name, location) = (symbol.name(), symbol.location());
        let node =
            symbol.debug().filter(|node| reflect::is_at_file_scope(*node) && node.name().is_some());
        let Some(ty) = node.and_then(|node| node.child("type")) else { return Ok(()) };
        if let Some(map) = name.strip_prefix(anchor::EACH_CPU) {
            self.sized_by_cpus.push(map.to_owned());
            return Ok(());
        }
        let at = Use::of(&name, &name);
        let pointee = ty.bare().filter(|it| it.tag() == "pointer_type").and_then(|it| it.base());
        if let (Some(map), Some(record)) = (name.strip_prefix(anchor::RECORD), pointee) {
            let record = types.read(record, &Use { name: map.to_owned(), ..at.element() })?;
            self.records.push((map.to_owned(), Records::All(record), location));
            return Ok(());
        }
        let case = name.strip_prefix(anchor::CASE).and_then(|it| it.split_once(anchor::TAG));
        if let (Some((map, tag)), Some(description)) = (case, pointee) {
            let case = maps::case(description, tag, &at.element(), types);
            let case = case.map_err(|error| error.at(location.clone(), ""))?;
            self.records.push((map.to_owned(), Records::Tagged(case), location));
            return Ok(());
        }
        // `const struct event *unused;` is how programs for libbpf ask for a type.
        let is_own_record = |it: ir::Node<'_>| {
            it.tag() == "structure_type" && it.is_users() && !it.has_flag("DIFlagFwdDecl")
        };
        if let Some(record) = pointee
            .filter(|it| it.is_qualified("const_type") && it.bare().is_some_and(is_own_record))
        {
            // It may be an honest pointer to something that Rust cannot share.
            let _ = types.read(record, &at.element());
        }
        // The optimiser folds constants, and may reshape what only this file can see.
        let (is_static, is_volatile) =
            (symbol.linkage() == Linkage::Private, ty.is_qualified("volatile_type"));
        if (!is_volatile && (is_static || symbol.has("constant"))) || ty.size() == 0 {
            return Ok(());
        }
        let ty =
            types.read(ty, &at).map_err(|error| error.at(location.clone(), "in this global"))?;
        self.statics.extend(is_static.then(|| name.clone()));
        self.globals.push(Global {
            name,
            ty,
            section: String::new(),
            offset: 0,
            config: None,
            location,
        });
        Ok(())
    }

    /// How the file defines `name`.
    pub(super) fn linkage(&self, name: &str) -> Linkage {
        match self.symbols.iter().find(|symbol| symbol.name == name).map(|symbol| symbol.role) {
            None => Linkage::Private,
            Some(Role::Definition) => Linkage::Strong,
            Some(Role::Weak | Role::Inline) => Linkage::Weak,
            Some(Role::Declaration) => Linkage::Undefined,
        }
    }

    /// Gives a `static` variable another name.
    pub(super) fn rename(&mut self, old: &str, new: &str) {
        let renamed = |text: &str| {
            syntax::rename(text, '@', |name| (name[1..] == *old).then(|| format!("@{new}")))
        };
        self.ir = renamed(&self.ir);
        for edit in &mut self.edits {
            (edit.old, edit.new) = (renamed(&edit.old), renamed(&edit.new));
        }
        let places = self.places.iter_mut().map(|(name, _)| name);
        let slots = self.maps.iter_mut().flat_map(|Map { name, slots, .. }| {
            slots.iter_mut().map(|(_, target)| target).chain([name])
        });
        let globals = self.globals.iter_mut().map(|global| &mut global.name);
        let records = self.records.iter_mut().map(|(map, ..)| map).chain(&mut self.sized_by_cpus);
        for name in slots.chain(globals).chain(records).chain(places).filter(|name| *name == old) {
            new.clone_into(name);
        }
    }
}

fn run(unit: &Unit<'_>, flags: &[&str]) -> (Outcome<String>, Trace) {
    let mut trace = Trace::default();
    (unit.compile(flags, &mut trace), trace)
}

/// Whether Rust may get a type that no code uses: one that is exported, or an enum of the user's.
/// To describe all that `vmlinux.h` has takes several times as long as to compile the file.
fn shares_unused_types(unit: &Unit<'_>, trace: &Trace) -> bool {
    let build = unit.build;
    let defines_enum = |name: &String| {
        build.read(name).map_or(true, |bytes| crate::files::text(&bytes).contains("enum"))
    };
    let is_users = |name: &&String| {
        std::path::Path::new(name).is_relative() && ir::Files::is_users(&build.tree, name)
    };
    !build.kernel.exported_types.is_empty() || trace.files.iter().filter(is_users).any(defines_enum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_ir_gives_no_panic() {
        let source = r#"
            struct inner { int (*type)[2]; int (*max_entries)[1]; int *key; struct S *value; } table __attribute__((section(".maps")));
            struct { int (*type)[12]; int (*max_entries)[4]; int *key; struct inner *values[]; }
                tables __attribute__((section(".maps"))) = {.values = {[2] = &table}};
            char LICENSE[] __attribute__((section("license"))) = "GPL";
            struct S global, *port_record_table;
            const volatile T config[2][3];
            extern int outside(struct S *, T);
            __attribute__((section("?tc"))) int run(void *context) { return outside(&global, config[0][0]); }"#;
        crate::clang::fuzz::each_mutant(&["-xc", "--target=bpfel"], source, |module| {
            let (mut file, mut reflector) = (File::default(), Reflector::new(module));
            module.symbols().all(|symbol| file.add(&symbol, &symbol, &mut reflector.types).is_ok())
        });
    }
}
