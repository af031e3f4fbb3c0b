//! Functions and their blocks.

use super::id::{FunctionId, Id, Label, TypeId};
use super::instruction::{Instruction, Value};
use super::view::View;
use spirv::{FunctionControl, Op};

/// A function, or the declaration of one that is imported.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name.
    pub id: FunctionId,
    /// What it returns.
    pub result: TypeId,
    /// Its function type.
    pub ty: TypeId,
    /// Hints for the driver.
    pub control: FunctionControl,
    /// The `OpLine` before it.
    pub line: Option<Instruction>,
    /// What it takes.
    pub parameters: Vec<Value>,
    /// Its code; nothing for a declaration.
    pub blocks: Vec<Block>,
}

/// Instructions that run in order.
#[derive(Clone, Debug)]
pub struct Block {
    /// Its name.
    pub label: Label,
    /// Its instructions, of which the last is its terminator.
    pub code: Vec<Instruction>,
}

impl Function {
    /// Whether it has no code.
    pub fn is_declaration(&self) -> bool {
        self.blocks.is_empty()
    }

    /// All of its instructions.
    pub fn code(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.code)
    }

    /// All of its instructions, to change.
    pub fn code_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.code)
    }

    /// Drops the instructions that are not `wanted`.
    pub fn retain(&mut self, wanted: impl Fn(&Instruction) -> bool) {
        self.blocks.iter_mut().for_each(|block| block.code.retain(&wanted));
    }

    /// The function of each call, in order.
    pub fn callees(&self) -> Vec<FunctionId> {
        let mut callees = Vec::new();
        for block in &self.blocks {
            for inst in &block.code {
                if let Op::FunctionCall = inst.op
                    && let View::Call { callee, .. } = inst.view()
                {
                    callees.push(callee);
                }
            }
        }
        callees
    }

    /// Visits each id that it defines, its own first, with the type if it is that of a value.
    pub fn each_definition(&self, mut visit: impl FnMut(Id, Option<TypeId>)) {
        visit(self.id.0, None);
        self.parameters.iter().for_each(|parameter| visit(parameter.id, Some(parameter.ty)));
        for block in &self.blocks {
            visit(block.label.0, None);
            for inst in &block.code {
                if let Some(result) = inst.result {
                    visit(result.id, Some(result.ty));
                }
            }
        }
    }

    /// Visits each id that it uses.
    pub fn each_use(&self, mut visit: impl FnMut(Id)) {
        visit(self.result.0);
        visit(self.ty.0);
        self.parameters.iter().for_each(|parameter| visit(parameter.ty.0));
        self.line.iter().for_each(|line| line.each_use(&mut visit));
        for block in &self.blocks {
            for inst in &block.code {
                inst.each_use(&mut visit);
            }
        }
    }

    /// Replaces every id that it uses or defines.
    pub fn map_ids(&mut self, mut map: impl FnMut(Id) -> Id) {
        for id in [&mut self.id.0, &mut self.result.0, &mut self.ty.0] {
            *id = map(*id);
        }
        self.line.iter_mut().for_each(|line| line.map_ids(&mut map));
        for parameter in &mut self.parameters {
            *parameter = Value { ty: TypeId(map(parameter.ty.0)), id: map(parameter.id) };
        }
        for block in &mut self.blocks {
            block.label.0 = map(block.label.0);
            for inst in &mut block.code {
                inst.map_ids(&mut map);
            }
        }
    }

    /// Inserts `code` where the first block's variables end.
    pub fn prepend(&mut self, code: impl IntoIterator<Item = Instruction>) {
        if let Some(first) = self.blocks.first_mut() {
            let variables = first.code.iter().rposition(|inst| inst.op == Op::Variable);
            let at = variables.map_or(0, |last| last + 1);
            first.code.splice(at..at, code);
        }
    }
}
