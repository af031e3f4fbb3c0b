//! One kernel's build: its settings, and the files that it depends on.

mod absent;
mod check;
mod memo;
mod settings;

#[cfg(feature = "spirv")]
pub(crate) use check::language_of;
pub(crate) use settings::Build;
