//! The places where a file that is not there would change the build.

use super::settings::Build;
use crate::files;
use crate::trace::Trace;
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

fn is_own(name: &&str) -> bool {
    Path::new(name).is_relative()
}

fn folder_of(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn join(folder: &str, spelling: &str) -> String {
    if folder.is_empty() { spelling.to_owned() } else { format!("{folder}/{spelling}") }
}

impl Build<'_> {
    /// The folders that are searched for every header, in their order.
    fn search_path<'t>(&'t self, trace: &'t Trace) -> Vec<&'t str> {
        // The compiler's list repeats the kernel's own folders, by paths that only this checkout has.
        let is_further = |folder: &&String| {
            !self.includes.iter().any(|own| self.tree.path(own) == Path::new(folder))
                && !Path::new(folder).starts_with(&self.out_dir)
        };
        let folders = self.includes.iter().chain(trace.searched.iter().filter(is_further));
        folders.map(|folder| folder.trim_end_matches('/')).collect()
    }

    /// The places where a new header would be found before one that was read.
    pub(crate) fn shadows(&self, trace: &Trace) -> BTreeSet<String> {
        let beside: HashSet<&str> =
            trace.files.iter().map(String::as_str).filter(is_own).map(folder_of).collect();
        let (searched, mut shadows) = (self.search_path(trace), BTreeSet::new());
        for name in trace.files.iter().filter(|name| !self.sources.contains(name)) {
            let path = self.tree.path(name);
            for (index, folder) in searched.iter().enumerate() {
                let Ok(spelling) = path.strip_prefix(self.tree.path(&join(folder, ""))) else {
                    continue;
                };
                let spelling = spelling.to_string_lossy().replace('\\', "/");
                shadows
                    .extend(beside.iter().chain(&searched[..index]).map(|it| join(it, &spelling)));
            }
        }
        shadows.retain(|name| !trace.files.contains(name));
        shadows
    }

    /// Notes where `__has_include` has looked. False if a macro hides that.
    pub(crate) fn note_queries(&self, trace: &mut Trace) -> bool {
        let (searched, mut places, mut is_known) = (self.search_path(trace), Vec::new(), true);
        for name in trace.files.iter().map(String::as_str).filter(is_own) {
            let bytes = self.read(name).unwrap_or_default();
            for after in files::text(&bytes).split("__has_include").skip(1) {
                let Some(operand) =
                    after.trim_start_matches("_next").trim_start().strip_prefix('(')
                else {
                    continue;
                };
                let operand = operand.trim_start();
                let Some((spelling, _)) =
                    operand.strip_prefix(['"', '<']).and_then(|it| it.split_once(['"', '>']))
                else {
                    is_known = false;
                    continue;
                };
                let beside = operand.starts_with('"').then(|| folder_of(name));
                for place in beside.iter().chain(&searched).map(|folder| join(folder, spelling)) {
                    let is_there = self.tree.path(&place).is_file();
                    places.push((place, is_there));
                    if is_there {
                        break;
                    }
                }
            }
        }
        for (place, is_there) in places {
            let place =
                if is_own(&&*place) { self.tree.name(&self.tree.path(&place)) } else { place };
            if is_there { &mut trace.queried } else { &mut trace.absent }.insert(place);
        }
        is_known
    }
}
