// Each reads at places around an image, whose coordinates are `scale` for its whole width.
float4 place(float scale) {
    uint i = get_global_id(0);
    return (convert_float4((uint4)(i * 7, i * 13, i * 5, 0) % 59) / 23.3f - 0.71f) * scale;
}

#define READERS(name, image_t, lanes) \
    kernel void name(read_only image_t image, sampler_t sampler, float scale, global float4 *out) { \
        out[get_global_id(0)] = read_imagef(image, sampler, place(scale).lanes); \
    }
READERS(read_D1, image1d_t, x)
READERS(read_D1Array, image1d_array_t, xy)
READERS(read_D2, image2d_t, xy)
READERS(read_D2Array, image2d_array_t, xyzw)
READERS(read_D3, image3d_t, xyzw)

constant sampler_t BORDERED = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

// Each moves an image by a texel, and changes the values so that some leave their range.
#define SHIFT(name, suffix, change) \
    kernel void name(read_only image2d_t from, write_only image2d_t to) { \
        int2 at = (int2)(get_global_id(0), get_global_id(1)); \
        write_image##suffix(to, at, read_image##suffix(from, BORDERED, at - 1).yzwx change \
            + read_image##suffix(from, get_image_dim(to) - 1 - at).x); \
    }
SHIFT(shift_f, f, * 0.25f)
SHIFT(shift_i, i, / 2)
SHIFT(shift_ui, ui, / 2)

kernel void describe(read_only image2d_array_t image, global int *out) {
    out[0] = get_image_width(image), out[1] = get_image_height(image), out[2] = get_image_array_size(image);
    out[3] = get_image_channel_data_type(image) == CLK_SNORM_INT16, out[4] = get_image_channel_order(image) == CLK_RG;
}
