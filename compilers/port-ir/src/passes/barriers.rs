//! Makes a step return at each barrier, and go on from the one that its last parameter names.
//!
//! A *region* is what runs from the start (number 0) or from a barrier up to the next barrier. A
//! value that outlives its region is computed again if it depends only on ids and arguments, kept
//! once if all work-items agree on it, and otherwise kept for each.

use super::abi::{self, Layout};
use super::divergence::{Among, Divergence};
use super::flow::{Graph, reach};
use super::step::{RESUME, Step};
use super::turns::{self, Schedule, Stop};
use crate::ir::builtins::{Builtin, Routine};
use crate::ir::{Block, Emitter, Function, Instruction, Opcode, Operand, Type, Types};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// A value that is live at a barrier.
struct Carried {
    ty: Type,
    /// Its stack slot within a region.
    variable: Operand,
    /// Where it is read from and written to at a barrier.
    places: [Operand; 2],
    /// Whether each work-item keeps its own, though those of a wave have the same.
    is_agreed: bool,
    block: usize,
}

/// `has_waves` says that the same work-items always run side by side, and have builtins.
pub(crate) fn split(step: &mut Step, types: &Types, has_waves: bool) -> Schedule {
    let pauses = if has_waves { rounds_to_pause(&step.function) } else { HashSet::new() };
    let (resumes, stops) = cut(&mut step.function, &pauses);
    if resumes.is_empty() {
        return Schedule::new(1, false);
    }
    let graph = Graph::new(&step.function);
    let among = |among| Divergence::new(&step.function, &graph, &abi::IDS, among);
    let may_part = |it: &Divergence| resumes.iter().any(|&resume| !it.parted_at[resume].is_empty());
    let divergence = among(Among::Group);
    // Lanes that have parted may come to one barrier in different rounds of a loop.
    let in_waves = has_waves.then(|| among(Among::Wave)).filter(|it| !may_part(it));
    let schedule = Schedule::new(resumes.len() as u64 + 1, may_part(&divergence));
    let (is_ragged, mut shared) = (schedule.is_ragged, Layout { size: schedule.shared_size });
    hoist_invariants(&mut step.function, &graph, &resumes);

    let live = live_in(&step.function, &graph);
    let needed: BTreeSet<_> = resumes.iter().flat_map(|&resume| &live[resume]).collect();
    let mut definitions = Vec::new();
    for (block, Block { instructions, .. }) in step.function.blocks.iter().enumerate() {
        let results = instructions.iter().filter_map(|it| Some((it.result.as_ref()?, &it.ty)));
        let results = results.filter(|(name, _)| needed.contains(name));
        definitions.extend(results.map(|(name, ty)| (name.clone(), ty.clone(), block)));
    }
    let mut carried = BTreeMap::new();
    for (name, ty, block) in definitions {
        let (size, align) = (types.size(&ty), types.align(&ty));
        let is_own = is_ragged || divergence.varies(&name);
        let is_agreed =
            is_own && ty == Type::I32 && in_waves.as_ref().is_some_and(|it| !it.varies(&name));
        let places = if is_own {
            let place = step.keep(size, align);
            let place = step.prologue.emit(place);
            [place.clone(), place]
        } else {
            let offset = shared.place(size, align);
            [abi::BEFORE, abi::AFTER]
                .map(|side| step.prologue.emit(Instruction::offset(&abi::pointer(side), offset)))
        };
        let variable = step.prologue.emit(Instruction::alloca(&ty));
        carried.insert(name, Carried { ty, variable, places, is_agreed, block });
    }
    let own_next = is_ragged.then(|| step.keep(4, 4)).map(|place| step.prologue.emit(place));
    step.settle();
    demote(&mut step.function, &carried);
    let (function, own_next) = (&mut step.function, own_next.as_ref());
    leave_at_barriers(function, &graph, (&resumes, &stops), &live, &carried, own_next);
    add_ways_in(function, &resumes, own_next);
    Schedule { shared_size: shared.size, ..schedule }
}

