//! The shared cases: each `expect` line holds for the generated types, which draw no warning.

use crate::consumer;
use std::fmt::Write;
use std::fs;
use test_support::linux::privileged;
use test_support::{assert_mentions, shared};

/// What the cases' comments ask for beyond their layouts.
const BEHAVIOUR: &str = r#"
    let tile: header_edit_hlsl::Tile = header_edit_cl::Tile::new(1, [2.0; 40]);
    assert_eq!(tile.cells.len(), header_edit_cl::TILE_CELLS as usize);

    let stored = two_layouts_hlsl::Filter::new(1.0, [2.0, 3.0, 4.0], 5.0);
    let uniform = two_layouts_hlsl::Filter_uniform::from(stored);
    assert_eq!((*uniform.taps[2], offset_of!(two_layouts_hlsl::Filter_uniform, bias)), (4.0, 64));
    assert_eq!(two_layouts_hlsl::Filter::from(uniform), stored);

    let names = awkward_names_cl::Option::new(1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
    assert_eq!((names.r#type, names.self__, names.self_, names.Self_, names.__, names._pad0), (1, 2, 3, 4, 6, 7));

    use unions_enums_bpf_c::{peer, state};
    assert_eq!((state::IDLE, state::FAILED.value), (state::UNSET, -1));
    let mut one = peer::default();
    one.set_cookie(u64::MAX);
    assert_eq!((one.v4(), &port_rt::bytemuck::bytes_of(&one)[7..9]), (u32::MAX, &[0, 255][..]));

    if std::env::args().len() > 1 {
        let bpf = bitfields_bpf_c::Module::load().unwrap();
        let mut flow = bitfields_bpf_c::flow::new(1, 15, 0, 4, 0xff_ffff, 6, 0x1_ffff);
        bpf.maps.flows.set(0, flow).unwrap();
        bpf.programs.touch.test_run(&[0; 64]).unwrap();
        flow.set_delta(-3);
        assert_eq!(bpf.maps.flows.get(0).unwrap(), flow);

        let mut bpf = packed_flexible_bpf_c::Module::load().unwrap();
        bpf.programs.emit.test_run(&[0; 64]).unwrap();
        let record = bpf.maps.records.try_next().unwrap().unwrap();
        assert_eq!(record[offset_of!(packed_flexible_bpf_c::record, payload)], 42);

        println!("{}", verifier_reject_bpf_c::Module::load().unwrap_err());
    }
"#;

/// Members of `awkward_names.cl` under their Rust names, and members that are not fields.
const SPELLINGS: &[(&str, &str)] = &[
    ("type", "r#type"),
    ("self", "self__"),
    ("Self", "Self_"),
    ("crate", "crate_"),
    ("_", "__"),
    ("gen", "r#gen"),
    ("match", "r#match"),
];
const IN_UNIONS: &[&str] = &["v4", "v6", "cookie"];

fn assertions(module: &str, source: &str) -> String {
    let mut code = String::new();
    for line in source.lines().filter_map(|line| line.strip_prefix("// expect: ")) {
        let (name, facts) = line.split_once(' ').unwrap();
        for (subject, value) in facts.split_whitespace().filter_map(|fact| fact.split_once('=')) {
            let field = SPELLINGS.iter().find(|it| it.0 == subject).map_or(subject, |it| it.1);
            let actual = match subject {
                "size" => format!("size_of::<{module}::{name}>()"),
                _ if IN_UNIONS.contains(&subject) => continue,
                _ => format!("offset_of!({module}::{name}, {field})"),
            };
            writeln!(code, "    assert_eq!({actual}, {value});").unwrap();
        }
    }
    code
}

#[test]
fn every_case_gets_its_layout() {
    let Some(folder) = shared("cases") else { return };
    let (mut script, mut includes, mut checks) = (String::new(), String::new(), String::new());
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap().replace('.', "_");
        if !["_hlsl", "_cl", "_c"].iter().any(|end| name.ends_with(end))
            || name.starts_with("unresolved")
        {
            continue;
        }
        let export =
            if name.starts_with("packed_flexible") { ".export_type(\"record\")" } else { "" };
        writeln!(script, "Kernel::new({name:?}).file({path:?}){export}.compile();").unwrap();
        if !name.starts_with("header_edit") {
            writeln!(includes, "port_rt::include_kernel!({name:?});").unwrap();
        }
        checks += &assertions(&name, &fs::read_to_string(&path).unwrap());
    }
    assert!(checks.lines().count() > 60);
    let main = format!(
        "//! Cases.\n#![forbid(unsafe_code)]\n#![deny(missing_docs, rust_2018_idioms)]\nuse std::mem::offset_of;\n{includes}\
         port_rt::include_kernel!(\"header_edit_hlsl\", \"header_edit_cl\");\nfn main() {{\n{checks}{BEHAVIOUR}}}\n"
    );
    let user = consumer("cases", &[("src/main.rs", &main)]);
    user.build_script(&script).cargo(&["clippy", "--", "-D", "warnings"]).ok();
    if privileged() {
        let rejection = user.cargo(&["run", "--", "in the kernel"]).ok().out;
        assert_mentions(
            rejection,
            &["`count`", "verifier_reject.bpf.c:18", "*total += 1; // refused here"],
        );
    } else {
        user.cargo(&["run"]).ok();
    }
}
