//! Functions, variables, and the module that holds them.

use super::build::Emitter;
use super::instruction::{Instruction, Opcode, Operand, Passing, Value};
use super::types::{Type, Types};
use std::collections::{BTreeMap, BTreeSet, HashMap};

#[derive(Default)]
pub(crate) struct Module {
    /// The lines that give the triple and the data layout.
    pub target: Vec<String>,
    pub types: Types,
    pub variables: Vec<Variable>,
    /// Definitions, and declarations of all but intrinsics.
    pub functions: Vec<Function>,
    /// The lines of metadata.
    pub metadata: Vec<String>,
}

/// Who may see a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Linkage {
    #[default]
    Public,
    /// The other objects of the same program.
    Hidden,
    Internal,
    /// Not even a debugger.
    Private,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Variable {
    pub name: String,
    pub linkage: Linkage,
    pub space: u64,
    pub is_constant: bool,
    pub ty: Type,
    /// None in a declaration.
    pub initializer: Option<Operand>,
    pub align: Option<u64>,
    /// Its node of debug information.
    pub debug: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub name: String,
    pub linkage: Linkage,
    pub result: Type,
    pub parameters: Vec<Parameter>,
    pub is_variadic: bool,
    pub attributes: Vec<String>,
    /// Whether the source demands some size of sub-group.
    pub sizes_sub_groups: bool,
    /// Its node of debug information.
    pub debug: Option<String>,
    /// The first is the entry. A declaration has none.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub name: String,
    pub ty: Type,
    pub passing: Passing,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub label: String,
    /// The last is the terminator.
    pub instructions: Vec<Instruction>,
}

impl Module {
    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.functions.iter_mut().flat_map(Function::instructions_mut)
    }

    /// The symbols that each function and variable names.
    pub fn references(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let functions = self.functions.iter().map(|it| (&*it.name, it.symbols()));
        functions.chain(self.variables.iter().map(|it| (&*it.name, it.symbols()))).collect()
    }

    /// `root`, and all that it leads to among `references`.
    pub fn reach<'a>(
        references: &BTreeMap<&'a str, BTreeSet<&'a str>>,
        root: &'a str,
    ) -> BTreeSet<&'a str> {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(symbol) = pending.pop() {
            if seen.insert(symbol) {
                pending.extend(references.get(symbol).into_iter().flatten());
            }
        }
        seen
    }

    /// The functions, each after all that it calls. Those that lead to recursion are left out.
    pub fn callees_first(&self) -> Vec<&Function> {
        let indices: HashMap<_, _> = self.functions.iter().map(|it| &*it.name).zip(0..).collect();
        let mut callers = vec![Vec::new(); self.functions.len()];
        let mut awaited = vec![0; self.functions.len()];
        for (caller, function) in self.functions.iter().enumerate() {
            for &callee in function.instructions().filter_map(|it| indices.get(it.callee()?)) {
                let callee: usize = callee;
                callers[callee].push(caller);
                awaited[caller] += 1;
            }
        }
        let mut ready = Vec::from_iter((0..awaited.len()).filter(|&index| awaited[index] == 0));
        let mut order = Vec::new();
        while let Some(index) = ready.pop() {
            order.push(&self.functions[index]);
            for &caller in &callers[index] {
                awaited[caller] -= 1;
                ready.extend((awaited[caller] == 0).then_some(caller));
            }
        }
        order
    }

    /// Drops the functions and variables that none of `roots` leads to.
    pub fn keep_reached(&mut self, roots: impl IntoIterator<Item: AsRef<str>>) {
        let (references, mut kept) = (self.references(), BTreeSet::new());
        for root in roots {
            kept.extend(Self::reach(&references, root.as_ref()).into_iter().map(str::to_owned));
        }
        self.functions.retain(|function| kept.contains(&function.name));
        self.variables.retain(|variable| kept.contains(&variable.name));
    }

    /// Calls `change` on every operand, in code and in initialisers.
    pub fn change_operands(&mut self, change: &mut impl FnMut(&mut Operand)) {
        let initializers = self.variables.iter_mut().flat_map(|it| &mut it.initializer);
        initializers.for_each(|initializer| initializer.change(change));
        self.instructions_mut().for_each(|instruction| instruction.change_operands(change));
    }

    /// Renames each symbol for which `new` has another name.
    pub fn rename(&mut self, new: impl Fn(&str) -> Option<String>) {
        let rename = |name: &mut String| new(name).into_iter().for_each(|new| *name = new);
        self.variables.iter_mut().for_each(|variable| rename(&mut variable.name));
        self.functions.iter_mut().for_each(|function| rename(&mut function.name));
        self.change_operands(&mut |operand| {
            if let Value::Global(name) = &mut operand.value {
                rename(name);
            }
        });
        for instruction in self.instructions_mut() {
            if let Opcode::Call(call) = &mut instruction.opcode {
                call.callee.iter_mut().for_each(rename);
            }
        }
    }

    /// Calls `change` on each scalar type, wherever it stands.
    pub fn change_scalar_types(&mut self, change: impl Fn(&mut Type)) {
        let of_type = |ty: &mut Type| ty.change_scalars(&change);
        let of_passing = |passing: &mut Passing| passing.by_value.iter_mut().for_each(of_type);
        let of_instruction = |instruction: &mut Instruction| {
            of_type(&mut instruction.ty);
            match &mut instruction.opcode {
                Opcode::Address(ty) | Opcode::Alloca(ty) => of_type(ty),
                Opcode::Call(call) => call.passing.iter_mut().for_each(of_passing),
                _ => {}
            }
        };
        self.types.bodies.values_mut().for_each(of_type);
        self.variables.iter_mut().for_each(|variable| of_type(&mut variable.ty));
        for function in &mut self.functions {
            of_type(&mut function.result);
            for parameter in &mut function.parameters {
                of_type(&mut parameter.ty);
                of_passing(&mut parameter.passing);
            }
        }
        self.instructions_mut().for_each(of_instruction);
        self.change_operands(&mut |operand| {
            of_type(&mut operand.ty);
            if let Value::Expression(expression) = &mut operand.value {
                of_instruction(expression);
            }
        });
    }
}

