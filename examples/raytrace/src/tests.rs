use crate::in_opencl::{self as kernel, Material, Triangle, Volume};
use crate::render::render;
use crate::{bvh, obj, scene};
use port_rt::{Api, Device};
use std::mem::offset_of;

#[test]
fn every_device_paints_the_same_picture() {
    const SIZE: [u32; 2] = [96, 64];
    let storage = bvh::build(scene::built_in()).unwrap();
    let reference = render(&Device::cpu(), false, &storage, SIZE, 2, || {}).unwrap();
    let is_clay = |&&[red, green, _]: &&[u8; 3]| red / 3 > green / 2;
    let clay = reference.iter().filter(is_clay).count() as f64 / reference.len() as f64;
    assert!((0.05..0.3).contains(&clay), "the knot covers {clay} of the picture");

    let devices = Device::all();
    for device in &devices {
        let picture =
            render(device, device.api() != Api::OpenCl, &storage, SIZE, 2, || {}).unwrap();
        // Rounding sends a few paths past an edge on one device and not on another.
        let differs =
            |(a, b): &(&[u8; 3], &[u8; 3])| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 2);
        let different = picture.iter().zip(&reference).filter(differs).count();
        println!("{different} of {} pixels differ on {device}", picture.len());
        assert!(different < picture.len() / 100);
    }
    let has = |api| devices.iter().any(|device| device.api() == api);
    assert!(std::env::var_os("CI").is_none() || has(Api::Vulkan) && has(Api::OpenCl));
}

#[test]
fn the_kernel_reads_each_member_where_it_lies() {
    for (bytes, units) in [
        (offset_of!(Volume, high), kernel::VOLUME_HIGH),
        (offset_of!(Volume, triangles), kernel::VOLUME_TRIANGLES),
        (offset_of!(Volume, axis), kernel::VOLUME_AXIS),
        (offset_of!(Volume, first), kernel::VOLUME_HALVES),
        (offset_of!(Triangle, normals), kernel::TRIANGLE_NORMALS),
        (offset_of!(Triangle, material), kernel::TRIANGLE_MATERIAL),
        (size_of::<Triangle>(), kernel::TRIANGLE_UNITS),
        (offset_of!(Material, mirror), kernel::MATERIAL_MIRROR),
    ] {
        assert_eq!(bytes, 4 * units as usize);
    }
}

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";

#[test]
fn ordinary_forms_of_obj_read_alike() {
    let plain = obj::parse(format!("{SQUARE}f 1 2 3\nf 1 3 4\n").as_bytes()).unwrap();
    assert_eq!(plain.len(), 2);
    for text in [
        format!("\u{feff}{SQUARE}f 1 2 3 4").replace('\n', "\r\n").into_bytes(),
        format!("mtllib a.mtl\n{SQUARE}vt 0 0\ns off\nf\t-4/1 -3/1 \\\n -2/1 -1/1 # quad")
            .into_bytes(),
        [b"# caf\xe9\r", SQUARE.replace('\n', " 1 0.5 0\r").as_bytes(), b"f 1// 2// 3// 4//"]
            .concat(),
    ] {
        assert_eq!(obj::parse(&text).unwrap(), plain);
    }
}

#[test]
fn a_concave_face_keeps_its_area() {
    let dart = obj::parse(b"v 0 0 0\nv 2 1 0\nv 4 0 0\nv 2 3 0\nf 1 2 3 4").unwrap();
    let area = |[a, b, c]: [glam::DVec3; 3]| (b - a).cross(c - a).length() / 2.0;
    assert_eq!(dart.iter().map(|it| area(it.map(|it| it.position))).sum::<f64>(), 4.0);
}

#[test]
fn a_bad_obj_is_refused_with_its_line() {
    for (line, message) in [
        ("f 1 2 5", "line 5: there is no vertex 5 among the 4 so far"),
        ("f 0 1 2", "line 5: there is no vertex 0 among the 4 so far"),
        ("f 1//1 2//1 3//1", "line 5: there is no normal 1 among the 0 so far"),
        ("f 1 2", "line 5: a face has 3 to 4096 corners, not 2"),
        ("v 1 nan 0", "line 5: `nan` is no finite number"),
        ("surf 0 1", "line 5: `surf` is no statement of a polygon mesh"),
        ("f 1 1 2", "it has no face with an area"),
    ] {
        let faces =
            obj::parse(format!("{SQUARE}{line}").as_bytes()).and_then(|it| scene::around(&it));
        assert_eq!(faces.err().unwrap().to_string(), message);
    }
}
