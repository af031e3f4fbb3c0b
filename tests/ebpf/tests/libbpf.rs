//! libbpf 1.8 as the oracle: from the same object, it must give the kernel the same instructions.
#![cfg(target_os = "linux")]

use ebpf_tests::*;
use libbpf_sys::*;
use port_bpf::btf::Btf;
use port_bpf::co_re::Resolver;
use port_bpf::instruction::{Instruction, WIDE, pseudo};
use port_bpf::plan::{ExternKind, Filling, Hole, Plan};
use port_bpf::section::SECTIONS;
use port_rt::ebpf::raw::{Loaded, Module, Spec};
use port_rt::ebpf::{Builder, Program, kind};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::os::fd::AsRawFd;
use std::path::Path;
use test_support::Folder;
use test_support::linux::privileged;

/// Any module, as the list of its programs.
struct Programs<M>(Vec<Program<kind::Other>>, std::marker::PhantomData<M>);

impl<M: Module> Module for Programs<M> {
    type Config = M::Config;
    type ProgramId = M::ProgramId;
    type MapId = M::MapId;

    const SPEC: &'static Spec = M::SPEC;

    fn assemble(loaded: &Loaded) -> port_rt::ebpf::Result<Self> {
        let programs = (0..M::SPEC.programs.len()).map(|index| loaded.program(index));
        Ok(Self(programs.collect::<Result<_, _>>()?, std::marker::PhantomData))
    }
}

/// The kernel's hash of the instructions that a program was loaded with, maps aside.
fn tag(program: i32) -> String {
    let info = std::fs::read_to_string(format!("/proc/self/fdinfo/{program}")).unwrap();
    info.lines().find(|line| line.starts_with("prog_tag")).unwrap().to_owned()
}

/// The relocated instructions and the tag of each of the `wanted` programs.
fn by_libbpf(
    object: &[u8],
    types: Option<&Path>,
    wanted: &[&str],
) -> BTreeMap<String, (Vec<Instruction>, String)> {
    let path = types.map(|path| CString::new(path.to_str().unwrap()).unwrap());
    let options = bpf_object_open_opts {
        sz: size_of::<bpf_object_open_opts>() as _,
        btf_custom_path: path.as_ref().map_or(std::ptr::null(), |path| path.as_ptr()),
        ..Default::default()
    };
    // SAFETY: the bytes and the options outlive the object, which owns each program, name and
    // instruction that is read, and is closed last.
    unsafe {
        let object =
            bpf_object__open_mem(object.as_ptr().cast(), object.len() as _, &raw const options);
        assert!(!object.is_null());
        let next = |program: *mut bpf_program| {
            Some(bpf_object__next_program(object, program)).filter(|it| !it.is_null())
        };
        let name = |program: *mut bpf_program| {
            CStr::from_ptr(bpf_program__name(program)).to_str().unwrap()
        };
        let mut programs: Vec<_> =
            std::iter::successors(next(std::ptr::null_mut()), |it| next(*it)).collect();
        programs.retain(|&program| {
            assert_eq!(bpf_program__set_autoload(program, wanted.contains(&name(program))), 0);
            wanted.contains(&name(program))
        });
        assert_eq!(bpf_object__load(object), 0);
        let describe = |program: *mut bpf_program| {
            let slots = std::slice::from_raw_parts(
                bpf_program__insns(program).cast(),
                bpf_program__insn_cnt(program) as _,
            );
            let code =
                slots.iter().map(|slot| Instruction::decode(*slot, cfg!(target_endian = "big")));
            (name(program).to_owned(), (code.collect(), tag(bpf_program__fd(program))))
        };
        let found = programs.into_iter().map(describe).collect();
        bpf_object__close(object);
        found
    }
}