/// The headers of the loops with a barrier that a round may miss. If each round of those starts with
/// a pause, no region starts inside a loop, which would have two ways in and could not be widened.
fn rounds_to_pause(function: &Function) -> HashSet<String> {
    let mut headers = HashSet::new();
    let graph = Graph::new(function);
    let has_barrier = |block: &Block| block.instructions.iter().any(Instruction::is_barrier);
    let mut waits = Vec::from_iter(function.blocks.iter().map(has_barrier));
    for header in graph.innermost_first() {
        let body = &graph.loops[&header];
        if !body.iter().any(|&block| waits[block]) {
            continue;
        }
        let mut edges = vec![Vec::new(); waits.len()];
        for &block in body.iter().filter(|&&block| !waits[block]) {
            edges[block].clone_from(&graph.successors[block]);
        }
        if reach(&edges, header, None).contains(&header) {
            headers.insert(function.blocks[header].label.clone());
            waits[header] = true;
        }
    }
    headers
}

/// Ends a block at each barrier, and after the phis of each of `pauses`. Gives the blocks that follow,
/// each right after its first part, and why each is apart.
fn cut(function: &mut Function, pauses: &HashSet<String>) -> (Vec<usize>, Vec<Stop>) {
    let (mut resumes, mut stops, mut last_parts) = (Vec::new(), Vec::new(), HashMap::new());
    for Block { label, instructions } in std::mem::take(&mut function.blocks) {
        let (mut part, mut must_pause) = (Block::new(&label, Vec::new()), pauses.contains(&label));
        for instruction in instructions {
            let pauses = instruction.opcode != Opcode::Phi && std::mem::take(&mut must_pause);
            let waits = instruction.is_barrier();
            if pauses || waits {
                let next = format!(".barrier{}", resumes.len() + 1);
                part.instructions.push(Instruction::jump(&next));
                function.blocks.push(std::mem::replace(&mut part, Block::new(&next, Vec::new())));
                resumes.push(function.blocks.len());
                stops.push(if waits { Stop::Barrier } else { Stop::Pause });
                last_parts.insert(label.clone(), next);
            }
            part.instructions.extend((!waits).then_some(instruction));
        }
        function.blocks.push(part);
    }
    let phis = function.instructions_mut().filter(|it| it.opcode == Opcode::Phi);
    for label in phis.flat_map(|phi| &mut phi.labels) {
        last_parts.get(label).into_iter().for_each(|last| label.clone_from(last));
    }
    (resumes, stops)
}

/// Moves to the first block what a barrier needs and can be computed there.
fn hoist_invariants(function: &mut Function, graph: &Graph, resumes: &[usize]) {
    let live = live_in(function, graph);
    let later = function.blocks[1..].iter().flat_map(|block| &block.instructions);
    let mut changing: HashSet<&str> = later.filter_map(|it| it.result.as_deref()).collect();
    let mut invariant = Vec::new();
    for instruction in
        graph.order[1..].iter().flat_map(|&block| &function.blocks[block].instructions)
    {
        let is_cheap =
            instruction.is_pure() && !instruction.is_division() && instruction.service().is_none();
        if let Some(result) = instruction.result.as_deref()
            && is_cheap
            && !instruction.uses().any(|name| changing.contains(name))
        {
            changing.remove(result);
            invariant.push(instruction);
        }
    }
    let mut needed: HashSet<&str> =
        resumes.iter().flat_map(|&at| &live[at]).map(|it| &**it).collect();
    let mut hoisted = Vec::new();
    for instruction in invariant.into_iter().rev() {
        if instruction.result.as_deref().is_some_and(|result| needed.contains(result)) {
            needed.extend(instruction.uses());
            hoisted.push(instruction.clone());
        }
    }
    let names: HashSet<_> = hoisted.iter().map(|it| &it.result).collect();
    function
        .blocks
        .iter_mut()
        .for_each(|block| block.instructions.retain(|it| !names.contains(&it.result)));
    hoisted.reverse();
    function.blocks[0].extend(hoisted);
}

/// For each block, the values from before it that it or a later one uses; the first block's aside.
fn live_in(function: &Function, graph: &Graph) -> Vec<BTreeSet<String>> {
    let blocks = function.blocks.iter().enumerate().skip(1);
    let results = blocks.flat_map(|(index, block)| {
        block.instructions.iter().filter_map(move |it| Some((it.result.as_deref()?, index)))
    });
    let defined_in: HashMap<_, _> = results.collect();
    let mut pending = function.uses_by_block();
    let mut live = vec![BTreeSet::new(); function.blocks.len()];
    while let Some((value, block)) = pending.pop() {
        if defined_in.get(value).is_some_and(|&home| home != block)
            && live[block].insert(value.to_owned())
        {
            pending.extend(graph.predecessors[block].iter().map(|&before| (value, before)));
        }
    }
    live
}

