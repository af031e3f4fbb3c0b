//! The crate that holds all entry points of a kernel, for one level of instructions.

use super::code::{Code, Shape};
use super::entry::{self, Entry, RUN_GROUP};
use super::read::{self, Lowered, Target};
use super::{tidy, unwritten, write};
use crate::checks::{Checked, Names};
use crate::ir::builtins::{Builtin, Forms, Routine};
use crate::level::{LEVELS, Level, TABLE_VERSION};
use port_model::{Diagnostic, EntryPoint, Kind};
use std::collections::BTreeMap;
use std::fmt::Write;

/// The lanes of a wave where the level has no vectors of its own.
const PORTABLE_LANES: u32 = 8;

/// An entry point of more weight takes `rustc` over some ten seconds.
const HEAVIEST: usize = 40_000;
const TOO_HEAVY: &str =
    "is so long that it would slow the build down; `.cpu(Cpu::Required)` builds it all the same";

/// A copy of a wave's function for each region is quicker to run, and slower to compile. All copies
/// together may have so many instructions.
const MOST_COPIED: u64 = 8_000;
const UNLESS_QUICK: &str =
    "#[cfg_attr(quick, inline(never))] #[cfg_attr(not(quick), inline(always))]";

/// What a unit is made of, whichever level it is for.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// The linked code.
    pub module: &'a port_spirv::ir::Module,
    /// Those of its compute shaders that are wanted.
    pub entry_points: &'a [&'a EntryPoint],
    /// All levels that get a unit. That of the first also has the table.
    pub levels: &'a [Level],
    /// Whether the code checks itself.
    pub checked: Checked<'a>,
    /// Whether to take an entry point however long that makes the build.
    pub is_patient: bool,
}

/// Rust for `rustc`.
pub struct Unit {
    /// A `no_std` crate that stands alone. Its symbols start with `env!("PORT_SYMBOL")`.
    pub text: String,
    /// The entry points that it lacks, and why.
    pub refusals: BTreeMap<String, Diagnostic>,
}

