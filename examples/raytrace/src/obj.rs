//! Reads the faces of a Wavefront OBJ file.

use crate::Result;
use glam::DVec3;

/// Statements that do not change the shape of a face.
const IGNORED: &str = "vt vp o g s mg l p mtllib usemtl maplib usemap bevel c_interp d_interp lod shadow_obj trace_obj";
/// Cutting up a polygon can take time as the cube of its corners.
const MAX_CORNERS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Corner {
    pub position: DVec3,
    /// Zero if the file gives none.
    pub normal: DVec3,
}

#[derive(Default)]
struct Model {
    positions: Vec<DVec3>,
    normals: Vec<DVec3>,
    triangles: Vec<[Corner; 3]>,
}

pub fn parse(bytes: &[u8]) -> Result<Vec<[Corner; 3]>> {
    if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
        return Err("it is UTF-16: save it as UTF-8".into());
    }
    // Other encodings show only in comments and names.
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).chain([""]);
    let (mut model, mut statement) = (Model::default(), String::new());
    for (number, line) in (1..).zip(lines) {
        statement += line.split('#').next().unwrap_or(line).trim_end();
        if statement.ends_with('\\') {
            statement.replace_range(statement.len() - 1.., " ");
            continue;
        }
        model.read(&statement).map_err(|error| format!("line {number}: {error}"))?;
        statement.clear();
    }
    Ok(model.triangles)
}

impl Model {
    fn read(&mut self, statement: &str) -> Result<()> {
        let mut words = statement.split_whitespace();
        match words.next() {
            Some("v") => self.positions.push(vector(words)?),
            Some("vn") => self.normals.push(vector(words)?),
            Some("f" | "fo") => {
                let corners = words.map(|word| self.corner(word)).collect::<Result<Vec<_>>>()?;
                if !(3..=MAX_CORNERS).contains(&corners.len()) {
                    let count = corners.len();
                    return Err(
                        format!("a face has 3 to {MAX_CORNERS} corners, not {count}").into()
                    );
                }
                cut_up(corners, &mut self.triangles);
            }
            Some(word) if !IGNORED.split(' ').any(|known| known == word) => {
                return Err(format!("{} is no statement of a polygon mesh", quoted(word)).into());
            }
            _ => {}
        }
        Ok(())
    }

    /// One of `v`, `v/vt`, `v//vn` and `v/vt/vn`.
    fn corner(&self, word: &str) -> Result<Corner> {
        let mut indices = word.split('/');
        let position = look_up(&self.positions, indices.next().unwrap_or(word), "vertex")?;
        let normal = match indices.nth(1) {
            None | Some("") => DVec3::ZERO,
            Some(index) => look_up(&self.normals, index, "normal")?,
        };
        Ok(Corner { position, normal })
    }
}

/// The first three numbers. A weight or a colour may follow.
fn vector<'a>(mut words: impl Iterator<Item = &'a str>) -> Result<DVec3> {
    let mut number = || -> Result<f64> {
        let word = words.next().ok_or("it needs three numbers")?;
        let number = word.parse().ok().filter(|number: &f64| number.is_finite());
        Ok(number.ok_or_else(|| format!("{} is no finite number", quoted(word)))?)
    };
    Ok(DVec3::new(number()?, number()?, number()?))
}

/// Indices count from 1, or back from the latest if they are negative.
fn look_up(known: &[DVec3], word: &str, what: &str) -> Result<DVec3> {
    let index: isize = word.parse().map_err(|_| format!("{} is no index", quoted(word)))?;
    let at =
        if index > 0 { Some(index as usize - 1) } else { known.len().checked_add_signed(index) };
    let found = at.and_then(|at| known.get(at).copied());
    Ok(found
        .ok_or_else(|| format!("there is no {what} {index} among the {} so far", known.len()))?)
}

fn quoted(word: &str) -> String {
    format!("`{}`", word.escape_debug().take(32).collect::<String>())
}

/// Cuts off one corner after another, each convex and empty, so that a polygon may be concave.
fn cut_up(mut polygon: Vec<Corner>, triangles: &mut Vec<[Corner; 3]>) {
    let from_first = |corner: &Corner| corner.position - polygon[0].position;
    let normal: DVec3 =
        polygon.windows(2).map(|it| from_first(&it[0]).cross(from_first(&it[1]))).sum();
    let turn = |a: DVec3, b: DVec3, c: DVec3| (b - a).cross(c - a).dot(normal);
    while polygon.len() >= 3 {
        let around = |at: usize| [at, at + 1, at + 2].map(|index| polygon[index % polygon.len()]);
        let is_ear = |&at: &usize| {
            let [a, b, c] = around(at).map(|corner| corner.position);
            let covers = |point| {
                ![a, b, c].contains(&point)
                    && [(a, b), (b, c), (c, a)]
                        .iter()
                        .all(|&(from, to)| turn(from, to, point) >= 0.0)
            };
            turn(a, b, c) > 0.0 && !polygon.iter().any(|corner| covers(corner.position))
        };
        let Some(at) = (0..polygon.len()).find(is_ear) else {
            // What is left has no area, or crosses itself.
            return triangles.extend(polygon[1..].windows(2).map(|it| [polygon[0], it[0], it[1]]));
        };
        triangles.push(around(at));
        polygon.remove((at + 1) % polygon.len());
    }
}
