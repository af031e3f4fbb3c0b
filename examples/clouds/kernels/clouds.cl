#include <noise.h>

kernel void paint(global float *cover, int octaves) {
    size_t x = get_global_id(0), y = get_global_id(1);
    cover[y * get_global_size(0) + x] = fractal_noise(x / 16.0f, y / 8.0f, octaves);
}
