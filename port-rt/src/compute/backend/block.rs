//! Constant buffers and push constants, which are gathered from a launch's values.

use super::command::Argument;
use super::kernel::{EntryPoint, Kind};
use super::slot::Slot;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub(crate) struct Block {
    pub size: usize,
    /// The offset of each value and the index of its argument, in the order of the offsets.
    members: Vec<(usize, usize)>,
}

/// The constant buffers of an entry point by their sets and bindings, and its push constants under none.
pub(crate) fn blocks(entry: &EntryPoint) -> BTreeMap<Option<(u32, u32)>, Block> {
    let mut blocks = BTreeMap::<_, Block>::new();
    for (index, parameter) in entry.parameters.iter().enumerate() {
        let (binding, offset, size) = match (parameter.slot, parameter.kind) {
            (Slot::Uniform { set, binding, offset, block_size }, _) => {
                (Some((set, binding)), offset, block_size as usize)
            }
            (Slot::PushConstant { offset }, Kind::Value { size, .. }) => {
                (None, offset, (offset as usize + size).next_multiple_of(4))
            }
            _ => continue,
        };
        blocks.entry(binding).or_default().add(index, offset, size);
    }
    blocks
}

impl Block {
    /// Places the argument of this index, in a block of at least `size` bytes.
    fn add(&mut self, argument: usize, offset: u32, size: usize) {
        let member = (offset as usize, argument);
        self.members.insert(self.members.partition_point(|other| *other < member), member);
        self.size = self.size.max(size);
    }

    /// The indices of the arguments that it holds.
    pub fn arguments(&self) -> impl Iterator<Item = usize> {
        self.members.iter().map(|&(_, index)| index)
    }

    /// The word at `offset`, if one argument has all of it.
    pub fn word(&self, offset: usize, arguments: &[Argument]) -> Option<u32> {
        let &(start, index) = self.members.iter().rfind(|&&(start, _)| start < offset + 4)?;
        let Argument::Value(value) = &arguments[index] else { return None };
        Some(u32::from_ne_bytes(*value.get(offset.checked_sub(start)?..)?.first_chunk()?))
    }

    /// The block's bytes, made in `bytes`.
    pub fn gather<'a>(&self, bytes: &'a mut Vec<u8>, arguments: &[Argument]) -> &'a [u8] {
        bytes.clear();
        // The padding that ends a value may run under the next one, and past the block.
        for &(offset, index) in &self.members {
            if let Argument::Value(value) = &arguments[index] {
                bytes.resize(offset, 0);
                bytes.extend_from_slice(value);
            }
        }
        bytes.resize(self.size, 0);
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_never_shows_in_a_neighbour() {
        let arguments = [vec![2, 9, 9], vec![1, 9, 9, 9]].map(Argument::Value);
        let mut block = Block::default();
        block.add(0, 2, 4);
        block.add(1, 1, 4);
        assert_eq!(block.gather(&mut vec![7], &arguments), [0, 1, 2, 9]);
    }
}
