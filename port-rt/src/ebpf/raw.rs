//! What generated code tells the loader, and gets from it. Not for direct use.

pub use super::load::Loaded;
pub use super::shared::Globals;

/// The offset of one of the `length` elements of the global array `name`, which starts at `start`.
pub fn element<T>(
    name: &'static str,
    start: usize,
    length: u32,
    index: u32,
) -> super::Result<usize> {
    match index < length {
        true => Ok(start + index as usize * size_of::<T>()),
        false => Err(super::Error::OutOfRange { map: name, index, length }),
    }
}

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
    fn assemble(loaded: &Loaded) -> super::Result<Self>;
}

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

/// A linked object. The fields are those of `port_model`'s types of the same names.
#[derive(Debug)]
#[expect(missing_docs)]
pub struct Spec {
    pub name: &'static str,
    pub elf: &'static [u8],
    pub programs: &'static [Program],
    pub maps: &'static [Map],
    pub data: &'static [Data],
}

#[derive(Debug)]
#[expect(missing_docs)]
pub struct Program {
    pub name: &'static str,
    pub section: &'static str,
    pub optional: bool,
}

#[derive(Debug)]
#[expect(missing_docs)]
pub struct Map {
    pub name: &'static str,
    pub pinned: bool,
    pub sized_by_cpus: bool,
    pub shape: Shape,
    pub inner: Option<Shape>,
    pub slots: &'static [(u32, &'static str)],
}

/// A size of zero is one that the source leaves to the loader.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs)]
pub struct Shape {
    pub kind: u32,
    pub key_size: u32,
    pub value_size: u32,
    pub max_entries: u32,
    pub flags: u32,
}

#[derive(Debug)]
#[expect(missing_docs)]
pub struct Data {
    pub name: &'static str,
    pub size: u32,
    pub contents: Option<usize>,
    pub references: &'static [usize],
}

impl Program {
    /// The part of the section's name after its kind: what to attach to.
    pub(super) fn target(&self) -> Option<&'static str> {
        self.section.split_once('/').map(|(_, target)| target).filter(|target| !target.is_empty())
    }
}
