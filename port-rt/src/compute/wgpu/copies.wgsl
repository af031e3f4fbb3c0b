// The copies that wgpu has no command for.

// In bytes, from the start of each binding.
struct Rows {
    source: u32,
    source_pitch: u32,
    destination: u32,
    destination_pitch: u32,
    length: u32,
    count: u32,
}

@group(0) @binding(0) var<storage> rows: Rows;
@group(0) @binding(1) var<storage> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> destination: array<u32>;

// Each thread has one word of the destination, so none needs an atomic.
@compute @workgroup_size(128)
fn copy_rows(@builtin(global_invocation_id) id: vec3<u32>) {
    let index: u32 = rows.destination / 4u + id.x;
    if index >= arrayLength(&destination) {
        return;
    }
    var word: u32 = destination[index];
    for (var byte: u32 = 0u; byte < 4u; byte++) {
        let at: u32 = 4u * index + byte - rows.destination;
        let row: u32 = at / rows.destination_pitch;
        let column: u32 = at % rows.destination_pitch;
        if 4u * index + byte >= rows.destination && row < rows.count && column < rows.length {
            let origin: u32 = rows.source + row * rows.source_pitch + column;
            word = insertBits(word, source[origin / 4u] >> (origin % 4u * 8u), 8u * byte, 8u);
        }
    }
    destination[index] = word;
}

// A whole level of depths, of which the scissors take a part.
@group(0) @binding(3) var depths: texture_2d<f32>;

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4<f32>(f32(index & 1u) * 4.0 - 1.0, f32(index & 2u) * 2.0 - 1.0, 0.0, 1.0);
}

@fragment
fn write_depth(@builtin(position) at: vec4<f32>) -> @builtin(frag_depth) f32 {
    return textureLoad(depths, vec2<u32>(at.xy), 0).x;
}
