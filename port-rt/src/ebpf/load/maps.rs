//! Creates each map of a plan, or finds the one that is there already.

use super::choices::{Choices, MapChoices};
use super::migrate::Migration;
use super::reuse::Comparison;
use crate::ebpf::blueprint::Blueprint;
use crate::ebpf::error::{Error, Result};
use crate::ebpf::folder::Folder;
use crate::ebpf::kernel::types::KernelTypes;
use crate::ebpf::maps::{Extra, Handle};
use crate::ebpf::shared::Section;
use crate::ebpf::snippet::{self, Source};
use crate::ebpf::spec::{self, Spec};
use crate::ebpf::sys::commands::{self, NewMap};
use crate::ebpf::sys::{self, Fd, Mapping};
use port_bpf::abi::{MapType, Shape, map_flag};
use port_bpf::btf::Kind;
use port_bpf::plan::{self, Plan, Role};
use port_bpf::struct_ops::{self, Table};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

/// One map of the plan.
pub(super) struct Made {
    pub(super) handle: Handle,
    /// Whether it existed before, with its contents.
    pub(super) is_reused: bool,
    /// Where the builder's `pin`, or the source, wants it.
    pub(super) pin: Option<PathBuf>,
    /// Whether it belongs in the folder of `persist`.
    pub(super) persists: bool,
    pub(super) migration: Option<Migration>,
    /// The program array of the version before, whose programs fill the slots that `.values` leaves.
    pub(super) predecessor: Option<Arc<Fd>>,
    /// A table of operations, and the index of the module that takes it.
    pub(super) table: Option<(Table, Option<usize>)>,
}

impl Made {
    pub(super) fn is_skipped(&self) -> bool {
        matches!(self.handle.extra, Extra::Skipped)
    }
}

pub(super) struct Maker<'a> {
    pub(super) spec: &'static Spec,
    pub(super) plan: &'a Plan,
    pub(super) choices: &'a Choices,
    pub(super) folder: Option<&'a Folder>,
    /// The object's types in the kernel.
    pub(super) btf: Option<&'a Arc<Fd>>,
    pub(super) types: &'a KernelTypes,
    /// Whether only what is in the folder is wanted, at whatever size it has.
    pub(super) only_opens: bool,
}

