//! The function that runs one work-group: for each region, a loop over the work-items.

use super::abi::{self, ATTRIBUTES};
use super::barriers::{self, Schedule};
use super::ir::{
    Block, Emitter, Function, Instruction, Linkage, Module, Operand, Order, Parameter, Predicate,
    Type,
};
use super::step::Step;
use super::variables::Variables;
use super::widen::{self, Obstacle};
use crate::level::Level;
use std::collections::BTreeSet;

const INLINED: &str = "nounwind alwaysinline";

/// An entry point whose regions are in the module.
pub(super) struct Kernel {
    pub name: String,
    /// What its functions' names start with.
    pub id: String,
    pub schedule: Schedule,
    /// The bytes of its `local` variables.
    pub local_size: u64,
    /// The bytes that it needs for each group, and for each work-item.
    pub group_size: u64,
    pub item_size: u64,
}

impl Kernel {
    /// Adds a function for each region of `kernel`, the entry point `name`.
    pub fn new(
        module: &mut Module,
        variables: &Variables,
        name: &str,
        kernel: Function,
        debug: bool,
    ) -> Self {
        let mut step = Step::new(kernel, &module.types, variables);
        let schedule = barriers::split(&mut step, &module.types);
        let Step { mut function, local_size, locals, items, .. } = step;
        let id = format!("port.{}", module.functions.len());

        // Inlined into a function without debug information, a step would lose its own.
        let attributes = if debug { &format!("{ATTRIBUTES} uwtable noinline") } else { INLINED };
        function.set_attributes(attributes);
        if schedule.regions == 1 && !debug {
            function.name = format!("{id}.region0");
            function.parameters.pop();
        } else {
            function.linkage = Linkage::Internal;
            for region in 0..schedule.regions {
                let parameters = abi::region_parameters();
                let mut arguments: Vec<_> = parameters.iter().map(Parameter::operand).collect();
                arguments.push(Operand::i32(region as u64));
                let call = Instruction::call(&Type::Void, &function.name, &arguments);
                module.functions.push(Function {
                    name: format!("{id}.region{region}"),
                    parameters,
                    attributes: vec!["nounwind".to_owned()],
                    blocks: vec![Block::new(".start", vec![call, Instruction::leave()])],
                    ..Function::default()
                });
            }
        }
        module.functions.push(function);
        let (name, group_size, item_size) = (name.to_owned(), locals.size, items.size);
        Self { name, id, schedule, local_size, group_size, item_size }
    }

    /// Adds the function `id`, which runs several work-items at once wherever it can. Gives what
    /// keeps it from that elsewhere.
    pub fn add_loops(&self, module: &mut Module, level: &Level) -> BTreeSet<Obstacle> {
        let Schedule { regions, shared_size, is_ragged } = self.schedule;
        let mut code = Emitter::new(".loop");
        abi::load_words(&mut code);
        let [before, after] = [abi::BEFORE, abi::AFTER].map(|name| {
            code.define(name, Instruction::alloca(&Type::bytes(shared_size)).aligned(128))
        });
        let clear = Instruction::store(&Operand::i32(0), &after);
        code.code.extend([clear.clone(), Instruction::jump("r0")]);
        let (mut blocks, mut obstacles) =
            (vec![Block::new(".start", code.take())], BTreeSet::new());

        for region in 0..regions {
            let name = format!("{}.region{region}", self.id);
            let Some(scalar) = module.functions.iter_mut().find(|it| it.name == name) else {
                continue;
            };
            scalar.linkage = Linkage::Internal;
            scalar.set_attributes(INLINED);
            let mut passes = vec![(name, 1)];
            if self.group_size > self.local_size {
                // Private variables in the group's memory are right only for one work-item at a time.
                obstacles.insert(Obstacle::PrivateMemory);
            } else if level.lanes > 1 {
                match widen::widen(scalar, &module.types, level) {
                    Ok(wide) => {
                        passes.splice(
                            ..0,
                            wide.iter().map(|(function, lanes)| (function.name.clone(), *lanes)),
                        );
                        module.functions.extend(wide.into_iter().map(|(function, _)| function));
                    }
                    Err(obstacle) => _ = obstacles.insert(obstacle),
                }
            }
            let runs_on = is_ragged && region > 0 && region + 1 < regions;
            let then = if runs_on { &format!("r{}", region + 1) } else { ".between" };
            blocks.extend(item_loops(&format!("r{region}"), &passes, then));
        }

        code.push(Instruction::copy_bytes(&before, &after, shared_size));
        let next = code.emit(Instruction::load(&Type::I32, &after));
        let cases = (1..regions as u64).map(|region| (region, format!("r{region}")));
        code.code.extend([clear, Instruction::switch(&next, ".end", cases)]);
        blocks.extend([
            Block::new(".between", code.take()),
            Block::new(".end", vec![Instruction::leave()]),
        ]);
        let mut parameters = abi::group_parameters();
        parameters.iter_mut().for_each(|parameter| parameter.passing.is_unaliased = true);
        let (name, linkage) = (self.id.clone(), Linkage::Internal);
        let function = Function { name, linkage, parameters, blocks, ..Function::default() };
        module.functions.push_mut(function).set_attributes(ATTRIBUTES);
        obstacles
    }
}

