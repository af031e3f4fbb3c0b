//! Questions that only the compiler can answer, asked in declarations after a file's last line.

use super::driver::run;
use super::unit::{FLAGS, Unit, line_directive};
use crate::error::Outcome;
use crate::files;
use crate::trace::Trace;

/// The file name under which clang reports the questions.
const PLACE: &str = "port-probe";

/// The start of the name of each question's declaration; its index follows.
pub(super) const PREFIX: &str = "port_probe_";

/// Something to ask about the end of a file.
pub(super) enum Question {
    /// The value of an expression, as a variable's initialiser.
    Value(String),
    /// The type of an expression, as a typedef.
    Type(String),
}

/// The IR of the file with `questions` appended. Those that clang rejects go unanswered.
pub(super) fn ask(unit: &Unit<'_>, questions: &[Question]) -> Outcome<String> {
    let (tree, scratch) = (&unit.build.tree, unit.build.scratch()?);
    let source = unit.build.read(unit.source)?;
    let space = if unit.build.language == port_model::Language::OpenCl { "__constant" } else { "" };
    let declare = |(index, question): (usize, &Question)| match question {
        Question::Value(it) => format!("{space} const __typeof__({it}) {PREFIX}{index} = ({it});"),
        Question::Type(it) => format!("typedef __typeof__({it}) {PREFIX}{index};"),
    };
    let mut lines: Vec<String> = questions.iter().enumerate().map(declare).collect();
    let (copy, original) = (scratch.0.join(PLACE), tree.argument(unit.source));
    loop {
        let text = [
            line_directive(unit.source),
            files::exact_text(&source),
            format!("\n\n{}{}\n", line_directive(PLACE), lines.join("\n")),
        ];
        files::write(&copy, &files::exact_bytes(&text.concat()))?;
        let mut command = unit.command();
        command.args(FLAGS).args(["-w", "-ferror-limit=0", "-femit-all-decls"]);
        if !questions.iter().any(|question| matches!(question, Question::Type(_))) {
            command.arg("-feliminate-unused-debug-types");
        }
        command.arg("-fno-debug-macro").arg("-iquote").args(original.parent()).arg(&copy);
        let errors = match run(&mut command, tree, unit.source, &mut Trace::default()) {
            Ok(ir) => return Ok(files::text(&ir).into_owned()),
            Err(errors) => errors,
        };
        let mut progress = false;
        for (place, _) in errors.iter().flat_map(|error| &error.labels) {
            let line = (place.line as usize)
                .checked_sub(1)
                .filter(|_| place.file == tree.printed_name(PLACE));
            if let Some(line) = line.and_then(|line| lines.get_mut(line)) {
                progress |= !std::mem::take(line).is_empty();
            }
        }
        if !progress {
            return Err(errors);
        }
    }
}
