//! Instructions with names and types for their operands.

use super::id::{FunctionId, Id, Label};
use super::instruction::{Instruction, Operand, Value};
use spirv::{ImageOperands, Op};

/// What an [`Instruction`] is, for the kinds that passes look into.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "named as in the specification")]
pub enum View<'a> {
    Variable {
        result: Value,
        initialiser: Option<Id>,
    },
    Load {
        result: Value,
        pointer: Id,
    },
    Store {
        pointer: Id,
        value: Id,
    },
    AccessChain {
        result: Value,
        base: Id,
        indices: &'a [Operand],
    },
    /// `OpCopyObject` or `OpCopyLogical`.
    Copy {
        result: Value,
        value: Id,
    },
    Call {
        result: Value,
        callee: FunctionId,
        arguments: &'a [Operand],
    },
    Construct {
        result: Value,
        parts: &'a [Operand],
    },
    Extract {
        result: Value,
        composite: Id,
        path: &'a [Operand],
    },
    Insert {
        result: Value,
        part: Id,
        composite: Id,
        path: &'a [Operand],
    },
    Shuffle {
        result: Value,
        vectors: [Id; 2],
        lanes: &'a [Operand],
    },
    Select {
        result: Value,
        condition: Id,
        choices: [Id; 2],
    },
    /// `sources` are pairs of a value and the block that it comes from.
    Phi {
        result: Value,
        sources: &'a [Operand],
    },
    Extended {
        result: Value,
        set: Id,
        number: u32,
        arguments: &'a [Operand],
    },
    Atomic {
        pointer: Id,
        scope: Id,
        rest: &'a [Operand],
    },
    /// A read, write, sample or gather. `fixed` is a write's texel, a depth or a component.
    Texel {
        image: Id,
        coordinate: Id,
        fixed: Option<Id>,
        mask: ImageOperands,
        extra: &'a [Operand],
    },
    Line {
        file: Id,
        line: u32,
    },
    Merge {
        merge: Label,
        continuing: Option<Label>,
    },
    Branch {
        target: Label,
    },
    BranchIf {
        condition: Id,
        targets: [Label; 2],
    },
    /// `targets` holds the labels, with each case's literal before its own.
    Switch {
        selector: Id,
        targets: &'a [Operand],
    },
    Return {
        value: Option<Id>,
    },
    /// One of the kinds above, without the operands that it needs.
    Malformed,
    Other,
}

