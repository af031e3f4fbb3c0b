//! Stored files: those of each released format still open, and damaged ones give an error.

use port_build::model::{Bits, Body, FormatError, Kind, Need, Platform};
use port_build::{Artifact, Cpu, Kernel};
use test_support::{Folder, assert_mentions, fuzz};

const FILES: [&str; 3] = ["stored/v1/cl.port", "stored/v1/c.port", "stored/v1/hlsl.port"];

fn kernel(extension: &str, out: &Folder) -> Kernel {
    Kernel::new(extension)
        .file(format!("stored/v1/a.{extension}"))
        .prebuilt("stored/v1")
        .out_dir(out.root())
        .clone()
}

#[test]
fn version_1_is_built_again_where_there_is_a_compiler() {
    let out = Folder::with(&[]);
    for (extension, file) in ["cl", "c", "hlsl"].into_iter().zip(FILES) {
        let (sender, warnings) = std::sync::mpsc::channel();
        let built = kernel(extension, &out).send_warnings(sender).try_compile().unwrap();
        let warning = warnings.try_recv().unwrap();
        assert!(warning.kind == Kind::Stale && !built.origin.superseded);
        assert_mentions(
            format!("{warning:?}"),
            &[file, "an earlier release", "PORT_UPDATE_PREBUILT=1"],
        );
        let stored = Artifact::from_bytes(&std::fs::read(file).unwrap()).unwrap();
        assert_eq!(
            (crate::constant(&stored, "STEP"), &*stored.interface.definitions[0].name),
            (3, "Pair")
        );
    }
}

#[test]
fn version_1_becomes_a_list_of_targets() {
    let [cl, c, hlsl] =
        FILES.map(|file| Artifact::from_bytes(&std::fs::read(file).unwrap()).unwrap());
    let targets = |artifact: &Artifact| {
        assert!(artifact.origin.superseded && artifact.targets.iter().all(|it| it.code.is_ok()));
        assert!(Artifact::from_bytes(&artifact.to_bytes()).unwrap() == *artifact);
        let targets = artifact.targets.iter().cloned();
        Vec::from_iter(targets.map(|it| (it.platform, Vec::from_iter(it.needs))))
    };
    let cpu = Platform::Cpu("x86_64-unknown-linux-gnu".to_owned());
    let version = Need::OpenClC("CL1.2".to_owned());
    assert_eq!(targets(&cl), [(Platform::OpenCl, vec![version]), (cpu, vec![])]);
    assert_eq!(targets(&c), [(Platform::Ebpf, vec![])]);
    const SHADER: u32 = 1;
    assert_eq!(targets(&hlsl), [(Platform::Vulkan, vec![Need::Capability(SHADER)])]);
    assert_eq!(hlsl.origin.settings, ["file stored/v1/a.hlsl", "language Hlsl", "include [port]/"]);
}

#[test]
fn a_target_that_can_have_no_cpu_code_is_told_so() {
    let out = Folder::with(&[]);
    let required =
        kernel("cl", &out).target("i686-unknown-linux-gnu").cpu(Cpu::Required).try_compile();
    assert_mentions(required.unwrap_err(), &["the CPU device cannot run", "i686"]);
}

#[test]
fn a_later_version_is_named() {
    let mut file = std::fs::read(FILES[0]).unwrap();
    file[8] = 99;
    assert!(matches!(Artifact::from_bytes(&file), Err(FormatError::Newer(99))));
}

#[test]
fn damaged_artifacts_give_no_panic() {
    let artifacts = FILES.map(|file| std::fs::read(file).unwrap());
    fuzz(2000, |random| {
        let file = random.pick(&artifacts);
        let damaged = random.mutate(file);
        assert!(damaged == *file || Artifact::from_bytes(&damaged).is_err());

        // With its length and checksum mended, damage reaches the manifest's reader.
        let (length, rest) = file[12..file.len() - 8].split_first_chunk().unwrap();
        let (manifest, parts) = rest.split_at(u64::from_le_bytes(*length) as usize);
        let manifest = random.mutate(manifest);
        let mut mended =
            [&file[..12], &(manifest.len() as u64).to_le_bytes(), &manifest, parts].concat();
        let step = |sum: u64, &byte| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        mended.extend(mended.iter().fold(0xcbf2_9ce4_8422_2325, step).to_le_bytes());
        if let Ok(interface) = port_build::inspect(&mended) {
            interface.globals.iter().for_each(|global| _ = interface.size_of(&global.ty));
        }
    });
}

#[test]
fn damaged_objects_give_no_panic() {
    let artifact = Artifact::from_bytes(&std::fs::read(FILES[1]).unwrap()).unwrap();
    let object = artifact.part("object");
    assert_eq!(port_build::inspect(object).unwrap().maps[0].name, "table");
    let btf = object.windows(4).position(|magic| magic == [0x9f, 0xeb, 1, 0]).unwrap();
    fuzz(5000, |random| {
        let mut damaged = object.to_vec();
        for _ in 0..=random.below(4) {
            // Half of the damage goes to the types, as small numbers that look like references.
            match random.below(2) {
                0 => damaged[btf + 4 * random.below(160)] = random.below(24) as u8,
                _ => damaged[random.below(object.len())] = random.bits() as u8,
            }
        }
        let _ = port_build::inspect(&damaged);
    });
}

/// The stored eBPF object, after `edit` has had its BTF.
fn with_btf(edit: impl FnOnce(&mut [u8])) -> Vec<u8> {
    let artifact = Artifact::from_bytes(&std::fs::read(FILES[1]).unwrap()).unwrap();
    let mut object = artifact.part("object").to_vec();
    let btf = object.windows(4).position(|magic| magic == [0x9f, 0xeb, 1, 0]).unwrap();
    edit(&mut object[btf..]);
    object
}

#[test]
fn btf_of_a_later_version_or_kind_is_refused() {
    const VERSION: usize = 2;
    const FIRST_KIND: usize = 24 + 7;
    for (at, value) in [(VERSION, 2), (FIRST_KIND, 40)] {
        let error = port_build::inspect(&with_btf(|btf| btf[at] = value)).unwrap_err();
        assert!(error.to_string().contains("unreadable: its BTF"), "{error}");
    }
}

#[test]
fn a_bitfield_that_only_its_integer_tells_of_is_seen() {
    const INT_WIDTH: usize = 48;
    const INT_SKIP: usize = 50;
    let object = with_btf(|btf| (btf[INT_WIDTH], btf[INT_SKIP]) = (5, 10));
    let interface = port_build::inspect(&object).unwrap();
    let pair = interface.definitions.iter().find(|it| it.name == "Pair").unwrap();
    let Body::Record(record) = &pair.body else { panic!("{pair:?}") };
    let count = &record.fields[0];
    assert_eq!((count.offset, count.bits), (1, Some(Bits { skip: 2, width: 5 })));
}
