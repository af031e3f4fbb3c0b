//! Filling pinned memory as a careful engineer would: on all cores, while earlier pieces travel.

use crate::{Element, Result};
use std::thread;

/// The elements of a piece.
const PIECE: usize = 4 << 20;

/// Copies `data` to `pinned`, and gives each finished piece to `send` with its first index.
pub fn stage(
    data: &[Element],
    pinned: &mut [Element],
    mut send: impl FnMut(usize, &[Element]) -> Result,
) -> Result {
    let share = PIECE.div_ceil(thread::available_parallelism()?.get());
    for (index, (from, to)) in data.chunks(PIECE).zip(pinned.chunks_mut(PIECE)).enumerate() {
        thread::scope(|scope| {
            for (from, to) in from.chunks(share).zip(to.chunks_mut(share)) {
                scope.spawn(|| to.copy_from_slice(from));
            }
        });
        send(index * PIECE, to)?;
    }
    Ok(())
}
