//! The largest value that an integer can have, where a short look at its sources shows that.

use crate::ir::{Global, Id, IdMap, Instruction, Module, Type, View};
use crate::rewrite::GLSL;
use rspirv::spirv::{BuiltIn, Decoration, GlslStd450Op, Op};

/// The instructions that one question may look at. Any cycle uses them up.
const PATIENCE: u32 = 64;
/// Larger numbers might be negative, or wrap around.
const LARGEST: u64 = i32::MAX as u64;

pub(super) struct Ranges {
    definitions: IdMap<Instruction>,
    /// All that is stored in a local variable, or passed for a parameter. None if that is not known.
    sources: IdMap<Option<Vec<Id>>>,
    group: [u32; 3],
}

impl Ranges {
    pub fn new(module: &Module) -> Self {
        let group = module.entry_points[0].group_size().unwrap_or([u32::MAX; 3]);
        let mut ranges = Self { definitions: IdMap::default(), sources: IdMap::default(), group };
        let indices = module.function_indices();
        for parameter in module.functions.iter().flat_map(|it| &it.parameters) {
            let is_value = module.pointer(parameter.ty).is_none();
            ranges.sources.insert(parameter.id, is_value.then(Vec::new));
        }
        for inst in module.functions.iter().flat_map(|it| it.code()) {
            match inst.view() {
                // Without a first value it starts as zero.
                View::Variable { result, initialiser } => {
                    ranges.sources.insert(result.id, Some(Vec::from_iter(initialiser)));
                }
                View::Store { pointer, value } if ranges.sources.contains(pointer) => {
                    ranges.add(pointer, value);
                }
                View::Load { .. } | View::AccessChain { .. } => {}
                view => {
                    if let View::Call { callee, arguments, .. } = view
                        && let Some(&callee) = indices.get(callee.0)
                    {
                        let passed = arguments.iter().filter_map(|it| it.id());
                        for (parameter, id) in
                            module.functions[callee].parameters.iter().zip(passed)
                        {
                            ranges.add(parameter.id, id);
                        }
                    }
                    inst.ids().for_each(|id| ranges.escape(id));
                }
            }
            inst.result.map(|result| ranges.definitions.insert(result.id, inst.clone()));
        }
        ranges
    }

    fn add(&mut self, target: Id, value: Id) {
        if let Some(Some(sources)) = self.sources.get_mut(target) {
            sources.push(value);
        }
    }

    /// Forgets what the variable holds that `id` points into, if it does.
    fn escape(&mut self, mut id: Id) {
        while let Some(inst) = self.definitions.get(id) {
            match inst.view() {
                View::AccessChain { base, .. } => id = base,
                View::Variable { .. } => {
                    self.sources.insert(id, None);
                    return;
                }
                _ => return,
            }
        }
    }

    /// Whether `index` is always below `length`.
    pub fn is_below(&self, module: &Module, index: Id, length: u32) -> bool {
        self.most(module, index, 0, &mut { PATIENCE }).is_some_and(|most| most < length.into())
    }

    /// The largest value of a lane of `id`, or of what it points to.
    fn most(&self, module: &Module, id: Id, lane: u32, patience: &mut u32) -> Option<u64> {
        *patience = patience.checked_sub(1)?;
        let mut of = |id, lane| self.most(module, id, lane, patience);
        if let Some(sources) = self.sources.get(id) {
            return sources.as_ref()?.iter().try_fold(0, |most, &it| Some(of(it, lane)?.max(most)));
        }
        let inst = match module.global(id) {
            Some(Global::Value(inst)) => inst,
            Some(_) => return self.of_built_in(module, id, lane),
            None => self.definitions.get(id)?,
        };
        let is_word = |ty| matches!(module.ty(module.lane(ty)), Type::Int { width: 32, .. });
        is_word(module.pointee(inst.result?.ty)).then_some(())?;
        let operand = |index: usize| inst.operands.get(index)?.id();
        let is_vector = |id| self.holds_vector(module, id);
        let most = match (inst.op, inst.view()) {
            (Op::Constant, _) => module.constant(id)?.into(),
            (Op::ConstantNull, _) => 0,
            (Op::ConstantComposite, _) => of(operand(lane as usize)?, 0)?,
            (Op::Load | Op::CopyObject | Op::Bitcast, _) => of(operand(0)?, lane)?,
            (_, View::AccessChain { base, indices: [index], .. }) if is_vector(base) => {
                of(base, module.constant(index.id()?)?)?
            }
            (_, View::Extract { composite, path: [index], .. }) if is_vector(composite) => {
                of(composite, index.literal()?)?
            }
            (_, View::Select { choices: [a, b], .. }) => of(a, lane)?.max(of(b, lane)?),
            (Op::IAdd, _) => of(operand(0)?, lane)? + of(operand(1)?, lane)?,
            (Op::IMul, _) => of(operand(0)?, lane)? * of(operand(1)?, lane)?,
            (Op::BitwiseAnd, _) => of(operand(1)?, lane).or_else(|| of(operand(0)?, lane))?,
            (Op::UMod, _) => module.constant(operand(1)?)?.checked_sub(1)?.into(),
            (Op::UDiv, _) => {
                of(operand(0)?, lane)?.checked_div(module.constant(operand(1)?)?.into())?
            }
            (Op::ShiftRightLogical, _) => {
                let by = module.constant(operand(1)?).filter(|&by| by < 32)?;
                of(operand(0)?, lane).unwrap_or(u32::MAX.into()) >> by
            }
            (_, View::Extended { set, number, .. })
                if number == GlslStd450Op::UMin as u32 && module.text(set) == Some(GLSL) =>
            {
                of(operand(3)?, lane).or_else(|| of(operand(2)?, lane))?
            }
            _ => return None,
        };
        (most <= LARGEST).then_some(most)
    }

    /// Whether `id` is a vector or points to one. Parameters may have any type here: their
    /// sources are looked at in turn.
    fn holds_vector(&self, module: &Module, id: Id) -> bool {
        let global = || module.global(id)?.value();
        match self.definitions.get(id).and_then(|it| it.result).or_else(global) {
            Some(value) => matches!(module.ty(module.pointee(value.ty)), Type::Vector { .. }),
            None => true,
        }
    }

    fn of_built_in(&self, module: &Module, variable: Id, lane: u32) -> Option<u64> {
        let count = match BuiltIn::from_u32(module.notes(variable).number(Decoration::BuiltIn)?)? {
            BuiltIn::LocalInvocationId => *self.group.get(lane as usize)?,
            BuiltIn::LocalInvocationIndex => self.group.into_iter().fold(1, u32::saturating_mul),
            _ => return None,
        };
        u64::from(count).checked_sub(1).filter(|&most| most <= LARGEST)
    }
}
