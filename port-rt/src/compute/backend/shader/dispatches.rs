//! A grid as the dispatches that a device allows.

use crate::compute::backend::command::Shape;
use crate::compute::backend::error::{Error, Result};

/// The first group and the first thread of one dispatch, as the shader reads them.
pub(crate) type Offsets = [[u32; 4]; 2];
const _: () = assert!(size_of::<Offsets>() == port_spirv::launch::OFFSETS_SIZE as usize);

/// The groups of each dispatch, and its offsets unless the grid is one plain dispatch.
pub(crate) fn dispatches(
    name: &str,
    shape: Shape,
    limit: [u32; 3],
) -> Result<impl Iterator<Item = ([u32; 3], Option<Offsets>)> + use<>> {
    for (axis, threads) in shape.threads.into_iter().enumerate() {
        let what = format_args!("the threads of `{name}` in dimension {axis}");
        Error::check_limit(what, (shape.offset[axis] + threads) as u64, u32::MAX.into())?;
    }
    let group = shape.group.unwrap_or([1; 3]);
    let groups = [0, 1, 2].map(|axis| (shape.threads[axis] / group[axis]) as u32);
    let is_split = shape.offset != [0; 3] || (0..3).any(|axis| groups[axis] > limit[axis]);
    let starts = move |axis: usize| (0..groups[axis]).step_by(limit[axis].max(1) as usize);
    let firsts =
        starts(2).flat_map(move |z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
    Ok(firsts.map(move |first| {
        let thread = |axis: usize| shape.offset[axis] as u32 + first[axis] * group[axis] as u32;
        let offsets = [[first[0], first[1], first[2], 0], [thread(0), thread(1), thread(2), 0]];
        let counts = [0, 1, 2].map(|axis| (groups[axis] - first[axis]).min(limit[axis]));
        (counts, is_split.then_some(offsets))
    }))
}
