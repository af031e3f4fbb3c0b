//! Branches. The blocks are laid out in a row, and each runs if a flag says that a lane waits for it.
//!
//! Where all lanes go the same way, LLVM threads the flags back into plain branches.

use super::{Line, Register, Value, Widener, list};
use crate::cpu::ir::{Block, Graph, Instruction, Operand, Type};
use std::collections::HashMap;

/// The slots of one block.
struct Station {
    /// Whether any lane waits.
    flag: Register,
    /// The lanes that wait, and those that ran it last.
    waiting: Register,
    entered: Register,
    /// The block whose lanes are always its own: itself at worst, and none if all lanes run it.
    lanes_of: Option<usize>,
    phis: Vec<Value>,
}

/// An order in which only a loop's own edges go backwards, and each loop is in one piece.
fn layout(graph: &Graph) -> Vec<usize> {
    let rank: HashMap<_, _> =
        graph.order.iter().enumerate().map(|(rank, &block)| (block, rank)).collect();
    let mut order = graph.order.clone();
    order.sort_by_cached_key(|&block| {
        Vec::from_iter(graph.loops_around(block).iter().rev().chain([&block]).map(|it| rank[it]))
    });
    order
}

impl<'a> Widener<'a> {
    pub(super) fn function(&mut self, x: &'a str) -> Option<()> {
        let graph = Some(self.graph).filter(|graph| graph.is_reducible)?;
        let order = layout(graph);
        let stations: Vec<_> = (0..self.scalar.blocks.len())
            .map(|block| self.station(block))
            .collect::<Option<_>>()?;
        let (parameters, users) = (self.parameters(x), self.users());
        self.store(&Register::constant(&Type::BOOL, true), &stations[0].flag, None);
        self.effect("br label %.test0");

        for (position, &block) in order.iter().enumerate() {
            self.values.clone_from(&parameters);
            let around = graph.loops_around(block);
            let mut phis = self.enter(block, &stations).into_iter();
            let (terminator, body) = self.scalar.blocks[block].instructions.split_last()?;
            for instruction in body {
                let value = if instruction.opcode() == "phi" {
                    phis.next()
                } else {
                    self.instruction(instruction)?
                };
                let (Some(name), Some(value)) = (instruction.result.as_deref(), value) else {
                    continue;
                };
                let mut elsewhere =
                    users.get(name).into_iter().flatten().filter(|&&user| user != block).peekable();
                if elsewhere.peek().is_some() {
                    // Lanes that have left a loop keep what they had then.
                    let escapes = elsewhere.any(|user| {
                        around.first().is_some_and(|it| !graph.loops[it].contains(user))
                    });
                    self.spill(name, &value, escapes);
                }
                self.values.insert(name, value);
            }
            self.leave(block, terminator, &stations)?;

            self.blocks.push(Block::new(format!("%.after{block}")));
            let next = order.get(position + 1);
            for header in around
                .into_iter()
                .filter(|header| next.is_none_or(|it| !graph.loops[header].contains(it)))
            {
                let (again, done) = (self.load(&stations[header].flag), self.fresh());
                self.effect(format!("br {again}, label %.run{header}, label {done}"));
                self.blocks.push(Block::new(done));
            }
            self.effect(next.map_or("ret void".into(), |next| format!("br label %.test{next}")));
        }
        Some(())
    }

