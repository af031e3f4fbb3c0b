RWStructuredBuffer<double> data;

[numthreads(1, 1, 1)]
void square() { data[0] *= data[0]; }
