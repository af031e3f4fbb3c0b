//! What a front end makes of one file.

use port_model::{Constant, Definition, Diagnostic, Location};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A file that is ready to link, with what only its source knows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Compiled {
    /// A module with imports and exports.
    pub words: Vec<u32>,
    /// What the compiler remarked on.
    pub warnings: Vec<Diagnostic>,
    /// The numbers that it gives names to: macros, `static const`s and enumerators.
    pub constants: Vec<Constant>,
    /// The enums among the exported types.
    pub enums: Vec<Definition>,
    /// Where each struct and typedef is declared.
    pub type_places: BTreeMap<String, Location>,
}
