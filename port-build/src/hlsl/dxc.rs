//! The user's `dxc`. It is run as a program: its library's interface differs between releases, and
//! it aborts on some valid input.

use crate::cache::Cache;
use crate::files;
use crate::program::Program;
use port_hlsl::dxc::{Dxc, Run};
use port_model::Diagnostic;
use std::path::Path;

const INPUT: &str = "port-input.hlsl";
const OUTPUT: &str = "port-output.spv";

pub(crate) fn find_dxc(cache: &Cache) -> Result<Program, Diagnostic> {
    let remedy = "get DXC with the Vulkan SDK or from \
        https://github.com/microsoft/DirectXShaderCompiler/releases, \
        then put `dxc` on the path or set `PORT_DXC`";
    Program::find("PORT_DXC", &["dxc".to_owned()], remedy, cache)
}

pub(super) struct Process<'a> {
    pub program: &'a Program,
    /// It runs in this folder, so that no path reaches its output.
    pub scratch: &'a Path,
}

impl Dxc for Process<'_> {
    fn run(&mut self, arguments: &[String], text: &str) -> Result<Run, Diagnostic> {
        files::write(&self.scratch.join(INPUT), text.as_bytes())?;
        let mut command = self.program.command();
        command.current_dir(self.scratch).args(arguments).args(["-Fo", OUTPUT, INPUT]);
        let finished = command.output().map_err(files::failure("run", &self.program.path))?;
        let module = match finished.status.success() {
            true => std::fs::read(self.scratch.join(OUTPUT))
                .map_err(|cause| format!("it wrote no module: {cause}")),
            false => Err(finished.status.to_string()),
        };
        Ok(Run { module, log: String::from_utf8_lossy(&finished.stderr).into_owned() })
    }
}
