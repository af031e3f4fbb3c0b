//! The shared cases, guarded, through each of naga's languages and on each of wgpu's back ends.

use crate::corpus::CASES;
use naga::back::{hlsl, msl, wgsl};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use port_model::Stage;
use port_rt::Error;

/// Each compute entry point's name, with its guarded code.
fn guarded() -> impl Iterator<Item = (String, Vec<u32>)> {
    CASES.iter().flat_map(|case| {
        let entries = case.artifact.interface.entry_points.iter();
        entries.filter(|entry| entry.stage == Stage::Compute).map(|entry| {
            let mut module =
                port_spirv::load("case", &case.artifact.spirv(&entry.name).unwrap()).unwrap();
            port_spirv::launch::specialise(&mut module, |_| None);
            port_spirv::guard(&mut module, &Default::default()).unwrap();
            (case.name.clone(), port_spirv::write(&module))
        })
    })
}

#[test]
fn guarded_modules_are_valid() {
    let faults =
        guarded().filter_map(|(name, words)| Some((name, hlsl_tests::validate(&words).err()?)));
    assert_eq!(Vec::from_iter(faults), []);
}

/// Gives the HLSL.
fn write_all(words: &[u32]) -> Result<String, Box<dyn std::error::Error>> {
    let module = port_rt::wgpu::to_naga(words)?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let info = validator.validate(&module).map_err(|error| format!("{:?}", error.as_inner()))?;
    wgsl::write_string(&module, &info, wgsl::WriterFlags::empty())?;
    // wgpu asks for a feature that Metal lacks before it would write these.
    let has_doubles =
        module.types.iter().any(|(_, ty)| ty.inner.scalar() == Some(naga::Scalar::F64));
    if !has_doubles {
        let options = msl::Options { lang_version: (3, 1), ..Default::default() };
        msl::write_string(&module, &info, &options, &Default::default())?;
    }
    let (mut text, options) = (
        String::new(),
        hlsl::Options { shader_model: hlsl::ShaderModel::V6_6, ..Default::default() },
    );
    hlsl::Writer::new(&mut text, &options, &Default::default()).write(&module, &info, None)?;
    Ok(text.replace(&format!("void {}(", module.entry_points[0].name), "void main_("))
}

#[test]
fn naga_writes_wgsl_metal_and_hlsl_that_dxc_takes() {
    let dxc = hlsl_tests::has_dxc().then(|| std::env::var("PORT_DXC").unwrap_or("dxc".into()));
    // A signed binary needs a library of Microsoft's, and validation comes with it.
    let arguments = [
        "-T",
        "cs_6_6",
        "-E",
        "main_",
        "-HV",
        "2018",
        "-Vd",
        "-enable-16bit-types",
        "-Fo",
        "/dev/null",
    ];
    let (mut faults, mut count) = (Vec::new(), 0);
    for (name, words) in guarded() {
        let written = write_all(&words).map_err(|error| error.to_string());
        let compiled = written.and_then(|text| match &dxc {
            Some(dxc) => test_support::run_tool(dxc, &arguments, &[text.into()]).map(drop),
            None => Ok(()),
        });
        faults.extend(compiled.err().map(|it| format!("{name}: {it}\n")));
        count += 1;
    }
    assert!(faults.is_empty(), "{} of {count}:\n{}", faults.len(), faults.concat());
    println!("{count} modules");
}

#[test]
fn the_cases_give_their_numbers() {
    let mut faults = Vec::new();
    for device in compute_tests::wgpu_devices() {
        let (mut right, mut refused) = (0, 0);
        for case in CASES.iter().filter(|case| !case.expect.is_empty()) {
            // naga's words for a feature that the device lacks, and Port's for a filter.
            let lacks = |error: &Error| {
                ["Capabilit", "cannot filter"].iter().any(|it| error.to_string().contains(it))
            };
            match hlsl_tests::run_on(&device, &case.artifact, "main") {
                Ok(found) if hlsl_tests::is_close(&found, &case.expect) => right += 1,
                Ok(found) => faults.push(format!(
                    "{} on {device}: {:?}, not {:?}\n",
                    case.name,
                    &found[..4],
                    case.expect
                )),
                Err(error) if lacks(&error) => refused += 1,
                Err(error) => faults.push(format!("{}: {error}\n", case.name)),
            }
        }
        println!("{device}: {right} right, {refused} refused");
        assert!(right >= 4 * refused);
    }
    assert!(faults.is_empty(), "{}", faults.concat());
}
