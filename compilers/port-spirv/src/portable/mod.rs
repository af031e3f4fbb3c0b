//! Rewrites a module into the part of SPIR-V that naga reads, for wgpu.
//!
//! Every resource gets a new variable (`table`), which each use names afresh. So arrays of resources
//! become single ones, `buffers` whose layout naga cannot express become `words` with the same bytes,
//! and `images` take the shapes and formats that wgpu has, with typed buffers as `texels` in words.
//! `operations` spells out what naga lacks, and `limits` refuses what is left.

mod buffers;
mod images;
mod layouts;
mod limits;
mod operations;
mod resource;
mod table;
mod texels;
mod words;

pub use resource::{Argument, Origin, Resource, Use};

use crate::ir::{Id, Module, Type, View};
use crate::launch::specialise;
use crate::rewrite::{bind, rewrite, tidy};
use port_model::{Binding, Diagnostic};

/// A module that only lacks its bindings.
#[derive(Clone, Debug)]
pub struct Portable {
    module: Module,
    variables: Vec<Id>,
    /// What it binds. One origin comes twice if a texture is both compared and read.
    pub resources: Vec<Resource>,
}

/// Adapts the one entry point of a linked module. Constants that are not specialised yet keep their
/// defaults, and `printf` is dropped.
///
/// `arguments` tells what will be bound. An array of any length ends where that gives none.
pub fn adapt(
    mut module: Module,
    arguments: &dyn Fn(Origin) -> Option<Argument>,
) -> Result<Portable, Diagnostic> {
    specialise(&mut module, |_| None);
    let mut table = table::Table::new(arguments);
    let (mut buffers, mut images) = (buffers::Buffers::new(&module), images::Images::default());
    rewrite(&mut module, |code, inst| {
        if matches!(inst.view(), View::Extended { set, .. } if limits::is_note(code.module, set))
            || images.replace(code, &mut table, &inst)?
            || buffers.replace(code, &mut table, &inst)?
        {
            return Ok(());
        }
        match operations::spell_out(code, &inst) {
            Some((result, value)) => code.define(result, value),
            None => code.push(limits::check_instruction(code.module, inst)?),
        }
        Ok(())
    })?;
    let (variables, resources) = table.finish(&mut module);
    tidy(&mut module);
    limits::check_declarations(&module)?;
    module.strip_lines();
    module.prune(Vec::new());
    layouts::drop_unused(&mut module);
    module.extensions.clear();
    // naga looks these up for the coordinates of an image with layers.
    for (signed, count) in [(false, 2), (false, 3), (true, 2), (true, 3)] {
        let lane = module.intern(Type::Int { width: 32, signed });
        module.intern(Type::Vector { lane, count });
    }
    Ok(Portable { module, variables, resources })
}

impl Portable {
    /// The module, with each resource at the binding that `place` gives for its index.
    ///
    /// naga reads no question for an image's layers. So the module asks for what the image cannot
    /// have, its samples or else its levels, and the caller must change that in naga's own module.
    pub fn finish(mut self, mut place: impl FnMut(usize) -> Binding) -> Vec<u32> {
        for (index, variable) in self.variables.into_iter().enumerate() {
            bind(&mut self.module, variable, place(index));
        }
        crate::write(&self.module)
    }
}
