//! Builds the manual's kernel samples, and makes doctests of its pages.
//!
//! In a `c` or `hlsl` block, a line such as `// kernels/sums_math.cl` starts a file. Files whose
//! names agree up to the first `_` or `.` make one kernel.

use port_build::Kernel;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (root, out) = (Path::new("../..").canonicalize()?, PathBuf::from(env::var("OUT_DIR")?));
    let mut pages = vec![root.join("README.md")];
    pages.extend(fs::read_dir(root.join("docs"))?.flatten().map(|entry| entry.path()));
    println!("cargo::rerun-if-changed=../../docs\ncargo::rerun-if-changed=../../README.md");

    let (mut modules, mut files) = (String::new(), BTreeMap::<String, String>::new());
    for page in pages.iter().filter(|page| page.extension().is_some_and(|it| it == "md")) {
        let name = page
            .file_prefix()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase()
            .replace('-', "_");
        modules += &format!("#[doc = include_str!({page:?})] mod {name} {{}}\n");
        let text = fs::read_to_string(page)?;
        for block in text.split("```").skip(1).step_by(2) {
            let Some(("c" | "hlsl", code)) = block.split_once('\n') else { continue };
            assert!(
                code.starts_with("// kernels/"),
                "{page:?} has a sample without a file's name:\n{code}"
            );
            for (name, source) in code.split("// kernels/").filter_map(|file| file.split_once('\n'))
            {
                *files.entry(name.to_owned()).or_default() +=
                    &format!("// kernels/{name}\n{source}");
            }
        }
    }
    fs::write(out.join("pages.rs"), modules)?;

    let mut kernels: BTreeMap<&str, Vec<PathBuf>> = BTreeMap::new();
    for (name, source) in &files {
        fs::write(out.join(name), source)?;
        if !name.ends_with(".h") {
            kernels
                .entry(name.split(['_', '.']).next().unwrap_or(name))
                .or_default()
                .push(out.join(name));
        }
    }
    for (name, sources) in kernels {
        Kernel::new(name).files(sources).compile();
    }
    Ok(())
}
