//! Carries a value over to another layout, by the names of its members.

use super::tree::{Form, Layout, join};

/// The steps from one layout to another, none of which loses anything.
#[derive(Debug, Default)]
pub struct Conversion(Vec<Step>);

#[derive(Debug)]
enum Step {
    Copy {
        from: usize,
        to: usize,
        length: usize,
    },
    Number {
        from: Bits,
        to: Bits,
        signed: bool,
        renumbered: Vec<(i128, i128)>,
    },
    /// The same steps for each element of an array: from where, with what stride, on both sides.
    Each {
        from: [usize; 2],
        to: [usize; 2],
        count: usize,
        element: Conversion,
    },
}

#[derive(Clone, Copy, Debug)]
struct Bits {
    first: u64,
    count: u64,
    big_endian: bool,
}

/// A layout at its place in the whole.
#[derive(Clone, Copy)]
struct Placed<'a> {
    layout: &'a Layout,
    bit: u64,
    width: u32,
}

impl Placed<'_> {
    fn bits(self) -> Bits {
        let count =
            if self.width > 0 { self.width.into() } else { 8 * u64::from(self.layout.size) };
        let network = matches!(self.layout.form, Form::Integer { network_order: true, .. });
        Bits {
            first: self.bit,
            count,
            big_endian: cfg!(target_endian = "big") || (network && self.width == 0),
        }
    }

    fn byte(self) -> usize {
        (self.bit / 8) as usize
    }
}

impl Conversion {
    /// The conversion of what is called `path`, or else what it would lose.
    pub fn new(old: &Layout, new: &Layout, path: &str) -> Result<Self, String> {
        let mut conversion = Self::default();
        let [old, new] = [old, new].map(|layout| Placed { layout, bit: 0, width: 0 });
        conversion.add(old, new, path).map(|()| conversion)
    }

    fn add(&mut self, old: Placed<'_>, new: Placed<'_>, path: &str) -> Result<(), String> {
        let difference = old.layout.difference(new.layout, path);
        if difference.is_none() && (old.width, new.width) == (0, 0) {
            self.0.push(Step::Copy {
                from: old.byte(),
                to: new.byte(),
                length: old.layout.size as usize,
            });
            return Ok(());
        }
        let (from, to) = (old.bits(), new.bits());
        let holds = |was_signed: bool, is_signed: bool| {
            to.count <= 128
                && (is_signed || !was_signed)
                && to.count >= from.count + u64::from(is_signed && !was_signed)
        };
        let step = match (&old.layout.form, &new.layout.form) {
            (Form::Struct(members), Form::Struct(others)) => {
                for was in members {
                    let path = join(path, &was.name);
                    let now = others.iter().find(|it| it.name == was.name);
                    let now = now.ok_or_else(|| format!("`{path}` is gone"))?;
                    let [was, now] = [(old, was), (new, now)].map(|(outer, it)| Placed {
                        layout: &it.layout,
                        bit: outer.bit + it.bit,
                        width: it.width,
                    });
                    self.add(was, now, &path)?;
                }
                return Ok(());
            }
            (Form::Array(was, count), Form::Array(now, room)) if room >= count => Step::Each {
                from: [old.byte(), was.size as usize],
                to: [new.byte(), now.size as usize],
                count: *count as usize,
                element: Self::new(was, now, &format!("{path}[]"))?,
            },
            (
                &Form::Integer { signed, network_order },
                &Form::Integer { signed: now, network_order: same },
            ) if network_order == same && holds(signed, now) => {
                Step::Number { from, to, signed, renumbered: Vec::new() }
            }
            (Form::Enum { signed, values }, Form::Enum { values: now, .. })
                if holds(false, false) =>
            {
                let renumber =
                    |(name, value): &(String, i128)| match now.iter().find(|it| it.0 == *name) {
                        Some((_, now)) => Ok((*value, *now)),
                        None => Err(format!("`{path}` no longer has `{name}`")),
                    };
                let renumbered = values.iter().map(renumber).collect::<Result<_, _>>()?;
                Step::Number { from, to, signed: *signed, renumbered }
            }
            _ => {
                return Err(difference.unwrap_or_else(|| {
                    format!("`{path}` had {} bits, and has {}", from.count, to.count)
                }));
            }
        };
        self.0.push(step);
        Ok(())
    }

    /// Writes the members of `old` into `new`, whose other bytes stay. None if either is too short.
    pub fn apply(&self, old: &[u8], new: &mut [u8]) -> Option<()> {
        for step in &self.0 {
            match step {
                &Step::Copy { from, to, length } => {
                    new.get_mut(to..)?
                        .get_mut(..length)?
                        .copy_from_slice(old.get(from..)?.get(..length)?);
                }
                Step::Number { from, to, signed, renumbered } => {
                    let mut value = 0_i128;
                    for place in 0..from.count {
                        let (byte, mask) = from.locate(place);
                        value |= i128::from(old.get(byte)? & mask != 0) << place;
                    }
                    if *signed && from.count > 0 {
                        value = value << (128 - from.count) >> (128 - from.count);
                    }
                    let value = renumbered.iter().find(|it| it.0 == value).map_or(value, |it| it.1);
                    for place in 0..to.count {
                        let (byte, mask) = to.locate(place);
                        let byte = new.get_mut(byte)?;
                        *byte = if value >> place & 1 == 1 { *byte | mask } else { *byte & !mask };
                    }
                }
                Step::Each { from, to, count, element } => {
                    for index in (0..*count).take_while(|_| from[1] > 0) {
                        element.apply(
                            old.get(from[0] + index * from[1]..)?,
                            new.get_mut(to[0] + index * to[1]..)?,
                        )?;
                    }
                }
            }
        }
        Some(())
    }
}

impl Bits {
    /// The byte and the mask of the bit that is worth 2 to the power of `place`.
    fn locate(self, place: u64) -> (usize, u8) {
        match self.big_endian {
            true => {
                let bit = self.first + self.count - 1 - place;
                ((bit / 8) as usize, 0x80 >> (bit % 8))
            }
            false => (((self.first + place) / 8) as usize, 1 << ((self.first + place) % 8)),
        }
    }
}