/// Makes each carried value a variable, so that a region may start without its definition.
fn demote(function: &mut Function, carried: &BTreeMap<String, Carried>) {
    let mut code = Emitter::new(".carried");
    let load = |name: &str, code: &mut Emitter| {
        carried.get(name).map(|it| code.emit(Instruction::load(&it.ty, &it.variable)).value)
    };
    // A phi's operand is read at the end of the block that it comes from.
    let (mut at_end, mut loaded) = (HashMap::<String, Vec<Instruction>>::new(), HashMap::new());
    for phi in function.instructions_mut().filter(|it| it.opcode == Opcode::Phi) {
        for (operand, from) in phi.operands.iter_mut().zip(&phi.labels) {
            let Some(name) = operand.local_name() else { continue };
            let new = loaded
                .entry((name.to_owned(), from.clone()))
                .or_insert_with(|| load(name, &mut code));
            at_end.entry(from.clone()).or_default().extend(code.take());
            new.iter().for_each(|new| operand.value = new.clone());
        }
    }
    let mut stores = Vec::new();
    function.rewrite(&mut code, |mut instruction, code| {
        if instruction.opcode != Opcode::Phi {
            code.code.append(&mut stores);
            instruction.replace_uses(|name| load(name, code));
        }
        if let Some((name, it)) =
            instruction.result.as_ref().and_then(|it| carried.get_key_value(it))
        {
            stores.push(Instruction::store(&Operand::local(&it.ty, name), &it.variable));
        }
        code.push(instruction);
    });
    for block in &mut function.blocks {
        block.extend(at_end.remove(&block.label).unwrap_or_default());
    }
}

/// Replaces each edge over a barrier with saving and returning on one side, and restoring on the
/// other. `own_next` is where a work-item of a ragged schedule keeps its next region.
fn leave_at_barriers(
    function: &mut Function,
    graph: &Graph,
    (resumes, stops): (&[usize], &[Stop]),
    live: &[BTreeSet<String>],
    carried: &BTreeMap<String, Carried>,
    own_next: Option<&Operand>,
) {
    for block in &mut function.blocks {
        if block.instructions.last().is_some_and(|it| it.opcode == Opcode::Return) {
            block.extend(vec![turns::end(own_next)]);
        }
    }
    let mut within_regions = graph.predecessors.clone();
    resumes.iter().for_each(|&resume| within_regions[resume].clear());

    let (mut save, mut restore) = (Emitter::new(".saved"), Emitter::new(".restored"));
    for ((region, &resume), &stop) in (1..).zip(resumes).zip(stops) {
        let fresh = reach(&within_regions, resume - 1, None);
        for Carried { ty, variable, places: [from, to], is_agreed, block } in
            live[resume].iter().map(|name| &carried[name])
        {
            if *block == resume - 1 || fresh.contains(block) {
                let value = save.emit(Instruction::load(ty, variable));
                save.push(Instruction::store(&value, to));
            }
            let mut value = restore.emit(Instruction::load(ty, from));
            if *is_agreed {
                value = restore.emit(Instruction::builtin(
                    ty,
                    Builtin::Call(Routine::First),
                    vec![value],
                ));
            }
            restore.push(Instruction::store(&value, variable));
        }
        turns::stop(own_next, region, stop, &mut save);
        save.push(Instruction::leave());
        function.blocks[resume - 1].instructions.pop();
        function.blocks[resume - 1].instructions.extend(save.take());
        function.blocks[resume].instructions.splice(..0, restore.take());
    }
}

fn add_ways_in(function: &mut Function, resumes: &[usize], own_next: Option<&Operand>) {
    let (resume, mut code) = (Operand::local(&Type::I32, RESUME), Emitter::new(".awaited"));
    let cases = (1..).zip(resumes).map(|(region, &at)| (region, function.blocks[at].label.clone()));
    let dispatch = Block::new(".dispatch", vec![Instruction::switch(&resume, ".skip", cases)]);
    let check = match own_next {
        Some(own) => Instruction::branch(&turns::is_due(own, &mut code), ".dispatch", ".skip"),
        None => Instruction::jump(".dispatch"),
    };
    code.push(check);

    let start = [(0, function.blocks[1].label.clone())];
    function.blocks[0].instructions.pop();
    function.blocks[0].instructions.push(Instruction::switch(&resume, ".check", start));
    function.blocks.extend([
        Block::new(".check", code.take()),
        dispatch,
        Block::new(".skip", vec![Instruction::leave()]),
    ]);
}
