//! What kernels need to know of the machine that will run them.

/// A Rust target triple.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target(pub(crate) String);

/// Prefixes of Rust's architectures, with the kernel's name and Debian's multiarch folder.
const ARCHITECTURES: &[(&str, &str, &str)] = &[
    ("x86_64", "x86", "x86_64-linux-gnu"),
    ("i586", "x86", "i386-linux-gnu"),
    ("i686", "x86", "i386-linux-gnu"),
    ("aarch64", "arm64", "aarch64-linux-gnu"),
    ("arm64", "arm64", "aarch64-linux-gnu"),
    ("arm", "arm", "arm-linux-gnueabihf"),
    ("thumb", "arm", "arm-linux-gnueabihf"),
    ("riscv", "riscv", "riscv64-linux-gnu"),
    ("powerpc64le", "powerpc", "powerpc64le-linux-gnu"),
    ("powerpc", "powerpc", "powerpc64-linux-gnu"),
    ("s390x", "s390", "s390x-linux-gnu"),
    ("loongarch", "loongarch", "loongarch64-linux-gnu"),
    ("mips", "mips", "mips64el-linux-gnuabi64"),
    ("sparc", "sparc", "sparc64-linux-gnu"),
];

/// Prefixes of Rust's other architectures.
const OTHERS: &[&str] = &[
    "amdgcn", "avr", "bpf", "csky", "hexagon", "i386", "m68k", "msp430", "nvptx", "wasm", "xtensa",
];

impl Target {
    /// The machine that runs the build.
    pub(crate) fn host() -> Self {
        Self(env!("PORT_BUILD_HOST").to_owned())
    }

    /// The triple's first part.
    pub(crate) fn architecture(&self) -> &str {
        self.0.split('-').next().unwrap_or_default()
    }

    /// Whether it starts with one of Rust's architectures, whose byte order is then known.
    pub(crate) fn is_known(&self) -> bool {
        self.0.contains('-')
            && (self.row().is_some() || OTHERS.iter().any(|prefix| self.0.starts_with(prefix)))
    }

    pub(crate) fn is_big_endian(&self) -> bool {
        let architecture = self.architecture();
        let big_by_default = ["s390x", "powerpc", "mips", "sparc", "m68k", "bpfeb"];
        match big_by_default.iter().any(|family| architecture.starts_with(family)) {
            true => !architecture.ends_with("le") && !architecture.ends_with("el"),
            false => architecture.ends_with("_be") || architecture.starts_with("armeb"),
        }
    }

    /// The architecture as `__TARGET_ARCH_*` spells it.
    pub(crate) fn kernel_architecture(&self) -> Option<&'static str> {
        self.row().map(|row| row.1)
    }

    /// The folder of this architecture's `asm/` headers on Debian and Ubuntu.
    pub(crate) fn multiarch(&self) -> Option<&'static str> {
        self.row().map(|row| row.2)
    }

    fn row(&self) -> Option<&'static (&'static str, &'static str, &'static str)> {
        ARCHITECTURES.iter().find(|row| self.0.starts_with(row.0))
    }

    /// The triple as clang spells it, if its pointers and byte order are those of `spir64`.
    pub(crate) fn for_cpu_code(&self) -> Option<String> {
        let (architecture, system) = self.0.split_once('-')?;
        let architecture = match architecture {
            _ if system.ends_with("x32") || system.ends_with("ilp32") => return None,
            "x86_64" | "aarch64" | "powerpc64le" | "loongarch64" => architecture,
            _ => architecture.starts_with("riscv64").then_some("riscv64")?,
        };
        Some(format!("{architecture}-{}", system.trim_end_matches("llvm")))
    }

    /// Whether object files for one also link on the other: the C library makes no difference.
    pub(crate) fn links_with(&self, other: &Self) -> bool {
        let linux = |target: &Self| target.0.contains("-linux-") && !target.0.contains("android");
        self == other
            || (linux(self) && linux(other))
                && self.architecture() == other.architecture()
                && matches!(self.architecture(), "x86_64" | "aarch64")
    }
}

#[cfg(test)]
mod tests {
    use super::Target;

    #[test]
    fn byte_order_follows_the_architecture() {
        let big = |architecture: &str| Target(format!("{architecture}-linux-gnu")).is_big_endian();
        assert!(
            ["s390x", "powerpc64", "mips", "aarch64_be", "armeb", "bpfeb"].into_iter().all(big)
        );
        assert!(!["x86_64", "powerpc64le", "mips64el", "aarch64", "armv7"].into_iter().any(big));
    }
}
