//! Messages that are composed at compile time, where `format!` cannot run.

use super::shape::{Kind, Shape};

const CAPACITY: usize = 1024;

/// Text in a fixed buffer, which is cut off when that is full.
#[derive(Clone, Copy)]
pub struct Fault {
    bytes: [u8; CAPACITY],
    length: usize,
}

impl Fault {
    pub(super) const EMPTY: Self = Self { bytes: [0; CAPACITY], length: 0 };

    /// The message.
    pub const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => text,
            Err(_) => "the layouts differ",
        }
    }

    pub(super) const fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub(super) const fn text(mut self, text: &str) -> Self {
        if let Some((target, _)) =
            self.bytes.split_at_mut(self.length).1.split_at_mut_checked(text.len())
        {
            target.copy_from_slice(text.as_bytes());
            self.length += text.len();
        }
        self
    }

    pub(super) const fn quoted(self, text: &str) -> Self {
        self.text("`").text(text).text("`")
    }

    pub(super) const fn number(self, number: usize) -> Self {
        let leading = if number < 10 { self } else { self.number(number / 10) };
        leading.text("0123456789".split_at(number % 10).1.split_at(1).0)
    }

    /// A type by its Rust name.
    pub(super) const fn shape(self, shape: &Shape) -> Self {
        match shape.kind {
            Kind::Array(element, length) if shape.name.is_empty() => {
                self.text("[").shape(element).text("; ").number(length).text("]")
            }
            Kind::Holds(value) if shape.name.is_empty() => {
                self.text("Padded<").shape(value).text(", ").number(shape.size).text(">")
            }
            _ => self.text(shape.name),
        }
    }
}
