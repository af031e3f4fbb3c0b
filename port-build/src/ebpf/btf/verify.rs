//! Holds the types that were read from the IR against the object's BTF, which the kernel sees.

use super::{Btf, POINTER};
use crate::ebpf::maps::holds_records;
use crate::ebpf::object::malformed;
use port_model::{Body, Diagnostic, Interface, Type, TypeId};
use std::collections::HashSet;

pub(crate) fn verify(elf: &[u8], interface: &Interface) -> Result<(), Diagnostic> {
    if interface.maps.is_empty() && interface.globals.is_empty() {
        return Ok(());
    }
    let btf = Btf::of(elf)?;
    let variables = btf.variables();

    let mut roots = Vec::new();
    for global in &interface.globals {
        roots.push((
            &global.name,
            &global.location,
            &global.ty,
            variables.get(&*global.name).copied(),
        ));
    }
    for map in interface.maps.iter().filter(|map| !holds_records(map.shape.kind)) {
        let members = variables.get(&*map.name).map(|id| btf.members(*id)).unwrap_or_default();
        for (side, ty) in [("key", &map.shape.key), ("value", &map.shape.value)] {
            let pointer =
                members.iter().find(|it| it.name == side).and_then(|it| btf.resolve(it.ty));
            if let (Some(ty), Some(pointer)) = (ty, pointer) {
                roots.push((&map.name, &map.location, ty, Some(pointer.size_or_type)));
            }
        }
    }
    let mut comparison = Comparison { btf: &btf, interface, agreed: HashSet::new() };
    match roots.into_iter().find(|(.., ty, id)| !id.is_some_and(|id| comparison.agree(ty, id))) {
        Some((name, location, ..)) => {
            Err(malformed(format!("its BTF lays `{name}` out differently"))
                .at(location.clone(), ""))
        }
        None => Ok(()),
    }
}

struct Comparison<'a> {
    btf: &'a Btf<'a>,
    interface: &'a Interface,
    agreed: HashSet<(TypeId, u32)>,
}

impl Comparison<'_> {
    fn agree(&mut self, ty: &Type, id: u32) -> bool {
        let interface = self.interface;
        let Some((id, entry, count)) = self.btf.flatten(id) else { return false };
        let mut core = interface.resolve(ty);
        while let Type::Array(element, _) | Type::OpenArray(element) = core {
            core = interface.resolve(&element.ty);
        }
        let size = if entry.kind == POINTER { 8 } else { u64::from(entry.size_or_type) };
        // BTF has no vectors, and so leaves out the fourth lane of a 3-vector.
        if size.saturating_mul(count) != interface.size_of(ty) && !matches!(core, Type::Vector(..))
        {
            return false;
        }
        let Type::Defined(defined) = core else { return true };
        let Body::Record(record) = &interface.definition(*defined).body else { return true };
        if !self.agreed.insert((*defined, id)) {
            return true;
        }
        let members = self
            .btf
            .members(id)
            .into_iter()
            .map(|it| (it.name, it))
            .collect::<std::collections::HashMap<_, _>>();
        record.fields.iter().all(|field| {
            let bit = 8 * field.offset + field.bits.map_or(0, |bits| bits.skip.into());
            let member = members.get(field.name.as_str());
            member.is_some_and(|member| member.bit == bit && self.agree(&field.ty, member.ty))
        })
    }
}
