//! Builds a bounding volume hierarchy as a storage.

use crate::Result;
use crate::in_opencl::{Material, SCENE_FORMAT, Triangle, Volume};
use crate::scene::{Face, MATERIALS};
use glam::Vec3;
use port_rt::memory::{Builder, Node, RefFormat, Storage};

const LEAF: usize = 4;

pub fn build(mut faces: Vec<Face>) -> Result<Storage> {
    let mut builder = Builder::new(RefFormat::from_bits(SCENE_FORMAT as u32)?);
    builder.tag(u32::from_le_bytes(*b"RAYS")).section("materials");
    let materials = MATERIALS.map(|material| builder.add(material));
    let materials = materials.into_iter().collect::<std::result::Result<Vec<_>, _>>()?;
    let root = add_volume(&mut builder, &mut faces, &materials)?;
    Ok(builder.finish(root)?)
}

/// Splits at the median, so that no storage can be deeper than the kernel's `MAX_DEPTH`.
fn add_volume(
    builder: &mut Builder,
    faces: &mut [Face],
    materials: &[Node<Material>],
) -> Result<Node<Volume>> {
    let (low, high) = bounds(faces.iter().flat_map(|face| face.corners));
    let (least, most) = bounds(faces.iter().map(|face| face.corners.iter().sum()));
    let axis = (most - least).max_position();
    let triangles = if faces.len() <= LEAF { faces.len() as u32 } else { 0 };
    let volume = Volume::new(low.into(), high.into(), triangles, axis as u32, 0, 0);
    let volume = builder.section("volumes").add(volume)?;

    if triangles > 0 {
        builder.section("triangles");
        for (index, face) in faces.iter().enumerate() {
            let [corners, normals] = [face.corners, face.normals].map(|it| it.map(Vec3::into));
            let triangle = builder.add(Triangle::new(corners, normals, 0))?;
            builder.link(triangle, |it| &mut it.material, materials[face.material])?;
            if index == 0 {
                builder.link(volume, |it| &mut it.first, triangle)?;
            }
        }
        return Ok(volume);
    }
    let along = |face: &Face| face.corners[0][axis] + face.corners[1][axis] + face.corners[2][axis];
    let middle = faces.len() / 2;
    faces.select_nth_unstable_by(middle, |a, b| along(a).total_cmp(&along(b)));
    let first = add_volume(builder, &mut faces[..middle], materials)?;
    let second = add_volume(builder, &mut faces[middle..], materials)?;
    builder.link(volume, |it| &mut it.first, first)?;
    builder.link(volume, |it| &mut it.second, second)?;
    Ok(volume)
}

fn bounds(points: impl Iterator<Item = Vec3>) -> (Vec3, Vec3) {
    points.fold((Vec3::MAX, Vec3::MIN), |(low, high), point| (low.min(point), high.max(point)))
}
