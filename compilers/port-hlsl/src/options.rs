//! How a file is compiled.

use port_model::Stage;

/// How a file is compiled.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Macros and their values.
    pub defines: Vec<(String, String)>,
    /// Arguments as DXC takes them, such as `-HV 2018` and `-enable-16bit-types`.
    pub flags: Vec<String>,
    /// Entry points that have no attribute to say so. A file need not define them.
    pub entries: Vec<(String, Stage)>,
    /// Types that get a layout even if no buffer holds them. A file need not define them.
    pub exported_types: Vec<String>,
    /// Whether to list the source files for a debugger. Lines are always kept, for link errors.
    pub debug: bool,
}

impl Options {
    /// The version of the language that the flags ask for, if they do.
    pub(crate) fn version(&self) -> Option<&str> {
        let at = self.flags.iter().rposition(|flag| flag.starts_with("-HV"))?;
        let joined = Some(&self.flags[at][3..]).filter(|joined| !joined.is_empty());
        Some(joined.or(self.flags.get(at + 1).map(String::as_str)).unwrap_or_default())
    }

    /// Whether `half` and the types of least precision have 16 bits.
    pub(crate) fn narrows_half(&self) -> bool {
        self.flags.iter().any(|flag| flag.get(1..) == Some("enable-16bit-types"))
    }

    /// The macros of every front end, each as it would follow `#define`.
    pub(crate) fn predefined(&self) -> Vec<String> {
        let version = match self.version() {
            None => "2021",
            Some("202x") => "2029",
            Some(year) => year,
        };
        let fixed =
            ["PORT_HLSL 1", "__spirv__ 1", "__SHADER_TARGET_MAJOR 6", "__SHADER_TARGET_MINOR 6"];
        let narrow = self.narrows_half().then_some("__HLSL_ENABLE_16_BIT 1");
        fixed
            .into_iter()
            .chain(narrow)
            .map(str::to_owned)
            .chain([format!("__HLSL_VERSION {version}")])
            .collect()
    }
}
