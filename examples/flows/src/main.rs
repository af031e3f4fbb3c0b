//! Counts flows in the kernel, and prints the busiest.
//!
//! - `flows [capture.pcap]` replays a pcap or pcapng file, or some made-up traffic.
//! - `flows --live INTERFACE [SECONDS]` watches what arrives at an interface.
//! - `flows start INTERFACE [FOLDER]` goes on counting after it has ended. `status`, `upgrade` and
//!   `stop` take the same folder, of a BPF file system, or `/sys/fs/bpf/flows` without one.

mod capture;
#[cfg(all(test, target_os = "linux"))]
mod tests;

use capture::Packet;
use flows::{flow_key, flow_stats};
use std::ffi::{OsStr, OsString};
use std::net::{Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

port_rt::include_kernel!("flows");

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: flows [capture.pcap] | flows --live INTERFACE [SECONDS]
       flows start|upgrade INTERFACE [FOLDER] | flows status|stop [FOLDER]";

fn replay(bpf: &flows::Module, packet: &Packet) -> Result<()> {
    bpf.globals.set_wire_length(packet.wire_length)?;
    bpf.programs.count.test_run(&packet.headers)?;
    Ok(())
}

/// The flows, the busiest first.
fn busiest(maps: &flows::Maps) -> Result<Vec<(flow_key, flow_stats)>> {
    let mut flows = maps.flows.to_vec()?;
    flows.sort_by_key(|(_, stats)| std::cmp::Reverse(stats.bytes));
    Ok(flows)
}

fn report(maps: &flows::Maps, globals: &flows::Globals) -> Result<()> {
    let flows = busiest(maps)?;
    let end = |address, port| SocketAddr::new(Ipv6Addr::from_octets(address).to_canonical(), port);
    println!("{:>12} {:>9}  flow", "bytes", "packets");
    for (key, flow_stats { packets, bytes }) in flows.iter().take(10) {
        let (from, to) =
            (end(key.source, key.source_port), end(key.destination, key.destination_port));
        let protocol = match key.protocol {
            6 => "tcp".to_owned(),
            17 => "udp".to_owned(),
            number => format!("protocol {number}"),
        };
        println!("{bytes:>12} {packets:>9}  {from} > {to} {protocol}");
    }
    let (not_ip, no_room) = (globals.not_ip()?, globals.no_room()?);
    println!(
        "{} flows; {not_ip} packets were not IP, and {no_room} found the map full",
        flows.len()
    );
    Ok(())
}

/// Puts this build's program on an interface, in place of any earlier one and with its counts.
fn deploy(interface: &OsStr, folder: &Path) -> Result<()> {
    let bpf = flows::Module::builder()
        .persist(folder)
        .migrate(flows::MapId::flows)
        .migrate_globals()
        .load()?;
    let _kept_in_the_folder = bpf.programs.count.attach(&interface.to_string_lossy())?;
    Ok(())
}

fn run(arguments: &[OsString]) -> Result<()> {
    let folder = |rest: &[OsString]| rest.first().map_or("/sys/fs/bpf/flows".into(), PathBuf::from);
    match (arguments.first().and_then(|command| command.to_str()), arguments) {
        (Some("start"), [_, interface, rest @ ..]) if rest.len() < 2 => {
            deploy(interface, &folder(rest))
        }
        (Some("upgrade"), [_, interface, rest @ ..]) if rest.len() < 2 => match folder(rest) {
            folder if folder.exists() => deploy(interface, &folder),
            folder => Err(format!("nothing was started in {}", folder.display()).into()),
        },
        (Some("status"), [_, rest @ ..]) if rest.len() < 2 => {
            let live = flows::Pinned::open(folder(rest))?;
            report(&live.maps, &live.globals)
        }
        (Some("stop"), [_, rest @ ..]) if rest.len() < 2 => {
            Ok(port_rt::ebpf::remove_persisted(folder(rest))?)
        }
        (Some("start" | "upgrade" | "status" | "stop"), _) => Err(USAGE.into()),
        _ => run_once(arguments),
    }
}

fn run_once(arguments: &[OsString]) -> Result<()> {
    let bpf = flows::Module::load()?;
    match arguments {
        [] => capture::made_up().try_for_each(|packet| replay(&bpf, &packet))?,
        [flag, interface, rest @ ..] if flag == "--live" && rest.len() < 2 => {
            let seconds = rest.first().map_or(Ok(10), |text| text.to_string_lossy().parse());
            let seconds = seconds.map_err(|error| format!("SECONDS: {error}"))?;
            let _link = bpf.programs.count.attach(&interface.to_string_lossy())?;
            std::thread::sleep(Duration::from_secs(seconds));
        }
        [path] if path != "--live" => capture::read(path.as_ref(), |packet| replay(&bpf, &packet))
            .map_err(|error| format!("{}: {error}", path.display()))?,
        _ => return Err(USAGE.into()),
    }
    report(&bpf.maps, &bpf.globals)
}

fn main() -> ExitCode {
    match run(&std::env::args_os().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
