//! `inspect`: an interface, for people.

use crate::{Report, Result};
use port_model::{
    Access, Artifact, Binding, Body, Code, Count, Definition, Element, EntryPoint, Field,
    Interface, Map, ParameterKind, Platform, Record, Slot, Target, Type,
};
use std::path::Path;

/// The kernel's `bpf_map_type`s, in order.
const MAP_KINDS: &str = "unspec hash array prog_array perf_event_array percpu_hash percpu_array \
    stack_trace cgroup_array lru_hash lru_percpu_hash lpm_trie array_of_maps hash_of_maps devmap \
    sockmap cpumap xskmap sockhash cgroup_storage reuseport_sockarray percpu_cgroup_storage queue \
    stack sk_storage devmap_hash struct_ops ringbuf inode_storage task_storage bloom_filter \
    user_ringbuf cgrp_storage arena";

pub fn run(file: &Path) -> Result<Report> {
    let in_file = |cause: &str| format!("cannot inspect `{}`: {cause}", file.display());
    let bytes = std::fs::read(file).map_err(|error| in_file(&error.to_string()))?;
    let interface = port_build::inspect(&bytes).map_err(|error| {
        let causes: Vec<&str> = error.diagnostics().iter().map(|it| it.message.as_str()).collect();
        in_file(&causes.join("; "))
    })?;
    let (mut lines, mut json) = (Printer(&interface).lines(), serde_json::to_value(&interface)?);
    let remarks = Artifact::from_bytes(&bytes).map(|it| cpu_remarks(&it)).unwrap_or_default();
    if !remarks.is_empty() {
        lines.push(String::new());
        lines.extend(remarks.iter().cloned());
        json["cpu"] = remarks.into();
    }
    Ok(Report { text: lines.join("\n") + "\n", json })
}

/// What the CPU device cannot run, or not at its full speed.
fn cpu_remarks(artifact: &Artifact) -> Vec<String> {
    let mut remarks = Vec::new();
    for Target { platform, code, .. } in &artifact.targets {
        match (platform, code) {
            (Platform::Cpu(_), Err(reason)) => {
                remarks.push(format!("{platform} has no code: {reason}"))
            }
            (_, Ok(Code::Cpu(code))) => {
                remarks.extend(
                    code.refusals
                        .values()
                        .map(|reason| format!("{platform} refuses one: {reason}")),
                );
                let narrow =
                    |(name, reason)| format!("{platform} does not widen all of `{name}`: {reason}");
                remarks.extend(code.not_widened.iter().map(narrow));
            }
            _ => {}
        }
    }
    remarks
}

struct Printer<'a>(&'a Interface);

