//! HLSL on the CPU device, plain and checked.
//!
//! `PORT_DEVICE=cpu` sends the other tests there too, at the cost of a run of `rustc` for each.

use crate::cases::{Case, cases};
use hlsl_tests::{Frontend, Project, frontends, generator, is_close, lockstep, run, run_on};
use port_model::Artifact;
use port_rt::dynamic::{Arguments, Module};
use port_rt::{Device, Image};
use std::process::Command;
use test_support::{Run, assert_mentions};

const AGREEING: &str = include_str!("../../kernels/agreeing.hlsl");
const MISTAKES: &str = include_str!("../../kernels/mistakes.hlsl");

/// Builds as many of `cases` as link into one kernel, since `rustc` takes a while to start.
fn check_together(cases: &[Case], wrong: &mut Vec<String>) {
    let project = cases.iter().fold(Project::new(Frontend::Builtin), |project, case| {
        project.file(
            &format!("{}.hlsl", case.name),
            format!("#define main {}_main\n{}", case.name, case.main),
        )
    });
    if cases.len() > 1 && project.build_unchecked().is_err() {
        return cases.chunks(cases.len().div_ceil(2)).for_each(|half| check_together(half, wrong));
    }
    let artifact = project.for_the_cpu().build_unchecked().unwrap();
    for case in cases {
        let found = run_on(&Device::cpu(), &artifact, &format!("{}_main", case.name)).unwrap();
        wrong.extend(
            (!is_close(&found, &case.expect)).then(|| format!("{}: {:?}", case.name, &found[..4])),
        );
    }
}

#[test]
fn the_shared_cases_give_their_numbers() {
    let files = [
        "cases/intrinsics.toml",
        "trials/hlsl/language.toml",
        "trials/hlsl/agreed.toml",
        "trials/reports/hlsl.toml",
    ];
    let (mut all, mut wrong) = (Vec::from_iter(files.into_iter().flat_map(cases)), Vec::new());
    // This one expects the scopes of HLSL 2018.
    all.retain(|case| case.name != "for_variable_hides_outer");
    // Those with no resources but the usual two never clash.
    let resources = |case: &Case| {
        ["Buffer", "Texture", "cbuffer", "push_constant"].map(|it| case.main.matches(it).count())
    };
    all.sort_by_key(|case| resources(case).iter().sum::<usize>());
    all.chunks(64).for_each(|some| check_together(some, &mut wrong));
    assert_eq!(wrong, [""; 0]);
}

fn assert_agrees(artifact: &Artifact, device: &Device, tolerance: f32) {
    for entry in &artifact.interface.entry_points {
        let (ours, theirs) =
            (run_on(device, artifact, &entry.name).unwrap(), run(artifact, &entry.name));
        let differs = |&at: &usize| {
            let is_close = (ours[at] - theirs[at]).abs() < tolerance * theirs[at].abs().max(1.0);
            !is_close && ours[at].to_bits() != theirs[at].to_bits()
        };
        let wrong =
            Vec::from_iter((0..ours.len()).filter(differs).map(|at| (at, ours[at], theirs[at])));
        assert!(
            wrong.is_empty() && ours.iter().any(|it| it.to_bits() != 0),
            "{} on {device}: {wrong:?}",
            entry.name
        );
    }
}

#[test]
fn a_debug_build_agrees_with_vulkan_and_draws_no_report() {
    for frontend in frontends() {
        let artifact = Project::new(frontend).file("a.hlsl", AGREEING).for_the_cpu().build();
        [Device::cpu(), Device::checked()]
            .iter()
            .for_each(|device| assert_agrees(&artifact, device, 1e-3));
    }
}

#[test]
fn each_level_of_instructions_agrees_with_vulkan() {
    if let Some(file) = std::env::var_os("TEST_ARTIFACT") {
        return assert_agrees(
            &Artifact::from_bytes(&std::fs::read(file).unwrap()).unwrap(),
            &Device::cpu(),
            1e-3,
        );
    }
    let (folder, project) =
        (test_support::Folder::with(&[]), Project::new(Frontend::Builtin).file("a.hlsl", AGREEING));
    let file = folder.write("a.port", project.release().for_the_cpu().build().to_bytes());
    for level in ["best", "avx2", "baseline"] {
        let mut test = Command::new(std::env::current_exe().unwrap());
        test.arg("each_level_of_instructions")
            .env("TEST_ARTIFACT", &file)
            .env("PORT_CPU_LEVEL", level);
        assert_mentions(Run::of(&mut test).ok().out, &[" 1 passed"]);
    }
}

#[test]
fn generated_programs_agree_with_vulkan() {
    for seed in 0..crate::oracle::seeds(1) {
        let project = Project::new(Frontend::Builtin)
            .file("a.hlsl", generator::shader(seed))
            .flag("-enable-16bit-types");
        assert_agrees(&project.for_the_cpu().build(), &Device::cpu(), 0.0);
    }
}

