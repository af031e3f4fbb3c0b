//! What DXC's flags mean to the built-in compiler.

use crate::Options;
use crate::typed::layout::Rule;
use port_model::{Diagnostic, Kind};
use port_spirv::ir::Order;

/// Flags about optimisation, debugging and warnings, and those that say what holds anyway.
const IDLE: [&str; 9] = [
    "-O",
    "-W",
    "-Zi",
    "-spirv",
    "-fspv-extension=",
    "-fspv-target-env=",
    "-fspv-debug=",
    "-Qembed_debug",
    "-Ges",
];

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// Whether the rules before HLSL 2021 hold.
    pub is_legacy: bool,
    /// Whether `1.5` is a `float` at once, as from HLSL 202x on.
    pub rounds_literals: bool,
    pub narrows_half: bool,
    pub order: Order,
    /// Whether all arithmetic is `precise`.
    pub is_strict: bool,
    pub uniform: Rule,
    pub storage: Rule,
}

impl Settings {
    pub fn of(options: &Options) -> Result<Self, Diagnostic> {
        let standard =
            |is_relaxed| [true, false].map(|is_uniform| Rule::Standard { is_uniform, is_relaxed });
        let (mut order, mut rules, mut is_strict) = (Order::ColumnMajor, standard(true), false);
        let mut flags = options.flags.iter();
        while let Some(flag) = flags.next() {
            match flag.as_str() {
                "-HV" => _ = flags.next(),
                "-Zpr" => order = Order::RowMajor,
                "-Zpc" => order = Order::ColumnMajor,
                "-Gis" => is_strict = true,
                "-fvk-use-dx-layout" => rules = [Rule::Registers, Rule::Scalar],
                "-fvk-use-scalar-layout" => rules = [Rule::Scalar; 2],
                "-fvk-use-gl-layout" => rules = standard(false),
                "-enable-16bit-types" => {}
                _ if flag.starts_with("-HV")
                    || flag != "-WX" && IDLE.iter().any(|idle| flag.starts_with(idle)) => {}
                _ => {
                    let error = Diagnostic::of(
                        Kind::Setting,
                        format!("the built-in compiler does not take the flag {flag:?}"),
                    );
                    return Err(error.help("leave it out, or use `Frontend::Dxc`"));
                }
            }
        }
        let is_legacy = match options.version() {
            None | Some("2021" | "202x") => false,
            Some("2016" | "2017" | "2018") => true,
            Some(other) => {
                return Err(Diagnostic::of(
                    Kind::Setting,
                    format!("`-HV` takes 2018 or 2021, not {other:?}"),
                ));
            }
        };
        Ok(Self {
            is_legacy,
            rounds_literals: options.version() == Some("202x"),
            narrows_half: options.narrows_half(),
            order,
            is_strict,
            uniform: rules[0],
            storage: rules[1],
        })
    }
}
