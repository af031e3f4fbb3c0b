//! BTF: the types of an object, of a kernel, or of a map.

mod extension;
mod merge;
mod read;
mod view;
mod write;

pub use extension::{Extension, Record, Table};
pub use read::{Btf, Kind, essential};
pub use view::{Enumerator, Member, Type};
pub use write::{Draft, Feature};

/// How deep types may nest. Any cycle ends there too.
pub use view::DEPTH;
