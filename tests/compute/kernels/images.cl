kernel void halve(read_only image2d_t source, sampler_t sampler, write_only image2d_t target) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(target, at, read_imagef(source, sampler, convert_float2(2 * at + 1)));
}

kernel void fetch(read_only image3d_t volume, read_only image2d_array_t layers,
                  read_only image1d_buffer_t row, global uint *found) {
    found[0] = read_imageui(volume, (int4)(1, 0, 2, 0)).x;
    found[1] = read_imageui(layers, (int4)(0, 1, 1, 0)).x;
    found[2] = read_imageui(row, 3).x;
}
