use types_tests::scene;

#[derive(port_rt::Layout)]
#[repr(C)]
#[port(matches = scene::Tag)]
struct Swapped {
    weight: f32,
    id: i32,
}

#[derive(port_rt::Layout)]
#[repr(C)]
#[port(matches = scene::Light)]
struct Mistyped {
    colour: glam::UVec3,
    off: i32,
}

#[derive(port_rt::Layout)]
#[repr(C)]
#[port(matches = scene::Row)]
struct Nested {
    position: [f32; 4],
    mass: f64,
    tags: [Swapped; 2],
}

fn main() {}
