//! Building a kernel with the driver's compiler, or from the cache.

use super::context::Core;
use super::log;
use super::sys::{self, Owned, Program, Status};
use crate::compute::backend::{
    EntryPoint, Error, File, OpenClCode, Result, c_string, cache, check_local,
};
use opencl3::kernel::{Kernel, create_kernel};
use opencl3::program::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_DEVICES, build_program,
    create_program_with_binary, get_program_build_info, get_program_info,
};
use opencl3::types::cl_device_id;
use std::ptr::{null, null_mut};

/// An entry point with the limits that its build gave it.
pub(super) struct Function {
    pub kernel: Owned<Kernel>,
    pub max_group: usize,
    pub local_memory: u64,
}

pub(super) struct Compiler<'a> {
    pub core: &'a Core,
    pub name: &'a str,
    pub code: &'a OpenClCode,
}

impl Compiler<'_> {
    /// Where the cache keeps the program, which also tells it from any other.
    pub fn cache_entry(&self) -> cache::Entry {
        let OpenClCode { sources, headers, options, .. } = self.code;
        cache::Entry::new(&(&self.core.hardware.info.identity, sources, headers, options))
    }

    pub fn build(&self, stored: &cache::Entry) -> Result<Owned<Program>> {
        if self.core.hardware.binaries_are_slow {
            return self.compile_and_link();
        }
        if let Some(program) = stored.read().and_then(|binary| self.load_binary(&binary)) {
            return Ok(program);
        }
        self.compile_and_link().inspect(|program| stored.write(|| self.binary(program)))
    }

    pub fn function(&self, program: &Program, entry: &EntryPoint) -> Result<Function> {
        let name = &entry.name;
        let kernel = create_kernel(program.0, &c_string(name)?).of("clCreateKernel");
        let kernel = Owned::from(Kernel::new(kernel.map_err(|error| {
            self.failure(format!("it has no kernel `{name}`; does an #if hide it? ({error})"))
        })?));
        let asking = "clGetKernelWorkGroupInfo";
        let max_group = kernel.get_work_group_size(self.device()).of(asking)?;
        let local_memory = kernel.get_local_mem_size(self.device()).of(asking)?;
        check_local(name, local_memory, &[], self.core.hardware.info.limits.local_memory)?;
        Ok(Function { kernel, max_group, local_memory })
    }

    fn device(&self) -> cl_device_id {
        self.core.hardware.device.id()
    }

    fn load_binary(&self, binary: &[u8]) -> Option<Owned<Program>> {
        let (context, devices) = (self.core.context.get(), [self.device()]);
        // SAFETY: the device is the context's, and the binary is intact and this driver's.
        let program = unsafe { create_program_with_binary(context, &devices, &[binary]) };
        let program = Owned::from(Program(program.ok()?));
        build_program(program.0, &devices, c"", None, null_mut()).ok().map(|()| program)
    }

    /// The program's binary for this one of its context's devices.
    fn binary(&self, program: &Program) -> Option<Vec<u8>> {
        let devices: Vec<isize> = get_program_info(program.0, CL_PROGRAM_DEVICES).ok()?.into();
        let binaries: Vec<Vec<u8>> = get_program_info(program.0, CL_PROGRAM_BINARIES).ok()?.into();
        let ours = devices.iter().position(|id| id.cast_unsigned() == self.device().addr())?;
        binaries.into_iter().nth(ours)
    }

    fn compile_and_link(&self) -> Result<Owned<Program>> {
        let (code, options, device) = (self.code, c_string(&self.code.options)?, self.device());
        if let ([file], []) = (&*code.sources, &*code.headers) {
            let program = self.source(file)?;
            let built = build_program(program.0, &[device], &options, None, null_mut());
            built.of("clBuildProgram").map_err(|it| self.explain(&program, it, Some(file)))?;
            return Ok(program);
        }

        let headers = code.headers.iter().map(|it| self.source(it)).collect::<Result<Vec<_>>>()?;
        let names = code.headers.iter().map(|it| c_string(&it.name)).collect::<Result<Vec<_>>>()?;
        let (headers, names): (Vec<_>, Vec<_>) =
            headers.iter().zip(&names).map(|(header, name)| (header.0, name.as_ptr())).unzip();
        let (count, headers, names) = match headers.len() {
            0 => (0, null(), null()),
            count => (count as u32, headers.as_ptr(), names.as_ptr()),
        };
        let compile = |file| {
            let (unit, options, data) = (self.source(file)?, options.as_ptr(), null_mut());
            // SAFETY: the device is the context's, there are `count` headers and names, and all
            // outlive the call, which blocks.
            let status = unsafe {
                sys::clCompileProgram(
                    unit.0, 1, &device, options, count, headers, names, None, data,
                )
            };
            let compiled = status.and_then(sys::outcome).of("clCompileProgram");
            compiled.map_err(|error| self.explain(&unit, error, Some(file)))?;
            Ok(unit)
        };
        self.link(&code.sources.iter().map(compile).collect::<Result<Vec<_>>>()?)
    }

    fn link(&self, units: &[Owned<Program>]) -> Result<Owned<Program>> {
        let units: Vec<_> = units.iter().map(|unit| unit.0).collect();
        let (context, device, mut status) = (self.core.context.get(), self.device(), 0);
        let (options, count, units) = (c"".as_ptr(), units.len() as u32, units.as_ptr());
        // SAFETY: the device is the context's, and the units outlive the call, which blocks.
        let linked = unsafe {
            let status = &raw mut status;
            sys::clLinkProgram(context, 1, &device, options, count, units, None, null_mut(), status)
        };
        let linked = Some(linked.of("clLinkProgram")?).filter(|it| !it.is_null());
        match (sys::outcome(status).of("clLinkProgram"), linked.map(|it| Owned::from(Program(it)))) {
            (Ok(()), Some(program)) => Ok(program),
            (Err(error), Some(program)) => Err(self.explain(&program, error, None)),
            (_, None) => Err(self.failure(format!(
                "linking failed with status {status} and no log: the driver may lack a built-in function"
            ))),
        }
    }

    fn source(&self, file: &File) -> Result<Owned<Program>> {
        // A length of zero would stand for a text that ends in a zero byte.
        let text: &[u8] = if file.text.is_empty() { b"\n" } else { &file.text };
        let (context, start, mut status) = (self.core.context.get(), text.as_ptr().cast(), 0);
        // SAFETY: there is one text, of this length, which the driver copies.
        let made = unsafe {
            sys::clCreateProgramWithSource(context, 1, &start, &text.len(), &raw mut status)
        };
        let made = made.and_then(|program| sys::outcome(status).map(|()| Program(program).into()));
        made.of("clCreateProgramWithSource")
    }

    /// The build log, which is worth more than the status, if there is one.
    fn explain(&self, program: &Program, error: Error, source: Option<&File>) -> Error {
        let log = get_program_build_info(program.0, self.device(), CL_PROGRAM_BUILD_LOG);
        self.failure(match log.map(String::from).unwrap_or_default().trim() {
            "" => error.to_string(),
            log => log::locate(log, source, &self.code.headers),
        })
    }

    fn failure(&self, log: String) -> Error {
        Error::Build { kernel: self.name.into(), device: self.core.hardware.info.name.clone(), log }
    }
}
