struct Item { float3 place; bool is_live; row_major float2x2 turn; int2x3 grid; uint16_t tag; };
cbuffer Frame : register(b1) { float time; float2 size : packoffset(c1); };
[[vk::constant_id(0)]] const uint COUNT = 2;
RWStructuredBuffer<Item> items;
RWByteAddressBuffer bytes;
static float scale = time * 2;

void move(inout Item item, float3 by) { item.place.zx += mul(item.turn, by.xy); }

[numthreads(1, 1, 1)]
void main() {
    float scratch[COUNT];
    scratch[0] = dot(size, scale);
    move(items[0], scratch[0]);
    items[1].grid[1] = select(items[1].is_live, items[0].grid._m00_m11_m12, 4);
    bytes.Store<double>(0, bytes.Load<float>(4) + items[0].tag);
}
