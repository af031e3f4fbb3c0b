//! Edits to the tokens that steer glslang around its faults.

use super::marks::Mark;
use super::names::{Callee, Names};
use super::prelude::{self, PREFIX};
use super::refusal;
use crate::hlsl::draft::Draft;
use crate::hlsl::evaluate::{Value, literal};
use crate::hlsl::plan::Plan;
use crate::hlsl::scan::Head;
use crate::hlsl::source::Source;
use crate::hlsl::token::Kind;
use port_model::{Diagnostic, Scalar};
use std::collections::BTreeSet;
use std::ops::Range;

/// The starts of the names of the methods that [`method`] rewrites.
const MENDED_METHODS: [&str; 3] = ["Store", "GetDimensions", "InterlockedCompareStore"];

/// The intrinsics of one argument that glslang may have to convert it for, besides those of waves.
const CONVERTING: &str = "abs acos asin atan ceil clip cos cosh ddx ddx_coarse ddx_fine ddy \
    ddy_coarse ddy_fine degrees exp exp2 floor frac fwidth isfinite isinf isnan length log log10 \
    log2 normalize radians rcp reversebits round rsqrt saturate sin sinh sqrt tan tanh trunc";

/// The intrinsics of several floats. Given only integers, glslang first makes them one type.
const OF_FLOATS: &str =
    "atan2 cross distance faceforward fmod lerp pow reflect refract smoothstep step";

pub(super) fn rewrite(plan: &Plan, names: &Names, draft: &mut Draft) -> Result<(), Diagnostic> {
    let source = draft.source;
    let is_double = |text: &str| {
        text.starts_with("double")
            || literal(text).is_some_and(|value| value.scalar() == Scalar::F64)
    };
    let has_doubles = source.tokens.iter().any(|token| is_double(&token.text));
    let (mut helpers, mut overloaded) = (BTreeSet::new(), BTreeSet::new());
    for (index, token) in source.tokens.iter().enumerate() {
        let text = &*token.text;
        match text {
            "+=" | "-=" | "*=" | "/=" | "%=" => {
                mark(draft, index + 1..operand_end(source, index + 1), Mark::Operand)
            }
            // Integers must still fold, for the sake of array lengths and case labels.
            "%" if !names.all_are(surroundings(source, index), |ty| ty.is_integer) => {
                draft.before(index, &format!("* {}", Mark::Opaque.variable()));
            }
            _ if token.kind == Kind::Number => number(draft, index),
            _ if names.numeric(text).is_some_and(|ty| ty.rank == 2) => {
                matrix_cast(names, draft, index)
            }
            // A name that has been replaced is that of a namespace's function.
            _ if source.text(index + 1) == "(" && token.is_word() && !draft.is_replaced(index) => {
                let arguments = source.list(index + 1);
                match (names.callee(index), source.before(index)) {
                    (Callee::Own, _) => {}
                    (_, ".") if !MENDED_METHODS.iter().any(|name| text.starts_with(name)) => {}
                    (Callee::Intrinsic, ".") => helpers.extend(method(draft, index, &arguments)),
                    (Callee::Intrinsic, _) => {
                        helpers.extend(intrinsic(names, draft, index, &arguments, has_doubles))
                    }
                    (Callee::Either, ".") => {
                        let object = source.before(index - 1);
                        let what = format!("`{object}`, which names a buffer and a struct");
                        return Err(refusal(source.location(index), &what, "rename one of them"));
                    }
                    (Callee::Either, _) => overloaded.extend(prelude::rival_for(text, has_doubles)),
                }
            }
            _ if source.before(index) == "." => {
                if let Some(parts) = matrix_swizzle(text) {
                    let lanes: String =
                        parts.iter().map(|&(_, column)| ['x', 'y', 'z', 'w'][column]).collect();
                    draft.replace(index - 1, "");
                    draft.replace(index, &format!("[{}].{lanes}", parts[0].0));
                }
            }
            _ => {}
        }
    }
    let own = plan.declarations.functions.iter().map(|function| function.key(source)).collect();
    draft.prelude = prelude::prelude(&helpers, &overloaded, &own, has_doubles);
    Ok(())
}

/// glslang takes one attribute in each pair of double brackets.
pub(super) fn split_attributes(plan: &Plan, draft: &mut Draft) {
    let source = plan.source;
    let attributes =
        plan.declarations.variables.iter().flat_map(|variable| variable.head.attributes.clone());
    for open in attributes.filter(|&index| source.text(index) == "[" && source.before(index) == "[")
    {
        source.list(open).iter().skip(1).for_each(|item| draft.replace(item.start - 1, "]] [["));
    }
}

