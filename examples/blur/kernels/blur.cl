#include "blur.h"

kernel void blur(global const uchar4 *source, global uchar4 *target, Pass pass) {
    int2 here = (int2)(get_global_id(0), get_global_id(1));
    int radius = ceil(3 * pass.sigma);
    float4 sum = 0;
    float weights = 0;
    for (int distance = -radius; distance <= radius; distance++) {
        int2 there = clamp(here + distance * pass.direction, (int2)0, pass.size - 1);
        float4 pixel = convert_float4(source[(size_t)there.y * pass.size.x + there.x]);
        float weight = gaussian(distance, pass.sigma);
        // The colour of a transparent pixel must not bleed into its neighbours.
        sum += (float4)(pixel.xyz, 1) * pixel.w * weight;
        weights += weight;
    }
    float4 mean = (float4)(sum.xyz / fmax(sum.w, FLT_MIN), sum.w / weights);
    target[(size_t)here.y * pass.size.x + here.x] = convert_uchar4_sat_rte(mean);
}
