//! The largest value that an integer can have, where a short look at its sources shows that.

use super::bounds::{Bounds, add_bounds};
use super::robustness::Assumption;
use crate::ir::{Global, Id, IdMap, Instruction, Module, Operand, Type, View};
use crate::rewrite::GLSL;
use spirv::{BuiltIn, Decoration, GlslStd450Op, Op, StorageClass};

/// The instructions that one question may look at.
const PATIENCE: u32 = 64;
/// Larger numbers might be negative, or wrap around.
const LARGEST: u64 = i32::MAX as u64;
/// The powers of two that a launch's value may be assumed to stay within.
const CEILINGS: std::ops::RangeInclusive<u32> = 12..=29;

/// An operand, and the result of the instruction that uses it.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub operand: Id,
    pub user: Option<Id>,
}

pub(super) struct Ranges {
    definitions: IdMap<Instruction>,
    /// All that is stored in a local variable, passed for a parameter or joined by a phi. None if that
    /// is not known.
    sources: IdMap<Option<Vec<Id>>>,
    bounds: Bounds,
    group: [u32; 3],
}

/// One question about a value.
struct Search<'a> {
    ranges: &'a Ranges,
    module: &'a Module,
    patience: u32,
    /// The values whose ranges wait for the one at hand.
    open: Vec<Id>,
    /// What a launch's values may be taken to stay within.
    ceiling: Option<u32>,
    assumed: Vec<Assumption>,
}

impl Ranges {
    pub fn new(module: &Module) -> Self {
        let group = module.entry_points[0].group_size().unwrap_or([u32::MAX; 3]);
        let (definitions, sources, mut bounds) = Default::default();
        module.functions.iter().for_each(|function| add_bounds(function, &mut bounds));
        let mut ranges = Self { definitions, sources, bounds, group };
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
                View::Phi { result, sources } => {
                    let values = sources.iter().step_by(2).map(Operand::id).collect();
                    let is_value = module.pointer(result.ty).is_none();
                    ranges.sources.insert(result.id, if is_value { values } else { None });
                    inst.ids().for_each(|id| ranges.escape(id));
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
    pub fn is_below(&self, module: &Module, index: Use, length: u32) -> bool {
        self.search(module, None).at_use(index, 0).is_some_and(|most| most < length.into())
    }

    /// What a launch's values must be like for `index` to stay below `length`, if that is enough.
    pub fn conditions(&self, module: &Module, index: Use, length: u32) -> Option<Vec<Assumption>> {
        let attempt = |power: u32| {
            let mut search = self.search(module, Some(1 << power));
            search.at_use(index, 0).filter(|&most| most < length.into()).map(|_| search.assumed)
        };
        attempt(*CEILINGS.start()).and_then(|_| CEILINGS.rev().find_map(attempt))
    }

    fn search<'a>(&'a self, module: &'a Module, ceiling: Option<u32>) -> Search<'a> {
        let (open, assumed) = Default::default();
        Search { ranges: self, module, patience: PATIENCE, open, ceiling, assumed }
    }

    /// Whether `value` is `holder`, or what that holds, made smaller: `step / 2` or `step >> 1`.
    fn shrinks(&self, module: &Module, value: Id, holder: Id) -> Option<bool> {
        let inst = self.definitions.get(value)?;
        let [whole, by] = inst.ids().collect::<Vec<_>>()[..] else { return None };
        let loaded = self.definitions.get(whole).map(Instruction::view);
        Some(
            matches!(
                inst.op,
                Op::UDiv | Op::SDiv | Op::ShiftRightLogical | Op::ShiftRightArithmetic
            ) && (1..32).contains(&module.constant(by)?)
                && (whole == holder
                    || matches!(loaded, Some(View::Load { pointer, .. }) if pointer == holder)),
        )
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

impl Search<'_> {
    /// The largest value of a lane of an operand, where it is used.
    fn at_use(&mut self, Use { operand, user }: Use, lane: u32) -> Option<u64> {
        let Ranges { bounds, sources, definitions, .. } = self.ranges;
        let is_loaded = user.and_then(|it| definitions.get(it)).is_some_and(|it| it.op == Op::Load);
        // Any other memory may have changed since it was compared.
        let is_watched = is_loaded && matches!(sources.get(operand), Some(Some(_)));
        let own = self.most(operand, lane);
        let bound = user.and_then(|user| bounds.get(&(user, operand)));
        let bound = bound.filter(|it| !it.is_indirect || is_watched);
        // A signed bound says nothing of a negative number. For an open one this is an induction
        // over time: it has not been negative so far, and its own answer fails if it can turn so.
        let bound =
            bound.filter(|it| !it.is_signed || own.is_some() || self.open.contains(&operand));
        let shown =
            bound.and_then(|it| Some(self.most(it.limit, 0)?.saturating_sub(it.is_strict.into())));
        own.into_iter().chain(shown).min()
    }

    /// The largest value of a lane of `id`, or of what it points to.
    fn most(&mut self, id: Id, lane: u32) -> Option<u64> {
        self.patience = self.patience.checked_sub(1)?;
        let (ranges, module) = (self.ranges, self.module);
        let Some(sources) = ranges.sources.get(id) else { return self.of_instruction(id, lane) };
        let sources = sources.as_ref().filter(|_| !self.open.contains(&id))?;
        let mut growing =
            sources.iter().filter(|&&it| ranges.shrinks(module, it, id) != Some(true));
        self.open.push(id);
        let most = growing.try_fold(0, |most, &it| Some(self.most(it, lane)?.max(most)));
        self.open.pop();
        most
    }

    fn of_instruction(&mut self, id: Id, lane: u32) -> Option<u64> {
        let (ranges, module) = (self.ranges, self.module);
        let inst = match module.global(id) {
            Some(Global::Value(inst)) => inst,
            Some(_) => return ranges.of_built_in(module, id, lane),
            None => ranges.definitions.get(id)?,
        };
        let is_word = |ty| matches!(module.ty(module.lane(ty)), Type::Int { width: 32, .. });
        is_word(module.pointee(inst.result?.ty)).then_some(())?;
        if let Some(assumption) = self.ceiling.and_then(|most| launch_value(module, inst, most)) {
            self.assumed.push(assumption);
            return Some(assumption.most.into());
        }
        let mut of = |operand, lane| self.at_use(Use { operand, user: Some(id) }, lane);
        let operand = |index: usize| inst.operands.get(index)?.id();
        let is_vector = |id| ranges.holds_vector(module, id);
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
}

/// The assumption that an integer is at `most` so large, if `inst` points to one that a launch gives.
fn launch_value(module: &Module, inst: &Instruction, most: u32) -> Option<Assumption> {
    let View::AccessChain { base, indices, .. } = inst.view() else { return None };
    let variable = module.variable(base)?;
    let block = match variable.class {
        StorageClass::PushConstant => None,
        StorageClass::Uniform => Some(module.notes(base).binding()),
        _ => return None,
    };
    let (mut ty, mut offset) = (module.pointee(variable.pointer.ty), 0_u32);
    for index in indices {
        let member = module
            .members(ty)
            .into_iter()
            .find(|it| Some(it.index as u32) == index.id().and_then(|id| module.constant(id)))?;
        (ty, offset) = (member.ty, offset.checked_add(member.offset?)?);
    }
    matches!(module.ty(ty), Type::Int { width: 32, .. }).then_some(Assumption {
        block,
        offset,
        most,
    })
}
