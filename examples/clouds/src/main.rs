//! Prints clouds, with a kernel that links the `noise` library.

use port_rt::{Device, Error};

port_rt::include_kernel!("clouds");

const SIZE: [usize; 2] = [72, 16];

fn cover(octaves: i32) -> Result<Vec<f32>, Error> {
    let device = Device::best_for::<clouds::Module>()?;
    let module = clouds::Module::load(&device)?;
    let mut cover = device.zeroed::<f32>(SIZE[0] * SIZE[1])?;
    // SAFETY: `paint` writes one element for each thread.
    unsafe { module.paint(SIZE, clouds::args::paint { cover: &mut cover, octaves })? };
    cover.to_vec()
}

fn main() -> Result<(), Error> {
    let shade = |cover: &f32| [' ', '.', ':', 'o', 'O'][(cover * 14.0).clamp(0.0, 4.0) as usize];
    for row in cover(4)?.chunks(SIZE[0]) {
        println!("{}", row.iter().map(shade).collect::<String>());
    }
    Ok(())
}

#[test]
fn the_librarys_noise_is_smooth_and_zero_on_its_grid() {
    let cover = cover(1).unwrap();
    assert!([0, 16, 8 * SIZE[0] + 32].iter().all(|&corner| cover[corner] == 0.0));
    assert!(cover.iter().any(|&value| value > 0.1) && cover.iter().any(|&value| value < -0.1));
    assert!(
        cover
            .chunks(SIZE[0])
            .flat_map(|row| row.windows(2))
            .all(|pair| (pair[0] - pair[1]).abs() < 0.1)
    );
}
