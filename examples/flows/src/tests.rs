use crate::capture::{self, Packet, datagram};
use crate::{busiest, flow_key, flow_stats, flows, replay, run};
use std::collections::HashMap;
use std::net::Ipv4Addr;
use test_support::linux::{Mounts, Network, eventually, privileged};
use test_support::{Folder, assert_mentions};

fn key(source: [u8; 4], destination: [u8; 4], ports: [u16; 2]) -> flow_key {
    let [source, destination] =
        [source, destination].map(|it| Ipv4Addr::from(it).to_ipv6_mapped().octets());
    flow_key::new(source, destination, ports[0], ports[1], 17)
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn the_kernel_agrees_with_plain_rust() {
    if !privileged() {
        return;
    }
    let (bpf, mut expected) = (flows::Module::load().unwrap(), HashMap::new());
    for packet in capture::made_up() {
        replay(&bpf, &packet).unwrap();
        let port = u16::from_be_bytes([packet.headers[36], packet.headers[37]]);
        let stats: &mut flow_stats = expected
            .entry(key([10, 0, 0, packet.headers[29]], [10, 0, 0, 1], [5000, port]))
            .or_default();
        stats.packets += 1;
        stats.bytes += u64::from(packet.wire_length);
    }
    assert_eq!(HashMap::from_iter(busiest(&bpf.maps).unwrap()), expected);
}

#[test]
fn tags_ipv6_and_other_traffic() {
    if !privileged() {
        return;
    }
    let bpf = flows::Module::load().unwrap();
    let plain = datagram(2, 53);
    let tagged = [&plain[..12], &[0x81, 0, 0, 7], &plain[12..]].concat();
    let ipv6 = [
        &[0; 12][..],
        &[0x86, 0xdd, 0x60, 0, 0, 0, 0, 4, 6, 64],
        &[1; 16],
        &[2; 16],
        &[0, 80, 1, 0],
    ]
    .concat();
    let mut extended =
        [&ipv6[..54], &[44, 1], &[0; 14], &[6, 0, 0, 1, 0, 0, 0, 0], &ipv6[54..]].concat();
    extended[20] = 0;
    for headers in [plain.clone(), plain, tagged, ipv6, extended, vec![0; 14]] {
        replay(&bpf, &Packet { headers, wire_length: 100 }).unwrap();
    }
    let expected = [
        (key([10, 0, 0, 2], [10, 0, 0, 1], [5000, 53]), flow_stats::new(3, 300)),
        (flow_key::new([1; 16], [2; 16], 80, 256, 6), flow_stats::new(2, 200)),
    ];
    assert_eq!((busiest(&bpf.maps).unwrap(), bpf.globals.not_ip().unwrap()), (expected.into(), 1));
}

#[test]
fn live_packets_are_counted() {
    if !privileged() {
        return;
    }
    let (network, bpf) = (Network::enter(), flows::Module::load().unwrap());
    let _link = bpf.programs.count.attach("veth1").unwrap();
    (0..3).for_each(|_| network.send(9, &[0; 58]));
    let flow = key([10, 7, 0, 1], [10, 7, 0, 2], [4000, 9]);
    eventually(|| bpf.maps.flows.get(flow).unwrap() == Some(flow_stats::new(3, 300)));
}

#[test]
fn a_service_keeps_its_counts_through_an_upgrade() {
    if !privileged() {
        return;
    }
    let (network, mounts) = (Network::enter(), Mounts::enter());
    let (folder, flow) = (mounts.pin("flows"), key([10, 7, 0, 1], [10, 7, 0, 2], [4000, 9]));
    let command = |words: &str| {
        run(&words.split(' ').map(Into::into).chain([folder.clone().into()]).collect::<Vec<_>>())
    };
    assert_mentions(command("upgrade veth1").unwrap_err(), &["nothing was started"]);
    for (words, packets) in [("start veth1", 1), ("status", 2), ("upgrade veth1", 3)] {
        command(words).unwrap();
        network.send(9, &[0; 58]);
        let counts = flows::Pinned::open(&folder).unwrap().maps.flows;
        eventually(|| counts.get(flow).unwrap() == Some(flow_stats::new(packets, 100 * packets)));
    }
    command("stop").unwrap();
    assert!(command("status").is_err());
}

#[test]
fn both_formats_are_read_and_damage_is_named() {
    let frame = datagram(2, 53);
    let pcap = |bytes_of: fn(u32) -> [u8; 4], magic, link, header: &[u8]| {
        let packet = [header, &frame[14..]].concat();
        let fields = [magic, 0x0004_0002, 0, 0, 65535, link, 0, 0, packet.len() as u32, 900];
        [fields.map(bytes_of).concat(), packet].concat()
    };
    let (section, interface) = ([0x0a0d_0d0a, 28, 0x1a2b_3c4d, 1, !0, !0, 28], [1, 20, 1, 0, 20]);
    let pcapng = |kind| {
        let start = words(&[&section[..], &interface, &[kind, 76, 0, 0, 0, 42, 900]].concat());
        [start, frame.clone(), vec![0; 2], words(&[76])].concat()
    };
    let files = [
        pcap(u32::to_le_bytes, 0xa1b2_c3d4, 101, &[]),
        pcap(u32::to_be_bytes, 0xa1b2_3c4d, 108, &[0, 0, 0, 2]),
        pcap(u32::to_le_bytes, 0xa1b2_c3d4, 113, &[&[1; 14][..], &[8, 0]].concat()),
        pcap(u32::to_le_bytes, 0xa1b2_c3d4, 276, &[&[8, 0][..], &[1; 18]].concat()),
        pcapng(6),
    ];
    let folder = Folder::with(&[]);
    let read = |bytes: &[u8]| {
        let mut packets = Vec::new();
        let keep = |packet: Packet| {
            packets.push((packet.headers, packet.wire_length));
            Ok(())
        };
        capture::read(&folder.write("capture", bytes), keep).map(|()| packets)
    };
    for file in files {
        assert_eq!(read(&file).unwrap(), [(frame.clone(), 900)]);
        assert_mentions(read(&file[..file.len() - 9]).unwrap_err(), &["cut short after packet 0"]);
    }
    let wireless = pcap(u32::to_le_bytes, 0xa1b2_c3d4, 127, &[]);
    assert_mentions(read(&wireless).unwrap_err(), &["packet 1: the link type 127"]);
    assert_mentions(read(&pcapng(2)).unwrap_err(), &["packet 1", "obsolete"]);
    assert_mentions(read(b"hello").unwrap_err(), &["neither a pcap"]);
}
