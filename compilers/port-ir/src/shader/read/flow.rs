//! Calls, which are all inlined, and branches, which become scopes.
//!
//! Private variables are followed through `slots`. Where paths meet and a slot differs, a join
//! takes its place.

use super::reader::{Exit, Item, Reader, Result, malformed};
use crate::ir::builtins::{Kind, Pure};
use crate::shader::code::{FALSE, Shape, Statement, TRUE, Value};
use port_spirv::ir::{Block, Function, FunctionId, Id, IdMap, Label, Operand, View};
use port_spirv::spec::Op;
use std::ops::Range;

/// With more instructions or steps than this, once calls are inlined, `rustc` takes minutes.
const LONGEST: usize = 200_000;
/// Calls and branches within each other.
const DEEPEST: usize = 200;

/// One inlined call.
struct Frame<'a> {
    blocks: IdMap<(usize, &'a Block)>,
    /// The values that are used beyond their block.
    travelling: IdMap<()>,
    /// The slots of each phi, and those of the result.
    phis: IdMap<Range<usize>>,
    result: Range<usize>,
    /// The position of its own end among the exits.
    end: usize,
}

fn travelling(function: &Function) -> IdMap<()> {
    let (mut homes, mut travelling) = (IdMap::default(), IdMap::default());
    // What the first block defines is in scope throughout.
    for (index, block) in function.blocks.iter().enumerate().skip(1) {
        block.code.iter().filter_map(|it| it.result).for_each(|it| _ = homes.insert(it.id, index));
    }
    for (index, block) in function.blocks.iter().enumerate() {
        for instruction in &block.code {
            let travels = |id: &Id| {
                homes.get(*id).is_some_and(|&home| home != index || instruction.op == Op::Phi)
            };
            instruction.ids().filter(travels).for_each(|id| _ = travelling.insert(id, ()));
        }
    }
    travelling
}

