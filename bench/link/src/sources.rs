//! A kernel of many files. Its entry point reaches every function, so none is dropped as dead.

use hlsl_tests::{Frontend, Project};

const STEPS: usize = 7;
const SHARED: &str = "struct Particle { float3 position; float mass; float3 velocity; };\n";

/// An entry point and `count - 1` libraries, compiled but not linked, and their number of lines.
pub fn modules(count: usize) -> (Vec<Vec<u32>>, usize) {
    let texts: Vec<String> =
        [entry_point(count)].into_iter().chain((1..count).map(library)).collect();
    let add = |project: Project, (index, text)| project.file(&format!("file{index}.hlsl"), text);
    let project = texts.iter().enumerate().fold(Project::new(Frontend::Builtin), add);
    (project.unlinked(), texts.iter().map(|text| text.lines().count()).sum())
}

fn entry_point(count: usize) -> String {
    let prototypes: String =
        (1..count).map(|n| format!("float force{n}(Particle p, uint i);\n")).collect();
    let calls: String =
        (1..count).map(|n| format!("sum += force{n}(particles[i], i);\n")).collect();
    format!(
        "{SHARED}{prototypes}RWStructuredBuffer<Particle> particles;
        [numthreads(64, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {{
            uint i = id.x; float sum = 0;
            {calls}particles[i].mass = sum;
        }}"
    )
}

fn library(n: usize) -> String {
    let step = |k: usize| {
        format!(
            "float step{k}(inout Particle p, uint i) {{
                float3 offset = p.position * {n}.{k} - p.velocity;
                float sum = dot(offset, offset) + table[i + {k}];
                for (uint j = 0; j < {k} + i % 4; j++)
                    sum += sin(sum * j) / (p.mass + {n});
                if (sum > {k})
                    p.velocity += normalize(offset) * gain;
                return sum;
            }}\n"
        )
    };
    let calls: String = (0..STEPS).map(|k| format!("sum += step{k}(p, i);\n")).collect();
    format!(
        "{SHARED}StructuredBuffer<float> table; static float gain = {n};
        {}export float force{n}(Particle p, uint i) {{ float sum = 0;
        {calls}return sum; }}",
        (0..STEPS).map(step).collect::<String>()
    )
}
