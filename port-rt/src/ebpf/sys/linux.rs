//! Linux's system calls, descriptors and mappings.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

pub(crate) use std::os::fd::AsFd;
pub(crate) use std::os::unix::fs::symlink;

/// Implements `AsFd` and `AsRawFd` for a type, from an expression for its [`Fd`].
macro_rules! descriptor {
    ($name:ident $(<$($parameter:ident),*>)?, |$this:ident| $fd:expr) => {
        impl$(<$($parameter),*>)? std::os::fd::AsFd for $name$(<$($parameter),*>)? {
            fn as_fd(&self) -> std::os::fd::BorrowedFd<'_> {
                let $this = self;
                $fd.borrowed()
            }
        }

        impl$(<$($parameter),*>)? std::os::fd::AsRawFd for $name$(<$($parameter),*>)? {
            fn as_raw_fd(&self) -> std::os::fd::RawFd {
                let $this = self;
                $fd.number()
            }
        }
    };
}
pub(crate) use descriptor;

/// A map, a program, a link or any other file.
#[derive(Debug)]
pub(crate) struct Fd(OwnedFd);

/// The result of a call that returns -1 on failure.
fn check<T: PartialOrd + Default>(result: T) -> io::Result<T> {
    if result < T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}

impl Fd {
    /// # Safety
    ///
    /// `number` is open, and nothing else owns it.
    pub(crate) unsafe fn adopt(number: i32) -> io::Result<Self> {
        // SAFETY: the caller's.
        let fd = Self(unsafe { OwnedFd::from_raw_fd(number) });
        // Many attributes take zero for no descriptor. A copy is never below three.
        if number == 0 { Self::duplicate(&fd.0) } else { Ok(fd) }
    }

    pub(crate) fn duplicate(fd: impl AsFd) -> io::Result<Self> {
        fd.as_fd().try_clone_to_owned().map(Self)
    }

    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        Self::duplicate(File::open(path)?)
    }

    /// A new epoll set. It also stands in for what was not loaded, since `bpf(2)` refuses it.
    pub(crate) fn epoll() -> io::Result<Self> {
        // SAFETY: it takes no pointer, and returns a new descriptor.
        unsafe { Self::adopt(check(libc::epoll_create1(libc::EPOLL_CLOEXEC))?) }
    }

    /// A descriptor for a process.
    pub(crate) fn of_process(process: u32) -> io::Result<Self> {
        // SAFETY: as above.
        unsafe { Self::adopt(check(libc::syscall(libc::SYS_pidfd_open, process, 0))? as i32) }
    }

    /// A socket for the routing part of netlink.
    pub(crate) fn netlink() -> io::Result<Self> {
        let kind = libc::SOCK_RAW | libc::SOCK_CLOEXEC;
        // SAFETY: as above.
        unsafe { Self::adopt(check(libc::socket(libc::AF_NETLINK, kind, libc::NETLINK_ROUTE))?) }
    }

    pub(crate) fn number(&self) -> i32 {
        self.0.as_raw_fd()
    }

    pub(crate) fn borrowed(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }

    pub(crate) fn into_file(self) -> File {
        self.0.into()
    }

    pub(crate) fn inode(&self) -> io::Result<u64> {
        Ok(File::from(self.0.try_clone()?).metadata()?.ino())
    }

    /// Makes this epoll set readable whenever `other` is.
    pub(crate) fn watch(&self, other: &Self) -> io::Result<()> {
        let mut interest = libc::epoll_event { events: libc::EPOLLIN.cast_unsigned(), u64: 0 };
        // SAFETY: the event outlives the call.
        let result = unsafe {
            libc::epoll_ctl(self.number(), libc::EPOLL_CTL_ADD, other.number(), &raw mut interest)
        };
        check(result).map(drop)
    }

    /// Has this perf event run a program.
    pub(crate) fn set_event_program(&self, program: &Self) -> io::Result<()> {
        // SAFETY: `PERF_EVENT_IOC_SET_BPF` takes a number.
        check(unsafe {
            libc::ioctl(self.number(), libc::_IOW::<u32>(b'$'.into(), 8), program.number())
        })
        .map(drop)
    }

    /// Starts or stops this perf event.
    pub(crate) fn enable_event(&self, on: bool) -> io::Result<()> {
        // SAFETY: `PERF_EVENT_IOC_ENABLE` and `PERF_EVENT_IOC_DISABLE` take a number.
        check(unsafe { libc::ioctl(self.number(), libc::_IO(b'$'.into(), (!on).into()), 0) })
            .map(drop)
    }

    /// Sets or removes this socket's filter, or the program that chooses among its group.
    pub(crate) fn set_socket_program(
        &self,
        for_group: bool,
        program: Option<&Self>,
    ) -> io::Result<()> {
        let option = match (for_group, program) {
            (false, Some(_)) => libc::SO_ATTACH_BPF,
            (false, None) => libc::SO_DETACH_BPF,
            (true, Some(_)) => libc::SO_ATTACH_REUSEPORT_EBPF,
            (true, None) => libc::SO_DETACH_REUSEPORT_BPF,
        };
        let value = program.map_or(0, Self::number);
        // SAFETY: the value has the four bytes that are stated, and outlives the call.
        check(unsafe {
            libc::setsockopt(self.number(), libc::SOL_SOCKET, option, (&raw const value).cast(), 4)
        })
        .map(drop)
    }
}

pub(crate) fn number_of(fd: &(impl AsFd + ?Sized)) -> i32 {
    fd.as_fd().as_raw_fd()
}

