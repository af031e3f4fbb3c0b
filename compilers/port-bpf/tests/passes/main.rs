//! Each pass on one small object, as a snapshot, and the readers on damaged copies of it.

use port_bpf::binary::{Binary, fits};
use port_bpf::btf::{Btf, Feature, Kind};
use port_bpf::co_re::Resolver;
use port_bpf::elf::Elf;
use port_bpf::instruction::{Instruction, use_old_probe_read};
use port_bpf::layout::{Conversion, Layout};
use port_bpf::plan::{ExternKind, Filling, Hole, Plan};
use port_bpf::section::{Section, current_name, directed_name};
use port_bpf::strip::strip;
use port_bpf::usdt;
use std::collections::BTreeMap;
use test_support::{assert_snapshot, fuzz};

const OBJECT: &[u8] = include_bytes!("object.o");

fn snapshot(name: &str, lines: impl IntoIterator<Item = String>) {
    let text: String = lines.into_iter().map(|line| line + "\n").collect();
    assert_snapshot(format!("tests/passes/snapshots/{name}.txt"), &text);
}

fn show(it: &Instruction) -> String {
    format!("{:02x} r{} r{} {:+} {}", it.opcode, it.destination, it.source, it.offset, it.immediate)
}

fn describe_plan(plan: &Plan) -> Vec<String> {
    let mut lines = vec![format!("licence {}", plan.licence)];
    for map in &plan.maps {
        lines.push(format!(
            "map {} {:?} {:?} {:?} {:?} {:?}",
            map.name, map.role, map.shape, map.slots, map.contents, map.pointers
        ));
    }
    lines.extend(BTreeMap::from_iter(&plan.variables).iter().map(|it| format!("variable {it:?}")));
    lines.extend(plan.externs.iter().map(|it| match it.kind {
        ExternKind::Function(ty) => format!("function {} of {:?}", it.name, plan.btf.get(ty)),
        _ => format!("{it:?}"),
    }));
    lines.extend(plan.accesses.iter().map(|it| format!("access {it}")));
    for program in &plan.programs {
        let functions: Vec<_> =
            program.functions.iter().map(|[at, ty]| (at, plan.btf.get(*ty).ok())).collect();
        lines.push(format!(
            "program {} {} {:?} {:?}",
            program.name, program.section.name, program.target, functions
        ));
        for (index, instruction) in program.code.iter().enumerate() {
            let hole =
                program.holes.iter().find(|it| it.0 == index).map(|it| format!(" {:?}", it.1));
            let line = program.line(&plan.btf, index as u32).map_or(0, |it| it.1);
            lines.push(format!(
                "  {index:2} line {line}: {}{}",
                show(instruction),
                hole.unwrap_or_default()
            ));
        }
    }
    lines
}

/// The instructions that filling changes, with the object's own `___kernel` types as the kernel's.
fn fill(plan: &Plan, kernel: &Btf) -> Vec<String> {
    let mut resolver = Resolver::new(&plan.btf, &plan.accesses);
    let _ = resolver.search(&[kernel]);
    let answers: Vec<_> = plan.accesses.iter().map(|access| resolver.answer(access)).collect();
    let mut lines = Vec::new();
    for program in &plan.programs {
        let filled = program.fill(|hole| match hole {
            Hole::Map(map) => Ok(Filling::Map(100 + map as i32)),
            Hole::Value(map, offset) => Ok(Filling::Value(100 + map as i32, offset)),
            Hole::Extern(_) => Ok(Filling::Address(0)),
            Hole::Access(index) => {
                Ok(Filling::Answer(answers[index].as_ref().map_err(Clone::clone)?))
            }
        });
        for (index, (old, new)) in
            program.code.iter().zip(&filled.code).enumerate().filter(|(_, it)| it.0 != it.1)
        {
            let reason = filled.reason_at(index).map(|it| format!(" ({it})")).unwrap_or_default();
            lines.push(format!("{} {index}: {} -> {}{reason}", program.name, show(old), show(new)));
        }
    }
    lines
}

