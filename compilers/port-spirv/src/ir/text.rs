//! A module as text, for snapshots and for debugging.

use super::id::Id;
use super::instruction::{Instruction, Operand};
use super::module::{Global, Module};
use super::notes::Decorated;
use spirv::{Capability, Decoration, ExecutionMode};
use std::fmt::{self, Debug};

/// The name of an enumerant, or its number if it is newer than Port.
fn named<T: Debug>(number: u32, known: fn(u32) -> Option<T>) -> String {
    known(number).map_or(number.to_string(), |it| format!("{it:?}"))
}

impl Module {
    /// Types go by their spelling and small constants by their value, so that code reads alone.
    fn show_id(&self, id: Id) -> String {
        match (self.global(id), self.constant(id)) {
            (Some(Global::Type(_)), _) => self.show_type(id),
            (_, Some(value)) if value <= 0xffff => format!("#{value}"),
            _ => format!("{id}{}", self.name(id)),
        }
    }

    fn show_type(&self, id: Id) -> String {
        let ty = super::id::TypeId(id);
        match self.pointer(ty) {
            Some((class, pointee)) => format!("*{class:?} {}", self.show_type(pointee.0)),
            None if self.ty(ty).is_aggregate() => format!("{}{id}", self.spell(ty)),
            None => self.spell(ty),
        }
    }

    fn show_operands(&self, operands: &[Operand]) -> String {
        let show = |operand: &Operand| match *operand {
            Operand::Id(id) => format!(" {}", self.show_id(id)),
            Operand::Literal(word) => format!(" {word}"),
        };
        operands.iter().map(show).collect()
    }

    fn show_decorations(&self, decorations: &[Decorated]) -> String {
        let show = |it: &Decorated| {
            format!(
                " [{}{}]",
                named(it.kind, Decoration::from_u32),
                self.show_operands(&it.operands)
            )
        };
        decorations.iter().map(show).collect()
    }

    fn show_instruction(&self, inst: &Instruction) -> String {
        let body = format!("{:?}{}", inst.op, self.show_operands(&inst.operands));
        let Some(result) = inst.result else { return body };
        let (notes, ty) = (self.notes(result.id), self.show_type(result.ty.0));
        format!(
            "{}{}: {ty} = {body}{}",
            result.id,
            notes.name,
            self.show_decorations(&notes.decorations)
        )
    }

    fn show_global(&self, id: Id, global: &Global) -> Option<String> {
        let notes = self.notes(id);
        let head = match global {
            Global::Type(ty) if ty.is_aggregate() => {
                let members = notes.members.iter().map(|member| {
                    format!("\n  {}{}", member.name, self.show_decorations(&member.decorations))
                });
                let (parts, decorations) =
                    (ty.encode().1, self.show_decorations(&notes.decorations));
                let head = format!(
                    "type {} of{}{decorations}",
                    self.show_type(id),
                    self.show_operands(&parts)
                );
                return Some(head + &members.collect::<String>());
            }
            Global::Type(_) => return None,
            Global::Value(_) if self.constant(id).is_some_and(|value| value <= 0xffff) => {
                return None;
            }
            Global::Value(inst) => return Some(self.show_instruction(inst)),
            Global::Variable(variable) => {
                let first = variable.initialiser.map(|id| format!(" = {}", self.show_id(id)));
                let ty = self.show_type(variable.pointer.ty.0);
                format!("variable {}: {ty}{}", self.show_id(id), first.unwrap_or_default())
            }
            Global::String(text) | Global::Import(text) => format!("{id} = {text:?}"),
        };
        Some(head + &self.show_decorations(&notes.decorations))
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for &capability in &self.capabilities {
            writeln!(f, "capability {}", named(capability, Capability::from_u32))?;
        }
        self.extensions.iter().try_for_each(|extension| writeln!(f, "extension {extension}"))?;
        for entry in &self.entry_points {
            write!(f, "entry {:?} {:?} {}", entry.model, entry.name, entry.function.0)?;
            for mode in &entry.modes {
                write!(
                    f,
                    " [{}{}]",
                    named(mode.kind, ExecutionMode::from_u32),
                    self.show_operands(&mode.operands)
                )?;
            }
            writeln!(f)?;
        }
        for line in self.globals().filter_map(|(id, global)| self.show_global(id, global)) {
            writeln!(f, "{line}")?;
        }
        for function in &self.functions {
            let parameters = function.parameters.iter();
            let parameters: Vec<String> = parameters
                .map(|it| format!("{}: {}", self.show_id(it.id), self.show_type(it.ty.0)))
                .collect();
            let (name, result) = (self.show_id(function.id.0), self.show_type(function.result.0));
            write!(f, "\nfunction {name}({}) -> {result}", parameters.join(", "))?;
            match &self.notes(function.id).linkage {
                Some((name, kind)) => writeln!(f, " {kind:?} {name:?}")?,
                None => writeln!(f)?,
            }
            for block in &function.blocks {
                writeln!(f, "{}:", block.label.0)?;
                block
                    .code
                    .iter()
                    .try_for_each(|inst| writeln!(f, "  {}", self.show_instruction(inst)))?;
            }
        }
        Ok(())
    }
}
