struct Light { float3 direction; float power; };
StructuredBuffer<Light> lights;
RWStructuredBuffer<float> result;

[numthreads(64, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
    flaot sum = 0;
    result[id] = lights[id].powr + saturat(sum);
    result[id] = saturat(0.5);
    lights[id].power = 1;
    float3 normal = float2(0, 1);
    if (lights[id].direction > 0) return 1;
}
