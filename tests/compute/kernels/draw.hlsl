[[vk::binding(1, 2)]] cbuffer Camera { float4 tint; float4 shift; };

float4 vertex([[vk::location(3)]] float4 position : POSITION) : SV_Position { return position + shift; }
float4 fragment() : SV_Target { return tint; }