    fn parameters(&mut self, x: &'a str) -> HashMap<&'a str, Value> {
        let first = Register { ty: Type::Integer(64), name: x.to_owned() };
        let (all, steps) =
            (self.splat(&first), list((0..self.lanes).map(|lane| format!("i64 {lane}"))));
        let ids = self.emit(&all.ty, format_args!("add nuw nsw {all}, <{steps}>"));
        let line = Line { first, stride: 1, holds: Register::constant(&Type::BOOL, true) };
        [(x, Value::Varying(vec![ids], Some(line)))].into()
    }

    /// The blocks that use each value. A phi uses its operands in the blocks that they come from.
    fn users(&self) -> HashMap<&'a str, Vec<usize>> {
        let mut users = HashMap::<_, Vec<_>>::new();
        for (index, block) in self.scalar.blocks.iter().enumerate() {
            for instruction in &block.instructions {
                if instruction.opcode() == "phi" {
                    let edges = instruction.incoming().into_iter();
                    edges.for_each(|(value, from)| {
                        users.entry(value).or_default().extend(self.index_of(from))
                    });
                } else {
                    instruction
                        .uses()
                        .for_each(|value| users.entry(value).or_default().push(index));
                }
            }
        }
        users
    }

    fn index_of(&self, label: &str) -> Option<usize> {
        self.scalar.blocks.iter().position(|block| block.label == label)
    }

