//! Control flow.

use super::ir::{Block, Function};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A function's blocks, by index.
pub(super) struct Graph {
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    /// The reachable blocks in reverse postorder.
    pub order: Vec<usize>,
    /// The nearest block that comes before each on every path.
    pub dominator: Vec<Option<usize>>,
    /// The nearest block that comes after each on every path.
    pub post_dominator: Vec<Option<usize>>,
    /// The blocks of each loop, by its header.
    pub loops: BTreeMap<usize, BTreeSet<usize>>,
    /// Whether every cycle has one entry, and so is among the loops.
    pub is_reducible: bool,
}

impl Graph {
    pub fn new(function: &Function) -> Self {
        let blocks = &function.blocks;
        let index: HashMap<_, _> =
            blocks.iter().enumerate().map(|(index, it)| (&*it.label, index)).collect();
        let targets = |block: &Block| {
            let labels = block.instructions.last().into_iter().flat_map(|it| &it.labels);
            Vec::from_iter(
                labels
                    .filter_map(|label| index.get(label.as_str()).copied())
                    .collect::<BTreeSet<_>>(),
            )
        };
        let successors: Vec<_> = blocks.iter().map(targets).collect();
        let predecessors = reversed(&successors);
        let (order, dominator) = dominators(0, &successors);

        // Backwards, from an exit that follows every block without a successor.
        let exit = blocks.len();
        let mut backwards = predecessors.clone();
        backwards.push((0..exit).filter(|&block| successors[block].is_empty()).collect());
        let post_dominator = dominators(exit, &backwards)
            .1
            .into_iter()
            .map(|it| it.filter(|&it| it != exit))
            .collect();
        let (loops, is_reducible) = (BTreeMap::new(), true);
        let mut graph = Self {
            successors,
            predecessors,
            order,
            dominator,
            post_dominator,
            loops,
            is_reducible,
        };
        graph.find_loops();
        graph
    }

    fn find_loops(&mut self) {
        let mut seen = BTreeSet::new();
        for &block in &self.order {
            seen.insert(block);
            for &header in self.successors[block].iter().filter(|it| seen.contains(*it)) {
                let mut body = BTreeSet::from([header, block]);
                if header != block {
                    let has_one_entry = self.dominators(block).any(|above| above == header);
                    self.is_reducible &= has_one_entry;
                    body.extend(reach(&self.predecessors, block, Some(header)));
                }
                self.loops.entry(header).or_default().extend(body);
            }
        }
    }

    /// The headers of the loops around `block`, innermost first.
    pub fn loops_around(&self, block: usize) -> Vec<usize> {
        let mut headers: Vec<_> = self
            .loops
            .keys()
            .copied()
            .filter(|header| self.loops[header].contains(&block))
            .collect();
        headers.sort_by_key(|header| self.loops[header].len());
        headers
    }

    /// The blocks that dominate `block`, nearest first and without itself.
    pub fn dominators(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.dominator[block], |&above| self.dominator[above])
    }

    /// The blocks that may run from `from`, itself included, until all that left it have reached `to`.
    pub fn between(&self, from: usize, to: usize) -> BTreeSet<usize> {
        let mut blocks = reach(&self.predecessors, to, Some(from));
        blocks.insert(from);
        // Work-items may take the same way out of a loop in different rounds.
        let left = self.loops.values().filter(|body| body.contains(&from) && !body.contains(&to));
        blocks.extend(left.flatten());
        blocks
    }
}

/// What one or more `edges` lead to from `start`, up to and without `stop`.
pub(super) fn reach(edges: &[Vec<usize>], start: usize, stop: Option<usize>) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::new(), edges[start].clone());
    while let Some(block) = pending.pop() {
        if Some(block) != stop && seen.insert(block) {
            pending.extend(&edges[block]);
        }
    }
    seen
}

fn reversed(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut back = vec![Vec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&to| back[to].push(from));
    }
    back
}

/// Reverse postorder and immediate dominators, by the iteration of Cooper, Harvey and Kennedy.
fn dominators(root: usize, edges: &[Vec<usize>]) -> (Vec<usize>, Vec<Option<usize>>) {
    let (mut order, mut seen, mut path) = (Vec::new(), vec![false; edges.len()], vec![(root, 0)]);
    seen[root] = true;
    while let Some((block, visited)) = path.pop() {
        let Some(&next) = edges[block].get(visited) else {
            order.push(block);
            continue;
        };
        path.push((block, visited + 1));
        if !std::mem::replace(&mut seen[next], true) {
            path.push((next, 0));
        }
    }
    order.reverse();
    let mut rank = vec![0; edges.len()];
    order.iter().enumerate().for_each(|(position, &block)| rank[block] = position);

    let (back, mut above, mut changed) = (reversed(edges), vec![None; edges.len()], true);
    while std::mem::take(&mut changed) {
        for &block in &order[1..] {
            let meet = |mut a: usize, mut b: usize| {
                while a != b {
                    let later = if rank[a] > rank[b] { &mut a } else { &mut b };
                    *later = above[*later].unwrap_or(root);
                }
                a
            };
            let new = back[block]
                .iter()
                .copied()
                .filter(|&it| it == root || above[it].is_some())
                .reduce(meet);
            changed |= std::mem::replace(&mut above[block], new) != new;
        }
    }
    (order, above)
}
