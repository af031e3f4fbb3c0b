//! `opens [COMMAND [ARGUMENT..]]`: runs a command, or `whoami`, and lists the files that it and its
//! children open.

use port_rt::ebpf::text;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

port_rt::include_kernel!("opens");

fn run(command: &mut Command) -> Result<(), Box<dyn std::error::Error>> {
    let namespace = std::fs::metadata("/proc/self/ns/pid")?;
    let mut bpf = opens::Module::load_with(opens::Config {
        namespace_device: namespace.dev(),
        namespace_inode: namespace.ino(),
        launcher: std::process::id(),
    })?;
    let opens::Programs { follow, forget, enter, leave } = &bpf.programs;
    let _links = [forget.attach()?, follow.attach()?, leave.attach()?, enter.attach()?];

    let child = command.spawn();
    let program = command.get_program().display();
    let mut child = child.map_err(|error| format!("cannot run {program}: {error}"))?;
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
    let result = match words.next() {
        Some(program) => run(Command::new(program).args(words)),
        // Without an environment it looks for no locale, and in no folder of cargo's.
        None => run(Command::new("whoami").env_clear().stdout(Stdio::null())),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
