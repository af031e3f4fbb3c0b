//! `snapshots/<folder>/<case>.hlsl` goes in, and `<case>.txt` must come out.

use crate::{compile, samples};
use port_model::Diagnostic;
use test_support::assert_snapshot;

/// With the text that each label spans.
fn show(diagnostic: &Diagnostic, source: &str) -> String {
    let mut text = format!("{:?}: {}\n", diagnostic.kind, diagnostic.message);
    for (place, remark) in &diagnostic.labels {
        let line = source.lines().nth(place.line as usize - 1).unwrap();
        let spanned = &line[place.column as usize - 1..][..place.length as usize];
        text += format!("  {}: `{spanned}` {remark}", place.line).trim_end();
        text += "\n";
    }
    diagnostic.help.iter().fold(text, |text, help| text + "  help: " + help + "\n")
}

#[test]
fn errors_and_warnings() {
    for (path, source) in samples("errors") {
        let said = compile(&source).map_or_else(|errors| errors, |compiled| compiled.warnings);
        assert!(!said.is_empty(), "{path:?}");
        let text: String = said.iter().map(|it| show(it, &source)).collect();
        assert_snapshot(path.with_extension("txt"), &text);
    }
}

#[test]
fn code() {
    for (path, source) in samples("code") {
        let words = compile(&source).unwrap().words;
        let mut module = port_spirv::load("main.hlsl", &words).unwrap();
        module.strip_lines();
        assert_snapshot(path.with_extension("txt"), &module.to_string());
    }
}
