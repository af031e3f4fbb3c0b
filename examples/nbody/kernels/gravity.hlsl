#include "body.hlsli"

export float3 attraction(float3 position, Body other) {
    float3 offset = other.position - position;
    float inverse = rsqrt(dot(offset, offset) + SOFTENING);
    return offset * (other.mass * inverse * inverse * inverse);
}
