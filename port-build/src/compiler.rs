//! The compiler for each language.

use crate::Frontend;
use crate::build::Build;
#[cfg(any(feature = "ebpf", feature = "opencl"))]
use crate::clang::Clang;
use crate::error::Outcome;
use crate::trace::Trace;
use port_model::{Artifact, Diagnostic, Kind, Language};
use std::path::Path;

pub(crate) enum Compiler {
    #[cfg(feature = "opencl")]
    OpenCl(Clang),
    #[cfg(feature = "ebpf")]
    Ebpf(Clang),
    /// With `dxc`, if it is needed.
    #[cfg(feature = "spirv-gpu")]
    Hlsl(Option<crate::program::Program>),
}

impl Compiler {
    /// Fails if a program or a cargo feature is missing.
    pub(crate) fn find(build: &Build<'_>) -> Result<Self, Diagnostic> {
        match build.language {
            #[cfg(feature = "opencl")]
            Language::OpenCl => Clang::find(&build.cache).map(Self::OpenCl),
            #[cfg(not(feature = "opencl"))]
            Language::OpenCl => Err(missing_feature("opencl")),
            #[cfg(feature = "ebpf")]
            Language::Ebpf => Clang::find(&build.cache).map(Self::Ebpf),
            #[cfg(not(feature = "ebpf"))]
            Language::Ebpf => Err(missing_feature("ebpf")),
            _ => Self::for_hlsl(build),
        }
    }

    fn for_hlsl(build: &Build<'_>) -> Result<Self, Diagnostic> {
        let is_ready = |name: &String| {
            Path::new(name).extension().is_some_and(|it| it.eq_ignore_ascii_case("spv"))
        };
        let frontend = (!build.sources.iter().all(is_ready)).then_some(build.kernel.frontend);
        let feature = if frontend == Some(Frontend::Builtin) { "hlsl" } else { "spirv" };
        #[cfg(feature = "spirv-gpu")]
        if feature == "spirv" || cfg!(feature = "hlsl-gpu") {
            let dxc =
                (frontend == Some(Frontend::Dxc)).then(|| crate::hlsl::find_dxc(&build.cache));
            return dxc.transpose().map(Self::Hlsl);
        }
        Err(missing_feature(feature))
    }

    /// Differs between compilers whose output may differ.
    pub(crate) fn identity(&self) -> &str {
        match *self {
            #[cfg(feature = "opencl")]
            Self::OpenCl(ref clang) => clang.identity(),
            #[cfg(feature = "ebpf")]
            Self::Ebpf(ref clang) => clang.identity(),
            #[cfg(feature = "spirv-gpu")]
            Self::Hlsl(ref dxc) => dxc.as_ref().map_or("bundled", |dxc| &dxc.identity),
        }
    }

    pub(crate) fn compile(&self, build: &Build<'_>, trace: &mut Trace) -> Outcome<Artifact> {
        match *self {
            #[cfg(feature = "opencl")]
            Self::OpenCl(ref clang) => crate::opencl::compile(build, clang, trace),
            #[cfg(feature = "ebpf")]
            Self::Ebpf(ref clang) => crate::ebpf::compile(build, clang, trace),
            #[cfg(feature = "spirv-gpu")]
            Self::Hlsl(ref dxc) => {
                crate::hlsl::compile(build, dxc.as_ref(), self.identity(), trace)
            }
        }
    }
}

pub(crate) fn missing_feature(feature: &str) -> Diagnostic {
    Diagnostic::of(Kind::Tool, format!("this kernel needs port-build's `{feature}` feature"))
        .help(format!("run `cargo add --build port-build --features {feature}`"))
}
