//! Counts flows in the kernel, and prints the busiest.
//!
//! - `flows [capture.pcap]` replays a pcap or pcapng file, or some made-up traffic.
//! - `flows --live INTERFACE [SECONDS]` watches what arrives at an interface.

mod capture;
#[cfg(all(test, target_os = "linux"))]
mod tests;

use capture::Packet;
use flows::{flow_key, flow_stats};
use std::net::{Ipv6Addr, SocketAddr};
use std::process::ExitCode;
use std::time::Duration;

port_rt::include_kernel!("flows");

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn replay(bpf: &flows::Module, packet: &Packet) -> Result<()> {
    bpf.globals.set_wire_length(packet.wire_length)?;
    bpf.programs.count.test_run(&packet.headers)?;
    Ok(())
}

/// The flows, the busiest first.
fn busiest(bpf: &flows::Module) -> Result<Vec<(flow_key, flow_stats)>> {
    let mut flows = bpf.maps.flows.to_vec()?;
    flows.sort_by_key(|(_, stats)| std::cmp::Reverse(stats.bytes));
    Ok(flows)
}

fn report(bpf: &flows::Module) -> Result<()> {
    let flows = busiest(bpf)?;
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
    let (not_ip, no_room) = (bpf.globals.not_ip()?, bpf.globals.no_room()?);
    println!(
        "{} flows; {not_ip} packets were not IP, and {no_room} found the map full",
        flows.len()
    );
    Ok(())
}

fn run(arguments: &[std::ffi::OsString]) -> Result<()> {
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
        _ => return Err("usage: flows [capture.pcap] | flows --live INTERFACE [SECONDS]".into()),
    }
    report(&bpf)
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
