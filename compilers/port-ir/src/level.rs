//! Sets of instructions.

/// That of the table which `port-rt` finds code by. It changes whenever the two must agree on
/// something new.
pub(crate) const TABLE_VERSION: u64 = 3;

/// A set of instructions to compile for.
#[derive(Clone, Copy)]
pub struct Level {
    /// As the runtime knows it.
    pub name: &'static str,
    /// What chooses it in clang.
    pub flags: &'static [&'static str],
    /// What chooses it in `rustc`, if anything need do so.
    pub processor: Option<&'static str>,
    /// The work-items that run side by side.
    pub lanes: u64,
    /// Its accesses that leave out idle lanes at little cost.
    pub masks: Masks,
}

/// Kinds of access to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Masks {
    /// None at all.
    None,
    /// Gathers of 32 bits or more. Some processors take long over masked loads and stores.
    Gathers,
    /// Every kind.
    All,
}

/// For targets other than x86-64, whose vectors have 128 bits.
pub const PORTABLE: Level =
    Level { name: "portable", flags: &[], processor: None, lanes: 4, masks: Masks::None };

/// Gathers are worth using, and a shift and an add are sooner done than a product of integers.
const TUNING: &str = "+fast-gather,+slow-pmulld";

/// Those of x86-64, in the order that the runtime knows.
pub const LEVELS: [Level; 3] = [
    Level { name: "baseline", flags: &[], processor: None, lanes: 1, masks: Masks::None },
    Level {
        name: "avx2",
        flags: &["-march=x86-64-v3", "-Xclang", "-target-feature", "-Xclang", TUNING],
        processor: Some("x86-64-v3"),
        lanes: 8,
        masks: Masks::Gathers,
    },
    Level {
        name: "avx512",
        flags: &["-march=x86-64-v4", "-Xclang", "-target-feature", "-Xclang", TUNING],
        processor: Some("x86-64-v4"),
        lanes: 16,
        masks: Masks::All,
    },
];
