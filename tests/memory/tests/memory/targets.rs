//! Runs the operations of `kernels/operations.h` on every target.

use crate::Result;
use memory_tests::{in_ebpf, in_hlsl, in_opencl};
use port_rt::memory::{Builder, RefFormat, Storage, Unit};
use port_rt::{Api, Device, bytemuck};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use test_support::{Folder, skip, workspace};

const CASE_UNITS: usize = in_opencl::CASE_UNITS as usize;
pub type Answer = [u32; in_opencl::ANSWER_UNITS as usize];

pub enum Target {
    C(PathBuf),
    OpenCl(Device, in_opencl::Module),
    Hlsl(Device, in_hlsl::Module),
    Ebpf,
}

pub static TARGETS: LazyLock<Vec<Target>> = LazyLock::new(|| {
    let devices = Device::all();
    for api in [Api::Vulkan, Api::OpenCl] {
        if !devices.iter().any(|device| device.api() == api) {
            skip(&format!("there is no {api} device"));
        }
    }
    let mut targets = Vec::new();
    for device in &devices {
        if matches!(device.api(), Api::Vulkan | Api::Cpu) {
            targets.push(Target::Hlsl(device.clone(), in_hlsl::Module::load(device).unwrap()));
        }
        if matches!(device.api(), Api::OpenCl | Api::Cpu) {
            targets.push(Target::OpenCl(device.clone(), in_opencl::Module::load(device).unwrap()));
        }
    }
    targets.push(Target::C(compile_c()));
    #[cfg(target_os = "linux")]
    targets.extend(test_support::linux::privileged().then_some(Target::Ebpf));
    targets
});

fn compile_c() -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("memory-operations");
    let status = Command::new("cc")
        .args(["-std=c17", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-O2", "-I"])
        .arg(workspace().join("port-build/include"))
        .args(["kernels/operations.c", "-lm", "-o"])
        .arg(&program)
        .status();
    assert!(status.unwrap().success(), "the headers are not clean C17");
    program
}

impl Target {
    pub fn name(&self) -> String {
        match self {
            Self::C(_) => "C".to_owned(),
            Self::OpenCl(device, _) => format!("{device} in OpenCL C"),
            Self::Hlsl(device, _) => format!("{device} in HLSL"),
            Self::Ebpf => "eBPF".to_owned(),
        }
    }

    pub fn has_floats(&self) -> bool {
        !matches!(self, Self::Ebpf)
    }

    pub fn has_all_widths(&self) -> bool {
        !matches!(self, Self::Hlsl(..))
    }

    /// The answers to the `count` cases that start at the root.
    pub fn run(&self, operation: i32, storage: &Storage, count: usize) -> Result<Vec<Answer>> {
        let operation = operation.cast_unsigned();
        Ok(match self {
            Self::C(program) => {
                let folder = Folder::with(&[]);
                fs::write(folder.path("image"), bytemuck::cast_slice(&storage.to_image()?))?;
                let output = Command::new(program)
                    .args([operation.to_string(), count.to_string()])
                    .stdin(File::open(folder.path("image"))?)
                    .output()?;
                bytemuck::pod_collect_to_vec(&output.stdout)
            }
            Self::OpenCl(device, module) => {
                let (storage, mut answers) = (&storage.upload(device)?, device.zeroed(count)?);
                let arguments = in_opencl::args::run { storage, answers: &mut answers, operation };
                // SAFETY: there is a case and an answer for each thread.
                unsafe { module.run(count, arguments)? };
                answers.to_vec()?.iter().map(|answer| answer.units).collect()
            }
            Self::Hlsl(device, module) => {
                let (storage, mut answers) = (&storage.upload(device)?, device.zeroed(count)?);
                let arguments = in_hlsl::args::run { storage, answers: &mut answers, operation };
                module.run(count, arguments)?;
                answers.to_vec()?.iter().map(|answer| answer.units).collect()
            }
            Self::Ebpf => {
                let bpf = in_ebpf::Module::load_with(in_ebpf::Config { requested: operation })?;
                storage.upload_to_map(&bpf.maps.storage)?;
                let answer = |number| {
                    bpf.globals.set_case_number(number)?;
                    bpf.programs.run.test_run(&[0; 60])?;
                    Ok(bpf.globals.result()?.units)
                };
                (0..count as u32).map(answer).collect::<Result<_>>()?
            }
        })
    }
}

/// The units of a case, and those with which its answer must start.
pub type Case = (Vec<u32>, Vec<u32>);

/// Checks `cases` on each target that `can` run them.
pub fn check(operation: i32, cases: &[Case], can: impl Fn(&Target) -> bool) -> Result {
    assert!(!cases.is_empty());
    let padded = cases.iter().map(|(input, _)| {
        let mut units = [Unit(0); CASE_UNITS];
        units[..input.len()].copy_from_slice(bytemuck::cast_slice(input));
        units
    });
    let mut builder = Builder::new(RefFormat::new(0, 0)?);
    let first = builder.add_slice(&padded.collect::<Vec<_>>())?;
    let storage = builder.finish(first)?;

    for target in TARGETS.iter().filter(|target| can(target)) {
        let answers = target.run(operation, &storage, cases.len())?;
        assert_eq!(answers.len(), cases.len(), "on {}", target.name());
        for ((input, expected), answer) in cases.iter().zip(answers) {
            let (answer, name) = (&answer[..expected.len()], target.name());
            assert!(
                answer == expected,
                "on {name}, {input:x?} gives {answer:x?}, not {expected:x?}"
            );
        }
    }
    Ok(())
}

/// The low and the high word.
pub fn words(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}
