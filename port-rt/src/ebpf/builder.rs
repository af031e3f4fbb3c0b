//! Choices that must be made before loading.

use super::error::Result;
use super::load::{self, Choices, MapChoices, Module, ProgramChoices};
use super::maps::Map;
use super::spec::{Config, Id};
use super::sys::{AsFd, Fd};
use std::marker::PhantomData;
use std::path::PathBuf;

/// Loads a generated `Module` with changes. Get one from `Module::builder()`.
///
/// It names programs and maps by the generated `ProgramId` and `MapId`.
///
/// ```
/// # mod sizes {
/// #     use port_rt::ebpf::{Builder, Result, raw};
/// #     pub struct Module;
/// #     pub struct Config { pub large: u32 }
/// #     #[allow(non_camel_case_types)] #[derive(Clone, Copy)] pub enum MapId { by_length }
/// #     impl raw::Id for MapId { fn index(self) -> usize { 0 } }
/// #     impl raw::Config for Config { fn each(&self, _: &mut raw::Setter<'_>) {} }
/// #     impl Module { pub fn builder() -> Builder<Self> { Builder::default() } }
/// #     impl raw::Module for Module {
/// #         type Config = Config; type ProgramId = MapId; type MapId = MapId;
/// #         const SPEC: &raw::Spec = &raw::Spec { name: "", object: &[], programs: &[], maps: &[], sections: &[] };
/// #         fn assemble(_: &raw::Loaded) -> Result<Self> { Ok(Self) }
/// #     }
/// # }
/// // After `port_rt::include_kernel!("sizes");`.
/// fn load() -> port_rt::ebpf::Result<sizes::Module> {
///     sizes::Module::builder()
///         .config(sizes::Config { large: 64 })
///         .resize(sizes::MapId::by_length, 1 << 16)
///         .persist("/sys/fs/bpf/sizes")
///         .load()
/// }
/// ```
#[derive(Debug)]
#[must_use]
pub struct Builder<M> {
    choices: Choices,
    /// A later build of the kernel, in place of the embedded one.
    object: Option<&'static [u8]>,
    module: PhantomData<fn() -> M>,
}

impl<M> Default for Builder<M> {
    fn default() -> Self {
        Self { choices: Choices::default(), object: None, module: PhantomData }
    }
}

#[cfg(all(feature = "reload", debug_assertions))]
impl<M> Builder<M> {
    pub(crate) fn for_object(object: &'static [u8]) -> Self {
        Self { object: Some(object), ..Self::default() }
    }
}

impl<M: Module> Builder<M> {
    fn program(mut self, program: M::ProgramId, change: impl FnOnce(&mut ProgramChoices)) -> Self {
        change(self.choices.programs.entry(M::SPEC.programs[program.index()].name).or_default());
        self
    }

    fn map(mut self, map: M::MapId, change: impl FnOnce(&mut MapChoices)) -> Self {
        change(self.choices.maps.entry(M::SPEC.maps[map.index()].name).or_default());
        self
    }

    /// Sets the `const volatile` globals.
    pub fn config(mut self, config: M::Config) -> Self {
        config.each(&mut |name, bytes| drop(self.choices.config.insert(name, bytes.to_vec())));
        self
    }

    /// Leaves a program out, such as one that this kernel would refuse.
    pub fn skip(self, program: M::ProgramId) -> Self {
        self.load_if(program, false)
    }

    /// Loads an optional program: one whose section starts with `?`.
    pub fn enable(self, program: M::ProgramId) -> Self {
        self.load_if(program, true)
    }

    /// Enables or skips a program, as by an answer of [`Kernel`](crate::ebpf::Kernel).
    pub fn load_if(self, program: M::ProgramId, wanted: bool) -> Self {
        self.program(program, |it| it.wanted = Some(wanted))
    }

    /// Names what an `fentry`, `fexit`, `tp_btf`, `lsm` or `iter` program is for, in place of its section.
    /// `module:function` looks in one module only.
    pub fn target(self, program: M::ProgramId, target: impl Into<String>) -> Self {
        self.program(program, |it| it.target = Some(target.into()))
    }

    /// Has an `freplace`, `fentry` or `fexit` program find its target among the functions of a loaded program.
    pub fn target_program(mut self, program: M::ProgramId, owner: impl AsFd) -> Self {
        let owner = Fd::duplicate(owner).map_err(|error| self.choices.failure = Some(error));
        self.program(program, |it| it.owner = owner.ok())
    }

