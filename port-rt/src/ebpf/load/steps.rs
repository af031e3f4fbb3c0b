//! The steps of a load. Nothing outside the process changes before every program has been verified.

use super::choices::Choices;
use super::externs;
use super::loaded::{Loaded, Module};
use super::maps::{self, Made, Maker};
use super::programs::{self, Verifier};
use crate::ebpf::context::Context;
use crate::ebpf::error::{Error, Result};
use crate::ebpf::folder::{self, Folder, Named};
use crate::ebpf::globals::Globals;
use crate::ebpf::kernel::{self, types::KernelTypes};
use crate::ebpf::maps::{Entries, Extra, Handle};
use crate::ebpf::program::Program;
use crate::ebpf::spec::Spec;
use crate::ebpf::sys::commands::{self, Object};
use crate::ebpf::sys::{self, Fd};
use port_bpf::abi::{MapType, ProgramType};
use port_bpf::plan::{Plan, Role, Slot};
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

pub(crate) fn load<M>(
    spec: &'static Spec,
    object: &[u8],
    mut choices: Choices,
    assemble: fn(&Loaded) -> Result<M>,
) -> Result<M> {
    kernel::prepare_process()?;
    let failed = |cause| Error::during(format!("load the kernel `{}`", spec.name), cause);
    choices.failure.take().map_or(Ok(()), Err).map_err(failed)?;
    let plan = Plan::new(object).map_err(|error| failed(error.into()))?;
    let in_folder = |root: &Path| {
        Folder::lock(root).map_err(|error| sys::within(format_args!("`{}`", root.display()), error))
    };
    let folder = choices.persist.as_deref().map(in_folder).transpose().map_err(failed)?;

    // As in libbpf, an object whose types the kernel refuses may still load without them.
    let (types, btf) =
        (KernelTypes::default(), kernel::load_types(&plan.for_kernel).ok().map(Arc::new));
    let maker = Maker {
        spec,
        plan: &plan,
        choices: &choices,
        folder: folder.as_ref(),
        btf: btf.as_ref(),
        types: &types,
        only_opens: false,
    };
    let mut maps = maker.make_all()?;
    let externs = externs::resolve(&plan, &types, &choices.kconfig);
    maps::fill_sections(&plan, &maps, &choices, &externs.kconfig)?;

    let indices =
        spec.programs.iter().map(|it| index_of(it.name, plan.programs.iter().map(|it| &it.name)));
    let indices = indices.collect::<io::Result<Vec<_>>>().map_err(failed)?;
    let wanted = wanted(spec, &plan, &indices, &maps, &choices);
    let answers =
        programs::answer(&plan, wanted.iter().map(|it| &plan.programs[it.1]), &types, &choices)
            .map_err(failed)?;
    let verifier = Verifier {
        plan: &plan,
        maps: &maps,
        externs: &externs,
        answers: &answers,
        types: &types,
        btf: btf.as_deref(),
    };
    let mut fds = vec![None; plan.programs.len()];
    for (name, index) in wanted {
        let fd = verifier.load(name, index, choices.programs.get(name))?;
        for pointer in plan.maps.iter().flat_map(|map| &map.pointers) {
            // Before 5.10, the target lives as long as this process has a program of the object.
            let _ = commands::bind(&fd, &maps[pointer.map].handle.fd);
        }
        fds[index] = Some(Arc::new(fd));
    }
    let loaded = |index: usize| {
        let name =
            indices.iter().position(|it| *it == index).map_or("", |at| spec.programs[at].name);
        fds[index].clone().ok_or(Error::NotLoaded { program: name })
    };
    fill_slots(&plan, &mut maps, loaded)?;
    for (map, made) in plan.maps.iter().zip(&maps) {
        made.migration
            .iter()
            .try_for_each(|it| it.run(&made.handle, map.role == Role::Variables))?;
    }

    let mut parts = parts(spec, &plan, &maps).map_err(failed)?;
    let context = Arc::new(context(plan, &maps, &choices));
    let stand_in = Arc::new(Fd::epoll().map_err(failed)?);
    for (program, &index) in spec.programs.iter().zip(&indices) {
        let fd = fds[index].as_ref();
        parts.programs.push(Program::new(
            program,
            context.clone(),
            index,
            fd.unwrap_or(&stand_in).clone(),
            fd.is_some(),
        ));
    }
    let module = assemble(&parts)?;
    pin(&maps)?;
    folder.iter().try_for_each(|folder| folder.store(&context.maps)).map_err(failed)?;
    Ok(module)
}

/// The maps and globals that `persist` has left in `root`. Those that are not there count as skipped.
pub fn open<M: Module>(root: &Path) -> Result<Loaded> {
    kernel::prepare_process()?;
    let failed = |cause| Error::during(format!("open `{}`", root.display()), cause);
    let plan = Plan::new(M::SPEC.object).map_err(|error| failed(error.into()))?;
    let folder = root.join("maps").metadata().and_then(|_| Folder::view(root)).map_err(failed)?;
    let (choices, types) = Default::default();
    let maker = Maker {
        spec: M::SPEC,
        plan: &plan,
        choices: &choices,
        folder: Some(&folder),
        btf: None,
        types: &types,
        only_opens: true,
    };
    parts(M::SPEC, &plan, &maker.make_all()?).map_err(failed)
}

fn index_of<'a>(name: &str, mut names: impl Iterator<Item = &'a String>) -> io::Result<usize> {
    names
        .position(|it| it == name)
        .ok_or_else(|| sys::invalid(format!("its object lacks `{name}`")))
}

