//! Sets of instructions.

/// A set of instructions to compile for.
pub struct Level {
    /// As the runtime knows it.
    pub name: &'static str,
    /// What chooses it in clang.
    pub flags: &'static [&'static str],
    /// The work-items that run side by side.
    pub lanes: u64,
    /// Whether its gathers and scatters leave out idle lanes at no cost.
    pub has_masks: bool,
}

/// For targets other than x86-64, whose vectors have 128 bits.
pub const PORTABLE: Level = Level { name: "portable", flags: &[], lanes: 4, has_masks: false };

/// Those of x86-64, in the order that the runtime knows.
pub const LEVELS: [Level; 3] = [
    Level { name: "baseline", flags: &[], lanes: 1, has_masks: false },
    Level { name: "avx2", flags: &["-march=x86-64-v3"], lanes: 8, has_masks: false },
    Level { name: "avx512", flags: &["-march=x86-64-v4"], lanes: 16, has_masks: true },
];
