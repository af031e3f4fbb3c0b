//! From the syntax tree to a typed program.
//!
//! `state` has the checker, and each other file gives it the methods for one part of the language.

mod built_in_types;
mod calls;
mod conversions;
mod deduction;
mod entries;
mod expressions;
mod functions;
mod instances;
mod intrinsics;
mod items;
mod library;
mod methods;
mod names;
mod operators;
mod scopes;
mod state;
mod statements;
mod structs;
mod templates;
mod textures;
mod types;
mod variables;
mod varyings;

pub(crate) use built_in_types::built_in_meaning;

use crate::Options;
use crate::problem::Problem;
use crate::settings::Settings;
use crate::syntax::ast::Item;
use crate::text::source::Tokens;
use crate::typed::program::Program;
use state::{Checker, Names};

pub(crate) struct Checked {
    pub program: Program,
    pub names: Names,
    pub remarks: Vec<Problem>,
}

pub(crate) fn check(
    items: &[Item],
    source: &Tokens,
    options: &Options,
    settings: Settings,
) -> Result<Checked, Vec<Problem>> {
    let mut checker = Checker::new(source, options, settings);
    checker.items(items);
    checker.export_types();
    checker.define_wanted();
    checker.make_entries();
    let Checker { program, names, errors, warnings, .. } = checker;
    if errors.is_empty() { Ok(Checked { program, names, remarks: warnings }) } else { Err(errors) }
}
