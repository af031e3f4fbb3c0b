//! Makes values of a function's variables, which it must only load and store whole.

use super::flow::Graph;
use crate::ir::{Function, Instruction, Opcode, Operand, Value};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

pub(crate) fn promote(function: &mut Function) {
    let (mut numbers, mut variables) = (HashMap::new(), Vec::new());
    for instruction in function.instructions() {
        if let (Opcode::Alloca(ty), Some(name)) = (&instruction.opcode, &instruction.result) {
            numbers.insert(name.clone(), variables.len());
            variables.push((name.clone(), ty.clone()));
        }
    }
    if variables.is_empty() {
        return;
    }
    let variable_of = |instruction: &Instruction| {
        numbers.get(instruction.operands[instruction.address_index()?].local_name()?).copied()
    };
    let mut stores = vec![Vec::new(); variables.len()];
    for (index, block) in function.blocks.iter().enumerate() {
        let stored = block.instructions.iter().filter(|it| it.opcode == Opcode::Store);
        stored.filter_map(variable_of).for_each(|variable| stores[variable].push(index));
    }
    let graph = Graph::new(function);
    let merged = merges(&graph, stores);
    let phi_name = |block: usize, variable: usize| format!("{}.at{block}", variables[variable].0);

    // What each variable holds at the end of each block, and what each load has found.
    let (mut held, mut loaded) = (vec![Vec::new(); merged.len()], HashMap::<String, Value>::new());
    let undefined = Rc::new(Value::Undefined);
    for &block in &graph.order {
        let start = || vec![undefined.clone(); variables.len()];
        let mut values = graph.dominator[block].map_or_else(start, |above| held[above].clone());
        for &variable in &merged[block] {
            values[variable] = Rc::new(Value::Local(phi_name(block, variable)));
        }
        function.blocks[block].instructions.retain(|instruction| {
            match (variable_of(instruction), &instruction.result) {
                (Some(variable), Some(name)) => {
                    loaded.insert(name.clone(), Value::clone(&values[variable]));
                }
                (Some(variable), None) => {
                    let stored = &instruction.operands[0];
                    let found = stored.local_name().and_then(|name| loaded.get(name));
                    values[variable] = Rc::new(found.unwrap_or(&stored.value).clone());
                }
                (None, _) => return !matches!(instruction.opcode, Opcode::Alloca(_)),
            }
            false
        });
        held[block] = values;
    }
    function.instructions_mut().for_each(|it| it.replace_uses(|name| loaded.get(name).cloned()));

    for &block in &graph.order {
        let sources = &graph.predecessors[block];
        let labels = Vec::from_iter(sources.iter().map(|&it| function.blocks[it].label.clone()));
        let phi = |&variable: &usize| {
            let (_, ty) = &variables[variable];
            let given = |&from: &usize| Operand::new(ty, Value::clone(&held[from][variable]));
            Instruction::merge(ty, sources.iter().map(given).zip(labels.clone()))
                .named(phi_name(block, variable))
        };
        function.blocks[block].instructions.splice(..0, merged[block].iter().map(phi));
    }
}

/// For each block, the variables that come to it from different stores. `stores` has the blocks of
/// each variable's.
fn merges(graph: &Graph, stores: Vec<Vec<usize>>) -> Vec<BTreeSet<usize>> {
    // For each block, those where its dominance ends.
    let mut frontiers = vec![Vec::new(); graph.successors.len()];
    for &block in &graph.order {
        for &from in &graph.predecessors[block] {
            let above = [from].into_iter().chain(graph.dominators(from));
            let passed = above.take_while(|&it| Some(it) != graph.dominator[block]);
            passed.for_each(|it| frontiers[it].push(block));
        }
    }
    frontiers.iter_mut().for_each(Vec::dedup);
    let mut merged = vec![BTreeSet::new(); frontiers.len()];
    for (variable, mut pending) in stores.into_iter().enumerate() {
        while let Some(block) = pending.pop() {
            pending.extend(frontiers[block].iter().filter(|&&it| merged[it].insert(variable)));
        }
    }
    merged
}
