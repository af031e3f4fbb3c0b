//! Holds the types that were read from the IR against the object's BTF, which the kernel sees.

use port_bpf::abi::MapType;
use port_bpf::btf::{self, Btf, Kind};
use port_bpf::{Error, Result};
use port_model::{Body, Interface, Type, TypeId};
use std::collections::{HashMap, HashSet};

/// Fails if a global, a key or a value is laid out differently in `btf`.
pub(crate) fn verify(btf: &Btf, interface: &Interface) -> Result<()> {
    let variables = btf.types().filter(|ty| ty.kind() == Kind::Variable);
    let variables =
        variables.map(|it| Ok((it.name()?, it.inner()?))).collect::<Result<HashMap<_, _>>>()?;
    let mut comparison = Comparison { interface, agreed: HashSet::new() };
    let mut check = |name: &str, ty: &Type, found: Option<btf::Type<'_>>| match found {
        Some(found) if comparison.agree(ty, found)? => Ok(()),
        _ => Err(Error::malformed(format!("its BTF lays `{name}` out differently")).about(name)),
    };
    for global in &interface.globals {
        check(&global.name, &global.ty, variables.get(&*global.name).copied())?;
    }
    let buffers =
        [MapType::Ringbuf, MapType::UserRingbuf, MapType::PerfEventArray].map(|it| it as u32);
    for map in interface.maps.iter().filter(|map| !buffers.contains(&map.shape.kind)) {
        let Some(definition) = variables.get(&*map.name) else { continue };
        for (side, ty) in [("key", &map.shape.key), ("value", &map.shape.value)] {
            if let (Some(ty), Some(pointer)) = (ty, definition.bare()?.member(side)?) {
                check(&map.name, ty, Some(pointer.ty.bare()?.inner()?))?;
            }
        }
    }
    Ok(())
}

struct Comparison<'a> {
    interface: &'a Interface,
    agreed: HashSet<(TypeId, u32)>,
}

impl Comparison<'_> {
    fn agree(&mut self, ty: &Type, found: btf::Type<'_>) -> Result<bool> {
        let interface = self.interface;
        let mut core = interface.resolve(ty);
        while let Type::Array(element, _) | Type::OpenArray(element) = core {
            core = interface.resolve(&element.ty);
        }
        // BTF has no vectors, and so leaves out the fourth lane of a 3-vector.
        if found.size().ok().map(u64::from) != Some(interface.size_of(ty))
            && !matches!(core, Type::Vector(..))
        {
            return Ok(false);
        }
        let (found, _) = found.flatten()?;
        let Type::Defined(defined) = core else { return Ok(true) };
        let Body::Record(record) = &interface.definition(*defined).body else { return Ok(true) };
        if !self.agreed.insert((*defined, found.id)) {
            return Ok(true);
        }
        let members: HashMap<_, _> =
            found.flat_members()?.into_iter().map(|it| (it.name, it)).collect();
        for field in &record.fields {
            let bit = 8 * field.offset + field.bits.map_or(0, |bits| bits.skip.into());
            match members.get(field.name.as_str()) {
                Some(member) if member.bit == bit && self.agree(&field.ty, member.ty)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }
}
