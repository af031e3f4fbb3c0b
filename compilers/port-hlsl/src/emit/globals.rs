//! Global variables and specialisation constants, with what the linker must know of them.

use super::composites::words;
use super::expressions::{binary_op, form, unary_op};
use super::state::Emitter;
use super::types::has_short;
use crate::problem::line_of;
use crate::syntax::ast::{Span, Unary};
use crate::typed::layout::Rule;
use crate::typed::program::{Binding, BlockKind, Global, GlobalKind};
use crate::typed::scalar::Scalar;
use crate::typed::tree::{Expr, ExprKind, GlobalId};
use crate::typed::types::{Field, Length, Shape, Type};
use port_spirv::ir::{self, COUNTER_PREFIX, Claim, Instruction, Operand, TypeId, Value};
use port_spirv::spec::{Capability, Decoration, Op, StorageClass};

impl Emitter<'_> {
    /// The pointer to a variable, or the value of a constant.
    pub(super) fn global(&mut self, id: GlobalId) -> Value {
        if let Some(known) = self.globals[id.0] {
            return known;
        }
        let global = self.program.global(id);
        let outer = self.frame.span.replace(global.span);
        let value = match &global.kind {
            GlobalKind::Static(first) => {
                let ty = self.ty(&global.ty);
                let first = match first.as_ref().and_then(Expr::constant) {
                    _ if global.ty.has_resources() => None,
                    Some(leaves) => Some(self.constant(&global.ty, leaves).id),
                    None => Some(self.module.null(ty).id),
                };
                self.module.add_variable(StorageClass::Private, ty, first)
            }
            GlobalKind::GroupShared => {
                let ty = self.ty(&global.ty);
                self.module.add_variable(StorageClass::Workgroup, ty, None)
            }
            GlobalKind::Varying(class, decorations) => {
                if has_short(&global.ty) {
                    self.module.require(Capability::StorageInputOutput16);
                }
                let ty = self.ty(&global.ty);
                let variable = self.module.add_variable(*class, ty, None);
                self.module.notes_mut(variable.id).decorations = decorations.clone();
                variable
            }
            GlobalKind::Resource(binding) => self.resource(id, binding),
            GlobalKind::Block(kind, fields, binding) => {
                self.block_variable(global, *kind, fields, binding)
            }
            GlobalKind::Member(block, _) => return self.global(*block),
            GlobalKind::Derived(value) => {
                let value = self.special(value);
                return *self.globals[id.0].insert(value);
            }
            &GlobalKind::Special(number, bits) => {
                let (scalar, ty) = (
                    global.ty.numeric().map_or(Scalar::U32, |(scalar, _)| scalar),
                    self.ty(&global.ty),
                );
                let constant = match (scalar, bits) {
                    (Scalar::Bool, 0) => self.add_constant(Op::SpecConstantFalse, ty, Vec::new()),
                    (Scalar::Bool, _) => self.add_constant(Op::SpecConstantTrue, ty, Vec::new()),
                    _ => self.add_constant(Op::SpecConstant, ty, words(scalar, bits)),
                };
                self.module.notes_mut(constant.id).decorate(Decoration::SpecId, &[number]);
                constant
            }
        };
        self.frame.span = outer;
        let (place, is_own) = (
            line_of(self.source, global.span),
            matches!(global.kind, GlobalKind::Static(_) | GlobalKind::GroupShared),
        );
        let notes = self.module.notes_mut(value.id);
        notes.name = if is_own { global.name.clone() } else { global.name.replace("::", "_") };
        // A constant may differ between files, by their macros, and has no state to share.
        notes.identity = place
            .as_ref()
            .filter(|_| is_own && !global.is_const)
            .map(|place| format!("{} in {}", global.name, place.file));
        notes.place = place;
        *self.globals[id.0].insert(value)
    }

    fn bind(&mut self, variable: Value, claim: Claim, set: u32, number: u32) {
        let notes = self.module.notes_mut(variable.id);
        notes
            .decorate(Decoration::DescriptorSet, &[set])
            .decorate(Decoration::Binding, &[number])
            .claim = Some(claim);
    }

    fn resource(&mut self, id: GlobalId, binding: &Binding) -> Value {
        let global = self.program.global(id);
        let Type::Resource(resource) = global.ty.innermost() else {
            unreachable!("the checker gives a resource here")
        };
        let (class, held) = self.held(resource, binding.format);
        let variable = self.one_or_many(&global.ty, class, held, global.span);
        self.bind(variable, binding.claim, binding.set, binding.number);
        let notes = self.module.notes_mut(variable.id);
        binding
            .attachment
            .into_iter()
            .for_each(|index| _ = notes.decorate(Decoration::InputAttachmentIndex, &[index]));
        if binding.is_coherent {
            notes.decorate(Decoration::Coherent, &[]);
        }
        if resource.has_counter() {
            let block = self.counter_block();
            let counter = self.one_or_many(&global.ty, class, block, global.span);
            self.bind(
                counter,
                binding.counter.map_or(Claim::None, |_| Claim::Explicit),
                binding.set,
                binding.counter.unwrap_or(0),
            );
            let notes = self.module.notes_mut(counter.id);
            (notes.name, notes.place) = (
                format!("{COUNTER_PREFIX}{}", global.name.replace("::", "_")),
                line_of(self.source, global.span),
            );
            self.counters.insert(id.0, counter);
        }
        variable
    }

    /// A variable with as many of `held` as `ty` has resources, in one dimension.
    fn one_or_many(&mut self, ty: &Type, class: StorageClass, held: TypeId, span: Span) -> Value {
        let length = match (ty, ty.leaves().map(u32::try_from)) {
            (Type::Array(..), Some(Ok(count))) => Length::Fixed(count),
            (Type::Array(element, length @ Length::Special(_)), _)
                if !matches!(**element, Type::Array(..)) =>
            {
                *length
            }
            (Type::Array(..), _) => Length::Open,
            _ => return self.module.add_variable(class, held, None),
        };
        self.frame.span = Some(span);
        if length == Length::Open {
            self.module.require(Capability::RuntimeDescriptorArray);
        }
        let array = self.array(held, length);
        let array = self.module.intern(array);
        self.module.add_variable(class, array, None)
    }

    fn block_variable(
        &mut self,
        global: &Global,
        kind: BlockKind,
        fields: &[Field],
        binding: &Binding,
    ) -> Value {
        let (class, rule) = match (kind, self.settings.uniform) {
            (BlockKind::Loose, Rule::Standard { .. }) => {
                (StorageClass::Uniform, Rule::Standard { is_uniform: true, is_relaxed: false })
            }
            (BlockKind::Loose | BlockKind::Constants, rule) => (StorageClass::Uniform, rule),
            (BlockKind::Texture, _) => (StorageClass::StorageBuffer, self.settings.storage),
            (BlockKind::Push, _) => (StorageClass::PushConstant, self.settings.storage),
        };
        let block = self.block(
            &format!("type.{}", global.name.replace("::", "_")),
            fields,
            rule,
            class,
            false,
        );
        let variable = self.module.add_variable(class, block, None);
        if kind != BlockKind::Push {
            self.bind(variable, binding.claim, binding.set, binding.number);
        }
        variable
    }

    fn add_constant(&mut self, op: Op, ty: TypeId, operands: Vec<Operand>) -> Value {
        let result = self.module.fresh_value(ty);
        self.module.define(
            result.id,
            ir::Global::Value(Instruction { op, result: Some(result), operands }),
        );
        result
    }

    /// What a driver works out from specialisation constants.
    fn special(&mut self, expr: &Expr) -> Value {
        let scalar = form(expr).0;
        let (op, operands) = match &expr.kind {
            ExprKind::Global(id) => return self.global(*id),
            ExprKind::Unary(Unary::Plus, value) => return self.special(value),
            ExprKind::Unary(operator, value) => {
                (unary_op(*operator, scalar), vec![self.special(value)])
            }
            ExprKind::Conditional(parts) => {
                (Op::Select, parts.iter().map(|part| self.special(part)).collect())
            }
            ExprKind::Binary(operator, parts) => {
                let (left, mut right) = (self.special(&parts[0]), self.special(&parts[1]));
                if operator.shifts() {
                    let mask = self.number(scalar, Shape::Scalar, 31);
                    right = self.special_op(Op::BitwiseAnd, scalar, &[right, mask]);
                }
                (binary_op(*operator, form(&parts[0]).0), vec![left, right])
            }
            ExprKind::Convert(value) => match (form(value).0, self.special(value)) {
                (from, value) if from.stored() == scalar.stored() => return value,
                (Scalar::Bool, value) => (
                    Op::Select,
                    vec![
                        value,
                        self.number(scalar, Shape::Scalar, 1),
                        self.number(scalar, Shape::Scalar, 0),
                    ],
                ),
                // Shaders have no cast among these operations.
                (from, value) => (
                    if scalar == Scalar::Bool { Op::INotEqual } else { Op::IAdd },
                    vec![value, self.number(from, Shape::Scalar, 0)],
                ),
            },
            _ => return self.value(expr),
        };
        self.special_op(op, scalar, &operands)
    }

    fn special_op(&mut self, op: Op, scalar: Scalar, operands: &[Value]) -> Value {
        let (ty, operands) =
            (self.scalar(scalar), operands.iter().map(|operand| Operand::Id(operand.id)));
        self.module.intern_constant(
            Op::SpecConstantOp,
            ty,
            [Operand::Literal(op as u32)].into_iter().chain(operands).collect(),
        )
    }
}
