//! Variables that the IR has as globals, which all threads and all loads of a module would share.
//!
//! A `local` one goes to its group's memory, and a program's own to the state of the loaded module.
//! Until then each is only declared, so the optimiser must assume that a barrier changes it.

use crate::ir::{
    Block, Brackets, Cast, Emitter, Function, Instruction, Linkage, Module, Opcode, Operand,
    Parameter, Type, Value, Variable, space,
};
use crate::passes::abi::{self, Layout};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// The function that gives a zeroed state its first values.
pub(super) const INITIALIZE: &str = "port.initialize";

#[derive(Clone, Copy)]
enum Home {
    Group { size: u64, align: u64 },
    State { offset: u64 },
}

#[derive(Default)]
pub(super) struct Variables {
    homes: BTreeMap<String, Home>,
    pub state: Layout,
}

impl Variables {
    /// Turns the variables into declarations, and adds [`INITIALIZE`].
    pub fn take(module: &mut Module) -> Self {
        let (moved, mut this) = (to_move(module), Self::default());
        let (mut code, mut templates) = (Emitter::new(".initial"), Vec::new());
        for variable in module.variables.iter_mut().filter(|it| moved.contains(&it.name)) {
            let size = module.types.size(&variable.ty);
            let align = variable.align.unwrap_or_else(|| module.types.align(&variable.ty));
            let initializer = variable.initializer.take();
            (variable.linkage, variable.is_constant, variable.debug) =
                (Linkage::Public, false, None);
            if variable.space == space::LOCAL {
                this.homes.insert(variable.name.clone(), Home::Group { size, align });
                continue;
            }
            let offset = this.state.place(size, align);
            this.homes.insert(variable.name.clone(), Home::State { offset });
            match initializer.filter(|it| !matches!(it.value, Value::Zero | Value::Undefined)) {
                Some(value) if value.symbols().into_iter().any(|it| moved.contains(it)) => {
                    code.push(Instruction::store(&value, &variable.address()));
                }
                initializer @ Some(_) => {
                    let name = format!("{}.initial", variable.name);
                    let (linkage, is_constant) = (Linkage::Private, true);
                    let template =
                        Variable { name, linkage, is_constant, initializer, ..variable.clone() };
                    code.push(Instruction::copy_bytes(
                        &variable.address(),
                        &template.address(),
                        size,
                    ));
                    templates.push(template);
                }
                None => {}
            }
        }
        code.push(Instruction::leave());
        module.variables.extend(templates);
        module.functions.push(Function {
            name: INITIALIZE.to_owned(),
            parameters: vec![Parameter::new(&Type::I64, ".state")],
            blocks: vec![Block::new(".start", code.take())],
            ..Function::default()
        });
        this
    }

    pub fn has(&self, symbol: &str) -> bool {
        self.homes.contains_key(symbol)
    }

    /// Has `function` use the addresses that this adds to `prologue`. `state` is that of the state.
    pub fn relocate(
        &self,
        function: &mut Function,
        state: &Operand,
        locals: &mut Layout,
        prologue: &mut Emitter,
    ) {
        replace_globals(function, prologue, |name, pointer, code| {
            Some(address(*self.homes.get(name)?, &pointer.ty, state, locals, code))
        });
    }
}

/// Replaces the address of each variable for which `new` adds another to `prologue`.
pub(super) fn replace_globals(
    function: &mut Function,
    prologue: &mut Emitter,
    mut new: impl FnMut(&str, &Operand, &mut Emitter) -> Option<Operand>,
) {
    let mut addresses = HashMap::new();
    let mut replace = |operand: &mut Operand| {
        let has_moved = operand.inner().iter().any(|it| it.local_name().is_some());
        *operand = match &operand.value {
            Value::Global(name) => {
                let known =
                    addresses.entry(name.clone()).or_insert_with(|| new(name, operand, prologue));
                let Some(address) = known.clone() else { return };
                address
            }
            // What was a constant must now be computed.
            Value::Expression(expression) if has_moved => prologue.emit((**expression).clone()),
            Value::Aggregate(kind, members) if has_moved && *kind != Brackets::Locations => {
                assemble(&operand.ty, members, prologue)
            }
            _ => return,
        };
    };
    function.instructions_mut().for_each(|it| it.change_operands(&mut replace));
}

/// The variables that change, and those that hold the address of one.
fn to_move(module: &Module) -> BTreeSet<String> {
    let changes =
        |it: &&Variable| it.space == space::LOCAL || (it.space == space::GLOBAL && !it.is_constant);
    let mut moved: BTreeSet<_> =
        module.variables.iter().filter(changes).map(|it| it.name.clone()).collect();
    while let Some(holder) = module.variables.iter().find(|variable| {
        !moved.contains(&variable.name) && variable.symbols().iter().any(|it| moved.contains(*it))
    }) {
        moved.insert(holder.name.clone());
    }
    moved
}

fn address(
    home: Home,
    ty: &Type,
    state: &Operand,
    locals: &mut Layout,
    code: &mut Emitter,
) -> Operand {
    let (base, offset) = match home {
        Home::Group { size, align } => (
            Instruction::cast(Cast::Space, &abi::pointer(abi::LOCALS), ty),
            locals.place(size, align),
        ),
        Home::State { offset } => (Instruction::cast(Cast::IntegerToPointer, state, ty), offset),
    };
    let base = code.emit(base);
    code.emit(Instruction::offset(&base, offset))
}

fn assemble(ty: &Type, members: &[Operand], code: &mut Emitter) -> Operand {
    (0..).zip(members).fold(Operand::undefined(ty), |whole, (index, member)| {
        code.emit(match ty {
            Type::Vector(..) => Instruction::insert(&whole, member, index),
            _ => Instruction::new(Opcode::InsertMember(vec![index as i64]), ty, &[&whole, member]),
        })
    })
}
