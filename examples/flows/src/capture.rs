//! Packets to replay.

use crate::Result;
use pcap_parser::data::{PacketData, get_packetdata};
use pcap_parser::{Block, LegacyPcapSlice, Linktype, PcapBlockOwned, PcapNGSlice};
use std::path::Path;

const ETHERNET_HEADER: usize = 14;

/// Enough for any headers. A test run takes less than a page.
const KEPT: usize = 256;

pub struct Packet {
    /// Its start, from an Ethernet header on.
    pub headers: Vec<u8>,
    pub wire_length: u32,
}

impl Packet {
    fn new(link: Linktype, captured: &[u8], length: u32, wire_length: u32) -> Result<Self> {
        let captured = &captured[..captured.len().min(length as usize).min(KEPT)];
        let mut headers = match get_packetdata(captured, link, captured.len()) {
            Some(PacketData::L2(frame)) => frame.to_vec(),
            Some(PacketData::L3(kind, payload)) => {
                [&[0; 12][..], &kind.to_be_bytes(), payload].concat()
            }
            Some(_) if ![Linktype::RAW, Linktype::NULL].contains(&link) => {
                return Err(format!("the link type {link} is not Ethernet or IP").into());
            }
            // Too short or too odd to be IP.
            _ => Vec::new(),
        };
        headers.resize(headers.len().max(ETHERNET_HEADER), 0);
        Ok(Self { headers, wire_length })
    }
}

/// Passes on each packet of a pcap or pcapng file.
pub fn read(path: &Path, mut each: impl FnMut(Packet) -> Result<()>) -> Result<()> {
    let bytes = std::fs::read(path)?;
    // Each interface has a link type; a pcap file has one interface.
    let mut links = Vec::new();
    let blocks: Box<dyn Iterator<Item = _>> = match LegacyPcapSlice::from_slice(&bytes) {
        Ok(blocks) => {
            links.push(blocks.header.network);
            Box::new(blocks)
        }
        Err(_) if bytes.starts_with(b"\n\r\r\n") => {
            Box::new(PcapNGSlice::from_slice(&bytes).map_err(|_| "it is damaged")?)
        }
        Err(_) => return Err("it is neither a pcap nor a pcapng file".into()),
    };
    let mut count = 0;
    for block in blocks {
        let block =
            block.map_err(|_| format!("it is damaged or cut short after packet {count}"))?;
        let (interface, data, length, wire_length) = match block {
            PcapBlockOwned::Legacy(it) => (0, it.data, it.caplen, it.origlen),
            PcapBlockOwned::NG(Block::EnhancedPacket(it)) => {
                (it.if_id, it.data, it.caplen, it.origlen)
            }
            PcapBlockOwned::NG(Block::SimplePacket(it)) => (0, it.data, it.origlen, it.origlen),
            PcapBlockOwned::NG(Block::SectionHeader(_)) => {
                links.clear();
                continue;
            }
            PcapBlockOwned::NG(Block::InterfaceDescription(interface)) => {
                links.push(interface.linktype);
                continue;
            }
            _ => continue,
        };
        count += 1;
        let link =
            links.get(interface as usize).ok_or(format!("packet {count} has no interface"))?;
        each(Packet::new(*link, data, length, wire_length)?)?;
    }
    Ok(())
}

/// The Ethernet, IPv4 and UDP headers of a datagram from 10.0.0.`host` to `port` of 10.0.0.1.
pub fn datagram(host: u8, port: u16) -> Vec<u8> {
    let ip = [0x45, 0, 0, 28, 0, 0, 0, 0, 64, 17, 0, 0, 10, 0, 0, host, 10, 0, 0, 1];
    [&[0; 12][..], &[8, 0], &ip, &5000_u16.to_be_bytes(), &port.to_be_bytes(), &[0, 8, 0, 0]]
        .concat()
}

/// Some traffic between a few hosts.
pub fn made_up() -> impl Iterator<Item = Packet> {
    (1..=2000_u32).map(|index| Packet {
        headers: datagram(2 + index.trailing_zeros() as u8, [53, 123, 443][index as usize % 3]),
        wire_length: 64 + index * 37 % 1400,
    })
}
