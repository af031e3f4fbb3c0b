//! Swaps a packet filter's rules while traffic flows, with no reload and no second verification.
//!
//! Run it as root. It makes its own network, and touches no other.

mod network;
#[cfg(test)]
mod tests;

use network::Network;
use port_vm::Guest;
use std::collections::BTreeMap;
use std::time::Duration;

port_rt::include_kernel!("filter", "rules");

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PORTS: [u16; 5] = [53, 69, 123, 443, 1900];

/// The filter, with its first guest.
fn load(guest: &Guest) -> Result<filter::Module> {
    let bpf = filter::Module::load()?;
    install(&bpf, guest)?;
    Ok(bpf)
}

fn install(bpf: &filter::Module, guest: &Guest) -> port_vm::Result<()> {
    guest.install(&bpf.maps.port_vm_guests, filter::SLOT as u32)
}

/// How many packets have had each answer so far.
fn answers(bpf: &filter::Module) -> Result<BTreeMap<u64, u64>> {
    let entries = bpf.maps.answers.to_vec()?;
    Ok(entries.into_iter().map(|(answer, counts)| (answer, counts.iter().sum())).collect())
}

/// The answers of the next tenth of a second.
fn watch(bpf: &filter::Module) -> Result<BTreeMap<u64, u64>> {
    let before = answers(bpf)?;
    std::thread::sleep(Duration::from_millis(100));
    let mut after = answers(bpf)?;
    after.retain(|answer, count| {
        *count -= before.get(answer).unwrap_or(&0);
        *count > 0
    });
    Ok(after)
}

fn main() -> Result<()> {
    let rule = |name| Guest::from_object(rules::OBJECT, name);
    let bpf = load(&rule("block_listed")?)?;
    let network = Network::enter()?;
    let _link = bpf.programs.filter.attach(network::RECEIVER)?;

    println!("sending to the UDP ports {PORTS:?}");
    network.with_traffic(&PORTS, || -> Result<()> {
        for name in ["block_listed", "block_primes", "block_listed"] {
            install(&bpf, &rule(name)?)?;
            let mut dropped = watch(&bpf)?;
            let passed = dropped.remove(&0).unwrap_or(0);
            println!("{name}: passed {passed}, dropped by port {dropped:?}");
        }
        Ok(())
    })??;
    println!("faults: {}", bpf.globals.faults()?);
    Ok(())
}
