use crate::{Picture, SIGMA, blur, blurred};
use png::{BitDepth, ColorType};
use port_rt::{Api, Device};

fn reference_pass(picture: &Picture, [dx, dy]: [isize; 2]) -> Picture {
    let Picture { width, height, .. } = *picture;
    let radius = (3.0 * SIGMA).ceil() as isize;
    let pixel = |index: usize| {
        let (mut sum, mut weights) = ([0.0_f32; 4], 0.0);
        for distance in -radius..=radius {
            let x = (index % width).saturating_add_signed(distance * dx).min(width - 1);
            let y = (index / width).saturating_add_signed(distance * dy).min(height - 1);
            let [r, g, b, alpha] = picture.pixels[y * width + x].map(f32::from);
            let weight = (-0.5 * (distance as f32 / SIGMA).powi(2)).exp();
            sum.iter_mut()
                .zip([r, g, b, 1.0])
                .for_each(|(sum, value)| *sum += value * alpha * weight);
            weights += weight;
        }
        [sum[0] / sum[3], sum[1] / sum[3], sum[2] / sum[3], sum[3] / weights]
            .map(|it| it.round() as u8)
    };
    Picture { width, height, pixels: (0..width * height).map(pixel).collect() }
}

#[test]
fn the_device_agrees_with_plain_rust() {
    let device = Device::best_for::<blur::Module>().unwrap();
    println!("on {device}");
    let has_gpu = Device::all().iter().any(|it| it.api() == Api::OpenCl && it.kind().is_gpu());
    assert_eq!(device.kind().is_gpu(), has_gpu);

    let mut picture = Picture::pattern(101, 67);
    picture.pixels.iter_mut().step_by(7).for_each(|pixel| *pixel = [255, 0, 0, 10]);
    let expected = reference_pass(&reference_pass(&picture, [1, 0]), [0, 1]);
    let actual = blurred(&device, &picture).unwrap();
    let pairs = actual.pixels.as_flattened().iter().zip(expected.pixels.as_flattened());
    assert!(matches!(pairs.map(|(a, b)| a.abs_diff(*b)).max(), Some(0 | 1)));
}

#[test]
fn every_kind_of_png_is_read() {
    let path = std::env::temp_dir().join(format!("blur test {}.png", std::process::id()));
    for (colour, depth, data, expected) in [
        (ColorType::Grayscale, BitDepth::One, &[0x80][..], [255; 4]),
        (ColorType::GrayscaleAlpha, BitDepth::Eight, &[9, 8], [9, 9, 9, 8]),
        (ColorType::Indexed, BitDepth::Eight, &[0], [1, 2, 3, 255]),
        (ColorType::Rgb, BitDepth::Sixteen, &[4, 0, 5, 0, 6, 0], [4, 5, 6, 255]),
    ] {
        let mut encoder = png::Encoder::new(std::fs::File::create(&path).unwrap(), 1, 1);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        if colour == ColorType::Indexed {
            encoder.set_palette(&[1, 2, 3][..]);
        }
        encoder.write_header().unwrap().write_image_data(data).unwrap();
        assert_eq!(Picture::read(&path).unwrap().pixels, [expected]);
    }
    std::fs::write(&path, "not a picture").unwrap();
    assert!(Picture::read(&path).unwrap_err().to_string().contains("signature"));
    std::fs::remove_file(&path).unwrap();
}
