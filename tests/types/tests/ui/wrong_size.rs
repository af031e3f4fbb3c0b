use port_rt::{Layout, Shape};

#[derive(Layout)]
#[repr(C)]
struct Byte {
    value: u8,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Wide([u32; 8]);

impl Layout for Wide {
    const SHAPE: &'static Shape = Byte::SHAPE;
}

unsafe impl port_rt::bytemuck::Zeroable for Wide {}
unsafe impl port_rt::bytemuck::Pod for Wide {}

#[derive(Layout)]
#[port(matches = Wide)]
#[repr(C)]
struct Narrow {
    value: u8,
}

fn main() {}
