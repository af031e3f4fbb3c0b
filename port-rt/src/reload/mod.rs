//! Hot reload, for development: save a kernel, and the running program has the new code.
//!
//! Call `.reloadable()` on the kernel in build.rs, and keep what [`watch!`](crate::watch) gives beside
//! the module. The manual's page on cargo has a whole program.
//!
//! Buffers stay as they are. After a compile error, or a change to a shared type, an integer constant
//! or an entry point's parameters, the old code stays. Without debug assertions, none of this is compiled.

#[cfg(debug_assertions)]
mod compatible;
#[cfg(debug_assertions)]
mod session;
mod watcher;

#[cfg(debug_assertions)]
#[doc(hidden)]
pub use session::start;
pub use watcher::{Event, Watcher};

/// Starts a [`Watcher`](crate::reload::Watcher) for the module of the named kernel, as an `io::Result`.
///
/// It prints each [`Event`](crate::reload::Event), or passes it to a closure given as a third argument.
#[macro_export]
macro_rules! watch {
    ($name:literal, $module:expr $(,)?) => {
        $crate::watch!($name, $module, |event| ::std::eprintln!("{}: {event}", $name))
    };
    ($name:literal, $module:expr, $report:expr $(,)?) => {
        $crate::start_watcher!($name, $module, $report)
    };
}

#[cfg(debug_assertions)]
#[doc(hidden)]
#[macro_export]
macro_rules! start_watcher {
    ($name:literal, $module:expr, $report:expr) => {{
        let artifact = ::core::include_bytes!(::core::concat!(
            ::core::env!("OUT_DIR"),
            "/port/",
            $name,
            ".port"
        ));
        $crate::reload::start($module, artifact, ::core::env!("OUT_DIR"), $report)
    }};
}

#[cfg(not(debug_assertions))]
#[doc(hidden)]
#[macro_export]
macro_rules! start_watcher {
    ($name:literal, $module:expr, $report:expr) => {
        $crate::reload::idle($module, $report)
    };
}

#[cfg(not(debug_assertions))]
#[doc(hidden)]
pub fn idle(_: &impl crate::ComputeModule, _: impl FnMut(Event)) -> std::io::Result<Watcher> {
    Ok(Watcher::default())
}

#[cfg(feature = "ebpf")]
#[doc(hidden)]
pub mod ebpf;
