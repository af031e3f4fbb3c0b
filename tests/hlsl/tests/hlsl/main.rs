//! HLSL from source to numbers. Every module that is built also goes through `spirv-val`.

mod cases;
mod cpu;
mod guards;
mod interface;
mod language;
mod linking;
mod mutation;
mod oracle;
mod ready;
mod resources;
mod sources;
mod specification;
mod textures;

use hlsl_tests::{Frontend, Project, is_close, run};

/// A file with `declarations`, whose four threads each run `code` and store `r`. `i` is the
/// thread's index and `x` the same as a float.
fn shader(declarations: &str, code: &str) -> String {
    format!(
        "{declarations}
        [[vk::binding(0)]] RWStructuredBuffer<float> Out;
        [numthreads(4, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {{
            uint i = id.x; float x = i, r = 0; {code} Out[i] = r;
        }}"
    )
}

/// A kernel of one [`shader`].
fn single(frontend: Frontend, declarations: &str, code: &str) -> Project {
    Project::new(frontend).file("main.hlsl", shader(declarations, code))
}

#[track_caller]
fn assert_gives(project: &Project, expected: [f32; 4]) {
    let found = run(&project.build(), "main");
    assert!(is_close(&found, &expected), "got {:?}, not {expected:?}", &found[..4]);
}