#[test]
fn threads_part_and_meet_as_if_they_ran_in_step() {
    const AT_ONCE: u64 = 8;
    for batch in 0..crate::oracle::seeds(3) {
        let seeds = batch * AT_ONCE..(batch + 1) * AT_ONCE;
        let shaders = Vec::from_iter(seeds.map(|it| (format!("s{it}"), lockstep::Shader::new(it))));
        let source = String::from_iter(shaders.iter().map(|(name, it)| it.source(name)));
        let project =
            Project::new(Frontend::Builtin).file("a.hlsl", [lockstep::PRELUDE, &source].concat());
        let is_release = batch % 8 == 1;
        let artifact = if is_release { project.release() } else { project }.for_the_cpu().build();
        for (name, shader) in shaders {
            let checked = (!is_release && shader.absent == 0).then(Device::checked);
            for device in [Device::cpu()].into_iter().chain(checked) {
                let (found, expected) =
                    (run_on(&device, &artifact, &name).unwrap(), shader.results());
                let found = Vec::from_iter(found[..expected.len()].iter().map(|it| it.to_bits()));
                assert_eq!(found, expected, "{}", shader.source(&name));
            }
        }
    }
}

#[test]
fn threads_at_different_barriers_go_on_together() {
    let source = "RWStructuredBuffer<float> Out; groupshared float passed[64];
        void step(uint i, inout float own) {
            passed[i] = own; GroupMemoryBarrierWithGroupSync();
            own = passed[63 - i] + 1; GroupMemoryBarrierWithGroupSync();
        }
        [numthreads(64, 1, 1)] void main(uint i : SV_GroupIndex) {
            float own = i;
            if (i % 3 == 0) { step(i, own); step(i, own); step(i, own); }
            else for (uint k = 0, steps = 0; steps < 3; k++) if (k % (i + 1) == i) { step(i, own); steps++; }
            Out[i] = own;
        }";
    let artifact = Project::new(Frontend::Builtin).file("a.hlsl", source).for_the_cpu().build();
    let expected = Vec::from_iter((0..64).map(|i| 66.0 - i as f32));
    assert_eq!(run_on(&Device::cpu(), &artifact, "main").unwrap()[..64], expected);
}

#[test]
fn each_mistake_is_named_by_the_checked_device_and_harmless_on_the_plain_one() {
    let artifact = Project::new(Frontend::Builtin).file("a.hlsl", MISTAKES).for_the_cpu().build();
    let reports = test_support::expected_reports(MISTAKES, "a.hlsl", "SHADER(");
    assert_eq!(reports.len(), artifact.interface.entry_points.len());
    for (device, is_checked) in [(Device::checked(), true), (Device::cpu(), false)] {
        // SAFETY: `port-build` has just made it.
        let module = unsafe { Module::load(&device, &artifact) }.unwrap();
        for (name, expected) in &reports {
            let (mut all, mut bytes) =
                (device.zeroed::<i32>(300).unwrap(), device.zeroed::<u32>(100).unwrap());
            let (mut out, mut picture): (_, Image<f32>) =
                (all.slice_mut(100..200).unwrap(), device.image([8, 4]).unwrap());
            let entry = artifact.interface.entry_points.iter().find(|it| it.name == *name).unwrap();
            let takes = |name: &str| entry.parameters.iter().any(|it| it.name == name);
            let mut arguments = Arguments::new();
            if takes("Out") {
                arguments = arguments.buffer_mut("Out", &mut out);
            }
            if takes("Bytes") {
                arguments = arguments.buffer_mut("Bytes", &mut bytes);
            }
            if takes("Picture") {
                arguments = arguments.image_mut("Picture", &mut picture);
            }
            // SAFETY: the CPU device guards every shader.
            let outcome = unsafe { module.launch(name, 100, arguments) };
            assert_eq!(
                outcome.err().map(|it| it.to_string()),
                expected.clone().filter(|_| is_checked),
                "{name}"
            );
            let all = all.to_vec().unwrap();
            assert!(all[..100].iter().chain(&all[200..]).all(|&it| it == 0), "{name}");
        }
    }
}

#[test]
fn a_shader_that_cannot_run_takes_only_itself_out() {
    let source = "RWStructuredBuffer<float> Out;
        [numthreads(32, 1, 1)] [WaveSize(32)] void narrow(uint i : SV_GroupIndex) { Out[i] = WaveActiveSum(i); }
        [numthreads(64, 1, 1)] [WaveSize(64)] void wide(uint i : SV_GroupIndex) { Out[i] = WaveActiveSum(i); }";
    let artifact =
        Project::new(Frontend::Builtin).file("a.hlsl", source).cpu(port_build::Cpu::Auto).build();
    assert_eq!(run_on(&Device::cpu(), &artifact, "narrow").unwrap()[..32], [496.0; 32]);
    assert_mentions(&artifact.cpu().unwrap().refusals["wide"], &["a.hlsl:3", "64 lanes"]);
}
