//! Portable names for files, so that no output depends on where a checkout lies.
//!
//! A file's name is its path from the base folder, which is the package's root. Folders that lie
//! elsewhere are mounted under a label: `[noise]/perlin.hlsl`.

use std::path::{Component, Path, PathBuf};

/// The label of Port's own headers.
pub(crate) const PORT: &str = "[port]";

/// The folders that a kernel's files come from.
pub(crate) struct Tree {
    base: PathBuf,
    mounts: Vec<Mount>,
    /// The folders to search for headers.
    includes: Vec<PathBuf>,
}

/// A folder outside the base.
pub(crate) struct Mount {
    pub(crate) label: String,
    folder: PathBuf,
    /// The folder as clang is told it.
    pub(crate) argument: PathBuf,
    /// Whether it is a copy of embedded files, whose real place would help nobody.
    embedded: bool,
}

impl Tree {
    pub(crate) fn new(base: PathBuf) -> Self {
        Self { base, mounts: Vec::new(), includes: Vec::new() }
    }

    pub(crate) fn with_includes(self, includes: Vec<PathBuf>) -> Self {
        Self { includes, ..self }
    }

    pub(crate) fn includes(&self) -> &[PathBuf] {
        &self.includes
    }

    pub(crate) fn base(&self) -> &Path {
        &self.base
    }

    /// Outer folders before those inside them.
    pub(crate) fn mounts(&self) -> &[Mount] {
        &self.mounts
    }

    pub(crate) fn mount(&mut self, name: &str, folder: PathBuf, embedded: bool) {
        let mut label = format!("[{name}]");
        while self.mounts.iter().any(|mount| mount.label == label) {
            label.insert(label.len() - 1, '_');
        }
        // Clang cannot map a path with `=` to a label, and the way from the base mostly has none.
        let argument = match self.base.canonicalize() {
            Ok(base) if folder.to_string_lossy().contains('=') => {
                Path::new(".").join(route(&base, &folder))
            }
            _ => folder.clone(),
        };
        self.mounts.push(Mount { label, folder, argument, embedded });
        self.mounts.sort_by_cached_key(|mount| mount.folder.components().count() as u64);
    }

    /// Whether `path` is reached from the base or from a mounted folder.
    pub(crate) fn holds(&self, path: &Path) -> bool {
        path.is_relative() || path.starts_with(&self.base) || self.mount_of(path).is_some()
    }

    /// The innermost mount that has `path`, and its folder as `path` spells it.
    fn mount_of(&self, path: &Path) -> Option<(&Mount, PathBuf)> {
        self.mounts.iter().rev().find_map(|mount| {
            let spellings = [self.base.join(&mount.argument), mount.folder.clone()];
            Some((mount, spellings.into_iter().find(|folder| path.starts_with(folder))?))
        })
    }

    /// The portable name of `path`, which may be relative to the base.
    pub(crate) fn name(&self, path: &Path) -> String {
        let path = self.base.join(path);
        // A folder above the base has the base's own name in it, which a checkout is free to choose.
        let is_nearer =
            |folder: &Path| !(path.starts_with(&self.base) && self.base.starts_with(folder));
        match self.mount_of(&path).filter(|(_, folder)| is_nearer(folder)) {
            Some((mount, folder)) => format!("{}/{}", mount.label, route(&folder, &path)),
            None => route(&self.base, &path),
        }
    }

    /// The portable name of a path that a compiler printed; a system header keeps its path.
    pub(crate) fn printed_name(&self, path: &str) -> String {
        if self.holds(Path::new(path)) { self.name(&self.path(path)) } else { path.to_owned() }
    }

    /// The absolute path that `name` stands for. An absolute name stands for itself.
    pub(crate) fn path(&self, name: &str) -> PathBuf {
        match self.split(name) {
            Some((mount, rest)) => mount.folder.join(rest),
            None => self.base.join(name),
        }
    }

    fn split<'a>(&self, name: &'a str) -> Option<(&Mount, &'a str)> {
        let (label, rest) = name.split_once('/')?;
        Some((self.mounts.iter().find(|mount| mount.label == label)?, rest))
    }

    /// `name` for a compiler that runs in the base: never a flag, whatever its first letter.
    pub(crate) fn argument(&self, name: &str) -> PathBuf {
        match self.split(name) {
            Some((mount, rest)) => mount.argument.join(rest),
            None => Path::new(".").join(name),
        }
    }

    /// `name` as the user would look for it.
    pub(crate) fn display(&self, name: &str) -> String {
        if self.split(name).is_some_and(|(mount, _)| mount.embedded) {
            return name.to_owned();
        }
        let (path, here) = (self.path(name), std::env::current_dir().unwrap_or_default());
        path.strip_prefix(here).unwrap_or(&path).display().to_string()
    }
}

/// The shortest way from `folder` to `path`, with `/` between the steps.
fn route(folder: &Path, path: &Path) -> String {
    let shared = folder.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let mut steps = vec![Component::ParentDir; folder.components().count() - shared];
    for step in path.components().skip(shared) {
        // `link/..` is not where it started.
        let undoes = step == Component::ParentDir
            && matches!(steps.last(), Some(Component::Normal(_)))
            && !folder.join(steps.iter().collect::<PathBuf>()).is_symlink();
        if undoes {
            steps.pop();
        } else {
            steps.push(step);
        }
    }
    let steps: Vec<_> = steps.iter().map(|step| step.as_os_str().to_string_lossy()).collect();
    steps.join("/")
}

/// A file's name without folders and extensions, as part of an identifier.
pub(crate) fn stem(name: &str) -> String {
    let file = name.rsplit('/').next().unwrap_or(name);
    let stem = file.split('.').next().unwrap_or(file);
    stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn names_are_relative_and_lead_back() {
        let mut tree = Tree::new("/a/package".into());
        tree.mount("noise", "/a/package/target/noise".into(), true);
        for (path, name) in [
            ("./kernels/../x.h", "x.h"),
            ("/a/package/../shared/x.h", "../shared/x.h"),
            ("/a/shared/x.h", "../shared/x.h"),
            ("/a/package/target/noise/sub/x.h", "[noise]/sub/x.h"),
        ] {
            assert_eq!(tree.name(Path::new(path)), name);
            assert_eq!(tree.name(&tree.path(name)), name);
        }
        assert_eq!(tree.argument("-x.c"), Path::new("./-x.c"));
    }
}
