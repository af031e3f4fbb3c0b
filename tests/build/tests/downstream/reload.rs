//! Saving a kernel while its program runs.

use test_support::{Consumer, assert_mentions};

/// Edits its own kernel, and prints each event with the sum that a launch then leaves.
const MAIN: &str = r#"port_rt::include_kernel!("k");
fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = port_rt::Device::best_for::<k::Module>()?;
    let (module, mut sums) = (k::Module::load_with(&device, k::Config { SCALE: 1 })?, device.zeroed::<k::Sum>(1)?);
    let (sender, events) = std::sync::mpsc::channel();
    let _watcher = port_rt::watch!("k", &module, move |event| sender.send(event).unwrap())?;
    let mut launch = || unsafe { module.add(1, k::args::add { sums: &mut sums }).and_then(|()| sums.to_vec()) };
    launch()?;
    for header in std::env::args().skip(1) {
        std::fs::write("sum.h", header)?;
        let event = events.recv_timeout(std::time::Duration::from_secs(120))?;
        println!("{event} => {}", launch()?[0].value);
    }
    Ok(())
}"#;

fn header(members: &str, step: &str) -> String {
    format!(
        "struct Sum {{ {members} }};\nstatic int increment() {{ return {step}; }}\n#define SUMS 1\n"
    )
}

#[test]
fn new_code_arrives_and_bad_code_does_not() {
    let members = "int value; int spare;";
    let user = Consumer::new(
        "reload",
        &["hlsl"],
        &["opencl", "reload", "vulkan"],
        &[
            ("src/main.rs", MAIN),
            (
                "k.cl",
                "#include \"sum.h\"\nkernel void add(global struct Sum *sums) { sums->value += SCALE * increment(); }",
            ),
            (
                "k.hlsl",
                "#include \"sum.h\"\nRWStructuredBuffer<Sum> sums;\n[numthreads(1, 1, 1)] void add() { sums[0].value += SCALE * increment(); }",
            ),
        ],
    );
    for (file, device) in [("k.cl", "opencl"), ("k.cl", "cpu"), ("k.hlsl", "vulkan")] {
        user.folder.write("sum.h", header(members, "1"));
        user.build_script(&format!(
            "Kernel::new(\"k\").file({file:?}).tunable(\"SCALE\", [0, 1]).reloadable().compile();"
        ));
        let edits = [
            header(members, "10"),
            header(members, "oops"),
            header("int spare; int value;", "100"),
            header(members, "1000"),
            header(members, "10"),
            header(members, "7").replace("SUMS 1", "SUMS 2"),
        ];
        let arguments: Vec<&str> =
            ["run", "--"].into_iter().chain(edits.iter().map(String::as_str)).collect();
        let told = user.cargo_with("PORT_DEVICE", device, &arguments).ok().out;
        assert_mentions(
            told,
            &[
                "reloaded => 11\n",
                "oops",
                "=> 21\n",
                "layout of `sums` in `add` has changed: restart the program => 31\n",
                "reloaded => 1031\n",
                "reloaded => 1041\n",
                "`SUMS`, which Rust has too, has changed: restart the program => 1051\n",
            ],
        );
    }

    // As a release build has it, without the cost of one.
    user.cargo(&["build", "--config", "profile.dev.package.port-rt.debug-assertions=false"]).ok();
    let program = std::fs::read(user.target().join("debug/reload")).unwrap();
    assert!(!String::from_utf8_lossy(&program).contains("rerun-if-changed"));
}
