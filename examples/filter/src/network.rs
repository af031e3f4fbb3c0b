//! A veth pair in a network namespace of its own, and traffic over it.

use std::io;
use std::net::UdpSocket;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The interface at which the traffic arrives.
pub const RECEIVER: &str = "veth1";

const SET_UP: [&str; 5] = [
    "link add veth0 type veth peer name veth1",
    "address add 10.7.0.1/24 dev veth0",
    "link set veth0 up",
    "link set veth1 up",
    "neighbour add 10.7.0.2 lladdr 02:00:00:00:00:02 dev veth0",
];

pub struct Network(UdpSocket);

impl Network {
    /// Moves this thread into a new namespace, which goes when the thread does.
    pub fn enter() -> io::Result<Self> {
        // SAFETY: it takes no pointer.
        if unsafe { libc::unshare(libc::CLONE_NEWNET) } != 0 {
            let cause = io::Error::last_os_error();
            return Err(io::Error::other(format!("a network namespace needs root: {cause}")));
        }
        for line in SET_UP {
            let status = Command::new("ip").args(line.split(' ')).status();
            if !status.as_ref().is_ok_and(|status| status.success()) {
                return Err(io::Error::other(format!("`ip {line}` failed: {status:?}")));
            }
        }
        UdpSocket::bind("10.7.0.1:0").map(Self)
    }

    /// Sends datagrams to each of `ports` in turn, for as long as `action` takes.
    pub fn with_traffic<T>(&self, ports: &[u16], action: impl FnOnce() -> T) -> io::Result<T> {
        /// Ends the traffic, even if `action` panics.
        struct Stop<'a>(&'a AtomicBool);
        impl Drop for Stop<'_> {
            fn drop(&mut self) {
                self.0.store(true, Relaxed);
            }
        }

        let done = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let sender = scope.spawn(|| {
                let mut ports = ports.iter().cycle().take_while(|_| !done.load(Relaxed));
                ports.try_for_each(|&port| self.0.send_to(b"hello", ("10.7.0.2", port)).map(drop))
            });
            let stop = Stop(&done);
            let result = action();
            drop(stop);
            sender.join().expect("the sender does not panic").map(|()| result)
        })
    }
}
