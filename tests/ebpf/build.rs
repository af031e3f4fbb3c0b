//! Builds the kernels under test.

use port_build::Kernel;

const SINGLE: &str = "maps records network tracing cgroups rejected overwriting exact \
                      stand_in relocated externs hooks more_maps guest";

fn main() {
    for name in SINGLE.split(' ') {
        Kernel::new(name).file(format!("kernels/{name}.c")).compile();
    }
    Kernel::new("idioms").files(["kernels/idioms.c", "kernels/idioms_more.c"]).compile();
    Kernel::new("linked").files(["kernels/linked_user.c", "kernels/linked_owner.c"]).compile();
    for (version, name) in (1..).zip(["first", "swapped", "grown", "narrowed"]) {
        Kernel::new(name)
            .file("kernels/service.c")
            .define("VERSION", &*version.to_string())
            .compile();
    }

    println!("cargo::rustc-check-cfg=cfg(recent_clang)");
    let runs = |name: &&str| std::process::Command::new(name).arg("--version").output().is_ok();
    if let Some(clang) = ["clang-19", "clang-20", "clang-21", "clang-22"].into_iter().find(runs) {
        // SAFETY: no other thread is running.
        unsafe { std::env::set_var("PORT_CLANG", clang) };
        Kernel::new("recent").file("kernels/recent.c").compile();
        println!("cargo::rustc-cfg=recent_clang");
    }
}
