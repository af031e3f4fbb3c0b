//! What one source file holds.

use super::edit::{self, Edit};
use super::{dialect, maps, padding, sections};
use crate::clang::Unit;
use crate::clang::ir::{self, Linkage, Module, syntax};
use crate::clang::reflect::{self, Reflection, Reflector};
use crate::clang::signature::Signature;
use crate::clang::symbols::{Role, Symbol};
use crate::clang::types::{Types, Use};
use crate::error::Outcome;
use crate::trace::Trace;
use port_model::{Diagnostic, Global, Location, Map, Program, ProgramKind, Type};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The start of the variables that `PORT_RECORD` defines; the map's name follows.
const RECORD_ANCHOR: &str = "port_record_";

/// The same for `PORT_ENTRY_FOR_EACH_CPU`.
const CPU_ANCHOR: &str = "port_each_cpu_";

/// Structs that work only in a map with BTF, which those of globals lack.
const NEED_BTF: [&str; 4] = ["bpf_spin_lock", "bpf_timer", "bpf_list_head", "bpf_rb_root"];

#[derive(Default, Serialize, Deserialize)]
pub(super) struct File {
    /// The optimised code.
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
    pub(super) records: Vec<(String, Type, Option<Location>)>,
    /// The maps that get an entry for each CPU.
    pub(super) sized_by_cpus: Vec<String>,
    pub(super) licences: Vec<Licence>,
    /// What only another loader can load.
    pub(super) beyond_loader: Vec<Diagnostic>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Licence {
    pub(super) symbol: String,
    pub(super) text: String,
    pub(super) location: Option<Location>,
}

impl File {
    pub(super) fn compile(unit: &Unit<'_>, trace: &mut Trace) -> Outcome<Self> {
        let mut first = Trace::default();
        let result = unit.compile(padding::OPTIMISED, &mut first);
        dialect::check_headers(&unit.build.target, unit.source, &first.files)?;
        if dialect::needs_kernel_extensions(unit.build, &first.warnings) {
            let dialect = [unit.dialect, &dialect::KERNEL_EXTENSIONS.map(String::from)].concat();
            let unit = Unit { dialect: &dialect, ..*unit };
            return Self::read(&unit, unit.compile(padding::OPTIMISED, trace)?);
        }
        trace.absorb(first);
        Self::read(unit, result?)
    }

    fn read(unit: &Unit<'_>, ir: String) -> Outcome<Self> {
        let ir = padding::zero_literals(unit, ir)?;
        // The optimiser drops types and variables, so they are read from a second, plain run.
        let plain = unit.compile(reflect::FLAGS, &mut Trace::default())?;
        let (code, plain) =
            (Module::parse(&ir, &unit.build.tree), Module::parse(&plain, &unit.build.tree));
        let described: HashMap<&str, ir::Symbol<'_>> =
            plain.symbols().map(|symbol| (symbol.spelling, symbol)).collect();

        let (mut file, mut reflector) = (Self::default(), Reflector::new(&plain));
        let mut errors = Vec::new();
        for symbol in code.symbols() {
            let described = described.get(symbol.spelling).unwrap_or(&symbol);
            errors.extend(file.add(&symbol, described, &mut reflector.types).err());
        }
        crate::error::unless(errors, ())?;
        file.edits.extend(edit::atomic_types(&code));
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
        let outside = match section.as_str() {
            "license" => return self.add_licence(symbol),
            ".ksyms" if symbol.is_function() => Some("a kfunc"),
            ".ksyms" => Some("a `__ksym` variable"),
            ".kconfig" => Some("a `__kconfig` variable"),
            _ if section.starts_with(".struct_ops") => Some("a `struct_ops` map"),
            _ if section.starts_with(".addr_space") => Some("an arena variable"),
            _ => None,
        };
        if let Some(construct) = outside {
            self.refuse(&format!("`{name}` is {construct}"), symbol);
            return Ok(());
        }
        self.hidden.extend((symbol.linkage() == Linkage::Private).then(|| name.clone()));
        // Newer clang calls this kfunc where control cannot reach.
        self.symbols.extend(Symbol::new(symbol).filter(|_| name != "__bpf_trap"));
        match section.as_str() {
            _ if symbol.linkage() == Linkage::Undefined => Ok(()),
            "" | ".text" if symbol.is_function() => Ok(()),
            _ if symbol.is_function() => self.add_program(symbol, &section),
            "maps" => Err(Diagnostic::new(format!(
                "`{name}` is a map in the form that libbpf has dropped"
            ))
            .at(symbol.location(), "")
            .help("define it with `__uint` and `__type`, in `SEC(\".maps\")`")),
            ".maps" => self.add_map(symbol, described, types),
            // Clang 14 moves such a constant out of `.rodata` but not its BTF, which is then refused.
            "" if symbol.has("unnamed_addr") && symbol.has("constant") => {
                let new = symbol.line.split(", !dbg ").next().unwrap_or_default().to_owned();
                self.edits.push(Edit { old: symbol.line.to_owned(), new, loader_only: false });
                Ok(())
            }
            _ => self.add_global(described, types),
        }
    }

