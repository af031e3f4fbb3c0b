// Images. The argument for one is the address of its description, and that for a sampler its bits.

// `port-rt` has the same struct in `cpu/image.rs`. The layers of an array count as its depth.
typedef struct { global uchar *texels; int width, height, depth, type, channels, channel_size; } Image;
enum { SNORM8 = 0x10d0, SNORM16, UNORM8, UNORM16, SIGNED8 = 0x10d7, SIGNED16, SIGNED32, HALF_FLOAT = 0x10dd, FLOAT };
enum { NORMALIZED = 1, ADDRESS = 14, BORDER = 4, REPEAT = 6, MIRROR = 8, NEAREST = 0x10, LINEAR = 0x20 };

#define ACCESSES(M, ...) M(read_only, __VA_ARGS__) M(write_only, __VA_ARGS__) M(read_write, __VA_ARGS__)
#define HANDLE(ACCESS, I) PURE size_t BUILTIN __port_handle(ACCESS I);
// M gets an image's type, the suffix of its coordinates' type, its axes, and its layer.
#define SAMPLED(M, ...) \
    M(image1d_t, , 1, 0, __VA_ARGS__) M(image1d_array_t, 2, 1, at.y, __VA_ARGS__) M(image2d_t, 2, 2, 0, __VA_ARGS__) \
    M(image2d_array_t, 4, 2, at.z, __VA_ARGS__) M(image3d_t, 4, 3, 0, __VA_ARGS__)
#define SHAPES(M, ...) SAMPLED(M, __VA_ARGS__) M(image1d_buffer_t, , 1, 0, __VA_ARGS__)
#define HANDLES(I, ...) ACCESSES(HANDLE, I)
#define EVERY_HANDLE SHAPES(HANDLES, )
EVERY_HANDLE
PURE size_t BUILTIN __port_handle(sampler_t);
#define DESCRIBED(image) ((constant Image *)__port_handle(image))
#define XYZ_(at) (at, 0, 0)
#define XYZ_2(at) (at, 0)
#define XYZ_4(at) (at.xyz)
#define EXTENT(it) ((int3)(it->width, it->height, it->depth))
#define TEXEL(it, at) (it->texels + (((long)at.z * it->height + at.y) * it->width + at.x) * (it->channels * it->channel_size))
#define LARGEST(it) (~0u >> 32 - 8 * it->channel_size)
#define IS_INSIDE(it, at) ((uint)at.x < it->width & (uint)at.y < it->height & (uint)at.z < it->depth)
#define COMPLETED(V, it, value) (it->channels > 2 ? value : (V)(value.x, it->channels > 1 ? value.y : 0, 0, 1))

// The channels as they are stored, without their signs. Outside, those of the nearest texel or zero.
ONCE(stored_texel, static int4 stored_texel(constant Image *it, int3 wanted, bool has_border) {
    int3 at = clamp(wanted, (int3)0, EXTENT(it) - 1);
    global uchar *texel = TEXEL(it, at);
    int4 bits = 0;
    if (it->channel_size == 4 & it->channels == 4) bits = *(global int4 *)texel;
    // Every read has its own copy of this, so one form serves all sizes: the word around a channel.
    else _Pragma("nounroll") for (int i = 0; i < it->channels; i++) {
        global uchar *channel = texel + i * it->channel_size;
        uint skew = (size_t)channel & 3, word = *(global uint *)(channel - skew);
        bits = (int4)(0, 1, 2, 3) >= i ? (int4)(word >> 8 * skew & LARGEST(it)) : bits;
    }
    return has_border & !IS_INSIDE(it, wanted) ? (int4)0 : bits; })
ONCE(with_signs, static int4 with_signs(constant Image *it, int4 bits) {
    bool is_signed = it->type <= SNORM16 | it->type == SIGNED8 | it->type == SIGNED16;
    int spare = is_signed ? 32 - 8 * it->channel_size : 0;
    return AS(int4, AS(uint4, bits) << spare) >> spare; })
