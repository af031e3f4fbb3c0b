//! Times Port's HLSL compiler beside DXC, optimised and as a build script runs it.
//!
//! Port preprocesses, compiles, links, verifies and reflects. DXC runs as by default, and with `-Od`,
//! its fastest. Each figure is a process's least processor time over runs that alternate, less that
//! for an empty shader. Arguments name further files, whose entry point is `main`.

mod sources;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const ROUNDS: usize = 7;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Headers lie beside the file that includes them.
struct Disk;

impl port_hlsl::Files for Disk {
    fn find(&mut self, header: &str, beside: Option<&str>) -> Option<String> {
        Some(Path::new(beside?).with_file_name(header).canonicalize().ok()?.to_str()?.to_owned())
    }

    fn read(&mut self, name: &str) -> std::result::Result<Vec<u8>, String> {
        fs::read(name).map_err(|error| error.to_string())
    }
}

fn main() -> Result<()> {
    match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [flag, output, input] if flag == "-Fo" => compile(input, output),
        files => compare(files),
    }
}

fn compile(input: &str, output: &str) -> Result<()> {
    let build = || {
        let compiled = port_hlsl::compile(input, &mut Disk, &port_hlsl::Options::default())?;
        let linked = port_spirv::link(&[(input, &compiled.words)])?;
        linked.interface()?;
        Ok(linked.parts(port_spirv::Debug::Strip))
    };
    let parts = build().map_err(|errors: Vec<_>| format!("{errors:?}"))?;
    Ok(fs::write(output, parts["main"].iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>())?)
}

fn compare(more: &[String]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let save = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::write(&path, text).map(|()| path)
    };
    let mut files = vec![save("empty.hlsl", "[numthreads(1, 1, 1)] void main() {}")?];
    for lines in [200, 2000] {
        files.push(save(&format!("{lines} lines.hlsl"), &sources::shader(lines / 10))?);
    }
    files.extend(more.iter().map(PathBuf::from));

    let (ours, dxc) = (env::current_exe()?, env::var_os("PORT_DXC").unwrap_or("dxc".into()));
    let flags =
        |level| vec!["-spirv", "-fspv-target-env=vulkan1.1", "-T", "cs_6_6", "-HV", "2021", level];
    let compilers = [
        (ours, vec![]),
        (test_support::unoptimised("hlsl-bench"), vec![]),
        (dxc.clone().into(), flags("-O3")),
        (dxc.into(), flags("-Od")),
    ];
    let output = folder.path().join("out.spv");
    let time = |(program, flags): &(PathBuf, Vec<&str>), file: &Path| -> Result<f64> {
        let start = milliseconds_of_children();
        let run = Command::new(program).args(flags).arg("-Fo").arg(&output).arg(file).output()?;
        match run.status.success() {
            true => Ok(milliseconds_of_children() - start),
            false => Err(format!("{program:?}: {}", String::from_utf8_lossy(&run.stderr)).into()),
        }
    };

    let mut least = vec![[f64::MAX; 4]; files.len()];
    for _ in 0..ROUNDS {
        for (file, times) in files.iter().zip(&mut least) {
            for (compiler, least) in compilers.iter().zip(times) {
                *least = time(compiler, file)?.min(*least);
            }
        }
    }
    println!(
        "{:<24}{:>8}{:>13}{:>8}{:>8}  times as fast as each",
        "ms", "Port", "unoptimised", "DXC", "-Od"
    );
    for (file, times) in files.iter().zip(&least).skip(1) {
        time(&compilers[0], file)?;
        let words = port_spirv::words_of(&fs::read(&output)?).ok_or("there is no module")?;
        test_support::validate_spirv(&words)?;
        let [fast, slow, full, quick] = std::array::from_fn(|at| times[at] - least[0][at]);
        let name = file.file_stem().unwrap_or_default().display().to_string();
        let ratios = [fast, slow].map(|ours| format!("{:.1}x, {:.1}x", full / ours, quick / ours));
        println!("{name:<24}{fast:>8.1}{slow:>13.1}{full:>8.1}{quick:>8.1}  {}", ratios.join("; "));
    }
    Ok(())
}

/// The processor time of all the children that have ended.
fn milliseconds_of_children() -> f64 {
    // SAFETY: zeros are a valid `rusage`, and the call writes only to that.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|it| it.tv_sec as f64 * 1e3 + it.tv_usec as f64 / 1e3)
        .sum()
}
