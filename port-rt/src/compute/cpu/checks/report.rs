//! Mistakes in words.

use super::event::{Event, Names, Observation};
use crate::compute::backend::{Error, Shape};

/// What a report needs to know of a launch.
#[derive(Clone, Copy)]
pub(in crate::compute::cpu) struct Setting<'a> {
    pub entry_point: &'a str,
    pub names: Names,
    pub is_shader: bool,
    pub shape: Shape,
    pub group_size: [usize; 3],
}

/// A thread, by its group's index in the grid and its own in the group.
#[derive(Clone, Copy)]
pub(super) struct Thread {
    pub group: usize,
    pub index: usize,
}

fn unflatten(index: usize, [width, height, _]: [usize; 3]) -> [usize; 3] {
    [index % width, index / width % height, index / width / height]
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Setting<'_> {
    /// Its place in the grid, without the grid's offset.
    fn position(&self, Thread { group, index }: Thread) -> [usize; 3] {
        let groups = [0, 1, 2].map(|axis| self.shape.threads[axis] / self.group_size[axis]);
        let (group, within) = (unflatten(group, groups), unflatten(index, self.group_size));
        [0, 1, 2].map(|axis| group[axis] * self.group_size[axis] + within[axis])
    }

    /// Whether it runs only to fill its group.
    pub(super) fn is_added(&self, thread: Thread) -> bool {
        self.position(thread).into_iter().zip(self.shape.asked).any(|(at, asked)| at >= asked)
    }

    pub(super) fn who(&self, thread: Thread) -> String {
        let [x, y, z] = [0, 1, 2].map(|axis| self.position(thread)[axis] + self.shape.offset[axis]);
        format!("{} ({x}, {y}, {z})", if self.is_shader { "thread" } else { "work-item" })
    }

    /// Without lines, as in a ready `.spv`, the entry point stands for the place.
    pub(super) fn place(&self, site: u32) -> String {
        self.names.site(site).unwrap_or_else(|| format!("`{}`", self.entry_point))
    }

    pub(super) fn mistake(&self, site: u32, thread: Thread, deed: &str) -> Error {
        Error::Mistake { place: self.place(site), what: format!("{} {deed}", self.who(thread)) }
    }

    fn name(&self, seen: &Observation) -> String {
        self.names.variable(seen.variable).map(|it| it.name()).unwrap_or_default()
    }

    /// What an access is to, such as `` `out[3]` ``.
    pub(super) fn target(&self, seen: &Observation) -> String {
        let (name, element) =
            (self.name(seen), self.names.variable(seen.variable).map_or(0, |it| it.element));
        match element {
            0 if seen.offset == 0 => format!("`{name}`"),
            0 => format!("byte {} of `{name}`", seen.offset),
            _ => format!("`{name}[{}]`", seen.offset.div_euclid(element as isize)),
        }
    }

    pub(super) fn outside(&self, seen: &Observation) -> String {
        let (verb, name) = (verb(seen.event.writes()), self.name(seen));
        let Observation { size, offset, bytes, .. } = *seen;
        let Some(variable) = self.names.variable(seen.variable) else {
            return format!(
                "{verb} through {}",
                if seen.variable == 0 {
                    "a null pointer"
                } else {
                    "a pointer that is far from any variable"
                }
            );
        };
        match variable.element {
            _ if matches!(seen.event, Event::ReadPast | Event::WritePast) => {
                format!("{verb} `{name}[{}]`, which has {}", offset as i32, count(size, "element"))
            }
            element if element > 0 && (offset < 0 || offset as usize >= size) => {
                format!(
                    "{verb} {}, which has {}",
                    self.target(seen),
                    count(size / element, "element")
                )
            }
            _ => format!(
                "{verb} {} at byte {offset} of `{name}`, which has {}",
                count(bytes, "byte"),
                count(size, "byte")
            ),
        }
    }

    pub(super) fn off_image(&self, seen: &Observation, [x, y, z]: [i32; 3]) -> String {
        format!("writes `{}` at ({x}, {y}, {z}), which is outside the image", self.name(seen))
    }

    pub(super) fn misaligned(&self, seen: &Observation) -> String {
        format!(
            "accesses byte {} of `{}`, where its type needs a multiple of {}",
            seen.offset,
            self.name(seen),
            seen.size
        )
    }

    pub(super) fn unwritten(&self, seen: &Observation) -> String {
        format!("reads {}, which nothing has written", self.target(seen))
    }
}

pub(super) fn verb(writes: bool) -> &'static str {
    if writes { "writes" } else { "reads" }
}
