//! Bodies to start from.

use crate::{Body, Result};
use std::path::Path;

const COLUMNS: [&str; 7] = ["x", "y", "z", "vx", "vy", "vz", "mass"];

/// Two spiral arms in orbit around a heavy centre.
pub fn galaxy(count: usize) -> Vec<Body> {
    let star = |index: usize| {
        let scatter = |step: f64| (index as f64 * step).fract() as f32 - 0.5;
        let radius = 0.15 + 0.85 * index as f32 / count as f32;
        let angle = std::f32::consts::PI * (index % 2) as f32 + scatter(0.754_877_666) - radius;
        let ((sin, cos), speed) = (angle.sin_cos(), radius.sqrt().recip());
        let position = [radius * cos, radius * sin, 0.05 * scatter(0.569_840_291)];
        Body::new(position, 0.05 / count as f32, [-speed * sin, speed * cos, 0.0])
    };
    [Body::new([0.0; 3], 1.0, [0.0; 3])].into_iter().chain((1..count).map(star)).collect()
}

/// Reads rows of `x,y,z,vx,vy,vz,mass`, with commas, semicolons or tabs. A first row of these names
/// may give another order. A shorter row that starts with `#` is a comment.
pub fn read(path: &Path) -> Result<Vec<Body>> {
    let bytes = std::fs::read(path)?;
    let count = |delimiter: &u8| bytes.iter().filter(|&byte| byte == delimiter).count();
    let delimiter = b",;\t".iter().copied().max_by_key(count).unwrap_or(b',');
    let mut options = csv::ReaderBuilder::new();
    options.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(delimiter);
    let (mut columns, mut width) = ([0, 1, 2, 3, 4, 5, 6], None);
    let mut bodies = Vec::new();
    for row in options.from_reader(&bytes[..]).byte_records() {
        let row = row?;
        let line = row.position().map_or(0, csv::Position::line);
        let cells: Vec<_> = row.iter().map(String::from_utf8_lossy).collect();
        let used = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        if used == 0 || cells[0].starts_with('#') && used < COLUMNS.len() {
            continue;
        }
        if width.is_none() && cells.iter().all(|cell| cell.parse::<f32>().is_err()) {
            let names = cells.iter().map(|cell| cell.trim_start_matches(['#', ' ']));
            for (column, name) in columns.iter_mut().zip(COLUMNS) {
                let found = names.clone().position(|cell| cell.eq_ignore_ascii_case(name));
                *column = found.ok_or(format!("line {line}: no column is called `{name}`"))?;
            }
            width = Some(cells.len());
            continue;
        }
        let width = *width.get_or_insert(COLUMNS.len());
        if used > width {
            return Err(format!("line {line}: it has {used} cells, not {width}").into());
        }
        let mut numbers = [0.0_f32; 7];
        for ((number, column), name) in numbers.iter_mut().zip(columns).zip(COLUMNS) {
            let cell = cells.get(column).ok_or(format!("line {line}: `{name}` is missing"))?;
            let parsed = cell.parse().ok().filter(|number: &f32| number.is_finite());
            *number = parsed.ok_or(format!("line {line}: `{name}` is {cell:?}, not a number"))?;
        }
        let [x, y, z, vx, vy, vz, mass] = numbers;
        bodies.push(Body::new([x, y, z], mass, [vx, vy, vz]));
    }
    if bodies.is_empty() { Err("it has no bodies".into()) } else { Ok(bodies) }
}
