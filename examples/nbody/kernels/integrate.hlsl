#include "body.hlsli"

// The velocity goes first, which keeps orbits from spiralling outwards.
export Body advance(Body body, float3 acceleration, float dt) {
    body.velocity += acceleration * dt;
    body.position += body.velocity * dt;
    return body;
}
