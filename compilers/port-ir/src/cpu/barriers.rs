//! Makes a step return at each barrier, and go on from the one that `%.resume` names.
//!
//! A *region* is what runs from the start (number 0) or from a barrier up to the next barrier. A
//! value that outlives its region is computed again if it depends only on ids and arguments, kept
//! once if all work-items agree on it, and otherwise kept for each.

use super::ir::{Block, Divergence, Function, Graph, Instruction, Module, Type, reach};
use super::step::{IDS, Layout, Step};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// How the loops over a group must run its regions.
pub(super) struct Schedule {
    pub regions: usize,
    /// The bytes of `%.before` and `%.after`, which start with the next region's number; 0 at the end.
    pub shared_size: u64,
    /// Whether some work-items may have returned while others wait at a barrier. Then each keeps
    /// its own next region, and the shared number only says whether any is left.
    pub is_ragged: bool,
}

/// A value that is live at a barrier.
struct Carried {
    ty: Type,
    /// Where it is read from and written to at a barrier.
    places: [String; 2],
    block: usize,
}

pub(super) fn split(step: &mut Step, module: &Module) -> Result<Schedule, String> {
    let resumes = cut(&mut step.function);
    let mut shared = Layout { size: 4 };
    if resumes.is_empty() {
        step.move_variables(module, false);
        return Ok(Schedule { regions: 1, shared_size: shared.size, is_ragged: false });
    }
    step.move_variables(module, true);
    let graph = Graph::new(&step.function);
    let divergence = Divergence::new(&step.function, &graph, &IDS);
    let is_ragged = resumes.iter().any(|&resume| !divergence.parted_at[resume].is_empty());
    hoist_invariants(step, &graph, &resumes);

    let live = live_in(&step.function, &graph);
    let needed: BTreeSet<_> = resumes.iter().flat_map(|&resume| &live[resume]).collect();
    let definitions = step
        .function
        .blocks
        .iter()
        .enumerate()
        .flat_map(|(block, it)| it.instructions.iter().map(move |it| (block, it)));
    let definitions: Vec<_> = definitions
        .filter(|(_, it)| it.result.as_ref().is_some_and(|name| needed.contains(name)))
        .map(|(block, it)| (block, it.clone()))
        .collect();
    let mut carried = BTreeMap::new();
    for (block, definition) in definitions {
        let (Some(ty), Some(name)) =
            (definition.result_type(&module.types), definition.result.clone())
        else {
            return Err(format!("keeps the result of `{}` across a barrier", definition.opcode()));
        };
        let (size, align) = (module.types.size(&ty), module.types.align(&ty));
        let places = if is_ragged || divergence.varies(&name) {
            let place = format!("{name}.kept");
            step.keep(&place, size, align).into_iter().for_each(|it| step.prepend(it));
            [place.clone(), place]
        } else {
            let offset = shared.place(size, align);
            ["before", "after"].map(|side| {
                step.prepend(Instruction::parse(&format!(
                    "{name}.{side} = getelementptr i8, ptr %.{side}, i64 {offset}"
                )));
                format!("{name}.{side}")
            })
        };
        step.prepend(Instruction::parse(&format!("{name}.variable = alloca {ty}")));
        carried.insert(name, Carried { ty, places, block });
    }
    demote(&mut step.function, &carried);
    if is_ragged {
        step.keep("%.next", 4, 4).into_iter().for_each(|it| step.prepend(it));
    }
    connect(&mut step.function, &graph, &resumes, &live, &carried, is_ragged);
    Ok(Schedule { regions: resumes.len() + 1, shared_size: shared.size, is_ragged })
}

