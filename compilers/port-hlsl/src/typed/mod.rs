//! A checked program: every name is resolved, every conversion is written out, and every template
//! is instantiated.

pub(crate) mod estimate;
pub(crate) mod fold;
pub(crate) mod layout;
pub(crate) mod program;
pub(crate) mod scalar;
pub(crate) mod tree;
pub(crate) mod types;
