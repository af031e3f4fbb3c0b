//! Control flow.

use crate::ir::{Block, Function, Opcode};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A function's blocks, by index.
pub(crate) struct Graph {
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    /// The reachable blocks in reverse postorder.
    pub order: Vec<usize>,
    /// The nearest block that comes before each on every path.
    pub dominator: Vec<Option<usize>>,
    /// The nearest block that comes after each on every path, and in the same round of any loop.
    pub post_dominator: Vec<Option<usize>>,
    /// The blocks of each loop, by its header.
    pub loops: BTreeMap<usize, BTreeSet<usize>>,
    around: Vec<Vec<usize>>,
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
        let mut graph = Self {
            successors,
            predecessors,
            order,
            dominator,
            post_dominator: Vec::new(),
            loops: BTreeMap::new(),
            around: vec![Vec::new(); blocks.len()],
            is_reducible: true,
        };

        // A block that is within a loop counts as if it might go round again.
        let mut onwards = graph.successors.clone();
        for (block, Block { instructions, .. }) in blocks.iter().enumerate() {
            let marks = instructions.iter().filter(|it| it.opcode == Opcode::Within);
            let headers = marks.flat_map(|it| &it.labels).filter_map(|it| index.get(&**it));
            for &header in headers {
                let goes_round =
                    graph.predecessors[header].iter().any(|&it| graph.dominates(header, it));
                onwards[block]
                    .extend((goes_round && graph.dominates(header, block)).then_some(header));
            }
        }
        let mut backwards = reversed(&onwards);
        graph.find_loops(&onwards, &backwards);

        // One that goes round again meets those that it has left behind only after the loop.
        for (&header, body) in &graph.loops {
            let latches = graph.predecessors[header].iter().filter(|it| body.contains(it));
            for &next in body.iter().flat_map(|&it| &graph.successors[it]) {
                backwards[next].extend(latches.clone().filter(|_| !body.contains(&next)));
            }
        }

        // Backwards, from an exit that follows every block without a successor.
        let exit = blocks.len();
        backwards.push((0..exit).filter(|&block| onwards[block].is_empty()).collect());
        graph.post_dominator = dominators(exit, &backwards)
            .1
            .into_iter()
            .map(|it| it.filter(|&it| it != exit))
            .collect();
        graph
    }

    fn find_loops(&mut self, onwards: &[Vec<usize>], backwards: &[Vec<usize>]) {
        let mut is_seen = vec![false; onwards.len()];
        for &block in &self.order {
            is_seen[block] = true;
            for &header in onwards[block].iter().filter(|&&it| is_seen[it]) {
                self.is_reducible &= self.dominates(header, block);
                let body = self.loops.entry(header).or_default();
                body.insert(header);
                let mut pending = vec![block];
                while let Some(member) = pending.pop() {
                    if body.insert(member) {
                        pending.extend(&backwards[member]);
                    }
                }
            }
        }
        for header in self.innermost_first() {
            self.loops[&header].iter().for_each(|&block| self.around[block].push(header));
        }
    }

    /// The headers of all loops, each before those of the loops around it.
    pub fn innermost_first(&self) -> Vec<usize> {
        let mut headers = Vec::from_iter(self.loops.keys().copied());
        headers.sort_by_key(|header| self.loops[header].len());
        headers
    }

    /// The headers of the loops around `block`, innermost first.
    pub fn loops_around(&self, block: usize) -> &[usize] {
        &self.around[block]
    }

    /// The blocks that dominate `block`, nearest first and without itself.
    pub fn dominators(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.dominator[block], |&above| self.dominator[above])
    }

    /// Whether `above` is `block`, or comes before it on every path.
    pub fn dominates(&self, above: usize, block: usize) -> bool {
        above == block || self.dominators(block).any(|it| it == above)
    }

    /// An order in which only a loop's own edges go backwards, and each loop is in one piece.
    pub fn layout(&self) -> Vec<usize> {
        let mut rank = vec![0; self.successors.len()];
        self.order.iter().enumerate().for_each(|(position, &block)| rank[block] = position);
        let mut order = self.order.clone();
        order.sort_by_cached_key(|&block| {
            let around = self.loops_around(block);
            Vec::from_iter(around.iter().rev().chain([&block]).map(|&it| rank[it]))
        });
        order
    }

    /// The blocks that may run from `from`, itself included, until all that left it have reached `to`.
    pub fn between(&self, from: usize, to: usize) -> BTreeSet<usize> {
        let mut blocks = reach(&self.predecessors, to, Some(from));
        blocks.insert(from);
        // Work-items may take the same way out of a loop in different rounds.
        let left = self.around[from].iter().filter(|header| !self.around[to].contains(header));
        blocks.extend(left.flat_map(|header| &self.loops[header]));
        blocks
    }
}

/// What one or more `edges` lead to from `start`, up to and without `stop`.
pub(crate) fn reach(edges: &[Vec<usize>], start: usize, stop: Option<usize>) -> BTreeSet<usize> {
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
