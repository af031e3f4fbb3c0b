float inverse_cube(float3 distance);

export float3 pull(float3 here, float4 body) {
    float3 distance = body.xyz - here;
    return distance * (body.w * inverse_cube(distance));
}
