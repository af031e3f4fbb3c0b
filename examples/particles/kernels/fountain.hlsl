struct Particle {
    float2 position;
    float2 velocity;
    float age;
};

RWStructuredBuffer<Particle> moving;
cbuffer Step { float dt; };

float random(uint seed) {
    seed = (seed ^ seed >> 15) * 0x2c1b3c6d;
    seed = (seed ^ seed >> 12) * 0x297a2d39;
    return (seed >> 8) / 16777216.0;
}

// Threads past the last particle read zeros, and their writes are dropped.
[numthreads(64, 1, 1)]
void advance(uint id : SV_DispatchThreadID) {
    Particle particle = moving[id];
    if (particle.age <= 0) {
        float angle = 0.7 * (random(2 * id + 1) - 0.5);
        particle.position = 0;
        particle.velocity = float2(sin(angle), cos(angle)) * (2 + 0.6 * random(2 * id + 2));
    }
    particle.age += dt;
    particle.velocity.y -= 2 * dt;
    particle.position += particle.velocity * dt;
    if (particle.position.y < 0)
        particle.age = 0;
    moving[id] = particle;
}

StructuredBuffer<Particle> drawn;
cbuffer View { float radius; float2 origin; float3 young; float3 old; };

struct Spark {
    float4 position : SV_Position;
    float2 corner : CORNER;
    float age : AGE;
};

Spark place(float2 corner : corner, uint instance : SV_InstanceID) {
    Particle particle = drawn[instance];
    Spark spark = { float4(origin + particle.position + radius * corner, 0, 1), corner, particle.age };
    return spark;
}

float4 shade(Spark spark) : SV_Target {
    return float4(lerp(young, old, saturate(spark.age / 2)) * saturate(1 - length(spark.corner)), 0);
}