    fn phis(&self, block: usize) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        self.scalar.blocks[block].instructions.iter().take_while(|it| it.opcode() == "phi")
    }

    fn station(&mut self, block: usize) -> Option<Station> {
        let mask = self.wide(&Type::BOOL);
        let [flag, waiting, entered] = [&Type::BOOL, &mask, &mask].map(|ty| {
            let slot = self.slot(ty);
            self.store(&Register::constant(ty, false), &slot, None);
            slot
        });
        let phis = self.phis(block).map(|phi| {
            let ty = phi.first_type()?;
            if !self.divergence.varies(phi.result.as_ref()?) {
                return Some(Value::Uniform(self.slot(&ty)));
            }
            let (count, part) = self.components(&ty)?;
            Some(Value::Varying((0..count).map(|_| self.slot(&part)).collect(), None))
        });
        let phis = phis.collect::<Option<_>>()?;

        let parted_at = &self.divergence.parted_at;
        let has_same_lanes = |&above: &usize| {
            parted_at[above] == parted_at[block]
                && self.graph.between(above, block).is_disjoint(&parted_at[block])
        };
        let lanes_of = (!parted_at[block].is_empty())
            .then(|| self.graph.dominators(block).find(has_same_lanes).unwrap_or(block));
        Some(Station { flag, waiting, entered, lanes_of, phis })
    }

    /// Starts a block, and gives the values of its phis.
    fn enter(&mut self, block: usize, stations: &[Station]) -> Vec<Value> {
        let station = &stations[block];
        self.blocks.push(Block::new(format!("%.test{block}")));
        let is_awaited = self.load(&station.flag);
        self.effect(format!("br {is_awaited}, label %.run{block}, label %.after{block}"));
        self.blocks.push(Block::new(format!("%.run{block}")));
        self.store(&Register::constant(&Type::BOOL, false), &station.flag, None);
        self.mask = station.lanes_of.map(|source| {
            let mask = self.load(if source == block {
                &station.waiting
            } else {
                &stations[source].entered
            });
            self.store(&Register::constant(&mask.ty, false), &station.waiting, None);
            self.store(&mask, &station.entered, None);
            mask
        });
        station.phis.iter().map(|slots| slots.map(|slot, _| self.load(slot))).collect()
    }

    fn spill(&mut self, name: &'a str, value: &Value, only_active_lanes: bool) {
        let mask = self.mask.clone().filter(|_| only_active_lanes);
        let slots = value.map(|register, has_lanes| {
            let slot = self.slot(&register.ty);
            self.store(register, &slot, mask.as_ref().filter(|_| has_lanes));
            slot
        });
        self.spilled.insert(name, slots);
    }

    fn leave(
        &mut self,
        block: usize,
        terminator: &'a Instruction,
        stations: &[Station],
    ) -> Option<()> {
        let (after, targets) = (format!("br label %.after{block}"), &self.graph.successors[block]);
        let label = |target: usize| &*self.scalar.blocks[target].label;
        if terminator.uses().any(|name| self.divergence.varies(name)) {
            for &target in targets {
                let chosen = self.choosing(terminator, label(target))?;
                let none = Register::constant(&chosen.ty, false);
                // Unlike `and`, this hides the poison of idle lanes.
                let lanes =
                    self.emit(&chosen.ty, format!("select {}, {chosen}, {none}", self.active()));
                let bits = Type::Integer(self.lanes);
                let bits = self.emit(&bits, format_args!("bitcast {lanes} to {bits}"));
                let any = self.emit(&Type::BOOL, format_args!("icmp ne {bits}, 0"));
                self.send(block, target, stations, &any, Some(&lanes))?;
            }
        } else if !targets.is_empty() {
            let edge = |target| format!("%.edge{block}.{target}");
            let mut branch = self.with_uniform_operands(terminator);
            branch.rename_uses(|name| {
                targets.iter().find(|&&target| label(target) == name).map(edge)
            });
            self.effect(branch.text);
            for target in targets {
                self.blocks.push(Block::new(edge(target)));
                self.send(
                    block,
                    *target,
                    stations,
                    &Register::constant(&Type::BOOL, true),
                    self.mask.clone().as_ref(),
                )?;
                self.effect(&after);
            }
            return Some(());
        }
        self.effect(after);
        Some(())
    }

    /// The lanes that the current block runs.
    pub(super) fn active(&self) -> Register {
        self.mask.clone().unwrap_or_else(|| Register::constant(&self.wide(&Type::BOOL), true))
    }

    /// The lanes for which a branch goes to `target`.
    fn choosing(&mut self, terminator: &'a Instruction, target: &str) -> Option<Register> {
        let condition = self.parts(terminator.operands().first()?)?.pop()?;
        let mut labels = terminator.targets();
        // A `br` is a `switch` with the case `false`.
        let is_default = labels.next()? == target;
        let values: Vec<_> = match terminator.text.split_once('[') {
            Some((_, cases)) => {
                cases.split(", label").filter_map(|case| case.rsplit(' ').next()).collect()
            }
            None => vec!["false"],
        };
        let mask = self.wide(&Type::BOOL);
        let mut chosen = Register::constant(&mask, is_default);
        for (label, value) in labels.zip(values) {
            let matches = self
                .emit(&mask, format_args!("icmp eq {condition}, {}", condition.ty.splat(value)));
            chosen = self.emit(
                &mask,
                format_args!(
                    "select {matches}, {}, {chosen}",
                    Register::constant(&mask, label == target)
                ),
            );
        }
        Some(chosen)
    }

    /// Makes `lanes`, or all, wait at `target`, if there are `any`.
    fn send(
        &mut self,
        block: usize,
        target: usize,
        stations: &[Station],
        any: &Register,
        lanes: Option<&Register>,
    ) -> Option<()> {
        let station = &stations[target];
        let all = Register::constant(&station.waiting.ty, true);
        let own_lanes =
            (station.lanes_of == Some(target)).then_some((&station.waiting, lanes.unwrap_or(&all)));
        for (slot, more) in [(&station.flag, any)].into_iter().chain(own_lanes) {
            let old = self.load(slot);
            let new = self.emit(&slot.ty, format_args!("or {old}, {}", more.name));
            self.store(&new, slot, None);
        }
        let mask = lanes.filter(|_| self.divergence.is_join[target]);
        for (phi, slots) in self.phis(target).zip(&station.phis) {
            let (value, _) = phi
                .incoming()
                .into_iter()
                .find(|(_, from)| *from == self.scalar.blocks[block].label)?;
            let operand = Operand { ty: phi.first_type()?, value };
            match (slots, self.value(&operand)) {
                (Value::Uniform(slot), Value::Uniform(value)) => self.store(&value, slot, None),
                (Value::Uniform(_), Value::Varying(..)) => return None,
                (Value::Varying(slots, _), _) => {
                    self.parts(&operand)?
                        .iter()
                        .zip(slots)
                        .for_each(|(part, slot)| self.store(part, slot, mask));
                }
            }
        }
        Some(())
    }
}
