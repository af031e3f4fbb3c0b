//! What generated types and constants offer.

use port_rt::{Matches, Padded, Unaligned};
use std::mem::offset_of;
use types_tests::{scene, wire};

#[test]
fn numbers_of_the_users_files_are_constants_of_their_c_type() {
    let integers: (i32, i32, u64, i32, i8, i32, i32) = (
        scene::TILE,
        scene::AREA,
        scene::MASK,
        scene::BELOW,
        scene::LETTER,
        scene::ANONYMOUS,
        scene::FROM_SCRIPT,
    );
    assert_eq!(integers, (16, 256, 0xff_ffff_ff00, -2, 97, 3, 7));
    let floats: (f32, f32, f64) = (scene::GRAVITY, scene::UNBOUNDED, scene::PRECISE);
    assert_eq!(floats, (9.81, f32::INFINITY, 0.1));
    assert_eq!((wire::LIMIT_wire, wire::LIMIT_wire_more), (1, 2));
}

#[test]
fn kernels_of_one_invocation_share_their_structs() {
    let light: wire::Light = const { scene::Light::new([1.0; 3], 1) };
    assert_eq!(format!("{light:?}"), "Light { colour: [1.0, 1.0, 1.0], on: 1 }");
}

#[test]
fn different_structs_of_one_name_are_told_apart() {
    assert_eq!((size_of::<wire::state_wire>(), size_of::<wire::state_wire_more>()), (4, 40));
}

#[test]
fn padding_is_neither_compared_nor_printed() {
    let clean = scene::Row { mass: 2.0 as scene::real, ..Default::default() };
    let mut dirty = clean;
    bytemuck::bytes_of_mut(&mut dirty)[12] = 0xff;
    assert_eq!(clean, dirty);
    assert_eq!(format!("{clean:?}"), format!("{dirty:?}"));
    assert_eq!((offset_of!(scene::Row, mass), align_of::<scene::Row>()), (16, 16));
}

#[test]
fn what_belongs_to_the_device_has_a_stated_form() {
    let colours = [Padded::<[u8; 3], 4>::new([1, 2, 3]); 2];
    let device = scene::Device::new(1_u64, 2_u64, 1_u8, colours);
    assert_eq!((device.colours[1][2], size_of_val(&device)), (3, 32));
}

#[test]
fn enums_are_open() {
    assert_eq!(
        (wire::colour::ROUGE, wire::colour::NONE.value, wire::colour::new_.value),
        (wire::colour::RED, -1, 9)
    );
    assert_eq!(format!("{:?}", [wire::colour::ROUGE, wire::colour::new(77)]), "[RED, colour(77)]");
    assert_eq!((wire::small::LAST.value, size_of::<wire::small>()), (255_u8, 1));
}

#[test]
fn bitfields_and_unions_have_accessors() {
    let mut value =
        wire::tagged::new(wire::colour::NONE, true, -5, wire::tagged_inner::new(wire::small::ONE));
    value.set_word(u32::from_le_bytes([0x0d, 0x80, 3, 4]));
    value.set_urgent(false);
    assert_eq!(
        format!("{value:?}"),
        "tagged { colour: NONE, urgent: false, wide: -5, word: 67338253, bytes: [13, 128, 3, 4], \
         low: 5, high: 4097, inner: tagged_inner { size: ONE } }"
    );
}

#[test]
fn packed_and_over_aligned_structs_keep_their_offsets() {
    let header: wire::header_t = wire::header::new(1, u64::MAX);
    assert_eq!(
        ({ header.stamp }, offset_of!(wire::header, rest), align_of_val(&header)),
        (u64::MAX, 9, 1)
    );
    let mixed = wire::mixed::new(1, wire::line::new(2), -3);
    assert_eq!((mixed.line, mixed.huge.get()), (Unaligned::new(wire::line::new(2)), -3));
    assert_eq!(
        (offset_of!(wire::mixed, huge), size_of_val(&mixed), align_of_val(&mixed)),
        (33, 52, 4)
    );
}

#[test]
fn awkward_names_are_reachable() {
    let value = wire::self_::new(1, 2, 3, 4, Default::default());
    assert_eq!([value.None, value.r#type, value._cost, value.Ok], [1, 2, 3, 4]);
}

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable, port_rt::Layout)]
#[repr(C)]
#[port(matches = scene::Tag)]
struct Tag {
    #[port(rename = "id")]
    number: i32,
    weight: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable, port_rt::Layout)]
#[repr(C)]
#[port(matches = scene::Row)]
struct GlamRow {
    position: glam::Vec3A,
    mass: f32,
    tags: [Tag; 2],
    _padding: [u32; 3],
    basis: glam::Mat4,
}

#[derive(port_rt::Layout)]
#[repr(C)]
#[port(matches = scene::Light)]
struct MintLight {
    colour: mint::Vector3<f32>,
    on: i32,
}

#[test]
fn a_matching_struct_converts_without_loss() {
    let tags = [Tag { number: 1, weight: 2.0 }; 2];
    let row = GlamRow {
        position: glam::Vec3A::Z,
        mass: 3.0,
        tags,
        _padding: [0; 3],
        basis: glam::Mat4::IDENTITY,
    };
    let kernels: scene::Row = row.to_kernel();
    assert_eq!(
        (kernels.position, kernels.tags[1].id, kernels.basis[3]),
        ([0.0, 0.0, 1.0], 1, [0.0, 0.0, 0.0, 1.0])
    );
    assert_eq!(GlamRow::from_kernel(kernels), row);
    assert_eq!(size_of::<MintLight>(), size_of::<scene::Light>());
}

#[test]
fn bitfields_may_be_wide_and_unions_odd() {
    let vast = wire::vast::new(1 << 99 | 1 << 100, -5);
    assert_eq!((vast.count(), vast.change()), (1 << 99, -5));
    let mut either = wire::either::new();
    either.set_size(wire::small::LAST);
    assert!(either.on());
    assert_eq!((size_of_val(&either), size_of::<wire::nothing>()), (32, 0));
}
