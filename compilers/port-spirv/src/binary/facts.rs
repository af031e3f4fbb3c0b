//! What the source says of an id and SPIR-V has no word for, as text.
//!
//! Each fact is stored as a further `OpName`. It thus survives in a `.spv` file, and other linkers
//! pass it by, where a decoration would make them find an import unlike its export.

use crate::ir::{Bitfield, Claim, Direction, Notes, Order};
use port_model::Location;

const PREFIX: &str = "port.";

/// The names that hold the facts among `notes`.
pub(super) fn encode(notes: &Notes) -> Vec<String> {
    let mut facts = Vec::new();
    let mut add = |key: &str, value: Option<String>| {
        if let Some(value) = value {
            facts.push(format!("{PREFIX}{key}={value}"));
        }
    };
    let words =
        |all: &Vec<Direction>| all.iter().map(|it| it.keyword()).collect::<Vec<_>>().join(",");
    add("Place", notes.place.as_ref().map(|place| format!("{}:{}", place.line, place.file)));
    add("Directions", notes.directions.as_ref().map(words));
    add("Initialiser", notes.is_initialiser.then(String::new));
    add("Identity", notes.identity.clone());
    add("Claim", notes.claim.map(|claim| format!("{claim:?}")));
    add("WaveSize", notes.wave_size.map(|size| size.to_string()));
    add("Matrix", notes.matrix.map(|order| format!("{order:?}")));
    for (index, member) in notes.members.iter().enumerate() {
        for Bitfield { name, offset, width } in &member.bitfields {
            add("Bitfield", Some(format!("{index}:{offset}:{width}:{name}")));
        }
    }
    facts
}

/// Adds the fact that `name` holds to `notes`; none if it holds none.
pub(super) fn decode(name: &str, notes: &mut Notes) -> Option<()> {
    let (key, value) = name.strip_prefix(PREFIX)?.split_once('=')?;
    match key {
        "Place" => {
            let (line, file) = value.split_once(':')?;
            notes.place = Some(Location::new(file, line.parse().ok()?));
        }
        "Directions" => {
            let direction = |word| {
                [Direction::In, Direction::Out, Direction::InOut]
                    .into_iter()
                    .find(|it| it.keyword() == word)
            };
            notes.directions = value.split_terminator(',').map(direction).collect();
        }
        "Initialiser" => notes.is_initialiser = true,
        "Identity" => notes.identity = Some(value.to_owned()),
        "Claim" => notes.claim = named([Claim::None, Claim::Preferred, Claim::Explicit], value),
        "WaveSize" => notes.wave_size = value.parse().ok(),
        "Matrix" => notes.matrix = named([Order::RowMajor, Order::ColumnMajor], value),
        "Bitfield" => {
            let mut parts = value.splitn(4, ':');
            let mut number = || parts.next()?.parse::<u16>().ok();
            let (member, offset, width) = (number()?, number()?.into(), number()?.into());
            let bitfield = Bitfield { name: parts.next()?.to_owned(), offset, width };
            notes.member_mut(member.into()).bitfields.push(bitfield);
        }
        _ => return None,
    }
    Some(())
}

fn named<T: std::fmt::Debug, const N: usize>(all: [T; N], name: &str) -> Option<T> {
    all.into_iter().find(|it| format!("{it:?}") == name)
}
