//! Packets to replay.

use crate::Result;
use pcap_parser::{Block, Linktype, PcapBlockOwned, PcapError};
use std::fs::File;
use std::path::Path;

const ETHERNET_HEADER: usize = 14;
/// Enough for any headers. A test run takes less than a page.
const KEPT: usize = 256;
/// Room for the longest block of a file.
const BUFFER: usize = 16 << 20;
/// The pcapng block that held packets before the enhanced one.
const OBSOLETE_PACKET: u32 = 2;

pub struct Packet {
    /// Its start, from an Ethernet header on.
    pub headers: Vec<u8>,
    pub wire_length: u32,
}

impl Packet {
    fn new(link: Linktype, captured: &[u8], length: u32, wire_length: u32) -> Result<Self> {
        let captured = &captured[..captured.len().min(length as usize).min(KEPT)];
        let after = |header: usize| captured.get(header..).unwrap_or_default();
        let framed = |kind: &[u8], payload| [&[0; 12], kind, payload].concat();
        let ip = |header| match after(header).first().map(|byte| byte >> 4) {
            Some(4) => framed(&[0x08, 0x00], after(header)),
            Some(6) => framed(&[0x86, 0xdd], after(header)),
            _ => Vec::new(),
        };
        // The upper bits only tell of checksums.
        let mut headers = match Linktype(link.0 & 0xffff) {
            Linktype::ETHERNET => captured.to_vec(),
            Linktype::RAW | Linktype::IPV4 | Linktype::IPV6 => ip(0),
            Linktype::NULL | Linktype::LOOP => ip(4),
            Linktype::LINUX_SLL => framed(&[], after(14)),
            Linktype::LINUX_SLL2 => framed(captured.get(..2).unwrap_or_default(), after(20)),
            Linktype(other) => {
                return Err(format!("the link type {other} is not Ethernet, loopback or IP").into());
            }
        };
        headers.resize(headers.len().max(ETHERNET_HEADER), 0);
        Ok(Self { headers, wire_length })
    }
}

/// Passes on each packet of a pcap or pcapng file.
pub fn read(path: &Path, mut each: impl FnMut(Packet) -> Result<()>) -> Result<()> {
    let mut reader = pcap_parser::create_reader(BUFFER, File::open(path)?)
        .map_err(|_| "it is neither a pcap nor a pcapng file; unpack it if it is compressed")?;
    let (mut links, mut count) = (Vec::new(), 0);
    loop {
        match reader.next() {
            Ok((size, block)) => {
                let packet = packet_in(block, &mut links);
                if let Some(packet) =
                    packet.map_err(|why| format!("packet {}: {why}", count + 1))?
                {
                    each(packet)?;
                    count += 1;
                }
                reader.consume(size);
            }
            Err(PcapError::Eof) => return Ok(()),
            Err(PcapError::Incomplete(_)) => reader.refill().map_err(|error| error.to_string())?,
            Err(_) => return Err(format!("it is damaged or cut short after packet {count}").into()),
        }
    }
}

/// The packet of a block, if it has one. `links` keeps the link type of each interface so far.
fn packet_in(block: PcapBlockOwned<'_>, links: &mut Vec<Linktype>) -> Result<Option<Packet>> {
    use PcapBlockOwned::{Legacy, LegacyHeader, NG};
    match &block {
        LegacyHeader(header) => links.push(header.network),
        NG(Block::SectionHeader(_)) => links.clear(),
        NG(Block::InterfaceDescription(interface)) => links.push(interface.linktype),
        _ => {}
    }
    let (interface, data, length, wire_length) = match block {
        Legacy(it) => (0, it.data, it.caplen, it.origlen),
        NG(Block::EnhancedPacket(it)) => (it.if_id, it.data, it.caplen, it.origlen),
        NG(Block::SimplePacket(it)) => (0, it.data, it.origlen, it.origlen),
        NG(Block::Unknown(it))
            if [it.block_type, it.block_type.swap_bytes()].contains(&OBSOLETE_PACKET) =>
        {
            return Err("its kind of block is obsolete: save the file again with Wireshark".into());
        }
        _ => return Ok(None),
    };
    let link = links.get(interface as usize).ok_or("its interface is not described")?;
    Packet::new(*link, data, length, wire_length).map(Some)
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
