//! What a kernel of 50 files costs its build script: cold, after an edit, and fully cached.

use crate::{best, cost};
use std::process::Command;
use test_support::{Consumer, Folder};

/// A build script that is run by hand: its arguments are a folder of sources and one for output.
const SCRIPT: &str = r#"fn main() {
    let [_, sources, out] = &std::env::args().collect::<Vec<_>>()[..] else { return };
    let mut files: Vec<_> = std::fs::read_dir(sources).unwrap().map(|it| it.unwrap().path()).collect();
    files.sort();
    port_build::Kernel::new("k").files(files).cpu(port_build::Cpu::Off).out_dir(out).compile();
}"#;

/// Each language's extension, what makes a function visible, and an entry point around `CALLS`.
const LANGUAGES: [(&str, &str, &str); 3] = [
    (
        "hlsl",
        "export",
        "RWStructuredBuffer<int> data; [numthreads(1, 1, 1)] void run() { int x = data[0]; CALLS data[0] = x; }",
    ),
    ("cl", "", "kernel void run(global int *data) { int x = *data; CALLS *data = x; }"),
    (
        "c",
        "",
        "__attribute__((section(\"xdp\"))) int run(int *data) { int x = *data; CALLS return x; }",
    ),
];

fn files(export: &str, entry: &str, count: usize) -> Vec<String> {
    let library = |index: usize| {
        let steps: String = (0..70)
            .map(|step| format!("    x = x * {} + (x >> {});\n", index + step, step % 9))
            .collect();
        format!("{export} int f{index}(int x) {{\n{steps}    return x;\n}}\n")
    };
    let prototypes: String = (1..count).map(|index| format!("int f{index}(int x);\n")).collect();
    let calls: String = (1..count).map(|index| format!("x = f{index}(x);\n")).collect();
    (1..count).map(library).chain([prototypes + &entry.replace("CALLS", &calls)]).collect()
}

pub fn run() {
    let user = Consumer::new(
        "edits-bench",
        &["hlsl"],
        &[],
        &[("src/main.rs", "fn main() {}"), ("build.rs", SCRIPT)],
    );
    let messages = user.cargo(&["build", "--message-format=json"]).ok().out;
    let mut paths = messages.split('"');
    let script = paths
        .find(|it| it.contains("/edits-bench-") && it.ends_with("build-script-build"))
        .unwrap();

    println!(
        "| Milliseconds | Cold | One file edited | Cached | Cold, as one file | Cold, 500 files |\n|---|--:|--:|--:|--:|--:|"
    );
    for (extension, export, entry) in LANGUAGES {
        let (folder, fifty) = (Folder::with(&[]), files(export, entry, 50));
        for (name, texts) in [
            ("fifty", &fifty),
            ("one", &vec![fifty.concat()]),
            ("many", &files(export, entry, 500)),
        ] {
            for (index, text) in texts.iter().enumerate() {
                folder.write(&format!("{name}/{index}.{extension}"), text);
            }
        }
        let build = |sources: &str, cold: bool| {
            if cold {
                let _ = std::fs::remove_dir_all(folder.path("out"));
            }
            cost(
                Command::new(script)
                    .args([sources, "out"])
                    .current_dir(folder.root())
                    .env_remove("PORT_CACHE_DIR"),
            )
        };
        let mut edit = 0;
        let [cold, edited, cached, single] = best(3, |index| {
            if index == 1 {
                edit += 1;
                folder.write(
                    &format!("fifty/0.{extension}"),
                    fifty[0].replace("return x", &format!("return x + {edit}")),
                );
            }
            build(if index == 3 { "one" } else { "fifty" }, index % 3 == 0)
        });
        let many = build("many", true);
        let cell =
            |cost: crate::Cost| format!("{:.0} ({:.0})", 1e3 * cost.wall, 1e3 * cost.processor);
        println!(
            "| .{extension}: wall (processor) | {} |",
            [cold, edited, cached, single, many].map(cell).join(" | ")
        );
    }
}
