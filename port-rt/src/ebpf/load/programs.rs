//! Completes each program for this kernel, and has it verified.

use super::choices::{Choices, ProgramChoices};
use super::externs::{Externs, repeat};
use super::maps::Made;
use super::reuse::types_by_id;
use crate::ebpf::error::{Error, Result};
use crate::ebpf::kernel;
use crate::ebpf::kernel::types::{self, KernelTypes};
use crate::ebpf::rejection::Rejection;
use crate::ebpf::sys::commands::{self, NewProgram};
use crate::ebpf::sys::{self, Fd};
use port_bpf::abi::{AttachType, ProgramType};
use port_bpf::btf::Kind;
use port_bpf::co_re::{Answer, Resolver};
use port_bpf::plan::{ExternKind, Filled, Filling, Hole, Plan, Program, Role};
use port_bpf::section::Family;
use std::collections::{HashMap, HashSet};
use std::ffi::CString;
use std::io;

/// The answer to each access that a wanted program has, by its index.
pub(super) type Answers = HashMap<usize, port_bpf::Result<Answer>>;

/// Answers CO-RE's questions from the running kernel, or from the builder's `kernel_btf`.
pub(super) fn answer<'a>(
    plan: &Plan,
    wanted: impl Iterator<Item = &'a Program>,
    types: &KernelTypes,
    choices: &Choices,
) -> io::Result<Answers> {
    let holes = wanted.flat_map(|program| &program.holes);
    let asked: HashSet<usize> = holes
        .filter_map(|it| if let Hole::Access(index) = it.1 { Some(index) } else { None })
        .collect();
    let given = choices.kernel_btf.as_deref().map(types::read_file).transpose()?;
    let mut resolver = Resolver::new(&plan.btf, asked.iter().map(|index| &plan.accesses[*index]));
    if let Some(given) = &given {
        resolver.search(&[given])?;
    } else if resolver.is_wanting() {
        resolver.search(&[types.own()?])?;
        if resolver.is_wanting() {
            resolver
                .search(&types.modules()?.iter().map(|module| &module.btf).collect::<Vec<_>>())?;
        }
    }
    Ok(asked.into_iter().map(|index| (index, resolver.answer(&plan.accesses[index]))).collect())
}

pub(super) struct Verifier<'a> {
    pub(super) plan: &'a Plan,
    pub(super) maps: &'a [Made],
    pub(super) externs: &'a Externs,
    pub(super) answers: &'a Answers,
    pub(super) types: &'a KernelTypes,
    pub(super) btf: Option<&'a Fd>,
}

