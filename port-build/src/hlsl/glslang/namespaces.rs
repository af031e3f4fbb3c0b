//! glslang finds a namespace's function or variable only by its full name, even from inside, and
//! takes a global of the same name instead. Structs it knows only by their bare names, and typedefs not at all.

use super::names::{declarators, is_declared};
use super::refusal;
use crate::hlsl::draft::Draft;
use crate::hlsl::plan::Plan;
use crate::hlsl::source::Source;
use port_model::Diagnostic;
use std::collections::HashSet;
use std::ops::Range;

/// Spells each name the way that glslang looks it up.
pub(super) fn qualify(plan: &Plan, draft: &mut Draft) -> Result<(), Diagnostic> {
    let (source, declarations) = (plan.source, plan.declarations);
    let functions = declarations.functions.iter().map(|function| &function.head);
    let heads = functions.chain(declarations.variables.iter().map(|variable| &variable.head));
    let declared: HashSet<usize> = heads.clone().map(|head| head.name).collect();
    let values: HashSet<String> = heads.map(|head| head.qualified(source)).collect();
    let types: HashSet<String> =
        declarations.types.iter().map(|ty| ty.head.qualified(source)).collect();

    // The name and the closing brace of each open namespace.
    let mut scope: Vec<(&str, usize)> = Vec::new();
    let mut item = 0..0;
    for (index, token) in source.tokens.iter().enumerate() {
        scope.pop_if(|(_, end)| *end == index);
        if source.before(index) == "namespace" {
            scope.push((&token.text, source.partner(index + 1)));
            item = index..index + 2;
            continue;
        }
        if index >= item.end && !token.is_any(&["namespace", "}"]) {
            item = index..source.partner(source.find(index, &[";", "{"])) + 1;
        }
        if !token.is_word()
            || matches!(source.before(index), "." | "::")
            || declared.contains(&index)
        {
            continue;
        }
        let last =
            (index..).step_by(2).find(|&part| source.text(part + 1) != "::").unwrap_or(index);
        let spelt: String = (index..=last).map(|part| source.text(part)).collect();
        let within = |depth: usize| {
            scope[..depth].iter().flat_map(|(name, _)| [*name, "::"]).chain([&*spelt]).collect()
        };
        let Some(full) = (0..=scope.len())
            .rev()
            .map(within)
            .find(|name: &String| values.contains(name) || types.contains(name))
        else {
            continue;
        };
        if types.contains(&full) {
            draft.remove(index..last);
        } else if full != spelt && !declares(source, item.clone(), &spelt, &declared) {
            draft.replace(index, &full[..full.len() - spelt.len() + token.text.len()]);
        } else if full != spelt && values.contains(&spelt) {
            let what =
                format!("`{spelt}`, which names a global, a member of this namespace and a local");
            return Err(refusal(source.location(index), &what, "rename one of them"));
        }
    }
    Ok(())
}

/// Closes the namespaces around each typedef, which is then known as a struct is.
pub(super) fn lift_typedefs(plan: &Plan, draft: &mut Draft) {
    let source = plan.source;
    let mut heads: Vec<_> = plan.declarations.types.iter().map(|ty| &ty.head).collect();
    heads.dedup_by_key(|head| head.attributes.start);
    for head in heads.into_iter().filter(|head| source.text(head.attributes.end) == "typedef") {
        for namespace in &head.scope {
            draft.before(head.attributes.start, "}");
            draft.after(
                source.find(head.attributes.end, &[";"]),
                &format!("namespace {namespace} {{"),
            );
        }
    }
}

/// Whether `item` declares a parameter, local or member called `name`.
fn declares(source: &Source, item: Range<usize>, name: &str, globals: &HashSet<usize>) -> bool {
    let firsts = item.filter(|index| is_declared(source, *index) && !globals.contains(index));
    firsts.flat_map(|first| declarators(source, first)).any(|index| source.text(index) == name)
}
