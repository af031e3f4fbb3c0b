//! Which functions are inlined into their kernels.
//!
//! Most are, since only then can they be widened. One stays a function if it says `noinline`, or if
//! its copies would swamp the kernel. It then gets the work-item's ids through a further parameter.

use super::variables::Variables;
use crate::ir::{
    Emitter, Function, Instruction, Linkage, Module, Opcode, Operand, Parameter, Service, Type,
};
use std::collections::{BTreeSet, HashMap, HashSet};

/// A function of so many unoptimised instructions, with all that is inlined in it, is not copied.
const LONGEST: u64 = 20_000;
/// One with more private bytes is inlined all the same: only a kernel's variables leave the stack.
const LARGEST_FRAME: u64 = 4 << 10;
const CONTEXT: &str = ".context";

/// What is known of a function, with all that is inlined in it.
#[derive(Clone, Copy, Default)]
struct Summary {
    length: u64,
    frame: u64,
    /// It has something that only `step` can give.
    needs_kernel: bool,
    /// It, or any function that it calls, asks about the work-item.
    asks: bool,
    stays: bool,
}

/// `kernels` are the symbols that the runtime calls.
pub(super) fn choose(module: &mut Module, kernels: &HashSet<String>, variables: &Variables) {
    let summaries = summarize(module, kernels, variables);
    let references = module.references();
    let staying = summaries.iter().filter(|(_, it)| it.stays);
    let below = staying.flat_map(|(name, _)| Module::reach(&references, name));
    let asking = below.filter(|name| summaries.get(*name).is_some_and(|it| it.asks));
    let asking: HashSet<String> = asking.map(str::to_owned).collect();
    let declared = module.functions.iter().map(|it| it.name.clone());
    let words =
        Vec::from_iter(declared.filter(|it| matches!(Service::named(it), Some(Service::Word(_)))));

    for function in module.functions.iter_mut().filter(|it| it.is_defined()) {
        let stays = summaries.get(&function.name).is_some_and(|it| it.stays);
        let inlining = if stays { "noinline" } else { "alwaysinline" };
        // A table in place of a `switch` could hold the address of a variable that is yet to move.
        function
            .set_attributes(&format!(r#"nounwind convergent {inlining} "no-jump-tables"="true""#));
        if kernels.contains(&function.name) {
            function.linkage = Linkage::Public;
        }
        if !asking.is_empty() {
            pass_context(function, &asking, &words);
        }
    }
}

fn summarize(
    module: &Module,
    kernels: &HashSet<String>,
    variables: &Variables,
) -> HashMap<String, Summary> {
    let mut calls = HashMap::<&str, u64>::new();
    for callee in
        module.functions.iter().flat_map(Function::instructions).filter_map(Instruction::callee)
    {
        *calls.entry(callee).or_default() += 1;
    }
    let mut summaries = HashMap::<String, Summary>::new();
    for function in module.callees_first().into_iter().filter(|it| it.is_defined()) {
        let needs_kernel = kernels.contains(&function.name)
            || function.symbols().into_iter().any(|symbol| variables.has(symbol));
        let mut own = Summary { needs_kernel, ..Summary::default() };
        let mut inlined = BTreeSet::new();
        for instruction in function.instructions() {
            own.length = own.length.saturating_add(1);
            match (&instruction.opcode, instruction.service()) {
                (Opcode::Alloca(ty), _) => {
                    own.frame = own.frame.saturating_add(module.types.size(ty))
                }
                (_, Some(Service::Barrier | Service::Printf)) => own.needs_kernel = true,
                (_, Some(Service::Word(_))) => own.asks = true,
                _ => {}
            }
            let Some((name, callee)) =
                instruction.callee().and_then(|it| summaries.get_key_value(it))
            else {
                continue;
            };
            own.asks |= callee.asks;
            own.needs_kernel |= callee.needs_kernel;
            if !callee.stays {
                own.length = own.length.saturating_add(callee.length);
                inlined.insert((callee.frame, name));
            }
        }
        // One callee's variables are dead while another runs.
        own.frame = own.frame.saturating_add(inlined.last().map_or(0, |(frame, _)| *frame));
        let is_copied = calls.get(&*function.name).is_some_and(|&count| count > 1);
        own.stays = (function.has_attribute("noinline") || (is_copied && own.length > LONGEST))
            && !own.needs_kernel
            && own.frame <= LARGEST_FRAME;
        summaries.insert(function.name.clone(), own);
    }
    summaries
}

/// Those functions that are `asking` take an array of `words`, which their other callers fill.
fn pass_context(function: &mut Function, asking: &HashSet<String>, words: &[String]) {
    let calls_one = |it: &Instruction| it.callee().is_some_and(|callee| asking.contains(callee));
    let (context, takes_it) =
        (Operand::local(&Type::POINTER, CONTEXT), asking.contains(&function.name));
    let place =
        |index: usize| Instruction::element(&Type::I64, &context, &Operand::i64(index as u64));
    if !takes_it && !function.instructions().any(calls_one) {
        return;
    }
    let mut code = Emitter::new(".context");
    function.rewrite(&mut code, |mut instruction, code| {
        let word = words.iter().position(|word| instruction.callee() == Some(word));
        if let Some(index) = word.filter(|_| takes_it) {
            let address = code.emit(place(index));
            instruction = Instruction::load(&Type::I64, &address).replacing(&instruction);
        } else if calls_one(&instruction) {
            instruction.operands.push(context.clone());
        }
        code.push(instruction);
    });
    if takes_it {
        return function.parameters.push(Parameter::new(&Type::POINTER, CONTEXT));
    }
    code.define(
        CONTEXT,
        Instruction::alloca(&Type::Array(words.len() as u64, Box::new(Type::I64))),
    );
    for (index, word) in words.iter().enumerate() {
        let (value, address) =
            (code.emit(Instruction::call(&Type::I64, word, &[])), code.emit(place(index)));
        code.push(Instruction::store(&value, &address));
    }
    function.blocks[0].instructions.splice(..0, code.take());
}
