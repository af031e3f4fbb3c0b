//! What the builder has been told.

use crate::ebpf::sys::Fd;
use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

/// Programs and maps go by name.
#[derive(Debug)]
pub(crate) struct Choices {
    pub(crate) config: HashMap<&'static str, Vec<u8>>,
    pub(crate) programs: HashMap<&'static str, ProgramChoices>,
    pub(crate) maps: HashMap<&'static str, MapChoices>,
    pub(crate) pin_folder: PathBuf,
    pub(crate) perf_pages: usize,
    pub(crate) persist: Option<PathBuf>,
    pub(crate) migrate_globals: bool,
    pub(crate) kernel_btf: Option<PathBuf>,
    pub(crate) kconfig: String,
    /// The first descriptor that could not be copied.
    pub(crate) failure: Option<io::Error>,
}

#[derive(Debug, Default)]
pub(crate) struct ProgramChoices {
    pub(crate) wanted: Option<bool>,
    pub(crate) target: Option<String>,
    /// The program that has the target.
    pub(crate) owner: Option<Fd>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct MapChoices {
    pub(crate) wanted: Option<bool>,
    pub(crate) entries: Option<u32>,
    pub(crate) value_size: Option<u32>,
    pub(crate) pin: Option<PathBuf>,
    pub(crate) shared: Option<Arc<Fd>>,
    /// A map like those that it will hold.
    pub(crate) template: Option<Arc<Fd>>,
    pub(crate) migrate: bool,
}

impl Default for Choices {
    fn default() -> Self {
        let (config, programs, maps, persist, migrate_globals, kernel_btf, kconfig, failure) =
            Default::default();
        let (pin_folder, perf_pages) = (PathBuf::from("/sys/fs/bpf"), 64);
        Self {
            config,
            programs,
            maps,
            pin_folder,
            perf_pages,
            persist,
            migrate_globals,
            kernel_btf,
            kconfig,
            failure,
        }
    }
}
