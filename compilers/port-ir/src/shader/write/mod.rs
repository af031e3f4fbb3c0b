//! Spells a function of `ir` in Rust, which has no `goto`: a branch breaks out of a labelled block,
//! or goes on with a loop.

mod builtins;
mod instructions;
mod operands;

use crate::ir::{Function, Instruction, Opcode};
use crate::passes::flow::Graph;
use instructions::Statements;
use operands::{name, plain, scalar_type};
use std::collections::HashMap;
use std::fmt::Write;

struct Writer<'a> {
    function: &'a Function,
    order: Vec<usize>,
    /// The position of each block in that, by its label.
    positions: HashMap<&'a str, usize>,
    /// For each position, the scopes that start there, innermost first, and the loops that end there.
    opens: Vec<Vec<String>>,
    ends: Vec<usize>,
    /// For each position, whether a labelled block ends before it.
    is_broken_to: Vec<bool>,
}

/// Fails with the end of a sentence about the entry point.
pub(super) fn function(function: &Function) -> Result<String, String> {
    let (writer, mut statements) = (Writer::new(function), Statements::new(function));
    for (position, &block) in writer.order.iter().enumerate() {
        statements.text.push_str(if writer.is_broken_to[position] { "}\n" } else { "" });
        statements.text.extend(writer.opens[position].iter().rev().map(String::as_str));
        for instruction in &function.blocks[block].instructions {
            match instruction.is_terminator() {
                true => statements.text += &writer.terminator(instruction, position),
                false => statements.add(instruction).ok_or_else(|| {
                    format!("has met a fault of Port's: Rust has no {:?}", instruction.opcode)
                })?,
            }
        }
        statements.text += &"}\n".repeat(writer.ends[position]);
    }
    let parameters =
        function.parameters.iter().map(|it| format!("{}: {}", name(&it.name), scalar_type(&it.ty)));
    let (own, parameters) = (name(&function.name), operands::list(parameters));
    Ok(format!(
        "unsafe fn {own}({parameters}) {{\n{}{}}}\n",
        statements.declarations, statements.text
    ))
}

impl<'a> Writer<'a> {
    fn new(function: &'a Function) -> Self {
        let graph = Graph::new(function);
        let (order, label) = (graph.layout(), |block: usize| &*function.blocks[block].label);
        let positions: HashMap<_, _> = order.iter().map(|&block| label(block)).zip(0..).collect();
        let (mut opens, mut ends) = (vec![Vec::new(); order.len()], vec![0; order.len()]);
        let mut is_broken_to = vec![false; order.len()];
        // Where each scope starts that no other is around yet. A new one takes in all that it touches.
        let mut outermost: Vec<usize> = Vec::new();
        let mut enclose = |outermost: &mut Vec<usize>, from: usize, opening: String| {
            outermost.truncate(outermost.partition_point(|&start| start <= from));
            opens[outermost[outermost.len() - 1]].push(opening);
        };
        for (position, &block) in order.iter().enumerate() {
            let sources =
                graph.predecessors[block].iter().filter_map(|&it| positions.get(label(it)));
            let breaks =
                |&&from: &&usize| from < position && (from + 1 < position || ends[from] > 0);
            if let Some(&first) = sources.filter(breaks).min() {
                enclose(&mut outermost, first, format!("'before{position}: {{\n"));
                is_broken_to[position] = true;
            }
            outermost.push(position);
            for &header in graph.loops_around(block) {
                let start = positions[label(header)];
                if start + graph.loops[&header].len() == position + 1 {
                    enclose(&mut outermost, start, format!("'from{start}: loop {{\n"));
                    ends[position] += 1;
                }
            }
        }
        Self { function, order, positions, opens, ends, is_broken_to }
    }

    fn terminator(&self, instruction: &Instruction, position: usize) -> String {
        let way = |index: usize| self.edge(position, &instruction.labels[index]);
        match (&instruction.opcode, &*instruction.operands) {
            (Opcode::Branch, []) => way(0),
            (Opcode::Branch, [condition]) => {
                format!("if {} {{ {} }} else {{ {} }}\n", plain(condition), way(0), way(1))
            }
            (Opcode::Switch, [value, cases @ ..]) => {
                let mut text = format!("match {} {{\n", plain(value));
                for (index, case) in (1..).zip(cases) {
                    _ = writeln!(text, "{} => {{ {} }}", plain(case), way(index));
                }
                text + &format!("_ => {{ {} }}\n}}\n", way(0))
            }
            _ => "return;\n".to_owned(),
        }
    }

    /// Sets the phis of `target` all at once, and goes there.
    fn edge(&self, from: usize, target: &str) -> String {
        let (to, block) =
            (self.positions[target], |at: usize| &self.function.blocks[self.order[at]]);
        let phis = block(to).instructions.iter().filter(|it| it.opcode == Opcode::Phi);
        let given = phis.filter_map(|phi| {
            let edge = phi.labels.iter().position(|label| *label == block(from).label)?;
            Some((name(phi.result.as_ref()?), plain(&phi.operands[edge])))
        });
        let (names, values): (Vec<_>, Vec<_>) = given.unzip();
        let moves = match names.is_empty() {
            true => String::new(),
            false => format!("({}) = ({}); ", names.join(", "), values.join(", ")),
        };
        if to <= from {
            format!("{moves}continue 'from{to};")
        } else if to > from + 1 || self.ends[from] > 0 {
            format!("{moves}break 'before{to};")
        } else {
            moves
        }
    }
}
