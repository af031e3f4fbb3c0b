//! The function that runs one work-group: for each region, a loop over the work-items.

use super::abi;
use super::turns::Schedule;
use crate::ir::{
    Block, Emitter, Function, Instruction, Linkage, Operand, Order, Parameter, Predicate, Type,
};

/// `loops` is given a region and two labels, and gives blocks that run it from the first to the
/// second. `required` is the size of a group, if that is known.
pub(crate) fn function(
    name: &str,
    schedule: &Schedule,
    required: Option<[u32; 3]>,
    loops: impl FnMut(u64, &str, &str) -> Vec<Block>,
) -> Function {
    let mut code = Emitter::new(".loop");
    abi::load_words(&mut code, required);
    let blocks = schedule.blocks(code, loops);
    let mut parameters = abi::group_parameters();
    parameters.iter_mut().for_each(|parameter| parameter.passing.is_unaliased = true);
    let (name, linkage) = (name.to_owned(), Linkage::Internal);
    Function { name, linkage, parameters, blocks, ..Function::default() }
}

/// Calls `function` for the work-items `from..to` of every row, which are a multiple of `lanes`.
/// It is given `region` if it has more than one.
pub(crate) fn row_loops(
    start: &str,
    (function, lanes): (&str, u64),
    region: Option<u64>,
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
    arguments.extend(region.map(Operand::i32));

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
