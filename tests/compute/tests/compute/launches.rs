//! Grids, arguments, order and limits.

use compute_tests::*;
use port_rt::{Api, Device, Error, Grid, Local, Slot};
use std::time::{Duration, Instant};

#[test]
fn dependent_launches_keep_their_order() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut data, mut sum) =
            (Kernels::load(&device)?, device.zeroed(70)?, device.zeroed(70)?);
        let (mut element, mut total) = (0, 0u32);
        for value in 0..300 {
            kernels.mix_in(&mut data, value)?;
            kernels.add(&data, &mut sum)?;
            element = mixed(element, value);
            total = total.wrapping_add(element);
        }
        assert_eq!(sum.to_vec()?, [total; 70]);
    }
    Ok(())
}

#[test]
fn any_sub_range_is_an_argument() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut data) =
            (Kernels::load(&device)?, device.upload(&Vec::from_iter(0..2048))?);
        let mut expected = Vec::from_iter(0..2048);
        for start in [1, 1024] {
            let (front, mut back) = data.split_at_mut(start)?;
            kernels.add(&front, &mut back.slice_mut(..3)?)?;
            (0..start.min(3)).for_each(|index| expected[start + index] += expected[index]);
        }
        assert_eq!(data.to_vec()?, expected);
    }
    Ok(())
}

#[test]
fn one_buffer_passes_for_two_arguments() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut data) = (Kernels::load(&device)?, device.upload(&[1, 2, 3])?);
        let [a, mut sum] = data.aliases();
        kernels.add(&a, &mut sum)?;
        match kernels.add(&a.slice(1..)?, &mut sum.slice_mut(1..)?) {
            Ok(()) => assert_eq!(data.to_vec()?, [2, 8, 12]),
            Err(error) => assert!(
                error.to_string().contains("aliases another") && data.to_vec()? == [2, 4, 6]
            ),
        }
    }
    Ok(())
}

#[test]
fn grids_past_the_limit_keep_their_ids() -> Result<(), Error> {
    for device in devices() {
        let kernels = Kernels::load(&device)?;
        for size @ [width, height, depth] in
            [[5, 3, 2], [70_000, 1, 2], [1, 70_000, 1], [2, 1, 70_000]]
        {
            let mut data = device.zeroed(width * height * depth)?;
            kernels.number(size, &mut data)?;
            let expected = (0..data.len()).map(|i| {
                ((i % width) ^ (i / width % height) << 8 ^ (i / width / height) << 20) as u32
            });
            assert!(data.to_vec()?.into_iter().eq(expected), "{size:?}");
        }
    }
    Ok(())
}

#[test]
fn a_sequence_replays_launches_copies_and_indirect_grids() -> Result<(), Error> {
    for device in devices() {
        let kernels = Kernels::load(&device)?;
        let (mut data, mut copy, mut counts) =
            (device.zeroed(256)?, device.zeroed(256)?, device.upload(&[[2, 1, 1]])?);
        let sequence = device.record(|| {
            kernels.mix_in_on(Grid::indirect(&counts).group(64), &mut data, 3)?;
            copy.copy_from(&data)?;
            assert_eq!(copy.to_vec(), Err(Error::NotRecordable("reading a buffer")));
            copy.slice_mut(..1)?.fill(9)
        })?;
        assert_eq!(copy.to_vec()?, [0; 256]);
        for groups in [2, 0, 1] {
            counts.write(&[[groups, 1, 1]])?;
            // SAFETY: the kernel stays below its count.
            unsafe { sequence.replay()? };
        }
        drop((sequence, data));
        assert_eq!(copy.to_vec()?, [&[9][..], &[mixed(3, 3); 63], &[3; 64], &[0; 128]].concat());
    }
    Ok(())
}

#[test]
fn the_device_times_its_work() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut data, start) =
            (Kernels::load(&device)?, device.zeroed(4096)?, Instant::now());
        let time = device.time(|| kernels.mix_in(&mut data, 1))?;
        assert!(Duration::ZERO < time && time <= start.elapsed(), "{time:?}");
    }
    Ok(())
}

fn opencl_devices() -> impl Iterator<Item = Device> {
    [Api::OpenCl, Api::Cpu].into_iter().filter_map(device)
}

#[test]
fn opencl_takes_every_kind_of_argument() -> Result<(), Error> {
    for device in opencl_devices() {
        let (module, weights, mut points) =
            (cl::Module::load(&device)?, device.upload(&[1.0, 2.0, 3.0, 4.0])?, device.zeroed(4)?);
        let mut launch = |group: usize, local| {
            let (window, scratch) =
                (cl::Window::new(cl::Point::new(0.5, 0.0), 20, 30), Local::new(local));
            let arguments = cl::args::everything {
                points: &mut points,
                weights: &weights,
                scratch,
                window,
                shift: [1.0, 2.0, 4.0],
                tiny: -8,
                wide: 0.25,
            };
            // SAFETY: every buffer has an element for each work-item.
            unsafe { module.everything(Grid::new(4).group(group), arguments) }
        };
        assert!(
            launch(3, 3).unwrap_err().to_string().contains("cannot start 4 threads in groups of 3")
        );
        assert!(matches!(launch(2, 1 << 30), Err(Error::Limit { needed: 4_294_967_296.., .. })));
        launch(2, 2)?;
        assert_eq!(
            points.to_vec()?,
            [105.0, 103.0, 109.0, 107.0].map(|x| cl::Point::new(x, -2.75))
        );
    }
    Ok(())
}

