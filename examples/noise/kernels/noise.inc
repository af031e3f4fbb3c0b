// The definitions, in what HLSL and OpenCL C have in common.
#include "noise.h"

// The height at (dx, dy) of a plane through a corner of the grid, with a slope of its own.
static float corner(float x, float y, float dx, float dy) {
    uint bits = (uint)(int)x * 0x9e3779b1u ^ (uint)(int)y * 0x85ebca77u;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6du;
    float angle = (float)(bits >> 24) * (6.2831853f / 256);
    return cos(angle) * dx + sin(angle) * dy;
}

static float blend(float from, float to, float t) {
    return from + (to - from) * t * t * (3 - 2 * t);
}

EXPORT float gradient_noise(float x, float y) {
    float left = floor(x), top = floor(y), dx = x - left, dy = y - top;
    float upper = blend(corner(left, top, dx, dy), corner(left + 1, top, dx - 1, dy), dx);
    float lower = blend(corner(left, top + 1, dx, dy - 1), corner(left + 1, top + 1, dx - 1, dy - 1), dx);
    return 1.4142135f * blend(upper, lower, dy);
}

EXPORT float fractal_noise(float x, float y, int octaves) {
    float sum = 0, scale = 1;
    for (int octave = 0; octave < octaves; octave++, scale *= 2)
        sum += gradient_noise(x * scale, y * scale) / (2 * scale);
    return sum;
}
