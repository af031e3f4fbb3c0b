//! Where work-items part ways.

use super::flow::{Graph, reach};
use crate::ir::builtins::{Builtin, Class};
use crate::ir::{Function, Instruction, Opcode};
use std::collections::{BTreeSet, HashMap, HashSet};

/// For each value that is used only after the loops that define it, the headers of those.
pub(super) type Escapes = HashMap<String, BTreeSet<usize>>;

/// The work-items that are compared.
#[derive(Clone, Copy)]
pub(super) enum Among<'a> {
    Group,
    /// Those that run side by side.
    Wave,
    /// The same, in a function whose values leave their loops by these escapes alone. So a loop's
    /// counter may be the same for all that are still in it.
    Lanes(&'a Escapes),
}

/// Which values differ between work-items, and which blocks only some of them run.
pub(super) struct Divergence {
    varying: HashSet<String>,
    /// The blocks at whose ends work-items part.
    branches: BTreeSet<usize>,
    /// For each block, the branches at which work-items have parted and not yet met again.
    pub parted_at: Vec<BTreeSet<usize>>,
    /// Whether work-items may enter each block by different edges, or at different times.
    pub is_join: Vec<bool>,
}

impl Divergence {
    /// `ids` are the values that differ to begin with.
    pub fn new(function: &Function, graph: &Graph, ids: &[&str], among: Among<'_>) -> Self {
        let escapes = if let Among::Lanes(escapes) = among { Some(escapes) } else { None };
        let count = function.blocks.len();
        let varying = ids.iter().map(|&id| id.to_owned()).collect();
        let mut this = Self {
            varying,
            branches: BTreeSet::new(),
            parted_at: vec![BTreeSet::new(); count],
            is_join: vec![false; count],
        };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &graph.order {
                let instructions = &function.blocks[block].instructions;
                for instruction in instructions {
                    let Some(result) = instruction.result.as_ref().filter(|it| !this.varies(it))
                    else {
                        continue;
                    };
                    let differs = match (&instruction.opcode, among) {
                        (Opcode::Phi, _) => this.is_join[block],
                        (Opcode::Builtin(it), Among::Wave | Among::Lanes(_))
                            if it.class() == Class::Agreed =>
                        {
                            continue;
                        }
                        _ => !follows_its_operands(instruction, among),
                    };
                    let left = escapes.and_then(|it| it.get(result)).into_iter().flatten();
                    let differs = differs
                        || left.into_iter().any(|&header| this.is_left_in_turns(graph, header));
                    if differs || instruction.uses().any(|name| this.varies(name)) {
                        changed |= this.varying.insert(result.clone());
                    }
                }
                let is_divergent =
                    instructions.last().is_some_and(|it| it.uses().any(|name| this.varies(name)));
                if is_divergent && this.branches.insert(block) {
                    this.part_at(graph, block, escapes.is_some());
                    changed = true;
                }
            }
        }
        this
    }

    pub fn varies(&self, value: &str) -> bool {
        self.varying.contains(value)
    }

    /// Whether some may leave a loop in one round, and others in a later one.
    pub fn is_left_in_turns(&self, graph: &Graph, header: usize) -> bool {
        // Those that part in the loop meet again either within the round, or only after they have left.
        let body = &graph.loops[&header];
        let meets_outside =
            |&branch: &usize| graph.post_dominator[branch].is_none_or(|it| !body.contains(&it));
        self.branches
            .intersection(body)
            .any(|it| meets_outside(it) || self.parted_at[header].contains(it))
    }

    fn part_at(&mut self, graph: &Graph, branch: usize, knows_escapes: bool) {
        let meeting = graph.post_dominator[branch];
        let apart = reach(&graph.successors, branch, meeting);
        apart.iter().for_each(|&block| _ = self.parted_at[block].insert(branch));
        for block in apart.into_iter().chain(meeting) {
            // With one way in and one way back, all come to a round by the same edge.
            let is_plain_loop = graph.loops.get(&block).is_some_and(|body| {
                matches!(*graph.predecessors[block], [a, b] if body.contains(&a) != body.contains(&b))
            });
            if self.is_join[block] || (knows_escapes && graph.is_reducible && is_plain_loop) {
                continue;
            }
            let follows_branch =
                |above| !graph.is_reducible || graph.between(above, block).contains(&branch);
            self.is_join[block] = graph.dominator[block].is_some_and(follows_branch);
        }
    }
}

/// Whether work-items with the same operands get the same result. Without a data race, all that
/// load from one address see one value.
fn follows_its_operands(instruction: &Instruction, among: Among<'_>) -> bool {
    match (&instruction.opcode, among) {
        // Each work-item's own is an address that its id goes into.
        (Opcode::Alloca(_), _) => true,
        (Opcode::Builtin(Builtin::Load(fields)), Among::Group) => !fields.is_contended,
        (Opcode::Builtin(Builtin::Load(_)), _) => true,
        _ => instruction.is_pure() || instruction.is_plain_access(),
    }
}
