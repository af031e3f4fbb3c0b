//! Fits a table of operations to the kernel's struct of the same name.

use crate::btf::{Btf, Kind, essential};
use crate::error::{Error, Result};
use crate::plan::{Map, Slot};

/// A table as one kernel lays it out.
#[derive(Debug)]
pub struct Table {
    /// The id of the kernel's struct.
    pub ty: u32,
    /// The id of the struct around it, which is the map's value.
    pub value_type: u32,
    /// That value, without its programs.
    pub value: Vec<u8>,
    /// The programs that it calls.
    pub operations: Vec<Operation>,
}

/// A member that holds a program.
#[derive(Clone, Copy, Debug)]
pub struct Operation {
    /// The program's index in the plan.
    pub program: usize,
    /// The member's index in the kernel's struct.
    pub member: u32,
    /// Where the value takes the program's descriptor, as eight bytes.
    pub offset: usize,
}

/// The name of the type that a kernel or a module has if it takes `map`.
pub fn value_name(local: &Btf, map: &Map) -> Result<String> {
    Ok(format!("bpf_struct_ops_{}", essential(local.get(map.value_type)?.name()?)))
}

/// Lays `map` out as the kernel's type `value_type` is, without the programs that are not `wanted`.
pub fn fit(
    local: &Btf,
    map: &Map,
    kernel: &Btf,
    value_type: u32,
    wanted: impl Fn(usize) -> bool,
) -> Result<Table> {
    let outer = kernel.get(value_type)?;
    let data = outer
        .member("data")?
        .ok_or_else(|| Error::malformed(format!("`{outer}` has no `data`")))?;
    let ty = data.ty.bare()?;
    let members = ty.members().collect::<Result<Vec<_>>>()?;
    let value = vec![0; outer.size()? as usize];
    let mut table = Table { ty: ty.id, value_type, value, operations: Vec::new() };
    for member in local.get(map.value_type)?.members() {
        let member = member?;
        let (name, start, size) =
            (member.name, member.bit as usize / 8, member.ty.size()? as usize);
        let slot = map.slots.iter().find(|(offset, _)| *offset as usize == start).map(|it| it.1);
        let bytes = map.contents.get(start..start + size).unwrap_or_default();
        let program = match slot {
            Some(Slot::Program(program)) if wanted(program) => Some(program),
            // What is left empty may be something that only other kernels have.
            None if bytes.iter().any(|byte| *byte != 0) => None,
            _ => continue,
        };
        let index = members.iter().position(|it| it.name == name);
        let index =
            index.ok_or_else(|| Error::missing(format!("this kernel's `{ty}` has no `{name}`")))?;
        let (found, offset) = (members[index], (data.bit + members[index].bit) as usize / 8);
        let kinds = [member.ty.bare()?.kind(), found.ty.bare()?.kind()];
        let agrees = kinds[0] == kinds[1]
            && program.is_some() == (kinds[0] == Kind::Pointer)
            && (member.width, found.width, found.ty.size()? as usize) == (0, 0, size);
        let place = table.value.get_mut(offset..offset + size).filter(|_| agrees);
        let place = place.ok_or_else(|| {
            Error::missing(format!("`{name}` has another type in this kernel's `{ty}`"))
        })?;
        match program {
            Some(program) => {
                table.operations.push(Operation { program, member: index as u32, offset })
            }
            None => place.copy_from_slice(bytes),
        }
    }
    Ok(table)
}
