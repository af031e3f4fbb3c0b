//! Times Port's SPIR-V linker beside `spirv-link`, and against itself on ten times the modules.
//!
//! Each linker runs as a process that reads the same files and writes its result. Runs alternate,
//! and each figure is the median over the rounds, so that a busy machine slows both alike.

mod heap;
mod sources;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 11;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    match &arguments[..] {
        [flag, output, inputs @ ..] if flag == Path::new("-o") => link_files(output, inputs),
        _ => compare(),
    }
}

/// What `spirv-link -o output inputs..` does.
fn link_files(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let read = |path| {
        Ok(std::fs::read(path)?.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    };
    write(output, &link(&inputs.iter().map(read).collect::<Result<Vec<_>>>()?)?)
}

fn link(modules: &[Vec<u32>]) -> Result<Vec<u32>> {
    Ok(port_build::spirv::link(&modules.iter().map(Vec::as_slice).collect::<Vec<_>>())?)
}

fn write(path: &Path, words: &[u32]) -> Result<()> {
    Ok(std::fs::write(path, words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>())?)
}

fn compare() -> Result<()> {
    let ((small, lines), (large, _)) = (sources::modules(51), sources::modules(510));
    hlsl_tests::validate(&link(&small)?)?;
    let folder = tempfile::tempdir()?;
    let save = |modules: &[Vec<u32>]| -> Result<Vec<PathBuf>> {
        let path = |index| folder.path().join(format!("{index}-of-{}.spv", modules.len()));
        modules
            .iter()
            .enumerate()
            .map(|(index, words)| write(&path(index), words).map(|()| path(index)))
            .collect()
    };
    let run = |program: &Path, inputs: &[PathBuf]| {
        let status = Command::new(program)
            .arg("-o")
            .arg(folder.path().join("linked.spv"))
            .args(inputs)
            .status()?;
        if status.success() { Ok(()) } else { Err(format!("{} failed", program.display()).into()) }
    };
    let (this, few, many) = (std::env::current_exe()?, save(&small)?, save(&large)?);

    for (how, port) in
        [("optimised", &this), ("unoptimised", &test_support::unoptimised("link-bench"))]
    {
        let [ours, theirs, ratio] =
            race(|| run(port, &few), || run(Path::new("spirv-link"), &few))?;
        println!(
            "51 modules, {lines} lines: Port {how} {ours:.1} ms, spirv-link {theirs:.1} ms: {ratio:.1}x as fast"
        );
    }
    // Ten short runs last as long as one long run, and so meet as many interruptions.
    let [ten, one, ratio] =
        race(|| (0..10).try_for_each(|_| run(&this, &few)), || run(&this, &many))?;
    println!(
        "51 modules {:.1} ms, 510 modules {one:.1} ms: {:.1}x the time",
        ten / 10.0,
        ratio * 10.0
    );
    let [few, many] =
        [&small, &large].map(|modules| heap::peak_during(|| drop(link(modules))) as f64 / 1e6);
    println!(
        "peak heap: 51 modules {few:.1} MB, 510 modules {many:.1} MB: {:.1}x the memory",
        many / few
    );
    Ok(())
}

/// The median milliseconds of each, and the median of how many times longer the second takes.
fn race(first: impl Fn() -> Result<()>, second: impl Fn() -> Result<()>) -> Result<[f64; 3]> {
    let time = |work: &dyn Fn() -> Result<()>| {
        let start = Instant::now();
        work().map(|()| start.elapsed().as_secs_f64() * 1e3)
    };
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let (first, second) = (time(&first)?, time(&second)?);
        rounds.push([first, second, second / first]);
    }
    Ok([0, 1, 2].map(|column| {
        rounds.sort_by(|a, b| a[column].total_cmp(&b[column]));
        rounds[ROUNDS / 2][column]
    }))
}
