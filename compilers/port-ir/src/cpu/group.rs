//! The function that runs one work-group: for each region, a loop over the work-items.

use super::abi::{self, ATTRIBUTES};
use super::barriers::{self, Schedule};
use super::ir::{
    Binary, Block, Emitter, Function, Instruction, Linkage, Module, Operand, Order, Parameter,
    Predicate, Service, Type,
};
use super::step::Step;
use super::variables::Variables;
use super::widen::{self, Obstacle};
use crate::level::Level;
use port_model::EntryPoint;
use std::collections::BTreeSet;

const INLINED: &str = "nounwind alwaysinline";
/// The usual width of a group of two dimensions. Code for just that keeps a tile in registers.
const TILE: u64 = 16;
/// A region of more instructions gains too little from that second copy.
const LONGEST_FOR_A_TILE: usize = 600;

/// An entry point whose regions are in the module.
pub(super) struct Kernel {
    pub name: String,
    /// What its functions' names start with.
    pub id: String,
    pub schedule: Schedule,
    /// Its `reqd_work_group_size`.
    required: Option<[u32; 3]>,
    /// Whether it has barriers and rows, but leaves their width open.
    may_be_tiled: bool,
    /// The bytes of its `local` variables.
    pub local_size: u64,
    /// The bytes that it needs for each group, and for each work-item.
    pub group_size: u64,
    pub item_size: u64,
}

impl Kernel {
    /// Adds a function for each region of `kernel`, the code of `entry`.
    pub fn new(
        module: &mut Module,
        variables: &Variables,
        entry: &EntryPoint,
        kernel: Function,
        debug: bool,
    ) -> Self {
        let required = entry.group_size;
        let has_rows =
            kernel.instructions().any(|it| it.service() == Some(Service::Word("item_1")));
        let mut step = Step::new(kernel, &module.types, variables, required);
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
        let (name, group_size, item_size) = (entry.name.clone(), locals.size, items.size);
        let may_be_tiled = has_rows && schedule.regions > 1 && required.is_none();
        Self { name, id, schedule, required, may_be_tiled, local_size, group_size, item_size }
    }