impl Verifier<'_> {
    pub(super) fn load(
        &self,
        name: &'static str,
        index: usize,
        choice: Option<&ProgramChoices>,
    ) -> Result<Fd> {
        let failed = |cause| Error::during(format!("load the program `{name}`"), cause);
        let program = &self.plan.programs[index];
        let mut filled = program.fill(|hole| self.filling(hole));
        if kernel::lacks_split_probe_read() {
            port_bpf::instruction::use_old_probe_read(&mut filled.code);
        }
        let lines: Vec<[u32; 4]> = program
            .lines
            .iter()
            .map(|&(at, [file, text, place])| [at, file, text, place])
            .collect();
        let licence = CString::new(&*self.plan.licence).unwrap_or_default();
        let modules = self.modules(program).map_err(failed)?;
        let mut request = NewProgram {
            name,
            licence: &licence,
            flags: program.section.load_flags(),
            // tcx takes any, and a program array only programs that all expect the same.
            hook: program
                .section
                .attach_type
                .filter(|_| program.section.family != Family::Tc)
                .map_or(0, |hook| hook as u32),
            btf: self.btf,
            functions: &program.functions,
            lines: &lines,
            modules: &modules,
            ..NewProgram::bare(program.section.program_type, &filled.code)
        };
        self.aim(&mut request, index, choice).map_err(failed)?;
        // The log slows the verifier, so only a second attempt asks for it.
        commands::load_program(&request, &mut []).or_else(|_| {
            let (result, log) = load_with_log(&request);
            result.map_err(|cause| {
                if log.is_empty() {
                    failed(cause)
                } else {
                    self.reject(name, program, &filled, log, &cause)
                }
            })
        })
    }

    fn reject(
        &self,
        name: &'static str,
        program: &Program,
        filled: &Filled,
        log: String,
        cause: &io::Error,
    ) -> Error {
        let line = |index| {
            program
                .line(&self.plan.btf, index)
                .map(|(file, line, text)| (file.to_owned(), line, text.to_owned()))
        };
        let mut rejection = Rejection::new(name, log, line, |index| {
            Some(filled.reason_at(index as usize)?.to_string())
        });
        if rejection.reason.is_empty() && cause.kind() == io::ErrorKind::PermissionDenied {
            // The verifier had no objection, and a security policy has.
            return Error::Privilege { action: format!("load the program `{name}`") };
        }
        if rejection.reason.is_empty() {
            rejection.reason = cause.to_string();
        }
        Error::Rejected(Box::new(rejection))
    }

    fn filling(&self, hole: Hole) -> io::Result<Filling<'_>> {
        let map = |index: usize| match &self.maps[index] {
            made if made.is_skipped() => {
                Err(sys::invalid(format!("the map `{}` is skipped", made.handle.name)))
            }
            made => Ok(made.handle.fd.number()),
        };
        match hole {
            Hole::Map(index) => map(index).map(Filling::Map),
            Hole::Value(index, offset) => Ok(Filling::Value(map(index)?, offset)),
            Hole::Access(index) => {
                Ok(Filling::Answer(self.answers[&index].as_ref().map_err(Clone::clone)?))
            }
            Hole::Extern(index) => {
                let filling = *self.externs.fillings[index].as_ref().map_err(repeat)?;
                match (
                    self.plan.externs[index].kind,
                    self.plan.maps.iter().position(|it| it.role == Role::Kconfig),
                ) {
                    (ExternKind::Kconfig { offset, .. }, Some(kconfig)) => {
                        Ok(Filling::Value(map(kconfig)?, offset))
                    }
                    _ => Ok(filling),
                }
            }
        }
    }

    /// The list in which calls find the BTF of their modules; empty if none needs it.
    fn modules(&self, program: &Program) -> io::Result<Vec<i32>> {
        let is_of_module = |(_, hole): &(usize, Hole)| matches!(hole, Hole::Extern(it) if matches!(self.externs.fillings[*it], Ok(Filling::Symbol { module_index: 1.., .. })));
        if !program.holes.iter().any(is_of_module) {
            return Ok(Vec::new());
        }
        let mut descriptors = vec![0];
        descriptors.extend(self.types.modules()?.iter().map(|module| module.fd.number()));
        Ok(descriptors)
    }

    /// Names what the program attaches to, for the kinds that are verified against that.
    fn aim<'r>(
        &'r self,
        request: &mut NewProgram<'r>,
        index: usize,
        choice: Option<&'r ProgramChoices>,
    ) -> io::Result<()> {
        let program = &self.plan.programs[index];
        let (kind, prefix) = match (program.section.program_type, program.section.attach_type) {
            (ProgramType::StructOps, _) => return self.aim_at_table(request, index),
            _ if program.section.family == Family::TrampolineMulti => return Ok(()),
            (_, Some(AttachType::TraceRawTp)) => (Kind::Typedef, "btf_trace_"),
            (_, Some(AttachType::TraceIter)) => (Kind::Function, "bpf_iter_"),
            (ProgramType::Lsm, _) => (Kind::Function, "bpf_lsm_"),
            (ProgramType::Tracing | ProgramType::Ext, _) => (Kind::Function, ""),
            _ => return Ok(()),
        };
        let target = choice.and_then(|it| it.target.as_deref()).or(program.target.as_deref());
        let target = target.ok_or_else(|| {
            sys::invalid("its section names no target: call the builder's `target`")
        })?;
        let lack = |owner: &str| {
            io::Error::new(io::ErrorKind::NotFound, format!("{owner} has no `{target}`"))
        };
        request.target = match choice.and_then(|it| it.owner.as_ref()) {
            Some(owner) => {
                let id = types_by_id(commands::program_ids(owner)?.1)?.find(Kind::Function, target);
                (id.ok_or_else(|| lack("the other program"))?, Some(owner))
            }
            None if request.kind == ProgramType::Ext => {
                return Err(sys::invalid("it needs the builder's `target_program`"));
            }
            None => {
                let (module, name) = target
                    .split_once(':')
                    .map_or((None, target), |(module, name)| (Some(module), name));
                let found = self
                    .types
                    .find(kind, module, &format!("{prefix}{name}"))?
                    .ok_or_else(|| lack("this kernel"))?;
                (found.ty.id, found.module.map(|it| it.1))
            }
        };
        Ok(())
    }

    fn aim_at_table<'r>(&'r self, request: &mut NewProgram<'r>, index: usize) -> io::Result<()> {
        let mut uses = Vec::new();
        for (table, module) in self.maps.iter().filter_map(|made| made.table.as_ref()) {
            uses.extend(
                table
                    .operations
                    .iter()
                    .filter(|it| it.program == index)
                    .map(|it| (table.ty, it.member, *module)),
            );
        }
        uses.dedup();
        let [(ty, member, module)] = uses[..] else {
            return Err(sys::invalid(
                "it must be in a table, and the same operation in all that name it",
            ));
        };
        let module = module.map(|index| self.types.modules().map(|modules| &modules[index].fd));
        (request.hook, request.target) = (member, (ty, module.transpose()?));
        Ok(())
    }
}

/// The first size is the most that kernels before 5.2 take. Pages that are not written cost nothing.
fn load_with_log(request: &NewProgram<'_>) -> (io::Result<Fd>, String) {
    let attempt = |size: usize| {
        let mut log = vec![0; size];
        let result = commands::load_program(request, &mut log);
        let text = std::ffi::CStr::from_bytes_until_nul(&log).unwrap_or_default();
        (result, text.to_string_lossy().into_owned())
    };
    match attempt((1 << 24) - 1) {
        (Err(error), _)
            if error.kind() == io::ErrorKind::StorageFull && sys::version() < [6, 4, 0] =>
        {
            attempt(1 << 29)
        }
        outcome => outcome,
    }
}
