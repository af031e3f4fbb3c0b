//! What only a process of its own can show: checkers, variables, the cache, and its memory.

use compute_tests::{Kernels, cl, device, devices, hlsl};
use port_rt::{Api, Device, Error};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const CHILD: &str = "IS_CHILD";

fn this_program() -> Command {
    Command::new(env::current_exe().unwrap())
}

/// Runs tests again, and gives all that they print.
fn run(command: &mut Command, arguments: &[&str]) -> String {
    let output = command.args(arguments).arg("--nocapture").env(CHILD, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && !printed.contains(" 0 passed"), "{printed}");
    printed
}

fn is_installed(what: &str, found: bool) -> bool {
    if !found {
        test_support::skip(&format!("{what} is not installed"));
    }
    found
}

#[test]
fn the_validation_layer_is_silent() {
    const LAYER: &str = "VK_LAYER_KHRONOS_validation";
    // SAFETY: the system's loader is trusted.
    let layers = unsafe {
        port_rt::vulkan::ash::Entry::load().map(|it| it.enumerate_instance_layer_properties())
    };
    let mut layers = layers.into_iter().flatten().flatten();
    if is_installed(
        LAYER,
        layers.any(|it| it.layer_name_as_c_str().is_ok_and(|it| it.to_str() == Ok(LAYER))),
    ) {
        let mut command = this_program();
        command.env("TEST_API", "Vulkan").env("VK_INSTANCE_LAYERS", LAYER);
        command
            .env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
        let printed = run(&mut command, &["--skip", "environment", "--test-threads=1"]);
        assert!(!printed.contains("Validation"), "{printed}");
    }
}

#[test]
fn oclgrind_is_silent() {
    if is_installed("Oclgrind", Command::new("oclgrind").arg("--version").output().is_ok()) {
        let oclgrind = || {
            let mut command = Command::new("oclgrind");
            // It preloads itself, but Port opens the OpenCL library by name.
            let redirect = r#"OPENCL_DYLIB_PATH=${LD_PRELOAD%%:*} exec "$0" "$@""#;
            command
                .args(["--check-api", "--data-races", "sh", "-c", redirect])
                .arg(env::current_exe().unwrap())
                .env("TEST_API", "OpenCL");
            command
        };
        run(&mut oclgrind(), &["a_constant_buffer_past_the_limit"]);
        // It is not thread-safe, and too slow for the largest grids.
        let skipped = ["environment", "many_threads", "past_the_limit", "drivers_log"]
            .map(|name| ["--skip", name]);
        let printed =
            run(&mut oclgrind(), &[skipped.as_flattened(), &["--test-threads=1"]].concat());
        let faults = ["Oclgrind - ", "Invalid ", " race "];
        assert!(
            printed.contains("on Oclgrind") && !faults.iter().any(|it| printed.contains(it)),
            "{printed}"
        );
    }
}

#[test]
fn the_choice_follows_drivers_and_port_device() {
    if env::var_os(CHILD).is_some() {
        let show = |found: Result<Device, Error>| {
            found.map_or_else(|error| error.to_string(), |it| it.api().to_string())
        };
        return println!(
            "cl: {}\nhlsl: {}",
            show(Device::best_for::<cl::Module>()),
            show(Device::best_for::<hlsl::Module>())
        );
    }
    let expect = |variables: &[(&str, &str)], wanted: &[&str]| {
        let printed = run(
            this_program().env_remove("PORT_DEVICE").envs(variables.iter().copied()),
            &["the_choice_follows"],
        );
        assert!(wanted.iter().all(|it| printed.contains(it)), "{printed}");
    };
    expect(&[("PORT_DEVICE", "cpu")], &["cl: CPU", "hlsl: CPU"]);
    expect(&[("PORT_DEVICE", "opencl")], &["PORT_DEVICE excludes them"]);
    expect(&[("PORT_DEVICE", "no such")], &["Port CPU: PORT_DEVICE asks for \"no such\""]);
    if device(Api::OpenCl).and(device(Api::Vulkan)).is_some() {
        expect(&[], &["cl: OpenCL", "hlsl: Vulkan"]);
        let no_drivers =
            ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "VK_ICD_FILENAMES", "VK_DRIVER_FILES"]
                .map(|name| (name, "/nonexistent/"));
        expect(&no_drivers, &["cl: CPU", "hlsl: CPU"]);
        expect(
            &[&no_drivers[..], &[("PORT_DEVICE", "vulkan")]].concat(),
            &["install your GPU's driver"],
        );
    }
}

#[test]
fn a_damaged_or_unwritable_cache_costs_only_time() {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("driver-cache");
    let launch =
        |cache: &Path| run(this_program().env("PORT_CACHE_DIR", cache), &["any_sub_range"]);
    let files = || {
        Vec::from_iter(
            fs::read_dir(cache.join("drivers")).into_iter().flatten().map(|it| it.unwrap().path()),
        )
    };
    let dates =
        || Vec::from_iter(files().iter().map(|file| file.metadata().unwrap().modified().unwrap()));
    _ = fs::remove_dir_all(&cache);
    launch(&cache);
    let written = dates();
    assert_eq!(written.is_empty(), devices().count() == 1);
    launch(&cache);
    assert_eq!(dates(), written, "a whole cache is only read");

    files().iter().for_each(|file| fs::write(file, &fs::read(file).unwrap()[..20]).unwrap());
    launch(&cache);
    assert!(
        files().iter().all(|file| file.metadata().unwrap().len() > 20),
        "a damaged one is mended"
    );
    launch(&env::current_exe().unwrap());
}

#[test]
#[cfg(target_os = "linux")]
fn memory_stays_flat_over_many_launches() -> Result<(), Error> {
    if env::var_os(CHILD).is_none() {
        run(&mut this_program(), &["memory_stays_flat"]);
        return Ok(());
    }
    let launches = env::var("LAUNCHES").map_or(200_000, |count| count.parse().unwrap());
    let resident_pages = || {
        fs::read_to_string("/proc/self/statm")
            .unwrap()
            .split(' ')
            .nth(1)
            .unwrap()
            .parse::<i64>()
            .unwrap()
    };
    for device in devices() {
        // wgpu is slow when it is not optimised.
        let launches = if device.api() == Api::Wgpu { launches / 5 } else { launches };
        let (kernels, mut data) = (Kernels::load(&device)?, device.zeroed(1)?);
        // The queue fills to its bound one batch at a time, but a leak grows in every round.
        let mut grown = Vec::new();
        while grown.len() < 12 && grown.last().is_none_or(|pages| *pages >= 64) {
            let before = resident_pages();
            (0..launches / 4).try_for_each(|value| kernels.mix_in(&mut data, value))?;
            grown.push(resident_pages() - before);
        }
        assert!(grown.iter().any(|pages| *pages < 64), "{grown:?} more pages on {device}");
    }
    Ok(())
}
