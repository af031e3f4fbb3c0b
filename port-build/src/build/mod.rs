//! One kernel's build: its settings, and the files that it depends on.

mod absent;
mod check;
mod memo;
mod settings;

pub(crate) use settings::Build;
