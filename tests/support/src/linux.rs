//! Private networks, mounts and control groups, so that eBPF tests touch nothing else.

use crate::{Folder, Run, skip};
use std::net::UdpSocket;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

/// Whether this process may load eBPF and make namespaces; if not, the test says that it skips.
pub fn privileged() -> bool {
    const SYS_ADMIN: u64 = 1 << 21;
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let mask = status.lines().find_map(|line| line.strip_prefix("CapEff:")).unwrap().trim();
    let privileged = u64::from_str_radix(mask, 16).unwrap() & SYS_ADMIN != 0;
    if !privileged {
        skip("eBPF tests need root");
    }
    privileged
}

/// Runs a command line of plain words.
pub fn sh(line: &str) -> String {
    let mut words = line.split(' ');
    Run::of(Command::new(words.next().unwrap()).args(words)).ok().out
}

/// Gives the calling thread, and what it starts, a namespace of its own.
fn unshare(kind: i32) {
    // SAFETY: it takes no pointer.
    assert_eq!(unsafe { libc::unshare(kind) }, 0, "unshare: {}", io::Error::last_os_error());
}

/// A network of the calling thread's own, in which `veth0` sends to `veth1`.
pub struct Network(UdpSocket);

impl Network {
    /// Moves the thread there.
    pub fn enter() -> Self {
        unshare(libc::CLONE_NEWNET);
        // IPv6 would chatter.
        let _ = fs::write("/proc/sys/net/ipv6/conf/default/disable_ipv6", "1");
        for line in [
            "ip link set lo up",
            "ip link add veth0 type veth peer name veth1",
            "ip address add 10.7.0.1/24 dev veth0",
            "ip link set veth0 up",
            "ip link set veth1 up",
            "ip neighbour add 10.7.0.2 lladdr 02:00:00:00:00:02 dev veth0",
        ] {
            sh(line);
        }
        Self(UdpSocket::bind("10.7.0.1:4000").unwrap())
    }

    /// Sends a datagram from 10.7.0.1:4000 to a port of 10.7.0.2, out of `veth0` and into `veth1`.
    pub fn send(&self, port: u16, payload: &[u8]) {
        self.0.send_to(payload, ("10.7.0.2", port)).unwrap();
    }
}

/// Mounts of the calling thread's own: a BPF file system, and tracefs in its usual place.
pub struct Mounts(Folder);

impl Mounts {
    /// Moves the thread there.
    pub fn enter() -> Self {
        unshare(libc::CLONE_NEWNS);
        sh("mount --make-rprivate /");
        if !Path::new("/sys/kernel/tracing/events").exists() {
            sh("mount -t tracefs tracefs /sys/kernel/tracing");
        }
        let folder = Folder::with(&[]);
        Run::of(Command::new("mount").args(["-t", "bpf", "bpf"]).arg(folder.root())).ok();
        Self(folder)
    }

    /// A path in the BPF file system.
    pub fn pin(&self, name: &str) -> PathBuf {
        self.0.path(name)
    }
}

impl Drop for Mounts {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg(self.0.root()).status();
    }
}

/// A new, empty control group below this process's own.
pub struct Cgroup(pub PathBuf);

impl Cgroup {
    /// Creates it.
    pub fn create(name: &str) -> Self {
        let [mounts, groups] =
            ["mounts", "cgroup"].map(|it| fs::read_to_string(format!("/proc/self/{it}")).unwrap());
        let root =
            mounts.lines().find(|line| line.contains(" cgroup2 ")).expect("cgroup2 is mounted");
        let own = groups.lines().find_map(|line| line.strip_prefix("0::")).unwrap_or("/");
        let root = Path::new(root.split(' ').nth(1).unwrap());
        let own = Some(root.join(&own[1..])).filter(|own| own.exists()).unwrap_or(root.to_owned());
        let path = own.join(format!("port-{name}-{}", std::process::id()));
        fs::create_dir(&path).unwrap();
        Self(path)
    }

    /// Runs a bash script in it.
    pub fn run(&self, script: &str) -> Run {
        let script = format!("echo $$ > \"$0/cgroup.procs\" && {script}");
        Run::of(Command::new("bash").arg("-c").arg(script).arg(&self.0))
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}

/// Waits until `condition` holds, for what the kernel does on another CPU.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let held = (0..2000).any(|_| {
        condition() || {
            std::thread::sleep(std::time::Duration::from_millis(5));
            false
        }
    });
    assert!(held, "the condition never held");
}