/// glslang counts the calls in a global's initialiser as those of the function before it, and
/// may then find recursion. So an empty function comes between them.
pub(super) fn isolate_initialisers(plan: &Plan, names: &Names, draft: &mut Draft) {
    let source = plan.source;
    for variable in &plan.declarations.variables {
        if variable.initialiser.clone().any(|index| names.is_function(source.text(index))) {
            let Head { attributes, name, .. } = &variable.head;
            draft.before(attributes.start, &format!("void {PREFIX}gap{name}() {{}}"));
        }
    }
}

/// The rows and columns of a swizzle of several elements, such as `_m00_m01` or `_11_12`.
pub(super) fn matrix_swizzle(text: &str) -> Option<Vec<(usize, usize)>> {
    let element = |part: &str| match *part.as_bytes() {
        [b'm', row @ b'0'..=b'3', column @ b'0'..=b'3'] => {
            Some(((row - b'0').into(), (column - b'0').into()))
        }
        [row @ b'1'..=b'4', column @ b'1'..=b'4'] => {
            Some(((row - b'1').into(), (column - b'1').into()))
        }
        _ => None,
    };
    let parts: Vec<_> = text.strip_prefix('_')?.split('_').map(element).collect::<Option<_>>()?;
    (parts.len() > 1).then_some(parts)
}

/// Puts text around the tokens of `range`.
fn wrap(draft: &mut Draft, range: &Range<usize>, open: &str, close: &str) {
    draft.after(range.start - 1, open);
    draft.before(range.end, close);
}

fn mark(draft: &mut Draft, range: Range<usize>, mark: Mark) {
    wrap(draft, &range, "(", &format!(") * {}", mark.variable()));
}

fn number(draft: &mut Draft, index: usize) {
    let text = draft.source.text(index);
    let is_least_int = text == "2147483648" && draft.source.before(index) == "-";
    if let Some((scalar, swizzle)) =
        text.find(".x").or(text.find(".r")).map(|dot| text.split_at(dot))
    {
        draft.replace(index, &format!("({scalar}){swizzle}"));
    } else if matches!(literal(text), Some(Value::Integer(Scalar::U32, _)))
        && !text.ends_with(['u', 'U'])
        && !is_least_int
    {
        // glslang would make it a negative `int`.
        draft.replace(index, &format!("{text}u"));
    }
}

/// glslang fills a matrix with the bits of a scalar that is cast to it, unconverted: `(float4x4)0`
/// is garbage. A matrix of ones times the scalar is not.
fn matrix_cast(names: &Names, draft: &mut Draft, ty: usize) {
    let source = draft.source;
    let is_cast = source.before(ty) == "(" && source.text(ty + 1) == ")";
    let start = if is_cast { ty + 2 } else { ty + 1 };
    let end = unary_end(names, source, start);
    let is_constructor = source.text(start) == "(" && source.list(start).len() == 1;
    let is_operand = source
        .tokens
        .get(start)
        .is_some_and(|first| first.kind != Kind::Punctuation || first.is_any(&["(", "-", "+"]));
    if (is_cast && is_operand || is_constructor)
        && names.all_are(start..end, |operand| operand.rank == 0)
    {
        let ones = format!("({})1.0f *", source.text(ty));
        draft.replace(ty, &if is_cast { ones } else { format!("({ones}") });
        draft.remove(is_cast.then_some(ty + 1));
        draft.before(if is_cast { end } else { source.partner(start) + 1 }, ")");
    }
}

/// Where the operand of a cast ends.
fn unary_end(names: &Names, source: &Source, mut index: usize) -> usize {
    loop {
        index += match source.text(index) {
            "-" | "+" | "!" | "~" | "++" | "--" => 1,
            "(" if source.text(index + 2) == ")"
                && names.numeric(source.text(index + 1)).is_some() =>
            {
                3
            }
            _ => break,
        };
    }
    loop {
        index = source.partner(index) + 1;
        match source.text(index) {
            "." | "::" => index += 1,
            "(" | "[" | "++" | "--" => {}
            _ => return index.min(source.tokens.len()),
        }
    }
}

/// Where the right side of an assignment ends.
fn operand_end(source: &Source, mut start: usize) -> usize {
    let mut open_conditionals = 0;
    loop {
        let end = source.find(start, &[";", ",", "?", ":"]);
        match source.text(end) {
            "?" => open_conditionals += 1,
            ":" if open_conditionals > 0 => open_conditionals -= 1,
            _ => return end,
        }
        start = end + 1;
    }
}

/// The expression around an operator, as far as its type may reach.
fn surroundings(source: &Source, operator: usize) -> Range<usize> {
    const ENDS: [&str; 9] = [";", ",", "=", "?", ":", "{", "}", "return", "case"];
    let mut start = operator;
    while start > 0 && !ENDS.contains(&source.before(start)) && source.partner(start - 1) < start {
        start = source.partner(start - 1);
    }
    start..source.find(operator, &ENDS)
}

