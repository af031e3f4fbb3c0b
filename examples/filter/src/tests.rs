use super::*;
use test_support::linux::{eventually, privileged};

/// Calls `action` while traffic flows through a filter that starts with `guest`.
fn filtering(guest: &Guest, action: impl FnOnce(&filter::Module)) {
    if !privileged() {
        return;
    }
    let (bpf, network) = (load(guest).unwrap(), Network::enter().unwrap());
    let _link = bpf.programs.filter.attach(network::RECEIVER).unwrap();
    network.with_traffic(&PORTS, || action(&bpf)).unwrap();
    assert_eq!(bpf.globals.faults().unwrap(), 0);
}

#[test]
fn each_rule_blocks_its_own_ports() {
    let rule = |name| Guest::from_object(rules::OBJECT, name).unwrap();
    filtering(&rule("block_listed"), |bpf| {
        eventually(|| answers(bpf).unwrap().into_keys().eq([0, 69, 1900]));
        install(bpf, &rule("block_primes")).unwrap();
        let before = answers(bpf).unwrap();
        eventually(|| answers(bpf).unwrap().into_keys().eq([0, 53, 69, 443, 1900]));
        assert_eq!(answers(bpf).unwrap()[&69], before[&69]);
    });
}

#[test]
fn no_packet_sees_half_of_each_guest() {
    // Each adds its step to r0 10,000 times, so any mixture of the two gives a third sum.
    let guests = [1, 2].map(|step| {
        let mut code = [0x07, 0, 0, 0, step, 0, 0, 0].repeat(10_000);
        code.extend([0x95, 0, 0, 0, 0, 0, 0, 0]);
        Guest::from_bytecode(&code).unwrap()
    });
    filtering(&guests[0], |bpf| {
        for (guest, sum) in guests.iter().zip([10_000, 20_000]).cycle().take(50) {
            let count = || answers(bpf).unwrap().get(&sum).copied();
            let before = count();
            install(bpf, guest).unwrap();
            eventually(|| count() > before);
        }
        assert_eq!(Vec::from_iter(answers(bpf).unwrap().into_keys()), [10_000, 20_000]);
    });
}
