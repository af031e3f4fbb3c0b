//! What a guarded shader does where it would otherwise be undefined.
#![forbid(unsafe_code)]

use compute_tests::hlsl_stray::{Module, args};
use compute_tests::{Kernels, hlsl_devices, hlsl_sized, shader_devices};
use port_rt::image::Linear;
use port_rt::{Error, Grid, Image, Slice};

const TABLE: [[u32; 4]; 2] = [[3, 4, 5, 0], [6; 4]];
/// Indices whose offsets in bytes are large, negative, or wrap around to zero.
const FAR: [u32; 5] = [4000, 1 << 30, 1 << 31, u32::MAX - 63, 3 << 30];

#[test]
fn nothing_outside_a_range_is_read_or_written() -> Result<(), Error> {
    for device in hlsl_devices() {
        let (module, ones) = (Module::load(&device)?, device.upload(&[1; 256])?);
        let scatter = |source: &Slice<u32>, range: std::ops::Range<usize>, at| {
            let mut all = device.zeroed(256)?;
            module.scatter(1, args::scatter { source, data: &mut all.slice_mut(range)?, at })?;
            all.to_vec()
        };
        let expected = [&[0; 64][..], &[101; 2], &[100; 3], &[0; 187]].concat();
        assert_eq!(scatter(&ones.slice(..2)?, 64..69, 0)?, expected);
        assert_eq!(scatter(&ones.slice(..0)?, 0..1, 0)?[..2], [100, 0]);
        assert_eq!(scatter(&ones, 0..0, 0)?, [0; 256]);
        for at in FAR {
            assert_eq!(scatter(&ones, 0..256, at)?, [0; 256], "at {at}");
        }
    }
    Ok(())
}

#[test]
fn a_loop_may_count_as_far_as_it_likes() -> Result<(), Error> {
    for device in hlsl_devices() {
        let (module, source) = (Module::load(&device)?, device.upload(&[1, 20, 300])?);
        for (at, sum) in [(2, 21), ((1 << 30) + 2, 0), (4, 300), ((1 << 31) + 3, 0)] {
            let mut data = device.zeroed(1)?;
            module.last_two(1, args::last_two { source: &source, data: &mut data, at })?;
            assert_eq!(data.to_vec()?, [sum], "at {at}");
        }
    }
    Ok(())
}

#[test]
fn atomics_and_counters_stay_inside() -> Result<(), Error> {
    for device in shader_devices() {
        let (module, mut data) = (Module::load(&device)?, device.zeroed(1)?);
        for (at, old, expected) in [(4, 5, [5, 7, 5]), (8, 0, [5; 3]), (u32::MAX - 7, 0, [5; 3])] {
            let mut all = device.upload(&[5; 3])?;
            module.exchange(
                1,
                args::exchange { bytes: &mut all.slice_mut(..2)?, data: &mut data, at },
            )?;
            assert_eq!((data.to_vec()?, all.to_vec()?), (vec![old], expected.to_vec()));
        }
        let mut all = device.zeroed(4)?;
        let mut append = |list_counter: &mut Slice<u32>| {
            module.append(1, args::append { list: &mut all.slice_mut(..2)?, list_counter, at: 4 })
        };
        let (mut counter, mut empty) = (device.zeroed(1)?, device.zeroed(0)?);
        append(&mut counter)?;
        let refusal = append(&mut empty).unwrap_err().to_string();
        assert_eq!(refusal, "the argument `list_counter` has 0 bytes where the kernel needs 4");
        assert_eq!(all.to_vec()?, [1, 2, 0, 0]);
    }
    Ok(())
}

#[test]
fn arrays_start_as_zero_and_have_nothing_beyond() -> Result<(), Error> {
    for device in hlsl_devices() {
        let (module, mut data) = (Module::load(&device)?, device.zeroed(6)?);
        let mut arrays = |at| {
            module.arrays(1, args::arrays { data: &mut data, at, table: TABLE })?;
            data.to_vec()
        };
        assert_eq!(arrays(1)?, [3, 9, 9, 9, 14, 6]);
        assert_eq!(arrays(4)?, [3, 0, 9, 9, 5, 0]);
        for at in FAR {
            assert_eq!(arrays(at)?, [3, 0, 0, 0, 5, 0], "at {at}");
        }
        data.fill(0)?;
        module.litter(8 * 500, args::litter { data: &mut data })?;
        assert_eq!(data.to_vec()?[0], 0);
    }
    Ok(())
}

#[test]
fn every_division_has_a_value() -> Result<(), Error> {
    for device in hlsl_devices() {
        let (module, mut data) = (Module::load(&device)?, device.zeroed(4)?);
        for (at, divisor, expected) in
            [(7, 2, [3, 1, 3, 1]), (7, 0, [!0, !0, !0, 7]), (1 << 31, -1, [0, 1 << 31, 1 << 31, 0])]
        {
            module.divide(1, args::divide { data: &mut data, at, divisor })?;
            assert_eq!(data.to_vec()?, expected);
        }
    }
    Ok(())
}

