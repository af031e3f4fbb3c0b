//! What becomes of a kernel's flags. One that would mean something to the check alone is refused.

use port_model::{Diagnostic, Kind};

/// What flags start with that change only the check's messages, or where it finds headers.
const HARMLESS: [&str; 10] = [
    "-W",
    "-pedantic",
    "-ferror-limit=",
    "-fdiagnostics-",
    "-fmacro-backtrace-limit=",
    "-isystem",
    "-idirafter",
    "-iquote",
    "-g",
    "-O",
];

/// The flags as a driver can be given them.
pub(super) struct Flags {
    pub(super) options: Vec<String>,
    /// Lines to put before each source.
    pub(super) prelude: String,
}

pub(super) fn translate(flags: &[String]) -> Result<Flags, Diagnostic> {
    let (mut options, mut prelude, mut flags) = (Vec::new(), String::new(), flags.iter());
    let refuse = |message: String| Diagnostic::of(Kind::Setting, message);
    while let Some(flag) = flags.next() {
        let passes_on = ["-Wp,", "-Wa,", "-Wl,"].iter().any(|prefix| flag.starts_with(prefix));
        match flag.as_str() {
            _ if flag.starts_with("-cl-") && flag.contains(char::is_whitespace) => {
                return Err(refuse(format!("{flag:?} is more than one flag")));
            }
            _ if flag.starts_with("-cl-") => options.push(flag.clone()),
            _ if flag.starts_with("-U") => prelude += &format!("#undef {}\n", &flag[2..]),
            "-ffp-contract=off" => prelude += "#pragma OPENCL FP_CONTRACT OFF\n",
            "-ffp-contract=on" => prelude += "#pragma OPENCL FP_CONTRACT ON\n",
            "-isystem" | "-idirafter" | "-iquote" => _ = flags.next(),
            "-w" => {}
            _ if !passes_on && HARMLESS.iter().any(|prefix| flag.starts_with(prefix)) => {}
            _ if flag.starts_with("-include") || flag.starts_with("-imacros") => {
                return Err(refuse(format!("a driver would not see the header of `{flag}`"))
                    .help("`#include` it"));
            }
            _ => {
                return Err(refuse(format!("a driver cannot be given `{flag}`, so the kernel would not mean what was checked"))
                    .help("OpenCL C takes `-cl-..`, `-D`, `-U`, `-I`, `-ffp-contract=off`, and flags for warnings"));
            }
        }
    }
    if !options.iter().any(|flag| flag.starts_with("-cl-std=")) {
        options.insert(0, "-cl-std=CL1.2".to_owned());
    }
    Ok(Flags { options, prelude })
}
