//! Finds what an object expects of the kernel by name.

use crate::ebpf::kernel::types::KernelTypes;
use crate::ebpf::kernel::{self, config};
use crate::ebpf::sys;
use port_bpf::btf::{Kind, essential};
use port_bpf::co_re::are_compatible;
use port_bpf::plan::{Extern, ExternKind, Filling, Plan};
use std::cell::OnceCell;
use std::io;

/// For each extern, what stands for it or why nothing does.
pub(super) struct Externs {
    pub(super) fillings: Vec<io::Result<Filling<'static>>>,
    /// The contents of the `__kconfig` variables.
    pub(super) kconfig: Vec<u8>,
}

/// A text that is read once.
struct Lazy(OnceCell<io::Result<String>>, fn() -> io::Result<String>);

impl Lazy {
    fn get(&self) -> io::Result<&str> {
        self.0.get_or_init(self.1).as_deref().map_err(repeat)
    }
}

pub(super) fn repeat(error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), error.to_string())
}

/// `given` has options that go before the kernel's own. A `__kconfig` variable that is there gets no filling yet.
pub(super) fn resolve(plan: &Plan, types: &KernelTypes, given: &str) -> Externs {
    let options = Lazy(OnceCell::new(), config::text);
    let symbols = Lazy(OnceCell::new(), || sys::read_text("/proc/kallsyms"));
    let mut kconfig = Vec::new();
    let mut find = |it: &Extern| match it.kind {
        ExternKind::Function(ty) => symbol(plan, types, it, Kind::Function, ty),
        ExternKind::Variable(ty) => symbol(plan, types, it, Kind::Variable, ty),
        ExternKind::Address => Ok(config::address(symbols.get()?, &it.name)?.map(Filling::Address)),
        ExternKind::Kconfig { form, offset, size } => {
            kconfig.resize(kconfig.len().max((offset + size) as usize), 0);
            let variable = &mut kconfig[offset as usize..][..size as usize];
            let is_set = form.store(&it.name, given, variable)?
                || match own_option(&it.name) {
                    Some(value) => {
                        form.store(&it.name, &format!("{}={value}", it.name), variable)?
                    }
                    None => {
                        it.name.starts_with("CONFIG_")
                            && form.store(&it.name, options.get()?, variable)?
                    }
                };
            Ok(is_set.then_some(Filling::Address(0)))
        }
    };
    let fillings = plan.externs.iter().map(|it| match find(it)? {
        Some(filling) => Ok(filling),
        None if it.weak => Ok(Filling::Address(0)),
        None => Err(io::Error::new(
            io::ErrorKind::NotFound,
            format!("this kernel has no `{}`", it.name),
        )),
    });
    Externs { fillings: fillings.collect(), kconfig }
}

/// The values that libbpf adds to the kernel's options.
fn own_option(name: &str) -> Option<u32> {
    let [major, minor, patch] = sys::version();
    match name {
        "LINUX_KERNEL_VERSION" => Some(major << 16 | minor << 8 | patch.min(255)),
        "LINUX_HAS_BPF_COOKIE" => Some(kernel::has_cookies().into()),
        "LINUX_HAS_SYSCALL_WRAPPER" => Some(kernel::syscall_prefix().is_some().into()),
        _ => None,
    }
}

fn symbol(
    plan: &Plan,
    types: &KernelTypes,
    it: &Extern,
    kind: Kind,
    ty: u32,
) -> io::Result<Option<Filling<'static>>> {
    let found = match types.find(kind, None, essential(&it.name)) {
        Err(error) if it.weak && error.kind() == io::ErrorKind::NotFound => None,
        found => found?,
    };
    let Some(found) = found else { return Ok(None) };
    if !are_compatible(plan.btf.get(ty)?, found.ty.inner()?.bare()?)? {
        // Weak declarations of one function, each with its flavour, cover its forms in several kernels.
        let is_optional = it.weak && kind == Kind::Function;
        return if is_optional {
            Ok(None)
        } else {
            Err(sys::invalid(format!("`{}` has another type in this kernel", it.name)))
        };
    }
    let (module_index, module) =
        found.module.map_or((0, 0), |(index, fd)| (index as i16 + 1, fd.number()));
    Ok(Some(Filling::Symbol { id: found.ty.id, module, module_index }))
}