/// Compares the tags of a real load, and then every instruction, since a tag leaves out offsets in maps.
fn compare<M: Module>(
    types: Option<&Path>,
    choose: impl FnOnce(Builder<Programs<M>>) -> Builder<Programs<M>>,
) {
    if !privileged() {
        return;
    }
    let builder = choose(Builder::default());
    let mut ours = types.into_iter().fold(builder, Builder::kernel_btf).load().unwrap().0;
    ours.retain(Program::is_loaded);
    let theirs =
        by_libbpf(M::SPEC.object, types, &ours.iter().map(Program::name).collect::<Vec<_>>());
    assert!(!ours.is_empty() && ours.len() == theirs.len());

    let plan = Plan::new(M::SPEC.object).unwrap();
    let kernel = match types {
        Some(path) => Btf::of(&port_bpf::elf::Elf::parse(&std::fs::read(path).unwrap()).unwrap()),
        None => Btf::parse(std::fs::read("/sys/kernel/btf/vmlinux").unwrap()),
    };
    let (kernel, mut resolver) = (kernel.unwrap(), Resolver::new(&plan.btf, &plan.accesses));
    resolver.search(&[&kernel]).unwrap();
    let answers: Vec<_> = plan.accesses.iter().map(|access| resolver.answer(access)).collect();
    for loaded in ours {
        let (name, (mut expected, expected_tag)) = (loaded.name(), theirs[loaded.name()].clone());
        let program = plan.programs.iter().find(|program| program.name == name).unwrap();
        let mut filled = program.fill(|hole| match hole {
            Hole::Map(_) => Ok(Filling::Map(0)),
            Hole::Value(_, offset) => Ok(Filling::Value(0, offset)),
            Hole::Access(index) => {
                Ok(Filling::Answer(answers[index].as_ref().map_err(Clone::clone)?))
            }
            Hole::Extern(index) => match plan.externs[index].kind {
                ExternKind::Kconfig { offset, .. } => Ok(Filling::Value(0, offset)),
                _ => Ok(Filling::Address(0)),
            },
        });
        let is_map = |it: &&mut Instruction| {
            it.opcode == WIDE && matches!(it.source, pseudo::MAP | pseudo::MAP_VALUE)
        };
        expected.iter_mut().filter(is_map).for_each(|load| load.immediate = 0);
        // The kernel's symbols show in the tag, but for an absent function, which each poisons in its own way.
        let mut calls_absent = false;
        for &(at, hole) in &program.holes {
            if matches!(hole, Hole::Extern(it) if !matches!(plan.externs[it].kind, ExternKind::Kconfig { .. }))
            {
                calls_absent |=
                    expected[at].opcode != WIDE && expected[at].source != pseudo::KERNEL_CALL;
                let slots = at..at + 1 + usize::from(expected[at].opcode == WIDE);
                filled.code[slots.clone()].copy_from_slice(&expected[slots]);
            }
        }
        assert_eq!(filled.code, expected, "{name}");
        assert!(calls_absent || tag(loaded.as_raw_fd()) == expected_tag, "{name}");
    }
}

#[test]
fn calls_maps_and_globals() {
    compare::<idioms::Module>(None, |it| it);
    compare::<linked::Module>(None, |it| it);
    compare::<maps::Module>(None, |it| it);
    compare::<records::Module>(None, |it| it);
    compare::<cgroups::Module>(None, |it| it);
    compare::<hooks::Module>(None, |it| it);
}

#[test]
fn the_running_kernels_types_symbols_and_options() {
    compare::<tracing::Module>(None, |it| it);
    let has_iterators = || port_rt::ebpf::Kernel::current().unwrap().has_kfunc("bpf_iter_num_new");
    compare::<externs::Module>(None, |it| it.load_if(externs::ProgramId::sum, has_iterators()));
}

#[test]
fn every_kind_of_relocation() {
    let folder = Folder::with(&[]);
    compare::<relocated::Module>(Some(&folder.write("kernel", stand_in::OBJECT)), |it| it);
}

#[test]
fn every_section_has_libbpfs_type_and_hook() {
    for row in SECTIONS {
        let (name, mut ty, mut hook) = (CString::new(row.name).unwrap(), 0, 0);
        // SAFETY: all three outlive the call.
        let result = unsafe { libbpf_prog_type_by_name(name.as_ptr(), &raw mut ty, &raw mut hook) };
        assert_eq!(result, 0, "{}", row.name);
        assert_eq!(
            (row.program_type as u32, row.attach_type.map_or(0, |it| it as u32)),
            (ty, hook),
            "{}",
            row.name
        );
    }
    assert_eq!(SECTIONS.len(), 116);
}
