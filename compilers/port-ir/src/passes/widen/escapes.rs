//! Gives a value a second name for its uses after its loop.
//!
//! Within a round, the lanes that are left may agree on a counter. After the loop, each has what it
//! had in the round in which it left.

use crate::ir::{Block, Emitter, Function, Instruction, Opcode, Operand, Value};
use crate::passes::divergence::Escapes;
use crate::passes::flow::Graph;
use std::collections::HashMap;

/// Puts a block on each edge that leaves one loop for the header of another, where lanes gather so
/// that they start its round together. Gives the graph of the result.
pub(super) fn add_landings(function: &mut Function) -> Graph {
    let (graph, count) = (Graph::new(function), function.blocks.len());
    for &header in graph.loops.keys() {
        let leaves_a_loop = |&&from: &&usize| {
            graph.loops_around(from).first().is_some_and(|it| !graph.loops[it].contains(&header))
        };
        for &from in graph.predecessors[header].iter().filter(leaves_a_loop) {
            let [source, target] = [from, header].map(|it| function.blocks[it].label.clone());
            let landing = format!(".landing{from}.{header}");
            let mut redirect = |block: usize, old: &str, is_it: fn(&Instruction) -> bool| {
                let chosen = function.blocks[block].instructions.iter_mut().filter(|it| is_it(it));
                let labels = chosen.flat_map(|it| &mut it.labels).filter(|label| *label == old);
                labels.for_each(|label| label.clone_from(&landing));
            };
            redirect(from, &target, Instruction::is_terminator);
            redirect(header, &source, |it| it.opcode == Opcode::Phi);
            function.blocks.push(Block::new(landing, vec![Instruction::jump(&target)]));
        }
    }
    if function.blocks.len() == count { graph } else { Graph::new(function) }
}

pub(super) fn rename(function: &mut Function, graph: &Graph) -> Escapes {
    let (mut homes, mut indices) = (HashMap::new(), HashMap::new());
    for (index, block) in function.blocks.iter().enumerate() {
        indices.insert(block.label.clone(), index);
        let around = graph.loops_around(index);
        let results = block
            .instructions
            .iter()
            .filter(|_| !around.is_empty())
            .filter_map(|it| it.result.clone());
        homes.extend(results.map(|name| (name, around)));
    }
    let (mut escapes, second_name) = (Escapes::new(), |name: &str| format!(".left.{name}"));
    for (index, block) in function.blocks.iter_mut().enumerate() {
        for Instruction { opcode, operands, labels, .. } in &mut block.instructions {
            for (at, operand) in operands.iter_mut().enumerate() {
                let Some((name, around)) =
                    operand.local_name().and_then(|it| homes.get_key_value(it))
                else {
                    continue;
                };
                let user = if *opcode == Opcode::Phi { indices[&labels[at]] } else { index };
                let mut left =
                    around.iter().filter(|header| !graph.loops[header].contains(&user)).peekable();
                if left.peek().is_some() {
                    escapes.entry(second_name(name)).or_default().extend(left);
                    operand.value = Value::Local(second_name(name));
                }
            }
        }
    }
    let mut copies = Vec::new();
    function.rewrite(&mut Emitter::new(".left"), |instruction, code| {
        if instruction.opcode != Opcode::Phi {
            code.code.append(&mut copies);
        }
        if let Some(name) =
            instruction.result.as_ref().filter(|it| escapes.contains_key(&second_name(it)))
        {
            copies.push(
                Instruction::copy(&Operand::local(&instruction.ty, name)).named(second_name(name)),
            );
        }
        code.push(instruction);
    });
    escapes
}
