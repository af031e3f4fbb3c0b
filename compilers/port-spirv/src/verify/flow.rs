//! Blocks: each ends once, branches to blocks, and uses only values that every path defines.

use crate::ir::{Function, Id, IdMap, Instruction, Label};
use spirv::Op;

/// The index of a block, that of an instruction in it, and what is wrong there.
type Fault = (usize, usize, &'static str);

const UNREACHED: usize = usize::MAX;

#[derive(Default)]
pub(super) struct Flow {
    /// The block and the position of each local value; for a label, its block.
    places: IdMap<(usize, usize)>,
}

impl Flow {
    pub fn check(&mut self, function: &Function) -> Result<(), Fault> {
        let blocks = &function.blocks;
        for (index, block) in blocks.iter().enumerate() {
            self.places.insert(block.label.0, (index, 0));
            for (at, inst) in block.code.iter().enumerate() {
                if let Some(result) = inst.result {
                    self.places.insert(result.id, (index, at));
                }
            }
        }
        let block_of = |label: Label| {
            self.places
                .get(label.0)
                .map(|place| place.0)
                .filter(|&at| blocks.get(at).is_some_and(|it| it.label == label))
        };
        let mut successors = Vec::with_capacity(blocks.len());
        for (index, block) in blocks.iter().enumerate() {
            let end = block.code.len();
            let last = block.code.last().filter(|it| it.is_terminator()).ok_or((
                index,
                end,
                "a block has no end",
            ))?;
            let targets: Option<Vec<usize>> = last.successors().into_iter().map(block_of).collect();
            successors.push(targets.filter(|it| !it.contains(&0)).ok_or((
                index,
                end,
                "a branch leads to no block",
            ))?);
        }
        let dominators = Dominators::of(&successors);
        for (index, block) in
            blocks.iter().enumerate().filter(|&(index, _)| dominators.reaches(index))
        {
            for (at, inst) in block.code.iter().enumerate() {
                if inst.op == Op::Variable && index > 0 {
                    return Err((index, at, "a variable is declared after the first block"));
                }
                let mut is_defined = true;
                each_value(inst, |id| {
                    if let Some(&(from, position)) = self.places.get(id) {
                        is_defined &= if from == index {
                            position < at
                        } else {
                            dominators.dominates(from, index)
                        };
                    }
                });
                if !is_defined {
                    return Err((index, at, "a value is used on a path that does not define it"));
                }
            }
        }
        Ok(())
    }
}

/// Visits the operands that must be defined before `inst`.
fn each_value(inst: &Instruction, mut visit: impl FnMut(Id)) {
    match inst.op {
        Op::Line | Op::Phi | Op::SelectionMerge | Op::LoopMerge | Op::Branch => {}
        Op::BranchConditional | Op::Switch => inst.ids().take(1).for_each(visit),
        // Debug information may come before what it describes.
        Op::ExtInstWithForwardRefsKHR => {}
        _ => inst.each_use(&mut visit),
    }
}

/// The tree of dominators, as the interval that each block's subtree takes in a walk of it.
pub(crate) struct Dominators(Vec<(usize, usize)>);

impl Dominators {
    /// By the iterative method of Cooper, Harvey and Kennedy.
    pub fn of(successors: &[Vec<usize>]) -> Self {
        let order = reverse_postorder(successors);
        let mut rank = vec![UNREACHED; successors.len()];
        order.iter().enumerate().for_each(|(position, &block)| rank[block] = position);
        let mut parent = vec![UNREACHED; order.len()];
        let mut changed = !order.is_empty();
        while std::mem::take(&mut changed) {
            for (from, &block) in order.iter().enumerate() {
                for to in successors[block].iter().map(|&target| rank[target]) {
                    let (mut a, mut b) =
                        (from, if parent[to] == UNREACHED { from } else { parent[to] });
                    while a != b {
                        if a > b { a = parent[a] } else { b = parent[b] }
                    }
                    changed |= std::mem::replace(&mut parent[to], a) != a;
                }
            }
        }
        let mut sizes = vec![1; order.len()];
        (1..order.len()).rev().for_each(|at| sizes[parent[at]] += sizes[at]);
        let (mut intervals, mut next) =
            (vec![(UNREACHED, 0); successors.len()], vec![0; order.len()]);
        for (at, &block) in order.iter().enumerate() {
            let start = if at == 0 { 0 } else { next[parent[at]] };
            if at > 0 {
                next[parent[at]] += sizes[at];
            }
            (intervals[block], next[at]) = ((start, start + sizes[at]), start + 1);
        }
        Self(intervals)
    }

    fn reaches(&self, block: usize) -> bool {
        self.0[block].0 != UNREACHED
    }

    pub fn dominates(&self, first: usize, second: usize) -> bool {
        self.0.get(first).is_some_and(|&(start, end)| (start..end).contains(&self.0[second].0))
    }
}

fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut seen, mut order) = (vec![false; successors.len()], Vec::new());
    let mut path: Vec<_> = successors.first().map(|first| (0, first.iter())).into_iter().collect();
    while let Some((block, rest)) = path.last_mut() {
        match rest.next() {
            Some(&next) if !std::mem::replace(&mut seen[next], true) => {
                path.push((next, successors[next].iter()))
            }
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
