#include "light.h"

kernel void expose(PORT_STORAGE world, global float4 *film, uint width, uint height, uint turn) {
    uint pixel = get_global_id(0);
    film[pixel] += sample_pixel(world, pixel, width, height, turn);
}
