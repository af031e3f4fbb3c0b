//! CO-RE: a program asks about its own copy of a type, and gets the answer for the kernel's.
//!
//! The rules are libbpf's, but a question without an answer never stops a load by itself: its
//! instruction is poisoned, and matters only if the verifier reaches it.

mod access;
mod answer;
mod compare;

pub use access::Access;
pub use answer::{Answer, Resolver};
pub use compare::are_compatible;