#define FULL_SCALE(it) (float)((1 << 8 * it->channel_size - (it->type <= SNORM16)) - 1)
ONCE(as_floats, static float4 as_floats(constant Image *it, int4 bits) {
    if (it->type == FLOAT) return AS(float4, bits);
    if (it->type == HALF_FLOAT) return WIDENED(float4, uint4, AS(uint4, bits));
    return max(__builtin_convertvector(with_signs(it, bits), float4) / FULL_SCALE(it), -1.f); })

// Coordinates in texels, folded into the image if the sampler repeats it.
ONCE(in_texels, static float3 in_texels(constant Image *it, uint sampler, float3 at) {
    if ((sampler & ADDRESS) == REPEAT) at -= floor(at);
    if ((sampler & ADDRESS) == MIRROR) at = fabs(at - 2 * rint(at / 2));
    if (sampler & NORMALIZED) at *= __builtin_convertvector(EXTENT(it), float3);
    return clamp(at, -0x1p30f, 0x1p30f); })
ONCE(sampled_texel, static int4 sampled_texel(constant Image *it, uint sampler, int3 at, int axes, int layer) {
    if ((sampler & ADDRESS) == REPEAT) at += (at < 0 & EXTENT(it)) - (at >= EXTENT(it) & EXTENT(it));
    at = (int3)(at.x, axes > 1 ? at.y : 0, axes > 2 ? at.z : clamp(layer, 0, it->depth - 1));
    return stored_texel(it, at, (sampler & ADDRESS) == BORDER); })
#define WHOLE(at) __builtin_convertvector(floor(at), int3)
#define NEAREST_LAYER(layer) (int)rint(clamp((float)(layer), 0.f, 0x1p30f))
ONCE(filtered, static float4 filtered(constant Image *it, uint sampler, float3 at, int axes, int layer) { FUSED
    bool blends = sampler & LINEAR;
    at = in_texels(it, sampler, at) - (blends ? 0.5f : 0);
    float3 part = at - floor(at);
    float4 sum = -0.f;
    _Pragma("nounroll") for (int corner = 0; corner < (blends ? 1 << axes : 1); corner++) {
        int3 step = (int3)(corner, corner >> 1, corner >> 2) & 1;
        float3 share = step != 0 ? part : 1 - part;
        float4 texel = as_floats(it, sampled_texel(it, sampler, WHOLE(at) + step, axes, layer));
        sum = blends ? sum + share.x * (axes > 1 ? share.y : 1) * (axes > 2 ? share.z : 1) * texel : texel;
    }
    return sum; })

