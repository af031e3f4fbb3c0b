//! Pictures of 8-bit RGBA.

use crate::Result;
use png::Transformations;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

const MAX_PIXELS: usize = 1 << 27;

#[derive(Debug, PartialEq)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    /// Coloured squares between dark ones.
    pub fn pattern(width: usize, height: usize) -> Self {
        let pixel = |index: usize| match (index % width, index / width) {
            (x, y) if (x / 32 + y / 32).is_multiple_of(2) => [16, 16, 24, 255],
            (x, y) => [(255 * x / width) as u8, (255 * y / height) as u8, 200, 255],
        };
        Self { width, height, pixels: (0..width * height).map(pixel).collect() }
    }

    /// Reads a PNG of any colour type and depth.
    pub fn read(path: &Path) -> Result<Self> {
        let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
        decoder
            .set_transformations(Transformations::normalize_to_color8() | Transformations::ALPHA);
        let mut reader = decoder.read_info()?;
        let (width, height) = (reader.info().width as usize, reader.info().height as usize);
        let size =
            reader.output_buffer_size().filter(|_| width.saturating_mul(height) <= MAX_PIXELS);
        let mut bytes = vec![0; size.ok_or(format!("it has more than {MAX_PIXELS} pixels"))?];
        let pixels = match reader.next_frame(&mut bytes)?.color_type.samples() {
            2 => {
                bytes.as_chunks().0.iter().map(|&[grey, alpha]| [grey, grey, grey, alpha]).collect()
            }
            _ => bytes.as_chunks().0.to_vec(),
        };
        Ok(Self { width, height, pixels })
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut encoder =
            png::Encoder::new(File::create(path)?, self.width.try_into()?, self.height.try_into()?);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }
}
