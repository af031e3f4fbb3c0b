//! The hidden counters of buffers that are passed to functions.
//!
//! glslang gives such a function a parameter for the counter, but gets the argument wrong: it
//! leaves it out, passes a global in place of the caller's own parameter, or crashes on an `out`
//! argument after it.

use super::names::is_declared;
use crate::hlsl::source::Source;
use crate::spirv::{COUNTER_PREFIX, Function, Id, Instruction, Module, Operand};
use port_model::Diagnostic;
use rspirv::spirv::Op;
use std::collections::{HashMap, HashSet};

const COUNTED: [&str; 3] =
    ["RWStructuredBuffer", "AppendStructuredBuffer", "ConsumeStructuredBuffer"];

/// Moves such buffers behind the last `out` parameter, in declarations and calls alike.
pub(super) fn move_buffers_back(source: Source) -> Result<Source, Diagnostic> {
    let lists: Vec<usize> =
        (1..source.tokens.len()).filter(|&open| source.text(open) == "(").collect();
    // The new order of each function's parameters; none if its overloads disagree.
    let mut orders: HashMap<&str, Option<Vec<usize>>> = HashMap::new();
    for &open in lists.iter().filter(|&&open| is_declared(&source, open - 1)) {
        let parameters = source.list(open);
        let has = |position: usize, words: &[&str]| {
            source.tokens[parameters[position].clone()].iter().any(|token| token.is_any(words))
        };
        let last_output = (0..parameters.len()).rfind(|&position| has(position, &["out", "inout"]));
        let mut order: Vec<usize> = (0..last_output.map_or(0, |last| last + 1)).collect();
        order.sort_by_key(|&position| has(position, &COUNTED));
        let order = Some(order).filter(|order| !order.is_sorted());
        orders
            .entry(source.before(open))
            .or_insert(order.clone())
            .take_if(|known| Some(&*known) != order.as_ref());
    }
    let mut tokens = source.tokens.clone();
    // Inner lists first, so that each still lies where the source has it.
    for &open in lists.iter().rev() {
        let Some(Some(order)) = orders.get(source.before(open)) else { continue };
        let items = source.list(open);
        let Some(last) = items.get(order.len() - 1) else { continue };
        let comma = &tokens[items[0].end];
        let moved = order
            .iter()
            .map(|&position| &tokens[items[position].clone()])
            .collect::<Vec<_>>()
            .join(comma);
        tokens[open + 1..last.end].clone_from_slice(&moved);
    }
    Source::new(source.files, tokens)
}

/// Gives each call the counters of its buffers.
pub(super) fn pass_counters(module: &mut Module) {
    let structs = module.globals().filter(|global| global.op == Op::TypeStruct).map(|ty| ty.id);
    let counters: HashSet<Id> =
        structs.filter(|&ty| module.member_name(ty, 0) == "@count").collect();
    for &counter in &counters {
        module.set_name(counter, "type.counter");
        module.set_offset(counter, 0, 0);
    }
    let types = |function: &Function| {
        (function.id(), function.parameters.iter().map(|parameter| parameter.ty).collect())
    };
    let signatures: HashMap<Id, Vec<Id>> = module.functions.iter().map(types).collect();
    module.edit_functions(|module, function| {
        for call in function.body.iter_mut().filter(|inst| inst.op == Op::FunctionCall) {
            let signature = &signatures[&call.word(0)];
            let is_short = call.operands.len() <= signature.len();
            for (index, &ty) in signature.iter().enumerate() {
                if !counters.contains(&module.pointee(ty)) || index >= call.operands.len() {
                    continue;
                }
                let buffer = call.word(index);
                let own = function.parameters.windows(2).find(|pair| pair[0].id == buffer);
                let counter = own.map_or_else(|| counter_of(module, buffer, ty), |pair| pair[1].id);
                match is_short {
                    true => call.operands.insert(index + 1, Operand::Id(counter)),
                    false => call.set_word(index + 1, counter),
                }
            }
        }
    });
}

/// The counter of a global buffer, which is added with the type `ty` if glslang left it out.
fn counter_of(module: &mut Module, buffer: Id, ty: Id) -> Id {
    let name = format!("{COUNTER_PREFIX}{}", module.name(buffer));
    if let Some(counter) = module.variables().find(|variable| module.name(variable.id) == name) {
        return counter.id;
    }
    let id = module.fresh_id();
    module.push_global(Instruction::new(
        Op::Variable,
        ty,
        id,
        [Operand::Literal(module.global(ty).word(0))],
    ));
    module.set_name(id, &name);
    id
}
