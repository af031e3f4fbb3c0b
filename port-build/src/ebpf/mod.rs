//! eBPF C: compiled file by file to IR, and linked into one ELF object by clang alone.

mod btf;
mod dialect;
mod edit;
mod file;
mod link;
mod maps;
mod object;
mod padding;
mod sections;

pub(crate) use btf::describe;

use crate::build::Build;
use crate::clang::ir::Linkage;
use crate::clang::{Clang, Unit, reflect, symbols};
use crate::error::{Outcome, unless};
use crate::trace::Trace;
use crate::tree;
use file::File;
use link::Variant;
use port_model::{Artifact, Code, Diagnostic, EbpfCode, Interface, MapShape};
use std::collections::{BTreeMap, HashMap, HashSet};

pub(crate) fn compile(build: &Build<'_>, clang: &Clang, trace: &mut Trace) -> Outcome<Artifact> {
    let dialect = dialect::flags(&build.target, clang)?;
    let mut files = build.each_source(clang.identity(), trace, |source, trace| {
        File::compile(&Unit { build, clang, source, dialect: &dialect }, trace)
    })?;
    let with_loader = !build.kernel.object_only;
    if with_loader {
        unless(files.iter().flat_map(|file| file.beyond_loader.clone()).collect(), ())?;
    }
    symbols::check(build.sources.iter().zip(files.iter().map(|file| file.symbols.as_slice())))?;
    let licence = one_licence(&files)?;
    rename_statics(build, &mut files);
    let mut interface = interface(build, &files)?;

    let linker = link::Linker::new(build, clang, &files, licence.as_ref(), trace)?;
    let elf = linker.link(Variant::Object, trace)?;
    object::locate(&elf, &mut interface)?;
    btf::verify(&elf, &interface)?;

    let mut parts = BTreeMap::new();
    let (mut loadable, mut data) = (None, Vec::new());
    if with_loader {
        let differs = files.iter().any(|file| file.edits.iter().any(|edit| edit.loader_only));
        let mut elf = if differs { linker.link(Variant::Loadable, trace)? } else { elf.clone() };
        // aya reads only the byte order of the machine that it runs on.
        if build.target.is_big_endian() == cfg!(target_endian = "big") {
            object::rehearse(&elf, &interface)?;
        }
        data = object::detach_data(&mut elf)?;
        parts.insert(loadable.insert("loadable".to_owned()).clone(), elf);
    }
    parts.insert("object".to_owned(), elf);
    let big_endian = build.target.is_big_endian();
    let code = EbpfCode { object: "object".to_owned(), loadable, data, big_endian };
    Ok(Artifact::new(&build.kernel.name, interface, Code::Ebpf(code), parts))
}

fn one_licence(files: &[File]) -> Result<Option<file::Licence>, Diagnostic> {
    let mut licences = files.iter().flat_map(|file| &file.licences);
    let Some(first) = licences.next() else { return Ok(None) };
    match licences.find(|licence| licence.text != first.text) {
        None => Ok(Some(first.clone())),
        Some(other) => Err(Diagnostic::new("the kernel has two different licences")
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
        // Code names a `static` map by its section and an offset, which aya takes for another map.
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
        for (name, record, location) in &file.records {
            let map = interface.maps.iter_mut().find(|map| map.name == *name);
            let map = map.filter(|map| maps::holds_records(map.shape.kind)).ok_or_else(|| {
                let message =
                    format!("`{name}` is given a record type, but is no ring or perf buffer");
                Diagnostic::new(message).at(location.clone(), "")
            })?;
            ids.apply(map.shape.value.insert(record.clone()));
        }
    }
    for map in &mut interface.maps {
        map.sized_by_cpus = files.iter().any(|file| file.sized_by_cpus.contains(&map.name));
    }
    Ok(interface)
}
