RaytracingAccelerationStructure scene;
[shader("hull")] void patch() {}
[[vk::ext_decorate(19)]] RWStructuredBuffer<float> marked;
export uint64_t now() { return vk::ReadClock(1); }