/// Waits until one of `descriptors` is readable. False if `timeout` passes or a signal comes first.
pub(crate) fn wait(descriptors: &[i32], timeout: Duration) -> io::Result<bool> {
    let request = |&fd: &i32| libc::pollfd { fd, events: libc::POLLIN, revents: 0 };
    let mut requests: Vec<_> = descriptors.iter().map(request).collect();
    let milliseconds = timeout.as_micros().div_ceil(1000).try_into().unwrap_or(-1);
    // SAFETY: the requests are as many as is stated, and outlive the call.
    match check(unsafe { libc::poll(requests.as_mut_ptr(), requests.len() as _, milliseconds) }) {
        Err(error) if error.kind() == io::ErrorKind::Interrupted => Ok(false),
        result => result.map(|ready| ready > 0),
    }
}

/// # Safety
///
/// `attributes` has the layout that `command` takes, and each address in it is valid for what the
/// command reads and writes there.
#[inline]
pub(crate) unsafe fn bpf<T>(command: u32, attributes: &mut T) -> io::Result<i32> {
    // SAFETY: the caller's.
    check(unsafe { libc::syscall(libc::SYS_bpf, command, &raw mut *attributes, size_of::<T>()) }
        as i32)
}

/// # Safety
///
/// `attributes` is a `perf_event_attr` that states its size, and any address in it is valid.
pub(crate) unsafe fn open_event<T>(attributes: &mut T, thread: i32, cpu: i32) -> io::Result<Fd> {
    const CLOSE_ON_EXEC: libc::c_ulong = 8;
    // SAFETY: the caller's; it returns a new descriptor.
    unsafe {
        let result = libc::syscall(
            libc::SYS_perf_event_open,
            &raw mut *attributes,
            thread,
            cpu,
            -1,
            CLOSE_ON_EXEC,
        );
        Fd::adopt(check(result)? as i32)
    }
}

/// Whether the kernel lacks a command, or a kind of map or program lacks an operation.
pub(crate) fn is_unsupported(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(NOT_SUPPORTED | libc::EOPNOTSUPP | libc::EINVAL))
}

/// The kernel's own `ENOTSUPP`, which C libraries have no name for.
pub(crate) const NOT_SUPPORTED: i32 = 524;
pub(crate) const BAD_ADDRESS: i32 = libc::EFAULT;
pub(crate) const UNSAFE_ACCESS: i32 = libc::EACCES;

pub(crate) fn interface_index(name: &str) -> io::Result<u32> {
    let name = CString::new(name)?;
    // SAFETY: the name is terminated, and outlives the call.
    match unsafe { libc::if_nametoindex(name.as_ptr()) } {
        0 => Err(io::Error::last_os_error()),
        index => Ok(index),
    }
}

/// The kernel's release, and the text about its build.
pub(crate) fn release() -> [String; 2] {
    // SAFETY: zeros are a valid `utsname`, which outlives the call.
    let name = unsafe {
        let mut name: libc::utsname = std::mem::zeroed();
        libc::uname(&raw mut name);
        name
    };
    [name.release, name.version].map(|text| {
        let text = CStr::from_bytes_until_nul(bytemuck::cast_slice(&text));
        text.unwrap_or_default().to_string_lossy().into_owned()
    })
}

/// Lifts `RLIMIT_MEMLOCK` as far as this process may.
pub(crate) fn lift_memory_limit() {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the limit outlives the calls.
    unsafe {
        if libc::setrlimit(libc::RLIMIT_MEMLOCK, &raw const limit) != 0
            && libc::getrlimit(libc::RLIMIT_MEMLOCK, &raw mut limit) == 0
        {
            limit.rlim_cur = limit.rlim_max;
            libc::setrlimit(libc::RLIMIT_MEMLOCK, &raw const limit);
        }
    }
}

pub(crate) fn page_size() -> usize {
    // SAFETY: it takes no pointer.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Pages that are shared with the kernel.
#[derive(Debug)]
pub(crate) struct Mapping {
    start: *mut u8,
    length: usize,
}

// SAFETY: it only hands out a raw pointer to pages that belong to no thread.
unsafe impl Send for Mapping {}
// SAFETY: as above.
unsafe impl Sync for Mapping {}

impl Mapping {
    pub(crate) fn new(fd: &Fd, offset: usize, length: usize, writable: bool) -> io::Result<Self> {
        Self::map(fd, [0, offset, length], writable, libc::MAP_SHARED)
    }

    /// Writable pages at `address`, or anywhere if that is zero.
    pub(crate) fn at(fd: &Fd, address: usize, length: usize) -> io::Result<Self> {
        let fixed = if address == 0 { 0 } else { libc::MAP_FIXED_NOREPLACE };
        Self::map(fd, [address, 0, length], true, libc::MAP_SHARED | fixed)
    }

    pub(crate) fn private(fd: &Fd, length: usize) -> io::Result<Self> {
        Self::map(fd, [0, 0, length], false, libc::MAP_PRIVATE)
    }

    fn map(
        fd: &Fd,
        [address, offset, length]: [usize; 3],
        writable: bool,
        flags: i32,
    ) -> io::Result<Self> {
        let protection = libc::PROT_READ | if writable { libc::PROT_WRITE } else { 0 };
        let address = std::ptr::without_provenance_mut(address);
        // SAFETY: no caller passes `MAP_FIXED`, so no existing memory is touched.
        match unsafe {
            libc::mmap(address, length, protection, flags, fd.number(), offset as libc::off_t)
        } {
            libc::MAP_FAILED => Err(io::Error::last_os_error()),
            start => Ok(Self { start: start.cast(), length }),
        }
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.start
    }

    pub(crate) fn length(&self) -> usize {
        self.length
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: these are the pages that `map` mapped, and whatever borrowed them is gone.
        unsafe { libc::munmap(self.start.cast(), self.length) };
    }
}

pub(crate) fn is_same_device(one: &std::fs::Metadata, other: &std::fs::Metadata) -> bool {
    one.dev() == other.dev()
}
