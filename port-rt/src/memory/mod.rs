//! Trees, graphs and scenes that every target reads alike.
//!
//! Data is made of 32-bit [`Unit`]s and joined by references, whose [`RefFormat`] the data structure
//! chooses. A [`Builder`] lays it out as a [`Storage`], which is also a file. A [`Reader`] walks it
//! on the host, and `<port/port.h>` in a kernel.
//!
//! ```
//! use port_rt::memory::{Builder, RefFormat, Storage};
//!
//! type Item = [i32; 2]; // a value, and a reference to the next item
//!
//! let format = RefFormat::new(2, 0)?;
//! let mut builder = Builder::new(format);
//! let (first, second) = (builder.add::<Item>([10, 0])?, builder.add::<Item>([20, 0])?);
//! builder.link(first, |item| &mut item[1], second)?;
//! builder.link(second, |item| &mut item[1], first)?;
//! let bytes = builder.finish(first)?.to_bytes();
//!
//! let storage = Storage::from_bytes(&bytes)?;
//! let reader = storage.reader(format);
//! let root = reader.root::<Item>()?;
//! let next = reader.follow(root, reader.get(root)?[1])?;
//! assert_eq!(reader.get::<Item>(next)?[0], 20);
//! # Ok::<(), port_rt::memory::Error>(())
//! ```

mod builder;
mod error;
mod image;
mod node;
pub mod numeric;
mod random;
mod reader;
mod reference;
mod storage;
mod unit;

pub use builder::Builder;
pub use error::{Error, Result};
pub use image::{Page, Stored};
pub use node::Node;
pub use random::{CounterRng, Prng};
pub use reader::Reader;
pub use reference::{RefFormat, Reference, Target};
pub use storage::{Place, Property, Section, Storage, Symbol, Writer};
pub use unit::Unit;
