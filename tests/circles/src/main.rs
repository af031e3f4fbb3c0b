//! Fails if files of one of Port's crates import each other in a circle.
//!
//! A name counts for the file that defines it, through any re-exports. A module may use what its
//! parents define, as Rust counts it a part of them.

mod source;

use source::{Path, Source};
use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::{fs, process};

/// A crate's files, by their modules.
struct Crate(BTreeMap<Path, Source>);

fn main() -> Result<(), Box<dyn Error>> {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut failed = false;
    for entry in fs::read_dir(&root)?.chain(fs::read_dir(root.join("compilers"))?) {
        let entry = entry?;
        let (name, folder, mut files) =
            (entry.file_name(), entry.path().join("src"), Crate(BTreeMap::new()));
        if folder.is_dir() {
            files.read(&folder, &[])?;
        }
        for circle in files.circles() {
            eprintln!(
                "{}: these import each other in a circle:\n  {}",
                name.display(),
                circle.join("\n  ")
            );
            failed = true;
        }
    }
    process::exit(failed.into())
}

impl Crate {
    fn read(&mut self, folder: &std::path::Path, parent: &[String]) -> Result<(), Box<dyn Error>> {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let is_parent = ["mod", "lib", "main"].contains(&&*stem);
            let module = if is_parent { parent.to_vec() } else { [parent, &[stem]].concat() };
            if path.is_dir() {
                self.read(&path, &module)?;
            } else if path.extension().is_some_and(|it| it == "rs") {
                self.add(module, &fs::read_to_string(&path)?)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, module: Path, text: &str) -> Result<(), Box<dyn Error>> {
        let source = Source::new(&module, text.parse()?);
        self.0.insert(module, source);
        Ok(())
    }

    /// The file that `path` leads to, and whether that is known to define it.
    fn resolve(&self, path: &[String], depth: usize) -> (Path, bool) {
        let known = (0..=path.len()).rfind(|&len| self.0.contains_key(&path[..len])).unwrap_or(0);
        let (module, rest) = path.split_at(known);
        let (Some(source), [name, rest @ ..], ..16) = (self.0.get(module), rest, depth) else {
            return (module.to_vec(), false);
        };
        if let Some(import) = source.imports.get(name) {
            return self.resolve(&[import, rest].concat(), depth + 1);
        }
        let through = |glob: &Path| self.resolve(&[glob, &path[known..]].concat(), depth + 4);
        match source.defines.contains(name) {
            true => (module.to_vec(), true),
            false => {
                source.globs.iter().map(through).find(|it| it.1).unwrap_or((module.to_vec(), false))
            }
        }
    }

    /// Each group of files that all reach each other, as its imports.
    fn circles(&self) -> BTreeSet<Vec<String>> {
        let mut imports = BTreeMap::<&Path, BTreeMap<Path, &Path>>::new();
        for (module, source) in &self.0 {
            let needs = source.needs.iter().map(|path| (self.resolve(path, 0).0, path));
            imports.insert(module, needs.filter(|(file, _)| !module.starts_with(file)).collect());
        }
        let reach = |start: &Path| {
            let (mut seen, mut open) = (BTreeSet::new(), vec![start.clone()]);
            while let Some(file) = open.pop() {
                let next = imports.get(&file).into_iter().flat_map(BTreeMap::keys);
                open.extend(next.filter(|it| seen.insert((*it).clone())).cloned());
            }
            seen
        };
        let reached: BTreeMap<_, _> = self.0.keys().map(|file| (file, reach(file))).collect();
        let name = |path: &Path| [&["crate".to_owned()], &path[..]].concat().join("::");
        let circle = |start: &Path| -> Vec<String> {
            let is_in = |it: &Path| {
                reached[start].contains(it)
                    && reached.get(it).is_some_and(|all| all.contains(start))
            };
            let all = imports.iter().flat_map(|(from, all)| all.iter().map(move |it| (*from, it)));
            let inside = all.filter(|(from, (to, _))| is_in(from) && is_in(to));
            inside
                .map(|(from, (to, why))| {
                    format!(
                        "{} -> {}, for {}",
                        name(from),
                        name(to),
                        why.last().unwrap_or(&name(to))
                    )
                })
                .collect()
        };
        self.0.keys().map(circle).filter(|it| !it.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn circles(b: &str) -> Vec<String> {
        let mut files = Crate(BTreeMap::new());
        files.add(vec![], "mod a; mod b; pub use a::*; pub use b::B as Renamed;").unwrap();
        files.add(vec!["a".into()], "use crate::{Renamed}; pub struct A;").unwrap();
        files.add(vec!["b".into()], &format!("pub struct B; {b}")).unwrap();
        files.circles().into_iter().flatten().collect()
    }

    #[test]
    fn a_circle_shows_through_re_exports_and_paths() {
        let both = ["crate::a -> crate::b, for Renamed", "crate::b -> crate::a, for A"];
        assert_eq!(circles("use super::A;"), both);
        assert_eq!(circles("fn f(_: crate::a::A) {}"), both);
        assert_eq!(circles("mod inner { use super::super::{a::{A}}; }"), both);
        assert!(circles("use std::fmt; mod tests { use crate::A; }").is_empty());
    }
}