fn types_of(object: &[u8]) -> Vec<u8> {
    Elf::parse(object).unwrap().section(".BTF").unwrap().bytes.to_vec()
}

#[test]
fn planning() {
    snapshot("plan", describe_plan(&Plan::new(OBJECT).unwrap()));
}

#[test]
fn stripping_keeps_the_plan() {
    let stripped = strip(OBJECT).unwrap();
    let outline = |object| {
        let elf = Elf::parse(object).unwrap();
        let sections: Vec<_> = elf.sections.iter().map(|it| it.name).collect();
        format!("{} bytes, {} symbols:{}", object.len(), elf.symbols.len(), sections.join(" "))
    };
    snapshot("strip", [outline(OBJECT), outline(&stripped)]);
    let [before, after] = [OBJECT, &stripped].map(|object| Plan::new(object).unwrap());
    assert_eq!(describe_plan(&before), describe_plan(&after));
    assert!(after.btf.ids().len() < before.btf.ids().len());
}

#[test]
fn filling() {
    // The kernel is the object itself, but that its own `task_struct` has another name.
    let mut kernel = types_of(OBJECT);
    let name = kernel.windows(12).position(|it| it == b"task_struct\0").unwrap();
    kernel[name] = b'm';
    let plan = Plan::new(OBJECT).unwrap();
    let [alone, both] =
        [kernel, types_of(OBJECT)].map(|kernel| fill(&plan, &Btf::parse(kernel).unwrap()));
    let ambiguous = both
        .into_iter()
        .filter(|line| !alone.contains(line))
        .map(|line| format!("with both: {line}"));
    snapshot("fill", [alone.clone(), ambiguous.collect()].concat());
}

#[test]
fn types_for_new_and_old_kernels() {
    let (original, draft) =
        (Btf::parse(types_of(OBJECT)).unwrap(), Plan::new(OBJECT).unwrap().for_kernel);
    let [new, old] =
        [&[][..], &Feature::ALL].map(|lacks| Btf::parse(draft.without(lacks).to_bytes()).unwrap());
    let line = |id| {
        let forms = [&original, &new, &old].map(|btf| {
            let ty = btf.get(id).unwrap();
            let entries: Vec<_> =
                ty.entries().flatten().map(|(_, offset, size)| (offset, size)).collect();
            format!("{ty:?} {} {entries:?}", ty.count())
        });
        (forms[0] != forms[1] || forms[1] != forms[2]).then(|| forms.join(" | "))
    };
    snapshot("types", original.ids().filter_map(line));
}

#[test]
fn layouts_are_compared_and_converted() {
    let btf = Btf::parse(types_of(OBJECT)).unwrap();
    let [old, new] = ["value", "value___grown"]
        .map(|it| Layout::of(btf.named(Kind::Struct, it).unwrap()).unwrap());
    let (before, mut after) =
        ([&7_u64.to_ne_bytes()[..], &(-2_i16).to_ne_bytes(), &[0xee; 6]].concat(), [0; 24]);
    Conversion::new(&old, &new, "value").unwrap().apply(&before, &mut after).unwrap();
    assert_eq!(after, *[[0; 8], (-2_i64).to_ne_bytes(), 7_u64.to_ne_bytes()].as_flattened());
    // Pinned maps carry fingerprints, so they may never change.
    snapshot(
        "layout",
        [
            format!("{:?} {:?}", old.difference(&old, "value"), old.difference(&new, "value")),
            format!("{:?}", Conversion::new(&new, &old, "value").err()),
            format!("{:08x} {:08x}", old.fingerprint(0), new.fingerprint(0)),
        ],
    );
}

