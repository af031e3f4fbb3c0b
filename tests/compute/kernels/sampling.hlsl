Texture2D<float> source;
Texture2D<float> depths;
Texture2D<uint> counts;
RWTexture2D<float> target;
SamplerState blend;
SamplerComparisonState shadow;
RWStructuredBuffer<float> result;
cbuffer Settings { float level; };

float read(Texture2D<float> image, SamplerState how) {
    return image.SampleLevel(how, 0.5, level);
}

[numthreads(1, 1, 1)]
void sample_and_load() {
    result[0] = read(source, blend) + counts.Load(0);
}

[numthreads(1, 1, 1)]
void shrink(uint2 id : SV_DispatchThreadID) {
    target[id] = source[2 * id] + source[2 * id + 1];
}

[numthreads(2, 1, 1)]
void compare(uint id : SV_DispatchThreadID) {
    result[id] = depths.SampleCmpLevelZero(shadow, float2(0.25 + 0.5 * id, 0.5), 0.25);
}