impl Variable {
    pub fn address(&self) -> Operand {
        Operand::new(&Type::Pointer(self.space), Value::Global(self.name.clone()))
    }

    /// The variables and functions that its initialiser names.
    pub fn symbols(&self) -> BTreeSet<&str> {
        self.initializer.iter().flat_map(Operand::symbols).collect()
    }
}

impl Function {
    pub fn is_defined(&self) -> bool {
        !self.blocks.is_empty()
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    pub fn instructions_mut(&mut self) -> impl Iterator<Item = &mut Instruction> {
        self.blocks.iter_mut().flat_map(|block| &mut block.instructions)
    }

    /// The variables and functions that it names.
    pub fn symbols(&self) -> BTreeSet<&str> {
        self.instructions().flat_map(Instruction::symbols).collect()
    }

    /// Each use of a value, with the index of its block. A phi uses its operands in the blocks that
    /// they come from.
    pub fn uses_by_block(&self) -> Vec<(&str, usize)> {
        let indices: HashMap<_, _> = self.blocks.iter().map(|it| &it.label).zip(0..).collect();
        let mut uses = Vec::new();
        for (index, block) in self.blocks.iter().enumerate() {
            for instruction in &block.instructions {
                if instruction.opcode == Opcode::Phi {
                    let edges = instruction.operands.iter().zip(&instruction.labels);
                    uses.extend(
                        edges.filter_map(|(it, from)| Some((it.local_name()?, indices[from]))),
                    );
                } else {
                    uses.extend(instruction.uses().map(|value| (value, index)));
                }
            }
        }
        uses
    }

    pub fn set_attributes(&mut self, attributes: &str) {
        self.attributes = attributes.split(' ').map(str::to_owned).collect();
    }

    pub fn has_attribute(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|it| it == attribute)
    }

    /// Puts in place of each instruction what `rewrite` adds to `emitter` for it.
    pub fn rewrite(
        &mut self,
        emitter: &mut Emitter,
        mut rewrite: impl FnMut(Instruction, &mut Emitter),
    ) {
        for block in &mut self.blocks {
            block.instructions.drain(..).for_each(|instruction| rewrite(instruction, emitter));
            block.instructions = emitter.take();
        }
    }
}

impl Parameter {
    pub fn new(ty: &Type, name: &str) -> Self {
        Self { name: name.to_owned(), ty: ty.clone(), passing: Passing::default() }
    }

    pub fn operand(&self) -> Operand {
        Operand::local(&self.ty, &self.name)
    }
}

impl Block {
    pub fn new(label: impl Into<String>, instructions: Vec<Instruction>) -> Self {
        Self { label: label.into(), instructions }
    }

    /// Adds instructions just before the terminator.
    pub fn extend(&mut self, instructions: Vec<Instruction>) {
        let end = self.instructions.len() - 1;
        self.instructions.splice(end..end, instructions);
    }
}
