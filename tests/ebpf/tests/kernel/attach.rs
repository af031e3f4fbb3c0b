//! Every kind of attachment, each within the test's own network, thread or control group.

use ebpf_tests::{cgroups, network, tracing};
use port_rt::ebpf::{Builder, Direction, Error, XdpMode};
use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use test_support::assert_mentions;
use test_support::linux::{Cgroup, Mounts, Network, eventually, sh};

#[unsafe(no_mangle)]
#[inline(never)]
extern "C" fn port_probed(value: u64) -> u64 {
    std::hint::black_box(value) + 1
}

fn tracer() -> Builder<tracing::Module> {
    let namespace = std::fs::metadata("/proc/self/ns/pid").unwrap();
    // SAFETY: it takes no pointer.
    let thread = unsafe { libc::gettid() }.cast_unsigned();
    let config = tracing::Config {
        namespace_device: namespace.dev(),
        namespace_inode: namespace.ino(),
        thread,
    };
    tracing::Module::builder().config(config)
}

fn system_call() {
    // SAFETY: it takes no pointer.
    unsafe { libc::getpgid(0) };
}

privileged! {
    fn xdp_sees_packets_until_its_link_drops() {
        let (net, bpf) = (Network::enter(), network::Module::load()?);
        for (mode, total) in [(XdpMode::Auto, 1), (XdpMode::Generic, 2), (XdpMode::Driver, 3)] {
            let link = bpf.programs.on_xdp.attach_with("veth1", mode)?;
            assert_mentions(bpf.programs.on_xdp.attach_with("veth1", mode).unwrap_err(), &["already"]);
            net.send(9, b"x");
            eventually(|| bpf.globals.at_xdp().unwrap() == total);
            drop(link);
            assert!(!sh("ip link show veth1").contains("xdp"));
        }
        assert_mentions(bpf.programs.on_xdp.attach("veth9").unwrap_err(), &["on_xdp", "veth9"]);
    }

    fn tc_takes_its_direction_from_the_section() {
        let (net, bpf) = (Network::enter(), network::Module::load()?);
        let links = [bpf.programs.on_arrival.attach("veth1")?, bpf.programs.on_departure.attach("veth0")?];
        net.send(9, b"x");
        eventually(|| bpf.globals.arriving().unwrap() == 1);
        drop(links);
        net.send(9, b"x");
        assert_eq!(bpf.globals.leaving()?, 1);

        let link = bpf.programs.on_departure.attach_classic("veth0", Direction::Egress)?;
        assert_mentions(sh("tc filter show dev veth0 egress"), &["on_departure"]);
        net.send(9, b"x");
        drop(link);
        net.send(9, b"x");
        assert_eq!(bpf.globals.leaving()?, 2);
    }

    fn a_pinned_link_outlives_its_module() {
        let (_net, mounts) = (Network::enter(), Mounts::enter());
        network::Module::load()?.programs.on_xdp.attach("veth1")?.pin(mounts.pin("link"))?;
        assert!(sh("ip link show veth1").contains("xdp"));
        std::fs::remove_file(mounts.pin("link"))?;
        eventually(|| !sh("ip link show veth1").contains("xdp"));
    }

    fn a_socket_filter_survives_the_link_that_it_replaced() {
        let (_net, bpf) = (Network::enter(), network::Module::load()?);
        let socket = UdpSocket::bind("127.0.0.1:0")?;
        socket.connect(socket.local_addr()?)?;
        let first_of = |lengths: &[usize]| {
            lengths.iter().for_each(|&length| drop(socket.send(&vec![0; length])));
            socket.recv(&mut [0; 16]).unwrap()
        };
        let replaced = bpf.programs.even_only.attach(&socket)?;
        let link = bpf.programs.even_only.attach(&socket)?;
        drop(replaced);
        assert_eq!(first_of(&[3, 4]), 4);
        drop(link);
        assert_eq!(first_of(&[3, 4]), 3);
    }

    fn tracepoints_relocations_and_stack_traces() {
        let (_mounts, bpf) = (Mounts::enter(), tracer().load()?);
        let programs = &bpf.programs;
        let links = [programs.on_tracepoint.attach()?, programs.on_raw_tracepoint.attach()?, programs.on_typed_tracepoint.attach()?];
        let counts = || [bpf.globals.tracepoints(), bpf.globals.raw_tracepoints(), bpf.globals.typed_tracepoints()].map(Result::unwrap);
        let before = counts();
        system_call();
        assert_eq!(counts(), before.map(|count| count + 1));
        drop(links);
        system_call();
        assert_eq!(counts()[0], before[0] + 1);

        assert!(bpf.globals.relocated()?);
        let id = bpf.globals.stack_id()?.try_into()?;
        assert!(!bpf.maps.stacks.get(id)?.unwrap().is_empty());
        assert!(bpf.maps.stacks.remove(id)? && bpf.maps.stacks.get(id)?.is_none());
    }

    fn fentry_and_fexit_fire_or_say_that_the_kernel_forbids_them() {
        use tracing::ProgramId::{on_entry, on_exit};
        assert_mentions(tracer().enable(on_exit).load().unwrap_err(), &["on_exit", "names no target"]);
        match tracer().enable(on_entry).enable(on_exit).target(on_exit, "vfs_write").load() {
            Err(error @ Error::Privilege { .. }) => assert_mentions(error, &["on_entry", "security policy"]),
            loaded => {
                let bpf = loaded?;
                let _links = [bpf.programs.on_entry.attach()?, bpf.programs.on_exit.attach()?];
                std::fs::write("/dev/null", "x")?;
                assert_eq!((bpf.globals.entries()?, bpf.globals.exits()?), (1, 1));
            }
        }
    }

    fn a_kprobe_fires_or_says_that_the_kernel_has_none() {
        let (_mounts, bpf) = (Mounts::enter(), tracer().load()?);
        let link = bpf.programs.on_kprobe.attach();
        if Path::new("/sys/bus/event_source/devices/kprobe").exists() {
            std::fs::write("/dev/null", "x")?;
            assert_eq!((link.is_ok(), bpf.globals.kprobes()?), (true, 1));
        } else {
            assert_mentions(link.unwrap_err(), &["vfs_write", "CONFIG_KPROBES"]);
        }
    }

    fn uprobes_see_arguments_and_results() {
        let (bpf, process) = (tracer().load()?, std::process::id());
        assert_mentions(bpf.programs.on_return.attach_in(process).unwrap_err(), &["attach_to"]);
        let _call = bpf.programs.on_call.attach_in(process)?;
        let _return = bpf.programs.on_return.attach_to(std::env::current_exe()?, "port_probed", Some(process))?;
        assert_eq!(std::hint::black_box(port_probed as extern "C" fn(u64) -> u64)(41), 42);
        assert_eq!((bpf.globals.argument()?, bpf.globals.result()?), (41, 42));
    }

    fn cgroup_programs_see_their_group() {
        let (_net, group, bpf) = (Network::enter(), Cgroup::create("hooks"), cgroups::Module::load()?);
        let (programs, globals) = (&bpf.programs, &bpf.globals);
        assert_mentions(programs.on_packet.attach(&group.0).unwrap_err(), &["direction"]);
        let hooks = [&programs.on_send, &programs.on_socket, &programs.on_device, &programs.on_sysctl, &programs.on_option, &programs.on_operation, &programs.forbid_port_13];
        let mut links = hooks.iter().map(|program| program.attach(&group.0)).collect::<Result<Vec<_>, _>>()?;
        links.push(programs.on_packet.attach_to(&group.0, Direction::Ingress)?);

        let _listener = TcpListener::bind("127.0.0.1:12")?;
        group.run("echo > /dev/tcp/127.0.0.1/12 && cat /proc/sys/kernel/ostype > /dev/null && ip link").ok();
        let counts = [globals.sent(), globals.received(), globals.sockets(), globals.devices(), globals.sysctls(), globals.options(), globals.operations()];
        assert!(counts.iter().all(|count| matches!(count, Ok(1..))), "{counts:?}");
        assert_mentions(group.run("echo > /dev/udp/127.0.0.1/13").failure(), &["not permitted"]);
        drop(links);
        group.run("echo > /dev/udp/127.0.0.1/13").ok();
    }
}
