//! One balanced search tree, joined by indices or by references.

use crate::Result;
use crate::search::{Branch, TREE_FORMAT};
use port_rt::memory::{Builder, Node, RefFormat, Storage};
use std::ops::Range;

/// Which comes first in memory, and so which kind the references are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Links {
    /// Each parent before its children.
    Near,
    /// Each parent after its children.
    Far,
}

fn split(keys: &Range<u32>) -> (u32, impl Iterator<Item = (usize, Range<u32>)> + use<>) {
    let middle = keys.start.midpoint(keys.end);
    let sides = [keys.start..middle, middle + 1..keys.end].into_iter().enumerate();
    (middle, sides.filter(|(_, keys)| !keys.is_empty()))
}

pub fn with_indices(nodes: u32) -> Vec<Branch> {
    fn add(tree: &mut Vec<Branch>, keys: Range<u32>) -> usize {
        let ((key, sides), at) = (split(&keys), tree.len());
        tree.push(Branch::new(key, [0; 2]));
        for (side, keys) in sides {
            tree[at].children[side] = add(tree, keys) as i32;
        }
        at
    }
    let mut tree = Vec::new();
    add(&mut tree, 0..nodes);
    tree
}

pub fn with_references(nodes: u32, links: Links) -> Result<Storage> {
    let mut builder = Builder::new(RefFormat::from_bits(TREE_FORMAT as u32)?);
    // No child may lie here, since a reference to it would be zero.
    builder.add(0_u32)?;
    let root = add(&mut builder, 0..nodes, links)?;
    Ok(builder.finish(root)?)
}

fn add(builder: &mut Builder, keys: Range<u32>, links: Links) -> Result<Node<Branch>> {
    let (key, sides) = split(&keys);
    let branch = Branch::new(key, [0; 2]);
    let early = (links == Links::Near).then(|| builder.add(branch));
    let mut children = [None; 2];
    for (side, keys) in sides {
        children[side] = Some(add(builder, keys, links)?);
    }
    let node = early.unwrap_or_else(|| builder.add(branch))?;
    for (side, child) in children.into_iter().enumerate() {
        if let Some(child) = child {
            builder.link(node, |branch| &mut branch.children[side], child)?;
        }
    }
    Ok(node)
}
