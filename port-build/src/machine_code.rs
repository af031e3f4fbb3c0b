//! The CPU device's code in an artifact, whichever language it comes from.

use crate::Cpu;
use crate::build::Build;
use crate::trace::Trace;
use port_ir::checks::Checked;
use port_ir::level::{LEVELS, Level, PORTABLE};
use port_model::{Artifact, Code, CpuCode, Diagnostic, Kind, Platform, Target};
use std::collections::BTreeMap;

/// One copy of a kernel's code.
pub(crate) struct Compiled {
    pub(crate) symbol: String,
    pub(crate) objects: Vec<Vec<u8>>,
    pub(crate) refusals: BTreeMap<String, Diagnostic>,
    pub(crate) not_widened: BTreeMap<String, String>,
}

/// What such a copy is for.
#[derive(Clone, Copy)]
pub(crate) struct Purpose<'a> {
    /// The target, as clang spells it.
    #[cfg_attr(
        not(feature = "opencl"),
        expect(dead_code, reason = "`rustc` spells it as cargo does")
    )]
    pub(crate) triple: &'a str,
    pub(crate) levels: &'a [Level],
    /// Whether a short build and a debugger matter more than speed.
    pub(crate) debug: bool,
    pub(crate) checked: Checked<'a>,
}

impl Purpose<'_> {
    /// A symbol that only code of this very `text` has.
    pub(crate) fn symbol(&self, build: &Build<'_>, text: &str) -> String {
        let identity = format!(
            "{} {} {} {:?} {text}",
            build.kernel.name, build.target.0, self.debug, self.checked
        );
        format!("port_cpu_{}", &blake3::hash(identity.as_bytes()).to_hex()[..32])
    }
}

pub(crate) fn refusal(reason: String) -> Diagnostic {
    Diagnostic::of(Kind::Unsupported, reason)
}

/// Adds what `compile` makes, or the reason why there is none.
pub(crate) fn add(
    build: &Build<'_>,
    artifact: &mut Artifact,
    trace: &mut Trace,
    compile: impl Fn(&Artifact, &Trace, Purpose<'_>) -> Result<Compiled, Diagnostic>,
) {
    let code = match copies(build, |purpose| compile(artifact, trace, purpose)) {
        Ok(Compiled { symbol, objects, refusals, not_widened }) => {
            let names = Vec::from_iter(
                (0..objects.len()).map(|index| format!("{}_{index}.o", build.target.0)),
            );
            artifact.parts.extend(names.iter().cloned().zip(objects));
            let refusals = refusals.into_iter().map(|(name, it)| (name, it.summary())).collect();
            Ok(Code::Cpu(CpuCode { symbol, objects: names, refusals, not_widened }))
        }
        Err(refused) if refused.kind == Kind::Unsupported => Err(refused.summary()),
        Err(failure) => {
            let message =
                format!("the CPU device cannot run `{}`: {}", build.kernel.name, failure.message);
            trace.warn(Diagnostic::of(failure.kind, message));
            // Perhaps the compiler was only killed, or the disk was full.
            trace.provisional |= matches!(failure.kind, Kind::Tool | Kind::File);
            Err(failure.message)
        }
    };
    artifact.targets.push(Target::new(Platform::Cpu(build.target.0.clone()), code));
}

/// Code for a debugger checks itself. Fast code has a second copy beside it for that.
fn copies(
    build: &Build<'_>,
    compile: impl Fn(Purpose<'_>) -> Result<Compiled, Diagnostic>,
) -> Result<Compiled, Diagnostic> {
    if build.kernel.cpu == Cpu::Off {
        return Err(refusal("build.rs turns it off, with `Cpu::Off`".to_owned()));
    }
    let target = &build.target;
    let triple = &target.for_cpu_code().ok_or_else(|| {
        refusal(format!("it needs a 64-bit little-endian target, which {} is not", target.0))
    })?;
    let checked = if build.checked { Checked::Itself } else { Checked::Never };
    let slow = Purpose { triple, levels: &LEVELS[..1], debug: true, checked };
    if build.for_debugger {
        return compile(slow);
    }
    let beside = match build.checked.then(|| compile(slow)) {
        Some(Err(refused)) if refused.kind == Kind::Unsupported => None,
        other => other.transpose()?,
    };
    let checked = beside.as_ref().map_or(Checked::Never, |it| Checked::Beside(&it.symbol));
    let levels: &[Level] = if target.architecture() == "x86_64" { &LEVELS } else { &[PORTABLE] };
    let mut fast = compile(Purpose { triple, levels, debug: false, checked })?;
    fast.objects.extend(beside.into_iter().flat_map(|it| it.objects));
    Ok(fast)
}
