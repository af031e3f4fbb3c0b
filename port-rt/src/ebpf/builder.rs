//! Choices that must be made before loading.

use super::raw::{Config, Id, Module};
use super::{Result, load};
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::path::PathBuf;

/// Loads a generated `Module` with changes. Get one from `Module::builder()`.
///
/// It names programs and maps by the generated `ProgramId` and `MapId`.
#[derive(Debug)]
#[must_use]
pub struct Builder<M> {
    choices: Choices,
    module: PhantomData<fn() -> M>,
}

/// The choices, by the index of each program and map.
#[derive(Clone, Debug)]
pub(super) struct Choices {
    pub(super) config: BTreeMap<&'static str, Vec<u8>>,
    pub(super) wanted: BTreeMap<usize, bool>,
    pub(super) targets: BTreeMap<usize, String>,
    pub(super) sizes: BTreeMap<usize, u32>,
    pub(super) pins: BTreeMap<usize, PathBuf>,
    pub(super) pin_folder: PathBuf,
    pub(super) perf_pages: usize,
}

impl<M> Default for Builder<M> {
    fn default() -> Self {
        let (config, wanted, targets, sizes, pins) = Default::default();
        let (pin_folder, perf_pages) = (PathBuf::from("/sys/fs/bpf"), 64);
        let choices = Choices { config, wanted, targets, sizes, pins, pin_folder, perf_pages };
        Self { choices, module: PhantomData }
    }
}

impl<M: Module> Builder<M> {
    /// Sets the `const volatile` globals.
    pub fn config(mut self, config: M::Config) -> Self {
        config.each(&mut |name, bytes| drop(self.choices.config.insert(name, bytes.to_vec())));
        self
    }

    /// Leaves a program out, such as one that this kernel would refuse.
    pub fn skip(mut self, program: M::ProgramId) -> Self {
        self.choices.wanted.insert(program.index(), false);
        self
    }

    /// Loads an optional program: one whose section starts with `?`.
    pub fn enable(mut self, program: M::ProgramId) -> Self {
        self.choices.wanted.insert(program.index(), true);
        self
    }

    /// Names what an `fentry`, `fexit`, `tp_btf`, `lsm` or `iter` program is for, in place of its section.
    pub fn target(mut self, program: M::ProgramId, target: impl Into<String>) -> Self {
        self.choices.targets.insert(program.index(), target.into());
        self
    }

    /// Sets a map's number of entries, or a ring buffer's bytes.
    pub fn resize(mut self, map: M::MapId, max_entries: u32) -> Self {
        self.choices.sizes.insert(map.index(), max_entries);
        self
    }

    /// Reuses the map that is pinned at `path` in a BPF file system, or else pins a new one there.
    ///
    /// One of another kind, capacity, flags, key size or value size is an error.
    pub fn pin(mut self, map: M::MapId, path: impl Into<PathBuf>) -> Self {
        self.choices.pins.insert(map.index(), path.into());
        self
    }

    /// Sets the folder for maps with `LIBBPF_PIN_BY_NAME`; `/sys/fs/bpf` by default.
    pub fn pin_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.choices.pin_folder = folder.into();
        self
    }

    /// Sets the pages of each CPU's part of a perf buffer: a power of two, 64 by default.
    pub fn perf_pages(mut self, pages: usize) -> Self {
        self.choices.perf_pages = pages;
        self
    }

    /// Creates the maps and has the kernel verify the programs.
    pub fn load(self) -> Result<M> {
        load::load(M::SPEC, self.choices, M::assemble)
    }
}
