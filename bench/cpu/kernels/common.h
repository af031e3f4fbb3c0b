// The kernels are written as they would be for a GPU, with no thought for the CPU. All take the same
// arguments: numbers from 0 to 1, random words, the result, and a size.
#define KERNEL(name) kernel void name(global const float *in, global const uint *words, global float *out, int n)
#define IN(T) ((global const T *)in)
#define OUT(T) ((global T *)out)
