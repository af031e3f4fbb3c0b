//! Passes memory itself to functions, where Vulkan lets a call take only a whole local variable.
//!
//! A copy would lose what other threads, or other names for that memory, write during the call. So
//! a function is copied for each *route* that its pointers take: the variable that they start from,
//! and the members on the way. It is given the array indices as numbers, and walks the route itself.

use super::pointers::Pointers;
use crate::ir::{
    Function, FunctionId, Id, IdMap, Instruction, Module, Operand, Type, TypeId, Value, View,
};
use port_model::{Diagnostic, Kind};
use rustc_hash::FxHashMap;
use spirv::{Op, StorageClass};

const MAX_COPIES: usize = 16_384;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Start {
    Global(Id),
    /// A local variable, which is passed: the type of the pointer to it.
    Local(TypeId),
    /// The same local variable as the argument of this index.
    Shared(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Member(Id),
    /// An index of this type, which is passed.
    Index(TypeId),
}

type Route = (Start, Vec<Step>);

struct Router<'a> {
    module: &'a mut Module,
    pointers: Pointers,
    functions: Vec<Function>,
    indices: IdMap<usize>,
    /// The operands of each instruction that derives a pointer.
    derived: IdMap<Vec<Operand>>,
    copies: FxHashMap<(FunctionId, Vec<Option<Route>>), FunctionId>,
}

/// Returns whether any function was copied.
pub(crate) fn pass_memory(module: &mut Module) -> Result<bool, Diagnostic> {
    let (pointers, indices) = (Pointers::new(module), module.function_indices());
    let functions = std::mem::take(&mut module.functions);
    let (derived, copies) = Default::default();
    let mut router = Router { module, pointers, functions, indices, derived, copies };
    let mut next = 0;
    while let Some(function) = router.functions.get_mut(next) {
        // No function calls itself, so nothing asks for this one's code meanwhile.
        let blocks = std::mem::take(&mut function.blocks);
        let mut function = Function { blocks, ..function.clone() };
        router.pointers.follow_bases(router.module, &mut function)?;
        if !function.callees().is_empty() {
            router.route_calls(&mut function)?;
        }
        router.functions[next] = function;
        next += 1;
    }
    router.module.functions = router.functions;
    Ok(!router.copies.is_empty())
}

