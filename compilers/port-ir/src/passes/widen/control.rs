//! Branches. The blocks are laid out in a row, and each runs if a flag says that a lane waits for it.
//!
//! Where all lanes go the same way, LLVM threads the flags back into plain branches.

use super::row::Row;
use super::widener::{Line, Obstacle, Result, Wide, Widener};
use crate::ir::{Binary, Instruction, Opcode, Operand, Predicate, Type, Value};
use std::collections::{BTreeSet, HashMap};

/// So many instructions cost less than a branch that is hard to predict.
const SHORT: usize = 16;

/// The slots of one block.
struct Station {
    /// Whether any lane waits; none if one always does.
    flag: Option<Operand>,
    /// The lanes that wait, unless those are always another block's.
    waiting: Option<Operand>,
    /// The lanes that ran it last.
    entered: Operand,
    /// The block whose lanes are always its own: itself at worst, and none if all lanes run it.
    lanes_of: Option<usize>,
    /// Whether lanes come to it from several blocks, or in several rounds.
    gathers: bool,
    phis: Vec<Wide>,
}

fn flag(value: bool) -> Operand {
    Operand::integer(&Type::BOOL, value)
}

impl<'a> Widener<'a> {
    /// `x` is the parameter that rises from lane to lane, and `lane` the name of a lane's number.
    pub(super) fn function(&mut self, x: &'a str, lane: &'a str) -> Result<()> {
        let graph =
            Some(self.graph).filter(|graph| graph.is_reducible).ok_or(Obstacle::Irreducible)?;
        let row = Row::new(graph);
        let stations = (0..self.scalar.blocks.len()).map(|block| self.station(block, &row));
        let stations: Vec<_> = stations.collect::<Result<_>>()?;
        let rising = [(x, Operand::local(&Type::I64, x)), (lane, Operand::i64(0))];
        self.values = HashMap::from(rising.map(|(name, first)| (name, self.rising_from(first))));
        let mut users = HashMap::<_, Vec<_>>::new();
        self.scalar
            .uses_by_block()
            .into_iter()
            .for_each(|(name, at)| users.entry(name).or_default().push(at));
        let mut left_in_turns = BTreeSet::<usize>::new();
        left_in_turns
            .extend(graph.loops.keys().filter(|&&it| self.divergence.is_left_in_turns(graph, it)));

        for &block in &row.order {
            let innermost = graph.loops_around(block).iter().find(|it| left_in_turns.contains(it));
            let innermost = innermost.map(|header| &graph.loops[header]);
            let mut spilled = Vec::new();
            let mut phis = self.enter(block, &stations, &row).into_iter();
            let (terminator, body) =
                self.scalar.blocks[block].instructions.split_last().ok_or(Obstacle::Instruction)?;
            for instruction in body {
                let value = match instruction.opcode {
                    Opcode::Phi => phis.next(),
                    _ => self.instruction(instruction)?,
                };
                let (Some(name), Some(value)) = (instruction.result.as_deref(), value) else {
                    continue;
                };
                let users = users.get(name).map_or(&[][..], Vec::as_slice);
                // Lanes that have left a loop keep what they had then.
                let escapes =
                    innermost.is_some_and(|body| users.iter().any(|it| !body.contains(it)));
                if escapes || !users.iter().all(|&user| row.covers(block, user)) {
                    self.spill(name, &value, escapes);
                    spilled.push(name);
                }
                self.values.insert(name, value);
            }
            self.leave(block, terminator, &stations)?;
            spilled.into_iter().for_each(|name| _ = self.values.remove(name));

            for &header in &row.places[block].ends {
                let again = self.load(stations[header].flag.as_ref().ok_or(Obstacle::Irreducible)?);
                let done = format!(".past{header}");
                self.end(Instruction::branch(&again, &format!(".run{header}"), &done), &done);
            }
        }
        Ok(())
    }

    fn rising_from(&mut self, first: Operand) -> Wide {
        Wide::Varying(vec![self.along(&first, 1)], Some(Line::exact(first, 1)))
    }

    fn phis(&self, block: usize) -> impl Iterator<Item = &'a Instruction> + use<'a> {
        self.scalar.blocks[block].instructions.iter().filter(|it| it.opcode == Opcode::Phi)
    }

