//! The shared cases, built once.

use hlsl_tests::{Frontend, Project};
use port_model::Artifact;
use std::sync::LazyLock;
use toml::{Table, Value};

pub struct Case {
    pub name: String,
    pub artifact: Artifact,
    /// What `hlsl_tests::run` gives for its `main`; nothing if it is only translated.
    pub expect: Vec<f32>,
}

pub static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let mut cases = Vec::new();
    for file in ["cases/link", "cases/intrinsics", "trials/hlsl/language", "trials/hlsl/agreed"] {
        let all = table(file).remove("case").and_then(|it| it.as_array().cloned());
        cases.extend(all.unwrap_or_default().iter().filter_map(numbered));
    }
    let everyday = table("trials/applications/inputs/everyday").into_iter();
    let mut sources =
        Vec::from_iter(everyday.map(|(name, it)| (name, it.as_str().unwrap().to_owned())));
    for folder in
        ["cases", "trials/applications/inputs"].into_iter().filter_map(test_support::shared)
    {
        let files = test_support::files_in(folder, "hlsl").into_iter();
        sources.extend(
            files.map(|(path, text)| (path.file_name().unwrap().display().to_string(), text)),
        );
    }
    for (name, source) in sources {
        // Some of the files need others.
        if let Ok(artifact) =
            Project::new(Frontend::Builtin).file("case.hlsl", source).build_unchecked()
        {
            cases.push(Case { name, artifact, expect: Vec::new() });
        }
    }
    cases
});

fn table(file: &str) -> Table {
    let path = test_support::shared(&format!("{file}.toml"));
    path.map(|path| std::fs::read_to_string(path).unwrap().parse().unwrap()).unwrap_or_default()
}

fn numbered(case: &Value) -> Option<Case> {
    let text = |key| case.get(key).and_then(Value::as_str);
    let number = |it: &Value| it.as_float().or(it.as_integer().map(|n| n as f64)).unwrap() as f32;
    let expect = case.get("expect")?.as_array()?.iter().map(number).collect();
    let mut project =
        Project::new(Frontend::Builtin).header("header.h", text("header").unwrap_or(""));
    let libraries = case.get("libraries").and_then(Value::as_array).into_iter().flatten();
    let files =
        text("main").or(text("source")).into_iter().chain(libraries.filter_map(Value::as_str));
    for (index, file) in files.enumerate() {
        project = project.file(&format!("{index}.hlsl"), format!("#include \"header.h\"\n{file}"));
    }
    Some(Case {
        name: text("name")?.to_owned(),
        artifact: project.build_unchecked().unwrap(),
        expect,
    })
}
