//! CO-RE, the kernel's functions and options, and asking what a kernel has.

use crate::PACKET;
use ebpf_tests::{externs, relocated, stand_in};
use port_rt::ebpf::{Builder, Kernel, MapType, ProgramType, text};
use test_support::{Folder, assert_mentions};

fn on_stand_in(folder: &Folder) -> Builder<relocated::Module> {
    relocated::Module::builder().kernel_btf(folder.write("kernel", stand_in::OBJECT))
}

fn facts(builder: Builder<externs::Module>) -> externs::facts {
    let mut facts = externs::facts::default();
    assert_eq!(builder.load().unwrap().programs.describe.run(&mut facts).unwrap(), 7);
    facts
}

privileged! {
    fn each_question_is_answered_from_the_given_types() {
        let bpf = on_stand_in(&Folder::with(&[])).load()?;
        let mut memory = [0xff; 256];
        memory[24..26].copy_from_slice(&513_u16.to_ne_bytes());
        memory[28..32].copy_from_slice(&77_i32.to_ne_bytes());
        memory[48] = if cfg!(target_endian = "big") { 21 } else { 21 << 3 };
        bpf.globals.set_memory(memory)?;
        bpf.programs.ask.test_run(PACKET)?;
        assert_eq!(bpf.globals.answers()?, [28, 8, 0, 72, 0, 204, 0, 88, -1, 1, 0, 9, -1, 1, 1, 513, 21, -1, -1, 77]);
    }

    fn a_question_without_an_answer_is_explained_where_it_is_reached() {
        use relocated::ProgramId::*;
        let refusal = |program| on_stand_in(&Folder::with(&[])).enable(program).load().unwrap_err();
        assert_mentions(refusal(reads_absent), &["has no `struct thing___old.absent`", "relocated.c:", "->absent;"]);
        assert_mentions(refusal(reads_resized), &["negative` has 8 bytes in this kernel, not 4"]);
        assert_mentions(refusal(reads_ambiguous), &["several different `struct twice.differs`"]);
    }

    fn types_that_do_not_parse_are_an_error() {
        let (folder, mut later) = (Folder::with(&[]), stand_in::OBJECT.to_vec());
        let start = later.windows(4).position(|magic| magic == [0x9f, 0xeb, 1, 0]).unwrap();
        later[start + 24 + 7] = 40;
        for (bytes, cause) in [(&[][..], "does not start"), (&later, "unknown kind 40")] {
            let builder = relocated::Module::builder().kernel_btf(folder.write("types", bytes));
            assert_mentions(builder.load().unwrap_err(), &["types`", cause]);
        }
    }

    fn the_running_kernels_types_fit() {
        let programs = externs::Module::load()?.programs;
        let process = programs.own_process.test_run(PACKET)?.return_value;
        let status = std::fs::read_to_string("/proc/self/status")?;
        // In a container, the kernel's own number for the process is not to be seen.
        let is_contained = !std::fs::read_link("/proc/self/ns/pid")?.ends_with("pid:[4026531836]");
        assert!(process > 0 && (is_contained || status.contains(&format!("Tgid:\t{process}\n"))));
        assert_eq!(programs.wide_enum.test_run(PACKET)?.return_value, 1);
        assert!(programs.flexible.is_loaded());
    }

    fn kfuncs_are_called_and_an_absent_one_matters_only_if_reached() {
        let kernel = Kernel::current()?;
        let has_iterators = kernel.has_kfunc("bpf_iter_num_new");
        assert_eq!((has_iterators, kernel.has_kfunc("in_no_kernel")), (kernel.version() >= [6, 4, 0], false));
        let programs = externs::Module::builder().load_if(externs::ProgramId::sum, has_iterators).load()?.programs;
        assert_eq!(programs.sum.test_run(PACKET).ok().map(|run| run.return_value), has_iterators.then_some(45));
        assert_eq!(programs.guarded.test_run(PACKET)?.return_value, 7);
        let error = externs::Module::load_with(externs::Config { is_reached: true }).unwrap_err();
        assert_mentions(error, &["`guarded`", "lacks the weak function", "in_no_kernel()"]);
    }

    fn symbols_and_options_are_the_kernels() {
        let facts = facts(externs::Module::builder());
        let symbols = std::fs::read_to_string("/proc/kallsyms")?;
        assert!(symbols.contains(&format!("{:x} T schedule\n", facts.schedule)));
        let [major, minor, _] = Kernel::current()?.version();
        assert!(std::fs::read_to_string("/proc/sys/kernel/osrelease")?.starts_with(&format!("{major}.{minor}.")));
        assert_eq!((facts.absent, facts.version >> 8, facts.has_bpf, facts.tristate), (0, major << 8 | minor, 1, 0));
        assert!([100, 250, 300, 1000].contains(&facts.hertz));
    }

    fn given_options_come_first_and_must_fit() {
        let given = |lines: &str| externs::Module::builder().kconfig(lines);
        let facts = facts(given("CONFIG_HZ=0x10\nCONFIG_PORT_ABSENT=m\nCONFIG_DEFAULT_HOSTNAME=\"a long name\""));
        assert_eq!((facts.hertz, facts.tristate, &*text(&facts.host)), (16, 2, "a long "));
        assert_mentions(given("CONFIG_HZ=-1").load().unwrap_err(), &["`CONFIG_HZ` is -1", "externs.c:"]);
        assert!(given("CONFIG_HZ=-1").skip(externs::ProgramId::describe).load().is_ok());
    }

    fn hidden_and_aligned_functions_are_called() {
        assert_eq!(externs::Module::load()?.programs.calls.test_run(&[5; 64])?.return_value, 28);
    }

    fn a_global_may_start_as_an_address() {
        let bpf = externs::Module::load()?;
        bpf.globals.set_numbers_at(2, 4)?;
        assert_eq!(bpf.programs.follow.run(&mut ())?, 4000 + u32::from(b'e'));
    }

    fn the_kernel_says_what_it_offers() {
        let kernel = Kernel::current()?;
        for kind in [MapType::Hash, MapType::LpmTrie, MapType::Ringbuf, MapType::TaskStorage, MapType::HashOfMaps] {
            assert!(kernel.has_map_type(kind), "{kind:?}");
        }
        assert!(!kernel.has_map_type(MapType::Unspec) && !kernel.has_program_type(ProgramType::Unspec));
        assert!(kernel.has_program_type(ProgramType::Xdp) && kernel.has_program_type(ProgramType::Syscall));
        let helpers = ["bpf_xdp_adjust_head", "bpf_ktime_get_ns", "bpf_skb_store_bytes", "bpf_nothing"];
        assert_eq!(helpers.map(|name| kernel.has_helper(ProgramType::Xdp, name)), [true, true, false, false]);
        let _mounts = test_support::linux::Mounts::enter();
        assert!(kernel.has_tracepoint("sched", "sched_switch")? && !kernel.has_tracepoint("sched", "nothing")?);
        assert!(kernel.has_btf_tracepoint("sched_switch") && !kernel.has_btf_tracepoint("nothing"));
    }

    fn types_match_and_enums_have_64_bits() {
        #[cfg(not(recent_clang))]
        test_support::skip("this needs clang 19");
        #[cfg(recent_clang)]
        {
            use ebpf_tests::recent::{MapId, Module};
            let bpf = Module::builder().skip_map(MapId::arena).load()?;
            bpf.programs.ask.test_run(PACKET)?;
            assert_eq!(bpf.globals.answers()?, [1, 0, 0, -512]);
            assert_mentions(bpf.globals.shared().unwrap_err(), &["not created"]);
        }
    }
}
