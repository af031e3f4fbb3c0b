//! How many threads a launch starts.

use super::backend::{Extent, Shape};
use super::error::{Error, Result};
use super::raw::{Argument, EntryPoint};
use super::{Api, Device, Slice};

/// The threads of a launch, in one to three dimensions, and optionally the size of its groups.
///
/// HLSL rounds the grid up to whole groups. OpenCL C starts exactly these threads, so a group size
/// must divide them; without one, the device chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    dimensions: u32,
    threads: [usize; 3],
    group: Option<[usize; 3]>,
}

impl Grid {
    /// A grid of `n`, `[width, height]` or `[x, y, z]` threads.
    pub fn new(threads: impl Into<Self>) -> Self {
        threads.into()
    }

    /// Sets the threads of each group. An entry point that declares its own accepts no other.
    #[must_use]
    pub fn group(self, size: impl Into<Self>) -> Self {
        let size = size.into();
        Self { dimensions: self.dimensions.max(size.dimensions), group: Some(size.threads), ..self }
    }

    /// A grid whose numbers of *groups* are the first element of `counts` when the launch runs.
    ///
    /// Vulkan reads them on the device, so the launch must vouch that they are within its limits.
    /// OpenCL has no such command: there the launch waits for them.
    pub fn indirect(counts: &Slice<[u32; 3]>) -> Indirect<'_> {
        Indirect { counts, group: None }
    }
}

impl From<usize> for Grid {
    fn from(x: usize) -> Self {
        Self { dimensions: 1, threads: [x, 1, 1], group: None }
    }
}

impl From<[usize; 2]> for Grid {
    fn from([x, y]: [usize; 2]) -> Self {
        Self { dimensions: 2, threads: [x, y, 1], group: None }
    }
}

impl From<[usize; 3]> for Grid {
    fn from(threads: [usize; 3]) -> Self {
        Self { dimensions: 3, threads, group: None }
    }
}

/// A grid that earlier work computes: see [`Grid::indirect`].
#[derive(Clone, Copy, Debug)]
pub struct Indirect<'a> {
    counts: &'a Slice<[u32; 3]>,
    group: Option<[usize; 3]>,
}

impl Indirect<'_> {
    /// Sets the threads of each group, which is needed unless the entry point declares them.
    #[must_use]
    pub fn group(self, size: impl Into<Grid>) -> Self {
        Self { group: Some(size.into().threads), ..self }
    }
}

/// What a launch takes as its grid: `n`, `[w, h]` or `[x, y, z]` as `usize`, a [`Grid`], or an
/// [`Indirect`] one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a grid",
    note = "pass `n`, `[w, h]` or `[x, y, z]` as `usize`, or a `port_rt::Grid`"
)]
pub trait Threads {
    #[doc(hidden)]
    fn request(&self) -> Request<'_>;
}

#[diagnostic::do_not_recommend]
impl<T: Into<Grid> + Copy> Threads for T {
    fn request(&self) -> Request<'_> {
        Request::Direct((*self).into())
    }
}

impl Threads for Indirect<'_> {
    fn request(&self) -> Request<'_> {
        Request::Indirect(*self)
    }
}

/// Any grid. It cannot be named from outside, which seals [`Threads`].
pub enum Request<'a> {
    Direct(Grid),
    Indirect(Indirect<'a>),
}

impl Request<'_> {
    /// What `device` must start for `entry`; none if the grid is empty.
    pub(crate) fn resolve(self, device: &Device, entry: &EntryPoint) -> Result<Option<Extent>> {
        match self {
            Self::Direct(grid) => Ok(shape(grid, device.api(), entry)?.map(Extent::Direct)),
            Self::Indirect(Indirect { counts, group }) => {
                let group = group_size(group, entry)?.ok_or_else(|| {
                    let name = &entry.name;
                    Error::Invalid(format!("an indirect launch of `{name}` needs `.group(size)`"))
                })?;
                let counts = counts.slice(..1)?.region().clone();
                device.check_owns(counts.owner(), "the buffer of group counts")?;
                Ok(Some(Extent::Indirect { counts, group }))
            }
        }
    }
}

fn group_size(asked: Option<[usize; 3]>, entry: &EntryPoint) -> Result<Option<[usize; 3]>> {
    let name = &entry.name;
    let declared = entry.group_size.map(|size| size.map(|n| n as usize));
    match (asked.or(declared), declared) {
        (Some(asked), Some(declared)) if asked != declared => Err(Error::Invalid(format!(
            "`{name}` declares groups of {declared:?}, so it cannot run in groups of {asked:?}"
        ))),
        (Some(group), _) if group.contains(&0) => {
            Err(Error::Invalid(format!("a group of {group:?} has no threads")))
        }
        (group, _) => Ok(group),
    }
}

fn shape(grid: Grid, api: Api, entry: &EntryPoint) -> Result<Option<Shape>> {
    let Grid { mut dimensions, mut threads, group } = grid;
    let group = group_size(group, entry)?;
    if threads.contains(&0) {
        return Ok(None);
    }
    for (axis, size) in group.into_iter().flatten().enumerate() {
        if size > 1 {
            dimensions = dimensions.max(axis as u32 + 1);
        }
        let whole = threads[axis].checked_next_multiple_of(size).unwrap_or(usize::MAX);
        if threads[axis] % size != 0 && api != Api::Vulkan {
            return Err(Error::Invalid(format!(
                "`{}` cannot start {} threads in groups of {size} (dimension {axis}): \
                 start {whole}, and let the extra ones do nothing",
                entry.name, threads[axis],
            )));
        }
        threads[axis] = whole;
    }
    Ok(Some(Shape { dimensions, threads, group }))
}

impl Shape {
    /// The grid of `counts` groups; none if that is empty.
    pub(crate) fn of_groups(counts: [u32; 3], group: [usize; 3]) -> Option<Self> {
        let threads = [0, 1, 2].map(|axis| group[axis].saturating_mul(counts[axis] as usize));
        let dimensions = threads.iter().rposition(|&n| n > 1).map_or(1, |axis| axis as u32 + 1);
        (!threads.contains(&0)).then_some(Self { dimensions, threads, group: Some(group) })
    }
}

/// The product of `sizes`, or `usize::MAX` if it is larger.
pub(crate) fn volume(sizes: [usize; 3]) -> usize {
    sizes.into_iter().fold(1, usize::saturating_mul)
}

/// Checks a group against a device's limits for each dimension and in total.
pub(crate) fn check_group(
    name: &str,
    group: [usize; 3],
    each: [usize; 3],
    all: usize,
) -> Result<()> {
    let what = format_args!("the threads in a group of `{name}`");
    Error::check_limit(what, volume(group) as u64, all as u64)?;
    (0..3).try_for_each(|axis| {
        let what = format_args!("the size of a group of `{name}` in dimension {axis}");
        Error::check_limit(what, group[axis] as u64, each[axis] as u64)
    })
}

/// Checks the local memory of a group: what the kernel declares, and what its arguments add.
pub(crate) fn check_local(name: &str, own: u64, arguments: &[Argument], limit: u64) -> Result<()> {
    let needed = arguments.iter().fold(own, |sum, argument| match argument {
        Argument::Local(size) => sum.saturating_add(*size as u64),
        _ => sum,
    });
    Error::check_limit(format_args!("the bytes of local memory of `{name}`"), needed, limit)
}
