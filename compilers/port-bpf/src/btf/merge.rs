//! Merges equal types. Clang repeats prototypes and arrays, and each linked file brings its own structs.

use super::read::{HEAD, Kind};
use super::write::Draft;
use crate::error::{Error, Result};
use std::collections::HashMap;

/// The indices of the words of a type that hold the id of another.
fn references(words: &[u32]) -> Vec<usize> {
    use Kind::*;
    let items =
        |first: usize, stride: usize| Vec::from_iter((HEAD + first..words.len()).step_by(stride));
    match Kind::of(words[1]) {
        Pointer | Typedef | Volatile | Const | Restrict | Function | Variable | DeclarationTag
        | TypeTag => vec![2],
        Array => vec![HEAD, HEAD + 1],
        Struct | Union => items(1, 3),
        Prototype => [items(1, 2), vec![2]].concat(),
        Section => items(0, 3),
        _ => Vec::new(),
    }
}

impl Draft {
    /// Keeps the first of each set of equal types, and gives the new id for each old one.
    pub(crate) fn merge_equal(&mut self) -> Result<Vec<u32>> {
        let references: Vec<Vec<usize>> =
            self.types.iter().map(|words| references(words)).collect();
        let is_damaged = |(index, words): (usize, &Vec<u32>)| {
            Kind::of(words[1]) == Kind::Other
                || references[index].iter().any(|&at| words[at] as usize > self.types.len())
        };
        if self.types.iter().enumerate().any(is_damaged) {
            return Err(Error::malformed(
                "its BTF refers to a type that it lacks, or is of a kind that no object has",
            ));
        }
        // A tag belongs to one declaration, and so sets that apart from its likes.
        let mut is_unique: Vec<bool> = self
            .types
            .iter()
            .map(|it| matches!(Kind::of(it[1]), Kind::Function | Kind::Variable))
            .collect();
        for tag in
            self.types.iter().filter(|it| Kind::of(it[1]) == Kind::DeclarationTag && it[2] > 0)
        {
            is_unique[tag[2] as usize - 1] = true;
        }
        // All types start as one class, which splits until the members of each refer to the same classes.
        let mut ids: Vec<u32> = (0..=self.types.len()).map(|id| u32::from(id > 0)).collect();
        loop {
            let (mut classes, mut next, mut kept) = (HashMap::new(), vec![0], Vec::new());
            for (index, words) in self.types.iter().enumerate() {
                let mut words = words.clone();
                references[index].iter().for_each(|&at| words[at] = ids[words[at] as usize]);
                next.push(
                    *classes.entry((is_unique[index].then_some(index), words)).or_insert_with_key(
                        |(_, words)| {
                            kept.push(words.clone());
                            kept.len() as u32
                        },
                    ),
                );
            }
            if next == ids {
                self.types = kept;
                return Ok(ids);
            }
            ids = next;
        }
    }
}
