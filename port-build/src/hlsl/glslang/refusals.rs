//! Legal HLSL that glslang gets wrong in silence, and that Port cannot mend.

use super::names::{Names, Numeric};
use super::refusal;
use super::rewrites::matrix_swizzle;
use crate::hlsl::plan::Plan;
use crate::hlsl::source::Source;
use crate::hlsl::token::Kind;
use port_model::Diagnostic;
use std::collections::HashSet;

pub(super) const INTEGER_MATRIX: (&str, &str) = (
    "a matrix of integers or booleans, such as comparing or testing one gives",
    "use a floating-point matrix, or work row by row",
);

pub(super) fn check(plan: &Plan, names: &Names) -> Result<(), Vec<Diagnostic>> {
    let source = plan.source;
    let is_matrix =
        |text: &str| text == "matrix" || Numeric::named(text).is_some_and(|ty| ty.rank == 2);
    let is_packing = |index| source.text(index).starts_with("#pragma pack_matrix");
    let has_packing = (0..source.tokens.len()).any(is_packing);
    let (mut follows_struct, mut follows_matrix) = (false, false);
    let mut errors = Vec::new();
    for (index, token) in source.tokens.iter().enumerate() {
        follows_struct |= token.is("struct");
        follows_matrix |= is_matrix(&token.text);
        let in_statement = |word| source.has(index..source.find(index, &[";", "{"]), word);
        let (what, remedy) = match &*token.text {
            text if Numeric::named(text).is_some_and(|ty| ty.rank == 2 && ty.is_integer) => {
                INTEGER_MATRIX
            }
            "typedef"
                if in_statement("row_major") || has_packing && in_statement("column_major") =>
            {
                ("`row_major` or `column_major` in a typedef", "put it on each member or variable")
            }
            _ if is_packing(index) && follows_struct && follows_matrix => (
                "a `#pragma pack_matrix` that follows a struct",
                "put `row_major` or `column_major` on each matrix",
            ),
            text if source.before(index) == "."
                && matrix_swizzle(text)
                    .is_some_and(|parts| parts.iter().any(|part| part.0 != parts[0].0)) =>
            {
                ("a matrix swizzle that spans rows", "take the elements one by one")
            }
            text if source.before(index) == ":" && is_unknown_semantic(text) => (
                "this system value, which it would take for an ordinary input or output",
                "do without it",
            ),
            "=" if is_flat_list(source, names, index) => (
                "a flat list of scalars for an array of vectors, matrices or structs with no length",
                "put each element in braces",
            ),
            _ => continue,
        };
        errors.push(refusal(source.location(index), what, remedy));
    }
    for variable in &plan.declarations.variables {
        let is_buffer = |index| {
            ["StructuredBuffer", "ByteAddressBuffer"]
                .iter()
                .any(|kind| source.text(index).ends_with(kind))
        };
        if source.text(variable.suffix.start) == "[" && variable.ty.clone().any(is_buffer) {
            let what = "an array of structured or byte-address buffers";
            errors.push(refusal(
                source.location(variable.head.name),
                what,
                "declare each buffer by itself",
            ));
        } else if source.text(variable.suffix.start) == "["
            && source.text(variable.suffix.start + 1) == "]"
            && variable.initialiser.is_empty()
        {
            let what = "an array of resources with no length";
            errors.push(refusal(source.location(variable.head.name), what, "give it a length"));
        }
    }
    errors.extend(early_initialisers(plan, names));
    errors.dedup();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn is_unknown_semantic(text: &str) -> bool {
    const UNKNOWN: [&str; 6] = [
        "SV_Barycentrics",
        "SV_CullPrimitive",
        "SV_InnerCoverage",
        "SV_ShadingRate",
        "SV_StartInstanceLocation",
        "SV_StartVertexLocation",
    ];
    UNKNOWN.iter().any(|name| name.eq_ignore_ascii_case(text))
}

/// Whether the `=` at `equals` is that of `T name[] = { 1, 2, .. }`, where `T` is no scalar.
fn is_flat_list(source: &Source, names: &Names, equals: usize) -> bool {
    let (mut start, mut rank) = (equals, 0);
    while source.before(start) == "]" {
        start = source.partner(start - 1);
        rank += 1;
    }
    let is_open = rank > 0 && source.text(start + 1) == "]" && source.text(equals + 1) == "{";
    if !is_open
        || rank == 1
            && names.numeric(source.text(start.wrapping_sub(2))).is_some_and(|ty| ty.rank == 0)
    {
        return false;
    }
    let mut items = source.list(equals + 1).into_iter();
    items.any(|item| source.text(item.start) != "{" && names.all_are(item, |ty| ty.rank == 0))
}

/// glslang initialises a `static` local before the entry point runs, not on first use. Only a
/// constant initialiser gives the same either way.
fn early_initialisers(plan: &Plan, names: &Names) -> Vec<Diagnostic> {
    let (source, declarations) = (plan.source, plan.declarations);
    let variables = declarations.variables.iter().chain(&declarations.local_statics);
    let constants = variables.filter(|variable| {
        ["static", "const"].iter().all(|word| source.has(variable.ty.clone(), word))
    });
    let types = declarations.types.iter().map(|ty| &ty.head);
    let fixed: HashSet<&str> = constants
        .map(|constant| &constant.head)
        .chain(types)
        .map(|head| source.text(head.name))
        .collect();
    let varies = |&index: &usize| {
        let text = source.text(index);
        source.tokens[index].kind == Kind::Word
            && source.before(index) != "."
            && match source.text(index + 1) {
                "(" => names.is_function(text),
                "::" => false,
                _ => {
                    !fixed.contains(text)
                        && Numeric::named(text).is_none()
                        && !matches!(text, "true" | "false" | "vector" | "matrix")
                }
            }
    };
    let refuse = |index| {
        let what = format!("a `static` local whose initialiser uses `{}`", source.text(index));
        refusal(source.location(index), &what, "initialise it with constants, or drop `static`")
    };
    declarations
        .local_statics
        .iter()
        .filter_map(|variable| variable.initialiser.clone().find(varies))
        .map(refuse)
        .collect()
}