    fn station(&mut self, block: usize, row: &Row) -> Result<Station> {
        let phis = self.phis(block).map(|phi| {
            if !phi.result.as_ref().is_some_and(|name| self.divergence.varies(name)) {
                return Ok(Wide::Uniform(self.slot(&phi.ty)));
            }
            let (count, part) = self.components(&phi.ty)?;
            Ok(Wide::Varying((0..count).map(|_| self.slot(&part)).collect(), None))
        });
        let phis = phis.collect::<Result<_>>()?;

        let parted_at = &self.divergence.parted_at;
        let lanes_of = (!parted_at[block].is_empty()).then(|| {
            let alike = self.graph.dominators(block).find(|&it| parted_at[it] == parted_at[block]);
            let has_same_lanes =
                |&above: &usize| self.graph.between(above, block).is_disjoint(&parted_at[block]);
            alike.filter(has_same_lanes).unwrap_or(block)
        });
        let (mask, opener) = (self.kept_mask(), row.places[block].opener);
        let flag = (!row.is_certain(self.graph, block)).then(|| self.slot(&Type::BOOL));
        if !opener.is_some_and(|it| row.covers(it, block)) {
            flag.iter().for_each(|flag| self.reset(flag, Value::Zero));
        }
        let waiting = (lanes_of == Some(block)).then(|| self.slot(&mask));
        let gathers = *self.graph.predecessors[block] != *opener.as_slice();
        Ok(Station { flag, waiting, entered: self.slot(&mask), lanes_of, gathers, phis })
    }

    fn reset(&mut self, slot: &Operand, value: Value) {
        self.store(&Operand::new(&slot.ty, value), slot, None);
    }

    /// Starts a block, and gives the values of its phis.
    fn enter(&mut self, block: usize, stations: &[Station], row: &Row) -> Vec<Wide> {
        let (station, place) = (&stations[block], &row.places[block]);
        let is_loop = self.graph.loops.contains_key(&block);
        if let Some(flag) = &station.flag {
            let (is_awaited, run) = (self.load(flag), format!(".run{block}"));
            self.end(Instruction::branch(&is_awaited, &run, &place.skip), &run);
            if is_loop || !place.opener.is_some_and(|it| row.covers(it, block)) {
                self.reset(flag, Value::Zero);
            }
        }
        self.kept = station.lanes_of.map(|source| {
            let mask = self.load(station.waiting.as_ref().unwrap_or(&stations[source].entered));
            station.waiting.iter().filter(|_| is_loop).for_each(|it| self.reset(it, Value::Zero));
            self.store(&mask, &station.entered, None);
            mask
        });
        // Cleared here, nothing of theirs is carried over from an earlier round of a loop.
        for later in place.opens.iter().map(|&it| &stations[it]) {
            let waiting = later.waiting.iter().filter(|_| later.gathers);
            later.flag.iter().chain(waiting).for_each(|it| self.reset(it, Value::Zero));
            later.phis.iter().flat_map(Wide::parts).for_each(|it| self.reset(it, Value::Undefined));
        }
        self.mask = self.kept.clone().map(|kept| self.use_mask(&kept));
        let phis = self.phis(block).zip(&station.phis);
        let value = |(phi, slots): (&Instruction, &Wide)| {
            let mut value = slots.map(|slot, _| self.load(slot));
            // A loop's index mostly keeps the stride that it starts with.
            let stride = phi.result.as_deref().and_then(|name| self.strides.get(name).copied());
            if let (Wide::Varying(parts, line), Some(stride)) = (&mut value, stride) {
                *line = Some(self.tested_line(&parts[0], stride));
            }
            value
        };
        phis.map(value).collect()
    }

    fn spill(&mut self, name: &'a str, value: &Wide, only_active_lanes: bool) {
        let mask = self.mask.clone().filter(|_| only_active_lanes);
        // Lanes that left in different rounds lie on no line.
        let value = match value {
            Wide::Varying(parts, _) if mask.is_some() => &Wide::Varying(parts.clone(), None),
            other => other,
        };
        let slots = value.map(|operand, has_lanes| {
            let slot = self.slot(&operand.ty);
            self.store(operand, &slot, mask.as_ref().filter(|_| has_lanes));
            slot
        });
        self.spilled.insert(name, slots);
    }

    /// Ends a block, and starts what comes after it whether or not it ran.
    fn leave(
        &mut self,
        block: usize,
        terminator: &'a Instruction,
        stations: &[Station],
    ) -> Result<()> {
        let (after, targets) = (format!(".after{block}"), &self.graph.successors[block]);
        let label = |target: usize| &*self.scalar.blocks[target].label;
        if terminator.uses().any(|name| self.divergence.varies(name)) {
            for &target in targets {
                let chosen = self.choosing(terminator, label(target))?;
                // An idle lane may hold poison.
                let chosen = self.emit(Instruction::freeze(&chosen));
                let mut lanes = self.keep_mask(&chosen);
                if let Some(active) = self.kept.clone() {
                    lanes = self.emit(Instruction::binary(Binary::And, &lanes, &active));
                }
                let any = if stations[target].flag.is_none()
                    || self.is_quicker_than_a_test(block, target)
                    || self.is_only_exit(block, target)
                {
                    flag(true)
                } else {
                    self.any(&lanes)
                };
                self.send(block, target, stations, &any, Some(&lanes))?;
            }
        } else if !targets.is_empty() {
            let edge = |target: &str| format!(".edge{block}.{target}");
            let mut last = self.with_uniform_operands(terminator);
            last.labels.iter_mut().for_each(|target| *target = edge(target));
            last.attachments.retain(|(kind, _)| kind == "prof");
            for &target in targets {
                self.end(
                    std::mem::replace(&mut last, Instruction::jump(&after)),
                    edge(label(target)),
                );
                self.send(block, target, stations, &flag(true), self.kept.clone().as_ref())?;
            }
        }
        self.go_on(&after);
        Ok(())
    }