impl Maker<'_> {
    pub(super) fn make_all(&self) -> Result<Vec<Made>> {
        self.plan.maps.iter().map(|map| self.make(map)).collect()
    }

    fn make(&self, map: &plan::Map) -> Result<Made> {
        let spec = self.spec.maps.iter().find(|it| it.name == map.name);
        let section = self.spec.sections.iter().copied().find(|it| *it == map.name);
        let name = spec.map(|it| it.name).or(section).unwrap_or("globals");
        let mut choice = self.choices.maps.get(&*map.name).cloned().unwrap_or_default();
        choice.migrate |= map.role == Role::Variables && self.choices.migrate_globals;
        let during = |verb: &'static str| {
            move |cause| Error::during(format!("{verb} the map `{}`", map.name), cause)
        };
        let shape = self.shape(map, spec, &choice).map_err(during("size"))?;
        let mut blueprint =
            Blueprint::new(map, shape, &self.plan.btf, self.btf).map_err(during("size"))?;

        let pin = choice.pin.clone().or_else(|| {
            (map.pinned && !self.only_opens).then(|| self.choices.pin_folder.join(name))
        });
        // The descriptions of USDT probes belong to one version's links.
        let persists = matches!(map.role, Role::Declared | Role::Variables)
            && !map.name.starts_with("__bpf_usdt_");
        let in_folder = self.folder.filter(|_| persists).map(|folder| folder.map_path(&map.name));
        let path = pin.clone().or(in_folder.transpose().map_err(during("find"))?);
        let is_wanted = choice.wanted.unwrap_or(!map.optional);
        let old = match (&choice.shared, &path) {
            (Some(shared), _) => Some(shared.clone()),
            (None, Some(path)) if is_wanted => {
                commands::pinned(path).map_err(during("open"))?.map(Arc::new)
            }
            _ => None,
        };
        let skipped =
            Handle::skipped(name, Arc::new(Fd::epoll().map_err(during("skip"))?), blueprint.shape);
        let (migration, predecessor, table) = Default::default();
        let mut made = Made {
            handle: skipped,
            is_reused: false,
            pin,
            persists,
            migration,
            predecessor,
            table,
        };
        if !is_wanted || (self.only_opens && old.is_none()) {
            return Ok(made);
        }

        let mut reused = None;
        if let Some(old) = old {
            let comparison = Comparison::new(&old, map, &self.plan.btf).map_err(during("reuse"))?;
            if self.only_opens {
                let found = comparison.found.shape;
                blueprint.shape.max_entries = found.max_entries;
                if spec.is_some_and(|it| it.typed_bytes == 0 || shape.is(&[MapType::StackTrace])) {
                    blueprint.shape.value_size = found.value_size;
                }
            }
            let path = path.filter(|_| choice.shared.is_none()).unwrap_or_default();
            let refusal = |difference| Error::PinnedShape { map: name, path, difference };
            // Each version of a deployment jumps only to its own programs.
            let is_versioned = shape.is(&[MapType::ProgArray]) && !map.slots.is_empty();
            match comparison.difference(&blueprint) {
                _ if is_versioned
                    && !self.only_opens
                    && made.pin.is_none()
                    && choice.shared.is_none() =>
                {
                    made.predecessor = Some(old)
                }
                None => reused = Some(old),
                Some(_) if choice.migrate && choice.shared.is_none() => {
                    let migration = Migration::new(old, &comparison, &blueprint);
                    made.migration = Some(migration.map_err(|loss| {
                        refusal(format!("to migrate it would lose data: {loss}"))
                    })?);
                }
                Some(difference) => return Err(refusal(difference)),
            }
        }
        made.is_reused = reused.is_some();
        let fd = match reused {
            Some(fd) => Ok(fd),
            None if map.role == Role::StructOps => self.create_table(map, &mut made),
            None => create(map, &mut blueprint, choice.template.as_deref()),
        };
        made.handle = fd.and_then(|fd| Handle::new(name, fd)).map_err(during("create"))?;
        made.handle.extra = match blueprint.inner {
            Some(inner) => Extra::Inner(inner),
            None if shape.is(&[MapType::Arena]) => {
                Extra::Arena(map_arena(&made, map).map_err(during("reach"))?)
            }
            None => Extra::Records {
                shortest: spec.map_or(0, |it| it.shortest),
                pages: self.choices.perf_pages,
                is_reused: made.is_reused,
            },
        };
        Ok(made)
    }

    fn shape(
        &self,
        map: &plan::Map,
        spec: Option<&spec::Map>,
        choice: &MapChoices,
    ) -> io::Result<Shape> {
        let mut shape = map.shape;
        if spec.is_some_and(|it| it.sized_by_cpus) {
            shape.max_entries = sys::possible_cpus()? as u32;
        }
        shape.max_entries = choice.entries.unwrap_or(shape.max_entries);
        let typed =
            spec.filter(|_| !shape.is(&[MapType::StackTrace])).map_or(0, |it| it.typed_bytes);
        match choice.value_size {
            Some(size)
                if (size as usize) < typed
                    || (shape.is_per_cpu() && typed != 0 && size as usize != typed) =>
            {
                Err(sys::invalid(format!(
                    "its values cannot have {size} bytes, since their type has {typed}"
                )))
            }
            size => Ok(Shape { value_size: size.unwrap_or(shape.value_size), ..shape }),
        }
    }

    fn create_table(&self, map: &plan::Map, made: &mut Made) -> io::Result<Arc<Fd>> {
        let name = struct_ops::value_name(&self.plan.btf, map)?;
        let found = self.types.find(Kind::Struct, None, &name)?;
        let found = found.ok_or_else(|| {
            io::Error::new(io::ErrorKind::NotFound, format!("this kernel has no `{name}`"))
        })?;
        let choice = |program: usize| self.choices.programs.get(&*self.plan.programs[program].name);
        let is_wanted = |program| choice(program).and_then(|it| it.wanted).unwrap_or(true);
        let table = struct_ops::fit(&self.plan.btf, map, found.btf, found.ty.id, is_wanted)?;
        let flags = map.shape.flags | found.module.map_or(0, |_| map_flag::MODULE_TYPE);
        let fd = commands::create_map(&NewMap {
            name: &map.name,
            shape: Shape { value_size: table.value.len() as u32, flags, ..map.shape },
            btf: self.btf.map(|fd| &**fd),
            types: [0, 0, table.value_type],
            module: found.module.map(|it| it.1),
            ..NewMap::default()
        });
        made.table = Some((table, found.module.map(|it| it.0)));
        fd.map(Arc::new)
    }
}

