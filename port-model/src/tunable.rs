//! Macros whose values are chosen at load time.

use serde::{Deserialize, Serialize};

/// A macro for each of whose values a kernel is built.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tunable {
    /// The macro.
    pub name: String,
    /// Its values. The first is the default.
    pub values: Vec<i32>,
}

impl Tunable {
    /// How many [`combinations`](Self::combinations) there are, or `usize::MAX` if more.
    pub fn count(all: &[Self]) -> usize {
        all.iter().map(|it| it.values.len()).fold(1, usize::saturating_mul)
    }

    /// Each choice of a value for each of `all`. The last one's value changes fastest.
    pub fn combinations(all: &[Self]) -> Vec<Vec<i32>> {
        all.iter().fold(vec![Vec::new()], |starts, tunable| {
            let longer = |start: Vec<i32>| {
                tunable.values.iter().map(move |&it| [&start[..], &[it]].concat())
            };
            starts.into_iter().flat_map(longer).collect()
        })
    }
}
