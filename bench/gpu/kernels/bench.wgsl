// These do what their namesakes in bench.hlsl do.
@group(0) @binding(0) var<storage, read_write> a: array<vec4<f32>>;
@group(0) @binding(1) var<storage> b: array<vec4<f32>>;
@group(0) @binding(2) var<storage> c: array<vec4<f32>>;
@group(0) @binding(3) var<uniform> count: u32;

// A large grid has rows of so many groups, since one dimension may have too few.
const ROW: u32 = 32768u;

@compute @workgroup_size(256)
fn triad(@builtin(global_invocation_id) id: vec3<u32>) {
    let i: u32 = id.y * ROW * 256u + id.x;
    if i < count {
        a[i] = b[i] + 3.0 * c[i];
    }
}

@compute @workgroup_size(256)
fn nbody(@builtin(global_invocation_id) id: vec3<u32>) {
    let here: vec3<f32> = c[id.x].xyz;
    var sum: vec3<f32>;
    for (var j: u32 = 0u; j < count; j++) {
        let body: vec4<f32> = b[j];
        let distance: vec3<f32> = body.xyz - here;
        let inverse: f32 = inverseSqrt(dot(distance, distance) + 0.01);
        sum += distance * (body.w * (inverse * inverse * inverse));
    }
    a[id.x] = vec4<f32>(sum, 0.0);
}

var<workgroup> partial: array<vec4<f32>, 256>;

@compute @workgroup_size(256)
fn reduce(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) l: u32) {
    let group: u32 = id.y * ROW + id.x;
    let i: u32 = group * 256u + l;
    if i < count {
        partial[l] = b[i] * c[i];
    }
    for (var step: u32 = 128u; step > 0u; step /= 2u) {
        workgroupBarrier();
        if l < step {
            partial[l] += partial[l + step];
        }
    }
    if l == 0u {
        a[group] = partial[0];
    }
}
