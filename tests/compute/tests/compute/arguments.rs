//! Views, null pointers, offsets, and the ranges that OpenCL can bind.

use compute_tests::{Kernels, cl, cl_narrow, device, devices, hlsl, mixed};
use port_rt::dynamic::{self, Arguments};
use port_rt::{Api, Device, Error, Grid, Local, Padded};

fn message<T>(result: Result<T, Error>) -> String {
    result.err().expect("it is refused").to_string()
}

#[test]
fn a_view_has_the_same_bytes_as_whole_aligned_elements() -> Result<(), Error> {
    for device in devices() {
        let mut bytes = device.upload(&[1u8, 0, 0, 0, 2, 0, 0, 0, 9])?;
        Kernels::load(&device)?.mix_in(&mut bytes.slice_mut(4..8)?.view_mut()?, 5)?;
        assert_eq!(bytes.slice(..8)?.view::<u32>()?.to_vec()?, [1, mixed(2, 5)]);
        assert!(
            message(bytes.view::<u32>())
                .contains("9 bytes are no whole number of `u32`, which has 4")
        );
        assert!(
            message(bytes.slice(1..)?.view::<u32>())
                .contains("byte 1, but `u32` needs a multiple of 4")
        );
    }
    Ok(())
}

#[test]
fn words_that_a_kernel_writes_are_an_indirect_grid() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut counts, mut data) =
            (Kernels::load(&device)?, device.scratch(3)?, device.zeroed(200)?);
        counts.fill(0)?;
        let groups = device.upload(&[2, 1, 1])?;
        kernels.add(&groups, &mut counts)?;
        kernels.mix_in_on(Grid::indirect(&counts.view()?).group(64_u32), &mut data, 7)?;
        assert_eq!(data.to_vec()?, [&[7; 128][..], &[0; 72]].concat());
    }
    Ok(())
}

#[test]
fn an_offset_moves_the_threads_but_not_the_groups() -> Result<(), Error> {
    for device in devices() {
        let (kernels, mut ids) = (Kernels::load(&device)?, device.zeroed(4)?);
        let grid = Grid::new(4_u32).group(2).offset([7, 3]);
        // SAFETY: each thread has an element.
        unsafe {
            match &kernels {
                Kernels::Hlsl(module) => {
                    module.place(grid, hlsl::args::place { data: &mut ids })?
                }
                Kernels::Cl(module) => module.place(grid, cl::args::place { ids: &mut ids })?,
            }
        }
        assert_eq!(ids.to_vec()?, [3007, 3008, 3009, 3010]);
        assert!(message(kernels.mix_in_on(-4, &mut ids, 0)).contains("negative number -4"));
        let too_far = kernels.mix_in_on(Grid::new(64).offset(usize::MAX), &mut ids, 0);
        assert!(matches!(too_far, Err(Error::Limit { needed: u64::MAX, .. })));
    }
    Ok(())
}

#[test]
fn null_is_a_null_pointer_and_a_view_may_start_between_vectors() -> Result<(), Error> {
    for device in devices() {
        let module = match Kernels::load(&device)? {
            Kernels::Cl(module) => module,
            hlsl => {
                assert!(
                    message(hlsl.mix_in_on(1, &mut device.null(), 0)).contains("`data` is null")
                );
                continue;
            }
        };
        let (floats, mut result) =
            (device.upload(&[1.0, 2.0, 3.0, 4.0, 10.0_f32])?, device.zeroed::<f32>(4)?);
        for (mask, expected) in [(&*device.null(), -1.0), (&*floats, 1.0)] {
            // SAFETY: the kernel reads one element, unless the pointer is null.
            unsafe { module.masked(1, cl::args::masked { mask, result: &mut result })? };
            assert_eq!(result.to_vec()?[0], expected);
        }
        let shifted = floats.slice(1..)?;
        // SAFETY: each buffer has one vector.
        unsafe {
            module.widen(
                1,
                cl::args::widen { wide: &shifted.view()?, result: &mut result.view_mut()? },
            )?
        };
        assert_eq!(result.to_vec()?[..3], [12.0, 13.0, 14.0]);
    }
    Ok(())
}