    /// Adds the function `id`, which runs several work-items at once wherever it can. Gives what
    /// keeps it from that elsewhere.
    pub fn add_loops(&self, module: &mut Module, level: &Level) -> BTreeSet<Obstacle> {
        let Schedule { regions, shared_size, is_ragged } = self.schedule;
        let mut code = Emitter::new(".loop");
        abi::load_words(&mut code, self.required);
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
            let (mut wide, length) = (Vec::new(), scalar.instructions().count());
            if self.group_size > self.local_size {
                // Private variables in the group's memory are right only for one work-item at a time.
                obstacles.insert(Obstacle::PrivateMemory);
            } else if level.lanes > 1 {
                match widen::widen(
                    scalar,
                    &module.types,
                    level,
                    self.required.map(|it| it[0].into()),
                ) {
                    Ok(functions) => {
                        for (function, lanes) in functions {
                            wide.push((function.name.clone(), lanes));
                            module.functions.push(function);
                        }
                    }
                    Err(obstacle) => _ = obstacles.insert(obstacle),
                }
            }
            let runs_on = is_ragged && region > 0 && region + 1 < regions;
            let then = if runs_on { &format!("r{}", region + 1) } else { ".between" };
            let mut start = format!("r{region}");
            if let Some((function, lanes)) = wide.iter().find(|(_, lanes)| *lanes <= TILE)
                && self.may_be_tiled
                && length <= LONGEST_FOR_A_TILE
            {
                let otherwise = format!("{start}.untiled");
                blocks.extend(tile_loops(&start, (function, *lanes), [then, &otherwise]));
                start = otherwise;
            }
            blocks.extend(item_loops(&start, &wide, &name, then));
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

/// Loops over all work-items if rows have the width of a [`TILE`] and are to run wide.
fn tile_loops(start: &str, wide: (&str, u64), [then, otherwise]: [&str; 2]) -> Vec<Block> {
    let (width, rows) = (Operand::i64(TILE), format!("{start}.tile"));
    let test = Instruction::switch(&abi::word("wide"), otherwise, [(TILE, rows.clone())]);
    let mut blocks = vec![Block::new(start, vec![test])];
    blocks.extend(row_loops(&rows, wide, [&Operand::i64(0), &width], then));
    blocks
}

/// Loops from the label `start` over all work-items. Each of `wide`, a function and its lanes, takes
/// as many of each row as it can, and `scalar` the rest. Apart, no loop pays for another's registers.
fn item_loops(start: &str, wide: &[(String, u64)], scalar: &str, then: &str) -> Vec<Block> {
    let (mut blocks, mut label, mut from) = (Vec::new(), start.to_owned(), Operand::i64(0));
    for (function, lanes) in wide.iter().map(|(name, lanes)| (&**name, *lanes)).chain([(scalar, 1)])
    {
        let name = |part: &str| format!("{start}.{part}{lanes}");
        let [end, taken] = ["end", "taken"].map(|it| Operand::local(&Type::I64, name(it)));
        let whole = Operand::integer(&Type::I64, -i128::from(lanes));
        let multiple = |word| Instruction::binary(Binary::And, &abi::word(word), &whole);
        let next = if lanes > 1 { name("after") } else { then.to_owned() };
        let entry = vec![
            // These two are equal unless `wide` is zero, but only the first may be a constant.
            multiple("size_0").named(name("end")),
            multiple(if lanes > 1 { "wide" } else { "size_0" }).named(name("taken")),
            Instruction::compare(Predicate::Unsigned(Order::Less), &from, &taken)
                .named(name("any")),
            Instruction::branch(&Operand::local(&Type::BOOL, name("any")), &name("rows"), &next),
        ];
        blocks.push(Block::new(label, entry));
        blocks.extend(row_loops(&name("rows"), (function, lanes), [&from, &end], &next));
        (label, from) = (next, taken);
    }
    blocks
}

/// Calls `function` for the work-items `from..to` of every row, which are a multiple of `lanes`.
fn row_loops(
    start: &str,
    (function, lanes): (&str, u64),
    [from, to]: [&Operand; 2],
    then: &str,
) -> Vec<Block> {
    let name = |part: &str| format!("{start}.{part}");
    let value = |part: &str| Operand::local(&Type::I64, name(part));
    let flag = |part: &str| Operand::local(&Type::BOOL, name(part));
    let step = |id: &str, by, result: &str| {
        Instruction::step(&value(id), &Operand::i64(by)).named(name(result))
    };
    let is_below = |id: &str, limit: &Operand, result: &str| {
        Instruction::compare(Predicate::Unsigned(Order::Less), &value(id), limit)
            .named(name(result))
    };
    let ([row, item, row_end], zero) = (["row", "item", "row_end"].map(name), Operand::i64(0));
    let counter = |id: &str, first, [before, back]: [&str; 2]| {
        Instruction::phi([(first, before), (&value(&format!("next_{id}")), back)]).named(name(id))
    };
    let mut arguments: Vec<_> = abi::region_parameters().iter().map(Parameter::operand).collect();
    arguments.splice(abi::FIRST_ID.., ["x", "y", "z"].map(value));

    let [y, z] = ["y", "z"].map(|id| counter(id, &zero, [start, &row_end]));
    let each_item = vec![
        counter("x", from, [&row, &item]),
        Instruction::call(&Type::Void, function, &arguments),
        step("x", lanes, "next_x"),
        is_below("next_x", to, "in_row"),
        Instruction::branch(&flag("in_row"), &item, &row_end),
    ];
    // One loop serves rows and layers, since most groups have a single layer.
    let next_row = vec![
        step("y", 1, "below"),
        step("z", 1, "behind"),
        is_below("below", &abi::word("size_1"), "in_layer"),
        Instruction::select(&flag("in_layer"), &value("below"), &zero).named(name("next_y")),
        Instruction::select(&flag("in_layer"), &value("z"), &value("behind")).named(name("next_z")),
        is_below("next_z", &abi::word("size_2"), "in_group"),
        Instruction::branch(&flag("in_group"), &row, then),
    ];
    vec![
        Block::new(start, vec![Instruction::jump(&row)]),
        Block::new(&row, vec![y, z, Instruction::jump(&item)]),
        Block::new(&item, each_item),
        Block::new(&row_end, next_row),
    ]
}
