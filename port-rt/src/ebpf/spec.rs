//! What generated code tells the loader beyond the object itself.

/// Takes a global's name and bytes.
pub type Setter<'a> = dyn FnMut(&'static str, &[u8]) + 'a;

/// A generated `Config`.
pub trait Config {
    /// Passes on each global.
    fn each(&self, set: &mut Setter<'_>);
}

/// A generated `ProgramId` or `MapId`.
pub trait Id {
    /// Its place in the [`Spec`]'s list.
    fn index(self) -> usize;
}

/// A kernel.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// Its name.
    pub name: &'static str,
    /// Its ELF file.
    pub object: &'static [u8],
    /// Its programs.
    pub programs: &'static [Program],
    /// Its maps.
    pub maps: &'static [Map],
    /// The sections that hold its live globals.
    pub sections: &'static [&'static str],
}

/// The fields are those of `port_model::Program`.
#[derive(Debug)]
#[expect(missing_docs)]
pub struct Program {
    pub name: &'static str,
    pub section: &'static str,
    pub optional: bool,
}

/// A map.
#[derive(Debug)]
pub struct Map {
    /// Its name.
    pub name: &'static str,
    /// Whether it gets an entry for each CPU.
    pub sized_by_cpus: bool,
    /// The size of the Rust type of its values; zero if it has none.
    pub typed_bytes: usize,
    /// The bytes that a record must have.
    pub shortest: usize,
}
