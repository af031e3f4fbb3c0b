//! The shared cases.

use hlsl_tests::{Frontend, Project, assemble, disassemble, frontends, is_close, run, shared};
use port_model::{Body, Interface};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Case {
    pub name: String,
    header: String,
    libraries: Vec<String>,
    #[serde(alias = "source")]
    pub main: String,
    pub expect: Vec<f32>,
    error: Option<String>,
    /// Present where DXC is at fault itself.
    dxc: Option<String>,
}

pub fn cases(file: &str) -> Vec<Case> {
    #[derive(Deserialize)]
    struct File {
        case: Vec<Case>,
    }
    let read = |path| toml::from_str::<File>(&std::fs::read_to_string(path).unwrap()).unwrap().case;
    test_support::shared(file).map(read).unwrap_or_default()
}

/// Runs `check` on each case, and reports all that fail.
fn check_all(cases: Vec<Case>, check: impl Fn(&Case) + std::panic::RefUnwindSafe) {
    let failed = cases.iter().filter(|case| std::panic::catch_unwind(|| check(case)).is_err());
    assert_eq!(failed.map(|case| &case.name).collect::<Vec<_>>(), [""; 0]);
}

fn assert_right(project: &Project, case: &Case) {
    let found = run(&project.build(), "main");
    assert!(
        is_close(&found, &case.expect),
        "{}: got {:?}, not {:?}",
        case.name,
        &found[..4],
        case.expect
    );
}

#[test]
fn link_cases_hold_under_both_front_ends() {
    for frontend in frontends() {
        check_all(cases("cases/link.toml"), |case| {
            let with_header = |text: &str| format!("#include \"header.h\"\n{text}");
            let mut project = Project::new(frontend)
                .header("header.h", &case.header)
                .file("main.hlsl", with_header(&case.main));
            for (index, library) in case.libraries.iter().enumerate() {
                project = project.file(&format!("library{index}.hlsl"), with_header(library));
            }
            match &case.error {
                Some(error) if case.name == "undefined" => {
                    project.assert_fails(&[error, "header.h:1"])
                }
                Some(error) => project.assert_fails(&[error, "main.hlsl:3", "library0.hlsl:2"]),
                None => assert_right(&project, case),
            }
        });
    }
}

fn check_numbers(cases: Vec<Case>, flags: &[&str]) {
    check_all(cases, |case| {
        let project = Project::new(Frontend::Builtin).file("case.hlsl", &case.main);
        assert_right(&flags.iter().fold(project, |project, flag| project.flag(flag)), case);
    });
}

#[test]
fn intrinsics_give_their_numbers() {
    check_numbers(cases("cases/intrinsics.toml"), &[]);
}

#[test]
fn the_language_gives_its_numbers() {
    check_numbers(cases("trials/hlsl/language.toml"), &[]);
    check_numbers(cases("trials/hlsl/agreed.toml"), &[]);
}

#[test]
fn reported_faults_are_not_here() {
    let mut of_2021 = cases("trials/reports/hlsl.toml");
    // Since HLSL 2021 the outer variable is meant, as in DXC.
    for case in of_2021.iter_mut().filter(|case| case.name == "for_variable_hides_outer") {
        case.expect = vec![7.0; 4];
    }
    check_numbers(of_2021, &[]);
    check_numbers(cases("trials/reports/hlsl.toml"), &["-HV", "2018"]);
}

/// The expected numbers are those of DXC run alone.
#[test]
fn memory_itself_is_passed_under_dxc_too() {
    let mut cases = cases("trials/hlsl/language.toml");
    cases.retain(|case| case.dxc.as_ref().is_some_and(|it| it.contains("Frontend::Dxc")));
    if hlsl_tests::has_dxc() {
        check_all(cases, |case| {
            assert_right(&Project::new(Frontend::Dxc).file("case.hlsl", &case.main), case)
        });
    }
}

#[test]
fn the_trials_inputs_are_valid() {
    for name in ["coherent_two_entry_points", "gather_compare"] {
        let Some(path) = test_support::shared(&format!("trials/hlsl/inputs/{name}.hlsl")) else {
            return;
        };
        assert!(
            !Project::new(Frontend::Builtin)
                .existing(&path)
                .build()
                .interface
                .entry_points
                .is_empty()
        );
    }
}

