//! Random graphs of blocks must store the same after the passes as their work-items do one by one.

mod machine;

use super::flow::Graph;
use super::promote::promote;
use super::step::Step;
use super::sweep::sweep;
use super::{abi, barriers, group, widen};
use crate::ir::builtins::{Builtin, Fields};
use crate::ir::{Binary, Block, Cast, Emitter, Function, Instruction, Operand, Type, Types};
use crate::level::{Level, Masks, PORTABLE};
use machine::Machine;
use std::collections::BTreeMap;
use test_support::Random;

const ITEMS: u64 = 8;
const LEVEL: Level = Level { masks: Masks::All, ..PORTABLE };
/// The first is what each work-item has of its own. All start with the same in the others.
const VARIABLES: [&str; 4] = ["a", "b", "c", "d"];

fn compute(code: &mut Emitter, operator: Binary, left: &Operand, right: u64) -> Operand {
    code.emit(Instruction::binary(operator, left, &Operand::i32(right)))
}

fn read(code: &mut Emitter, variable: &str) -> Operand {
    code.emit(Instruction::load(&Type::I32, &abi::pointer(variable)))
}

fn output(offset: Operand, value: Operand) -> Instruction {
    let fields = Fields { offsets: vec![0], element: None, is_contended: false };
    Instruction::builtin(
        &Type::Void,
        Builtin::Store(fields),
        vec![abi::pointer(abi::GROUP), offset, value],
    )
}

fn index() -> Operand {
    Operand::local(&Type::I32, "index")
}

/// All of a block but its terminator.
fn work(random: &mut Random, code: &mut Emitter, block: u64, has_barriers: bool) {
    for _ in 0..random.below(4) {
        let variable = *random.pick(&VARIABLES);
        let old = read(code, variable);
        match random.below(6) {
            0 if has_barriers => code.push(Instruction::barrier()),
            // A mark that the block has run with such a value.
            1 => {
                let place = compute(code, Binary::And, &old, 0xff00);
                let place = compute(code, Binary::Or, &place, 128 + block);
                code.push(output(place, Operand::i32(1)));
            }
            other => {
                let product = compute(code, Binary::Mul, &old, 1_664_525);
                let more = match other {
                    2 => {
                        read(code, random.pick::<&str>(&VARIABLES[usize::from(variable != "a")..]))
                    }
                    _ => Operand::i32(1_013_904_223 + block),
                };
                let sum = code.emit(Instruction::binary(Binary::Add, &product, &more));
                code.push(Instruction::store(&sum, &abi::pointer(variable)));
            }
        }
    }
}

/// Branches go forwards, and then some are bent back to a block that comes before them on every path.
fn generate(random: &mut Random, has_barriers: bool) -> Function {
    let (count, mut code) = (3 + random.below(12), Emitter::new("v"));
    let label = |block: usize| format!("block{block}");
    for (variable, first) in
        VARIABLES.into_iter().zip([index(), Operand::i32(1), Operand::i32(2), Operand::i32(3)])
    {
        let address = code.define(variable, Instruction::alloca(&Type::I32));
        let first = compute(&mut code, Binary::Mul, &first, 0x9e37_79b9);
        code.push(Instruction::store(&first, &address));
    }
    code.push(Instruction::jump(&label(1)));
    let mut blocks = vec![Block::new(label(0), code.take())];
    for block in 1..count {
        work(random, &mut code, block as u64, has_barriers);
        let value = read(&mut code, random.pick::<&str>(&["a", "a", "b", "c", "d"]));
        let choice = compute(&mut code, Binary::LShr, &value, 30);
        let is_chosen = code.emit(Instruction::equal(&choice, &Operand::i32(0)));
        let [next, far, other] =
            [1, 3, 6].map(|reach| label((block + 1 + random.below(reach)).min(count)));
        code.push(match random.below(6) {
            0 | 1 => Instruction::jump(&next),
            2 => Instruction::switch(&choice, &next, [(1, far), (2, other)]),
            3 => Instruction::branch(&is_chosen, &next, &far),
            _ => Instruction::branch(&is_chosen, &far, &next),
        });
        blocks.push(Block::new(label(block), code.take()));
    }
    for (variable, row) in VARIABLES.into_iter().zip(0..) {
        let (offset, value) =
            (compute(&mut code, Binary::Add, &index(), row * ITEMS), read(&mut code, variable));
        code.push(output(offset, value));
    }
    code.push(Instruction::leave());
    blocks.push(Block::new(label(count), code.take()));

    let mut function = Function { name: "k".to_owned(), blocks, ..Function::default() };
    for _ in 0..random.below(5) {
        let (graph, block) = (Graph::new(&function), 1 + random.below(count - 1));
        let above =
            Vec::from_iter([block].into_iter().chain(graph.dominators(block).filter(|&it| it > 0)));
        let labels = &mut function.blocks[block].instructions.last_mut().unwrap().labels;
        let way = random.below(labels.len());
        labels[way] = label(*random.pick(&above));
    }
    let reached = Vec::from_iter(Graph::new(&function).order.into_iter().map(label));
    function.blocks.retain(|block| reached.contains(&block.label));
    function
}

fn step(function: Function) -> Step {
    let (mut prologue, item) = (Emitter::new(".first"), abi::word("item_0"));
    prologue.define(".count", Instruction::copy(&Operand::i64(ITEMS)));
    prologue.define(".item", Instruction::copy(&item));
    prologue.define("index", Instruction::cast(Cast::Truncate, &item, &Type::I32));
    Step::new(function, prologue)
}

/// What `calls` of the first of `functions` store, unless they take over `fuel` blocks.
fn run(functions: &[Function], calls: &[Vec<Vec<u64>>], fuel: usize) -> Option<BTreeMap<u64, u64>> {
    // Variables go after the items' memory.
    let memory = BTreeMap::from([(1 << 20, Vec::new())]);
    let mut machine = Machine { functions, memory, output: BTreeMap::new(), fuel };
    calls.iter().try_for_each(|arguments| machine.call(&functions[0].name, arguments))?;
    Some(machine.output)
}

/// `PORT_FUZZ_SECONDS` tries more seeds.
#[test]
fn any_control_flow_keeps_its_meaning() {
    let (types, mut compared) = (Types::default(), 0);
    test_support::fuzz(1500, |random| {
        let has_barriers = random.below(3) == 0;
        let mut function = generate(random, has_barriers);
        let calls = Vec::from_iter((0..ITEMS).map(|item| vec![vec![item]; abi::FIRST_ID + 1]));
        let Some(expected) = run(&[step(function.clone()).function], &calls, 600) else { return };
        promote(&mut function);
        sweep(&mut function);
        let original = function.clone();

        let mut step = step(function);
        let schedule = barriers::split(&mut step, &types, true);
        promote(&mut step.function);
        sweep(&mut step.function);
        let Ok(wave) = widen::widen(step.function, &types, &LEVEL) else {
            return assert!(!Graph::new(&original).is_reducible, "{original}");
        };
        let loops = |region, start: &str, then: &str| {
            let row = [&Operand::i64(0), &abi::word("size_0")];
            group::row_loops(start, (&wave.name, LEVEL.lanes), Some(region), row, then)
        };
        let mut functions =
            [group::function("all", &schedule, Some([ITEMS as u32, 1, 1]), loops), wave];
        functions.iter_mut().for_each(sweep);
        assert_eq!(run(&functions, &[vec![vec![0]; 4]], 1 << 20), Some(expected), "{original}");
        compared += 1;
    });
    assert!(compared > 0);
}
