//! Sends each instruction to the code for its kind.

use super::reader::{Item, Reader, Result, Scalar, ids, lacking, malformed};
use crate::checks::{Event, GLOBAL_FENCE, LOCAL_FENCE};
use crate::ir::builtins::{Builtin, Kind, Routine};
use crate::shader::code::{GROUP, TRUE, Value, ZERO, word};
use port_spirv::ir::{Id, Instruction, Operand, Type, View};
use port_spirv::spec::{GlslStd450Op, MemorySemantics, Op, Scope, StorageClass};

/// The arguments that `runtime/waves.rs` has room for.
const MOST_PRINTED: usize = 64;

impl Reader<'_> {
    /// Any instruction but a phi or a terminator.
    pub fn instruction(&mut self, instruction: &Instruction) -> Result<Item> {
        let operands = &*instruction.operands;
        let values = match (instruction.view(), instruction.op) {
            (View::Malformed, _) => return Err(malformed()),
            (View::Line { file, line }, _) => {
                if self.target.is_checked {
                    self.code.site =
                        self.names.site(self.module.text(file).unwrap_or_default(), line);
                }
                Vec::new()
            }
            (View::Merge { .. }, _) | (_, Op::NoLine | Op::Nop) => Vec::new(),
            (View::Variable { result, initialiser }, _) => {
                return self.variable(result, StorageClass::Function, initialiser);
            }
            (View::AccessChain { base, indices, .. }, _) => {
                return self.access_chain(base, indices);
            }
            (View::Load { pointer, .. }, _) => return self.load(pointer),
            (View::Copy { value, .. }, _) => return self.item(value),
            (View::Store { pointer, value }, _) => self.store_at(pointer, &self.values(value)?)?,
            (_, Op::CopyMemory) => {
                let [to, from] = ids(operands)?;
                let loaded = self.load(from)?;
                self.store_at(to, &loaded.values)?
            }
            (View::Call { callee, arguments, .. }, _) => {
                let arguments = arguments.iter().filter_map(Operand::id).map(|it| self.item(it));
                self.call(callee, arguments.collect::<Result<_>>()?)?
            }
            (View::Atomic { pointer, rest, .. }, _) => self.atomic(instruction, pointer, rest)?,
            (_, Op::ArrayLength) => self.array_length(ids::<1>(operands)?[0])?,
            (_, Op::ControlBarrier) => {
                let [execution, memory, semantics] = ids(operands)?;
                self.barrier(
                    self.module.constant(execution) == Some(Scope::Workgroup as u32),
                    memory,
                    semantics,
                )
            }
            (_, Op::MemoryBarrier) => {
                let [memory, semantics] = ids(operands)?;
                self.barrier(false, memory, semantics)
            }
            (View::Extended { result, set, number, arguments }, _) => {
                match self.module.text(set).unwrap_or_default() {
                    "GLSL.std.450" => self.extended(
                        GlslStd450Op::from_u32(number).ok_or_else(malformed)?,
                        result,
                        arguments,
                    )?,
                    "NonSemantic.DebugPrintf" => self.print(arguments)?,
                    name if name.starts_with("NonSemantic.") || self.module.is_debug_set(set) => {
                        Vec::new()
                    }
                    name => return Err(lacking(name)),
                }
            }
            (_, Op::SampledImage | Op::Image | Op::ImageTexelPointer) => {
                return self.image_handle(instruction);
            }
            (View::Texel { .. }, _) => self.texel(instruction)?,
            (_, op) => {
                let result = instruction.result.ok_or_else(|| lacking(op))?;
                let kinds = [Self::composite, Self::image_query, Self::wave, Self::arithmetic];
                let values =
                    kinds.into_iter().find_map(|read| read(self, op, result, operands).transpose());
                let values = values.ok_or_else(|| lacking(op))??;
                let expected = self.scalars_of(result.ty)?;
                let fits = values
                    .iter()
                    .map(|&it| self.code.kind(it))
                    .eq(expected.iter().map(|it| it.kind()));
                fits.then_some(values).ok_or_else(malformed)?
            }
        };
        Ok(Item::of(values))
    }

    pub fn store_at(&mut self, pointer: Id, values: &[Value]) -> Result<Vec<Value>> {
        let (place, indices) = self.place(pointer)?;
        self.store(&place, &indices, values).map(|()| Vec::new())
    }

    fn barrier(&mut self, waits: bool, memory: Id, semantics: Id) -> Vec<Value> {
        let semantics =
            MemorySemantics::from_bits_retain(self.module.constant(semantics).unwrap_or(!0));
        let is_global =
            semantics.intersects(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY);
        let within =
            [Scope::Workgroup, Scope::Subgroup, Scope::Invocation].map(|it| Some(it as u32));
        if is_global && !within.contains(&self.module.constant(memory)) {
            self.code.call(Routine::Fence, &[]);
            self.report(Event::Fence, 0, [ZERO; 2], TRUE);
        }
        if waits {
            let is_local = semantics.contains(MemorySemantics::WORKGROUP_MEMORY);
            let flags = u32::from(is_local) * LOCAL_FENCE + u32::from(is_global) * GLOBAL_FENCE;
            self.report(Event::Barrier, 0, [word(flags), ZERO], TRUE);
            self.code.call(Routine::Barrier, &[]);
        }
        Vec::new()
    }

    fn print(&mut self, arguments: &[Operand]) -> Result<Vec<Value>> {
        let (format, arguments) = arguments.split_first().ok_or_else(malformed)?;
        let format = format.id().and_then(|it| self.module.text(it)).ok_or_else(malformed)?;
        if arguments.len() > MOST_PRINTED {
            return Err(format!("prints over {MOST_PRINTED} values at once"));
        }
        // Each word, with the size of the argument if it is its first.
        let mut words = Vec::new();
        for argument in arguments.iter().filter_map(Operand::id) {
            let (ty, values) = (self.module.lane(self.type_of(argument)?), self.values(argument)?);
            let scalar = self.scalar_of(ty)?;
            let mut size = values.len().next_power_of_two() as u32
                * if scalar.kind() == Kind::Long { 8 } else { 4 };
            (1..=128).contains(&size).then_some(()).ok_or_else(malformed)?;
            for value in values {
                let is_signed = matches!(self.module.ty(ty), Type::Int { signed: true, .. });
                let value = self.sign_extend(value, if is_signed { scalar } else { Scalar::Bool });
                words.extend(
                    self.split(value).into_iter().map(|it| (it, std::mem::take(&mut size))),
                );
            }
        }
        let text = Operand::string(format).iter().filter_map(Operand::literal).collect();
        let count = words.len() as u32;
        let [format, rows] = [Builtin::Table(text), Builtin::Stack(2 * count)]
            .map(|it| self.code.add(it, &[], &[Kind::Pointer])[0]);
        for (at, (value, size)) in (0..).zip(words) {
            self.code.call(Routine::PackPrinted, &[rows, word(at), word(size), value]);
        }
        Ok(self.code.call(Routine::Print, &[GROUP, format, rows, word(count)]))
    }
}