impl Printer<'_> {
    fn lines(&self) -> Vec<String> {
        let interface = self.0;
        let mut lines: Vec<String> =
            interface.entry_points.iter().flat_map(|it| self.entry_point(it)).collect();
        for constant in &interface.spec_constants {
            let ty = constant.default.scalar.rust_name();
            lines.push(format!(
                "specialisation constant {}: {ty} with id {}",
                constant.name, constant.id
            ));
        }
        lines.extend(
            interface.programs.iter().map(|it| format!("program {} in {}", it.name, it.section)),
        );
        lines.extend(interface.maps.iter().map(|map| self.map(map)));
        for global in &interface.globals {
            let (ty, section) = (self.ty(&global.ty), &global.section);
            lines.push(format!(
                "global {}: {ty} at byte {} of {section}",
                global.name, global.offset
            ));
        }
        lines.extend(
            interface.definitions.iter().flat_map(|definition| self.definition(definition)),
        );
        lines
    }

    fn entry_point(&self, entry: &EntryPoint) -> Vec<String> {
        let group = entry
            .group_size
            .map_or(String::new(), |[x, y, z]| format!(", groups of {x} x {y} x {z}"));
        let mut lines = vec![format!("entry point {} ({:?}{group})", entry.name, entry.stage)];
        for parameter in &entry.parameters {
            let kind = match &parameter.kind {
                ParameterKind::Value(element) => self.ty(&element.ty),
                ParameterKind::Buffer(element, Access::Read) => {
                    format!("read-only buffer of {}", self.element(element))
                }
                ParameterKind::Buffer(element, Access::Write) => {
                    format!("buffer of {}", self.element(element))
                }
                ParameterKind::UniformBuffer(element) => {
                    format!("constant buffer of {}", self.element(element))
                }
                ParameterKind::Local(element) => {
                    format!("local memory of {}", self.element(element))
                }
                ParameterKind::Image(image) => {
                    format!("image ({:?}, {:?})", image.dimension, image.access)
                }
                ParameterKind::Other(what) => what.clone(),
                other => format!("{other:?}").to_lowercase(),
            };
            let count = match parameter.count {
                Count::One => String::new(),
                Count::Array(count) => format!("{count} x "),
                Count::Unbounded => "any number x ".to_owned(),
            };
            let descriptor = |Binding { set, binding }| format!("set {set}, binding {binding}");
            let slot = match parameter.slot {
                Slot::Argument(index) => format!("argument {index}"),
                Slot::Descriptor(binding) => descriptor(binding),
                Slot::Uniform { binding, offset, .. } => {
                    format!("{}, byte {offset}", descriptor(binding))
                }
                Slot::PushConstant(offset) => format!("push constants, byte {offset}"),
                other => format!("{other:?}"),
            };
            lines.push(format!("  {}: {count}{kind} ({slot})", parameter.name));
        }
        for (direction, varyings) in [("input", &entry.inputs), ("output", &entry.outputs)] {
            lines.extend(varyings.iter().map(|it| {
                format!("  {}: {} ({direction} {})", it.name, self.ty(&it.ty), it.location)
            }));
        }
        lines
    }

    fn map(&self, map: &Map) -> String {
        let shape = &map.shape;
        let kind = MAP_KINDS
            .split(' ')
            .nth(shape.kind as usize)
            .map_or(format!("kind {}", shape.kind), str::to_owned);
        let sides = [("key", &shape.key), ("value", &shape.value)];
        let types = sides
            .into_iter()
            .filter_map(|(side, ty)| Some(format!(", {side} {}", self.ty(ty.as_ref()?))));
        format!("map {}: {kind} of {}{}", map.name, shape.max_entries, types.collect::<String>())
    }

    fn definition(&self, definition: &Definition) -> Vec<String> {
        let name = self.name(definition);
        let mut lines = vec![String::new()];
        match &definition.body {
            Body::Record(record) => {
                lines.push(format!("struct {name}: {} bytes", record.size));
                lines.extend(self.layout(record));
            }
            Body::Enum(scalar, values) => {
                lines.push(format!("enum {name}: {}", scalar.rust_name()));
                lines.extend(values.iter().map(|(name, value)| format!("  {name} = {value}")));
            }
            Body::Alias(target) => lines.push(format!("type {name} = {}", self.ty(target))),
            other => lines.push(format!("{name}: {other:?}")),
        }
        lines
    }

    /// A row for each member and each gap: its first byte, its size, and what it is.
    fn layout(&self, record: &Record) -> Vec<String> {
        let row = |offset: u64, size: u64, what: &str| format!("  {offset:>6} {size:>6}  {what}");
        let gap = |from: u64, to: u64| (to > from).then(|| row(from, to - from, "(padding)"));
        let mut fields: Vec<&Field> = record.fields.iter().collect();
        fields.sort_by_key(|field| field.offset);
        let (mut rows, mut end) = (vec!["  offset   size".to_owned()], 0);
        for field in fields {
            let (size, bits) = match field
                .bits
                .map(|bits| (bits.skip, bits.skip.saturating_add(bits.width)))
            {
                Some((first, last)) => (last.div_ceil(8).into(), format!(", bits {first}..{last}")),
                None => (self.0.size_of(&field.ty), String::new()),
            };
            rows.extend(gap(end, field.offset));
            rows.push(row(
                field.offset,
                size,
                &format!("{}: {}{bits}", field.name, self.ty(&field.ty)),
            ));
            end = end.max(field.offset.saturating_add(size));
        }
        rows.extend(gap(end, record.size));
        rows
    }

    fn name(&self, definition: &Definition) -> String {
        let namesakes =
            self.0.definitions.iter().filter(|other| other.name == definition.name).count();
        match &definition.qualifier {
            Some(qualifier) if namesakes > 1 => format!("{}_{qualifier}", definition.name),
            _ => definition.name.clone(),
        }
    }

    fn element(&self, element: &Element) -> String {
        match element.stride > self.0.size_of(&element.ty) {
            true => format!("Padded<{}, {}>", self.ty(&element.ty), element.stride),
            false => self.ty(&element.ty),
        }
    }

    fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Scalar(scalar) => scalar.rust_name().to_owned(),
            Type::Vector(scalar, lanes) => format!("[{}; {lanes}]", scalar.rust_name()),
            Type::Matrix { vector: element, count, .. } | Type::Array(element, count) => {
                format!("[{}; {count}]", self.element(element))
            }
            Type::OpenArray(element) => format!("[{}]", self.element(element)),
            Type::Defined(id) => self.name(self.0.definition(*id)),
            other => format!("{other:?}"),
        }
    }
}
