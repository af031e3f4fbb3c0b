//! Building a kernel with the driver's compiler, or from the cache.

use super::adapter::Hardware;
use super::log;
use super::sys::{self, Context, Program, call, create, query, single, text};
use crate::compute::error::{Error, Result};
use crate::compute::grid::check_local;
use crate::compute::raw::{EntryPoint, File, OpenClCode};
use crate::compute::{c_string, cache};
use opencl_sys::*;
use std::ptr::{null, null_mut};

/// An entry point with the limits that its build gave it.
pub(super) struct Function {
    pub kernel: sys::Kernel,
    pub max_group: usize,
    pub local_memory: u64,
}

pub(super) struct Compiler<'a> {
    pub hardware: &'a Hardware,
    pub context: &'a Context,
    pub name: &'a str,
}

impl Compiler<'_> {
    pub fn build(&self, code: &OpenClCode, entries: &[EntryPoint]) -> Result<Vec<Function>> {
        let functions = |program: &Program| -> Result<Vec<_>> {
            entries.iter().map(|entry| self.function(program, entry)).collect()
        };
        let key = (&self.hardware.identity, &code.sources, &code.headers, &code.options);
        let stored = cache::Entry::new(&key);
        let cached = stored.read().map(|binary| functions(&self.load_binary(&binary)?));
        if let Some(Ok(functions)) = cached {
            return Ok(functions);
        }
        let program = self.compile_and_link(code)?;
        stored.write(|| binary(&program, self.hardware).ok());
        functions(&program)
    }

    fn load_binary(&self, binary: &[u8]) -> Result<Program> {
        let (context, device) = (self.context.0, &self.hardware.id.0);
        let (size, start) = (binary.len(), binary.as_ptr());
        let program = Program(create!(clCreateProgramWithBinary(
            context,
            1,
            device,
            &size,
            &start,
            null_mut()
        ))?);
        call!(clBuildProgram(program.0, 1, device, null(), None, null_mut()))?;
        Ok(program)
    }

    fn compile_and_link(&self, code: &OpenClCode) -> Result<Program> {
        let (options, device) = (c_string(&code.options)?, &self.hardware.id.0);
        if let ([file], []) = (&*code.sources, &*code.headers) {
            let program = self.source(file)?;
            call!(clBuildProgram(program.0, 1, device, options.as_ptr(), None, null_mut()))
                .map_err(|error| self.explain(&program, error, Some(file), code))?;
            return Ok(program);
        }

        let headers = code.headers.iter().map(|it| self.source(it)).collect::<Result<Vec<_>>>()?;
        let names = code.headers.iter().map(|it| c_string(&it.name)).collect::<Result<Vec<_>>>()?;
        let (headers_raw, names_raw): (Vec<_>, Vec<_>) =
            headers.iter().zip(&names).map(|(header, name)| (header.0, name.as_ptr())).unzip();
        let (count, headers_raw, names_raw) = match headers.len() {
            0 => (0, null(), null()),
            count => (count as u32, headers_raw.as_ptr(), names_raw.as_ptr()),
        };
        let compile = |file| {
            let unit = self.source(file)?;
            call!(clCompileProgram(
                unit.0,
                1,
                device,
                options.as_ptr(),
                count,
                headers_raw,
                names_raw,
                None,
                null_mut()
            ))
            .map_err(|error| self.explain(&unit, error, Some(file), code))?;
            Ok(unit)
        };
        let units = code.sources.iter().map(compile).collect::<Result<Vec<_>>>()?;
        let raw: Vec<_> = units.iter().map(|unit| unit.0).collect();

        let mut status = 0;
        let (context, count) = (self.context.0, raw.len() as u32);
        let linked = sys::raw_call!(clLinkProgram(
            context,
            1,
            device,
            c"".as_ptr(),
            count,
            raw.as_ptr(),
            None,
            null_mut(),
            &raw mut status
        ))?;
        let linked = (!linked.is_null()).then(|| Program(linked));
        match (sys::check("clLinkProgram", status), linked) {
            (Ok(()), Some(program)) => Ok(program),
            (Err(error), Some(program)) => Err(self.explain(&program, error, None, code)),
            (_, None) => Err(self.failure(format!(
                "linking failed with status {status} and no log: the driver may lack a built-in function"
            ))),
        }
    }

    fn source(&self, file: &File) -> Result<Program> {
        // A length of zero would stand for a text that ends in a zero byte.
        let text: &[u8] = if file.text.is_empty() { b"\n" } else { &file.text };
        let (start, size) = (text.as_ptr().cast(), text.len());
        create!(clCreateProgramWithSource(self.context.0, 1, &start, &size)).map(Program)
    }

    fn function(&self, program: &Program, entry: &EntryPoint) -> Result<Function> {
        let name = c_string(&entry.name)?;
        let kernel = create!(clCreateKernel(program.0, name.as_ptr())).map(sys::Kernel);
        let kernel = kernel.map_err(|error| {
            self.failure(format!(
                "it has no kernel `{}`; does an #if hide it? ({error})",
                entry.name
            ))
        })?;
        let (raw, device) = (kernel.0, self.hardware.id.0);
        let max_group =
            query!(clGetKernelWorkGroupInfo(raw, device, CL_KERNEL_WORK_GROUP_SIZE) as usize)?;
        let local = query!(clGetKernelWorkGroupInfo(raw, device, CL_KERNEL_LOCAL_MEM_SIZE) as u64)?;
        let local_memory = single(local);
        check_local(&entry.name, local_memory, &[], self.hardware.local_memory)?;
        Ok(Function { kernel, max_group: single(max_group), local_memory })
    }

    /// The build log, which is worth more than the status, if there is one.
    fn explain(
        &self,
        program: &Program,
        error: Error,
        source: Option<&File>,
        code: &OpenClCode,
    ) -> Error {
        let log = query!(
            clGetProgramBuildInfo(program.0, self.hardware.id.0, CL_PROGRAM_BUILD_LOG) as u8
        );
        let log = log.map(text).ok().filter(|log| !log.is_empty());
        self.failure(
            log.map_or_else(|| error.to_string(), |it| log::locate(&it, source, &code.headers)),
        )
    }

    fn failure(&self, log: String) -> Error {
        Error::Build { kernel: self.name.into(), device: self.hardware.info.name.clone(), log }
    }
}

/// The program's binary for one of its context's devices.
fn binary(program: &Program, hardware: &Hardware) -> Result<Vec<u8>> {
    let devices = query!(clGetProgramInfo(program.0, CL_PROGRAM_DEVICES) as usize)?;
    let sizes = query!(clGetProgramInfo(program.0, CL_PROGRAM_BINARY_SIZES) as usize)?;
    let mut binaries: Vec<_> = sizes.into_iter().map(|size| vec![0u8; size]).collect();
    let mut starts: Vec<_> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
    let (size, into) = (size_of_val(&*starts), starts.as_mut_ptr().cast());
    call!(clGetProgramInfo(program.0, CL_PROGRAM_BINARIES, size, into, null_mut()))?;
    let ours = devices.into_iter().zip(binaries).find(|(id, _)| *id == hardware.id.0.addr());
    ours.map(|(_, binary)| binary).ok_or_else(|| hardware.lacks("it gives no binary"))
}
