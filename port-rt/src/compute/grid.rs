//! How many threads a launch starts.

use super::backend::{EntryPoint, Error, Extent, Pipeline, Result, Shape};
use super::device::Device;
use super::slice::Slice;

/// The threads of a launch, in one to three dimensions, and optionally the size of its groups.
///
/// HLSL rounds the grid up to whole groups. OpenCL C starts exactly these threads, so a group size
/// must divide them; without one, the device chooses.
///
/// ```
/// use port_rt::Grid;
///
/// let picture = Grid::new([1920, 1080]);
/// let lower_half = Grid::new([1920, 540]).offset([0, 540]).group([16, 4]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    dimensions: u32,
    threads: Counts,
    offset: Counts,
    group: Option<Counts>,
}

/// A number for each dimension, or the negative one that was given, which a launch refuses.
type Counts = Result<[usize; 3], i32>;

fn checked(counts: Counts) -> Result<[usize; 3]> {
    counts.map_err(|number| {
        Error::Invalid(format!("a grid cannot have the negative number {number}"))
    })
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

    /// Sets the id of the first thread. The ids of groups still start at zero.
    #[must_use]
    pub fn offset(self, first: impl Into<Self>) -> Self {
        let Self { dimensions, threads, .. } = first.into();
        let given =
            |all: [usize; 3]| [0, 1, 2].map(|i| if i < dimensions as usize { all[i] } else { 0 });
        Self { dimensions: self.dimensions.max(dimensions), offset: threads.map(given), ..self }
    }

    /// A grid whose numbers of *groups* are the first element of `counts` when the launch runs.
    ///
    /// Vulkan and wgpu read them on the device. If they are past its limits the launch does nothing,
    /// and the next wait or read fails. OpenCL has no such command: there the launch waits for them. A buffer of another type
    /// passes through [`view`](Slice::view).
    pub fn indirect(counts: &Slice<[u32; 3]>) -> Indirect<'_> {
        Indirect { counts, group: None }
    }
}

macro_rules! grids_of {
    ($($number:ty)*) => {$(
        impl From<$number> for Grid {
            fn from(x: $number) -> Self {
                Self { dimensions: 1, ..[x, 1, 1].into() }
            }
        }

        impl From<[$number; 2]> for Grid {
            fn from([x, y]: [$number; 2]) -> Self {
                Self { dimensions: 2, ..[x, y, 1].into() }
            }
        }

        impl From<[$number; 3]> for Grid {
            fn from(threads: [$number; 3]) -> Self {
                let [x, y, z] = threads.map(|n| usize::try_from(n).map_err(|_| n as i32));
                let threads = x.and_then(|x| Ok([x, y?, z?]));
                Self { dimensions: 3, threads, offset: Ok([0; 3]), group: None }
            }
        }
    )*};
}

// A literal is an `i32`, and so are most of a kernel's constants.
grids_of!(usize u32 i32);

/// A grid that earlier work computes: see [`Grid::indirect`].
#[derive(Clone, Copy, Debug)]
pub struct Indirect<'a> {
    counts: &'a Slice<[u32; 3]>,
    group: Option<Counts>,
}

impl Indirect<'_> {
    /// Sets the threads of each group, which is needed unless the entry point declares them.
    #[must_use]
    pub fn group(self, size: impl Into<Grid>) -> Self {
        Self { group: Some(size.into().threads), ..self }
    }
}

/// What a launch takes as its grid: `n`, `[w, h]` or `[x, y, z]` as `usize`, `u32` or `i32`, a
/// [`Grid`], or an [`Indirect`] one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a grid",
    note = "pass `n`, `[w, h]` or `[x, y, z]` as `usize`, `u32` or `i32`, or a `port_rt::Grid`"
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
    /// What `device` must start for `pipeline`; none if the grid is empty.
    pub(crate) fn resolve(self, device: &Device, pipeline: &Pipeline) -> Result<Option<Extent>> {
        let entry = &pipeline.entry;
        match self {
            Self::Direct(grid) => Ok(shape(grid, entry, pipeline.is_shader)?.map(Extent::Direct)),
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

fn group_size(asked: Option<Counts>, entry: &EntryPoint) -> Result<Option<[usize; 3]>> {
    let (name, asked) = (&entry.name, asked.map(checked).transpose()?);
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

fn shape(grid: Grid, entry: &EntryPoint, is_shader: bool) -> Result<Option<Shape>> {
    let (mut threads, offset) = (checked(grid.threads)?, checked(grid.offset)?);
    let asked = threads;
    let (mut dimensions, group) = (grid.dimensions, group_size(grid.group, entry)?);
    if threads.contains(&0) {
        return Ok(None);
    }
    for (axis, size) in group.into_iter().flatten().enumerate() {
        if size > 1 {
            dimensions = dimensions.max(axis as u32 + 1);
        }
        let whole = threads[axis].checked_next_multiple_of(size).unwrap_or(usize::MAX);
        if threads[axis] % size != 0 && !is_shader {
            return Err(Error::Invalid(format!(
                "`{}` cannot start {} threads in groups of {size} (dimension {axis}): \
                 start {whole}, and let the extra ones do nothing",
                entry.name, threads[axis],
            )));
        }
        threads[axis] = whole;
    }
    for axis in (0..3).filter(|&axis| offset[axis] > 0) {
        let what = format_args!("the offset of `{}` in dimension {axis}", entry.name);
        Error::check_limit(what, offset[axis] as u64, (usize::MAX - threads[axis]) as u64)?;
    }
    Ok(Some(Shape { dimensions, threads, asked, offset, group }))
}
