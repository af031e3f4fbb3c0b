// These do what their namesakes in common.cl do.
StructuredBuffer<uint> a;
RWStructuredBuffer<uint> sum;
RWStructuredBuffer<uint> data;

[[vk::push_constant]] cbuffer Push { uint count; };
cbuffer Mixing { uint value; };
cbuffer Size { uint width; uint height; };

[numthreads(64, 1, 1)]
void add(uint3 id : SV_DispatchThreadID) {
    if (id.x < count)
        sum[id.x] += a[id.x];
}

[numthreads(64, 1, 1)]
void mix_in(uint3 id : SV_DispatchThreadID) {
    if (id.x < count)
        data[id.x] = data[id.x] * 1664525u + value;
}

[numthreads(1, 1, 1)]
void number(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID) {
    data[(id.z * height + id.y) * width + id.x] = id.x ^ group.y << 8 ^ group.z << 20;
}

[numthreads(1, 1, 1)]
void measure() {
    uint length, stride;
    a.GetDimensions(length, stride);
    sum[0] = length;
}

[numthreads(2, 1, 1)]
void place(uint3 id : SV_DispatchThreadID, uint3 group : SV_GroupID, uint3 thread : SV_GroupThreadID) {
    data[group.x * 2 + thread.x] = id.x + 1000 * id.y;
}
