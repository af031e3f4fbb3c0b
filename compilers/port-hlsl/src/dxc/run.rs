//! One run of DXC: its arguments, and what it says.

use super::draft::Draft;
use super::plan::{INITIALISER, Plan, Target, within};
use crate::Options;
use crate::text::token::{Kind as TokenKind, Token};
use port_model::{Diagnostic, Kind, Location, Stage};

const COMPUTE: &str = "[shader(\"compute\")] [numthreads(1, 1, 1)]";
const PIXEL: &str = "[shader(\"pixel\")]";
/// The types that `-enable-16bit-types` narrows, and what they are without it.
const NARROWED: [(&str, &str); 6] = [
    ("half", "float"),
    ("min16float", "float"),
    ("min10float", "float"),
    ("min16int", "int"),
    ("min12int", "int"),
    ("min16uint", "uint"),
];

/// A way to run DXC.
pub trait Dxc {
    /// Compiles `text`, which includes nothing. `arguments` name no input and no output.
    fn run(&mut self, arguments: &[String], text: &str) -> Result<Run, Diagnostic>;
}

/// How a run of DXC ended.
#[derive(Clone, Debug)]
pub struct Run {
    /// The module that it wrote, or else its exit status.
    pub module: Result<Vec<u8>, String>,
    /// Its errors and warnings.
    pub log: String,
}

/// What one run gave. It failed if there are no words.
pub(super) struct Output {
    pub words: Vec<u32>,
    pub messages: Vec<Message>,
}

/// An error or warning about the drafted text.
pub(super) struct Message {
    pub is_error: bool,
    pub file: String,
    pub line: u32,
    pub text: String,
}

pub(super) struct Runner<'a> {
    dxc: &'a mut dyn Dxc,
    /// The arguments of every run.
    arguments: Vec<String>,
}

impl<'a> Runner<'a> {
    /// Edits `draft` where the arguments that Port adds would change its meaning.
    pub fn new(
        dxc: &'a mut dyn Dxc,
        options: &Options,
        draft: &mut Draft,
    ) -> Result<Self, Diagnostic> {
        // DXC takes these too, but gets the text only after Port has preprocessed it.
        let is_missed = |flag: &&String| ["/D", "/I", "/HV"].iter().any(|it| flag.starts_with(it));
        if let Some(flag) = options.flags.iter().find(is_missed) {
            let error =
                Diagnostic::of(Kind::Setting, format!("the preprocessor would not see {flag:?}"));
            return Err(error.help(format!("write `-{}`", &flag[1..])));
        }
        let mut arguments = vec!["-spirv", "-fcgl", "-Vd", "-fspv-debug=line"];
        if options.version().is_none() {
            arguments.extend(["-HV", "2021"]);
        }
        if !options.flags.iter().any(|flag| flag.starts_with("-fspv-target-env")) {
            arguments.push("-fspv-target-env=vulkan1.1");
        }
        let tokens = &draft.source.tokens;
        let is_narrow = |token: &Token| {
            ["float16_t", "int16_t", "uint16_t"].iter().any(|it| token.text.starts_with(it))
        };
        if !options.narrows_half() && tokens.iter().any(is_narrow) {
            arguments.push("-enable-16bit-types");
            for (index, wide) in
                tokens.iter().enumerate().filter_map(|(at, token)| Some((at, widened(token)?)))
            {
                draft.replace(index, &wide);
            }
        }
        Ok(Self {
            dxc,
            arguments: arguments
                .into_iter()
                .map(str::to_owned)
                .chain(options.flags.clone())
                .collect(),
        })
    }

    pub fn run(
        &mut self,
        plan: &Plan,
        draft: &Draft,
        target: Target,
    ) -> Result<Output, Diagnostic> {
        let text = plan.text(draft.clone(), target);
        let Target::Exports = target else { return self.invoke(plan, target, &text) };
        // DXC judges an export by the stage that calls it, which is not known yet.
        let mut as_stage =
            |stage| self.invoke(plan, target, &(text.clone() + &library_entry_points(plan, stage)));
        let errors =
            |output: &Output| output.messages.iter().filter(|message| message.is_error).count();
        let compute = as_stage(COMPUTE)?;
        if !compute.words.is_empty() {
            return Ok(compute);
        }
        Ok(as_stage(PIXEL).ok().filter(|pixel| errors(pixel) < errors(&compute)).unwrap_or(compute))
    }

    fn invoke(&mut self, plan: &Plan, target: Target, text: &str) -> Result<Output, Diagnostic> {
        let (entry, stage) = plan.entry(target);
        let profile: &[&str] = match (target, stage) {
            (Target::Exports, _) => &["-T", "lib_6_6"],
            (_, Stage::Vertex) => &["-T", "vs_6_6", "-E", &entry],
            (_, Stage::Fragment) => &["-T", "ps_6_6", "-E", &entry],
            _ => &["-T", "cs_6_6", "-E", &entry],
        };
        let arguments: Vec<String> =
            profile.iter().map(|&it| it.to_owned()).chain(self.arguments.clone()).collect();
        let Run { module, log } = self.dxc.run(&arguments, text)?;
        let (file, messages): (_, Vec<Message>) =
            (&plan.source.origins.files[0].name, log.lines().filter_map(message).collect());
        match module {
            Ok(bytes) => match port_spirv::words_of(&bytes).filter(|words| !words.is_empty()) {
                Some(words) => Ok(Output { words, messages }),
                None => Err(port_spirv::invalid(file, "DXC's output is cut short")),
            },
            Err(_) if messages.iter().any(|message| message.is_error) => {
                Ok(Output { words: Vec::new(), messages })
            }
            Err(status) => {
                let words = log
                    .lines()
                    .find(|line| !line.trim().is_empty())
                    .unwrap_or("it gave no message");
                let message = format!("DXC failed on `{file}` ({status}): {words}");
                Err(Diagnostic::of(Kind::Tool, message).at(Location::new(file, 0), ""))
            }
        }
    }
}

/// The type or literal of 32 bits that `token` is without `-enable-16bit-types`, if that narrows it.
fn widened(token: &Token) -> Option<String> {
    if token.kind == TokenKind::Number {
        return Some(format!("{}f", token.text.strip_suffix(['h', 'H'])?));
    }
    NARROWED.iter().find_map(|(narrow, wide)| {
        let shape = token.text.strip_prefix(narrow)?;
        let is_shape =
            matches!(shape.as_bytes(), [] | [b'1'..=b'4'] | [b'1'..=b'4', b'x', b'1'..=b'4']);
        is_shape.then(|| format!("{wide}{shape}"))
    })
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
    Some(Message { is_error, file, line: line.unwrap_or(0), text: text.to_owned() })
}