/// Each struct, as an `expect` line has it.
pub fn layouts(interface: &Interface) -> Vec<String> {
    let layout = |definition: &port_model::Definition| {
        let Body::Record(record) = &definition.body else { return None };
        let fields = record.fields.iter().map(|field| format!(" {}={}", field.name, field.offset));
        Some(format!("{} size={}{}", definition.name, record.size, fields.collect::<String>()))
    };
    interface.definitions.iter().filter_map(layout).collect()
}

#[test]
fn layouts_are_as_expected() {
    let Some(folder) = shared("") else { return };
    let found = |name| {
        layouts(&Project::new(Frontend::Builtin).existing(&folder.join(name)).build().interface)
    };
    for name in ["vec3_packing.hlsl", "matrix_bool.hlsl", "header_edit.hlsl"] {
        let text = std::fs::read_to_string(folder.join(name)).unwrap();
        let expected: Vec<_> =
            text.lines().filter_map(|line| line.strip_prefix("// expect: ")).collect();
        assert_eq!(found(name), expected);
    }
    assert_eq!(found("bom_header.hlsl"), ["Range size=8 low=0 high=4"]);
    let mut filters = found("two_layouts.hlsl");
    filters.sort();
    assert_eq!(
        filters,
        ["Filter size=20 gain=0 taps=4 bias=16", "Filter size=80 gain=0 taps=16 bias=64"]
    );
}

#[test]
fn an_import_needs_its_own_overload() {
    let Some(path) = shared("unresolved_import.hlsl") else { return };
    let alone = || Project::new(Frontend::Builtin).existing(&path);
    alone().assert_fails(&["`falloff` is undefined", "unresolved_import.hlsl:6"]);
    alone().file("a.hlsl", "export float falloff(int d) { return d; }").assert_fails(&[
        "falloff(float)",
        "falloff(int)",
        "a.hlsl:1",
    ]);
    alone().file("a.hlsl", "export float falloff(float d) { return d; }").build();
}

#[test]
fn ready_modules_link_in_any_order() {
    let Some(folder) = shared("dxc") else { return };
    let module =
        |name: &str| assemble(std::fs::read(folder.join(format!("{name}.spvasm"))).unwrap());
    let project = |names: [&str; 2]| {
        Project::new(Frontend::Builtin)
            .file("a.spv", module(names[0]))
            .file("b.SPV", module(names[1]))
    };
    let (ramp, cube) = ([0.5, 2.0, 3.5, 5.0], [7.0, 32.0, 81.0, 160.0]);
    for (entry, library, expected) in [
        ("entry", "library", ramp),
        ("entry_debug", "library_debug", ramp),
        ("mixed_entry", "mixed_library", cube),
    ] {
        crate::assert_gives(&project([entry, library]), expected);
        crate::assert_gives(&project([library, entry]).release(), expected);
    }
    let text = |project: Project| disassemble(&project.build().spirv("main").unwrap());
    let debug = text(project(["entry_debug", "library_debug"]));
    assert!(
        debug.contains("DebugLine") && debug.contains("library.hlsl") && !debug.contains("Linkage")
    );
    let release = text(project(["entry_debug", "library_debug"]).release());
    assert!(
        !release.contains("Debug")
            && !release.contains("OpString")
            && !release.contains("OpExtension")
    );
    assert_eq!(release.matches("OpCapability").count(), 1);

    Project::new(Frontend::Builtin).file("a.spv", module("entry")).assert_fails(&[
        "`ramp` is undefined",
        "`halve` is undefined",
        "a.spv",
    ]);
    for frontend in frontends() {
        let library = folder.join("library.hlsl");
        crate::assert_gives(
            &Project::new(frontend).file("a.spv", module("entry")).existing(&library),
            ramp,
        );
        let entry = folder.join("mixed_entry.hlsl");
        crate::assert_gives(
            &Project::new(frontend).file("a.spv", module("mixed_library")).existing(&entry),
            cube,
        );
    }
}
