//! The further kinds of hook, each within the test's own process, network or socket.

use crate::PACKET;
use ebpf_tests::hooks::{Module, ProgramId};
use port_rt::ebpf::{Direction, Error, Kernel, NetfilterHook, Order, Protocol, Sampling};
use std::ffi::CStr;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::fd::AsRawFd;
use test_support::assert_mentions;
use test_support::linux::{Network, eventually, sh};

fn is_at_least(version: [u32; 2]) -> bool {
    Kernel::current().unwrap().version()[..2] >= version[..]
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn port_many_first() -> u32 {
    std::hint::black_box(1)
}

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn port_many_second() -> u32 {
    std::hint::black_box(2)
}

#[cfg(target_arch = "x86_64")]
mod usdt {
    #[unsafe(link_section = ".probes")]
    pub static SEMAPHORE: std::sync::atomic::AtomicU16 = std::sync::atomic::AtomicU16::new(0);

    /// One site of the probe `port:fired`, in the form of `<sys/sdt.h>`.
    macro_rules! site {
        ($arguments:literal, $($operands:tt)*) => {
            std::arch::asm!(
                "2: nop",
                ".pushsection .note.stapsdt, \"\", \"note\"",
                ".balign 4",
                ".4byte 8, 4f - 3f, 3",
                ".asciz \"stapsdt\"",
                "3: .8byte 2b, 0, {semaphore}",
                concat!(".asciz \"port\", \"fired\", \"", $arguments, "\""),
                "4: .balign 4",
                ".popsection",
                semaphore = sym SEMAPHORE,
                $($operands)*,
                options(att_syntax)
            )
        };
    }

    #[inline(never)]
    pub fn fire() {
        // SAFETY: the only instructions are `nop`s.
        unsafe {
            site!("-4@%edi 8@8(%rsi) 4@$5", in("rdi") 0xffff_fffe_u64, in("rsi") [0_u64, 30].as_ptr());
            site!("1@%r9b -2@(%rdx) -8@$-1", in("r9") 0x164_u64, in("rdx") &-3_i16);
        }
    }
}

privileged! {
    fn a_uprobe_finds_the_default_version_and_refuses_an_ifunc() {
        let (bpf, process) = (Module::load()?, Some(std::process::id()));
        let probe = |function| bpf.programs.on_call.with_cookie(5).attach_to("libc.so.6", function, process);
        let call = |version: &CStr| {
            // SAFETY: both versions take a thread and a signal, and the signal 0 does nothing.
            unsafe {
                let function = libc::dlvsym(libc::RTLD_DEFAULT, c"pthread_kill".as_ptr(), version.as_ptr());
                let function: extern "C" fn(libc::pthread_t, i32) -> i32 = std::mem::transmute(function);
                function(libc::pthread_self(), 0)
            }
        };
        let old = if cfg!(target_arch = "x86_64") { c"GLIBC_2.2.5" } else { c"GLIBC_2.17" };
        let link = probe("pthread_kill")?;
        call(c"GLIBC_2.34");
        assert_eq!((bpf.globals.hits()?, bpf.globals.cookies()?), (1, 5));
        drop(link);
        let name = format!("pthread_kill@{}", old.to_str()?);
        let _link = probe(&name)?;
        call(c"GLIBC_2.34");
        assert_eq!(bpf.globals.hits()?, 1);
        call(old);
        assert_eq!(bpf.globals.hits()?, 2);
        assert_mentions(probe("strlen").unwrap_err(), &["`strlen` is an IFUNC"]);
        assert_mentions(probe("nothing").unwrap_err(), &["no function `nothing`"]);
    }

    fn one_link_probes_many_functions() {
        let bpf = Module::builder().enable(ProgramId::on_calls).load()?;
        let (program, own, process) = (&bpf.programs.on_calls, std::env::current_exe()?, Some(std::process::id()));
        let link = program.attach_each(&own, &[("port_many_first", 10), ("port_many_second", 200)], process);
        if !is_at_least([6, 6]) {
            assert_mentions(link.unwrap_err(), &["port_many_first"]);
            return Ok(());
        }
        let _links = [link?, program.with_cookie(3000).attach_to(&own, "port_many_s*", process)?];
        assert_eq!(port_many_first() + port_many_second(), 3);
        assert_eq!((bpf.globals.hits()?, bpf.globals.cookies()?), (3, 3210));
    }

    fn a_usdt_probe_gets_its_arguments_at_each_site() {
        #[cfg(target_arch = "x86_64")]
        {
            let (bpf, own) = (Module::load()?, std::env::current_exe()?);
            let semaphore = || usdt::SEMAPHORE.load(std::sync::atomic::Ordering::Relaxed);
            let link = bpf.programs.on_probe.with_cookie(21).attach_to(&own, "port:fired", Some(std::process::id()))?;
            usdt::fire();
            assert_eq!((bpf.globals.arguments()?, bpf.globals.cookies()?), ([-2 + 100, 30 - 3, 5 - 1, 3], 42));
            assert!(semaphore() > 0);
            drop(link);
            eventually(|| semaphore() == 0);
            assert_mentions(bpf.programs.on_probe.attach_to(&own, "port:other", Some(0)).unwrap_err(), &["no such"]);
        }
    }

    fn a_timer_samples_a_process() {
        let bpf = Module::load()?;
        let mut busy = std::process::Command::new("bash").args(["-c", "while :; do :; done"]).spawn()?;
        let link = bpf.programs.on_sample.attach(Sampling::hertz(200).process(busy.id()));
        let sampled = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| eventually(|| bpf.globals.hits().unwrap() >= 3)));
        busy.kill().and(busy.wait())?;
        assert!(link.is_ok() && sampled.is_ok(), "{link:?}");
    }

    fn iterators_are_read() {
        let bpf = Module::builder().enable(ProgramId::threads).load()?;
        let processes = bpf.programs.threads.walk_process(std::process::id())?.records::<u32>()?;
        assert!(!processes.is_empty() && processes.iter().all(|it| *it == processes[0]));
    }

    fn tcx_keeps_an_order_and_replaces_in_place() {
        let (net, bpf) = (Network::enter(), Module::load()?);
        let (one, two) = (&bpf.programs.one, &bpf.programs.two);
        let first = one.attach_ordered("veth0", Direction::Egress, Order::Last);
        if !is_at_least([6, 6]) {
            assert_mentions(first.unwrap_err(), &["veth0"]);
            return Ok(());
        }
        let (first, other) = (first?, Module::builder().load()?);
        let order = || bpf.globals.set_order(0).map(|()| net.send(9, b"x")).and_then(|()| bpf.globals.order()).unwrap();
        for (place, expected) in [(Order::First, 21), (Order::Before(&first), 21), (Order::After(&first), 12)] {
            let _link = two.attach_ordered("veth0", Direction::Egress, place)?;
            assert_eq!(order(), expected);
        }
        let mut link = two.attach_ordered("veth0", Direction::Egress, Order::First)?;
        link.replace(&other.programs.two)?;
        assert_eq!((order(), other.globals.order()?), (1, 2));
    }

    fn netfilter_drops_what_leaves() {
        let (_net, loaded) = (Network::enter(), Module::builder().enable(ProgramId::drop_all).load());
        if !is_at_least([6, 4]) {
            assert_mentions(loaded.unwrap_err(), &["drop_all"]);
            return Ok(());
        }
        let (bpf, socket) = (loaded?, UdpSocket::bind("127.0.0.1:0")?);
        let _link = bpf.programs.drop_all.attach(Protocol::Ipv4, NetfilterHook::Output, 1)?;
        assert_eq!(socket.send_to(b"x", "127.0.0.1:9").unwrap_err().kind(), std::io::ErrorKind::PermissionDenied);
        assert_eq!(bpf.globals.hits()?, 1);
    }

    fn programs_on_a_socket_map_see_messages_and_data() {
        let (_net, bpf) = (Network::enter(), Module::load()?);
        let _links = [bpf.programs.on_message.attach(&bpf.maps.sockets)?, bpf.programs.on_data.attach(&bpf.maps.sockets)?];
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let (mut client, (mut server, _)) = (TcpStream::connect(listener.local_addr()?)?, listener.accept()?);
        bpf.maps.sockets.insert(0, &client)?;
        client.write_all(b"abc").and(server.read_exact(&mut [0; 3])).and(server.write_all(b"de"))?;
        eventually(|| bpf.globals.cookies().unwrap() == 203);
    }

    fn a_lookup_steers_any_port_to_one_socket() {
        let (_net, bpf) = (Network::enter(), Module::load()?);
        let listener = TcpListener::bind("127.0.0.1:80")?;
        bpf.maps.sockets.insert(0, &listener)?;
        let link = bpf.programs.steer.attach()?;
        assert!(TcpStream::connect("127.0.0.1:81").is_ok());
        drop(link);
        assert!(TcpStream::connect("127.0.0.1:81").is_err());
    }

    fn a_group_of_sockets_asks_its_program() {
        let (_net, bpf) = (Network::enter(), Module::load()?);
        let address = libc::sockaddr_in { sin_family: libc::AF_INET as _, sin_port: 9_u16.to_be(), sin_addr: libc::in_addr { s_addr: 0 }, sin_zero: [0; 8] };
        // SAFETY: the new descriptor gets one owner, and each pointer comes with its value's size.
        let socket = unsafe {
            let socket: UdpSocket = std::os::fd::FromRawFd::from_raw_fd(libc::socket(libc::AF_INET, libc::SOCK_DGRAM, 0));
            libc::setsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_REUSEPORT, std::ptr::from_ref(&1).cast(), 4);
            assert_eq!(libc::bind(socket.as_raw_fd(), (&raw const address).cast(), 16), 0);
            socket
        };
        let link = bpf.programs.choose_none.attach(&socket)?;
        socket.send_to(b"dropped", "127.0.0.1:9")?;
        eventually(|| bpf.globals.hits().unwrap() > 0);
        drop(link);
        socket.send_to(b"x", "127.0.0.1:9")?;
        assert_eq!(socket.recv(&mut [0; 16])?, 1);
    }

    fn an_extension_replaces_a_function_where_the_kernel_allows_it() {
        let host = Module::load()?;
        let verdict = || host.programs.extensible.test_run(PACKET).unwrap().return_value;
        match Module::builder().target_program(ProgramId::other_verdict, &host.programs.extensible).load() {
            Err(Error::Privilege { .. }) if !crate::is_guest() => assert_eq!(verdict(), 1),
            extension => {
                let links = extension?.attach_all()?;
                assert_eq!((links.len(), verdict()), (1, 2));
                drop(links);
                assert_eq!(verdict(), 1);
            }
        }
    }
}

in_guest! {
    fn a_map_is_walked() {
        let bpf = Module::builder().enable(ProgramId::values).load()?;
        bpf.maps.three.set_all(1, [5, 6])?;
        assert_eq!(bpf.programs.values.walk_map(&bpf.maps.three)?.records::<u64>()?, [0, 5, 6]);
    }

    fn netkit_sees_what_its_end_sends() {
        if !is_at_least([6, 7]) {
            return Ok(());
        }
        let (_net, bpf) = (Network::enter(), Module::builder().enable(ProgramId::on_netkit).load()?);
        for line in ["link add kit type netkit", "address add 10.8.0.1/24 dev kit", "link set nk0 up", "link set kit up"] {
            sh(&format!("ip {line}"));
        }
        let _link = bpf.programs.on_netkit.attach("kit")?;
        UdpSocket::bind("10.8.0.1:0")?.send_to(b"x", "10.8.0.2:9")?;
        assert_eq!(bpf.globals.hits()?, 1);
    }
}
