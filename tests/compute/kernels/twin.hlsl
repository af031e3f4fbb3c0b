// Built as two kernels that share their types, and so the traits of those.
static const float types = 2;

struct Lamp { float types; };

cbuffer Scene { Lamp padded[2]; };
StructuredBuffer<Lamp> tight;
RWStructuredBuffer<float> sum;

[numthreads(1, 1, 1)]
void shine() { sum[0] += types * padded[1].types + tight[1].types; }

[numthreads(1, 1, 1)]
void idle() {}
