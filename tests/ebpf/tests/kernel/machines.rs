//! Runs these same tests under QEMU, on the kernels that `cargo xtask` has unpacked.

use std::fs;
use std::path::Path;
use std::process::Command;
use test_support::{Folder, Run, skip, workspace};

/// The programs that the tests start, besides BusyBox's.
const TOOLS: [&str; 3] = ["/usr/bin/bash", "/usr/bin/ip", "/usr/sbin/tc"];

/// What is left out only takes long, and needs nothing of an older kernel.
const INIT: &str = "#!/busybox sh
/busybox mkdir -p /proc /sys /dev /tmp /box && /busybox --install -s /box
export PATH=/tools:/box PORT_TEST_GUEST=1
mount -t proc proc /proc && mount -t sysfs sysfs /sys && mount -t devtmpfs dev /dev
mount -t tracefs tracefs /sys/kernel/tracing && mount -t cgroup2 cgroup2 /sys/fs/cgroup
ip link set lo up
for module in /modules/*; do
    case $module in *.xz) unxz $module ;; esac
    insmod ${module%.xz}
done
/tests --include-ignored --test-threads 1 --skip machines:: --skip ::loader --skip exact::a_value --skip exact::taking \\
    --skip loses_no_update $FILTER
echo \"the tests ended with $?\"
poweroff -f
";

fn copy(from: impl AsRef<Path>, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    fs::copy(&from, to).unwrap_or_else(|error| panic!("{}: {error}", from.as_ref().display()));
}

fn boot(series: &str) {
    let kernel = workspace().join("target/linux").join(series);
    if !kernel.exists() {
        return skip("`cargo xtask test` fetches the kernels for QEMU, on Debian 12 for x86-64");
    }
    let (folder, own) = (Folder::with(&[("root/init", INIT)]), std::env::current_exe().unwrap());
    let root = folder.path("root");
    copy("/usr/bin/busybox", &root.join("busybox"));
    copy(&own, &root.join("tests"));
    for program in TOOLS.map(Path::new).into_iter().chain([&*own]) {
        if program != own {
            copy(program, &root.join("tools").join(program.file_name().unwrap()));
        }
        let libraries = Run::of(Command::new("ldd").arg(program)).ok().out;
        for library in libraries.split_whitespace().filter(|word| word.starts_with('/')) {
            copy(library, &root.join(&library[1..]));
        }
    }
    let pack = "cp -r \"$0/boot\" \"$0/modules\" . && rm boot/vmlinuz-* && chmod +x init && find . | ./busybox cpio -o -H newc > ../image";
    Run::of(Command::new("sh").args(["-c", pack]).arg(&kernel).current_dir(&root)).ok();

    let mut files = fs::read_dir(kernel.join("boot")).unwrap().map(|entry| entry.unwrap().path());
    let image = files
        .find(|path| path.file_name().unwrap().to_string_lossy().starts_with("vmlinuz"))
        .unwrap();
    let filter = std::env::var("PORT_GUEST_FILTER").unwrap_or_default();
    let mut qemu = Command::new("timeout");
    qemu.args(
        "900 qemu-system-x86_64 -accel tcg -m 1024 -nographic -no-reboot -nic none -monitor none"
            .split(' '),
    );
    qemu.arg("-append")
        .arg(format!("console=ttyS0 quiet panic=-1 mitigations=off lsm=bpf FILTER={filter}"));
    let log =
        Run::of(qemu.arg("-kernel").arg(image).arg("-initrd").arg(folder.path("image"))).ok().out;
    println!("{log}");
    assert!(log.contains("the tests ended with 0") && !log.contains(" 0 passed"));
}

#[test]
fn linux_6_1() {
    boot("6.1");
}

#[test]
fn linux_6_12() {
    boot("6.12");
}