#[test]
fn images_have_nothing_beyond() -> Result<(), Error> {
    for device in hlsl_devices() {
        let (module, mut data) = (Module::load(&device)?, device.zeroed(3)?);
        let mut picture: Image<u32> = device.image([2, 2])?;
        picture.write(&[1, 2, 3, 4])?;
        for at in [1, 2].into_iter().chain(FAR) {
            let (mut canvas, mut row): (Image<u32>, Image<u32, Linear>) =
                (device.image([2, 2])?, device.image(2)?);
            row.write(&[5, 6])?;
            let (picture, data) = (&picture, &mut *data);
            module.texels(
                1,
                args::texels { picture, canvas: &mut canvas, row: &mut row, data, at },
            )?;
            let found = [data.to_vec()?, canvas.to_vec()?, row.to_vec()?].concat();
            let expected =
                if at == 1 { [2, 0, 6, 0, 7, 0, 0, 5, 7] } else { [0, 0, 0, 0, 0, 0, 0, 5, 6] };
            assert_eq!(found, expected, "at {at}");
        }
    }
    Ok(())
}

#[test]
fn a_barrier_does_not_wait_for_threads_that_have_ended() -> Result<(), Error> {
    for device in hlsl_devices() {
        let (module, mut data) = (Module::load(&device)?, device.zeroed(64)?);
        module.leave_early(64, args::leave_early { data: &mut data, at: 37 })?;
        assert_eq!(data.to_vec()?, Vec::from_iter((1..=37).rev().chain([0; 27])));
        module.wait_unevenly(64, args::wait_unevenly { data: &mut data })?;
        assert_eq!(data.to_vec()?, [1; 64]);
    }
    Ok(())
}

#[test]
fn an_indirect_grid_past_the_limit_does_nothing_and_is_reported() -> Result<(), Error> {
    for device in shader_devices() {
        let (kernels, mut data) = (Kernels::load(&device)?, device.zeroed(1)?);
        let mut counts = device.upload(&[[1, u32::MAX, 1]])?;
        let sequence =
            device.record(|| kernels.mix_in_on(Grid::indirect(&counts), &mut data, 7))?;
        sequence.run()?;
        let failure = data.to_vec().unwrap_err();
        assert!(matches!(failure, Error::Limit { needed: 0xffff_ffff, .. }), "{failure}");
        assert!(failure.to_string().contains("indirect launch of `mix_in`"));
        assert_eq!(data.to_vec()?, [0]);
        counts.write(&[[1; 3]])?;
        sequence.run()?;
        assert_eq!(data.to_vec()?, [7]);
    }
    Ok(())
}

#[test]
fn a_sequence_with_an_unsafe_launch_is_not_run() -> Result<(), Error> {
    let device = port_rt::Device::cpu();
    let (kernels, mut data) = (Kernels::load(&device)?, device.zeroed(1)?);
    let refusal = device.record(|| kernels.mix_in(&mut data, 7))?.run().unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "the launch of `mix_in` is `unsafe`, so this sequence needs `replay`"
    );
    Ok(())
}

#[test]
fn constants_cannot_make_an_array_that_no_stack_holds() -> Result<(), Error> {
    use hlsl_sized::{Config, Module, args};
    for device in shader_devices() {
        let load = |n| Module::load_with(&device, Config { N: n });
        assert!(load(-1).unwrap_err().to_string().contains("an array has -1 elements"));
        assert!(matches!(load(100_000_000), Err(Error::Limit { .. })));
        let mut data = device.upload(&[99])?;
        load(100)?.last(1, args::last { data: &mut data })?;
        assert_eq!(data.to_vec()?, [100]);
    }
    Ok(())
}

#[test]
fn printing_reaches_standard_output() -> Result<(), Error> {
    if std::env::var_os("TEST_PRINTS").is_some() {
        return hlsl_devices().try_for_each(|device| {
            let module = Module::load(&device)?;
            module.say(2, args::say { at: 1, divisor: -3, table: TABLE })?;
            device.wait()?;
            // Dropping the device prints the rest.
            device.record(|| module.say(2, args::say { at: 2, divisor: 4, table: TABLE }))?.run()
        });
    }
    let mut test = std::process::Command::new(std::env::current_exe().unwrap());
    test.env("TEST_PRINTS", "1").arg("printing_reaches_standard_output");
    let (output, devices) = (test.output().unwrap(), hlsl_devices().count());
    let text = String::from_utf8_lossy(&output.stdout);
    for line in ["lane 0: -3 0.50 3,4,5%\n", "lane 0: 4 1.00 3,4,5%\n", "lane 1: 4 1.00 3,4,5%\n"] {
        assert_eq!(text.matches(line).count(), devices, "{text}");
    }
    assert_eq!(text.matches("lane ").count(), 3 * devices);
    Ok(())
}
