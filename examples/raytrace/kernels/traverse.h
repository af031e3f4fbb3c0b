// Finds the nearest triangle along a ray.
#pragma once
#include "scene.h"

#define MISS 1e9f

struct Hit {
    float distance, u, v;
    port_position face;
};
#ifndef PORT_HLSL
typedef struct Hit Hit;
#endif

PORT_INLINE bool enters(PORT_STORAGE scene, port_position volume, vec3 origin, vec3 inverse,
                        float limit) {
    vec3 low = (load_vec3(scene, volume, VOLUME_LOW) - origin) * inverse;
    vec3 high = (load_vec3(scene, volume, VOLUME_HIGH) - origin) * inverse;
    vec3 entry = min(low, high), leave = max(low, high);
    return max(max(entry.x, entry.y), max(entry.z, 0.0f)) <=
           min(min(leave.x, leave.y), min(leave.z, limit));
}

// The method of Möller and Trumbore.
PORT_INLINE Hit nearer(PORT_STORAGE scene, port_position face, vec3 origin, vec3 direction, Hit best) {
    vec3 corner = load_vec3(scene, face, TRIANGLE_CORNERS);
    vec3 edge_u = load_vec3(scene, face, TRIANGLE_CORNERS + 3) - corner;
    vec3 edge_v = load_vec3(scene, face, TRIANGLE_CORNERS + 6) - corner;
    vec3 p = cross(direction, edge_v), q = cross(origin - corner, edge_u);
    float scale = 1.0f / dot(edge_u, p);
    Hit hit = {dot(edge_v, q) * scale, dot(origin - corner, p) * scale, dot(direction, q) * scale, face};
    bool is_inside = hit.u >= 0.0f && hit.v >= 0.0f && hit.u + hit.v <= 1.0f;
    if (is_inside && hit.distance > 1e-4f && hit.distance < best.distance)
        return hit;
    return best;
}

PORT_INLINE Hit traverse(PORT_STORAGE scene, vec3 origin, vec3 direction) {
    Hit best = {MISS, 0.0f, 0.0f, 0u};
    vec3 inverse = 1.0f / direction;
    port_position pending[MAX_DEPTH];
    pending[0] = port_root(scene);
    for (port_u32 count = 1; count > 0;) {
        port_position volume = pending[--count];
        if (!enters(scene, volume, origin, inverse, best.distance))
            continue;
        port_u32 triangles = PORT_LOAD(u32, scene, volume, VOLUME_TRIANGLES);
        if (triangles > 0) {
            port_position first = follow(scene, volume, VOLUME_HALVES);
            for (port_u32 index = 0; index < triangles; index++)
                best = nearer(scene, first + index * TRIANGLE_UNITS, origin, direction, best);
        } else {
            // The nearer half goes first, since a hit there may rule out the other.
            port_u32 axis = PORT_LOAD(u32, scene, volume, VOLUME_AXIS);
            port_u32 nearest = PORT_LANE(direction, axis) < 0.0f ? 1u : 0u;
            pending[count++] = follow(scene, volume, VOLUME_HALVES + 1u - nearest);
            pending[count++] = follow(scene, volume, VOLUME_HALVES + nearest);
        }
    }
    return best;
}