/// Passes the first `len` floats of 4 MiB for a `constant` pointer, and gives twice the first.
fn pass_as_constant(device: &Device, len: usize) -> Result<f32, Error> {
    let (module, mut points) = (cl::Module::load(device)?, device.zeroed(1)?);
    let weights = device.upload(&vec![3.0; 1 << 20])?;
    let arguments = cl::args::everything {
        points: &mut points,
        weights: &weights.slice(..len)?,
        scratch: Local::new(1),
        window: cl::Window::default(),
        shift: [0.0; 3],
        tiny: 0,
        wide: 0.0,
    };
    // SAFETY: every buffer has an element for the work-item.
    unsafe { module.everything(Grid::new(1).group(1), arguments)? };
    Ok(points.to_vec()?[0].x)
}

#[test]
fn the_front_of_a_large_buffer_is_constant() {
    let Some(device) = device(Api::OpenCl) else { return };
    assert_eq!(pass_as_constant(&device, 16), Ok(6.0));
}

#[test]
fn a_constant_buffer_past_the_limit_is_named() {
    let Some(device) = device(Api::OpenCl) else { return };
    match pass_as_constant(&device, 1 << 20) {
        // Some drivers allow more than they say.
        Ok(twice) => assert!(twice == 6.0 && !device.name().contains("Oclgrind")),
        Err(error) => assert!(matches!(error, Error::Limit { needed: 4_194_304, .. }), "{error}"),
    }
}

#[test]
fn opencl_refuses_to_write_a_range_that_overlaps_another() -> Result<(), Error> {
    let Some(device) = device(Api::OpenCl) else { return Ok(()) };
    let mut data = device.zeroed(2048)?;
    let [whole, mut again] = data.aliases();
    let refusal = Kernels::load(&device)?.add(&whole, &mut again.slice_mut(1024..)?);
    assert!(message(refusal).contains("`sum` has the bytes 4096..8192 and `a` has 0..8192"));
    Ok(())
}

#[test]
fn a_dynamic_module_checks_elements_and_replacements() -> Result<(), Error> {
    let Some(device) = device(Api::OpenCl) else { return Ok(()) };
    let artifact = compute_tests::artifact("cl");
    // SAFETY: the build script made the artifact.
    let module = unsafe { dynamic::Module::load(&device, &artifact)? };
    let wide = device.upload(&[[1.0_f32; 4]])?;
    let (mut tight, mut padded) =
        (device.zeroed::<[f32; 3]>(4)?, device.zeroed::<Padded<[f32; 3], 16>>(1)?);
    let arguments = || Arguments::new().buffer("wide", &wide);
    // SAFETY: each buffer has room for a vector.
    unsafe {
        let refusal = module.launch("widen", 1, arguments().buffer_mut("result", &mut tight));
        assert!(message(refusal).contains("the elements of `result` have 16 bytes, not 12"));
        module.launch("widen", 1, arguments().buffer_mut("result", &mut padded))?;
    }
    assert_eq!(*padded.to_vec()?[0], [2.0; 3]);

    let mut changed = artifact.clone();
    let point = changed.interface.definitions.iter_mut().find_map(|it| match &mut it.body {
        port_model::Body::Record(record) if record.fields[0].name == "x" => Some(record),
        _ => None,
    });
    point.unwrap().fields[0].name = "z".into();
    // SAFETY: the code is still the build script's.
    assert!(message(unsafe { module.replace(&changed) }).contains("layout of `points`"));
    Ok(())
}

#[test]
fn threads_write_narrow_elements_of_one_unit() -> Result<(), Error> {
    for device in devices().filter(|it| !compute_tests::runs_hlsl(it)) {
        let (bytes, halves) = (&mut device.upload(&[!0; 64])?, &mut device.upload(&[!0; 128])?);
        // SAFETY: each buffer has an element for each thread.
        unsafe {
            cl_narrow::Module::load(&device)?
                .number(256, cl_narrow::args::number { bytes, halves })?
        };
        assert_eq!(bytes.view::<u8>()?.to_vec()?, Vec::from_iter(0..=255));
        assert_eq!(halves.view::<u16>()?.to_vec()?, Vec::from_iter((0..256).map(|it| 3 * it)));
    }
    Ok(())
}
