//! Sections as units, whatever their alignment.
//!
//! Sections may overlap, so copying each alone could take far more memory than the file. Those
//! whose offsets agree modulo four share one span instead, which bounds all copies by four files.

use crate::memory::Unit;
use std::ops::Range;
use std::sync::OnceLock;

#[derive(Debug, Default)]
pub(super) struct Spans {
    ranges: [Option<Range<usize>>; 4],
    copies: [OnceLock<Vec<Unit>>; 4],
}

impl Spans {
    pub fn new(sections: impl Iterator<Item = Range<usize>>) -> Self {
        let mut spans = Self::default();
        for section in sections {
            let span = spans.ranges[section.start % 4].get_or_insert(section.clone());
            *span = span.start.min(section.start)..span.end.max(section.end);
        }
        spans
    }

    /// The span that holds `section`, and the section's bytes within that.
    pub fn locate(&self, section: Range<usize>) -> (usize, Range<usize>) {
        let span = section.start % 4;
        let start = section.start - self.range(span).start;
        (span, start..start + section.len())
    }

    pub fn range(&self, span: usize) -> Range<usize> {
        self.ranges[span].clone().unwrap_or_default()
    }

    /// The whole units of a span of `storage`: in place if it is aligned, and else copied once.
    pub fn units<'a>(&'a self, storage: &'a [u8], span: usize) -> &'a [Unit] {
        let words = storage[self.range(span)].as_chunks::<4>().0;
        bytemuck::try_cast_slice(words).unwrap_or_else(|_| {
            self.copies[span].get_or_init(|| bytemuck::pod_collect_to_vec(words))
        })
    }
}
