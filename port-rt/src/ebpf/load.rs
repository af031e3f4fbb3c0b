//! From an embedded object to programs and maps in the kernel.

use super::builder::Choices;
use super::maps::{FromHandle, Handle};
use super::raw::{self, Spec};
use super::shared::{Globals, Section};
use super::sys::{self, Fd, Object};
use super::{Error, Program, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A loaded object, whose parts have no types yet.
pub struct Loaded {
    spec: &'static Spec,
    object: Arc<Object>,
    /// None for a program that is left out.
    programs: Vec<Option<Arc<Fd>>>,
    globals: Globals,
    perf_pages: usize,
}

pub(super) fn load<M>(
    spec: &'static Spec,
    mut choices: Choices,
    assemble: fn(&Loaded) -> Result<M>,
) -> Result<M> {
    if !cfg!(target_os = "linux") {
        return Err(Error::NeedsLinux);
    }
    for (index, map) in spec.maps.iter().enumerate().filter(|(_, map)| map.pinned) {
        choices.pins.entry(index).or_insert_with(|| choices.pin_folder.join(map.name));
    }
    for (index, _) in spec.maps.iter().enumerate().filter(|(_, map)| map.sized_by_cpus) {
        let cpus = sys::possible_cpus().map_err(|it| Error::during("count the CPUs".into(), it))?;
        choices.sizes.entry(index).or_insert(cpus as u32);
    }
    let (mut new_pins, mut reused): (Vec<&PathBuf>, Vec<usize>) = Default::default();
    for (&index, path) in &choices.pins {
        match path.exists() {
            true => {
                check_pinned(&spec.maps[index], choices.sizes.get(&index).copied(), path)?;
                reused.push(index);
            }
            false => new_pins.push(path),
        }
    }
    let result = Loaded::new(spec, &choices).and_then(|loaded| {
        loaded.fill_slots(&reused)?;
        assemble(&loaded)
    });
    if result.is_err() {
        for path in new_pins {
            let _ = std::fs::remove_file(path);
        }
    }
    result
}

impl Loaded {
    fn new(spec: &'static Spec, choices: &Choices) -> Result<Self> {
        let failed = |cause| Error::during(format!("load the kernel `{}`", spec.name), cause);
        let mut elf = spec.elf.to_vec();
        let mut sections = Vec::new();
        for data in spec.data {
            let (fd, section) = Section::create(data, spec.elf).map_err(failed)?;
            for &place in data.references {
                elf[place..][..4].copy_from_slice(&fd.number().to_ne_bytes());
            }
            sections.push((fd, section));
        }
        let object = Object::load(
            &elf,
            &choices.config,
            &by_name(spec, &choices.sizes),
            &by_name(spec, &choices.pins),
        );
        let object = Arc::new(object.map_err(failed)?);

        let in_slots = |name| spec.maps.iter().flat_map(|map| map.slots).any(|slot| slot.1 == name);
        let load = |(index, program): (usize, &'static raw::Program)| {
            // An extension is loaded against its target, through aya's handle.
            let by_default = (!program.optional || in_slots(program.name))
                && !program.section.starts_with("freplace");
            let target = choices.targets.get(&index).map(String::as_str).or(program.target());
            let wanted = choices.wanted.get(&index).copied().unwrap_or(by_default);
            wanted
                .then(|| object.load_program(program.name, target, &elf).map(Arc::new))
                .transpose()
        };
        let programs = spec.programs.iter().enumerate().map(load).collect::<Result<_>>()?;
        // Programs that are loaded later need the descriptors to be the same still.
        let (descriptors, sections): (Vec<Fd>, _) = sections.into_iter().unzip();
        object.keep(descriptors);
        Ok(Self {
            spec,
            object,
            programs,
            globals: Globals::new(sections),
            perf_pages: choices.perf_pages,
        })
    }

    /// Puts in the programs and maps that `.values` names, which aya leaves out.
    /// A map of maps that is `reused` from a pin keeps those that it has.
    fn fill_slots(&self, reused: &[usize]) -> Result<()> {
        for (index, map) in
            self.spec.maps.iter().enumerate().filter(|(_, map)| !map.slots.is_empty())
        {
            if map.inner.is_some() && reused.contains(&index) {
                continue;
            }
            let handle = self.handle(index)?;
            for &(slot, target) in map.slots {
                let fd = match self.spec.programs.iter().position(|program| program.name == target)
                {
                    Some(program) => self.programs[program]
                        .clone()
                        .ok_or(Error::NotLoaded { program: target })?,
                    None => Arc::new(self.object.map(target).map_err(handle.failure("fill"))?),
                };
                handle.update("fill", &slot.to_ne_bytes(), &fd.number().to_ne_bytes(), 0)?;
            }
        }
        Ok(())
    }

    fn handle(&self, index: usize) -> Result<Handle> {
        let raw::Map { name, inner, .. } = self.spec.maps[index];
        let handle =
            self.object.map(name).and_then(|fd| Handle::new(name, fd, inner, self.perf_pages));
        handle.map_err(|cause| Error::during(format!("open the map `{name}`"), cause))
    }

    /// The map of this index.
    pub fn map<M: FromHandle>(&self, index: usize) -> Result<M> {
        M::from_handle(self.handle(index)?)
    }

    /// The program of this index.
    pub fn program<K>(&self, index: usize) -> Result<Program<K>> {
        Ok(Program::new(
            &self.spec.programs[index],
            self.object.clone(),
            self.programs[index].clone(),
        ))
    }

    /// The writable sections.
    pub fn globals(&self) -> Globals {
        self.globals.clone()
    }
}

fn by_name<'a, T>(spec: &Spec, by_index: &'a BTreeMap<usize, T>) -> Vec<(&'static str, &'a T)> {
    by_index.iter().map(|(&index, choice)| (spec.maps[index].name, choice)).collect()
}

/// aya would take any map that it finds at the path.
fn check_pinned(map: &raw::Map, resized: Option<u32>, path: &Path) -> Result<()> {
    let action = format!("open the map pinned at `{}`", path.display());
    let found = sys::pinned_shape(path).map_err(|cause| Error::during(action, cause))?;
    let mut wanted =
        raw::Shape { max_entries: resized.unwrap_or(map.shape.max_entries), ..map.shape };
    sys::settle(&mut wanted, &found);
    let facts = |shape: &raw::Shape| {
        [shape.kind, shape.key_size, shape.value_size, shape.max_entries, shape.flags]
    };
    let names = ["kind", "key size", "value size", "capacity", "set of flags"];
    let mut pairs = names.iter().zip(facts(&found).into_iter().zip(facts(&wanted)));
    match pairs.find(|(_, (found, wanted))| found != wanted) {
        Some((name, (found, wanted))) => {
            let difference = format!("its {name} is {found}, not {wanted}");
            Err(Error::PinnedShape { map: map.name, path: path.to_owned(), difference })
        }
        None => Ok(()),
    }
}
