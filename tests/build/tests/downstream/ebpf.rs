//! Saving an eBPF kernel while its program runs.

use test_support::linux::{Mounts, privileged};
use test_support::{Consumer, assert_mentions};

/// Edits its own kernel, and prints each event with the total. Each version runs once.
const MAIN: &str = r#"port_rt::include_kernel!("k");
fn deploy(builder: port_rt::ebpf::Builder<k::Module>) -> Result<(), port_rt::ebpf::Error> {
    builder.persist(std::env::var("FOLDER").unwrap()).load()?.programs.add.test_run(&[0; 64]).map(drop)
}
fn main() -> Result<(), Box<dyn std::error::Error>> {
    deploy(k::Module::builder())?;
    let (live, (sender, events)) = (k::Pinned::open(std::env::var("FOLDER")?)?, std::sync::mpsc::channel());
    let _watcher = port_rt::watch_ebpf!("k", deploy, move |event| sender.send(event).unwrap())?;
    for source in std::env::args().skip(1) {
        std::fs::write("k.c", source)?;
        println!("{} => {}", events.recv_timeout(std::time::Duration::from_secs(120))?, live.globals.total()?);
    }
    Ok(())
}"#;

fn source(ty: &str, step: &str) -> String {
    format!(
        "{ty} total;\n__attribute__((section(\"xdp\"))) int add(int *context) {{ total += {step}; return 2; }}"
    )
}

#[test]
fn new_code_keeps_the_globals_and_bad_code_does_not_arrive() {
    if !privileged() {
        return;
    }
    let files = [("src/main.rs", MAIN), ("k.c", &source("int", "1"))];
    let (user, mounts) =
        (Consumer::new("reload-ebpf", &[], &["ebpf", "reload"], &files), Mounts::enter());
    user.build_script("Kernel::new(\"k\").file(\"k.c\").reloadable().compile();");
    let edits = [("int", "10"), ("int", "context[99]"), ("long", "100"), ("int", "1000")]
        .map(|(ty, step)| source(ty, step));
    let arguments: Vec<&str> =
        ["run", "--"].into_iter().chain(edits.iter().map(String::as_str)).collect();
    let told = user.cargo_with("FOLDER", mounts.pin("k"), &arguments).ok().out;
    assert_mentions(
        told,
        &[
            "reloaded => 11\n",
            "verifier refused",
            "restart the program => 11\n",
            "reloaded => 1011\n",
        ],
    );
}