/// Loops from the label `start` over all work-items. Along a row, each of `passes` (a function and
/// its lanes) takes as many as it can of those that are left.
fn item_loops(start: &str, passes: &[(String, u64)], then: &str) -> Vec<Block> {
    let name = |part: &str| format!("{start}.{part}");
    let value = |part: &str| Operand::local(&Type::I64, name(part));
    let pass = |index: usize| name(&format!("pass{index}"));
    let (layer, row, row_end, layer_end) =
        (name("layer"), name("row"), pass(passes.len()), name("layer_end"));
    let zero = Operand::i64(0);
    let z = Instruction::phi([(&zero, start), (&value("next_z"), &layer_end)]).named(name("z"));
    let y = Instruction::phi([(&zero, &layer), (&value("next_y"), &row_end)]).named(name("y"));
    let mut blocks = vec![
        Block::new(start, vec![Instruction::jump(&layer)]),
        Block::new(&layer, vec![z, Instruction::jump(&row)]),
        Block::new(&row, vec![y, Instruction::jump(&pass(0))]),
    ];
    // Goes to `yes` if `part` and `step` add up to `order` of the word `limit`.
    let advance = |part: &str, step, order, limit: &str, yes: &str, no: &str| {
        let (next, fits) = (format!("next_{part}"), name(&format!("fits_{part}")));
        let size = abi::word(limit);
        vec![
            Instruction::step(&value(part), &Operand::i64(step)).named(name(&next)),
            Instruction::compare(Predicate::Unsigned(order), &value(&next), &size).named(&fits),
            Instruction::branch(&Operand::local(&Type::BOOL, fits), yes, no),
        ]
    };

    let (mut first, mut before) = (zero, row.clone());
    for (index, (function, lanes)) in passes.iter().enumerate() {
        let (x, body) = (format!("x{index}"), name(&format!("body{index}")));
        let mut test = advance(
            &x,
            *lanes,
            Order::AtMost,
            if *lanes > 1 { "wide" } else { "size_0" },
            &body,
            &pass(index + 1),
        );
        let phi = Instruction::phi([(&first, &before), (&value(&format!("next_{x}")), &body)]);
        test.insert(0, phi.named(name(&x)));
        let mut arguments: Vec<_> =
            abi::region_parameters().iter().map(Parameter::operand).collect();
        arguments.splice(abi::FIRST_ID.., [&x, "y", "z"].map(value));
        let call = Instruction::call(&Type::Void, function, &arguments);
        blocks.push(Block::new(pass(index), test));
        blocks.push(Block::new(body, vec![call, Instruction::jump(&pass(index))]));
        (first, before) = (value(&x), pass(index));
    }
    blocks.push(Block::new(row_end, advance("y", 1, Order::Less, "size_1", &row, &layer_end)));
    blocks.push(Block::new(&layer_end, advance("z", 1, Order::Less, "size_2", &layer, then)));
    blocks
}