impl Router<'_> {
    fn route_calls(&mut self, function: &mut Function) -> Result<(), Diagnostic> {
        for block in &mut function.blocks {
            for inst in &mut block.code {
                match (inst.op, inst.result) {
                    (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, Some(result)) => {
                        self.derived.insert(result.id, inst.operands.clone());
                    }
                    (Op::FunctionCall, _) => self.route_call(inst)?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    fn route_call(&mut self, call: &mut Instruction) -> Result<(), Diagnostic> {
        let View::Call { callee, arguments, .. } = call.view() else { return Ok(()) };
        let Some(&index) = self.indices.get(callee.0) else { return Ok(()) };
        let parameters = &self.functions[index].parameters;
        if parameters.len() != arguments.len() {
            return Ok(());
        }
        let (mut routes, mut roots, mut passed) = (Vec::new(), Vec::new(), Vec::new());
        let mut is_plain = true;
        for (parameter, argument) in parameters.iter().zip(arguments.iter().filter_map(Operand::id))
        {
            let takes_memory =
                matches!(self.module.pointer(parameter.ty), Some((StorageClass::Function, _)));
            let Some((root, steps, indices)) = takes_memory.then(|| self.trace(argument)).flatten()
            else {
                passed.push(argument);
                routes.push(None);
                roots.push(None);
                continue;
            };
            let start = match roots.iter().position(|&other| other == Some(root.id)) {
                _ if self.module.variable(root.id).is_some() => Start::Global(root.id),
                Some(first) => Start::Shared(first),
                None => Start::Local(root.ty),
            };
            passed.extend(matches!(start, Start::Local(_)).then_some(root.id));
            passed.extend(indices);
            is_plain &= start == Start::Local(parameter.ty) && steps.is_empty();
            routes.push(Some((start, steps)));
            roots.push(Some(root.id));
        }
        let callee = if is_plain { callee } else { self.copy(index, routes)? };
        passed.insert(0, callee.0);
        *call = Instruction::of_ids(Op::FunctionCall, call.result, &passed);
        Ok(())
    }

    /// The variable that `pointer` leads into, the steps on the way, and the indices among them.
    fn trace(&self, mut pointer: Id) -> Option<(Value, Vec<Step>, Vec<Id>)> {
        let mut path: Vec<Operand> = Vec::new();
        while let Some([base, indices @ ..]) = self.derived.get(pointer).map(Vec::as_slice) {
            path.splice(..0, indices.iter().copied());
            pointer =
                base.id().filter(|_| path.len() <= u8::MAX.into() && base.id() != Some(pointer))?;
        }
        let root = Value { ty: *self.pointers.types.get(pointer)?, id: pointer };
        let (mut ty, mut steps, mut indices) =
            (self.module.pointer(root.ty)?.1, Vec::new(), Vec::new());
        for index in path {
            let id = index.id()?;
            if matches!(self.module.ty(ty), Type::Struct(_)) {
                steps.push(Step::Member(id));
            } else {
                steps.push(Step::Index(*self.pointers.types.get(id)?));
                indices.push(id);
            }
            ty = self.module.reached_type(ty, &[index])?;
        }
        Some((root, steps, indices))
    }

    /// The copy of a function whose pointers take `routes`.
    fn copy(&mut self, index: usize, routes: Vec<Option<Route>>) -> Result<FunctionId, Diagnostic> {
        let key = (self.functions[index].id, routes);
        if let Some(&known) = self.copies.get(&key) {
            return Ok(known);
        }
        if self.copies.len() == MAX_COPIES {
            let message = format!("memory is passed to functions in more than {MAX_COPIES} ways");
            return Err(Diagnostic::of(Kind::Limit, message).at(self.module.place(key.0), ""));
        }
        let (module, mut function) = (&mut *self.module, self.functions[index].clone());
        module.renumber(&mut function);
        let (mut prologue, mut roots, mut rerouted) = (Vec::new(), Vec::new(), Vec::new());
        for (parameter, route) in std::mem::take(&mut function.parameters).into_iter().zip(&key.1) {
            let mut take = |ty| {
                let value = module.fresh_value(ty);
                function.parameters.push(value);
                value.id
            };
            let Some((start, steps)) = route else {
                function.parameters.push(parameter);
                roots.push(parameter.id);
                continue;
            };
            let root = match *start {
                Start::Global(id) => id,
                Start::Local(ty) => take(ty),
                Start::Shared(first) => roots[first],
            };
            let steps = steps.iter().map(|&step| match step {
                Step::Member(id) => id,
                Step::Index(ty) => take(ty),
            });
            let chain: Vec<Id> = [root].into_iter().chain(steps).collect();
            prologue.push(Instruction::of_ids(Op::AccessChain, Some(parameter), &chain));
            module.notes_mut(parameter.id).decorations.clear();
            roots.push(root);
            rerouted.push(parameter.id);
        }
        // Debug information can declare only a variable or a parameter.
        function.retain(|inst| match inst.view() {
            View::Extended { set, .. } if module.is_debug_set(set) => {
                !inst.ids().any(|id| rerouted.contains(&id))
            }
            _ => true,
        });
        function.prepend(prologue);
        let parameters = function.parameters.iter().map(|parameter| parameter.ty).collect();
        function.ty = module.intern(Type::Function { result: function.result, parameters });
        function.each_definition(|id, ty| _ = ty.map(|ty| self.pointers.types.insert(id, ty)));
        let id = function.id;
        self.indices.insert(id.0, self.functions.len());
        self.functions.push(function);
        self.copies.insert(key, id);
        Ok(id)
    }
}
