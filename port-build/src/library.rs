//! Kernel sources that travel inside a crate.

use crate::{cargo, files};
use include_dir::{Dir, DirEntry};
use port_model::{Diagnostic, Kind};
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
    /// Its crate's folder, and its own as the macro was given it.
    place: Option<[&'static str; 2]>,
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
            .embedded_from(::core::env!("CARGO_MANIFEST_DIR"), $folder)
    }};
}

/// The `port/*.h` headers, which every kernel can include.
pub(crate) const HEADERS: Library = Library::new("port", &HEADER_FILES);
const HEADER_FILES: Dir<'static> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/include");

impl Library {
    /// A library of `files`, which diagnostics show under `name`.
    pub const fn new(name: &'static str, files: &'static Dir<'static>) -> Self {
        Self { name, files, needs: &[], place: None }
    }

    #[doc(hidden)]
    #[must_use]
    pub const fn embedded_from(self, package: &'static str, folder: &'static str) -> Self {
        Self { place: Some([package, folder]), ..self }
    }

    /// The folder that it was embedded from, if a build script can still see that. Cargo does not
    /// compile its crate again for a new file, so there the folder is the truth.
    pub(crate) fn origin(&self) -> Option<PathBuf> {
        let ([package, folder], out_dir) = (self.place?, cargo::out_dir()?);
        let folder = PathBuf::from([package, folder.strip_prefix("$CARGO_MANIFEST_DIR")?].concat());
        (folder.is_dir() && !out_dir.starts_with(&folder)).then_some(folder)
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
            Some(_) => Err(Diagnostic::of(
                Kind::Setting,
                format!("two different libraries are named `{name}`"),
            )
            .help("if they are two versions of one crate, `cargo tree -d` shows who needs each")),
            None => {
                all.push(self);
                self.needs.iter().try_for_each(|library| library.gather(all))
            }
        }
    }

    /// Writes the files to a new folder under `parent`, and returns it with their paths.
    pub(crate) fn unpack(&self, parent: &Path) -> Result<(PathBuf, Vec<PathBuf>), Diagnostic> {
        let mut embedded = Vec::new();
        match self.origin() {
            Some(folder) => read(&folder, Path::new(""), &mut embedded)?,
            None => list(self.files, &mut embedded),
        }
        embedded.sort();
        // Named by content, so that no file of an earlier version is left to be included.
        let mut hasher = blake3::Hasher::new();
        for (path, contents) in &embedded {
            hasher.update(path.as_os_str().as_encoded_bytes());
            hasher.update(blake3::hash(contents).as_bytes());
        }
        let folder = parent.join(format!("{}-{}", self.name, &hasher.finalize().to_hex()[..12]));
        let unpack = |(path, contents): &File| {
            let path = folder.join(path);
            files::write(&path, contents).map(|()| path)
        };
        let paths = embedded.iter().map(unpack).collect::<Result<_, _>>()?;
        Ok((folder, paths))
    }
}

/// A path within a library, and the contents.
type File = (PathBuf, Vec<u8>);

fn list(folder: &Dir<'_>, all: &mut Vec<File>) {
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(folder) => list(folder, all),
            DirEntry::File(file) => all.push((file.path().to_owned(), file.contents().to_vec())),
        }
    }
}

fn read(root: &Path, folder: &Path, all: &mut Vec<File>) -> Result<(), Diagnostic> {
    for entry in
        std::fs::read_dir(root.join(folder)).map_err(files::failure("read", root))?.flatten()
    {
        let (path, name) = (entry.path(), folder.join(entry.file_name()));
        if path.is_dir() {
            read(root, &name, all)?;
        } else if path.is_file() {
            all.push((name, files::read(&path)?));
        }
    }
    Ok(())
}
