// Each of these would be undefined without its guards.
StructuredBuffer<uint> source;
RWStructuredBuffer<uint> data;
RWByteAddressBuffer bytes;
AppendStructuredBuffer<uint> list;
Texture2D<uint> picture;
RWTexture2D<uint> canvas;
RWBuffer<uint> row;
uniform uint at;
uniform int divisor;
uniform uint4 table[2];

groupshared uint shared_words[64];
static uint private_words[100];

[numthreads(64, 1, 1)]
void scatter(uint id : SV_DispatchThreadID) {
    data[id + at] = source[id + at] + 100;
}

[numthreads(1, 1, 1)]
void last_two() {
    for (uint i = at - 2; i < at; i++)
        data[0] += source[i];
}

[numthreads(1, 1, 1)]
void exchange() {
    uint old;
    bytes.InterlockedAdd(at, 1, old);
    bytes.Store2(at, uint2(7, 8));
    data[0] = old;
}

[numthreads(1, 1, 1)]
void append() {
    for (uint i = 0; i < at; i++)
        list.Append(i + 1);
}

[numthreads(1, 1, 1)]
void arrays() {
    uint before = 1, local_words[4], unset, after = 2;
    uint3 lanes = 5;
    local_words[at] = 9;
    private_words[at] = 9;
    shared_words[at] = 9;
    lanes[at] = 9;
    data[0] = before + after + unset + local_words[0] + private_words[99] + shared_words[63];
    data[1] = local_words[at];
    data[2] = private_words[at];
    data[3] = shared_words[at];
    data[4] = lanes[at] + lanes.x;
    data[5] = table[at].x;
}

// A later group must not see what this one leaves.
[numthreads(8, 1, 1)]
void litter(uint thread : SV_GroupIndex) {
    uint found = shared_words[thread * 8];
    GroupMemoryBarrierWithGroupSync();
    shared_words[thread * 8] = 1;
    InterlockedAdd(data[0], found);
}

[numthreads(1, 1, 1)]
void divide() {
    data[0] = at / uint(divisor);
    data[1] = at % uint(divisor);
    data[2] = int(at) / divisor;
    data[3] = int(at) % divisor;
}

[numthreads(1, 1, 1)]
void texels() {
    data[0] = picture.Load(int3(at, 0, 0));
    data[1] = picture.Load(int3(0, 0, at));
    data[2] = row[at];
    canvas[uint2(at, 0)] = 7;
    row[at] = 7;
}

[numthreads(64, 1, 1)]
void leave_early(uint id : SV_DispatchThreadID) {
    if (id >= at)
        return;
    shared_words[id] = id + 1;
    GroupMemoryBarrierWithGroupSync();
    data[id] = shared_words[at - 1 - id];
}

[numthreads(64, 1, 1)]
void wait_unevenly(uint id : SV_DispatchThreadID) {
    for (uint i = 0; i < id / 8; i++)
        GroupMemoryBarrierWithGroupSync();
    data[id] = 1;
}

[numthreads(2, 1, 1)]
void say(uint id : SV_DispatchThreadID) {
    if (id < at)
        printf("lane %u: %d %.2f %v3u%%\n", id, divisor, 0.5 * at, table[0].xyz);
}
