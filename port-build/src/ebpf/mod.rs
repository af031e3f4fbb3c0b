//! eBPF C: compiled file by file to IR, and linked into one ELF object by clang alone.

mod declarations;
mod dialect;
mod edit;
mod file;
mod link;
mod maps;
pub(crate) mod object;
mod padding;
mod vmlinux;

use crate::build::Build;
use crate::clang::ir::Linkage;
use crate::clang::{Clang, Unit, reflect, symbols};
use crate::error::Outcome;
use crate::trace::Trace;
use crate::tree;
use file::{File, Records};
use port_bpf::btf::Btf;
use port_bpf::elf::Elf;
use port_bpf::plan::Plan;
use port_model::{Artifact, Code, Diagnostic, EbpfCode, Interface, Kind, MapShape, RecordCase};
use std::collections::{BTreeMap, HashMap, HashSet};

pub(crate) fn compile(build: &Build<'_>, clang: &Clang, trace: &mut Trace) -> Outcome<Artifact> {
    let dialect = dialect::flags(&build.target, clang)?;
    let files = build.each_source_with_text(clang.identity(), trace, |source, trace| {
        let mut file = File::compile(&Unit { build, clang, source, dialect: &dialect }, trace)?;
        let ir = std::mem::take(&mut file.ir);
        Ok((file, ir))
    })?;
    let mut files: Vec<File> = files.into_iter().map(|(file, ir)| File { ir, ..file }).collect();
    symbols::check(build.sources.iter().zip(files.iter().map(|file| file.symbols.as_slice())))?;
    let licence = one_licence(&files)?;
    rename_statics(build, &mut files);
    let mut interface = interface(build, &files)?;

    let linked = link::link(build, clang, &files, licence.as_ref(), trace)?;
    let loadable = !build.kernel.object_only;
    let object =
        finish(&linked, &mut interface, loadable).map_err(|error| explain(error, &files))?;
    let code = EbpfCode {
        object: "object".to_owned(),
        loadable,
        big_endian: build.target.is_big_endian(),
    };
    let mut parts = BTreeMap::new();
    parts.insert(code.object.clone(), object);
    Ok(Artifact::new(&build.kernel.name, interface, Code::Ebpf(code), parts))
}

/// Strips the object and holds it against the interface. Whatever would stop any load stops this.
fn finish(linked: &[u8], interface: &mut Interface, loadable: bool) -> port_bpf::Result<Vec<u8>> {
    let object = port_bpf::strip::strip(linked)?;
    let elf = Elf::parse(&object)?;
    object::locate(&elf, interface)?;
    object::verify(&Btf::of(&elf)?, interface)?;
    if loadable {
        Plan::new(&object)?;
    }
    Ok(object)
}

/// Points at the source of the symbol that `error` blames.
fn explain(error: port_bpf::Error, files: &[File]) -> Diagnostic {
    let mut places = files.iter().flat_map(|file| &file.places);
    let place = places.find(|(name, _)| Some(name) == error.symbol.as_ref()).map(|it| &it.1);
    let diagnostic = object::diagnostic(error).at(place.cloned(), "");
    match diagnostic.kind {
        Kind::Unsupported => {
            diagnostic.help("`.object_only()` builds `OBJECT` and the types, for another loader")
        }
        _ => diagnostic,
    }
}

fn one_licence(files: &[File]) -> Result<Option<file::Licence>, Diagnostic> {
    let mut licences = files.iter().flat_map(|file| &file.licences);
    let Some(first) = licences.next() else { return Ok(None) };
    match licences.find(|licence| licence.text != first.text) {
        None => Ok(Some(first.clone())),
        Some(other) => Err(Diagnostic::of(Kind::Link, "the kernel has two different licences")
            .at(other.location.clone(), format!("this one is {:?}", other.text))
            .at(first.location.clone(), format!("this one is {:?}", first.text))
            .help("an eBPF object has one licence: files may repeat it or leave it out")),
    }
}

