//! The steps of the built-in compiler, in order.

use crate::check::{self, Checked};
use crate::problem::Problem;
use crate::settings::Settings;
use crate::syntax::Parser;
use crate::syntax::ast::Span;
use crate::text::preprocess::{Preprocessed, preprocess};
use crate::text::source::Tokens;
use crate::text::token::{Kind as TokenKind, Token};
use crate::{Compiled, Files, Options, emit};
use port_model::{Diagnostic, Kind};

/// Room for code that is nested to the limit. Only what is used takes memory.
const STACK_SIZE: usize = 256 << 20;
const MAX_ERRORS: usize = 50;

/// Compiles the file called `name` to one module, with all of its entry points and exports.
pub fn compile(
    name: &str,
    files: &mut (dyn Files + Send),
    options: &Options,
) -> Result<Compiled, Vec<Diagnostic>> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(STACK_SIZE)
            .spawn_scoped(scope, || run(name, files, options));
        let thread = thread.map_err(|cause| {
            Diagnostic::of(Kind::Tool, format!("cannot start the compiler's thread: {cause}"))
        })?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The refusal of a template that only DXC has, whose arguments the parser takes for a mistake.
fn unknown_template(source: &Tokens) -> Option<Problem> {
    let is_of_dxc = |it: &[Token]| it[0].is("vk") && it[1].is("::") && it[3].is("<");
    let at = source.tokens.windows(4).position(is_of_dxc)?;
    let span = Span { first: at as u32, last: at as u32 + 2 };
    Some(Problem::unsupported(&format!("`vk::{}`", source.tokens[at + 2].text), span))
}

fn run(name: &str, files: &mut dyn Files, options: &Options) -> Result<Compiled, Vec<Diagnostic>> {
    let settings = Settings::of(options)?;
    let Preprocessed { tokens: mut source, macros, mut warnings } =
        preprocess(name, files, options, &options.predefined())?;
    source.tokens.retain(|token| {
        token.kind != TokenKind::Pragma || token.text.starts_with("#pragma pack_matrix")
    });
    let render = |problems: Vec<Problem>| {
        let mut all: Vec<Diagnostic> = Vec::new();
        for diagnostic in problems.into_iter().filter_map(|problem| problem.diagnostic(&source)) {
            if all.len() < MAX_ERRORS && !all.contains(&diagnostic) {
                all.push(diagnostic);
            }
        }
        all
    };

    let mut parser = Parser::new(&source.tokens, false, check::built_in_meaning);
    let items = parser.items();
    if !parser.problems.is_empty() {
        return Err(render(unknown_template(&source).map_or(parser.problems, |it| vec![it])));
    }
    let Checked { program, names, remarks } =
        check::check(&items, &source, options, settings).map_err(render)?;
    let module = emit::emit(&program, &source, settings, options.debug).map_err(render)?;

    warnings.extend(render(remarks));
    let mut constants = names.constants;
    constants.extend(macros.constants(&source.origins, &|name| names.values.get(name).copied()));
    Ok(Compiled {
        words: port_spirv::write(&module),
        warnings,
        constants,
        enums: names.enums,
        type_places: names.type_places,
    })
}
