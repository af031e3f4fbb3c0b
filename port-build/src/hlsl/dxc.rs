//! The user's `dxc` as a front end. It is run as a program: its library's interface differs
//! between releases, and it aborts on some valid input.

use super::Unit;
use super::compile::{Compiler, Message, Output};
use super::draft::Draft;
use super::plan::{INITIALISER, Plan, Target, within};
use crate::program::Program;
use crate::{files, spirv};
use port_model::{Diagnostic, Location, Stage};
use std::process::Command;

const INPUT: &str = "port-input.hlsl";
const OUTPUT: &str = "port-output.spv";
const COMPUTE: &str = "[shader(\"compute\")] [numthreads(1, 1, 1)]";
const PIXEL: &str = "[shader(\"pixel\")]";

pub(super) struct Dxc<'a> {
    program: &'a Program,
    unit: &'a Unit<'a>,
}

impl<'a> Dxc<'a> {
    pub fn new(program: &'a Program, unit: &'a Unit<'a>) -> Result<Self, Diagnostic> {
        // DXC takes these too, but gets the text only after Port has preprocessed it.
        let is_missed = |flag: &&String| ["/D", "/I", "/HV"].iter().any(|it| flag.starts_with(it));
        match unit.flags.iter().find(is_missed) {
            Some(flag) => Err(Diagnostic::new(format!("the preprocessor would not see {flag:?}"))
                .help(format!("write `-{}`", &flag[1..]))),
            None => Ok(Self { program, unit }),
        }
    }

    /// The language version that the user's flags ask for.
    fn chosen_version(&self) -> Option<&str> {
        let flags = self.unit.flags;
        let at = flags.iter().rposition(|flag| flag.starts_with("-HV"))?;
        Some(&flags[at][3..])
            .filter(|joined| !joined.is_empty())
            .or(flags.get(at + 1).map(String::as_str))
    }

    fn command(&self, plan: &Plan, target: Target) -> Command {
        let Unit { flags, scratch, .. } = *self.unit;
        let mut command = self.program.command();
        // It runs in the scratch folder, so that no path reaches its output.
        command.current_dir(scratch).args([
            "-spirv",
            "-fcgl",
            "-Vd",
            "-fspv-debug=line",
            "-Fo",
            OUTPUT,
        ]);
        let (entry, stage) = plan.entry(target);
        match (target, stage) {
            (Target::Exports, _) => command.args(["-T", "lib_6_6"]),
            (_, Stage::Vertex) => command.args(["-T", "vs_6_6", "-E", &entry]),
            (_, Stage::Fragment) => command.args(["-T", "ps_6_6", "-E", &entry]),
            _ => command.args(["-T", "cs_6_6", "-E", &entry]),
        };
        if self.chosen_version().is_none() {
            command.args(["-HV", "2021"]);
        }
        if !flags.iter().any(|flag| flag.starts_with("-fspv-target-env")) {
            command.arg("-fspv-target-env=vulkan1.1");
        }
        // This also narrows `half`, which not every device can run, so it is not always on.
        let is_narrow = |text: &str| {
            ["float16_t", "int16_t", "uint16_t"].iter().any(|name| text.starts_with(name))
        };
        if plan.source.tokens.iter().any(|token| is_narrow(&token.text)) {
            command.arg("-enable-16bit-types");
        }
        command.args(flags).arg(INPUT);
        command
    }

