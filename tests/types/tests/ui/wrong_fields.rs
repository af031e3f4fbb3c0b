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

#[derive(port_rt::Layout)]
#[repr(C)]
#[port(matches = types_tests::wire::grid)]
struct Transposed {
    cells: [[i32; 2]; 3],
    b: u16,
    a: u16,
}

fn main() {}
