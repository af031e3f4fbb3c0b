//! Loads and stores: in one piece where neighbouring lanes have neighbouring addresses.

use super::widener::{Line, Obstacle, Result, Wide, Widener};
use crate::cpu::ir::{Cast, Instruction, Operand, Type, space};

/// An access of `count` components at each lane's address.
struct Access {
    count: u64,
    /// A component as it is stored: an integer is widened to whole bytes.
    stored: Type,
    addresses: Operand,
    /// Present if the lanes may be adjacent.
    line: Option<Line>,
    align: Operand,
}

/// Where an access goes, and which elements of it.
enum Place {
    /// All components of all lanes, from this address on.
    Adjacent(Operand, Operand),
    /// One component, at these addresses.
    Apart(usize, Operand, Operand),
    /// All components of one lane, at this address.
    Lane(u64, Operand),
}

impl Widener<'_> {
    pub(super) fn gather(&mut self, address: &Operand, load: &Instruction) -> Result<Vec<Operand>> {
        let access = self.access(&load.ty, address, load)?;
        let wide = self.wide(&access.stored);
        let slots: Vec<_> = (0..access.count).map(|_| self.slot(&wide)).collect();
        let masked = |name: &str, ty: &Type, from: Operand, mask| {
            let function = format!("llvm.masked.{name}.{}.{}", ty.suffix(), from.ty.suffix());
            Instruction::call(
                ty,
                function,
                &[from, access.align.clone(), mask, Operand::undefined(ty)],
            )
        };
        let mut rows = Vec::new();
        self.either_way(&access, |this, place| {
            let packed = match place {
                Place::Adjacent(first, mask) => this.emit(masked(
                    "load",
                    &Type::vector(access.count * this.lanes, &access.stored),
                    first,
                    mask,
                )),
                Place::Apart(index, addresses, mask) => {
                    let part = this.emit(masked("gather", &wide, addresses, mask));
                    return this.store(&part, &slots[index], None);
                }
                Place::Lane(lane, address) => {
                    let row = Instruction::load(&load.ty, &address);
                    rows.push(this.emit(Instruction { access: load.access.clone(), ..row }));
                    if lane + 1 < this.lanes {
                        return;
                    }
                    this.concatenate(&rows)
                }
            };
            let parts = this.deinterleave(&packed, access.count);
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
        let access = self.access(&value.ty, address, store)?;
        let (wide, mut parts) = (self.wide(&access.stored), self.parts(value)?);
        for part in parts.iter_mut().filter(|part| part.ty != wide) {
            *part = self.emit(Instruction::cast(Cast::ZeroExtend, part, &wide));
        }
        let masked = |name: &str, value: Operand, to: Operand, mask| {
            let function = format!("llvm.masked.{name}.{}.{}", value.ty.suffix(), to.ty.suffix());
            Instruction::call(&Type::Void, function, &[value, to, access.align.clone(), mask])
        };
        let mut packed = None;
        self.either_way(&access, |this, place| {
            let instruction = match place {
                Place::Adjacent(first, mask) => {
                    masked("store", this.interleave(&parts), first, mask)
                }
                Place::Apart(index, addresses, mask) => {
                    masked("scatter", parts[index].clone(), addresses, mask)
                }
                Place::Lane(lane, address) => {
                    let packed = packed.get_or_insert_with(|| this.interleave(&parts));
                    let row = this.pick(packed, lane * access.count..(lane + 1) * access.count);
                    Instruction {
                        access: store.access.clone(),
                        ..Instruction::store(&row, &address)
                    }
                }
            };
            this.code.push(instruction);
        });
        Ok(())
    }

    fn access(&mut self, ty: &Type, address: &Operand, scalar: &Instruction) -> Result<Access> {
        let ((count, _), lane) = (self.components(ty)?, ty.lanes().1);
        let size = self.types.size(lane);
        let stored = match lane {
            Type::Integer(1) if count == 1 => Type::BYTE,
            Type::Integer(bits) if *bits != 8 * size => return Err(Obstacle::Instruction),
            _ => lane.clone(),
        };
        let line = match self.value(address) {
            Wide::Varying(_, line) => line.filter(|line| line.stride == (count * size) as i64),
            Wide::Uniform(_) => None,
        };
        let align = Operand::i32(scalar.access.align.map_or(size, |align| align.min(size)));
        Ok(Access { count, stored, addresses: self.part(address)?, line, align })
    }

    /// Has `emit` make the access for when the lanes are adjacent, and for when they are not.
    fn either_way(&mut self, access: &Access, mut emit: impl FnMut(&mut Self, Place)) {
        let [likely, otherwise, done] = [(); 3].map(|()| self.code.fresh());
        if let Some(Line { first, holds, .. }) = &access.line {
            let weights = r#"!{!"branch_weights", i32 2000, i32 1}"#;
            self.end(
                Instruction::branch(holds, &likely, &otherwise).attach("prof", weights),
                &likely,
            );
            let mask = self
                .pick(&self.active(), (0..access.count * self.lanes).map(|at| at / access.count));
            emit(self, Place::Adjacent(first.clone(), mask));
            self.end(Instruction::jump(&done), otherwise);
        }
        if access.count > 2 {
            let addresses = self.harmless(access);
            for lane in 0..self.lanes {
                let address = self.emit(Instruction::extract(&addresses, lane));
                emit(self, Place::Lane(lane, address));
            }
        } else {
            let (addresses, mask) = match self.level.has_masks {
                true => (access.addresses.clone(), self.active()),
                false => (self.harmless(access), Operand::integer(&self.wide(&Type::BOOL), true)),
            };
            for index in 0..access.count {
                let addresses = self.emit(Instruction::element(
                    &access.stored,
                    &addresses,
                    &Operand::i64(index),
                ));
                emit(self, Place::Apart(index as usize, addresses, mask.clone()));
            }
        }
        self.go_on(&done);
    }

    /// The addresses, with that of a spare slot in each idle lane. This saves a branch for each lane.
    fn harmless(&mut self, access: &Access) -> Operand {
        let Some(mask) = self.mask.clone() else { return access.addresses.clone() };
        let mut spare =
            self.slots.emit(Instruction::alloca(&Type::vector(access.count, &access.stored)));
        let pointer = access.addresses.ty.lanes().1;
        if *pointer != Type::Pointer(space::PRIVATE) {
            spare = self.emit(Instruction::cast(Cast::Space, &spare, pointer));
        }
        let spare = self.splat(&spare);
        self.emit(Instruction::select(&mask, &access.addresses, &spare))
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
        let (lanes, count, all) = (self.lanes, parts.len() as u64, self.concatenate(parts));
        self.pick(&all, (0..count * lanes).map(|at| at % count * lanes + at / count))
    }

    pub(super) fn deinterleave(&mut self, packed: &Operand, count: u64) -> Vec<Operand> {
        (0..count)
            .map(|index| self.pick(packed, (0..self.lanes).map(|lane| lane * count + index)))
            .collect()
    }
}
