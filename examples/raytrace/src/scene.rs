//! What the camera looks at.

use crate::Result;
use crate::in_opencl::Material;
use crate::obj::Corner;
use glam::{DVec3, Vec3, vec3};
use std::f32::consts::{PI, TAU};

pub const MATERIALS: [Material; 4] = [
    Material::new([0.7, 0.09, 0.04], 0.0),
    Material::new([0.9, 0.9, 0.92], 1.0),
    Material::new([0.04, 0.32, 0.5], 0.0),
    Material::new([0.95, 0.66, 0.22], 1.0),
];
const CLAY: usize = 0;
const SILVER: usize = 1;
const BLUE: usize = 2;
const GOLD: usize = 3;

pub struct Face {
    pub corners: [Vec3; 3],
    pub normals: [Vec3; 3],
    pub material: usize,
}

/// A knot among three balls.
pub fn built_in() -> Vec<Face> {
    let mut faces = surface([144, 12], CLAY, |along, around| {
        let curve = |t: f32| {
            let radius = 0.6 + 0.26 * (3.0 * t).cos();
            vec3(radius * (2.0 * t).sin(), 0.93 + radius * (2.0 * t).cos(), 0.34 * (3.0 * t).sin())
        };
        let (centre, angle) = (curve(TAU * along), TAU * around);
        let ahead = (curve(TAU * along + 0.001) - centre).normalize();
        let side = ahead.cross(Vec3::Z).normalize();
        let normal = side * angle.cos() + ahead.cross(side) * angle.sin();
        (centre + 0.17 * normal, normal)
    });
    for (x, z, radius, material) in
        [(-1.4, -0.2, 0.5, SILVER), (1.4, 0.0, 0.42, BLUE), (0.75, 1.0, 0.24, GOLD)]
    {
        faces.extend(surface([32, 16], material, |east, south| {
            let ((sin, cos), angle) = ((PI * south).sin_cos(), TAU * east);
            let normal = vec3(sin * angle.cos(), cos, sin * angle.sin());
            (vec3(x, radius, z) + radius * normal, normal)
        }));
    }
    faces
}

/// A model of any size, standing on the floor and filling the view.
pub fn around(model: &[[Corner; 3]]) -> Result<Vec<Face>> {
    let points = || model.as_flattened().iter().map(|corner| corner.position);
    let (low, high) =
        (points().fold(DVec3::MAX, DVec3::min), points().fold(DVec3::MIN, DVec3::max));
    let foot = ((low + high) / 2.0).with_y(low.y);
    let scale = (DVec3::new(2.4, 1.7, 2.0) / (high - low)).min_element();

    let face = |triangle: &[Corner; 3]| {
        let corners = triangle.map(|it| ((it.position - foot) * scale).as_vec3());
        let flat = (corners[1] - corners[0]).cross(corners[2] - corners[0]).try_normalize()?;
        let normals = triangle.map(|it| it.normal.as_vec3().try_normalize().unwrap_or(flat));
        Some(Face { corners, normals, material: CLAY })
    };
    let faces: Vec<Face> = model.iter().filter_map(face).collect();
    if faces.is_empty() {
        return Err("it has no face with an area".into());
    }
    Ok(faces)
}

/// The triangles of a grid over the unit square, which `vertex` maps to a point and its normal.
fn surface(
    [columns, rows]: [u16; 2],
    material: usize,
    vertex: impl Fn(f32, f32) -> (Vec3, Vec3),
) -> Vec<Face> {
    let vertex = |(x, y)| vertex(f32::from(x) / f32::from(columns), f32::from(y) / f32::from(rows));
    let cells = (0..columns).flat_map(|x| (0..rows).map(move |y| (x, y)));
    let halves = |(x, y)| [(x + 1, y), (x, y + 1)].map(|third| [(x, y), (x + 1, y + 1), third]);
    let face = |vertices: [(Vec3, Vec3); 3]| Face {
        corners: vertices.map(|it| it.0),
        normals: vertices.map(|it| it.1),
        material,
    };
    cells.flat_map(halves).map(|triangle| face(triangle.map(vertex))).collect()
}