/// Rewrites the call whose name is at `name`, and returns the helper that it then needs.
fn intrinsic<'a>(
    names: &Names,
    draft: &mut Draft<'a>,
    name: usize,
    arguments: &[Range<usize>],
    has_doubles: bool,
) -> Option<&'a str> {
    let source = draft.source;
    let (text, close) = (source.text(name), source.partner(name + 1));
    // To convert a lone argument that is a call, a constructor or a texel, glslang looks at that
    // one's arguments, finds no overload, and gives zero. A product is safe, and still folds.
    if let [only] = arguments
        && only.clone().any(|index| matches!(source.text(index), "(" | "["))
        && (CONVERTING.split(' ').any(|name| name == text)
            || ["WaveActive", "WavePrefix", "WaveRead", "QuadRead"]
                .iter()
                .any(|start| text.starts_with(start)))
    {
        wrap(draft, only, "(", ") * 1");
    }
    let has_float = || arguments.iter().any(|argument| names.is_float(argument));
    if let [first, _, ..] = arguments
        && OF_FLOATS.split(' ').any(|name| name == text)
        && !has_float()
    {
        wrap(draft, first, "(", ") * 1.0f");
    }
    match (text, arguments) {
        // glslang has it for `float` and `int` only. A product has the type that the result needs.
        ("dot", [left, _]) if has_doubles || !has_float() => {
            spread(draft, name, &format!("{PREFIX}sum(("), &[(left.end, ") * (")], "))");
            return Some("sum");
        }
        ("mul", [_, _]) => {
            draft.replace(name, "(mul");
            draft.replace(close, &format!(") * {})", Mark::Product.variable()));
        }
        ("any" | "all" | "asfloat" | "asint" | "asuint", [last])
        | ("fmod", [_, last])
        | ("lerp", [_, _, last]) => mark(draft, last.clone(), Mark::Opaque),
        ("NonUniformResourceIndex", [_]) => draft.replace(name, ""),
        ("ldexp", [value, _]) => spread(draft, name, "((", &[(value.end, ") * exp2(")], "))"),
        ("select", [condition, yes, _]) => {
            spread(draft, name, "((", &[(condition.end, ") ? ("), (yes.end, ") : (")], "))")
        }
        ("and", [left, _]) => spread(draft, name, "((", &[(left.end, ") && (")], "))"),
        ("or", [left, _]) => spread(draft, name, "((", &[(left.end, ") || (")], "))"),
        ("InterlockedCompareStore", [_, _, _]) => return Some(compare_store(draft, name)),
        _ if prelude::STAND_INS.contains(&text) => {
            draft.replace(name, &format!("{PREFIX}{text}"));
            return Some(text);
        }
        // glslang has these for floats and integers only, and would round a double to suit.
        ("mad", [a, b, _]) if has_doubles => {
            spread(draft, name, "((", &[(a.end, ") * ("), (b.end, ") + (")], "))")
        }
        ("clamp", [_, low, _]) if has_doubles => {
            spread(draft, name, "min(max(", &[(low.end, "),")], ")");
            return Some("min");
        }
        ("min" | "max" | "abs" | "saturate", _) => return prelude::helper_for(text, has_doubles),
        _ => {}
    }
    None
}

/// Turns a call into an expression, by replacing its name and `(`, some commas, and its `)`.
fn spread(draft: &mut Draft, name: usize, open: &str, commas: &[(usize, &str)], close: &str) {
    draft.replace(name, "");
    draft.replace(name + 1, open);
    commas.iter().for_each(|&(comma, text)| draft.replace(comma, text));
    draft.replace(draft.source.partner(name + 1), close);
}

fn compare_store(draft: &mut Draft, name: usize) -> &'static str {
    draft.replace(name, "InterlockedCompareExchange");
    draft.replace(draft.source.partner(name + 1), &format!(", {PREFIX}discarded)"));
    "discarded"
}

fn method<'a>(draft: &mut Draft<'a>, name: usize, arguments: &[Range<usize>]) -> Option<&'a str> {
    let source = draft.source;
    let (text, close) = (source.text(name), source.partner(name + 1));
    let as_bits = format!(") * {})", Mark::Opaque.variable());
    match (text, arguments) {
        ("InterlockedCompareStore", [_, _, _]) => return Some(compare_store(draft, name)),
        ("GetDimensions", [_]) => {
            draft.replace(close, &format!("), {} = 0", Mark::Bytes.variable()))
        }
        ("Store", [_, value]) => wrap(draft, value, "asuint((", &as_bits),
        // glslang evaluates the value again for each word, so the address first puts it aside.
        ("Store2" | "Store3" | "Store4", [_, value]) => {
            wrap(draft, value, "asuint((", &as_bits);
            draft.replace(name + 1, &format!("({PREFIX}before_{text}("));
            draft.replace(close, &format!("), {PREFIX}value_{text})"));
            return Some(text);
        }
        _ => {}
    }
    None
}
