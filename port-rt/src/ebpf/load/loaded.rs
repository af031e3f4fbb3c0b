//! What loading gives to generated code.

use crate::ebpf::error::{Error, Result};
use crate::ebpf::globals::Globals;
use crate::ebpf::maps::{FromHandle, Handle};
use crate::ebpf::program::{Program, kind};
use crate::ebpf::spec::{Config, Id, Spec};

/// A generated `Module`.
pub trait Module: Sized {
    /// Its `const volatile` globals.
    type Config: Config;
    /// Names its programs.
    type ProgramId: Id;
    /// Names its maps.
    type MapId: Id;

    /// What to load.
    const SPEC: &'static Spec;

    /// Gives each program and map its type.
    fn assemble(loaded: &Loaded) -> Result<Self>;
}

/// A loaded object, whose parts have no types yet. They are in the order of its [`Spec`].
pub struct Loaded {
    pub(super) programs: Vec<Program<kind::Other>>,
    pub(super) maps: Vec<Handle>,
    pub(super) globals: Globals,
}

fn absent(what: &str) -> Error {
    Error::invalid(format!("find a {what}"), "the bindings do not fit their object")
}

impl Loaded {
    /// The map of this index.
    pub fn map<M: FromHandle>(&self, index: usize) -> Result<M> {
        M::from_handle(self.maps.get(index).ok_or_else(|| absent("map"))?.clone())
    }

    /// The program of this index.
    pub fn program<K>(&self, index: usize) -> Result<Program<K>> {
        self.programs.get(index).map(Program::cast).ok_or_else(|| absent("program"))
    }

    /// The writable sections.
    pub fn globals(&self) -> Globals {
        self.globals.clone()
    }
}