/// Gives `static` variables that share a name their file's too. LLVM would number them by order.
fn rename_statics(build: &Build<'_>, files: &mut [File]) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for file in &*files {
        let linked = file.symbols.iter().map(|symbol| &symbol.name);
        for name in linked.chain(&file.hidden) {
            *counts.entry(name.clone()).or_default() += 1;
        }
    }
    let mut taken: HashSet<String> = counts.keys().cloned().collect();
    for (source, file) in build.sources.iter().zip(files) {
        for old in file.statics.clone().into_iter().filter(|name| counts[name] > 1) {
            let mut new = format!("{old}_{}", tree::stem(source));
            while !taken.insert(new.clone()) {
                new.push('_');
            }
            file.rename(&old, &new);
        }
        // libbpf refuses a `static` map. Now that its name is unique, it need not be one.
        for map in &file.maps {
            let [hidden, visible] =
                ["internal", "dso_local"].map(|it| format!("\n@{} = {it} ", map.name));
            file.ir = file.ir.replacen(&hidden, &visible, 1);
        }
    }
}

fn interface(build: &Build<'_>, files: &[File]) -> Outcome<Interface> {
    let (mut interface, ids) = reflect::merge(build, files.iter().map(|file| &file.reflection))?;
    // Of several definitions the linker keeps the strong one, or else the first.
    let mut defined = HashSet::new();
    for weak in [false, true] {
        for (file, ids) in files.iter().zip(&ids) {
            let mut wins = |name: &String| {
                (file.linkage(name) == Linkage::Weak) == weak && defined.insert(name.clone())
            };
            interface.programs.extend(file.programs.iter().filter(|it| wins(&it.name)).cloned());
            for mut map in file.maps.iter().filter(|it| wins(&it.name)).cloned() {
                let mut shape: Option<&mut MapShape> = Some(&mut map.shape);
                while let Some(MapShape { key, value, inner, .. }) = shape {
                    key.iter_mut().chain(value).for_each(|ty| ids.apply(ty));
                    shape = inner.as_deref_mut();
                }
                interface.maps.push(map);
            }
            for mut global in file.globals.iter().filter(|it| wins(&it.name)).cloned() {
                ids.apply(&mut global.ty);
                interface.globals.push(global);
            }
        }
    }
    for (file, ids) in files.iter().zip(&ids) {
        for (name, records, location) in &file.records {
            let refusal = |reason: &str| {
                Diagnostic::of(Kind::Type, format!("`{name}` is given a record type, but {reason}"))
                    .at(location.clone(), "")
            };
            let map = interface.maps.iter_mut().find(|map| map.name == *name);
            let map = map.filter(|map| maps::holds_records(map.shape.kind));
            let map = map.ok_or_else(|| refusal("is no ring or perf buffer"))?;
            match records.clone() {
                Records::All(ty) => ids.apply(map.shape.value.insert(ty)),
                Records::Tagged(mut case) => {
                    ids.apply(&mut case.ty);
                    let clashes = |it: &RecordCase| {
                        it.tag == case.tag || (it.offset, it.size) != (case.offset, case.size)
                    };
                    match map.cases.iter().find(|it| clashes(it)) {
                        None => map.cases.push(case),
                        Some(same) if *same == case => {}
                        Some(other) => {
                            return Err(refusal(&format!(
                                "its tag does not tell it from `{}`",
                                other.name
                            ))
                            .into());
                        }
                    }
                }
            }
            if map.shape.value.is_some() && !map.cases.is_empty() {
                return Err(refusal("has one for all records and others by tag").into());
            }
        }
    }
    for map in &mut interface.maps {
        map.cases.sort_by_cached_key(|case| case.tag);
        map.sized_by_cpus = files.iter().any(|file| file.sized_by_cpus.contains(&map.name));
    }
    Ok(interface)
}
