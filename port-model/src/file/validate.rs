//! What readers of an artifact take for granted, checked once when it is read.

use crate::{Artifact, Body, Code, Interface, MapShape, ParameterKind, Platform, Tunable, Type};

/// More than any front end allows, and little enough for a recursive walk.
const MAX_DEPTH: usize = 512;

pub(crate) fn artifact(artifact: &Artifact) -> Result<(), String> {
    types(&artifact.interface)?;
    let (wanted, found) = (Tunable::count(&artifact.tunables), artifact.with_variants().count());
    if wanted != found {
        return Err(format!("its tunables have {wanted} combinations, but it has {found}"));
    }
    for target in &artifact.targets {
        match (&target.platform, &target.code) {
            (_, Err(_)) => {}
            (Platform::Vulkan, Ok(code @ Code::Spirv))
            | (Platform::OpenCl, Ok(code @ Code::OpenCl(_)))
            | (Platform::Cpu(_), Ok(code @ Code::Cpu(_)))
            | (Platform::Ebpf, Ok(code @ Code::Ebpf(_))) => parts(artifact, code)?,
            (platform, _) => return Err(format!("its code for {platform} is of another kind")),
        }
    }
    Ok(())
}

fn parts(artifact: &Artifact, code: &Code) -> Result<(), String> {
    let parts: Vec<&String> = match code {
        Code::Spirv => artifact.interface.entry_points.iter().map(|entry| &entry.name).collect(),
        Code::OpenCl(code) => code.sources.iter().chain(&code.headers).collect(),
        Code::Cpu(code) => code.objects.iter().collect(),
        Code::Ebpf(code) => vec![&code.object],
    };
    match parts.into_iter().find(|part| !artifact.parts.contains_key(*part)) {
        Some(part) => Err(format!("the part `{part}` is missing")),
        None => Ok(()),
    }
}

fn types(interface: &Interface) -> Result<(), String> {
    let mut depths = Vec::new();
    for definition in &interface.definitions {
        let held = match &definition.body {
            Body::Record(record) => {
                let mut widths = record.fields.iter().filter_map(|field| field.bits);
                let is_sound = record.align.is_power_of_two()
                    && record.fields.iter().all(|field| field.offset <= record.size)
                    && widths
                        .all(|bits| bits.skip < 8 && (1..=128 - bits.skip).contains(&bits.width));
                depth(record.fields.iter().map(|field| &field.ty), &depths).filter(|_| is_sound)
            }
            Body::Enum(..) => Some(0),
            Body::Alias(target) => depth([target], &depths),
        };
        depths
            .push(held.ok_or_else(|| format!("the type `{}` is malformed", definition.name))? + 1);
    }

    let mut used: Vec<&Type> = interface.globals.iter().map(|global| &global.ty).collect();
    for entry in &interface.entry_points {
        used.extend(entry.inputs.iter().chain(&entry.outputs).map(|varying| &varying.ty));
        used.extend(entry.parameters.iter().filter_map(|parameter| match &parameter.kind {
            ParameterKind::Value(element)
            | ParameterKind::Buffer(element, _)
            | ParameterKind::UniformBuffer(element)
            | ParameterKind::Local(element) => Some(&element.ty),
            _ => None,
        }));
    }
    for map in &interface.maps {
        used.extend(map.cases.iter().map(|case| &case.ty));
        let shapes = std::iter::successors(Some(&map.shape), |shape| shape.inner.as_deref());
        used.extend(shapes.flat_map(|MapShape { key, value, .. }| key.iter().chain(value)));
    }
    depth(used, &depths)
        .map(drop)
        .ok_or_else(|| "it uses a type that it does not define".to_owned())
}

/// How deep `types` nest; none if too deep, or if one refers to a definition past those `known`.
fn depth<'a>(types: impl IntoIterator<Item = &'a Type>, known: &[usize]) -> Option<usize> {
    types.into_iter().try_fold(0, |deepest, ty| {
        let own = match ty {
            Type::Scalar(_) | Type::Vector(..) => 0,
            Type::Matrix { vector: element, .. }
            | Type::Array(element, _)
            | Type::OpenArray(element) => depth([&element.ty], known)? + 1,
            Type::Defined(id) => *known.get(id.0)?,
        };
        (own < MAX_DEPTH).then_some(own.max(deepest))
    })
}