    fn refuse(&mut self, what: &str, symbol: &ir::Symbol<'_>) {
        let used = symbol.first_use().filter(|_| symbol.linkage() == Linkage::Undefined);
        self.beyond_loader.push(
            Diagnostic::new(format!("{what}, which Port's loader does not support"))
                .at(used, "used here")
                .at(symbol.location(), "")
                .help("`.object_only()` builds `OBJECT` and the types, for libbpf to load"),
        );
    }

    fn add_licence(&mut self, symbol: &ir::Symbol<'_>) -> Result<(), Diagnostic> {
        let (initializer, location) = (symbol.initializer().unwrap_or_default(), symbol.location());
        let Some((_, literal)) = initializer.split_once("] c") else {
            return Err(Diagnostic::new("the licence is not a string").at(location, ""));
        };
        let text = syntax::unquote(literal).split('\0').next().unwrap_or_default().to_owned();
        self.licences.push(Licence { symbol: symbol.name(), text, location });
        // The link defines the one licence. LLVM emits nothing from this section.
        let new = format!(
            "@{} = internal global {initializer}, section \"llvm.metadata\"",
            symbol.spelling
        );
        self.edits.push(Edit { old: symbol.line.to_owned(), new, loader_only: false });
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
        let libbpf = sections::for_libbpf(section);
        let aya = sections::for_aya(libbpf);
        let kind = sections::kind(aya).unwrap_or_else(|| {
            let what = match section.starts_with("usdt") {
                true => format!("`{name}` is a USDT program"),
                false => format!("`{name}` is in the section `{section}`"),
            };
            self.refuse(&what, symbol);
            ProgramKind::Other
        });
        let object = format!("{mark}{libbpf}");
        let changes = [(&*object, object != written, false), (aya, aya != object, true)];
        for (section, _, loader_only) in changes.into_iter().filter(|change| change.1) {
            let Some((before, rest)) = symbol.line.rsplit_once(" section \"") else { continue };
            let after = rest.split_once('"').map_or("", |(_, after)| after);
            let new = format!("{before} section \"{}\"{after}", syntax::escape(section));
            self.edits.push(Edit { old: symbol.line.to_owned(), new, loader_only });
        }
        let (section, optional) = (sections::for_port(section), !mark.is_empty());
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
        if map.shape.kind == maps::ARENA {
            self.refuse(&format!("`{}` is an arena", map.name), symbol);
        }
        if maps::holds_maps(map.shape.kind) && map.shape.inner.is_none() {
            let what = format!("`{}` is a map of maps without `__array(values, ..)`", map.name);
            self.refuse(&what, symbol);
        }
        if maps::names_numa_node(described) {
            self.refuse(&format!("`{}` has a `numa_node`", map.name), symbol);
        }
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
        let held = Signature::of(Some(ty)).details;
        if let Some(special) = NEED_BTF
            .iter()
            .find(|it| held.contains_key(&format!("`struct {it}`")))
            .filter(|_| ty.bare().is_some_and(|it| it.tag() != "pointer_type"))
        {
            self.refuse(&format!("`{name}` holds a `{special}` outside a map's value"), symbol);
        }
        if let Some(map) = name.strip_prefix(CPU_ANCHOR) {
            self.sized_by_cpus.push(map.to_owned());
            return Ok(());
        }
        let at = Use::of(&name, &name);
        if let Some(map) = name.strip_prefix(RECORD_ANCHOR)
            && let Some(record) = ty.bare().and_then(|pointer| pointer.base())
        {
            let record = types.read(record, &Use { name: map.to_owned(), ..at.element() })?;
            self.records.push((map.to_owned(), record, location));
            return Ok(());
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
        self.ir =
            syntax::rename(&self.ir, '@', |name| (name[1..] == *old).then(|| format!("@{new}")));
        let slots = self.maps.iter_mut().flat_map(|Map { name, slots, .. }| {
            slots.iter_mut().map(|(_, target)| target).chain([name])
        });
        let globals = self.globals.iter_mut().map(|global| &mut global.name);
        let records = self.records.iter_mut().map(|(map, ..)| map).chain(&mut self.sized_by_cpus);
        for name in slots.chain(globals).chain(records).filter(|name| *name == old) {
            new.clone_into(name);
        }
    }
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