fn create(
    map: &plan::Map,
    blueprint: &mut Blueprint,
    template: Option<&Fd>,
) -> io::Result<Arc<Fd>> {
    let shape = blueprint.shape;
    if shape.holds_maps() && blueprint.inner.is_none() && template.is_none() {
        return Err(sys::invalid(
            "it needs `__array(values, ..)` in the source, or the builder's `inner_map`",
        ));
    }
    let created = blueprint.create(template).or_else(|error| match map.role {
        // No map can be mapped before Linux 5.5.
        Role::Variables if sys::is_unsupported(&error) => {
            blueprint.shape.flags &= !map_flag::MAPPABLE;
            blueprint.create(None)
        }
        Role::Declared if error.kind() == io::ErrorKind::InvalidInput => {
            let Shape { key_size, value_size, max_entries, flags, .. } = shape;
            let kind = MapType::from_number(shape.kind).map_or(shape.kind.to_string(), |it| format!("{it:?}"));
            Err(sys::invalid(format!(
                "this kernel takes no map of the kind {kind} with keys of {key_size} bytes, values of {value_size}, \
                 {max_entries} entries and the flags {flags:#x}; the builder has `value_size`, `resize` and `skip_map`"
            )))
        }
        _ => Err(error),
    });
    created.map(Arc::new)
}

fn map_arena(made: &Made, map: &plan::Map) -> io::Result<Section> {
    let Handle { fd, shape, .. } = &made.handle;
    let length = shape.max_entries as usize * sys::page_size();
    if map.contents.len() > length {
        return Err(sys::invalid(format!(
            "its globals have {} bytes, and it has {length}",
            map.contents.len()
        )));
    }
    let section = Section::new(Mapping::at(fd, shape.extra as usize, length)?);
    if !made.is_reused {
        section.write(0, &map.contents, 1);
    }
    Ok(section)
}

/// Gives each new section its first contents, and then freezes the constant ones.
pub(super) fn fill_sections(
    plan: &Plan,
    maps: &[Made],
    choices: &Choices,
    kconfig: &[u8],
) -> Result<()> {
    let is_new = |made: &Made| !made.is_reused && !made.is_skipped();
    for (index, (map, made)) in
        plan.maps.iter().zip(maps).enumerate().filter(|(_, it)| is_new(it.1))
    {
        let (handle, size) = (&made.handle, map.shape.value_size as usize);
        let mut contents =
            if map.role == Role::Kconfig { kconfig.to_vec() } else { map.contents.clone() };
        for (name, bytes) in &choices.config {
            if let Some(&(_, offset, _)) = plan.variables.get(*name).filter(|it| it.0 == index) {
                contents
                    .iter_mut()
                    .skip(offset as usize)
                    .zip(bytes)
                    .for_each(|(slot, byte)| *slot = *byte);
            }
        }
        for pointer in &map.pointers {
            let at = pointer.at as usize;
            let address = address(map, made, &maps[pointer.map], pointer.offset, choices)
                .map_err(handle.failure("fill"))?;
            contents[at..at + 8].copy_from_slice(&address.to_ne_bytes());
            if let Extra::Arena(section) = &handle.extra {
                section.write(at, &address.to_ne_bytes(), 8);
            }
        }
        if matches!(map.role, Role::Variables | Role::Constants | Role::Kconfig)
            && !contents.is_empty()
        {
            contents
                .resize(if map.shape.is_per_cpu() { size.next_multiple_of(8) } else { size }, 0);
            handle.update(
                "fill",
                &[0; 4],
                &contents.repeat(handle.value_bytes / contents.len()),
                0,
            )?;
        }
    }
    for (map, Made { handle, .. }) in plan.maps.iter().zip(maps) {
        if matches!(map.role, Role::Constants | Role::Kconfig) {
            commands::freeze(&handle.fd).map_err(handle.failure("freeze"))?;
        }
    }
    Ok(())
}

/// The address of a byte of `target`, for a variable of `holder`. Only a program can learn one in the kernel.
fn address(
    map: &plan::Map,
    holder: &Made,
    target: &Made,
    offset: u64,
    choices: &Choices,
) -> io::Result<u64> {
    if choices.persist.is_some() && holder.persists && !target.persists {
        return Err(sys::invalid(format!(
            "a variable of `{}` points to a constant, which would not outlive this version",
            map.name
        )));
    }
    if let Extra::Arena(section) = &target.handle.extra {
        return Ok((section.start().addr() as u64).wrapping_add(offset));
    }
    let scratch =
        commands::create_map(&NewMap { shape: Shape::single(8, 0), ..NewMap::default() })?;
    snippet::store(&scratch, [(0, Source::Address(&target.handle.fd, 0), 8)])?;
    let (scratch, mut start) = (Handle::new("address", Arc::new(scratch))?, [0; 8]);
    scratch.fetch(commands::Command::Lookup, &[0; 4], &mut start).map_err(io::Error::other)?;
    Ok(u64::from_ne_bytes(start).wrapping_add(offset))
}
