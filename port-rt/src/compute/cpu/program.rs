//! The machine code that `port-build` linked into the program.

use super::NAME;
use crate::compute::backend::Shape;
use crate::compute::error::{Error, Result};
use crate::compute::raw::{Argument, Code, Kernel};

/// A kernel's only exported symbol.
#[derive(Debug)]
#[repr(C)]
pub struct Table {
    version: usize,
}

pub(super) enum Function {}

pub(super) fn find(kernel: &Kernel) -> Result<Vec<Function>> {
    let reason = match &kernel.code {
        Code::OpenCl(code) => code.cpu.as_ref().err().map_or("its code is too new", |it| it),
        Code::Spirv(_) => "it is HLSL",
    };
    Err(Error::unsupported(NAME, format!("it cannot run `{}`: {reason}", kernel.name)))
}

impl Function {
    pub fn run(&self, _: &str, _: Shape, _: &[Argument]) -> Result<()> {
        match *self {}
    }
}
