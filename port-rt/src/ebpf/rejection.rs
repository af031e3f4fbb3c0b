//! A verifier's log, read as a compiler's error.

use std::fmt;

/// Words in the verifier's reason, and the usual remedy.
const HINTS: &[(&[&str], &str)] = &[
    (
        &["invalid access to packet", "outside of the packet", "invalid mem access 'pkt_end'"],
        "check the packet's bounds first: `if ((void *)(header + 1) > data_end) return ..;`",
    ),
    (&["_or_null"], "the lookup may give null: check it first, with `if (!value) return ..;`"),
    (
        &["infinite loop", "back-edge", "too large. Processed", "too complex"],
        "the verifier must see every loop end: bound it by a constant, or use `bpf_loop`",
    ),
    (
        &[
            "combined stack size",
            "invalid stack off",
            "invalid write to stack",
            "invalid read from stack",
        ],
        "a program and its calls have 512 bytes of stack: keep large values in a per-CPU array",
    ),
    (
        &["invalid access to map value", "unbounded memory access", "unbounded min value"],
        "compare the index with the array's length just before this access",
    ),
    (
        &["GPL-restricted", "GPL compatible", "GPL-compatible"],
        "declare a licence such as `char LICENSE[] SEC(\"license\") = \"Dual MIT/GPL\";`",
    ),
    (&["Unreleased reference"], "submit or discard what was reserved, on every path"),
    (
        &["unknown func", "cannot use helper"],
        "this kernel lacks the helper for this kind of program",
    ),
];

/// A program that the kernel's verifier refused.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejection {
    /// The program's name.
    pub program: &'static str,
    /// The source file at fault; empty if the object does not say.
    pub file: String,
    /// The line in it.
    pub line: u32,
    /// That line's text.
    pub text: String,
    /// The verifier's reason.
    pub reason: String,
    /// The usual remedy, if the reason is a common one.
    pub hint: Option<&'static str>,
    /// The verifier's whole log.
    pub log: String,
}

/// A source line: its file, number and text.
pub(super) type Line = (String, u32, String);

impl Rejection {
    /// `line_of` finds the source of an instruction, and `poison_at` why the loader could not complete one.
    pub(super) fn new(
        program: &'static str,
        log: String,
        line_of: impl Fn(u32) -> Option<Line>,
        poison_at: impl Fn(u32) -> Option<String>,
    ) -> Self {
        let is_statistic = |line: &&str| {
            ["processed ", "verification time", "stack depth", "insns processed"]
                .iter()
                .any(|it| line.starts_with(it))
                || line.contains(" insns_total ")
        };
        let lines: Vec<&str> =
            log.lines().filter(|line| !line.is_empty() && !is_statistic(line)).collect();
        let last = lines.iter().rposition(|line| instruction(line).is_some());
        let after = &lines[last.map_or(0, |last| last + 1)..];
        let reasons: Vec<&str> =
            after.iter().copied().filter(|line| !is_state(line)).take(4).collect();
        let poison = last.and_then(|last| poison_at(instruction(lines[last])?));
        let reason = poison.unwrap_or_else(|| reasons.join("; "));

        // A fault of the whole program is shown at its first line.
        let walked = last.filter(|_| !reason.contains("combined stack size"));
        let index = named_instruction(&reason).or_else(|| instruction(lines[walked?]));
        let (file, line, text) = line_of(index.unwrap_or(0)).unwrap_or_default();
        let hint = HINTS.iter().rfind(|(words, _)| words.iter().any(|word| reason.contains(word)));
        Self { program, file, line, text, reason, hint: hint.map(|(_, hint)| *hint), log }
    }
}

/// The index of a line such as `12: (79) r1 = *(u64 *)(r0 +0)`.
fn instruction(line: &str) -> Option<u32> {
    line.split_once(": (")?.0.parse().ok()
}

/// The index in a reason such as `infinite loop detected at insn 7`.
fn named_instruction(reason: &str) -> Option<u32> {
    let (_, rest) = reason.split_once("at insn ").or_else(|| reason.split_once("from insn "))?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Whether a line lists registers or quotes the source.
fn is_state(line: &str) -> bool {
    let starts = [
        "; ",
        "from ",
        "cur state",
        "old state",
        "func#",
        "mark_precise",
        "caller",
        "callee",
        " ",
        "frame",
    ];
    starts.iter().any(|start| line.starts_with(start))
        || line.starts_with(|c: char| c.is_ascii_digit())
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { program, file, line, text, reason, .. } = self;
        write!(f, "the kernel's verifier refused the program `{program}`: {reason}")?;
        let margin = " ".repeat(line.to_string().len());
        if !file.is_empty() {
            write!(
                f,
                "\n{margin}--> {file}:{line}\n{margin} |\n{line} | {}\n{margin} |",
                text.trim_end()
            )?;
        }
        if let Some(hint) = self.hint {
            write!(f, "\n{margin} = help: {hint}")?;
        }
        write!(f, "\n{margin} = note: `Rejection::log` has the verifier's whole log")
    }
}

#[cfg(test)]
mod tests {
    use super::Rejection;

    #[test]
    fn a_loop_is_shown_at_the_instruction_that_the_reason_names() {
        let log = "; for (;;) {}\n3: (05) goto pc-1\n3: R1=ctx()\ninfinite loop detected at insn 2\n\
                   cur state: R1=ctx()\nold state: R1=ctx()\nprocessed 9 insns (limit 1000000)\n";
        let found = Rejection::new(
            "spin",
            log.into(),
            |index| Some(("a.c".into(), index, "".into())),
            |_| None,
        );
        assert_eq!((found.reason.as_str(), found.line), ("infinite loop detected at insn 2", 2));
        assert!(found.hint.is_some_and(|hint| hint.contains("bpf_loop")));
    }

    #[test]
    fn too_much_stack_is_shown_at_the_programs_start() {
        let log =
            "9: (95) exit\ncombined stack size of 2 calls is 800. Too large\nstack depth 400+400\n";
        let found = Rejection::new(
            "deep",
            log.into(),
            |index| Some(("a.c".into(), index, "".into())),
            |_| None,
        );
        assert_eq!(found.line, 0);
        assert!(found.hint.is_some_and(|hint| hint.contains("512 bytes")));
    }
}
