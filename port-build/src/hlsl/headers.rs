//! The files of one HLSL source, from the disk.

use crate::build::Build;
use crate::files;
use crate::trace::Trace;
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

pub(super) struct Headers<'a> {
    build: &'a Build<'a>,
    trace: &'a mut Trace,
    /// The name under which each file was first found, by its canonical path.
    names: HashMap<PathBuf, String>,
}

impl<'a> Headers<'a> {
    pub fn new(build: &'a Build<'a>, source: &str, trace: &'a mut Trace) -> Self {
        let mut headers = Self { build, trace, names: HashMap::new() };
        headers.name_of(&build.tree.path(source));
        headers
    }

    fn name_of(&mut self, path: &Path) -> String {
        let name = self.build.tree.name(path);
        self.trace.files.insert(name.clone());
        self.names
            .entry(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
            .or_insert(name)
            .clone()
    }
}

impl port_hlsl::Files for Headers<'_> {
    fn find(&mut self, header: &str, beside: Option<&str>) -> Option<String> {
        let tree = &self.build.tree;
        let beside = beside.and_then(|name| Some(tree.path(name).parent()?.to_owned()));
        for folder in
            beside.into_iter().chain(self.build.includes.iter().map(|name| tree.path(name)))
        {
            let path = tidy(&folder.join(header));
            if path.is_file() {
                return Some(self.name_of(&path));
            }
            self.trace.absent.insert(tree.name(&path));
        }
        None
    }

    fn read(&mut self, name: &str) -> Result<Vec<u8>, String> {
        files::read(&self.build.tree.path(name)).map_err(|error| error.message)
    }
}

/// `path` without `.` and `..`, where that names the same file, so that a header has one name.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir && !tidied.is_symlink() && tidied.file_name().is_some()
        {
            tidied.pop();
        } else {
            tidied.push(component);
        }
    }
    tidied
}
