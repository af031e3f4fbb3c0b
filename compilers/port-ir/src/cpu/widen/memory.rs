//! Loads and stores: in one piece where neighbouring lanes have neighbouring addresses.

use super::{Line, Register, Value, Widener};
use crate::cpu::ir::{Block, Operand, Type};

const INDEX: Type = Type::Integer(32);

/// An access of `count` components at each lane's address.
struct Access {
    count: u64,
    /// A component as it is stored: an integer is widened to whole bytes.
    stored: Type,
    addresses: Register,
    /// Present if the lanes may be adjacent.
    line: Option<Line>,
    align: u64,
}

impl Widener<'_> {
    pub(super) fn gather(
        &mut self,
        ty: &Type,
        address: &Operand<'_>,
        align: u64,
    ) -> Option<Vec<Register>> {
        let access = self.access(ty, address, align)?;
        let (wide, undefined) = (self.wide(&access.stored), |ty: &Type| Register {
            ty: ty.clone(),
            name: "undef".into(),
        });
        let slots: Vec<_> = (0..access.count).map(|_| self.slot(&wide)).collect();
        self.either_way(
            &access,
            |this, first, mask| {
                let flat = Type::Vector(access.count * this.lanes, Box::new(access.stored.clone()));
                let function = format!("llvm.masked.load.{}.{}", flat.suffix(), first.ty.suffix());
                let call = this.call(
                    &flat,
                    &function,
                    &[first.clone(), Register::constant(&INDEX, align), mask, undefined(&flat)],
                );
                let packed = this.emit(&flat, call);
                this.deinterleave(&packed, access.count)
                    .iter()
                    .zip(&slots)
                    .for_each(|(part, slot)| this.store(part, slot, None));
            },
            |this, index, addresses, align| {
                let function =
                    format!("llvm.masked.gather.{}.{}", wide.suffix(), addresses.ty.suffix());
                let call = this.call(
                    &wide,
                    &function,
                    &[addresses, align, this.active(), undefined(&wide)],
                );
                let part = this.emit(&wide, call);
                this.store(&part, &slots[index], None);
            },
        );
        let exact = self.wide(ty.lanes().1);
        let part = |slot| {
            let part = self.load(slot);
            if exact == wide {
                part
            } else {
                self.emit(&exact, format_args!("trunc {part} to {exact}"))
            }
        };
        Some(slots.iter().map(part).collect())
    }

    pub(super) fn scatter(
        &mut self,
        value: &Operand<'_>,
        address: &Operand<'_>,
        align: u64,
    ) -> Option<()> {
        let access = self.access(&value.ty, address, align)?;
        let wide = self.wide(&access.stored);
        let mut parts = self.parts(value)?;
        for part in parts.iter_mut().filter(|part| part.ty != wide) {
            *part = self.emit(&wide, format_args!("zext {part} to {wide}"));
        }
        self.either_way(
            &access,
            |this, first, mask| {
                let packed = this.interleave(&parts);
                let function =
                    format!("llvm.masked.store.{}.{}", packed.ty.suffix(), first.ty.suffix());
                let call = this.call(
                    &Type::Void,
                    &function,
                    &[packed, first.clone(), Register::constant(&INDEX, align), mask],
                );
                this.effect(call);
            },
            |this, index, addresses, align| {
                let function =
                    format!("llvm.masked.scatter.{}.{}", wide.suffix(), addresses.ty.suffix());
                let call = this.call(
                    &Type::Void,
                    &function,
                    &[parts[index].clone(), addresses, align, this.active()],
                );
                this.effect(call);
            },
        );
        Some(())
    }

    fn access(&mut self, ty: &Type, address: &Operand<'_>, align: u64) -> Option<Access> {
        let ((count, _), lane) = (self.components(ty)?, ty.lanes().1);
        let size = self.types.size(lane);
        let stored = match lane {
            Type::Integer(1) if count == 1 => Type::Integer(8),
            Type::Integer(bits) if *bits != 8 * size => return None,
            _ => lane.clone(),
        };
        let line = match self.value(address) {
            Value::Varying(_, line) => line.filter(|line| line.stride == (count * size) as i64),
            Value::Uniform(_) => None,
        };
        Some(Access { count, stored, addresses: self.parts(address)?.pop()?, line, align })
    }

    /// Emits `adjacent`, given the first address and a mask, for when the lanes are; and `apart` for
    /// each component, given its index, addresses and alignment, for when they are not.
    fn either_way(
        &mut self,
        access: &Access,
        adjacent: impl FnOnce(&mut Self, &Register, Register),
        mut apart: impl FnMut(&mut Self, usize, Register, Register),
    ) {
        let [likely, otherwise, done] = [(); 3].map(|()| self.fresh());
        if let Some(Line { first, holds, .. }) = &access.line {
            self.effect(format!("br {holds}, label {likely}, label {otherwise}, !prof !{{!\"branch_weights\", i32 2000, i32 1}}"));
            self.blocks.push(Block::new(likely));
            let active = self.active();
            let mask = self.shuffle(
                &active,
                &active,
                (0..access.count * self.lanes).map(|at| at / access.count),
            );
            adjacent(self, first, mask);
            self.effect(format!("br label {done}"));
            self.blocks.push(Block::new(otherwise));
        }
        let (stored, addresses) = (&access.stored, &access.addresses);
        let align = Register::constant(&INDEX, access.align.min(self.types.size(stored)));
        for index in 0..access.count as usize {
            let addresses = self.emit(
                &addresses.ty,
                format_args!("getelementptr {stored}, {addresses}, i64 {index}"),
            );
            apart(self, index, addresses, align.clone());
        }
        self.effect(format!("br label {done}"));
        self.blocks.push(Block::new(done));
    }

    /// Up to four components as memory has them: all of the first lane, then all of the second.
    pub(super) fn interleave(&mut self, parts: &[Register]) -> Register {
        let (lanes, count) = (self.lanes, parts.len() as u64);
        let part = |index: usize| &parts[index.min(parts.len() - 1)];
        let [low, high] =
            [0, 2].map(|index| self.shuffle(part(index), part(index + 1), 0..2 * lanes));
        self.shuffle(&low, &high, (0..count * lanes).map(|at| at % count * lanes + at / count))
    }

    pub(super) fn deinterleave(&mut self, packed: &Register, count: u64) -> Vec<Register> {
        (0..count)
            .map(|index| {
                self.shuffle(packed, packed, (0..self.lanes).map(|lane| lane * count + index))
            })
            .collect()
    }
}
