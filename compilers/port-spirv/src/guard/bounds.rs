//! What the branches on the way to an instruction have shown of its operands, as `i < n` does
//! inside a loop.

use crate::ir::{Block, Function, Id, IdMap, Instruction, Label, View};
use rustc_hash::FxHashMap;
use spirv::Op;

/// Only so many of the latest comparisons are remembered, which keeps the time linear.
const REMEMBERED: usize = 8;

/// `subject` is at most `limit`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bound {
    pub subject: Id,
    pub limit: Id,
    pub is_strict: bool,
    pub is_signed: bool,
    /// Whether it is about what `subject` points to. Only stores to that very pointer are watched.
    pub is_indirect: bool,
}

/// The bound on an operand, by the result of the instruction that uses it and by the operand.
pub(super) type Bounds = FxHashMap<(Id, Id), Bound>;

pub(super) fn add_bounds(function: &Function, bounds: &mut Bounds) {
    let Some(first) = function.blocks.first() else { return };
    let blocks: FxHashMap<Label, &Block> =
        function.blocks.iter().map(|it| (it.label, it)).collect();
    // What holds on every way into each block. It only shrinks.
    let mut known = FxHashMap::from_iter([(first.label, Vec::new())]);
    let mut pending = vec![first.label];
    while let Some(label) = pending.pop() {
        let Some(block) = blocks.get(&label) else { continue };
        let mut holding = known[&label].clone();
        block.code.iter().for_each(|inst| forget_stored(&mut holding, inst));
        for (next, shown) in exits(block).into_iter().chain(forced_exit(block)) {
            let mut arriving = [&holding[..], &shown].concat();
            arriving.drain(..arriving.len().saturating_sub(REMEMBERED));
            if let Some(before) = known.get(&next) {
                arriving = before.iter().filter(|it| arriving.contains(it)).copied().collect();
                if arriving.len() == before.len() {
                    continue;
                }
            }
            known.insert(next, arriving);
            pending.push(next);
        }
    }
    for block in &function.blocks {
        let mut holding = known.remove(&block.label).unwrap_or_default();
        for inst in &block.code {
            // A phi's operands are those of an earlier turn.
            if let Some(result) = inst.result.filter(|_| inst.op != Op::Phi) {
                let used = holding.iter().filter(|it| inst.ids().any(|id| id == it.subject));
                bounds.extend(used.map(|&it| ((result.id, it.subject), it)));
            }
            forget_stored(&mut holding, inst);
        }
    }
}

fn forget_stored(holding: &mut Vec<Bound>, inst: &Instruction) {
    if let View::Store { pointer, .. } = inst.view() {
        holding.retain(|it| it.subject != pointer);
    }
}

/// lavapipe ends a loop after so many turns, whatever its condition says.
fn forced_exit(block: &Block) -> Option<(Label, Vec<Bound>)> {
    block.code.iter().find_map(|inst| match inst.view() {
        View::Merge { merge, continuing: Some(_) } => Some((merge, Vec::new())),
        _ => None,
    })
}

/// The blocks that may follow, each with what the branch there shows.
fn exits(block: &Block) -> Vec<(Label, Vec<Bound>)> {
    let Some(end) = block.code.last() else { return Vec::new() };
    let View::BranchIf { condition, targets: [yes, no] } = end.view() else {
        return end.successors().into_iter().map(|next| (next, Vec::new())).collect();
    };
    let mut places = IdMap::default();
    for (at, inst) in block.code.iter().enumerate() {
        inst.result.map(|result| places.insert(result.id, at));
    }
    let shown = |is_true| shown_by(&block.code, &places, condition, is_true);
    vec![(yes, shown(true)), (no, shown(false))]
}

/// What follows if a condition that `code` ends with `is_true`. `places` are those of its results.
fn shown_by(
    code: &[Instruction],
    places: &IdMap<usize>,
    condition: Id,
    is_true: bool,
) -> Vec<Bound> {
    let (mut shown, mut pending) = (Vec::new(), vec![condition]);
    for _ in 0..REMEMBERED {
        let Some(&at) = pending.pop().and_then(|id| places.get(id)) else { continue };
        let [left, right] = code[at].ids().collect::<Vec<_>>()[..] else { continue };
        let (is_less, is_strict, is_signed) = match (code[at].op, is_true) {
            (Op::LogicalAnd, true) | (Op::LogicalOr, false) => {
                pending.extend([left, right]);
                continue;
            }
            (Op::ULessThan, _) => (true, true, false),
            (Op::SLessThan, _) => (true, true, true),
            (Op::ULessThanEqual, _) => (true, false, false),
            (Op::SLessThanEqual, _) => (true, false, true),
            (Op::UGreaterThan, _) => (false, true, false),
            (Op::SGreaterThan, _) => (false, true, true),
            (Op::UGreaterThanEqual, _) => (false, false, false),
            (Op::SGreaterThanEqual, _) => (false, false, true),
            _ => continue,
        };
        let (subject, limit) = if is_less == is_true { (left, right) } else { (right, left) };
        let bound = Bound {
            subject,
            limit,
            is_strict: is_strict == is_true,
            is_signed,
            is_indirect: false,
        };
        // Of a value that has just been loaded, more is to be had from its variable.
        match places.get(subject).map(|&at| (at, code[at].view())) {
            Some((at, View::Load { pointer, .. })) => {
                let mut of_variable = vec![Bound { subject: pointer, is_indirect: true, ..bound }];
                code[at..].iter().for_each(|inst| forget_stored(&mut of_variable, inst));
                shown.append(&mut of_variable);
            }
            _ => shown.push(bound),
        }
    }
    shown
}