/// The code for `level`, which is one of those of `request`.
pub fn unit(request: Request<'_>, level: &Level) -> Unit {
    let Request { module, entry_points, levels, checked, is_patient } = request;
    let is_checked = checked == Checked::Itself;
    let native = if level.processor.is_some() { level.lanes as u32 } else { PORTABLE_LANES };
    let (mut names, mut refusals) = (Names::default(), BTreeMap::new());
    let (mut widths, mut entries) = (BTreeMap::<u32, Width>::new(), Vec::new());
    for entry in entry_points {
        let lanes = entry.wave_size.unwrap_or(native);
        let added = read::read(module, &Target { entry, lanes, is_checked }, &mut names).and_then(
            |mut lowered| {
                tidy::tidy(&mut lowered.code);
                if !is_patient && weight(&lowered.code) > HEAVIEST {
                    return Err(TOO_HEAVY.to_owned());
                }
                if is_checked {
                    unwritten::report_uses(&mut lowered.code, lowered.thread);
                }
                widths.entry(lanes).or_default().add(entries.len(), &entry.name, lanes, &lowered)
            },
        );
        match added {
            Ok(()) => entries.push(format!("waves_of_{lanes}::entry_{}::ENTRY", entries.len())),
            Err(reason) => {
                let refusal =
                    Diagnostic::of(Kind::Unsupported, format!("`{}` {reason}", entry.name));
                refusals.insert(entry.name.clone(), refusal.at(entry.location.clone(), ""));
            }
        }
    }

    let mut text = [include_str!("runtime/abi.rs"), include_str!("runtime/scalars.rs")].concat();
    for (lanes, width) in widths {
        let vectors = match level.name {
            "avx512" if lanes == native => {
                concat!(include_str!("runtime/x86.rs"), include_str!("runtime/avx512.rs"))
            }
            "avx2" if lanes == native => {
                concat!(include_str!("runtime/x86.rs"), include_str!("runtime/avx2.rs"))
            }
            _ => include_str!("runtime/portable.rs"),
        };
        _ = write!(
            text,
            "mod waves_of_{lanes} {{\nuse crate::*;\npub const LANES: usize = {lanes};\n{vectors}"
        );
        width.parts().for_each(|part| text.push_str(part));
        text.push_str("}\n");
    }
    let (count, list) = (entries.len(), |level: &Level| {
        format!(r#"concat!(env!("PORT_SYMBOL"), "_{}")"#, level.name)
    });
    _ = writeln!(
        text,
        "#[export_name = {}]\nstatic LIST_0: [Entry; {count}] = [{}];",
        list(level),
        entries.join(", ")
    );
    if level.name == levels[0].name {
        for (index, other) in levels.iter().enumerate().skip(1) {
            _ = writeln!(
                text,
                "extern \"C\" {{ #[link_name = {}] static LIST_{index}: [Entry; {count}]; }}",
                list(other)
            );
        }
        text += &table(count, levels.len(), &refusals, &names, checked);
    }
    Unit { text, refusals }
}

/// The optimiser goes over much of a function for each of its loops, and a barrier makes one too.
fn weight(code: &Code) -> usize {
    let loops = code.scopes.iter().filter(|it| matches!(it.shape, Shape::Loop(_))).count();
    let barriers = code.builtins().filter(|&it| *it == Builtin::Call(Routine::Barrier)).count();
    code.statements.len() * (16 + loops + barriers / 2) / 8
}

/// The entry points whose waves have one size, and the parts of the runtime that they need.
#[derive(Default)]
struct Width {
    entries: String,
    has_math: bool,
    has_images: bool,
}

impl Width {
    fn add(
        &mut self,
        index: usize,
        name: &str,
        lanes: u32,
        lowered: &Lowered,
    ) -> Result<(), String> {
        let Entry { wave, group, regions, kept_size, item_size } = entry::entry(lowered, lanes)?;
        let inlining = match regions {
            1 => "#[inline(always)]",
            _ if regions * wave.instructions().count() as u64 <= MOST_COPIED => UNLESS_QUICK,
            _ => "#[inline(never)]",
        };
        let (wave, group, code) =
            (write::function(&wave)?, write::function(&group)?, &lowered.code);
        self.has_math |=
            code.builtins().any(|it| matches!(it, Builtin::Pure(it) if it.forms() == Forms::Wide));
        self.has_images |=
            code.builtins().any(|it| matches!(it, Builtin::Call(it) if it.is_for_images()));
        _ = write!(
            self.entries,
            "pub mod entry_{index} {{\nuse super::*;\n\
             entry!({RUN_GROUP}, {}, {}, {kept_size}, {item_size});\n{inlining} {wave}#[inline(always)] {group}}}\n",
            c_string(name),
            lowered.shared_size,
        );
        Ok(())
    }

    fn parts(&self) -> impl Iterator<Item = &str> {
        let parts = [
            (true, include_str!("runtime/waves.rs")),
            (true, include_str!("runtime/memory.rs")),
            (true, include_str!("runtime/atomics.rs")),
            (self.has_math, include_str!("runtime/math.rs")),
            (self.has_images, include_str!("runtime/texels.rs")),
            (self.has_images, include_str!("runtime/sampling.rs")),
            (true, &*self.entries),
        ];
        parts.into_iter().filter_map(|(is_needed, part)| is_needed.then_some(part))
    }
}

/// The address of `text`, which stays text whatever it holds.
fn c_string(text: &str) -> String {
    format!("b\"{}\\0\".as_ptr()", text.as_bytes().escape_ascii())
}

fn table(
    count: usize,
    levels: usize,
    refusals: &BTreeMap<String, Diagnostic>,
    names: &Names,
    checked: Checked<'_>,
) -> String {
    let joined = |items: &mut dyn Iterator<Item = String>| Vec::from_iter(items).join(", ");
    let lists = joined(
        &mut (0..LEVELS.len())
            .map(|at| format!("&raw const LIST_{} as _", if at < levels { at } else { 0 })),
    );
    let refused = refusals.len();
    let refusals = joined(
        &mut refusals
            .iter()
            .map(|(name, it)| format!("[{}, {}]", c_string(name), c_string(&it.summary()))),
    );
    let sites = joined(&mut names.sites.iter().map(|site| c_string(site)));
    let variables = joined(&mut names.variables.iter().map(|it| {
        format!(
            "Variable {{ name: {}, element: {}, space: {} }}",
            c_string(&it.name),
            it.element,
            it.space as u32
        )
    }));
    let variable_count = names.variables.len();
    let checked = match checked {
        Checked::Never => "core::ptr::null()".to_owned(),
        Checked::Itself => "&raw const TABLE".to_owned(),
        Checked::Beside(symbol) => format!(
            r#"{{ extern "C" {{ #[link_name = {symbol:?}] static OTHER: Table; }} &raw const OTHER }}"#
        ),
    };
    format!(
        r#"#[export_name = env!("PORT_SYMBOL")]
static TABLE: Table = Table {{
    version: {TABLE_VERSION}, count: {count}, levels: [{lists}], state_size: 0, initialize,
    refused: {refused}, refusals: &[{refusals}] as *const [[*const u8; 2]; {refused}] as _,
    checked: {checked}, sites: &[{sites}] as *const _ as _,
    variables: &[{variables}] as *const _ as _, variable_count: {variable_count},
}};
"#
    )
}