#[test]
fn the_arguments_of_usdt_probes() {
    let btf = Btf::parse(types_of(OBJECT)).unwrap();
    let [x86_64, aarch64, riscv] = [62, 183, 243];
    let cases = [
        (x86_64, "-4@%edi 8@-16(%rbp) 1@%al 2@%r10w 4@$-3 8@(%rsp) 1@%sil"),
        (x86_64, "8@(%rax,%rbx,8)"),
        (x86_64, "8@%xmm0"),
        (aarch64, "-4@x1 8@[sp, 16] 4@7 8@[x29]"),
        (riscv, "-8@a0 4@-20(s0)"),
    ];
    let line = |(machine, text)| {
        let argument = |it: &[u8; 16]| {
            let (value, register) = (
                i64::from_ne_bytes(*it.first_chunk().unwrap()),
                u16::from_ne_bytes([it[12], it[13]]),
            );
            format!(
                "(kind {}, register {register}, value {value}, signed {}, shift {})",
                it[8] | it[11],
                it[14],
                it[15]
            )
        };
        let arguments = usdt::describe(&btf, machine, text, 0).map(|bytes| {
            let count = u16::from_ne_bytes([bytes[200], bytes[201]]).into();
            bytes.as_chunks().0.iter().take(count).map(argument).collect::<Vec<_>>().join("\n  ")
        });
        format!("{text}\n  {}", arguments.unwrap_or_else(|error| error.to_string()))
    };
    snapshot("usdt", cases.map(line));
}

#[test]
fn section_names_old_and_new() {
    let names = "xdp_pass xdp/stats xdp/devmap tcx/egress classifier/in tc_egress tcp_retransmit socket1 \
                 kretprobe/f uprobe.s//bin/sh:main usdt/libc.so.6:libc:setjmp cgroup/sock/x";
    let line = |name| {
        let row = Section::find(current_name(name))
            .map(|(row, target)| (row.family, row.load_flags(), row.is_return(), target));
        format!("{name}: {} {} {row:?}", current_name(name), directed_name(name))
    };
    snapshot("sections", names.split(' ').map(line));
}

#[test]
fn old_kernels_get_the_old_helpers() {
    let mut code = [112, 113, 114, 115, 116].map(Instruction::call);
    use_old_probe_read(&mut code);
    assert_eq!(code, [4, 4, 45, 45, 116].map(Instruction::call));
}

#[test]
fn patterns() {
    let cases = [
        ("vfs_*", "vfs_"),
        ("*a*b", "aabab"),
        ("v?s", "vfs"),
        ("*a*b", "aba"),
        ("vfs", "vfs_read"),
    ];
    assert_eq!(cases.map(|(pattern, name)| fits(pattern, name)), [true, true, true, false, false]);
}

#[test]
fn damaged_objects_and_types_give_no_panic() {
    let (object, plan, mut planned) = (strip(OBJECT).unwrap(), Plan::new(OBJECT).unwrap(), 0);
    let (types, original) = (types_of(OBJECT), Btf::parse(types_of(OBJECT)).unwrap());
    fuzz(3000, |random| {
        // Changes in place reach further than those that move what follows.
        let mut damage = |bytes: &[u8]| {
            let mut damaged =
                if random.below(4) == 0 { random.mutate(bytes) } else { bytes.to_vec() };
            for _ in 0..=random.below(4) {
                let (at, value) = (
                    random.below(damaged.len()),
                    [random.bits() as u8, random.below(40) as u8, 0xff],
                );
                damaged.iter_mut().skip(at).take(1).for_each(|byte| *byte = *random.pick(&value));
            }
            damaged
        };
        let (object, types) = (damage(&object), damage(&types));
        let _ = (strip(&object), Binary::parse(&object));
        if let Ok(plan) = Plan::new(&object) {
            planned += 1;
            drop((
                describe_plan(&plan),
                fill(&plan, &original),
                plan.for_kernel.without(&Feature::ALL).to_bytes(),
            ));
        }
        if let Ok(kernel) = Btf::parse(types) {
            fill(&plan, &kernel);
            for (old, new) in original.types().zip(kernel.types()) {
                let _ = (port_bpf::co_re::are_compatible(old, new), new.flat_members());
                if let (Ok(old), Ok(new)) = (Layout::of(old), Layout::of(new)) {
                    let _ =
                        Conversion::new(&old, &new, "").map(|it| it.apply(&[1; 64], &mut [0; 64]));
                }
            }
        }
    });
    assert!(planned > 100, "only {planned} damaged objects were planned");
}
