//! Loads and stores: in one piece where neighbouring lanes have neighbouring addresses.

use super::widener::{Line, Obstacle, Result, Wide, Widener};
use crate::ir::{Binary, Cast, Instruction, Opcode, Operand, Type, space};
use crate::level::Masks;

/// Up to so many elements apart, loading all that lies between is quicker than picking.
const NEAR: u64 = 4;

/// An access of `count` components at each lane's address.
struct Access {
    count: u64,
    /// A component as it is stored: an integer is widened to whole bytes.
    stored: Type,
    /// The bytes of all of one lane's.
    size: i64,
    addresses: Operand,
    line: Option<Line>,
    align: u64,
    is_store: bool,
}

/// Where an access goes, and which elements of it.
enum Place {
    /// All components of all lanes, from this address on, under this mask.
    Adjacent(Operand, Operand),
    /// The components that all lanes share, at this address.
    Shared(Operand),
    /// The only component of all lanes, from this address on and so many elements apart.
    Near(Operand, u64),
    /// Each component at these addresses and after them, under this mask.
    Apart(Operand, Operand),
    /// All components of each lane, at its address.
    Rows(Vec<Operand>),
}

impl Access {
    fn of(&self, lanes: u64) -> Type {
        Type::vector(self.count * lanes, &self.stored)
    }

    fn load(&self, lanes: u64, address: &Operand) -> Instruction {
        Instruction::load(&self.of(lanes), address).aligned(self.align)
    }

    fn component(&self, addresses: &Operand, index: u64) -> Instruction {
        Instruction::element(&self.stored, addresses, &Operand::i64(index))
    }
}

