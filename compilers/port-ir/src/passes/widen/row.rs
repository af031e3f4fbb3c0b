//! The order of a wide function's blocks.

use crate::passes::flow::Graph;

pub(super) struct Row {
    pub order: Vec<usize>,
    /// By the index of a block.
    pub places: Vec<Place>,
}

#[derive(Clone, Default)]
pub(super) struct Place {
    position: usize,
    /// That of the last of the blocks after it that no lane reaches without it.
    last: usize,
    /// The label after those, to go on from if no lane waits for it.
    pub skip: String,
    /// The headers of the loops that end with it, innermost first.
    pub ends: Vec<usize>,
    /// The block from which on lanes gather for it, and those for which it is that.
    pub opener: Option<usize>,
    pub opens: Vec<usize>,
}

impl Row {
    pub fn new(graph: &Graph) -> Self {
        let (order, count) = (graph.layout(), graph.successors.len());
        let around = Vec::from_iter((0..count).map(|block| graph.loops_around(block)));
        let mut places = vec![Place::default(); count];
        for (position, &block) in order.iter().enumerate() {
            let next = order.get(position + 1).map_or(&[][..], |&it| around[it]);
            let ends = around[block].iter().copied().filter(|it| !next.contains(it)).collect();
            // Lanes may leave a loop for it in any round.
            let shares_its_loops =
                |&it: &usize| around[it].iter().all(|it| around[block].contains(it));
            let opener = graph.dominators(block).find(shares_its_loops);
            opener.into_iter().for_each(|above| places[above].opens.push(block));
            places[block] = Place { position, ends, opener, ..Place::default() };
        }
        for (position, &block) in order.iter().enumerate().rev() {
            let outer = around[block].iter().find(|&&header| header != block);
            let is_later = |it: usize| places[it].position >= position;
            let depends_on_it = |&&next: &&usize| {
                graph.dominator[next].is_some_and(is_later)
                    && outer.is_none_or(|header| around[next].contains(header))
            };
            let mut last = position;
            while let Some(&next) = order.get(last + 1).filter(depends_on_it) {
                last = places[next].last;
            }
            let skip = match places[order[last]].ends.iter().rfind(|&&it| is_later(it)) {
                Some(header) => format!(".past{header}"),
                None => format!(".after{}", order[last]),
            };
            (places[block].last, places[block].skip) = (last, skip);
        }
        Self { order, places }
    }

    /// Whether the row only comes to `block` once `above` has run.
    pub fn covers(&self, above: usize, block: usize) -> bool {
        let Place { position, last, .. } = self.places[above];
        (position..=last).contains(&self.places[block].position)
    }

    /// Whether all lanes of its opener come to `block`, so that some always wait for it.
    pub fn is_certain(&self, graph: &Graph, block: usize) -> bool {
        let Some(opener) = self.places[block].opener else { return true };
        let [start, end] = [opener, block].map(|it| self.places[it].position);
        let stays = |&next: &usize| (start + 1..=end).contains(&self.places[next].position);
        let mut successors = self.order[start..end].iter().map(|&it| &graph.successors[it]);
        self.covers(opener, block)
            && !graph.loops.contains_key(&block)
            && successors.all(|it| !it.is_empty() && it.iter().all(stays))
    }
}
