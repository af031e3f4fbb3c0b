//! The manual's pages, whose Rust samples are this crate's doctests.

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