/// Ends a block at each barrier. Gives the blocks that follow one, each right after its first part.
fn cut(function: &mut Function) -> Vec<usize> {
    let (mut resumes, mut last_parts) = (Vec::new(), HashMap::new());
    for Block { label, instructions } in std::mem::take(&mut function.blocks) {
        let mut part = Block::new(&label);
        for instruction in instructions {
            if instruction.callee() == Some("__port_barrier") {
                let next = format!("%.barrier{}", resumes.len() + 1);
                part.push(format!("br label {next}"));
                function.blocks.push(std::mem::replace(&mut part, Block::new(&next)));
                resumes.push(function.blocks.len());
                last_parts.insert(label.clone(), next);
            } else {
                part.instructions.push(instruction);
            }
        }
        function.blocks.push(part);
    }
    let phis = function
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.instructions)
        .filter(|it| it.opcode() == "phi");
    phis.for_each(|phi| phi.rename_uses(|label| last_parts.get(label).cloned()));
    resumes
}

/// Moves to the first block what a barrier needs and can be computed there.
fn hoist_invariants(step: &mut Step, graph: &Graph, resumes: &[usize]) {
    let live = live_in(&step.function, graph);
    let mut changing = variable_values(&step.function);
    let mut invariant = Vec::new();
    for instruction in
        graph.order[1..].iter().flat_map(|&block| &step.function.blocks[block].instructions)
    {
        let is_cheap =
            instruction.is_pure() && !instruction.is_division() && !instruction.calls("__port_");
        if let Some(result) = &instruction.result
            && is_cheap
            && !instruction.uses().any(|name| changing.contains(name))
        {
            changing.remove(result);
            invariant.push(instruction.clone());
        }
    }
    let mut needed: HashSet<String> =
        resumes.iter().flat_map(|&resume| live[resume].iter().cloned()).collect();
    let mut hoisted = HashSet::new();
    for instruction in invariant.iter().rev() {
        if instruction.result.as_ref().is_some_and(|result| needed.contains(result)) {
            needed.extend(instruction.uses().map(str::to_owned));
            hoisted.insert(instruction.result.clone());
        }
    }
    step.function
        .blocks
        .iter_mut()
        .for_each(|block| block.instructions.retain(|it| !hoisted.contains(&it.result)));
    invariant.into_iter().filter(|it| hoisted.contains(&it.result)).for_each(|it| step.prepend(it));
}

/// The values that are defined after the first block.
fn variable_values(function: &Function) -> HashSet<String> {
    function.blocks[1..]
        .iter()
        .flat_map(|block| &block.instructions)
        .filter_map(|it| it.result.clone())
        .collect()
}

/// For each block, the values from before it that it or a later one uses; the first block's aside.
fn live_in(function: &Function, graph: &Graph) -> Vec<BTreeSet<String>> {
    let blocks = function.blocks.iter().enumerate();
    let labels: HashMap<_, _> =
        blocks.clone().map(|(index, block)| (&*block.label, index)).collect();
    let results = blocks.clone().skip(1).flat_map(|(index, block)| {
        block.instructions.iter().filter_map(move |it| Some((it.result.as_deref()?, index)))
    });
    let defined_in: HashMap<_, _> = results.collect();
    let mut pending = Vec::new();
    for (index, block) in blocks {
        for instruction in block.instructions.iter().filter(|it| !it.is_debug_note()) {
            match instruction.opcode() {
                "phi" => pending.extend(
                    instruction.incoming().into_iter().map(|(value, from)| (value, labels[from])),
                ),
                _ => pending.extend(instruction.uses().map(|value| (value, index))),
            }
        }
    }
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
    let mut count = 0;
    let mut load = |name: &str, into: &mut Vec<Instruction>| {
        let Carried { ty, .. } = carried.get(name)?;
        count += 1;
        into.push(Instruction::parse(&format!(
            "%.carried{count} = load {ty}, ptr {name}.variable"
        )));
        Some(format!("%.carried{count}"))
    };
    // A phi's operand is read at the end of the block that it comes from.
    let mut at_end: HashMap<String, Vec<Instruction>> = HashMap::new();
    let mut loaded = HashMap::new();
    for block in &mut function.blocks {
        let mut stores = Vec::new();
        for mut instruction in std::mem::take(&mut block.instructions) {
            if let ("phi", Some(ty)) = (instruction.opcode(), instruction.first_type()) {
                let edge = |(value, from): (&str, &str)| {
                    let new = loaded
                        .entry((value.to_owned(), from.to_owned()))
                        .or_insert_with(|| load(value, at_end.entry(from.to_owned()).or_default()));
                    format!("[ {}, {from} ]", new.as_deref().unwrap_or(value))
                };
                let edges: Vec<_> = instruction.incoming().into_iter().map(edge).collect();
                instruction.text = format!("{} {ty} {}", instruction.prefix(), edges.join(", "));
            } else {
                block.instructions.append(&mut stores);
                instruction.rename_uses(|name| load(name, &mut block.instructions));
            }
            if let Some((name, Carried { ty, .. })) =
                instruction.result.as_ref().and_then(|it| carried.get_key_value(it))
            {
                stores.push(Instruction::parse(&format!("store {ty} {name}, ptr {name}.variable")));
            }
            block.instructions.push(instruction);
        }
    }
    for block in &mut function.blocks {
        let end = block.instructions.len() - 1;
        block.instructions.splice(end..end, at_end.remove(&block.label).unwrap_or_default());
    }
}