impl<'a> Reader<'a> {
    pub fn call(&mut self, callee: FunctionId, arguments: Vec<Item>) -> Result<Vec<Value>> {
        let function =
            self.module.functions.iter().find(|it| it.id == callee).ok_or_else(malformed)?;
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            self.define(parameter.id, argument, false);
        }
        let (site, zeros) = (self.code.site, self.scalars_of(function.result)?);
        let result = self.allocate(zeros.iter().map(|it| Some(it.bits(0))), true);
        let (mut blocks, mut phis) = (IdMap::default(), IdMap::default());
        for (index, block) in function.blocks.iter().enumerate() {
            blocks.insert(block.label.0, (index, block));
        }
        for phi in function.code().filter(|it| it.op == Op::Phi).filter_map(|it| it.result) {
            let count = self.scalars_of(phi.ty)?.len();
            phis.insert(phi.id, self.allocate(vec![None; count], true));
        }
        let frame = Frame {
            blocks,
            travelling: travelling(function),
            phis,
            result: result.clone(),
            end: self.exits.len(),
        };
        let before = self.slots.clone();
        self.open_block(None);
        self.run(&frame, function.blocks.first().ok_or_else(malformed)?.label)?;
        if !self.close_block() {
            self.slots = before;
        }
        let values = self.in_slots(result.clone())?;
        self.slots.truncate(result.start);
        self.is_mutable.truncate(result.start);
        self.code.site = site;
        Ok(values)
    }

    /// Reads from `label` on, until every path has gone to an exit.
    fn run(&mut self, frame: &Frame<'a>, label: Label) -> Result<()> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(format!("has over {DEEPEST} calls and branches within each other"));
        }
        let mut next = Some(label);
        while let Some(label) = next {
            next = match self.exit_for(frame, label) {
                Some(exit) => self.leave(exit).map(|()| None)?,
                None => {
                    self.construct(frame, frame.blocks.get(label.0).ok_or_else(malformed)?.1)?
                }
            };
        }
        self.depth -= 1;
        Ok(())
    }

    fn exit_for(&self, frame: &Frame<'a>, label: Label) -> Option<usize> {
        (frame.end..self.exits.len()).rfind(|&at| self.exits[at].label == Some(label))
    }

    /// Reads a block and the construct that it heads. Gives the block that follows those.
    fn construct(&mut self, frame: &Frame<'a>, block: &'a Block) -> Result<Option<Label>> {
        let merge = block.code.iter().rev().skip(1).find(|it| !it.is_line()).map(|it| it.view());
        let Some(View::Merge { merge, continuing }) = merge else {
            self.straight(frame, block)?;
            return self.terminator(frame, block);
        };
        let Some(continuing) = continuing else {
            self.straight(frame, block)?;
            self.open_block(Some(merge));
            self.branch_out(frame, block)?;
            return Ok(self.close_block().then_some(merge));
        };
        self.open_block(Some(merge));
        self.open_loop(block.label);
        let has_sequel = continuing != block.label;
        if has_sequel {
            self.open_block(Some(continuing));
        }
        self.straight(frame, block)?;
        self.branch_out(frame, block)?;
        if has_sequel && self.close_block() {
            self.run(frame, continuing)?;
        }
        self.close_block();
        Ok(self.close_block().then_some(merge))
    }

    /// All of a block but its terminator.
    fn straight(&mut self, frame: &Frame<'a>, block: &'a Block) -> Result<()> {
        for instruction in &block.code {
            self.length += 1;
            if self.length.max(self.code.statements.len()) > LONGEST {
                return Err(format!("has over {LONGEST} instructions once its calls are inlined"));
            }
            let item = match instruction.result.and_then(|it| frame.phis.get(it.id)) {
                Some(slots) => {
                    let values = self.in_slots(slots.clone())?;
                    self.slots[slots.clone()].fill(None);
                    Item::of(values)
                }
                None if instruction.is_terminator() => break,
                None => self.instruction(instruction)?,
            };
            if let Some(result) = instruction.result {
                self.define(result.id, item, frame.travelling.contains(result.id));
            }
        }
        Ok(())
    }

    fn branch_out(&mut self, frame: &Frame<'a>, block: &'a Block) -> Result<()> {
        self.terminator(frame, block)?.map_or(Ok(()), |next| self.run(frame, next))
    }

    /// Reads all ways out of a block but the last, whose target it gives.
    fn terminator(&mut self, frame: &Frame<'a>, block: &'a Block) -> Result<Option<Label>> {
        let last = match block.code.last().ok_or_else(malformed)?.view() {
            View::Branch { target } => target,
            View::BranchIf { condition, targets: [mut then, mut otherwise] } => {
                let mut condition = self.value(condition)?;
                // Lanes that stay in a loop are to go straight on, so that they agree on its counter.
                let rank = |label| self.exit_for(frame, label).unwrap_or(usize::MAX);
                if rank(otherwise) < rank(then).min(self.exits.len() - 1) {
                    (condition, then, otherwise) = (self.code.not(condition), otherwise, then);
                }
                if condition != TRUE {
                    self.go_if(frame, block, condition, then)?;
                }
                if condition == TRUE { then } else { otherwise }
            }
            View::Switch { selector, targets } => {
                return self.switch(frame, block, selector, targets).map(|()| None);
            }
            other => {
                if let View::Return { value: Some(value) } = other {
                    self.assign(frame.result.clone(), &self.values(value)?)?;
                }
                return self.leave(frame.end).map(|()| None);
            }
        };
        self.cross(frame, block, last)?;
        Ok(Some(last))
    }

    fn go_if(
        &mut self,
        frame: &Frame<'a>,
        from: &Block,
        condition: Value,
        to: Label,
    ) -> Result<()> {
        if condition != FALSE {
            let (slots, site, scope) =
                (self.slots.clone(), self.code.site, self.code.open(Shape::If(condition)));
            self.cross(frame, from, to)?;
            self.run(frame, to)?;
            self.code.close(scope);
            (self.slots, self.code.site) = (slots, site);
        }
        Ok(())
    }

    /// Each case follows the end of a block, so that one may fall into the next.
    fn switch(
        &mut self,
        frame: &Frame<'a>,
        block: &Block,
        selector: Id,
        targets: &[Operand],
    ) -> Result<()> {
        let (scalar, selector) = (self.scalar_in(selector)?, self.value(selector)?);
        let mut cases = Vec::new();
        for case in targets.split_inclusive(|it| it.id().is_some()) {
            let bits = case
                .iter()
                .rev()
                .filter_map(Operand::literal)
                .fold(0, |all, it| all << 32 | u64::from(it));
            cases.push((
                Label(case.last().and_then(Operand::id).ok_or_else(malformed)?),
                scalar.bits(bits),
            ));
        }
        let mut own = Vec::from_iter(
            cases.iter().map(|it| it.0).filter(|&it| self.exit_for(frame, it).is_none()),
        );
        own.sort_by_key(|label| frame.blocks.get(label.0).map(|it| it.0));
        own.dedup();
        own.iter().rev().for_each(|&label| self.open_block(Some(label)));
        for &(label, constant) in &cases[1..] {
            let matches = self.code.two(Pure::Equal, selector, constant);
            self.go_if(frame, block, matches, label)?;
        }
        self.cross(frame, block, cases[0].0)?;
        self.run(frame, cases[0].0)?;
        for label in own {
            if self.close_block() {
                self.run(frame, label)?;
            }
        }
        Ok(())
    }

    /// Gives the phis of `to` their values for this edge.
    fn cross(&mut self, frame: &Frame<'a>, from: &Block, to: Label) -> Result<()> {
        let code = frame.blocks.get(to.0).ok_or_else(malformed)?.1.code.iter();
        for phi in code.filter(|it| it.op == Op::Phi) {
            let source =
                phi.operands.chunks_exact(2).find(|pair| pair[1].id() == Some(from.label.0));
            let slots = phi.result.and_then(|it| frame.phis.get(it.id));
            let (source, slots) =
                source.and_then(|pair| pair[0].id()).zip(slots).ok_or_else(malformed)?;
            self.assign(slots.clone(), &self.values(source)?)?;
        }
        Ok(())
    }

    fn assign(&mut self, slots: Range<usize>, values: &[Value]) -> Result<()> {
        let slots = self
            .slots
            .get_mut(slots)
            .filter(|it| it.len() == values.len())
            .ok_or_else(malformed)?;
        slots.iter_mut().zip(values).for_each(|(slot, &value)| *slot = Some(value));
        Ok(())
    }

    fn open_block(&mut self, label: Option<Label>) {
        let scope = self.code.open(Shape::Block);
        self.exits.push(Exit { label, scope, carried: None, arrivals: Vec::new() });
    }

    fn open_loop(&mut self, header: Label) {
        let carried = Vec::from_iter(
            (0..self.slots.len()).filter(|&at| self.is_mutable[at] && self.slots[at].is_some()),
        );
        let first = Vec::from_iter(carried.iter().filter_map(|&at| self.slots[at]));
        let scope = self.code.open(Shape::Loop(first.clone()));
        for (&at, value) in carried.iter().zip(first) {
            self.slots[at] = Some(self.add_join(scope, self.code.kind(value)));
        }
        self.exits.push(Exit {
            label: Some(header),
            scope,
            carried: Some(carried),
            arrivals: Vec::new(),
        });
    }

    pub fn add_join(&mut self, scope: usize, kind: Kind) -> Value {
        let join = self.code.fresh(kind);
        self.code.scopes[scope].joins.push(join);
        Value::Var(join)
    }

    fn leave(&mut self, exit: usize) -> Result<()> {
        let Exit { scope, carried, arrivals, .. } = &mut self.exits[exit];
        let values = carried.iter().flatten().map(|&at| self.slots[at]).collect::<Option<_>>();
        if carried.is_none() {
            arrivals.push((self.code.statements.len(), std::mem::take(&mut self.slots)));
        }
        self.code.statements.push(Statement::Exit(*scope, values.ok_or_else(malformed)?));
        Ok(())
    }

    /// Ends the innermost block or loop, and gives whether any path goes on after it.
    fn close_block(&mut self) -> bool {
        let Some(Exit { scope, mut arrivals, .. }) = self.exits.pop() else { return false };
        if let [(statement, slots)] = &mut *arrivals
            && *statement + 1 == self.code.statements.len()
        {
            self.code.statements.pop();
            (self.code.scopes[scope].shape, self.slots) = (Shape::Idle, std::mem::take(slots));
            return true;
        }
        self.code.close(scope);
        let Some(count) = arrivals.iter().map(|(_, slots)| slots.len()).min() else { return false };
        self.slots = arrivals[0].1[..count].to_vec();
        let first = self.code.scopes[scope].first;
        for at in 0..count {
            let Some(value) = self.slots[at] else { continue };
            let is_outer = value.var().is_none_or(|var| var.0 < first.0);
            if is_outer && arrivals[1..].iter().all(|(_, slots)| slots[at] == Some(value)) {
                continue;
            }
            let given: Option<Vec<Value>> = arrivals.iter().map(|(_, slots)| slots[at]).collect();
            self.slots[at] = given.is_some().then(|| self.add_join(scope, self.code.kind(value)));
            for ((statement, _), value) in arrivals.iter().zip(given.unwrap_or_default()) {
                if let Statement::Exit(_, values) = &mut self.code.statements[*statement] {
                    values.push(value);
                }
            }
        }
        true
    }
}
