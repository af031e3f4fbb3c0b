//! Hot reload of eBPF, in which the program's own closure deploys each version.

use super::{Event, Watcher};
use crate::ebpf::raw::Module;
use crate::ebpf::{Builder, Result};

/// Starts a [`Watcher`](crate::reload::Watcher) for the named eBPF kernel, as an `io::Result`.
///
/// After each save, the closure gets a [`Builder`] that loads the new code. With `persist` there,
/// the maps and globals stay and attaching replaces each link's program. Events go as for [`watch!`](crate::watch).
#[macro_export]
macro_rules! watch_ebpf {
    ($name:literal, $deploy:expr $(,)?) => {
        $crate::watch_ebpf!($name, $deploy, |event| ::std::eprintln!("{}: {event}", $name))
    };
    ($name:literal, $deploy:expr, $report:expr $(,)?) => {
        $crate::start_ebpf_watcher!($name, $deploy, $report)
    };
}

#[cfg(debug_assertions)]
#[doc(hidden)]
#[macro_export]
macro_rules! start_ebpf_watcher {
    ($name:literal, $deploy:expr, $report:expr) => {{
        let artifact = ::core::include_bytes!(::core::concat!(
            ::core::env!("OUT_DIR"),
            "/port/",
            $name,
            ".port"
        ));
        $crate::reload::ebpf::start($deploy, artifact, ::core::env!("OUT_DIR"), $report)
    }};
}

#[cfg(not(debug_assertions))]
#[doc(hidden)]
#[macro_export]
macro_rules! start_ebpf_watcher {
    ($name:literal, $deploy:expr, $report:expr) => {
        $crate::reload::ebpf::start($deploy, &[], "", $report)
    };
}

/// Without debug assertions, it does nothing.
pub fn start<M: Module + 'static>(
    deploy: impl Fn(Builder<M>) -> Result<()> + Send + 'static,
    artifact: &[u8],
    out_dir: &str,
    report: impl FnMut(Event) + Send + 'static,
) -> std::io::Result<Watcher> {
    #[cfg(debug_assertions)]
    return super::session::watch(
        M::SPEC.name,
        versions::Deployer::new(deploy),
        artifact,
        out_dir,
        report,
    );
    #[cfg(not(debug_assertions))]
    {
        drop((deploy, artifact, out_dir, report));
        Ok(Watcher::default())
    }
}

#[cfg(debug_assertions)]
mod versions {
    use super::{Builder, Result};
    use crate::reload::session::{Session, Swap};
    use port_model::{Artifact, Interface};

    /// Deploys an object.
    pub(super) struct Deployer(Box<dyn Fn(&'static [u8]) -> Result<()> + Send>);

    impl Deployer {
        pub(super) fn new<M>(deploy: impl Fn(Builder<M>) -> Result<()> + Send + 'static) -> Self {
            Self(Box::new(move |object| deploy(Builder::for_object(object))))
        }
    }

    /// What the generated Rust rests on.
    fn bindings(interface: &Interface) -> Interface {
        let mut bare = interface.clone();
        bare.constants.clear();
        bare.definitions.iter_mut().for_each(|it| it.location = None);
        bare.programs.iter_mut().for_each(|it| it.location = None);
        bare.maps.iter_mut().for_each(|it| (it.location, it.slots) = (None, Vec::new()));
        bare.globals.iter_mut().for_each(|it| (it.location, it.config) = (None, None));
        bare
    }

    impl Swap for Session<Deployer> {
        type Failure = String;

        fn swap(&self, artifact: &Artifact) -> Result<(), String> {
            let code = artifact
                .ebpf()
                .filter(|_| bindings(&artifact.interface) == bindings(&self.built.interface));
            let code = code
                .ok_or("the programs, maps, globals or types have changed: restart the program")?;
            // Each version's few kilobytes stay, as the first one's do in the binary.
            (self.module.0)(artifact.part(&code.object).to_vec().leak())
                .map_err(|error| error.to_string())
        }
    }
}