impl Instruction {
    /// Its operands by name.
    pub fn view(&self) -> View<'_> {
        use Operand::{Id as I, Literal as L};
        let (result, operands) = (self.result, self.operands.as_slice());
        macro_rules! view {
            ($($shape:pat => $view:expr),+) => {
                match (result, operands) {
                    $($shape => $view,)+
                    _ => View::Malformed,
                }
            };
        }
        match self.op {
            Op::Line => view!((None, &[I(file), L(line), _]) => View::Line { file, line }),
            Op::Load => view!((Some(result), &[I(pointer), ..]) => View::Load { result, pointer }),
            Op::Store => {
                view!((None, &[I(pointer), I(value), ..]) => View::Store { pointer, value })
            }
            Op::Variable => view!(
                (Some(result), [L(_)]) => View::Variable { result, initialiser: None },
                (Some(result), &[L(_), I(id)]) => View::Variable { result, initialiser: Some(id) }
            ),
            Op::AccessChain | Op::InBoundsAccessChain => view!(
                (Some(result), &[I(base), ref indices @ ..]) =>
                    View::AccessChain { result, base, indices }
            ),
            Op::CopyObject | Op::CopyLogical => {
                view!((Some(result), &[I(value)]) => View::Copy { result, value })
            }
            Op::FunctionCall => view!(
                (Some(result), &[I(callee), ref arguments @ ..]) =>
                    View::Call { result, callee: FunctionId(callee), arguments }
            ),
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                view!((Some(result), parts) => View::Construct { result, parts })
            }
            Op::CompositeExtract => view!(
                (Some(result), &[I(composite), ref path @ ..]) =>
                    View::Extract { result, composite, path }
            ),
            Op::CompositeInsert => view!(
                (Some(result), &[I(part), I(composite), ref path @ ..]) =>
                    View::Insert { result, part, composite, path }
            ),
            Op::VectorShuffle => view!(
                (Some(result), &[I(first), I(second), ref lanes @ ..]) =>
                    View::Shuffle { result, vectors: [first, second], lanes }
            ),
            Op::Select => view!(
                (Some(result), &[I(condition), I(yes), I(no)]) =>
                    View::Select { result, condition, choices: [yes, no] }
            ),
            Op::Phi => view!((Some(result), sources) => View::Phi { result, sources }),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => view!(
                (Some(result), &[I(set), L(number), ref arguments @ ..]) =>
                    View::Extended { result, set, number, arguments }
            ),
            Op::SelectionMerge => view!(
                (None, &[I(merge), L(_)]) => View::Merge { merge: Label(merge), continuing: None }
            ),
            Op::LoopMerge => view!(
                (None, &[I(merge), I(next), L(_), ..]) =>
                    View::Merge { merge: Label(merge), continuing: Some(Label(next)) }
            ),
            Op::Branch => view!((None, &[I(target)]) => View::Branch { target: Label(target) }),
            Op::BranchConditional => view!(
                (None, &[I(condition), I(yes), I(no), ..]) =>
                    View::BranchIf { condition, targets: [Label(yes), Label(no)] }
            ),
            Op::Switch => view!(
                (None, &[I(selector), I(_), ..]) => View::Switch { selector, targets: &operands[1..] }
            ),
            Op::Return => view!((None, []) => View::Return { value: None }),
            Op::ReturnValue => view!((None, &[I(id)]) => View::Return { value: Some(id) }),
            _ if self.is_atomic() => view!(
                (_, &[I(pointer), I(scope), ref rest @ ..]) => View::Atomic { pointer, scope, rest }
            ),
            _ if self.touches_texels() => texel_view(operands),
            _ => View::Other,
        }
    }

    fn touches_texels(&self) -> bool {
        let op = self.op as u32;
        op >= Op::ImageSampleImplicitLod as u32 && op <= Op::ImageWrite as u32
            || op >= Op::ImageSparseSampleImplicitLod as u32
                && op <= Op::ImageSparseDrefGather as u32
            || op == Op::ImageSparseRead as u32
    }

    /// Whether it compares texels with a depth.
    pub fn compares_depth(&self) -> bool {
        matches!(
            self.op,
            Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleDrefExplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSampleProjDrefExplicitLod
                | Op::ImageDrefGather
                | Op::ImageSparseSampleDrefImplicitLod
                | Op::ImageSparseSampleDrefExplicitLod
                | Op::ImageSparseDrefGather
        )
    }

    /// Whether it takes differences between neighbouring threads.
    pub fn takes_derivatives(&self) -> bool {
        matches!(
            self.op,
            Op::ImageSampleImplicitLod
                | Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSparseSampleImplicitLod
                | Op::ImageSparseSampleDrefImplicitLod
                | Op::ImageQueryLod
        ) || (Op::DPdx as u32..=Op::FwidthCoarse as u32).contains(&(self.op as u32))
    }

    /// The blocks that a terminator may go to.
    pub fn successors(&self) -> Vec<Label> {
        match self.view() {
            View::Branch { target } => vec![target],
            View::BranchIf { targets, .. } => targets.to_vec(),
            View::Switch { targets, .. } => {
                targets.iter().filter_map(Operand::id).map(Label).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Makes a call, a load or an access chain start from something else.
    pub fn retarget(&mut self, first: Id) {
        if let [operand, ..] = self.operands.as_mut_slice() {
            *operand = Operand::Id(first);
        }
    }
}

fn texel_view(operands: &[Operand]) -> View<'_> {
    let &[Operand::Id(image), Operand::Id(coordinate), ref rest @ ..] = operands else {
        return View::Malformed;
    };
    let (fixed, rest) = match rest {
        &[Operand::Id(fixed), ref rest @ ..] => (Some(fixed), rest),
        _ => (None, rest),
    };
    let (mask, extra) = match rest {
        [] => (ImageOperands::NONE, rest),
        &[Operand::Literal(mask), ref extra @ ..] => (ImageOperands::from_bits_retain(mask), extra),
        _ => return View::Malformed,
    };
    View::Texel { image, coordinate, fixed, mask, extra }
}
