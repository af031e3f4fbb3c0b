use port_rt::Slice;
use types_tests::scene::{Light, Row, args};

fn arguments(rows: &mut Slice<Row>, lights: &mut Slice<Light>) {
    let _ = args::draw { rows, lights };
}

fn swapped(draw: &mut args::draw<'static>, lights: &'static mut Slice<Light>) {
    draw.rows = lights;
}

fn main() {}
