//! The uses of textures that glslang gets wrong.

use super::names::{Names, declarators};
use super::prelude::PREFIX;
use super::refusal;
use crate::hlsl::draft::Draft;
use crate::hlsl::source::Source;
use crate::spirv::{Id, Instruction, Module};
use port_model::Diagnostic;
use rspirv::spirv::{Dim, ImageOperands, Op};
use std::collections::{BTreeSet, HashMap};

const ASSIGNMENTS: [&str; 13] =
    ["++", "--", "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="];

/// The types that each name of a texture or typed buffer is declared with, in any scope.
type Textures<'a> = HashMap<&'a str, BTreeSet<&'a str>>;

pub(super) fn rewrite(names: &Names, draft: &mut Draft) -> Result<(), Diagnostic> {
    let source = draft.source;
    let textures = textures(source);
    let mut coordinates = BTreeSet::new();
    for index in (0..source.tokens.len()).filter(|&index| source.text(index + 1) == "(") {
        refuse_inout_texels(source, names, &textures, index)?;
        if source.text(index) == "Load" && source.before(index) == "." {
            coordinates.extend(load_once(names, &textures, draft, index)?);
        }
    }
    draft.prelude.extend(coordinates.iter().map(|ty| format!("static {ty} {PREFIX}{ty};\n")));
    Ok(())
}

fn textures(source: &Source) -> Textures<'_> {
    let (mut textures, mut aliases) = (Textures::new(), HashMap::new());
    for (index, token) in source.tokens.iter().enumerate() {
        let ty = aliases.get(&*token.text).copied().unwrap_or(&*token.text);
        if !is_writable(ty) && load_coordinate(ty).is_none() {
            continue;
        }
        let first = source.template_end(index + 1).unwrap_or(index) + 1;
        if source.before(index) == "typedef" {
            aliases.insert(source.text(first), ty);
        } else if source.tokens.get(first).is_some_and(|name| name.is_word()) {
            for name in declarators(source, first) {
                textures.entry(source.text(name)).or_default().insert(ty);
            }
        }
    }
    textures
}

fn is_writable(ty: &str) -> bool {
    ty.starts_with("RWTexture") || ty == "RWBuffer"
}

/// The type of the coordinate and mip level that `Load` takes.
fn load_coordinate(ty: &str) -> Option<&'static str> {
    match ty {
        "Texture1D" => Some("int2"),
        "Texture1DArray" | "Texture2D" => Some("int3"),
        "Texture2DArray" | "Texture3D" => Some("int4"),
        _ => None,
    }
}

/// glslang never writes such an argument back.
fn refuse_inout_texels(
    source: &Source,
    names: &Names,
    textures: &Textures,
    callee: usize,
) -> Result<(), Diagnostic> {
    let is_texel = |index: usize| {
        let types = textures.get(source.text(index));
        source.text(index + 1) == "["
            && types.is_some_and(|all| all.iter().any(|ty| is_writable(ty)))
    };
    for &open in names.parameter_lists(source.text(callee)) {
        for (parameter, argument) in source.list(open).into_iter().zip(source.list(callee + 1)) {
            let has = |word| source.has(parameter.clone(), word);
            if (has("inout") || has("in") && has("out"))
                && source.level(argument.start).take_while(|&at| at < argument.end).any(is_texel)
            {
                let place = source.location(argument.start);
                return Err(refusal(place, "a texel as an `inout` argument", "pass a variable"));
            }
        }
    }
    Ok(())
}

/// glslang evaluates the argument of `Load` again for its mip level, so one that may have an
/// effect is put aside first. Returns the type of the variable that then holds it.
fn load_once(
    names: &Names,
    textures: &Textures,
    draft: &mut Draft,
    method: usize,
) -> Result<Option<&'static str>, Diagnostic> {
    let source = draft.source;
    let has_effect = |index| {
        let text = source.text(index);
        ASSIGNMENTS.contains(&text)
            || names.is_function(text)
            || text.ends_with("crementCounter")
            || text == "Consume"
    };
    let Some(argument) = source.list(method + 1).into_iter().next() else { return Ok(None) };
    let name = name_before(source, method - 1);
    let types = textures.get(source.text(name)).filter(|_| argument.clone().any(has_effect));
    let Some(types) = types else { return Ok(None) };
    let coordinates: BTreeSet<_> = types.iter().map(|ty| load_coordinate(ty)).collect();
    if coordinates.len() > 1 {
        let what = format!("this `Load` from `{}`, which names several types", source.text(name));
        return Err(refusal(source.location(method), &what, "put the coordinate in a variable"));
    }
    let Some(&Some(ty)) = coordinates.first() else { return Ok(None) };
    let mut start = name;
    while matches!(source.before(start), "." | "::") {
        start = name_before(source, start - 1);
    }
    let rest = argument.end..source.partner(method + 1);
    if (start..method).chain(rest.clone()).any(has_effect) {
        let what = "a `Load` with calls or assignments both in its coordinate and outside it";
        return Err(refusal(source.location(method), what, "put the coordinate in a variable"));
    }
    let (call, offset) = (draft.cut(start..argument.start), draft.cut(rest.clone()));
    draft.replace(start, &format!("({PREFIX}{ty} = ("));
    draft.replace(rest.end, &format!("), {call} {PREFIX}{ty}{offset}))"));
    Ok(Some(ty))
}

/// The name that ends at `end`, but for the brackets after it.
fn name_before(source: &Source, mut end: usize) -> usize {
    while source.before(end) == "]" {
        end = source.partner(end - 1);
    }
    end.saturating_sub(1)
}

/// Refuses the reads and writes that glslang turns into invalid SPIR-V.
pub(super) fn check(module: &Module) -> Result<(), Diagnostic> {
    for function in &module.functions {
        let types = function.value_types();
        let type_of = |id| module.global(module.type_of(&types, id));
        for (index, inst) in function.body.iter().enumerate() {
            if let Some((what, remedy)) = fault(module, inst, type_of) {
                return Err(refusal(module.last_location(&function.body[..index]), what, remedy));
            }
        }
    }
    Ok(())
}

fn fault<'a>(
    module: &Module,
    inst: &Instruction,
    type_of: impl Fn(Id) -> &'a Instruction,
) -> Option<(&'static str, &'static str)> {
    if !(Op::ImageSampleImplicitLod..=Op::ImageWrite).contains(&inst.op) {
        return None;
    }
    let image = type_of(inst.word(0));
    let is_line = [Dim::Dim1D, Dim::DimBuffer].iter().any(|&dim| dim as u32 == image.word(1));
    if image.op == Op::TypeImage && !is_line && type_of(inst.word(1)).op != Op::TypeVector {
        return Some(("one number as a texel's index", "give a vector"));
    }
    let mask = inst.image_operands()?;
    let varies = match inst.op {
        Op::ImageGather | Op::ImageDrefGather => {
            mask.contains(ImageOperands::CONST_OFFSETS)
                && module.position(inst.uses().last()?).is_none()
        }
        _ => mask.contains(ImageOperands::OFFSET),
    };
    varies.then_some(("a texel offset that is not constant", "add it to the coordinate"))
}