/// Replaces each edge over a barrier with saving and returning, and adds the ways back in.
fn connect(
    function: &mut Function,
    graph: &Graph,
    resumes: &[usize],
    live: &[BTreeSet<String>],
    carried: &BTreeMap<String, Carried>,
    is_ragged: bool,
) {
    let next = if is_ragged { "%.next" } else { "%.after" };
    for block in function
        .blocks
        .iter_mut()
        .filter(|block| block.instructions.last().is_some_and(|it| it.opcode() == "ret"))
    {
        block.instructions.insert(
            block.instructions.len() - 1,
            Instruction::parse(&format!("store i32 0, ptr {next}")),
        );
    }
    let mut within_regions = graph.predecessors.clone();
    resumes.iter().for_each(|&resume| within_regions[resume].clear());

    let mut cases = String::new();
    for (region, &resume) in (1..).zip(resumes) {
        let fresh = reach(&within_regions, resume - 1, None);
        let (mut save, mut restore) = (Block::new(""), Block::new(""));
        for (name, Carried { ty, places: [from, to], block }) in
            live[resume].iter().map(|name| (name, &carried[name]))
        {
            if *block == resume - 1 || fresh.contains(block) {
                save.push(format!("{name}.saved{region} = load {ty}, ptr {name}.variable"));
                save.push(format!("store {ty} {name}.saved{region}, ptr {to}"));
            }
            restore.push(format!("{name}.restored{region} = load {ty}, ptr {from}"));
            restore.push(format!("store {ty} {name}.restored{region}, ptr {name}.variable"));
        }
        save.push(format!("store i32 {region}, ptr {next}"));
        if is_ragged {
            save.push("store i32 1, ptr %.after");
        }
        save.push("ret void");
        function.blocks[resume - 1].instructions.pop();
        function.blocks[resume - 1].instructions.extend(save.instructions);
        function.blocks[resume].instructions.splice(..0, restore.instructions);
        cases += &format!(" i32 {region}, label {}", function.blocks[resume].label);
    }

    let start = function.blocks[1].label.clone();
    let (mut check, mut dispatch, mut skip) =
        (Block::new("%.check"), Block::new("%.dispatch"), Block::new("%.skip"));
    check.push(if is_ragged {
        "%.awaited = load i32, ptr %.next"
    } else {
        "%.awaited = add i32 %.resume, 0"
    });
    check.push("%.is_due = icmp eq i32 %.awaited, %.resume");
    check.push("br i1 %.is_due, label %.dispatch, label %.skip");
    dispatch.push(format!("switch i32 %.resume, label %.skip [{cases} ]"));
    skip.push("ret void");
    function.blocks[0].instructions.pop();
    function.blocks[0].push(format!("switch i32 %.resume, label %.check [ i32 0, label {start} ]"));
    function.blocks.extend([check, dispatch, skip]);
}
