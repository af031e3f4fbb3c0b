//! Debian's kernels, unpacked into `target/linux` for the eBPF tests to boot under QEMU.

use crate::{Result, packages, run, workspace};
use std::fs;
use std::process::Command;

/// Each series, and the package that depends on its newest kernel.
const SERIES: [(&str, &str); 2] =
    [("6.1", "linux-image-cloud-amd64"), ("6.12", "linux-image-6.12-cloud-amd64")];

/// Keeps the image, its configuration and the modules that the tests use.
const UNPACK: &str = "apt-get download \"$0\" && dpkg-deb -x ./*.deb all && mv all/boot . && mkdir modules && \
    find all \\( -name 'veth.ko*' -o -name 'cls_bpf.ko*' -o -name 'sch_ingress.ko*' \\) -exec mv {} modules \\; && \
    rm -r all ./*.deb boot/System.map-*";

/// Fetches those that are missing and that this system's `apt` has. Nothing is installed.
pub fn fetch() -> Result<()> {
    for (series, package) in SERIES {
        let folder = workspace().join("target/linux").join(series);
        if folder.exists() || !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            continue;
        }
        let image = || {
            let output = Command::new("apt-cache").args(["depends", package]).output().ok()?;
            let text = String::from_utf8_lossy(&output.stdout).into_owned();
            text.split_whitespace()
                .find(|word| word.starts_with(&format!("linux-image-{series}.")))
                .map(str::to_owned)
        };
        let Some(image) = image().or_else(|| packages::update().ok().and_then(|()| image())) else {
            println!(
                "The eBPF tests on Linux {series} will skip: they need Debian 12's `{package}`."
            );
            continue;
        };
        let partial = folder.with_file_name("partial");
        let _ = fs::remove_dir_all(&partial);
        fs::create_dir_all(&partial)?;
        run(Command::new("sh").args(["-c", UNPACK, &image]).current_dir(&partial))?;
        fs::rename(partial, folder)?;
    }
    Ok(())
}
