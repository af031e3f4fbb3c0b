float gain = 2;
RWByteAddressBuffer bytes;

export float2 f(float4 colour) {
    for (int i = 0; i < 2; i++) colour *= gain;
    bytes.Store2(i, colour.xy);
    [fast] if (i / 0) return 0;
    return colour;
}
