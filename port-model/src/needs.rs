//! What code needs of a device, as far as the code and its interface tell.

use crate::{Code, Interface, Need, ParameterKind};
use std::collections::{BTreeMap, BTreeSet};

pub(crate) fn of(
    code: &Code,
    interface: &Interface,
    parts: &BTreeMap<String, Vec<u8>>,
) -> BTreeSet<Need> {
    let entry_points = interface.entry_points.iter();
    match code {
        Code::Spirv => {
            entry_points.filter_map(|it| parts.get(&it.name)).flat_map(|it| spirv(it)).collect()
        }
        Code::OpenCl(code) => {
            let version = code.options.rsplit(' ').find_map(|it| it.strip_prefix("-cl-std="));
            let has_images = entry_points
                .flat_map(|entry| &entry.parameters)
                .any(|it| matches!(it.kind, ParameterKind::Image(_) | ParameterKind::Sampler));
            let version = version.map(|version| Need::OpenClC(version.to_owned()));
            version.into_iter().chain(has_images.then_some(Need::Images)).collect()
        }
        Code::Cpu(_) | Code::Ebpf(_) => BTreeSet::new(),
    }
}

/// The capabilities and extensions, with which a module starts.
fn spirv(module: &[u8]) -> Vec<Need> {
    const HEADER_WORDS: usize = 5;
    const OP_EXTENSION: u8 = 10;
    const OP_CAPABILITY: u8 = 17;
    let mut words = module.as_chunks::<4>().0.get(HEADER_WORDS..).unwrap_or_default();
    let mut needs = Vec::new();
    while let Some(&[opcode, 0, length, 0]) = words.first()
        && let Some(([_, operands @ ..], rest)) = words.split_at_checked(length.into())
    {
        needs.push(match (opcode, operands) {
            (OP_CAPABILITY, &[number]) => Need::Capability(u32::from_le_bytes(number)),
            (OP_EXTENSION, name) => Need::Extension(
                String::from_utf8_lossy(name.as_flattened()).trim_end_matches('\0').to_owned(),
            ),
            _ => break,
        });
        words = rest;
    }
    needs
}
