//! Programs of a few instructions, for what only a program can do.

use super::sys::Fd;
use super::sys::commands::{self, NewProgram};
use port_bpf::abi::ProgramType;
use port_bpf::instruction::{Instruction, pseudo};
use std::io;

/// What a snippet stores.
pub(super) enum Source<'a> {
    Number(u64),
    /// The kernel's address of a byte of a map's one value.
    Address(&'a Fd, u32),
}

/// Stores each source, in so many bytes, at an offset of the one value of `map`, and touches nothing else.
pub(super) fn store<'a>(
    map: &Fd,
    stores: impl IntoIterator<Item = (u32, Source<'a>, usize)>,
) -> io::Result<()> {
    let place = |register, map: &Fd, offset: u32| {
        Instruction::wide(
            register,
            pseudo::MAP_VALUE,
            u64::from(offset) << 32 | map.number() as u64,
        )
    };
    let mut code = Vec::new();
    for (offset, source, size) in stores {
        code.extend(place(1, map, offset));
        code.extend(match source {
            Source::Number(number) => Instruction::wide(2, 0, number),
            Source::Address(map, offset) => place(2, map, offset),
        });
        code.extend(Instruction::store(1, 2, size as u64));
    }
    code.extend([Instruction::set(0, 0), Instruction::EXIT]);
    // A socket filter takes the least privilege, but may not touch a map that holds a lock.
    let load = |kind| commands::load_program(&NewProgram::bare(kind, &code), &mut []);
    let program = load(ProgramType::SocketFilter).or_else(|_| load(ProgramType::SchedCls))?;
    commands::test_run(&program, &[0; 64], &mut [], 0).map(drop)
}

/// The number of `size` bytes at `offset` of a record, if it is long enough.
#[inline]
pub fn number(record: &[u8], offset: usize, size: usize) -> Option<u64> {
    let (bytes, append) = (record.get(offset..)?.get(..size)?.iter(), |sum: u64, byte: &u8| {
        sum << 8 | u64::from(*byte)
    });
    Some(if cfg!(target_endian = "big") { bytes.fold(0, append) } else { bytes.rfold(0, append) })
}
