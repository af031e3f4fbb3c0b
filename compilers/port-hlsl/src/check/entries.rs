//! Entry points. Each gets a function that reads its inputs, calls it, and writes its outputs.

use super::state::{Checker, Outcome, ROOT, misuse};
use crate::syntax::ast::{self, Attribute, Name, Qualifier, attribute};
use crate::typed::program::{Body, Entry};
use crate::typed::tree::{Expr, ExprKind, FunctionId, Statement};
use crate::typed::types::{Type, Varying};
use port_model::Stage;
use port_spirv::ir::Direction;
use port_spirv::spec::ExecutionModel::{Fragment, GLCompute, Vertex};
use port_spirv::spec::StorageClass::{Input, Output};
use port_spirv::spec::{ExecutionMode, ExecutionModel};
use std::rc::Rc;

impl Checker<'_> {
    pub(super) fn make_entries(&mut self) {
        for id in (0..self.signatures.len()).map(FunctionId) {
            let signature = &self.signatures[id.0];
            let Some((written, context)) =
                signature.definition.map(|index| signature.declarations[index].clone())
            else {
                continue;
            };
            let attributes: Vec<Attribute> =
                signature.declarations.iter().flat_map(|(it, _)| it.attributes.clone()).collect();
            let function = self.program.function(id);
            let named = self
                .options
                .entries
                .iter()
                .find(|(name, _)| *name == function.name)
                .map(|&(_, stage)| stage);
            let marked =
                attribute(&attributes, "shader").and_then(|it| it.arguments.first()?.string());
            let model = match (named, marked) {
                _ if function.is_method || context.instance.is_some() => continue,
                (Some(Stage::Vertex), _) | (None, Some("vertex")) => Vertex,
                (Some(Stage::Fragment), _) | (None, Some("pixel")) => Fragment,
                (Some(_), _) | (None, Some(_)) => GLCompute,
                // A helper that has the attribute by mistake is no entry point.
                _ if function.result == Type::Void
                    && attribute(&attributes, "numthreads").is_some() =>
                {
                    GLCompute
                }
                _ => continue,
            };
            let made = self.within(context, |this| this.entry(id, model, &written, &attributes));
            let entry = self.recover(made);
            self.program.entries.extend(entry);
        }
    }

    fn entry(
        &mut self,
        function: FunctionId,
        model: ExecutionModel,
        written: &ast::Function,
        attributes: &[Attribute],
    ) -> Outcome<Entry> {
        let (name, span) = (self.program.function(function).name.clone(), written.name.span);
        let start = self.add_plain_function(name.clone(), span, Type::Void, Vec::new());
        let (modes, capabilities, varyings, inputs) = Default::default();
        let wave_size = self.attribute_number(attributes, "wavesize", 0)?;
        let mut entry = Entry {
            name,
            model,
            function,
            start,
            modes,
            capabilities,
            wave_size,
            varyings,
            inputs,
        };
        if let Some(size) = attribute(attributes, "wavesize") {
            let chosen = self
                .attribute_number(attributes, "wavesize", 2)?
                .or(wave_size)
                .filter(|it| it.is_power_of_two() && (4..=128).contains(it));
            entry.wave_size = Some(chosen.ok_or_else(|| {
                misuse("a wave has 4, 8, 16, 32, 64 or 128 lanes", size.name.span)
            })?);
        }
        if model == GLCompute {
            let threads = attribute(attributes, "numthreads").filter(|it| it.arguments.len() == 3);
            let threads = threads
                .ok_or_else(|| misuse("a compute shader needs `[numthreads(x, y, z)]`", span))?;
            entry.modes.push((
                ExecutionMode::LocalSize,
                threads.arguments.iter().map(|it| self.constant_u32(it)).collect::<Outcome<_>>()?,
            ));
        } else if model == Fragment {
            entry.modes.push((ExecutionMode::OriginUpperLeft, Vec::new()));
            entry.modes.extend(
                attribute(attributes, "earlydepthstencil")
                    .map(|_| (ExecutionMode::EarlyFragmentTests, Vec::new())),
            );
        }
        let (steps, body) =
            self.in_frame(Some(start), |this| this.steps(&mut entry, written, attributes));
        self.program.functions[start.0].body =
            Some(Body { statements: steps?.into_iter().map(Statement::Expr).collect(), ..body });
        Ok(entry)
    }

    fn steps(
        &mut self,
        entry: &mut Entry,
        written: &ast::Function,
        attributes: &[Attribute],
    ) -> Outcome<Vec<Expr>> {
        let (function, span) = (self.program.function(entry.function), written.name.span);
        let (result, parameters) = (function.result.clone(), function.parameters.clone());
        let (mut steps, mut arguments, mut inputs, mut outputs) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        // Each parameter has the local of its own index.
        let mut local = |name: &Rc<str>, ty: &Type| {
            Expr::new(ty.clone(), ExprKind::Local(self.add_local(name, ty, false)), span)
        };
        let places: Vec<Expr> = written
            .parameters
            .iter()
            .zip(&parameters)
            .map(|(it, (ty, _))| local(&it.declarator.name.text, ty))
            .collect();
        let returned = (result != Type::Void).then(|| local(&"entryPointOutput".into(), &result));
        if let Some(place) = &returned {
            let varying = Varying {
                semantic: written.semantic.clone(),
                qualifiers: written.result.qualifiers,
                attributes: attributes.to_vec(),
            };
            self.list_varyings(
                place.clone(),
                Name { text: "entryPointOutput".into(), span },
                varying,
                &mut None,
                &mut outputs,
            )?;
        }
        for ((parameter, (ty, direction)), place) in
            written.parameters.iter().zip(&parameters).zip(places)
        {
            let (name, annotations) =
                (&parameter.declarator.name, &parameter.declarator.annotations);
            if ty.has_resources() || parameter.ty.qualifiers.has(Qualifier::Uniform) {
                let mut binding = self.binding(&parameter.attributes, annotations)?;
                arguments.push(self.in_scope(ROOT, |this| {
                    this.resources(name.text.to_string(), name.span, ty, &mut binding)
                })?);
                continue;
            }
            let varying = Varying {
                semantic: annotations.semantic.clone(),
                qualifiers: parameter.ty.qualifiers,
                attributes: parameter.attributes.clone(),
            };
            for (skipped, leaves) in [(Direction::Out, &mut inputs), (Direction::In, &mut outputs)]
            {
                if *direction != skipped {
                    self.list_varyings(
                        place.clone(),
                        name.clone(),
                        varying.clone(),
                        &mut None,
                        leaves,
                    )?;
                }
            }
            arguments.push(place);
        }
        self.connect(entry, Input, inputs, &mut steps)?;
        let call = self.call(entry.function, None, arguments, span)?;
        steps.push(if let Some(place) = returned { place.assign(call) } else { call });
        self.connect(entry, Output, outputs, &mut steps).map(|()| steps)
    }
}
