//! Macros that are chosen at load time, and what a device tells of itself.

use compute_tests::{cl_roomy, cl_tuned, device, devices, hlsl_tuned, hlsl_waves, runs_hlsl};
use port_rt::{Api, Device, Error};
use std::time::SystemTime;

/// Runs `$body` with `$kernel` as the tuned kernel that `$device` runs.
macro_rules! with_tuned {
    ($device:expr, $kernel:ident => $body:block) => {
        if runs_hlsl(&$device) {
            use hlsl_tuned as $kernel;
            #[expect(unused_unsafe, reason = "OpenCL C needs it")]
            $body
        } else {
            use cl_tuned as $kernel;
            $body
        }
    };
}

#[test]
fn each_combination_has_its_own_code_and_group() -> Result<(), Error> {
    assert_eq!(cl_tuned::FIXED, 5);
    for device in devices() {
        with_tuned!(device, kernel => {
            let (configs, mut data) = (<kernel::Module as port_rt::Tunable>::configs(), device.zeroed(8)?);
            assert_eq!((configs.len(), configs[0]), (6, kernel::Config::default()));
            for config in configs {
                let module = kernel::Module::load_with(&device, config)?;
                // SAFETY: each thread has an element.
                unsafe { module.spin(8, kernel::args::spin { data: &mut data })? };
                assert_eq!(data.to_vec()?[0], (config.WIDTH * 100_000 + config.ROUNDS) as u32);
            }
            let refusal = kernel::Module::load_with(&device, kernel::Config { WIDTH: 5, ROUNDS: 1 });
            assert_eq!(refusal.unwrap_err().to_string(), "`WIDTH` is 5, but the kernel was built for [4, 8]");
        });
    }
    Ok(())
}

#[test]
fn tuning_passes_over_failures_takes_the_least_time_and_remembers() -> Result<(), Error> {
    let label = format!("{:?}", SystemTime::now());
    for device in devices() {
        with_tuned!(device, kernel => {
            let mut data = device.zeroed(8)?;
            let tuned = device.tune(&label, |module: &kernel::Module, _| {
                // SAFETY: each thread has an element.
                unsafe { module.spin(port_rt::Grid::new(8).group(8), kernel::args::spin { data: &mut data }) }
            })?;
            assert!(tuned.trials.iter().all(|(config, time)| time.is_ok() == (config.WIDTH == 8)));
            let times = tuned.trials.iter().filter_map(|(config, time)| Some((config, time.as_ref().ok()?)));
            assert_eq!(times.min_by_key(|it| it.1).unwrap().0, &tuned.config);

            let again = device.tune::<kernel::Module>(&label, |_, _| panic!("it is remembered"))?;
            assert_eq!((again.config, again.trials.len()), (tuned.config, 0));
            let refusal = device.tune::<kernel::Module>("never", |_, _| Err(Error::OutOfMemory));
            assert!(refusal.unwrap_err().to_string().contains("WIDTH: 8, ROUNDS: -1 }: out of memory"));
        });
    }
    Ok(())
}

#[test]
fn limits_are_those_that_are_enforced() -> Result<(), Error> {
    for device in devices() {
        let limits = device.limits();
        assert!(limits.group_threads >= 128 && limits.local_memory >= 16 << 10, "{limits:?}");
        assert!(limits.memory >= 64 << 20, "{limits:?}");
        let refusal = device.scratch::<u8>(limits.buffer_size as usize + 1).unwrap_err();
        assert!(matches!(refusal, Error::Limit { limit, .. } if limit == limits.buffer_size));
        let [vulkan, opencl] = ["VK_KHR_maintenance1", "cl_khr_byte_addressable_store"];
        assert_eq!(device.has_extension(vulkan), device.api() == Api::Vulkan);
        assert_eq!(device.has_extension(opencl), !runs_hlsl(&device));
        assert!(!device.can_filter::<u32>());
    }
    Ok(())
}

#[test]
fn a_wave_has_the_lanes_that_the_shader_is_told_of() -> Result<(), Error> {
    for device in compute_tests::hlsl_devices().filter(|it| it.limits().wave_size.is_some()) {
        let (module, mut data) = (hlsl_waves::Module::load(&device)?, device.zeroed(64)?);
        module.count_lanes(64, hlsl_waves::args::count_lanes { data: &mut data })?;
        for (told, counted) in data.to_vec()?.into_iter().map(|it| (it / 1000, it % 1000)) {
            assert_eq!(told.min(64), counted);
            assert!(device.limits().wave_size.as_ref().unwrap().contains(&told));
        }
    }
    Ok(())
}

#[test]
fn a_wave_size_that_the_device_lacks_is_refused() -> Result<(), Error> {
    let Some(device) = device(Api::Vulkan) else { return Ok(()) };
    let most = *device.limits().wave_size.as_ref().unwrap().end();
    let load = |lanes| {
        let mut artifact = compute_tests::artifact("hlsl");
        artifact.interface.entry_points.iter_mut().for_each(|it| it.wave_size = Some(lanes));
        // SAFETY: the code runs in waves of any size.
        unsafe { port_rt::dynamic::Module::load(&device, &artifact) }
    };
    assert!(
        load(2 * most)
            .unwrap_err()
            .to_string()
            .contains(&format!("needs waves of {} lanes", 2 * most))
    );
    load(most).map(drop)
}

#[test]
fn the_choice_passes_over_a_driver_that_cannot_load_the_module() -> Result<(), Error> {
    let Some(driver) = device(Api::OpenCl) else { return Ok(()) };
    let device = Device::best_for::<cl_roomy::Module>()?;
    assert_eq!(device.name() == driver.name(), cl_roomy::Module::load(&driver).is_ok());
    cl_roomy::Module::load(&device).map(drop)
}
