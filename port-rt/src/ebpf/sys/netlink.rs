//! Classic tc filters, and XDP without a link.

use super::platform::Fd;
use std::fs::File;
use std::io::{self, Read, Result, Write};

const SET_LINK: u16 = 19;
const NEW_QDISC: u16 = 36;
const NEW_FILTER: u16 = 44;
const DELETE_FILTER: u16 = 45;

const REQUEST_AND_ACKNOWLEDGE: u16 = 1 | 4;
const ECHO: u16 = 8;
const EXCLUSIVE: u16 = 0x200;
const CREATE: u16 = 0x400;

const HEADER: usize = 16;
const NESTED: u16 = 1 << 15;

/// The attributes of a qdisc or a filter.
const KIND: u16 = 1;
const OPTIONS: u16 = 2;

/// A socket of the calling thread's network namespace, which it stays in.
#[derive(Debug)]
pub(crate) struct Socket(File);

/// Names a filter of an interface's `clsact`. Zero leaves a priority or a handle to the kernel.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Filter {
    pub(crate) interface: u32,
    pub(crate) egress: bool,
    pub(crate) priority: u16,
    pub(crate) handle: u32,
}

fn attribute(kind: u16, payload: &[u8]) -> Vec<u8> {
    let mut bytes =
        [&(4 + payload.len() as u16).to_ne_bytes(), &kind.to_ne_bytes(), payload].concat();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}

/// A `tcmsg`, and the attribute that names a kind of qdisc or filter.
fn tc_message(words: [u32; 4], kind: &[u8]) -> Vec<u8> {
    [&[0; 4], bytemuck::bytes_of(&words), &attribute(KIND, kind)].concat()
}

impl Filter {
    fn message(self) -> Vec<u8> {
        const ALL_PROTOCOLS: u16 = 3;
        let info = u32::from(self.priority) << 16 | u32::from(ALL_PROTOCOLS.to_be());
        tc_message(
            [self.interface, self.handle, 0xffff_fff2 + u32::from(self.egress), info],
            b"bpf\0",
        )
    }
}

impl Socket {
    pub(crate) fn open() -> Result<Self> {
        Ok(Self(Fd::netlink()?.into_file()))
    }

    /// Returns the words of any echo.
    fn request(&self, kind: u16, flags: u16, body: &[u8]) -> Result<Vec<u32>> {
        const ERROR: u16 = 2;
        let (length, halves) =
            ((HEADER + body.len()) as u32, [kind, flags | REQUEST_AND_ACKNOWLEDGE]);
        (&self.0).write_all(
            &[&length.to_ne_bytes(), bytemuck::bytes_of(&halves), &[0; 8], body].concat(),
        )?;
        let (mut echo, mut reply) = (Vec::new(), [0_u32; 2048]);
        loop {
            // The kernel sends each of these messages on its own.
            let length = match (&self.0).read(bytemuck::cast_slice_mut(&mut reply)) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                result => result?,
            };
            match (bytemuck::cast::<u32, [u16; 2]>(reply[1])[0], reply[HEADER / 4].cast_signed()) {
                (ERROR, 0) => return Ok(echo),
                (ERROR, code) => return Err(io::Error::from_raw_os_error(-code)),
                _ => echo = reply.get(HEADER / 4..length / 4).unwrap_or_default().to_vec(),
            }
        }
    }

    /// Adds a filter, or replaces the program of one in one step, and returns its full name.
    pub(crate) fn set_filter(&self, filter: Filter, program: &Fd, name: &str) -> Result<Filter> {
        let qdisc = tc_message([filter.interface, 0xffff_0000, 0xffff_fff1, 0], b"clsact\0");
        match self.request(NEW_QDISC, CREATE | EXCLUSIVE, &qdisc) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        let [descriptor, label, flags, direct_action] = [6, 7, 8, 1];
        let name: Vec<u8> = name.bytes().take(255).chain([0]).collect();
        let options = [
            attribute(descriptor, &program.number().to_ne_bytes()),
            attribute(label, &name),
            attribute(flags, &u32::from(direct_action).to_ne_bytes()),
        ];
        let body = [filter.message(), attribute(OPTIONS | NESTED, &options.concat())].concat();
        match self.request(NEW_FILTER, CREATE | ECHO, &body)?[..] {
            [_, _, handle, _, info, ..] => {
                Ok(Filter { handle, priority: (info >> 16) as u16, ..filter })
            }
            _ => Err(io::Error::other("the kernel did not name the new filter")),
        }
    }

    pub(crate) fn remove_filter(&self, filter: Filter) -> Result<()> {
        self.request(DELETE_FILTER, 0, &filter.message()).map(drop)
    }

    /// Sets an interface's XDP program if it has none, or without a program removes it.
    pub(crate) fn set_xdp(&self, interface: u32, program: Option<&Fd>, mode: u32) -> Result<()> {
        let [xdp, descriptor, flags] = [43, 1, 3];
        let (number, if_absent) = program.map_or((-1, 0), |program| (program.number(), 1));
        let options = [
            attribute(descriptor, &number.to_ne_bytes()),
            attribute(flags, &(mode | if_absent).to_ne_bytes()),
        ];
        let body = [
            bytemuck::bytes_of(&[0, interface, 0, 0]),
            &attribute(xdp | NESTED, &options.concat()),
        ]
        .concat();
        self.request(SET_LINK, 0, &body).map(drop)
    }
}
