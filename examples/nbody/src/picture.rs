//! Bodies from above, as points of light.

use crate::{Body, Result};
use std::fs::File;
use std::path::Path;

const SIZE: usize = 512;

pub fn draw(bodies: &[Body], path: &Path) -> Result<()> {
    // The few that were flung away do not set the scale.
    let reach = |body: &Body| body.position[0].abs().max(body.position[1].abs());
    let mut reaches: Vec<f32> = bodies.iter().map(reach).collect();
    reaches.sort_by(f32::total_cmp);
    let extent = 1.2 * reaches[reaches.len() * 49 / 50].max(f32::MIN_POSITIVE);

    let mut pixels = vec![[0_u8; 3]; SIZE * SIZE];
    for body in bodies.iter().filter(|body| reach(body) < extent) {
        let [x, y] = [body.position[0], -body.position[1]]
            .map(|coordinate| ((coordinate / extent + 1.0) * 0.5 * (SIZE - 2) as f32) as usize);
        for corner in [0, 1, SIZE, SIZE + 1] {
            for (channel, light) in pixels[y * SIZE + x + corner].iter_mut().zip([120, 150, 220]) {
                *channel = channel.saturating_add(light);
            }
        }
    }
    let mut encoder = png::Encoder::new(File::create(path)?, SIZE as u32, SIZE as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}
