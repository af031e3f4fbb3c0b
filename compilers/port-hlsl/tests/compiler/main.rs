//! The compiler by itself, on text in memory. `tests/hlsl` runs what it makes.

mod limits;
mod mutation;
mod snapshots;

use port_hlsl::{Compiled, Options};
use port_model::Diagnostic;

fn compile(text: &str) -> Result<Compiled, Vec<Diagnostic>> {
    port_hlsl::compile("main.hlsl", &mut [("main.hlsl", text)], &Options::default())
}

/// The shaders in one folder of `snapshots`.
#[expect(clippy::disallowed_types, reason = "tests may read files")]
fn samples(folder: &str) -> Vec<(std::path::PathBuf, String)> {
    test_support::files_in(format!("{}/snapshots/{folder}", env!("CARGO_MANIFEST_DIR")), "hlsl")
}
