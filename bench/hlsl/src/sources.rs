//! Shaders of any length, in which the entry point reaches every function.

const HEAD: &str = "
#define CLAMPED(x) clamp(x, -8, 8)
struct Particle { float3 position; float mass; float3 velocity; uint flags; };
cbuffer Frame { float4x4 view; float time; uint count; };
RWStructuredBuffer<Particle> particles;
Texture2D<float4> field;
SamplerState smooth;
template <typename T> T eased(T x) { return x * x * (3 - 2 * x); }
";

const STEP: &str = "
float step#(inout Particle p, uint i) {
    float3 offset = mul(view, float4(p.position, 1)).xyz * #.5 - p.velocity;
    float sum = dot(offset, offset) + field.SampleLevel(smooth, offset.xy, 0).w;
    for (uint j = 0; j < count + i % 4; j++)
        sum += eased(saturate(sin(sum * j) / (p.mass + #)));
    if (sum > time && (p.flags >> # % 32 & 1) != 0)
        p.velocity += CLAMPED(normalize(offset));
    return sum;
}
";

/// A shader of about ten lines for each of its `functions`.
pub fn shader(functions: usize) -> String {
    let each = |text: &str| -> String {
        (0..functions).map(|number| text.replace('#', &number.to_string())).collect()
    };
    format!(
        "{HEAD}{}[numthreads(64, 1, 1)] void main(uint i : SV_DispatchThreadID) {{
            Particle p = particles[i];\n{}particles[i] = p;\n}}",
        each(STEP),
        each("p.mass += step#(p, i);\n"),
    )
}