// How each type is made from stored channels, and from coordinates that are floats.
#define FROM_BITS_float(bits) as_floats(it, bits)
#define FROM_BITS_int(bits) with_signs(it, bits)
#define FROM_BITS_uint(bits) AS(uint4, bits)
#define FROM_BITS_half FROM_BITS_float
#define NEAREST_BITS(at, ...) sampled_texel(it, bits, WHOLE(in_texels(it, bits, at)), __VA_ARGS__)
#define SAMPLE_float(...) filtered(it, bits, __VA_ARGS__)
#define SAMPLE_int(...) FROM_BITS_int(NEAREST_BITS(__VA_ARGS__))
#define SAMPLE_uint(...) FROM_BITS_uint(NEAREST_BITS(__VA_ARGS__))
#define SAMPLE_half SAMPLE_float
#define READING(T, sampler, ...) { \
    constant Image *it = DESCRIBED(image); \
    uint bits = sampler; \
    T##4 value = __builtin_convertvector(__VA_ARGS__, T##4); \
    return COMPLETED(T##4, it, value); }
#define FETCHED(N, axes, layer, T) FROM_BITS_##T(sampled_texel(it, bits, (int3)XYZ_##N(at), axes, layer))
#define READ_PLAIN(I, N, axes, layer, name, T) \
    T##4 BUILTIN name(read_only I image, int##N at) READING(T, NEAREST, FETCHED(N, axes, layer, T)) \
    T##4 BUILTIN name(read_write I image, int##N at) READING(T, NEAREST, FETCHED(N, axes, layer, T))
#define READ_SAMPLED(I, N, axes, layer, name, T) \
    T##4 BUILTIN name(read_only I image, sampler_t sampler, int##N at) \
        READING(T, __port_handle(sampler), FETCHED(N, axes, layer, T)) \
    T##4 BUILTIN name(read_only I image, sampler_t sampler, float##N at) \
        READING(T, __port_handle(sampler), SAMPLE_##T((float3)XYZ_##N(at), axes, NEAREST_LAYER(layer)))
#define READ(name, T, ...) SHAPES(READ_PLAIN, name, T) SAMPLED(READ_SAMPLED, name, T)
READ(read_imagef, float) // uses filtered
READ(read_imagei, int) // uses sampled_texel, in_texels and with_signs
READ(read_imageui, uint) // uses sampled_texel and in_texels
HALVES(read_imageh, READ) // uses filtered

ONCE(store_texel, static void store_texel(constant Image *it, int3 at, int4 bits) {
    if (!IS_INSIDE(it, at)) return;
    global uchar *texel = TEXEL(it, at);
    if (it->channel_size == 4 & it->channels == 4) *(global int4 *)texel = bits;
    else _Pragma("nounroll") for (int i = 0; i < it->channels; i++, bits = bits.yzww) {
        if (it->channel_size == 4) ((global int *)texel)[i] = bits.x;
        else if (it->channel_size == 2) ((global ushort *)texel)[i] = bits.x;
        else texel[i] = bits.x;
    } })
ONCE(bits_of_float, static int4 bits_of_float(constant Image *it, float4 x) {
    if (it->type == FLOAT) return AS(int4, x);
    if (it->type == HALF_FLOAT) return AS(int4, NARROWED(float4, uint4, x));
    x = x == x ? clamp(x, it->type <= SNORM16 ? -1.f : 0.f, 1.f) : (float4)0;
    return __builtin_convertvector(rint(x * FULL_SCALE(it)), int4); })
#define TO_BITS_float(x) bits_of_float(it, x)
#define TO_BITS_half(x) bits_of_float(it, __builtin_convertvector(x, float4))
#define TO_BITS_int(x) clamp(x, ~(int)(LARGEST(it) >> 1), (int)(LARGEST(it) >> 1))
#define TO_BITS_uint(x) AS(int4, min(x, LARGEST(it)))
#define WRITE_WITH(ACCESS, I, N, axes, layer, name, T) void BUILTIN name(ACCESS I image, int##N at, T##4 x) { \
    constant Image *it = DESCRIBED(image); \
    int3 place = (int3)XYZ_##N(at); \
    store_texel(it, (int3)(place.x, axes > 1 ? place.y : 0, axes > 2 ? place.z : layer), TO_BITS_##T(x)); }
#define WRITE_TO(...) WRITE_WITH(write_only, __VA_ARGS__) WRITE_WITH(read_write, __VA_ARGS__)
#define WRITE(name, T, ...) SHAPES(WRITE_TO, name, T)
WRITE(write_imagef, float) // uses store_texel and bits_of_float
WRITE(write_imagei, int) // uses store_texel and clamp
WRITE(write_imageui, uint) // uses store_texel and min
HALVES(write_imageh, WRITE) // uses store_texel and bits_of_float

#define QUERY_WITH(ACCESS, I, name, R, ...) \
    R BUILTIN name(ACCESS I image) { constant Image *it = DESCRIBED(image); return __VA_ARGS__; }
#define QUERY_OF(I, N, axes, layer, ...) ACCESSES(QUERY_WITH, I, __VA_ARGS__)
#define QUERY(name, ...) SHAPES(QUERY_OF, name, __VA_ARGS__)
QUERY(get_image_width, int, it->width)
QUERY(get_image_height, int, it->height)
QUERY(get_image_depth, int, it->depth)
QUERY(get_image_array_size, size_t, it->depth)
QUERY(get_image_channel_data_type, int, it->type)
QUERY(get_image_channel_order, int, it->channels == 1 ? 0x10b0 : it->channels == 2 ? 0x10b2 : 0x10b5)
ONCE(get_image_dim,
    ACCESSES(QUERY_WITH, image2d_t, get_image_dim, int2, EXTENT(it).xy)
    ACCESSES(QUERY_WITH, image2d_array_t, get_image_dim, int2, EXTENT(it).xy)
    ACCESSES(QUERY_WITH, image3d_t, get_image_dim, int4, (int4)(EXTENT(it), 0)))