impl Widener<'_> {
    pub(super) fn gather(&mut self, address: &Operand, load: &Instruction) -> Result<Vec<Operand>> {
        let access = self.access(&load.ty, address, load)?;
        let (wide, lanes, count) = (self.wide(&access.stored), self.lanes, access.count);
        let slots: Vec<_> = (0..count).map(|_| self.slot(&wide)).collect();
        let masked = |name: &str, ty: &Type, from: Operand, mask| {
            let function = format!("llvm.masked.{name}.{}.{}", ty.suffix(), from.ty.suffix());
            Instruction::call(
                ty,
                function,
                &[from, Operand::i32(access.align), mask, Operand::undefined(ty)],
            )
        };
        self.each_way(&access, |this, place| {
            let packed = match place {
                Place::Adjacent(first, mask) => {
                    this.emit(masked("load", &access.of(lanes), first, mask))
                }
                Place::Shared(address) => {
                    let one = this.emit(access.load(1, &address));
                    this.pick(&one, (0..count * lanes).map(|at| at % count))
                }
                Place::Near(first, step) => {
                    // The second half ends at the last lane's element, so nothing is read past that.
                    let (half, back) = (lanes / 2 * step, step - 1);
                    let second = this.emit(access.component(&first, half - back));
                    let [low, high] = [first, second].map(|it| this.emit(access.load(half, &it)));
                    let index = |lane| lane * step + if lane < lanes / 2 { 0 } else { back };
                    this.emit(Instruction::shuffle(&low, &high, (0..lanes).map(index)))
                }
                Place::Apart(addresses, mask) => {
                    for (index, slot) in (0..).zip(&slots) {
                        let addresses = this.emit(access.component(&addresses, index));
                        let part = this.emit(masked("gather", &wide, addresses, mask.clone()));
                        this.store(&part, slot, None);
                    }
                    return;
                }
                Place::Rows(addresses) if count == 1 => {
                    (0..).zip(addresses).fold(Operand::undefined(&wide), |all, (lane, address)| {
                        let one = this.emit(
                            Instruction::load(&access.stored, &address).aligned(access.align),
                        );
                        this.emit(Instruction::insert(&all, &one, lane))
                    })
                }
                Place::Rows(addresses) => {
                    let rows =
                        Vec::from_iter(addresses.iter().map(|it| this.emit(access.load(1, it))));
                    this.concatenate(&rows)
                }
            };
            let parts = this.deinterleave(&packed, count);
            parts.iter().zip(&slots).for_each(|(part, slot)| this.store(part, slot, None));
        });
        let exact = self.wide(load.ty.lanes().1);
        let part = |slot| match self.load(slot) {
            part if exact == wide => part,
            part => self.emit(Instruction::cast(Cast::Truncate, &part, &exact)),
        };
        Ok(slots.iter().map(part).collect())
    }

    pub(super) fn scatter(
        &mut self,
        value: &Operand,
        address: &Operand,
        store: &Instruction,
    ) -> Result<()> {
        if let (Wide::Uniform(address), (1, _)) = (self.value(address), value.ty.lanes()) {
            return self.store_last(value, &address, store);
        }
        let access = self.access(&value.ty, address, store)?;
        let (wide, count, mut parts) =
            (self.wide(&access.stored), access.count, self.parts(value)?);
        for part in parts.iter_mut().filter(|part| part.ty != wide) {
            *part = self.emit(Instruction::cast(Cast::ZeroExtend, part, &wide));
        }
        let masked = |name: &str, value: Operand, to: Operand, mask| {
            let function = format!("llvm.masked.{name}.{}.{}", value.ty.suffix(), to.ty.suffix());
            Instruction::call(&Type::Void, function, &[value, to, Operand::i32(access.align), mask])
        };
        self.each_way(&access, |this, place| match place {
            Place::Adjacent(first, mask) => {
                if first.ty == Type::Pointer(space::GLOBAL) {
                    this.prefetch_for_writing(&first);
                }
                let packed = this.interleave(&parts);
                this.code.push(masked("store", packed, first, mask));
            }
            Place::Apart(addresses, mask) => {
                for (index, part) in (0..).zip(&parts) {
                    let addresses = this.emit(access.component(&addresses, index));
                    this.code.push(masked("scatter", part.clone(), addresses, mask.clone()));
                }
            }
            Place::Rows(addresses) => {
                let packed = this.interleave(&parts);
                for (lane, address) in (0..).zip(addresses) {
                    let row = match count {
                        1 => this.emit(Instruction::extract(&packed, lane)),
                        _ => this.pick(&packed, lane * count..(lane + 1) * count),
                    };
                    this.code.push(Instruction::store(&row, &address).aligned(access.align));
                }
            }
            Place::Shared(_) | Place::Near(..) => unreachable!("only a load goes there"),
        });
        Ok(())
    }

    /// Stores leave the core in order, so down a column each would wait for its own miss.
    fn prefetch_for_writing(&mut self, address: &Operand) {
        let (for_writing, into_every_cache, of_data) = (1, 3, 1);
        let mut arguments =
            vec![self.emit(Instruction::cast(Cast::Space, address, &Type::POINTER))];
        arguments.extend([for_writing, into_every_cache, of_data].map(Operand::i32));
        let function = format!("llvm.prefetch.{}", Type::POINTER.suffix());
        self.code.push(Instruction::call(&Type::Void, function, &arguments));
    }

    /// Stores what the last active lane has, which would overwrite the others'.
    fn store_last(
        &mut self,
        value: &Operand,
        address: &Operand,
        store: &Instruction,
    ) -> Result<()> {
        let (lanes, bits) = (self.part(value)?, self.bits(&self.active()));
        let bits = self.emit(Instruction::cast(Cast::ZeroExtend, &bits, &Type::I64));
        let arguments = [bits, Operand::integer(&Type::BOOL, true)];
        let above = self.emit(Instruction::call(&Type::I64, "llvm.ctlz.i64", &arguments));
        let last = self.emit(Instruction::binary(Binary::Xor, &above, &Operand::i64(63)));
        let last =
            self.emit(Instruction::new(Opcode::ExtractLane, value.ty.lanes().1, &[&lanes, &last]));
        self.code.push(Instruction {
            access: store.access.clone(),
            ..Instruction::store(&last, address)
        });
        Ok(())
    }

    fn access(&mut self, ty: &Type, address: &Operand, scalar: &Instruction) -> Result<Access> {
        let ((count, _), lane) = (self.components(ty)?, ty.lanes().1);
        let bytes = self.types.size(lane);
        let stored = match lane {
            Type::Integer(1) if count == 1 => Type::BYTE,
            Type::Integer(bits) if *bits != 8 * bytes => return Err(Obstacle::Instruction),
            _ => lane.clone(),
        };
        let line = if let Wide::Varying(_, line) = self.value(address) { line } else { None };
        let align = scalar.access.align.map_or(bytes, |align| align.min(bytes));
        let (size, is_store) = ((count * bytes) as i64, scalar.opcode == Opcode::Store);
        Ok(Access { count, stored, size, addresses: self.part(address)?, line, align, is_store })
    }

    /// Has `emit` make the access for each way in which the lanes' addresses may turn out to lie.
    fn each_way(&mut self, access: &Access, mut emit: impl FnMut(&mut Self, Place)) {
        if let Some(line) =
            access.line.as_ref().filter(|it| it.is_exact() && it.stride == access.size)
            && self.level.masks == Masks::All
        {
            let place = self.adjacent(access, &line.first);
            return emit(self, place);
        }
        let done = self.code.fresh();
        // Emits the access if `condition` holds, and goes on where it does not.
        let mut attempt =
            |this: &mut Self, condition: &Operand, place: &dyn Fn(&mut Self) -> Place| {
                let [then, otherwise] = [(); 2].map(|()| this.code.fresh());
                let weights = r#"!{!"branch_weights", i32 50, i32 1}"#;
                this.end(
                    Instruction::branch(condition, &then, &otherwise).attach("prof", weights),
                    &then,
                );
                let place = place(this);
                emit(this, place);
                this.end(Instruction::jump(&done), otherwise);
            };
        if let Some(line @ Line { first, holds, stride }) = &access.line {
            let is_adjacent = *stride == access.size;
            if *stride == 0 && !access.is_store {
                attempt(self, holds, &|_| Place::Shared(first.clone()));
            } else if !is_adjacent || self.level.masks != Masks::All {
                let bits = self.bits(&self.active());
                let is_whole =
                    self.emit(Instruction::equal(&bits, &Operand::integer(&bits.ty, -1)));
                let condition = self.emit(Instruction::binary(Binary::And, &is_whole, holds));
                attempt(self, &condition, &|this| this.whole_line(access, line));
            }
            if is_adjacent && (self.mask.is_some() || self.level.masks == Masks::All) {
                attempt(self, holds, &|this| this.adjacent(access, first));
            }
        }
        let place = self.anywhere(access);
        emit(self, place);
        self.go_on(&done);
    }

    fn adjacent(&mut self, access: &Access, first: &Operand) -> Place {
        let lanes = (0..access.count * self.lanes).map(|at| at / access.count);
        Place::Adjacent(first.clone(), self.pick(&self.active(), lanes))
    }

    /// The place when all lanes are active, and on `line`.
    fn whole_line(&mut self, access: &Access, Line { first, stride, .. }: &Line) -> Place {
        match (stride / access.size, stride % access.size) {
            (1, 0) => {
                let all = Operand::integer(&access.of(self.lanes).with_lane(&Type::BOOL), true);
                Place::Adjacent(first.clone(), all)
            }
            (step @ 2.., 0) if step as u64 <= NEAR && access.count == 1 && !access.is_store => {
                Place::Near(first.clone(), step as u64)
            }
            _ => {
                let offset = |lane: i64| Operand::integer(&Type::I64, lane.wrapping_mul(*stride));
                let address =
                    |lane| self.code.emit(Instruction::element(&Type::BYTE, first, &offset(lane)));
                Place::Rows((0..self.lanes as i64).map(address).collect())
            }
        }
    }

    /// Computes addresses once more, here. Shared, LLVM would compute them ahead of the rare paths
    /// that alone need them.
    fn afresh(&mut self, value: &Operand) -> Operand {
        let Some(mut recipe) = value.local_name().and_then(|it| self.recipes.get(it)).cloned()
        else {
            return value.clone();
        };
        recipe.operands.iter_mut().for_each(|operand| *operand = self.afresh(operand));
        self.emit(recipe)
    }

    fn anywhere(&mut self, access: &Access) -> Place {
        let mut addresses = self.afresh(&access.addresses);
        let has_instruction = access.size / access.count as i64 >= 4
            && match self.level.masks {
                Masks::None => false,
                Masks::Gathers => !access.is_store,
                Masks::All => true,
            };
        if has_instruction && access.count <= 2 {
            return Place::Apart(addresses, self.active());
        }
        if let Some(mask) = self.mask.clone() {
            // Sending idle lanes to a spare slot saves a branch for each lane.
            let mut spare = self.slots.emit(Instruction::alloca(&access.of(1)));
            if *addresses.ty.lanes().1 != Type::Pointer(space::PRIVATE) {
                spare = self.emit(Instruction::cast(Cast::Space, &spare, addresses.ty.lanes().1));
            }
            let spare = self.splat(&spare);
            addresses = self.emit(Instruction::select(&mask, &addresses, &spare));
        }
        Place::Rows(
            (0..self.lanes).map(|lane| self.emit(Instruction::extract(&addresses, lane))).collect(),
        )
    }

    /// Vectors of one type, end to end, and perhaps more after them.
    fn concatenate(&mut self, vectors: &[Operand]) -> Operand {
        let mut vectors = vectors.to_vec();
        while vectors.len() > 1 {
            let length = vectors[0].ty.lanes().0;
            let join = |pair: &[Operand]| {
                self.emit(Instruction::shuffle(&pair[0], &pair[pair.len() - 1], 0..2 * length))
            };
            vectors = vectors.chunks(2).map(join).collect();
        }
        vectors.swap_remove(0)
    }

    /// Components as memory has them: all of the first lane, then all of the second.
    pub(super) fn interleave(&mut self, parts: &[Operand]) -> Operand {
        let (lanes, count) = (self.lanes, parts.len() as u64);
        if !count.is_power_of_two() {
            let all = self.concatenate(parts);
            return self.pick(&all, (0..count * lanes).map(|at| at % count * lanes + at / count));
        }
        // In rounds of two vectors at a time, which take LLVM far fewer shuffles than all at once.
        let mut parts = parts.to_vec();
        for _ in 0..count.ilog2() {
            let (even, odd) = parts.split_at(parts.len() / 2);
            let zip = |(even, odd)| {
                let half = |from| (0..lanes).map(move |at| from + at / 2 + at % 2 * lanes);
                [0, lanes / 2].map(|from| self.emit(Instruction::shuffle(even, odd, half(from))))
            };
            parts = even.iter().zip(odd).flat_map(zip).collect();
        }
        self.concatenate(&parts)
    }

    pub(super) fn deinterleave(&mut self, packed: &Operand, count: u64) -> Vec<Operand> {
        let (lanes, has_rounds) = (self.lanes, count.is_power_of_two());
        let at = |part, lane| if has_rounds { part * lanes + lane } else { lane * count + part };
        let part = |part| self.pick(packed, (0..lanes).map(|lane| at(part, lane)));
        let mut parts: Vec<Operand> = (0..count).map(part).collect();
        for _ in (0..count.ilog2()).filter(|_| has_rounds) {
            let pairs = [0, 1].into_iter().flat_map(|odd| parts.chunks(2).map(move |it| (odd, it)));
            let unzip = |(odd, pair): (u64, &[Operand])| {
                let indices = (0..lanes).map(|at| 2 * at + odd);
                self.emit(Instruction::shuffle(&pair[0], &pair[1], indices))
            };
            parts = pairs.map(unzip).collect();
        }
        parts
    }
}
