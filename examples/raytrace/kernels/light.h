// Follows one path of light from a pixel, over a floor and under a sun and a sky.
#pragma once
#include "traverse.h"

#define BOUNCES 3
#define EYE VEC3(0.0f, 1.9f, 5.2f)
#define LOOK_AT VEC3(0.0f, 0.8f, 0.0f)
#define FOCAL_LENGTH 2.0f
#define FLOOR VEC3(0.46f, 0.44f, 0.42f)
#define SUN VEC3(-0.55f, 0.72f, 0.42f)
#define SUNLIGHT VEC3(1.5f, 1.32f, 1.05f)

PORT_INLINE vec3 sky(vec3 direction) {
    float height = sqrt(max(direction.y, 0.0f));
    return VEC3(0.55f, 0.62f, 0.72f) * (1.0f - height) + VEC3(0.12f, 0.24f, 0.5f) * height;
}

PORT_INLINE vec3 on_sphere(PORT_INOUT(port_rng) rng) {
    float z = 2.0f * port_rng_f32(rng) - 1.0f, angle = 2.0f * PORT_PI(f32) * port_rng_f32(rng);
    float radius = sqrt(1.0f - z * z);
    return VEC3(radius * cos(angle), radius * sin(angle), z);
}

PORT_INLINE vec3 normal_at(PORT_STORAGE scene, Hit hit) {
    return normalize(load_vec3(scene, hit.face, TRIANGLE_NORMALS) * (1.0f - hit.u - hit.v) +
                     load_vec3(scene, hit.face, TRIANGLE_NORMALS + 3) * hit.u +
                     load_vec3(scene, hit.face, TRIANGLE_NORMALS + 6) * hit.v);
}

PORT_INLINE vec3 light_along(PORT_STORAGE scene, vec3 origin, vec3 direction, PORT_INOUT(port_rng) rng) {
    vec3 light = VEC3(0.0f, 0.0f, 0.0f), tint = VEC3(1.0f, 1.0f, 1.0f);
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        Hit hit = traverse(scene, origin, direction);
        vec3 normal = VEC3(0.0f, 1.0f, 0.0f);
        float mirror = 0.0f;
        if (hit.distance < MISS) {
            normal = normal_at(scene, hit);
            normal *= dot(normal, direction) > 0.0f ? -1.0f : 1.0f;
            port_position material = follow(scene, hit.face, TRIANGLE_MATERIAL);
            tint *= load_vec3(scene, material, MATERIAL_COLOUR);
            mirror = PORT_LOAD(f32, scene, material, MATERIAL_MIRROR);
        } else if (direction.y < -1e-3f) {
            hit.distance = -origin.y / direction.y;
            tint *= FLOOR;
        } else {
            return light + tint * sky(direction);
        }
        origin += direction * hit.distance + normal * 1e-3f;

        if (port_rng_f32(rng) < mirror) {
            direction -= normal * (2.0f * dot(direction, normal));
            continue;
        }
        vec3 scatter = on_sphere(rng), sun = normalize(SUN + scatter * 0.06f);
        if (dot(normal, sun) > 0.0f) {
            Hit shade = traverse(scene, origin, sun);
            if (shade.distance == MISS)
                light += tint * SUNLIGHT * dot(normal, sun);
        }
        direction = normalize(normal + scatter * 0.999f);
    }
    return light;
}

// The colour of sample number `turn` of a pixel, and its weight. Any device draws the same numbers.
PORT_INLINE port_f32x4 sample_pixel(PORT_STORAGE scene, port_u32 pixel, port_u32 width,
                                    port_u32 height, port_u32 turn) {
    port_rng rng = port_rng_new(turn, pixel);
    float x = (float)(pixel % width) + port_rng_f32(PORT_PASS(rng)) - 0.5f * (float)width;
    float y = (float)(pixel / width) + port_rng_f32(PORT_PASS(rng)) - 0.5f * (float)height;
    vec3 ahead = normalize(LOOK_AT - EYE), right = VEC3(1.0f, 0.0f, 0.0f), down = cross(ahead, right);
    vec3 direction = normalize(ahead * (FOCAL_LENGTH * (float)height) + right * x + down * y);
    vec3 light = light_along(scene, EYE, direction, PORT_PASS(rng));
    return PORT_VEC(f32, 4, light.x, light.y, light.z, 1.0f);
}
