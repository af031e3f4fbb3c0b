//! `opens [COMMAND [ARGUMENT..]]`: runs a command, and lists the files that it and its children open.

use port_rt::ebpf::text;
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::process::{Command, ExitCode};
use std::time::Duration;

port_rt::include_kernel!("opens");

fn run(
    program: OsString,
    arguments: impl Iterator<Item = OsString>,
) -> Result<(), Box<dyn std::error::Error>> {
    let namespace = std::fs::metadata("/proc/self/ns/pid")?;
    let mut bpf = opens::Module::load_with(opens::Config {
        namespace_device: namespace.dev(),
        namespace_inode: namespace.ino(),
        launcher: std::process::id(),
    })?;
    let opens::Programs { follow, forget, enter, leave } = &bpf.programs;
    let _links = [forget.attach()?, follow.attach()?, leave.attach()?, enter.attach()?];

    let child = Command::new(&program).args(arguments).spawn();
    let mut child = child.map_err(|error| format!("cannot run {}: {error}", program.display()))?;
    loop {
        let finished = child.try_wait()?.is_some();
        while let Some(event) = bpf.maps.events.next_timeout(Duration::from_millis(20))? {
            let (command, path) = (text(&event.command), text(&event.path));
            match event.result {
                0.. => println!("{command}: {path}"),
                code => {
                    println!("{command}: {path} ({})", io::Error::from_raw_os_error(-code).kind())
                }
            }
        }
        if finished {
            break;
        }
    }
    match bpf.globals.missed()? {
        0 => Ok(()),
        missed => {
            Err(format!("the list lacks {missed} files or processes, which came too fast").into())
        }
    }
}

fn main() -> ExitCode {
    let mut words = std::env::args_os().skip(1);
    match run(words.next().unwrap_or("id".into()), words) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
