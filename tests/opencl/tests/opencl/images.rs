//! Images and samplers on the CPU device, held against Oclgrind.

use crate::harness::{build, oclgrind, on_cpu, try_load};
use port_rt::bytemuck::{self, Pod};
use port_rt::dynamic::{Arguments, Module};
use port_rt::image::{Address, D1, D1Array, D2, D2Array, D3, Filter, Shape, Snorm, Texel, Unorm};
use port_rt::{Image, Sampler, f16};

const READS: usize = 100;

fn samples<D: Shape>(
    module: &Module,
    kernel: &str,
    size: D::Size,
    len: usize,
    sampler: Sampler,
    scale: f32,
) -> Vec<f32> {
    let mut image: Image<[f32; 4], D> = module.device().image(size).unwrap();
    image
        .write(&Vec::from_iter((0..len).map(|i| [i, i * i % 7, 1, i % 2].map(|it| it as f32))))
        .unwrap();
    let mut out = module.device().zeroed::<[f32; 4]>(READS).unwrap();
    let arguments = Arguments::new().image("image", &image).sampler("sampler", sampler);
    // SAFETY: there is an element for each work-item.
    unsafe {
        module.launch(kernel, READS, arguments.value("scale", scale).buffer_mut("out", &mut out))
    }
    .unwrap();
    out.to_vec().unwrap().concat()
}

/// The channels that `kernel` makes of an image whose own come from `channel`.
fn shifted<T: Texel, C: Pod>(module: &Module, kernel: &str, channel: fn(i32) -> C) -> Vec<C> {
    let [mut from, mut to]: [Image<T>; 2] =
        [(); 2].map(|()| module.device().image([19, 3]).unwrap());
    let channels = Vec::from_iter((0..(57 * size_of::<T>() / size_of::<C>()) as i32).map(channel));
    from.write(bytemuck::cast_slice(&channels)).unwrap();
    // SAFETY: the grid is the size of the images.
    unsafe {
        module.launch(
            kernel,
            [19, 3],
            Arguments::new().image("from", &from).image_mut("to", &mut to),
        )
    }
    .unwrap();
    bytemuck::cast_slice(&to.to_vec().unwrap()).to_vec()
}

#[test]
fn images_match_oclgrind() {
    let Some(oracle) = oclgrind() else { return };
    let artifact = build(include_str!("../../kernels/images.cl"), &[]);
    let modules = [on_cpu(&artifact), try_load(&oracle, &artifact).unwrap()];

    for filter in [Filter::Nearest, Filter::Linear] {
        let addresses =
            [Address::ClampToEdge, Address::ClampToBorder, Address::Repeat, Address::Mirror];
        let normalized = addresses.map(|address| (Sampler::new(filter, address), 1.0));
        for (sampler, scale) in normalized.into_iter().chain([(Sampler::in_texels(filter), 4.0)]) {
            macro_rules! compare {
                ($($shape:ident $size:expr, $len:expr;)*) => {$(
                    let kernel = concat!("read_", stringify!($shape));
                    let [ours, theirs] = modules.each_ref().map(|it| samples::<$shape>(it, kernel, $size, $len, sampler, scale));
                    let wrong = ours.iter().zip(&theirs).enumerate().find(|(_, (a, b))| (*a - *b).abs() > 1e-3);
                    assert_eq!(wrong, None, "{kernel} with {sampler:?}");
                )*};
            }
            compare! { D1 5, 5; D1Array [5, 3], 15; D2 [5, 3], 15; D2Array [5, 3, 2], 30; D3 [5, 3, 2], 30; }
        }
    }

    macro_rules! compare {
        ($($kernel:literal $texel:ty, $channel:expr;)*) => {$(
            let [ours, theirs] = modules.each_ref().map(|it| shifted::<$texel, _>(it, $kernel, $channel));
            assert_eq!(ours, theirs, stringify!($texel));
        )*};
    }
    compare! {
        "shift_f" [f32; 4], |i| i as f32 - 9.5;
        "shift_f" f32, |i| i as f32;
        "shift_f" [f16; 2], |i| f16::from_f32(i as f32 - 20.0);
        "shift_f" Unorm<[u8; 4]>, |i| (i * 44) as u8;
        "shift_f" Unorm<[u16; 2]>, |i| (i * 7004) as u16;
        "shift_f" Snorm<[i8; 4]>, |i| (i * 40 + 4) as i8;
        "shift_i" [i8; 4], |i| (i * 43) as i8;
        "shift_i" [i16; 2], |i| (i * 7001) as i16;
        "shift_i" [i32; 4], |i| i * -7001;
        "shift_ui" [u8; 2], |i| (i * 43) as u8;
        "shift_ui" [u16; 4], |i| (i * 7001) as u16;
        "shift_ui" u32, |i| i as u32;
    }

    let device = modules[0].device();
    let image: Image<Snorm<[i16; 2]>, D2Array> = device.image([5, 3, 2]).unwrap();
    let mut out = device.zeroed::<i32>(5).unwrap();
    // SAFETY: it writes five words.
    unsafe {
        modules[0].launch(
            "describe",
            1,
            Arguments::new().image("image", &image).buffer_mut("out", &mut out),
        )
    }
    .unwrap();
    assert_eq!(out.to_vec().unwrap(), [5, 3, 2, 1, 1]);
}
