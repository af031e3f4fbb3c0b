//! The bundled glslang as a front end, and all that it takes to get right code out of it.
//!
//! Its faults are met in two places: `refusals` and `rewrites` look at tokens before it runs,
//! and `repairs` mends its output. `blocks`, `counters`, `namespaces` and `textures` each do both
//! for one subject. Nothing outside this folder knows of them.

mod blocks;
mod counters;
mod crash;
mod ffi;
mod isolate;
mod marks;
mod names;
mod namespaces;
mod prelude;
mod refusals;
mod repairs;
mod rewrites;
mod textures;

use super::Unit;
use super::compile::{Compiler, Message, Output};
use super::constants::Constants;
use super::draft::Draft;
use super::plan::{INITIALISER, Plan, Target};
use super::source::Source;
use crate::spirv::Module;
use ffi::Job;
use isolate::Ending;
use port_model::{Diagnostic, Location};
use std::path::Path;

const USE_DXC: &str = "the DXC front end takes all of HLSL 2021: use `.frontend(Frontend::Dxc)`";

/// An error for legal HLSL that glslang cannot be trusted with.
fn refusal(place: impl Into<Option<Location>>, what: &str, remedy: &str) -> Diagnostic {
    Diagnostic::new(format!("the bundled glslang cannot compile {what}"))
        .at(place, "")
        .help(remedy)
        .help(USE_DXC)
}

pub(super) struct Glslang<'a> {
    scratch: &'a Path,
}

impl<'a> Glslang<'a> {
    pub fn new(unit: &Unit<'a>) -> Result<Self, Diagnostic> {
        match unit.flags.first() {
            Some(flag) => Err(Diagnostic::new(format!(
                "the bundled glslang takes no flag {flag:?}, only `-D` and `-I`"
            ))
            .help(USE_DXC)),
            None => Ok(Self { scratch: unit.scratch }),
        }
    }

    fn attempt(&self, plan: &Plan, draft: Draft, target: Target) -> Result<Ending, Diagnostic> {
        let mut text = plan.text(draft, target);
        if let Target::Exports = target {
            text += &format!("[numthreads(1, 1, 1)] void {INITIALISER}() {{}}\n");
        }
        let (entry, stage) = plan.entry(target);
        isolate::run(&Job { text, entry, stage }, self.scratch)
            .map_err(|cause| Diagnostic::new(format!("cannot run the bundled glslang: {cause}")))
    }
}

impl Compiler for Glslang<'_> {
    fn macros(&self) -> Vec<String> {
        vec!["__HLSL_VERSION 2018".to_owned(), "__spirv__ 1".to_owned()]
    }

    fn rearrange(&self, source: Source) -> Result<Source, Diagnostic> {
        counters::move_buffers_back(names::shorten_types(source)?)
    }

    fn prepare(
        &self,
        plan: &Plan,
        constants: &Constants,
        draft: &mut Draft,
    ) -> Result<(), Vec<Diagnostic>> {
        let names = names::Names::new(plan.source, constants);
        refusals::check(plan, &names)?;
        namespaces::qualify(plan, draft)?;
        rewrites::rewrite(plan, &names, draft)?;
        textures::rewrite(&names, draft)?;
        rewrites::split_attributes(plan, draft);
        blocks::declare_as_cbuffers(plan, draft);
        rewrites::isolate_initialisers(plan, &names, draft);
        namespaces::lift_typedefs(plan, draft);
        Ok(())
    }

    fn run(&self, plan: &Plan, draft: &Draft, target: Target) -> Result<Output, Diagnostic> {
        let (words, log) = match self.attempt(plan, draft.clone(), target)? {
            Ending::Finished { words, log } => (words, log),
            Ending::TimedOut => {
                let place = Location::new(&plan.source.files.0[0].name, 0);
                let what = format!(
                    "`{}` within the limit of {} seconds",
                    place.file,
                    crate::limits::COMPILER_SECONDS
                );
                return Err(refusal(place, &what, "split the file"));
            }
            Ending::Crashed => {
                let attempt = |draft| self.attempt(plan, draft, target);
                return Err(crash::explain(plan, draft, |draft| {
                    matches!(attempt(draft), Ok(Ending::Crashed))
                }));
            }
        };
        if let Some(error) = recursion(plan, &log) {
            return Err(error);
        }
        let mut messages: Vec<Message> = log.lines().filter_map(message).collect();
        // What follows the first error is mostly the parser giving up, step by step.
        let mut lines = std::collections::HashSet::new();
        messages.retain(|message| {
            !message.is_error
                || message.line != 0 && lines.insert((message.file.clone(), message.line))
        });
        if words.is_empty() && lines.is_empty() {
            let text = log.split_whitespace().collect::<Vec<_>>().join(" ");
            messages.push(Message {
                is_error: true,
                file: String::new(),
                line: 0,
                text,
                help: Some(USE_DXC),
            });
        }
        let is_newer = |text: &str| {
            ["template", "operator", "enum", "sizeof"].contains(&text)
                || text.contains("16_t")
                || text.contains("64_t")
        };
        if draft.mentions(is_newer) {
            messages
                .iter_mut()
                .filter(|message| message.is_error)
                .for_each(|message| message.help = Some(USE_DXC));
        }
        Ok(Output { words, messages })
    }

    fn repair(&self, plan: &Plan, draft: &Draft, module: &mut Module) -> Result<(), Diagnostic> {
        blocks::name_as_dxc_does(plan, module);
        counters::pass_counters(module);
        if draft.mentions(|text| text == "NonUniformResourceIndex") {
            repairs::allow_divergent_indices(module);
        }
        blocks::separate_members(draft, module)?;
        textures::check(module)?;
        repairs::repair(module)
    }
}

/// Finds the line for `Recursion detected: f(f1; calling g(`, which comes with none.
fn recursion(plan: &Plan, log: &str) -> Option<Diagnostic> {
    let name = log.split_once("Recursion detected:")?.1.split_once('(')?.0.trim();
    let mut functions = plan.declarations.functions.iter().filter(|it| it.body.is_some());
    let function = functions.find(|function| function.head.qualified(plan.source) == name)?;
    let message = format!("recursion, which a shader cannot have: `{name}` leads back to itself");
    Some(Diagnostic::new(message).at(plan.source.location(function.head.name), ""))
}

/// Reads `ERROR: file:line: 'token' : text`.
fn message(line: &str) -> Option<Message> {
    let (label, rest) =
        line.split_once(": ").filter(|(label, _)| matches!(*label, "ERROR" | "WARNING"))?;
    let (file, rest) = rest.split_once(':')?;
    let (line, text) = rest.split_once(": ")?;
    let text = match text.strip_prefix('\'').and_then(|text| text.split_once("' : ")) {
        Some(("", text)) => text.trim().to_owned(),
        Some((token, text)) if text.trim() == "Expected" => format!("expected {token}"),
        Some((token, text)) => {
            format!(
                "`{}`: {}",
                token.trim_start_matches(prelude::PREFIX).trim_start_matches("__BI_"),
                text.trim()
            )
        }
        None => text.trim().to_owned(),
    };
    let may_be_legal = [
        "no matching overload",
        "not yet supported",
        "nimplemented",
        "ould not",
        "member-function",
        "packoffset, or register",
        "`Load`: no such",
    ];
    let help = may_be_legal.iter().any(|words| text.contains(words)).then_some(USE_DXC);
    Some(Message {
        is_error: label == "ERROR",
        file: file.to_owned(),
        line: line.parse().ok()?,
        text,
        help,
    })
}