/// The programs to load, each with its index in the plan.
fn wanted(
    spec: &Spec,
    plan: &Plan,
    indices: &[usize],
    maps: &[Made],
    choices: &Choices,
) -> Vec<(&'static str, usize)> {
    let in_slots = |index: usize| {
        plan.maps.iter().zip(maps).any(|(map, made)| {
            !made.is_skipped() && map.slots.iter().any(|it| it.1 == Slot::Program(index))
        })
    };
    let programs = spec.programs.iter().zip(indices.iter().copied()).filter(|&(program, index)| {
        let choice = choices.programs.get(program.name);
        choice.and_then(|it| it.wanted).unwrap_or_else(|| {
            match plan.programs[index].section.program_type {
                ProgramType::Ext => choice.is_some_and(|it| it.owner.is_some()),
                ProgramType::StructOps => in_slots(index),
                _ => !program.optional || in_slots(index),
            }
        })
    });
    programs.map(|(program, index)| (program.name, index)).collect()
}

/// Puts in the programs and maps that `.values` and the tables name. A reused map of maps keeps those that it has.
fn fill_slots(
    plan: &Plan,
    maps: &mut [Made],
    loaded: impl Fn(usize) -> Result<Arc<Fd>>,
) -> Result<()> {
    for made in &mut *maps {
        let Some((table, _)) = made.table.take() else { continue };
        let (mut value, mut programs) = (table.value, Vec::new());
        for operation in table.operations {
            let program = loaded(operation.program)?;
            value[operation.offset..][..8]
                .copy_from_slice(&i64::from(program.number()).to_ne_bytes());
            programs.push(program);
        }
        made.handle.extra = Extra::Table(Arc::new((value, programs)));
    }
    let mut writes = Vec::new();
    for (map, made) in plan
        .maps
        .iter()
        .zip(&*maps)
        .filter(|(map, made)| map.role == Role::Declared && !made.is_skipped())
    {
        if let Some(old) = &made.predecessor {
            let old =
                Handle::new(made.handle.name, old.clone()).map_err(made.handle.failure("read"))?;
            for entry in Entries::<u32, u32>::new(&old, false) {
                let (slot, id) = entry?;
                if map.slots.iter().all(|it| it.0 != slot) {
                    let program = commands::by_id(Object::Program, id)
                        .map_err(made.handle.failure("read"))?;
                    writes.push((&made.handle, slot, Arc::new(program)));
                }
            }
        }
        for &(slot, target) in
            map.slots.iter().filter(|_| !(made.is_reused && map.shape.holds_maps()))
        {
            let fd = match target {
                Slot::Program(program) => loaded(program)?,
                Slot::Map(map) => maps[map].handle.fd.clone(),
            };
            writes.push((&made.handle, slot, fd));
        }
    }
    writes.into_iter().try_for_each(|(map, slot, fd)| {
        map.update("fill", &slot.to_ne_bytes(), &fd.number().to_ne_bytes(), 0)
    })
}

/// The maps and globals, in the order of the bindings.
fn parts(spec: &Spec, plan: &Plan, maps: &[Made]) -> io::Result<Loaded> {
    let named = |name: &str| {
        index_of(name, plan.maps.iter().map(|it| &it.name)).map(|index| maps[index].handle.clone())
    };
    let arena =
        || maps.iter().map(|made| &made.handle).find(|it| it.shape.is(&[MapType::Arena])).cloned();
    let (mut maps, mut sections) = (Vec::new(), Vec::new());
    for map in spec.maps {
        maps.push(named(map.name)?);
    }
    for name in spec.sections {
        sections.push(named(name).or_else(|error| arena().ok_or(error))?);
    }
    Ok(Loaded { programs: Vec::new(), maps, globals: Globals::new(sections) })
}

fn context(plan: Plan, made: &[Made], choices: &Choices) -> Context {
    let select = |wanted: fn(&Made) -> bool| -> Named {
        let maps =
            plan.maps.iter().zip(made).filter(|(_, made)| !made.is_skipped() && wanted(made));
        maps.map(|(map, made)| (map.name.clone(), made.handle.fd.clone())).collect()
    };
    let maps = if choices.persist.is_some() { select(|it| it.persists) } else { Named::new() };
    let (arrays, private) = (
        select(|it| it.handle.shape.is(&[MapType::ProgArray])),
        select(|it| !it.persists || it.handle.shape.max_entries == 1),
    );
    Context {
        plan,
        maps,
        arrays,
        private,
        folder: choices.persist.clone(),
        usdt_entries: Default::default(),
    }
}

/// Pins the maps that are new. If one fails, those that had no pin before are removed again.
fn pin(maps: &[Made]) -> Result<()> {
    let mut fresh = Vec::new();
    let new = maps
        .iter()
        .filter(|made| !made.is_skipped())
        .filter_map(|made| Some((made, made.pin.as_deref()?)));
    let pinned = new.filter(|(made, path)| !made.is_reused || !path.exists()).try_for_each(
        |(made, path)| {
            let pinned = match made.migration {
                Some(_) => folder::replace_pin(&made.handle.fd, path),
                None => path
                    .parent()
                    .map_or(Ok(()), fs::create_dir_all)
                    .and_then(|()| commands::pin(&made.handle.fd, path))
                    .map(|()| fresh.push(path)),
            };
            pinned.map_err(|cause| {
                Error::during(
                    format!("pin the map `{}` at `{}`", made.handle.name, path.display()),
                    cause,
                )
            })
        },
    );
    pinned.inspect_err(|_| fresh.iter().for_each(|path| drop(fs::remove_file(path))))
}
