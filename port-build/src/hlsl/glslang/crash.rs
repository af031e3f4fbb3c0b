//! Finds the statement that makes glslang crash, by compiling less and less of the file.

use super::refusal;
use crate::hlsl::draft::Draft;
use crate::hlsl::plan::{Plan, empty_ending};
use port_model::{Diagnostic, Location};

const KNOWN_CAUSES: &str = "it is known to crash on an `out` or `inout` argument that needs converting, on comparing \
                            matrices, on converting an expression to a matrix, and on calling a method of a \
                            constant or a result: use a variable of the exact type";

pub(super) fn explain<'a>(
    plan: &Plan,
    draft: &Draft<'a>,
    crashes: impl Fn(Draft<'a>) -> bool,
) -> Diagnostic {
    let source = plan.source;
    let mut ends = Vec::new();
    for body in plan.declarations.functions.iter().filter_map(|function| function.body) {
        let mut index = body;
        while index < source.partner(body) {
            ends.extend((source.text(index) == ";").then_some(index));
            // The semicolons of a `for` end no statement.
            index = if source.text(index) == "(" { source.partner(index) } else { index + 1 };
        }
    }
    let culprit = ends.get(ends.partition_point(|&end| !crashes(cut_after(plan, draft, end))));
    let culprit =
        culprit.filter(|&&end| Some(&end) != ends.first() || !crashes(cut_after(plan, draft, 0)));
    let place = culprit
        .map_or_else(|| Location::new(&source.files.0[0].name, 0), |&end| source.location(end));
    let what = format!("`{}`: it crashed, or ran out of memory", source.files.0[0].name);
    refusal(place, &what, KNOWN_CAUSES)
}

/// The draft without any statement that follows the token `last`.
fn cut_after<'a>(plan: &Plan, draft: &Draft<'a>, last: usize) -> Draft<'a> {
    let (source, mut draft) = (plan.source, draft.clone());
    for function in &plan.declarations.functions {
        let Some(open) = function.body.filter(|&open| source.partner(open) > last) else {
            continue;
        };
        let (start, close) = (last.max(open) + 1, source.partner(open));
        draft.remove(start..close);
        for brace in (start..close).filter(|&index| source.partner(index) < start) {
            let is_loop = source.before(source.partner(brace)) == "do";
            draft.replace(brace, if is_loop { "} while (false);" } else { "}" });
        }
        draft.before(close, &empty_ending(&function.result(source)));
    }
    draft
}