#[test]
fn opencl_groups_are_honoured_and_limited() -> Result<(), Error> {
    for device in opencl_devices() {
        let (module, mut sizes) = (cl::Module::load(&device)?, device.zeroed(16)?);
        // SAFETY: there is an element for each work-item.
        let mut launch =
            |grid: Grid| unsafe { module.fixed(grid, cl::args::fixed { sizes: &mut sizes }) };
        assert!(
            launch(Grid::new([8, 2]).group([2, 2]))
                .unwrap_err()
                .to_string()
                .contains("declares groups of [4, 2, 1]")
        );
        launch(Grid::new([8, 2]))?;
        assert_eq!((sizes.to_vec()?, cl::group_size::fixed), (vec![42; 16], [4, 2, 1]));
        let too_wide =
            Kernels::Cl(module).mix_in_on(Grid::new(1 << 20).group(1 << 20), &mut sizes, 0);
        assert!(matches!(too_wide, Err(Error::Limit { needed: 1_048_576, .. })), "{too_wide:?}");
    }
    Ok(())
}

#[test]
fn a_drivers_log_names_the_users_file() {
    let Some(device) = device(Api::OpenCl) else { return };
    let message = cl_refused::Module::load(&device).unwrap_err().to_string();
    assert!(
        message.contains("kernels/refused.cl:3") && message.contains("no_such_name"),
        "{message}"
    );
}

#[test]
fn vulkan_limits_come_with_both_numbers() -> Result<(), Error> {
    let Some(device) = device(Api::Vulkan) else { return Ok(()) };
    let refusal = hlsl_greedy::Module::load(&device).unwrap_err();
    assert!(
        matches!(refusal, Error::Limit { needed: 1_048_576, limit: 16_384.., .. }),
        "{refusal}"
    );
    assert_eq!(Device::best_for::<hlsl_greedy::Module>()?.api(), Api::Cpu);
    let too_many = Kernels::load(&device)?.mix_in_on(1_usize << 33, &mut device.zeroed(1)?, 0);
    assert!(matches!(too_many, Err(Error::Limit { needed: 8_589_934_592, .. })), "{too_many:?}");
    Ok(())
}

#[test]
fn lengths_that_follow_from_constants_are_checked() -> Result<(), Error> {
    for device in shader_devices() {
        let load = |side| hlsl_tiled::Module::load_with(&device, hlsl_tiled::Config { side });
        load(16)?;
        assert!(matches!(load(1000), Err(Error::Limit { needed: 2_004_000, .. })));
        assert!(load(0).unwrap_err().to_string().contains("in `stash` an array has 0 elements"));
    }
    Ok(())
}

#[test]
fn a_shader_sees_the_length_of_its_range() -> Result<(), Error> {
    for device in shader_devices() {
        let (module, data, mut sum) =
            (hlsl::Module::load(&device)?, device.zeroed(100)?, device.zeroed(1)?);
        for range in [0..100, 64..67, 3..3] {
            module.measure(
                1,
                hlsl::args::measure { a: &data.slice(range.clone())?, sum: &mut sum },
            )?;
            assert_eq!(sum.to_vec()?, [range.len() as u32]);
        }
    }
    Ok(())
}

#[test]
fn other_stages_have_their_bindings() {
    assert_eq!(
        hlsl_draw::bindings::vertex::shift,
        Slot::Uniform { set: 2, binding: 1, offset: 16, block_size: 32 }
    );
    assert_eq!(hlsl_draw::bindings::vertex::inputs::position, 3);
    assert_eq!(hlsl_draw::spirv::fragment[0], 0x0723_0203);
}

#[test]
fn two_kernels_share_a_struct_that_both_pad() -> Result<(), Error> {
    use hlsl_twin_a::Lamp;
    for device in shader_devices() {
        let (first, second) =
            (hlsl_twin_a::Module::load(&device)?, hlsl_twin_b::Module::load(&device)?);
        let (tight, mut sum) = (&device.upload(&[1.0, 3.0].map(Lamp::new))?, device.zeroed(1)?);
        let padded = [10.0, 20.0].map(|it| Lamp::new(it).into());
        first.shine(1, hlsl_twin_a::args::shine { padded, tight, sum: &mut sum })?;
        first.idle(1, hlsl_twin_a::args::idle {})?;
        second.shine(1, hlsl_twin_b::args::shine { padded, tight, sum: &mut sum })?;
        assert_eq!(sum.to_vec()?, [86.0]);
    }
    Ok(())
}
