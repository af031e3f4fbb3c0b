//! HLSL files to SPIR-V modules with imports and exports, through stock compilers.
//!
//! No stock compiler makes an import of a prototype. So Port `preprocess`es the file, `scan`s its
//! declarations, gives each prototype a marked body (`plan`), has a front end compile that, and
//! turns the marks into linkage (`annotate`).

mod annotate;
mod compile;
mod constants;
mod draft;
mod dxc;
mod evaluate;
mod excerpt;
#[cfg(feature = "hlsl")]
mod glslang;
mod link;
#[cfg(all(test, feature = "hlsl"))]
mod mutation;
mod plan;
mod preprocess;
mod scan;
mod source;
mod step;
mod token;

pub(crate) use step::{compile, compile_each, find_dxc};

use crate::program::Program;
use port_model::{Constant, Definition, Diagnostic, Location, Stage};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// One file to compile, and how.
#[derive(Clone, Copy)]
struct Unit<'a> {
    /// The absolute path of HLSL source, or of a ready `.spv` module.
    pub path: &'a Path,
    /// Where to look for headers.
    pub include_dirs: &'a [PathBuf],
    /// Macros and their values.
    pub defines: &'a [(String, String)],
    /// Further arguments for the compiler.
    pub flags: &'a [String],
    /// The compiler; none for the bundled glslang.
    pub dxc: Option<&'a Program>,
    /// The entry points that the whole kernel names.
    pub entries: &'a [(String, Stage)],
    /// The types that the whole kernel wants generated, used or not.
    pub exported_types: &'a [String],
    /// Whether to list the source files for a debugger. Lines are always kept, for link errors.
    pub debug: bool,
    /// An empty folder for this call alone.
    pub scratch: &'a Path,
    /// The name by which errors and debug information know a file.
    pub name_of: &'a (dyn Fn(&Path) -> String + Sync),
}

/// A file that is ready to link.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Compiled {
    /// A module with imports and exports, which other linkers take too.
    pub words: Vec<u32>,
    /// What the compiler remarked on.
    pub warnings: Vec<Diagnostic>,
    name: String,
    constants: Vec<Constant>,
    /// The enums among the exported types.
    enums: Vec<Definition>,
    /// Where each struct and typedef is declared.
    type_places: BTreeMap<String, Location>,
}
