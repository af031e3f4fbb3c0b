//! Functions, entry points, exports, and the initialisers of statics.

use super::state::{Chain, Emitter, Frame, Place};
use crate::problem::line_of;
use crate::text::token::spell;
use crate::typed::program::{Entry, GlobalKind};
use crate::typed::tree::{FunctionId, GlobalId, Statement};
use crate::typed::types::Type;
use port_spirv::ir::{self, Direction, Mode, Value};
use port_spirv::spec::{
    Capability, FunctionControl, LinkageType, Op, SelectionControl, StorageClass,
};

impl Emitter<'_> {
    pub(super) fn module_parts(&mut self) {
        let program = self.program;
        // An entry point's arguments come in the order in which the file first uses them.
        let mut used: Vec<usize> = (0..program.globals.len())
            .filter(|&index| program.globals[index].first_use != u32::MAX)
            .collect();
        used.retain(|&index| {
            matches!(
                program.globals[index].kind,
                GlobalKind::Resource(_) | GlobalKind::Block(..) | GlobalKind::Special(..)
            )
        });
        used.sort_by_key(|&index| program.globals[index].first_use);
        used.into_iter().for_each(|index| _ = self.global(GlobalId(index)));

        let mut roots: Vec<ir::Id> =
            program.carriers.iter().map(|&id| self.global(id).id).collect();
        let exports = (0..program.functions.len())
            .filter(|&index| program.functions[index].linkage == Some(LinkageType::Export));
        let exports: Vec<ir::Id> =
            exports.map(|index| self.function_id(FunctionId(index), false).0).collect();
        let initialiser = (!program.initialisers.is_empty()).then(|| self.initialiser());
        if let Some(id) = initialiser.filter(|_| !exports.is_empty()) {
            self.module.notes_mut(id).is_initialiser = true;
            roots.push(id.0);
        }
        program.entries.iter().for_each(|entry| self.entry(entry, initialiser));
        let mut next = 0;
        while let Some(&(id, is_precise)) = self.pending.get(next) {
            self.function(id, is_precise);
            next += 1;
        }
        if program.entries.is_empty()
            || self.module.functions.iter().any(|it| self.module.notes(it.id).linkage.is_some())
        {
            self.module.require(Capability::Linkage);
        }
        self.module.prune([roots, exports].concat());
        let reaches = self.module.reaches();
        self.module.list_interfaces(&reaches);
    }

    fn entry(&mut self, entry: &Entry, initialiser: Option<ir::FunctionId>) {
        entry.capabilities.iter().for_each(|&capability| self.module.require(capability));
        let interface = entry.varyings.iter().map(|&id| self.global(id).id).collect();
        let (function, start) =
            (ir::FunctionId(self.module.fresh_id()), self.function_id(entry.start, false));
        self.write_function(function, &Type::Void, Vec::new(), FunctionControl::NONE, |this| {
            let void = this.ty(&Type::Void);
            initialiser
                .into_iter()
                .chain([start])
                .for_each(|callee| _ = this.op(Op::FunctionCall, void, &[callee.0]));
        });
        let notes = self.module.notes_mut(function);
        (notes.name, notes.wave_size) = (entry.name.clone(), entry.wave_size);
        notes.place = line_of(self.source, self.program.function(entry.function).span);
        let modes = entry.modes.iter().map(|(mode, values)| Mode::new(*mode, values)).collect();
        self.module.entry_points.push(ir::Entry {
            model: entry.model,
            function,
            name: entry.name.clone(),
            interface,
            modes,
        });
    }

    /// The function that runs each initialiser, unless another file that has the same header has.
    fn initialiser(&mut self) -> ir::FunctionId {
        let (id, program) = (ir::FunctionId(self.module.fresh_id()), self.program);
        self.write_function(id, &Type::Void, Vec::new(), FunctionControl::NONE, |this| {
            for &(global, function) in &program.initialisers {
                let (variable, ty) = (this.global(global), &program.global(global).ty);
                let run = |this: &mut Self| {
                    let (callee, result) = (this.function_id(function, false), this.ty(ty));
                    let value = this.op(Op::FunctionCall, result, &[callee.0]);
                    this.act(Op::Store, &[variable.id, value.id]);
                };
                match this.shared_identity(global, function) {
                    Some(identity) => {
                        this.once(&identity, run);
                        this.module.notes_mut(variable.id).identity = Some(identity);
                    }
                    None => run(this),
                }
            }
        });
        self.module.notes_mut(id).name = "initialise".to_owned();
        id
    }

    /// What the files that share a static know it by. A constant is shared only if working it out
    /// has an effect, and only by files in which its initialiser reads the same.
    fn shared_identity(&mut self, id: GlobalId, initialiser: FunctionId) -> Option<String> {
        let (global, variable) = (self.program.global(id), self.global(id));
        if !global.is_const {
            return self
                .module
                .notes(variable.id)
                .identity
                .clone()
                .filter(|_| !global.ty.has_resources());
        }
        let has_effects = self.program.reaches(
            initialiser,
            |body| &body.callees,
            |body| body.is_none_or(|body| body.has_effects),
        );
        let [Statement::Return(Some(value))] =
            &self.program.function(initialiser).body.as_ref()?.statements[..]
        else {
            return None;
        };
        let text =
            spell(self.source.tokens.get(value.span.first as usize..=value.span.last as usize)?);
        let is_shared = has_effects && !global.ty.has_resources();
        is_shared.then_some(format!(
            "{} in {} {text}",
            global.name,
            line_of(self.source, global.span)?.file
        ))
    }

    fn once(&mut self, identity: &str, run: impl Fn(&mut Self)) {
        let [no, yes] = [0, 1].map(|bit| self.constant(&Type::BOOL, &[bit]));
        let flag = self.module.add_variable(StorageClass::Private, no.ty, Some(no.id));
        self.module.notes_mut(flag.id).identity = Some(format!("whether set: {identity}"));
        let is_done = self.op(Op::Load, no.ty, &[flag.id]);
        let is_due = self.op(Op::LogicalNot, no.ty, &[is_done.id]);
        self.branch(is_due, SelectionControl::NONE, false, |this, _| {
            this.act(Op::Store, &[flag.id, yes.id]);
            run(this);
        });
    }

    /// The id of a function, which will be written. What `precise` code calls is precise too.
    pub(super) fn function_id(&mut self, id: FunctionId, is_precise: bool) -> ir::FunctionId {
        let key = (
            id,
            is_precise && self.program.function(id).linkage.is_none() && !self.settings.is_strict,
        );
        *self.functions.entry(key).or_insert_with(|| {
            self.pending.push(key);
            ir::FunctionId(self.module.fresh_id())
        })
    }

    fn function(&mut self, own: FunctionId, is_precise: bool) {
        let (function, id) = (self.program.function(own), self.functions[&(own, is_precise)]);
        // Between files all goes by pointer, as with other compilers.
        let by_pointer =
            |direction: Direction| direction != Direction::In || function.linkage.is_some();
        let mut parameters: Vec<Value> = Vec::new();
        for (ty, direction) in &function.parameters {
            let ty = self.ty(ty);
            let ty = if by_pointer(*direction) {
                self.module.pointer_type(StorageClass::Function, ty)
            } else {
                ty
            };
            parameters.push(self.module.fresh_value(ty));
        }
        self.write_function(id, &function.result, parameters.clone(), function.control, |this| {
            let Some(body) = &function.body else { return this.frame.label = None };
            this.frame.function = Some(own);
            this.frame.locals = vec![None; body.locals.len()];
            this.frame.is_precise = is_precise || body.is_precise || this.settings.is_strict;
            this.mark(function.span);
            for (index, ((ty, direction), local)) in
                function.parameters.iter().zip(&body.locals).enumerate()
            {
                let value = parameters[index];
                let is_plain = matches!(ty, Type::Resource(_))
                    || ty.numeric().is_some_and(|(_, shape)| shape.wide().is_none());
                this.module.notes_mut(value.id).name = local.name.to_string();
                this.frame.locals[index] = Some(match by_pointer(*direction) {
                    true => Place::Memory(Chain::of(value)),
                    false if is_plain && !local.is_written => Place::Value(value),
                    false => Place::Memory(Chain::of(this.spill(value))),
                });
            }
            this.statements(&body.statements);
        });
        let name = || {
            self.module.signature(&function.name, parameters.iter().map(|parameter| parameter.ty))
        };
        let linkage = function.linkage.map(|kind| (name(), kind));
        let notes = self.module.notes_mut(id);
        notes.directions = linkage
            .is_some()
            .then(|| function.parameters.iter().map(|&(_, direction)| direction).collect());
        (notes.name, notes.place, notes.linkage) =
            (function.name.clone(), line_of(self.source, function.span), linkage);
    }

    fn write_function(
        &mut self,
        id: ir::FunctionId,
        returned: &Type,
        parameters: Vec<Value>,
        control: FunctionControl,
        body: impl FnOnce(&mut Self),
    ) {
        self.frame = Frame::default();
        let (result, first) = (self.ty(returned), self.label());
        let ty = self.module.intern(ir::Type::Function {
            result,
            parameters: parameters.iter().map(|it| it.ty).collect(),
        });
        self.begin(first);
        body(self);
        if *returned == Type::Void {
            self.end(Op::Return, &[]);
        } else if self.frame.label.is_some() {
            let zero = self.null(returned);
            self.end(Op::ReturnValue, &[zero.id]);
        }
        let Frame { mut blocks, variables, .. } = std::mem::take(&mut self.frame);
        if let Some(first) = blocks.first_mut() {
            first.code.splice(..0, variables);
        }
        self.module.functions.push(ir::Function {
            id,
            result,
            ty,
            control,
            line: None,
            parameters,
            blocks,
        });
    }
}