    fn any(&mut self, kept: &Operand) -> Operand {
        let mask = self.use_mask(kept);
        let bits = self.bits(&mask);
        self.emit(Instruction::compare(Predicate::Unequal, &bits, &Operand::integer(&bits.ty, 0)))
    }

    /// Whether `target` may as well run with no lane: it is where all meet again after `branch`, or
    /// only a little arithmetic on the way there.
    fn is_quicker_than_a_test(&self, branch: usize, target: usize) -> bool {
        let (graph, instructions) = (self.graph, &self.scalar.blocks[target].instructions);
        let Some(meeting) = graph.post_dominator[branch] else { return false };
        let is_harmless = |it: &Instruction| {
            it.is_terminator() || (it.is_pure() && !it.is_division() && it.service().is_none())
        };
        let is_on_the_way = graph.predecessors[target] == [branch]
            && graph.successors[target] == [meeting]
            && self.divergence.is_join[meeting]
            && instructions.len() <= SHORT
            && instructions.iter().all(is_harmless);
        let stays_in_the_round = graph.loops_around(branch) == graph.loops_around(meeting)
            && !graph.loops.contains_key(&meeting);
        stays_in_the_round && (target == meeting || is_on_the_way)
    }

    /// Whether all lanes that are in the loop around `branch` will be at `target` once that has ended.
    fn is_only_exit(&self, branch: usize, target: usize) -> bool {
        let graph = self.graph;
        graph.loops_around(branch).first().is_some_and(|header| {
            let body = &graph.loops[header];
            let mut next = body.iter().flat_map(|&block| &graph.successors[block]);
            !body.contains(&target) && next.all(|it| *it == target || body.contains(it))
        })
    }

    /// The lanes for which a branch goes to `target`.
    fn choosing(&mut self, terminator: &'a Instruction, target: &str) -> Result<Operand> {
        let ([condition, cases @ ..], [default, labels @ ..]) =
            (&*terminator.operands, &*terminator.labels)
        else {
            return Err(Obstacle::Instruction);
        };
        let (condition, mask) = (self.part(condition)?, self.wide(&Type::BOOL));
        if let (Opcode::Branch, [otherwise]) = (&terminator.opcode, labels) {
            let all = Operand::integer(&mask, true);
            return Ok(match [default, otherwise].map(|label| label == target) {
                [true, true] => all,
                [true, false] => condition,
                [false, _] => self.emit(Instruction::binary(Binary::Xor, &condition, &all)),
            });
        }
        let mut chosen = Operand::integer(&mask, default == target);
        for (label, case) in labels.iter().zip(cases) {
            let matches =
                self.emit(Instruction::equal(&condition, &case.clone().spread(&condition.ty)));
            chosen = self.emit(Instruction::select(
                &matches,
                &Operand::integer(&mask, label == target),
                &chosen,
            ));
        }
        Ok(chosen)
    }

    /// Makes `lanes`, or all, wait at `target`, if there are `any`.
    fn send(
        &mut self,
        block: usize,
        target: usize,
        stations: &[Station],
        any: &Operand,
        lanes: Option<&Operand>,
    ) -> Result<()> {
        let station = &stations[target];
        let all = Operand::integer(&station.entered.ty, -1);
        for (slot, more) in [(&station.flag, any), (&station.waiting, lanes.unwrap_or(&all))] {
            let Some(slot) = slot else { continue };
            let mut new = more.clone();
            if station.gathers && new != flag(true) {
                let old = self.load(slot);
                new = self.emit(Instruction::binary(Binary::Or, &old, more));
            }
            self.store(&new, slot, None);
        }
        let mask =
            lanes.filter(|_| self.divergence.is_join[target]).map(|kept| self.use_mask(kept));
        let mask = mask.as_ref();
        for (phi, slots) in self.phis(target).zip(&station.phis) {
            let edge = phi.labels.iter().position(|from| *from == self.scalar.blocks[block].label);
            let operand = &phi.operands[edge.ok_or(Obstacle::Instruction)?];
            match (slots, self.value(operand)) {
                (Wide::Uniform(slot), Wide::Uniform(value)) => self.store(&value, slot, None),
                (Wide::Uniform(_), Wide::Varying(..)) => return Err(Obstacle::Instruction),
                (Wide::Varying(slots, _), value) => {
                    if let (Some(name), Wide::Varying(_, Some(line))) = (&phi.result, value) {
                        self.strides.entry(name).or_insert(line.stride);
                    }
                    self.parts(operand)?
                        .iter()
                        .zip(slots)
                        .for_each(|(part, slot)| self.store(part, slot, mask));
                }
            }
        }
        Ok(())
    }
}
