//! `printf`, as records in a buffer that the host reads.
//!
//! The buffer's first word counts the words that were claimed after it. A record is the number of
//! its format, and then each lane of each argument in one word, or in two if it has 64 bits.

use crate::ir::{Entry, Instruction, Mode, Module, Type, Value, View};
use crate::rewrite::{Code, add_buffer, add_function, bind, rewrite, tidy};
use port_model::{Binding, Diagnostic};
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

/// The name of the instructions that print.
pub const PRINTING: &str = "NonSemantic.DebugPrintf";
/// A record that would start after so many words is dropped.
pub const LOG_CAPACITY: u32 = 1 << 20;
/// The words of the buffer, which has room for a last record.
pub const LOG_WORDS: u32 = 1 + LOG_CAPACITY + LONGEST_RECORD;
const LONGEST_RECORD: u32 = 1023;

/// What a call of `printf` says, and what it passes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Format {
    /// The format.
    pub text: String,
    /// For each argument, its lanes and the words of each.
    pub arguments: Vec<(u32, u32)>,
}

/// Has each `printf` write to a buffer at `binding`, under the number that `register` gives it.
pub fn with_log(
    module: &mut Module,
    binding: Binding,
    mut register: impl FnMut(Format) -> u32,
) -> Result<(), Diagnostic> {
    module.index_globals();
    let log = add_words(module, binding);
    rewrite(module, |code, inst| {
        let Some((text, values)) = printed(code, &inst) else {
            code.push(inst);
            return Ok(());
        };
        let (mut words, mut arguments) = (Vec::new(), Vec::new());
        for value in values {
            arguments.push((code.lanes(value.ty), code.width(value.ty).div_ceil(32).max(1)));
            for lane in code.split(value) {
                words.extend(words_of(code, lane));
            }
        }
        if words.len() >= LONGEST_RECORD as usize {
            return Err(format!("one `printf` takes fewer than {LONGEST_RECORD} words"));
        }
        words.insert(0, code.uint(register(Format { text, arguments })));
        append(code, log, &words);
        Ok(())
    })?;
    tidy(module);
    let is_non_semantic = |id| module.text(id).is_some_and(|it| it.starts_with("NonSemantic."));
    if !module.globals().any(|(id, _)| is_non_semantic(id)) {
        module.extensions.remove("SPV_KHR_non_semantic_info");
    }
    Ok(())
}

/// The shader `limit_groups`, for an indirect grid. It copies three counts from binding 0 to
/// binding 1. If one is past its limit it writes zeros instead, and logs the count and the limit at
/// binding 2, under the number that the constant buffer at binding 3 holds.
pub fn group_limiter(limits: [u32; 3]) -> Module {
    let mut module = Module::default();
    module.require(Capability::Shader);
    let [asked, allowed, log] =
        [0, 1, 2].map(|binding| add_words(&mut module, Binding { set: 0, binding }));
    module.notes_mut(asked.id).decorate(Decoration::NonWritable, &[]);
    let word = module.uint_type();
    let number = add_buffer(&mut module, StorageClass::Uniform, (word, 16), Some(1));
    bind(&mut module, number.id, Binding { set: 0, binding: 3 });
    let function = add_function(&mut module, &[], |code| {
        let zero = code.uint(0);
        let read = |code: &mut Code<'_>, buffer, index| {
            let index = code.uint(index);
            let pointer = code.word(buffer, index);
            code.load(pointer)
        };
        let (counts, mut fits) = ([0, 1, 2].map(|axis| read(code, asked, axis)), None);
        for (count, limit) in counts.into_iter().zip(limits.map(|it| code.module.uint(it))) {
            let is_over = code.compare(Op::UGreaterThan, count, limit);
            code.when(is_over, None, |code| {
                let record = [read(code, number, 0), count, limit];
                append(code, log, &record);
                None
            });
            let is_within = code.op(Op::LogicalNot, is_over.ty, &[is_over]);
            fits = code.both(fits, Some(is_within));
        }
        for (axis, count) in (0..).zip(counts) {
            let (axis, count) =
                (code.uint(axis), fits.map_or(count, |it| code.select(it, count, zero)));
            let pointer = code.word(allowed, axis);
            code.store(pointer, count);
        }
    });
    module.entry_points.push(Entry {
        model: ExecutionModel::GLCompute,
        function,
        name: "limit_groups".into(),
        interface: Vec::new(),
        modes: vec![Mode::new(ExecutionMode::LocalSize, &[1, 1, 1])],
    });
    module
}

fn add_words(module: &mut Module, binding: Binding) -> Value {
    let word = module.uint_type();
    let variable = add_buffer(module, StorageClass::StorageBuffer, (word, 4), None);
    bind(module, variable.id, binding);
    variable
}

fn printed(code: &mut Code<'_>, inst: &Instruction) -> Option<(String, Vec<Value>)> {
    let View::Extended { set, arguments: [format, values @ ..], .. } = inst.view() else {
        return None;
    };
    (code.module.text(set) == Some(PRINTING)).then_some(())?;
    let text = code.module.text(format.id()?)?.to_owned();
    Some((text, values.iter().filter_map(|it| Some(code.value(it.id()?))).collect()))
}

fn words_of(code: &mut Code<'_>, mut lane: Value) -> Vec<Value> {
    let word = code.module.uint_type();
    match *code.module.ty(lane.ty) {
        Type::Int { width: 64, .. } | Type::Float { width: 64 } => {
            let pair = code.vector(word, 2);
            let pair = code.cast(lane, pair);
            return code.split(pair);
        }
        Type::Float { width: 16 } => {
            let wider = code.module.intern(Type::Float { width: 32 });
            lane = code.op(Op::FConvert, wider, &[lane]);
        }
        Type::Bool => {
            let [yes, no] = [1, 0].map(|it| code.uint(it));
            lane = code.select(lane, yes, no);
        }
        Type::Int { .. } | Type::Float { .. } => {}
        _ => lane = code.uint(0),
    }
    vec![code.unsigned(lane, 32)]
}

fn append(code: &mut Code<'_>, log: Value, record: &[Value]) {
    let [first, length] = [0, record.len() as u32].map(|it| code.uint(it));
    let claimed = code.word(log, first);
    // Once it is over, the count stands still, and so cannot wrap around.
    let so_far = code.atomic(Op::AtomicLoad, claimed, &[]);
    let may_fit = code.compare_with(Op::ULessThanEqual, so_far, LOG_WORDS.into());
    code.when(may_fit, None, |code| {
        let start = code.atomic(Op::AtomicIAdd, claimed, &[length]);
        let fits = code.compare_with(Op::ULessThan, start, LOG_CAPACITY.into());
        code.when(fits, None, |code| {
            for (offset, &word) in (1..).zip(record) {
                let index = code.with(Op::IAdd, start, offset);
                let pointer = code.word(log, index);
                code.store(pointer, word);
            }
            None
        })
    });
}
