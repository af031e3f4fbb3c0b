//! Hooks of the whole kernel, which are tested only in a virtual machine.

use crate::PACKET;
use ebpf_tests::guest::{Config, MapId, Module, ProgramId};
use port_rt::ebpf::{Builder, Kernel, MapType, ProgramType, TestOptions};
use std::net::{TcpListener, TcpStream};
use test_support::linux::{Network, eventually};

fn builder() -> Builder<Module> {
    // SAFETY: it takes no pointer.
    Module::builder().config(Config { thread: unsafe { libc::gettid() }.cast_unsigned() })
}

fn getpgid(process: i32) -> i32 {
    // SAFETY: it takes no pointer.
    unsafe { libc::getpgid(process) }
}

/// `kprobe.multi` needs an option that Debian's 6.1 lacks.
fn has_fprobes() -> bool {
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap();
    std::fs::read_to_string(format!("/boot/config-{}", release.trim()))
        .unwrap()
        .contains("CONFIG_FPROBE=y")
}

in_guest! {
    fn every_probe_that_names_its_place_is_attached() {
        let (bpf, many) = (builder().load_if(ProgramId::many, has_fprobes()).load()?, u64::from(has_fprobes()));
        let links = bpf.attach_all()?;
        getpgid(1);
        assert_eq!((links.len() as u64, bpf.globals.hits()?, bpf.globals.argument()?), (5 + many, [1, 1, 1, 1, many, 1, 0, 0], 1));
        drop(links);
        getpgid(1);
        assert_eq!(bpf.globals.hits()?, [1, 1, 1, 1, many, 1, 0, 0]);
    }

    fn probes_get_their_cookies() {
        let bpf = builder().load()?;
        let _links = [
            bpf.programs.probe_in.with_cookie(1).attach()?,
            bpf.programs.enter.with_cookie(20).attach()?,
        ];
        let many = bpf.programs.many.attach_each(&[("__x64_sys_getsid", 4000), ("__x64_sys_getpgid", 300)]);
        getpgid(0);
        assert_eq!((bpf.globals.cookies()?, many.is_ok()), (if has_fprobes() { 321 } else { 21 }, has_fprobes()));
    }

    fn a_security_hook_refuses() {
        let bpf = builder().enable(ProgramId::forbid).load()?;
        let link = bpf.programs.forbid.attach()?;
        assert_eq!((getpgid(1), std::io::Error::last_os_error().raw_os_error()), (-1, Some(libc::EACCES)));
        drop(link);
        assert_ne!(getpgid(1), -1);
    }

    fn variables_and_modules_are_found_by_their_types() {
        let (net, bpf) = (Network::enter(), builder().enable(ProgramId::in_module).load()?);
        assert_eq!(bpf.programs.own_cpu.test_run_with(TestOptions::default())?.return_value, 100);
        assert!(bpf.programs.type_of_module.test_run(PACKET)?.return_value >= 24);
        let _link = bpf.programs.in_module.attach()?;
        net.send(9, b"x");
        assert_eq!(bpf.globals.hits_at(7)?, 1);
    }

    fn a_congestion_control_is_registered() {
        let (_net, has_links) = (Network::enter(), Kernel::current()?.version() >= [6, 4, 0]);
        let bpf = if has_links { builder().enable_map(MapId::linked) } else { builder() }.load()?;
        let offered = || std::fs::read_to_string("/proc/sys/net/ipv4/tcp_congestion_control").unwrap();
        let choose = |name: &str| {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
            let socket = std::os::fd::AsRawFd::as_raw_fd(&stream);
            // SAFETY: the name comes with its length.
            unsafe { libc::setsockopt(socket, libc::IPPROTO_TCP, libc::TCP_CONGESTION, name.as_ptr().cast(), name.len() as u32) == 0 }
        };
        let tables = [(&bpf.maps.control, "port"), (&bpf.maps.linked, "port_linked")];
        for (count, (table, name)) in (1..=1 + u32::from(has_links)).zip(tables) {
            let link = table.register()?;
            assert!(choose(name) && !offered().contains(name));
            assert_eq!(bpf.globals.connections()?, count);
            drop(link);
            eventually(|| !choose(name));
        }
    }

    fn older_verifiers_take_the_interpreter() {
        // r0 = 0; do r0 += 3; while (r0 < 3000); exit
        let code = [[0xb7, 0, 0, 0, 0, 0, 0, 0], [0x07, 0, 0, 0, 3, 0, 0, 0], [0xa5, 0, 0xfe, 0xff, 0xb8, 0x0b, 0, 0], [0x95, 0, 0, 0, 0, 0, 0, 0]];
        let guest = port_vm::Guest::from_bytecode(code.as_flattened())?;
        assert_eq!(port_vm::Vm::load()?.run(&guest, &mut [], 2002)?, 3000);
    }

    fn the_kernel_says_which_hooks_it_has() {
        let kernel = Kernel::current()?;
        assert!(kernel.has_fentry());
        assert!(kernel.can_fentry("vfs_read") && !kernel.can_fentry("in_no_kernel"));
        assert!([ProgramType::Lsm, ProgramType::Tracing, ProgramType::StructOps].iter().all(|it| kernel.has_program_type(*it)));
        let is_recent = kernel.version() >= [6, 9, 0];
        assert_eq!([kernel.has_map_type(MapType::Arena), kernel.has_program_type(ProgramType::Netfilter)], [is_recent; 2]);
    }

    fn an_arena_shares_its_globals_and_pointers() {
        #[cfg(recent_clang)]
        if Kernel::current()?.has_map_type(MapType::Arena) {
            use ebpf_tests::recent;
            let bpf = recent::Module::builder().enable(recent::ProgramId::bump).load()?;
            assert_eq!((bpf.programs.bump.run(&mut ())?, bpf.globals.shared()?), (7, 7));
            let address = bpf.globals.pointer()?;
            bpf.maps.arena.write(address, &40)?;
            assert_eq!((bpf.programs.bump.run(&mut ())?, bpf.maps.arena.read::<i32>(address)?), (41, 41));
            assert!(bpf.maps.arena.read::<i32>(address + (1 << 20)).is_err());
        }
    }
}