    /// Sets a map's number of entries, or a ring buffer's bytes.
    pub fn resize(self, map: M::MapId, max_entries: u32) -> Self {
        self.map(map, |it| it.entries = Some(max_entries))
    }

    /// Sets the bytes of a map's values, such as 8 for each frame of a stack trace.
    ///
    /// A value that has a type can only grow. Typed reads then give its start, and
    /// [`untyped`](Map::untyped) reads and writes all of it.
    pub fn value_size(self, map: M::MapId, bytes: u32) -> Self {
        self.map(map, |it| it.value_size = Some(bytes))
    }

    /// Leaves a map out, such as one of a kind that this kernel lacks. No program may reach a use of it.
    pub fn skip_map(self, map: M::MapId) -> Self {
        self.map(map, |it| it.wanted = Some(false))
    }

    /// Creates an optional table of operations: one whose section starts with `?`.
    pub fn enable_map(self, map: M::MapId) -> Self {
        self.map(map, |it| it.wanted = Some(true))
    }

    /// Shows a map of maps, whose source does not say, one like those that it will hold.
    pub fn inner_map(self, map: M::MapId, like: &impl Map) -> Self {
        self.map(map, |it| it.template = Some(like.handle().fd.clone()))
    }

    /// Uses a map of another module in place of a new one. It is compared as for [`pin`](Self::pin).
    pub fn share(self, map: M::MapId, other: &impl Map) -> Self {
        self.map(map, |it| it.shared = Some(other.handle().fd.clone()))
    }

    /// Reuses the map that is pinned at `path` in a BPF file system, or else pins a new one there.
    ///
    /// One of another kind, capacity or flags is an error, and so is one in whose key or value a
    /// member has another name, place or type. To compare those takes `CAP_SYS_ADMIN`.
    pub fn pin(self, map: M::MapId, path: impl Into<PathBuf>) -> Self {
        self.map(map, |it| it.pin = Some(path.into()))
    }

    /// Sets the folder for maps with `LIBBPF_PIN_BY_NAME`; `/sys/fs/bpf` by default.
    pub fn pin_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.choices.pin_folder = folder.into();
        self
    }

    /// Keeps the maps, the globals and every link in a folder of a BPF file system, and takes over those that are there.
    ///
    /// Attaching then replaces the program that the folder has at that place, and dropping a link
    /// detaches nothing. Until the first `attach`, a version that is running goes on undisturbed.
    pub fn persist(mut self, folder: impl Into<PathBuf>) -> Self {
        self.choices.persist = Some(folder.into());
        self
    }

    /// Replaces a pinned map whose types or capacity have changed, and copies its entries by the names of their members.
    ///
    /// New members are zero. A conversion that could lose data is an error. The copy is the last step
    /// of `load`: what the running version does to an entry after that is read, until `attach`
    /// replaces it, stays in the old map. A ring or perf buffer starts empty.
    pub fn migrate(self, map: M::MapId) -> Self {
        self.map(map, |it| it.migrate = true)
    }

    /// The same for the globals under [`persist`](Self::persist). A new one has the source's first value.
    pub fn migrate_globals(mut self) -> Self {
        self.choices.migrate_globals = true;
        self
    }

    /// Takes the kernel's types for CO-RE from a file of BTF or a `vmlinux` image.
    pub fn kernel_btf(mut self, path: impl Into<PathBuf>) -> Self {
        self.choices.kernel_btf = Some(path.into());
        self
    }

    /// Gives `__kconfig` variables lines such as `CONFIG_HZ=250`, which count before the kernel's own.
    pub fn kconfig(mut self, lines: impl Into<String>) -> Self {
        self.choices.kconfig = lines.into();
        self
    }

    /// Sets the pages of each CPU's part of a perf buffer: a power of two, 64 by default.
    pub fn perf_pages(mut self, pages: usize) -> Self {
        self.choices.perf_pages = pages;
        self
    }

    /// Creates the maps and has the kernel verify the programs.
    pub fn load(self) -> Result<M> {
        load::load(M::SPEC, self.object.unwrap_or(M::SPEC.object), self.choices, M::assemble)
    }
}
