//! Where work-items part ways.

use super::flow::{Graph, reach};
use super::ir::{Function, Opcode};
use std::collections::{BTreeSet, HashSet};

/// Which values differ between work-items, and which blocks only some of them run.
pub(super) struct Divergence {
    varying: HashSet<String>,
    /// For each block, the branches at which work-items have parted and not yet met again.
    pub parted_at: Vec<BTreeSet<usize>>,
    /// Whether work-items may enter each block by different edges, or at different times.
    pub is_join: Vec<bool>,
}

impl Divergence {
    /// `ids` are the values that differ to begin with.
    pub fn new(function: &Function, graph: &Graph, ids: &[&str]) -> Self {
        let count = function.blocks.len();
        let varying = ids.iter().map(|&id| id.to_owned()).collect();
        let mut this =
            Self { varying, parted_at: vec![BTreeSet::new(); count], is_join: vec![false; count] };
        let (mut branches, mut changed) = (HashSet::new(), true);
        while std::mem::take(&mut changed) {
            for &block in &graph.order {
                let instructions = &function.blocks[block].instructions;
                for instruction in instructions {
                    let Some(result) = instruction.result.as_ref().filter(|it| !this.varies(it))
                    else {
                        continue;
                    };
                    // Without a data race, all that load from one address see one value.
                    let differs = match instruction.opcode {
                        Opcode::Phi => this.is_join[block],
                        // Each work-item's own is an address that its id goes into.
                        Opcode::Alloca(_) => false,
                        _ => !instruction.is_pure() && !instruction.is_plain_access(),
                    };
                    if differs || instruction.uses().any(|name| this.varies(name)) {
                        changed |= this.varying.insert(result.clone());
                    }
                }
                let is_divergent =
                    instructions.last().is_some_and(|it| it.uses().any(|name| this.varies(name)));
                if is_divergent && branches.insert(block) {
                    this.part_at(graph, block);
                    changed = true;
                }
            }
        }
        this
    }

    pub fn varies(&self, value: &str) -> bool {
        self.varying.contains(value)
    }

    fn part_at(&mut self, graph: &Graph, branch: usize) {
        let meeting = graph.post_dominator[branch];
        let apart = reach(&graph.successors, branch, meeting);
        apart.iter().for_each(|&block| _ = self.parted_at[block].insert(branch));
        for block in apart.into_iter().chain(meeting) {
            let follows_branch =
                |above| !graph.is_reducible || graph.between(above, block).contains(&branch);
            self.is_join[block] =
                self.is_join[block] || graph.dominator[block].is_some_and(follows_branch);
        }
    }
}
