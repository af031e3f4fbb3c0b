//! What generated structs add to `cargo check`.

use crate::{best, cost};
use test_support::Consumer;

const COUNTS: [usize; 3] = [0, 200, 2000];

fn source(count: usize) -> String {
    let members = "char tag; float3 position; float mass; uint ids[3]; short kind; double energy;";
    let structs: String =
        (0..count).map(|index| format!("struct S{index} {{ {members} }};\n")).collect();
    let all: String = (0..count).map(|index| format!("struct S{index} s{index};\n")).collect();
    format!(
        "{structs}struct All {{ int first; {all} }};\nkernel void run(global struct All *all) {{}}"
    )
}

pub fn run() {
    let user = Consumer::new(
        "types-bench",
        &[],
        &[],
        &[("src/lib.rs", "port_rt::include_kernel!(\"k\");")],
    );
    user.build_script("Kernel::new(\"k\").file(\"k.cl\").cpu(Cpu::Off).compile();");
    let mut edit = 0;
    let [none, some, many] = best(3, |index| {
        edit += 1;
        user.folder.write("k.cl", format!("{}\n// {edit}", source(COUNTS[index])));
        cost(user.command(&["check"]).env("CARGO_INCREMENTAL", "0"))
    });
    let [some, many] = [some, many].map(|cost| cost.processor - none.processor);
    println!(
        "200 structs add {some:.2} s to `cargo check`, and 2,000 add {many:.1} s: {:.1}x",
        many / some
    );
}
