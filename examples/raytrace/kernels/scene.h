// The nodes of a scene. The host gets its types from here.
#pragma once
#include <port/port.h>

#define SCENE_FORMAT PORT_FORMAT(2, 0, 0)
#define MAX_DEPTH 32

typedef port_f32x3 vec3;
#define VEC3(x, y, z) PORT_VEC(f32, 3, x, y, z)

// A box of the hierarchy: two halves along `axis`, or a leaf whose `first` leads to its triangles.
struct Volume {
    port_f32 low[3], high[3];
    port_u32 triangles, axis;
    port_ref first, second;
};
#define VOLUME_LOW 0
#define VOLUME_HIGH 3
#define VOLUME_TRIANGLES 6
#define VOLUME_AXIS 7
#define VOLUME_HALVES 8

struct Triangle {
    port_f32 corners[3][3], normals[3][3];
    port_ref material;
};
#define TRIANGLE_CORNERS 0
#define TRIANGLE_NORMALS 9
#define TRIANGLE_MATERIAL 18
#define TRIANGLE_UNITS 19

struct Material {
    port_f32 colour[3];
    port_f32 mirror; // The share of the light that it reflects as a mirror does.
};
#define MATERIAL_COLOUR 0
#define MATERIAL_MIRROR 3

PORT_INLINE vec3 load_vec3(PORT_STORAGE scene, port_position node, port_u32 member) {
    return PORT_LOAD_VEC(f32, 3, scene, node, member);
}

PORT_INLINE port_position follow(PORT_STORAGE scene, port_position node, port_u32 member) {
    return port_follow(scene, node, PORT_LOAD(i32, scene, node, member), SCENE_FORMAT);
}
