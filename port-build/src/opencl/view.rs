//! The device whose macros clang defines, for the check and for the CPU device's code alike.

use super::macros;
use crate::build::Build;
use crate::tree;
use std::collections::BTreeSet;

/// `port-rt` reports the same for the CPU device, and a test holds the two together.
const EXTENSIONS: &str = "cl_khr_3d_image_writes cl_khr_byte_addressable_store cl_khr_fp16 \
    cl_khr_fp64 cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics \
    cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_integer_dot_product \
    cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics cl_khr_subgroups";

/// What follows `__opencl_c_` in the macros of its optional features.
const FEATURES: &str = "3d_image_writes atomic_order_acq_rel atomic_order_seq_cst \
    atomic_scope_all_devices atomic_scope_device fp64 generic_address_space images int64 \
    integer_dot_product_input_4x8bit integer_dot_product_input_4x8bit_packed \
    program_scope_global_variables read_write_images subgroups work_group_collective_functions";

/// Each further view costs a run of clang for a source that none will take.
const MOST_GUESSES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum View {
    /// Exactly what the CPU device has, so that portable code takes its fallbacks.
    Cpu,
    /// For a source with no fallback: every extension that clang knows, and perhaps one more.
    Richer(Option<String>),
}

impl View {
    /// The portable name of the header that [`View::Cpu`] puts first.
    pub(super) fn header() -> String {
        format!("{}/port/cpu_device.h", tree::PORT)
    }

    /// The views to try after the CPU device's, given the extensions that the source asks about.
    pub(super) fn richer(lacking: &BTreeSet<String>) -> impl Iterator<Item = Self> {
        let guesses = lacking.iter().take(MOST_GUESSES).cloned().map(Some);
        [None].into_iter().chain(guesses).map(Self::Richer)
    }

    /// The extensions that the conditions in `texts` ask about, and the CPU device lacks.
    pub(super) fn lacking(texts: &[(String, String)]) -> BTreeSet<String> {
        let asked = texts.iter().flat_map(|(_, text)| macros::in_conditions(text));
        let is_lacking = |name: &String| {
            macros::is_extension(name) && !EXTENSIONS.split(' ').any(|it| it == name)
        };
        asked.filter(is_lacking).collect()
    }

    /// What tells clang of it.
    pub(super) fn flags(&self, build: &Build<'_>) -> Vec<String> {
        let standard = build.kernel.flags.iter().rev().find_map(|it| it.strip_prefix("-cl-std="));
        let digits = standard.unwrap_or_default().replace(|c: char| !c.is_ascii_digit(), "");
        let version = digits.parse().map_or(120, |tenths: u32| tenths.clamp(12, 30) * 10);
        let mut flags = vec![format!("-D__OPENCL_VERSION__={version}")];
        match self {
            Self::Cpu => {
                let features = FEATURES.split(' ').map(|name| format!("__opencl_c_{name}"));
                let all = Vec::from_iter(EXTENSIONS.split(' ').map(str::to_owned).chain(features));
                let header = build.tree.path(&Self::header()).display().to_string();
                let list = format!("-cl-ext=-all,+{}", all.join(",+"));
                flags.extend(["-Xclang".to_owned(), list, "-include".to_owned(), header]);
            }
            Self::Richer(extension) => {
                flags.extend(extension.iter().map(|name| format!("-D{name}=1")))
            }
        }
        flags
    }
}
