//! Constant buffers and push constants, which are gathered from a launch's values.

use crate::compute::backend::Argument;

#[derive(Default)]
pub(super) struct Block {
    pub size: usize,
    /// The offset of each value and the index of its argument, in the order of the offsets.
    members: Vec<(usize, usize)>,
}

impl Block {
    /// Places the argument of this index, in a block of at least `size` bytes.
    pub fn add(&mut self, argument: usize, offset: u32, size: usize) {
        let member = (offset as usize, argument);
        self.members.insert(self.members.partition_point(|other| *other < member), member);
        self.size = self.size.max(size);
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
