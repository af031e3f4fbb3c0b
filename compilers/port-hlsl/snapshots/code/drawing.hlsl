struct Point { float4 place : SV_Position; float2 uv : TEXCOORD; nointerpolation uint layer : LAYER; };
struct Material { Texture2D colour; SamplerState filter; };
Texture2D textures[4];
SamplerState smooth;

float4 look_up(Material material, float2 uv) { return material.colour.Sample(material.filter, uv); }

[shader("vertex")]
Point place(float3 corner : POSITION, uint instance : SV_InstanceID) {
    Point result = { corner, 1, corner.xy * 0.5, instance };
    return result;
}

[shader("pixel")]
float4 shade(Point at) : SV_Target {
    Material material = { textures[NonUniformResourceIndex(at.layer)], smooth };
    float4 colour = look_up(material, at.uv);
    if (any(colour < sin(0.5))) discard;
    return min(colour, 1);
}
