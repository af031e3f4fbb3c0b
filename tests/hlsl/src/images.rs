//! Images whose channels hold 1, 2, 3, and so on, in the shape and format that a shader asks for.

use port_model::{Access, Dimension, Scalar};
use port_rt::dynamic::Arguments;
use port_rt::image::{Cube, D1, D2, D2Array, D3, Linear, Shape, Texel};
use port_rt::{Device, Image};

const SIDE: usize = 4;
/// SPIR-V's `R32f`, `R32i` and `R32ui`.
const ONE_CHANNEL: [u32; 3] = [3, 24, 33];

/// An image of any texel and shape.
pub trait Texture {
    fn add_to<'a>(&'a mut self, to: Arguments<'a>, name: &str, access: Access) -> Arguments<'a>;
}

impl<P: Texel, D: Shape> Texture for Image<P, D> {
    fn add_to<'a>(&'a mut self, to: Arguments<'a>, name: &str, access: Access) -> Arguments<'a> {
        match access {
            Access::Read => to.image(name, self),
            Access::Write => to.image_mut(name, self),
        }
    }
}

pub fn counting(device: &Device, image: &port_model::Image) -> Box<dyn Texture> {
    let four = |texel: u32| [1, 2, 3, 4].map(|channel| texel * 4 + channel);
    match (image.sampled, ONE_CHANNEL.contains(&image.format)) {
        (Some(Scalar::U32), true) => shaped(device, image, |texel| texel + 1),
        (Some(Scalar::U32), false) => shaped(device, image, four),
        (Some(Scalar::I32), true) => shaped(device, image, |texel| texel as i32 + 1),
        (Some(Scalar::I32), false) => shaped(device, image, |texel| four(texel).map(|n| n as i32)),
        (_, true) => shaped(device, image, |texel| texel as f32 + 1.0),
        (_, false) => shaped(device, image, |texel| four(texel).map(|n| n as f32)),
    }
}

fn shaped<P: Texel>(
    device: &Device,
    image: &port_model::Image,
    texel: impl Fn(u32) -> P,
) -> Box<dyn Texture> {
    match (image.dimension, image.arrayed) {
        (Dimension::Buffer, _) => filled::<P, Linear>(device, SIDE, texel),
        (Dimension::D1, false) => filled::<P, D1>(device, SIDE, texel),
        (Dimension::D2, false) => filled::<P, D2>(device, [SIDE; 2], texel),
        (Dimension::D2, true) => filled::<P, D2Array>(device, [SIDE; 3], texel),
        (Dimension::D3, false) => filled::<P, D3>(device, [SIDE; 3], texel),
        (Dimension::Cube, false) => filled::<P, Cube>(device, SIDE, texel),
        _ => panic!("there is no input for {image:?}"),
    }
}

fn filled<P: Texel, D: Shape>(
    device: &Device,
    size: D::Size,
    texel: impl Fn(u32) -> P,
) -> Box<dyn Texture> {
    let mut image = device.image::<P, D>(size).unwrap();
    let texels: Vec<P> = (0..).map(texel).take(image.to_vec().unwrap().len()).collect();
    image.write(&texels).unwrap();
    Box::new(image)
}
