//! Kernel sources that travel inside a crate.

use crate::files;
use include_dir::{Dir, DirEntry, File};
use port_model::Diagnostic;
use std::path::{Path, PathBuf};

/// Sources and headers that a crate embeds, for other crates' build scripts to link.
///
/// Make one with [`library!`](crate::library!) and export it as `PORT`. Its folder joins the
/// include path, and its source files in the kernel's language are linked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Library {
    name: &'static str,
    files: &'static Dir<'static>,
    needs: &'static [Library],
}

/// Embeds a folder as a [`Library`].
///
/// ```
/// pub const PORT: port_build::Library =
///     port_build::library!("headers", "$CARGO_MANIFEST_DIR/include");
/// ```
#[macro_export]
macro_rules! library {
    ($name:expr, $folder:tt) => {{
        use $crate::include_dir;
        const FILES: include_dir::Dir<'static> = include_dir::include_dir!($folder);
        $crate::Library::new($name, &FILES)
    }};
}

/// The `port/*.h` headers, which every kernel can include.
pub(crate) const HEADERS: Library = library!("port", "$CARGO_MANIFEST_DIR/include");

impl Library {
    /// A library of `files`, which diagnostics show under `name`.
    pub const fn new(name: &'static str, files: &'static Dir<'static>) -> Self {
        Self { name, files, needs: &[] }
    }

    /// Names the libraries that this one calls. Each is linked once, however many need it.
    #[must_use]
    pub const fn needs(self, libraries: &'static [Library]) -> Self {
        Self { needs: libraries, ..self }
    }

    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    /// Adds this library and those it needs to `all`, each once.
    pub(crate) fn gather(self, all: &mut Vec<Self>) -> Result<(), Diagnostic> {
        let name = self.name;
        match all.iter().find(|known| known.name == name) {
            Some(known) if known.files == self.files => Ok(()),
            Some(_) => Err(Diagnostic::new(format!("two different libraries are named `{name}`"))
                .help(
                    "if they are two versions of one crate, `cargo tree -d` shows who needs each",
                )),
            None => {
                all.push(self);
                self.needs.iter().try_for_each(|library| library.gather(all))
            }
        }
    }

    /// Writes the files to a new folder under `parent`, and returns it with their paths.
    pub(crate) fn unpack(&self, parent: &Path) -> Result<(PathBuf, Vec<PathBuf>), Diagnostic> {
        let mut embedded = Vec::new();
        list(self.files, &mut embedded);
        embedded.sort_by_key(|file| file.path());
        // Named by content, so that no file of an earlier version is left to be included.
        let mut hasher = blake3::Hasher::new();
        for file in &embedded {
            hasher.update(file.path().as_os_str().as_encoded_bytes());
            hasher.update(blake3::hash(file.contents()).as_bytes());
        }
        let folder = parent.join(format!("{}-{}", self.name, &hasher.finalize().to_hex()[..12]));
        let unpack = |file: &&File<'_>| {
            let path = folder.join(file.path());
            files::write(&path, file.contents()).map(|()| path)
        };
        let paths = embedded.iter().map(unpack).collect::<Result<_, _>>()?;
        Ok((folder, paths))
    }
}

fn list<'a>(folder: &'a Dir<'a>, files: &mut Vec<&'a File<'a>>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(folder) => list(folder, files),
            DirEntry::File(file) => files.push(file),
        }
    }
}
