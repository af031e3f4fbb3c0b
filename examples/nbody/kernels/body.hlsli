// Keeps close encounters finite: it is added to the square of every distance.
#define SOFTENING 0.001f

struct Body {
    float3 position;
    float mass;
    float3 velocity;
};

float3 attraction(float3 position, Body other);
Body advance(Body body, float3 acceleration, float dt);
