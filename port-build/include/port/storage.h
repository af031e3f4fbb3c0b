// A storage on a device: one array of units, in which a node is known by its position.
//
// Declare it as `PORT_STORAGE name`, a parameter or an HLSL global. In eBPF, define the map with
// `PORT_STORAGE_MAP(name, pages)` and pass `&name`.
#ifndef PORT_STORAGE_H
#define PORT_STORAGE_H

#include "access.h"
#include "reference.h"

typedef port_u32 port_position;

// The header, as port-rt's `memory/image.rs` writes it.
#define PORT_ROOT_AT_ 0u
#define PORT_LENGTH_AT_ 1u
#define PORT_TABLE_LENGTH_AT_ 2u
#define PORT_POINTERS_AT_ 3u
#define PORT_TABLE_AT_ 4u

// `port_load(storage, position)` gives one unit.
#if defined(PORT_EBPF)
#include "bpf.h"

#define PORT_PAGE_UNITS_ 1024u
struct port_page {
    port_unit units[PORT_PAGE_UNITS_];
};

#define PORT_STORAGE void *
#define PORT_STORAGE_MAP(name, pages)     \
    struct {                              \
        __uint(type, BPF_MAP_TYPE_ARRAY); \
        __uint(max_entries, pages);       \
        __type(key, port_u32);            \
        __type(value, struct port_page);  \
    } name SEC(".maps")

// Outside the map it gives zero.
PORT_INLINE port_unit port_load(PORT_STORAGE storage, port_position at) {
    port_u32 index = at / PORT_PAGE_UNITS_;
    const struct port_page *page = bpf_map_lookup_elem(storage, &index);
    // The verifier must see the mask, even where the compiler can do without it.
    __asm__ volatile("" : "+r"(at));
    return page ? page->units[at % PORT_PAGE_UNITS_] : 0;
}
#else
struct port_storage {
    port_unit unit;
};

#ifdef PORT_HLSL
#define PORT_STORAGE StructuredBuffer<port_storage>
#else
#define PORT_STORAGE PORT_GLOBAL const struct port_storage *
#endif

PORT_INLINE port_unit port_load(PORT_STORAGE storage, port_position at) { return storage[at].unit; }
#endif

// Like `PORT_READ` and `PORT_READ_VEC`, from the node at position `at`.
#define PORT_LOAD(type, storage, at, offset) PORT_GET_##type##_(offset, port_load, storage, at)
#define PORT_LOAD_VEC(type, n, storage, at, offset) \
    PORT_GET_VEC_(PORT_VALUE_##type##_, n, PORT_GET_##type##_, offset, port_load, storage, at)

PORT_INLINE port_position port_root(PORT_STORAGE storage) { return port_load(storage, PORT_ROOT_AT_); }

// The position of a symbol, which is an entry of the table.
PORT_INLINE port_position port_symbol(PORT_STORAGE storage, port_u32 index) {
    return port_load(storage, PORT_TABLE_AT_ + index);
}

// Where `ref`, a member of the node at `base`, leads. It trusts the data.
PORT_INLINE port_position port_follow(PORT_STORAGE storage, port_position base, port_ref ref,
                                      port_format format) {
    if (port_ref_is_near(ref))
        return base + (port_u32)port_ref_distance(ref, format);
    port_position entry = port_symbol(storage, port_ref_index(ref, format));
    return entry + (port_u32)port_ref_offset(ref, format);
}

// For data that is not trusted: whether `port_follow` may be called, and whether `count` units may
// be read at `at`.
PORT_INLINE port_bool port_can_follow(PORT_STORAGE storage, port_ref ref, port_format format) {
    return port_ref_is_near(ref) ||
           port_ref_index(ref, format) < port_load(storage, PORT_TABLE_LENGTH_AT_);
}
PORT_INLINE port_bool port_holds(PORT_STORAGE storage, port_position at, port_u32 count) {
    port_u32 length = port_load(storage, PORT_LENGTH_AT_);
    return at <= length && count <= length - at;
}

#ifdef PORT_OPENCL
// The same through real pointers, for a storage that the host put in shared virtual memory.
typedef __global const port_unit *port_pointer;
typedef __global const port_u64 *port_pointers;

// Its table of addresses, or null if it is not in shared memory.
PORT_INLINE port_pointers port_pointers_of(PORT_STORAGE storage) {
    port_position at = port_load(storage, PORT_POINTERS_AT_);
    return at ? (port_pointers)(storage + at) + 1 : (port_pointers)0;
}

PORT_INLINE port_pointer port_root_pointer(port_pointers table) { return (port_pointer)table[-1]; }

// A null `base` stands for the table's first entry.
PORT_INLINE port_pointer port_follow_pointer(port_pointers table, port_pointer base, port_ref ref,
                                             port_format format) {
    if (port_ref_is_near(ref))
        return (base ? base : (port_pointer)table[0]) + port_ref_distance(ref, format);
    return (port_pointer)table[port_ref_index(ref, format)] + port_ref_offset(ref, format);
}
#endif

#endif
