//! Damaged IR through every step that rewrites it.

use super::passes::Passes;
use crate::build::Build;
use crate::clang::Clang;
use crate::trace::Trace;
use crate::{Kernel, opencl};
use port_ir::cpu::level::LEVELS;
use port_ir::cpu::{for_level, into_regions, prepare};
use test_support::Folder;

/// Has barriers, local memory, a loop, a switch, vectors, a division and a `printf`.
const SOURCE: &str = r#"
    typedef struct { float4 scale; int steps[3]; } Settings;
    kernel void run(global float4 *data, Settings settings) {
        local float4 tile[64];
        int id = get_local_id(0);
        float4 own = data[get_global_id(0)] * settings.scale;
        tile[id] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int at = id; at < 60; at += 60 / settings.steps[0])
            switch (at & 3) { case 0: own += tile[at]; break; case 2: own.yx *= tile[3].zw; }
        barrier(CLK_LOCAL_MEM_FENCE);
        printf("%f", own.x);
    }"#;

#[test]
fn damaged_ir_gives_no_panic() {
    let folder = Folder::with(&[("a.cl", SOURCE)]);
    let mut kernel = Kernel::new("a");
    kernel.file(folder.path("a.cl")).out_dir(folder.path("out"));
    let (build, mut trace) = (Build::new(&kernel).unwrap(), Trace::default());
    let clang = Clang::find(&build.cache).unwrap();
    let artifact = opencl::compile(&build, &clang, &mut trace).unwrap();
    let code = artifact.opencl().unwrap();
    let passes = Passes::new(&build, &clang, code, &artifact.parts, &trace).unwrap();
    let entry_points = &artifact.interface.entry_points;

    let inlined = prepare::program(&passes.link().unwrap(), &["run"]);
    let inlined = passes.optimize("inlined", &inlined).unwrap();
    let (regions, kernels) = into_regions(&inlined, entry_points, false).unwrap();
    let regions = passes.optimize("regions", &regions).unwrap();
    assert_eq!(kernels[0].regions, 3);

    test_support::fuzz(300, |random| {
        let [inlined, regions] = [&inlined, &regions]
            .map(|text| String::from_utf8_lossy(&random.mutate(text.as_bytes())).into_owned());
        prepare::program(&prepare::unit(&inlined), &["run"]);
        let _ = into_regions(&inlined, entry_points, random.below(2) == 0);
        let _ = for_level(&regions, &kernels, "table", &LEVELS[1], &LEVELS);
    });
}