    fn invoke(&self, plan: &Plan, target: Target, text: &str) -> Result<Output, Diagnostic> {
        let scratch = self.unit.scratch;
        let file = &plan.source.files.0[0].name;
        let error = |message: String| Diagnostic::new(message).at(Location::new(file, 0), "");

        files::write(&scratch.join(INPUT), text.as_bytes())?;
        let finished = self.command(plan, target).output();
        let finished = finished.map_err(files::failure("run", &self.program.path))?;

        let log = String::from_utf8_lossy(&finished.stderr);
        let messages: Vec<Message> = log.lines().filter_map(message).collect();
        if finished.status.success() {
            let bytes = std::fs::read(scratch.join(OUTPUT))
                .map_err(|cause| error(format!("DXC wrote no module: {cause}")))?;
            let words = spirv::words_of(&bytes).ok().filter(|words| !words.is_empty());
            Ok(Output {
                words: words.ok_or_else(|| spirv::invalid(file, "DXC's output is cut short"))?,
                messages,
            })
        } else if messages.iter().any(|message| message.is_error) {
            Ok(Output { words: Vec::new(), messages })
        } else {
            let words =
                log.lines().find(|line| !line.trim().is_empty()).unwrap_or("it gave no message");
            Err(error(format!("DXC failed on `{file}` ({}): {words}", finished.status)))
        }
    }
}

impl Compiler for Dxc<'_> {
    fn macros(&self) -> Vec<String> {
        let fixed = [
            "__hlsl_dx_compiler 1",
            "__spirv__ 1",
            "__SHADER_TARGET_MAJOR 6",
            "__SHADER_TARGET_MINOR 6",
        ];
        let version = format!("__HLSL_VERSION {}", self.chosen_version().unwrap_or("2021"));
        fixed.map(str::to_owned).into_iter().chain([version]).collect()
    }

    fn run(&self, plan: &Plan, draft: &Draft, target: Target) -> Result<Output, Diagnostic> {
        let text = plan.text(draft.clone(), target);
        let Target::Exports = target else { return self.invoke(plan, target, &text) };
        // DXC judges an export by the stage that calls it, which is not known yet.
        let as_stage = |attributes| {
            self.invoke(plan, target, &(text.clone() + &library_entry_points(plan, attributes)))
        };
        let output = as_stage(COMPUTE)?;
        let needs_pixels = |message: &Message| {
            message.is_error
                && ["pixel", "fragment"].iter().any(|stage| message.text.contains(stage))
        };
        if output.messages.iter().any(needs_pixels) { as_stage(PIXEL) } else { Ok(output) }
    }
}

/// The initialiser, and an entry point that calls each export so that DXC compiles it.
fn library_entry_points(plan: &Plan, attributes: &str) -> String {
    let (mut text, mut calls) = (String::new(), String::new());
    for &index in &plan.exports {
        let function = &plan.declarations.functions[index];
        let (mut locals, mut arguments) = (String::new(), Vec::new());
        for (position, parameter) in function.parameters.iter().enumerate() {
            locals += &format!("{} __port_{position}{};", parameter.ty, parameter.dimensions);
            arguments.push(format!("__port_{position}"));
        }
        let call = format!("{}({});", plan.source.text(function.head.name), arguments.join(", "));
        text += &within(
            &function.head.scope,
            &format!("void __port_keep_{index}() {{ {locals} {call} }}\n"),
        );
        calls.extend(function.head.scope.iter().flat_map(|namespace| [namespace, "::"]));
        calls += &format!("__port_keep_{index}();");
    }
    format!(
        "{text}{attributes} void __port_keep() {{ {calls} }}\n{COMPUTE} void {INITIALISER}() {{}}\n"
    )
}

/// Reads `file:line:column: error: text`, whose place may be missing.
fn message(line: &str) -> Option<Message> {
    let (place, is_error, text) =
        [("error: ", true), ("warning: ", false)].into_iter().find_map(|(label, is_error)| {
            let (place, text) = line.split_once(label)?;
            let place = place.trim_end_matches("fatal ");
            (place.is_empty() || place.ends_with(": ")).then_some((place, is_error, text))
        })?;
    let mut parts = place.split(':');
    let (file, line) = (parts.next()?.to_owned(), parts.next().and_then(|line| line.parse().ok()));
    Some(Message { is_error, file, line: line.unwrap_or(0), text: text.to_owned(), help: None })
}
