//! Keeps the types of derived pointers in step with those of their bases.

use crate::ir::{Function, Id, IdMap, Instruction, Module, TypeId, Value, View};
use port_model::{Diagnostic, Kind};
use spirv::Op;

pub(super) struct Pointers {
    /// The type of every value.
    pub types: IdMap<TypeId>,
    /// The pointers that lead to another layout than their code was written for.
    relaid: IdMap<()>,
}

impl Pointers {
    pub fn new(module: &Module) -> Self {
        Self { types: module.value_types(), relaid: IdMap::default() }
    }

    /// Gives each derived pointer the class and the layout of its base, and converts what is loaded
    /// or stored through it.
    pub fn follow_bases(
        &mut self,
        module: &mut Module,
        function: &mut Function,
    ) -> Result<(), Diagnostic> {
        let id = function.id;
        for block in &mut function.blocks {
            let mut at = 0;
            while let Some(inst) = block.code.get_mut(at) {
                let mut code = Vec::new();
                let followed = match inst.op {
                    Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => {
                        self.derive(module, inst)
                    }
                    Op::Load | Op::Store | Op::CopyMemory
                        if inst.ids().any(|it| self.relaid.contains(it)) =>
                    {
                        self.transfer(module, inst, &mut code)
                    }
                    _ => Some(()),
                };
                if followed.is_none() {
                    let place =
                        module.last_location(&block.code[..at]).or_else(|| module.place(id));
                    let message = "this value of a buffer is too large to copy, or has no address";
                    return Err(Diagnostic::of(Kind::Limit, message).at(place, ""));
                }
                let count = code.len();
                if count > 0 {
                    for result in code.iter().filter_map(|inst| inst.result) {
                        self.types.insert(result.id, result.ty);
                    }
                    block.code.splice(at..=at, code);
                }
                at += count.max(1);
            }
        }
        Ok(())
    }

    fn derive(&mut self, module: &mut Module, inst: &mut Instruction) -> Option<()> {
        let (Some(result), [base, indices @ ..]) = (&mut inst.result, inst.operands.as_mut_slice())
        else {
            return Some(());
        };
        let base = base.id()?;
        let from = self.types.get(base).and_then(|&ty| module.pointer(ty));
        let (Some((class, whole)), Some((old_class, old))) = (from, module.pointer(result.ty))
        else {
            return Some(());
        };
        let pointee = match self.relaid.contains(base) {
            true => module.follow_storage(whole, indices)?,
            false if class == old_class => return Some(()),
            false => module.reached_type(whole, indices).unwrap_or(old),
        };
        if pointee != old {
            self.relaid.insert(result.id, ());
        }
        result.ty = module.pointer_type(class, pointee);
        self.types.insert(result.id, result.ty);
        Some(())
    }

    fn transfer(
        &self,
        module: &mut Module,
        inst: &Instruction,
        code: &mut Vec<Instruction>,
    ) -> Option<()> {
        let held = |module: &Module, pointer: Id| Some(module.pointee(*self.types.get(pointer)?));
        let load = |module: &mut Module, code: &mut Vec<Instruction>, pointer: Id| {
            Some(module.emit(code, Op::Load, held(module, pointer)?, &[pointer]))
        };
        let (pointer, value) = match inst.view() {
            View::Load { result, pointer } => {
                let loaded = load(module, code, pointer)?;
                let value = module.relayout(code, loaded, result.ty)?;
                code.push(Instruction::of_ids(Op::CopyObject, Some(result), &[value.id]));
                return Some(());
            }
            View::Store { pointer, value } => {
                (pointer, Value { ty: *self.types.get(value)?, id: value })
            }
            _ => (inst.ids().next()?, load(module, code, inst.ids().nth(1)?)?),
        };
        let value = module.relayout(code, value, held(module, pointer)?)?;
        code.push(Instruction::of_ids(Op::Store, None, &[pointer, value.id]));
        Some(())
    }
}
