//! Running a step only if the files that it read last time have changed.

use super::settings::Build;
use crate::cache::{self, Key};
use crate::error::Outcome;
use crate::trace::Trace;
use crate::{files, jobs};
use port_model::{Diagnostic, Kind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs;
use std::sync::PoisonError;
use std::time::SystemTime;

/// The first line of a cache entry. The step's result follows it.
#[derive(Serialize, Deserialize)]
struct Header {
    digests: Vec<(String, Option<String>)>,
    trace: Trace,
}

impl Build<'_> {
    /// Compiles every source file in parallel, or takes its result from the cache.
    pub(crate) fn each_source<T: Serialize + DeserializeOwned + Send>(
        &self,
        compiler: &str,
        trace: &mut Trace,
        compile: impl Fn(&str, &mut Trace) -> Outcome<T> + Sync,
    ) -> Outcome<Vec<T>> {
        let compile =
            |source: &str, trace: &mut Trace| Ok((compile(source, trace)?, String::new()));
        let units = self.each_source_with_text(compiler, trace, compile)?;
        Ok(units.into_iter().map(|(unit, _)| unit).collect())
    }

    /// The same for a result with megabytes of text, which an unoptimised build script is slow to escape.
    pub(crate) fn each_source_with_text<T: Serialize + DeserializeOwned + Send>(
        &self,
        compiler: &str,
        trace: &mut Trace,
        compile: impl Fn(&str, &mut Trace) -> Outcome<(T, String)> + Sync,
    ) -> Outcome<Vec<(T, String)>> {
        let settings = (self.file_settings(), compiler, &self.target.0, self.debug);
        let results = jobs::map(&self.sources, |source| {
            let key = cache::key(&(&settings, source, self.digest(source)));
            let mut trace = Trace::default();
            let bytes = self.memoized(key, &mut trace, |trace| {
                trace.files.insert(source.clone());
                let (unit, text) = compile(source, trace)?;
                let unit = serde_json::to_vec(&unit).map_err(unstorable)?;
                Ok([&unit, b"\n".as_slice(), text.as_bytes()].concat())
            });
            let split = |bytes: Vec<u8>| {
                let whole = files::text(&bytes);
                let (unit, text) = whole.split_once('\n').unwrap_or_default();
                // As the artifact is read, so that the two share their compiled code.
                Ok((serde_json::from_slice(unit.as_bytes()).map_err(unstorable)?, text.to_owned()))
            };
            (bytes.and_then(split), trace)
        });
        let (mut units, mut errors) = (Vec::new(), Vec::new());
        for (result, unit_trace) in results {
            trace.absorb(unit_trace);
            match result {
                Ok(unit) => units.push(unit),
                Err(found) => {
                    // Every file that includes a broken header repeats its errors.
                    let new: Vec<_> = found.into_iter().filter(|e| !errors.contains(e)).collect();
                    errors.extend(new);
                }
            }
        }
        crate::error::unless(errors, units)
    }

    /// The key of the whole kernel.
    pub(crate) fn key(&self, compiler: &str) -> Key {
        let digests: Vec<_> = self.sources.iter().map(|source| self.digest(source)).collect();
        let kernel =
            (&self.kernel.name, self.settings(), digests, self.kernel.cpu == crate::Cpu::Required);
        cache::key(&(kernel, compiler, &self.target.0, self.debug, self.for_debugger, self.checked))
    }

    /// The result that `step` gave under `key`, which is run again if its files have changed.
    pub(crate) fn memoized(
        &self,
        key: Key,
        trace: &mut Trace,
        step: impl FnOnce(&mut Trace) -> Outcome<Vec<u8>>,
    ) -> Outcome<Vec<u8>> {
        if let Some((header, value)) = self.recall(key) {
            trace.absorb(header.trace);
            return Ok(value);
        }
        let (started, mut own) = (SystemTime::now(), Trace::default());
        let result = step(&mut own);
        let is_knowable = self.note_queries(&mut own);
        if let (Ok(value), true) = (&result, is_knowable) {
            self.remember(key, &own, started, value);
        }
        trace.absorb(own);
        result
    }

    fn recall(&self, key: Key) -> Option<(Header, Vec<u8>)> {
        let mut entry = self.cache.get(key)?;
        let value = entry.split_off(entry.iter().position(|&byte| byte == b'\n')? + 1);
        let header: Header = serde_json::from_slice(&entry).ok()?;
        let fresh = header.digests.iter().all(|(name, digest)| self.digest(name) == *digest);
        fresh.then_some((header, value))
    }

    fn remember(&self, key: Key, trace: &Trace, started: SystemTime, value: &[u8]) {
        // A file saved during the build may not be the one that was compiled.
        let settled = |name: &String| {
            let known = self.digest(name);
            let modified = fs::metadata(self.tree.path(name)).and_then(|file| file.modified());
            known == self.current_digest(name)
                && modified.is_ok_and(|time| !(started..SystemTime::now()).contains(&time))
        };
        if trace.provisional || !trace.files.iter().all(settled) {
            return;
        }
        let names = trace
            .files
            .union(&trace.absent)
            .chain(&trace.queried)
            .cloned()
            .chain(self.shadows(trace));
        let digests = names.map(|name| (name.clone(), self.digest(&name))).collect();
        if let Ok(header) = serde_json::to_vec(&Header { digests, trace: trace.clone() }) {
            self.cache.put(key, &[&header, b"\n".as_slice(), value].concat());
        }
    }

    fn digest(&self, name: &str) -> Option<String> {
        let mut digests = self.digests.lock().unwrap_or_else(PoisonError::into_inner);
        digests.entry(name.to_owned()).or_insert_with(|| self.current_digest(name)).clone()
    }

    fn current_digest(&self, name: &str) -> Option<String> {
        self.read(name).ok().map(|bytes| blake3::hash(&bytes).to_string())
    }
}

fn unstorable(error: serde_json::Error) -> Vec<Diagnostic> {
    Diagnostic::of(Kind::File, format!("cannot store a compiled file: {error}")).into()
}
