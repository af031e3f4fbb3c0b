//! The sections of variables that Rust and programs both change.

use super::error::{Error, Result};
use super::maps::{Extra, Handle};
use super::shared::Section;
use super::snippet::{self, Source};
use super::sys::commands::Command;
use bytemuck::Pod;
use std::fmt;
use std::sync::Arc;

/// An object's writable sections.
#[derive(Clone)]
pub struct Globals(Arc<[(Handle, Option<Section>)]>);

impl Globals {
    /// The kernel maps no section before 5.5, and none that holds a lock, a timer or a kernel pointer.
    pub(super) fn new(sections: Vec<Handle>) -> Self {
        let mapped = |map: &Handle| match &map.extra {
            Extra::Arena(section) => Some(section.clone()),
            _ => Section::map(&map.fd, map.value_bytes).ok(),
        };
        Self(
            sections
                .into_iter()
                .map(|map| (mapped(&map), map))
                .map(|(section, map)| (map, section))
                .collect(),
        )
    }

    /// The variable at `offset` in a section.
    pub fn read<T: Pod>(&self, section: usize, offset: usize) -> Result<T> {
        match self.section(section, offset, size_of::<T>())? {
            (_, Some(section)) => Ok(section.read(offset)),
            (map, None) => {
                let mut whole = vec![0; map.value_bytes];
                map.fetch(Command::Lookup, &[0; 4], &mut whole)?;
                Ok(bytemuck::pod_read_unaligned(&whole[offset..][..size_of::<T>()]))
            }
        }
    }

    /// Replaces the variable at `offset` in a section.
    pub fn write<T: Pod>(&self, section: usize, offset: usize, value: &T) -> Result<()> {
        let bytes = bytemuck::bytes_of(value);
        let map = match self.section(section, offset, bytes.len())? {
            (map, None) => map,
            (_, Some(section)) => {
                section.write(offset, bytes, align_of::<T>());
                return Ok(());
            }
        };
        // To write the whole section back would undo what programs have done to the neighbours.
        let width = 1 << (offset | bytes.len() | 8).trailing_zeros();
        let number = |chunk: &[u8]| snippet::number(chunk, 0, width).unwrap_or_default();
        let places = (offset as u32..).step_by(width).zip(bytes.chunks(width));
        snippet::store(
            &map.fd,
            places.map(|(at, chunk)| (at, Source::Number(number(chunk)), width)),
        )
        .map_err(map.failure("write"))
    }

    fn section(
        &self,
        index: usize,
        offset: usize,
        size: usize,
    ) -> Result<&(Handle, Option<Section>)> {
        let holds = |(map, section): &&(Handle, Option<Section>)| {
            offset + size <= section.as_ref().map_or(map.value_bytes, Section::length)
        };
        self.0
            .get(index)
            .filter(holds)
            .ok_or_else(|| Error::invalid("reach a global".into(), "its map was not created"))
    }
}

impl fmt::Debug for Globals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} sections", self.0.len())
    }
}
