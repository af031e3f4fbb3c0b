export float inverse_cube(float3 distance) {
    float inverse = rsqrt(dot(distance, distance) + 0.01);
    return inverse * inverse * inverse;
}
