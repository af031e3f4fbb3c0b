// One pass of a radix sort: count each tile's digits, scan the counts, and scatter the keys.
#include "waves.hlsli"

#define DIGIT_BITS 8
#define DIGITS 256
#define KEYS_PER_THREAD 16
#define TILE (THREADS * KEYS_PER_THREAD)

StructuredBuffer<uint> source;
RWStructuredBuffer<uint> target;
// For each digit, a row with an element for each tile.
RWStructuredBuffer<uint> counts;
RWStructuredBuffer<uint> totals;
cbuffer Pass { uint key_count; uint shift; };

// Each order maps a key's bits to an unsigned number that sorts as the key does.
struct Unsigned { static uint rank(uint bits) { return bits; } };
struct Signed { static uint rank(uint bits) { return bits ^ 0x80000000u; } };
struct Float { static uint rank(uint bits) { return bits >> 31 != 0 ? ~bits : bits ^ 0x80000000u; } };

template <typename Order>
uint digit_of(uint key) {
    return Order::rank(key) >> shift & (DIGITS - 1);
}

uint tile_count() {
    return (key_count + TILE - 1) / TILE;
}

// For each wave and digit: first its keys, then where in the sorted tile they start.
groupshared uint histogram[MOST_WAVES * DIGITS];
// From a key's place in the sorted tile to that in the target, by its digit.
groupshared uint distance_to_target[DIGITS];
groupshared uint sorted[TILE];
groupshared uint tally[DIGITS];

template <typename Order>
void count(uint tile, uint thread) {
    for (uint digit = thread; digit < DIGITS; digit += THREADS)
        tally[digit] = 0;
    GroupMemoryBarrierWithGroupSync();
    [unroll]
    for (uint step = 0; step < KEYS_PER_THREAD; step++) {
        uint at = tile * TILE + step * THREADS + thread;
        if (at < key_count)
            InterlockedAdd(tally[digit_of<Order>(source[at])], 1);
    }
    GroupMemoryBarrierWithGroupSync();
    for (uint row = thread; row < DIGITS; row += THREADS)
        counts[row * tile_count() + tile] = tally[row];
}

// A group for each digit turns its row into the keys of that digit in earlier tiles.
[numthreads(THREADS, 1, 1)]
void scan(uint digit : SV_GroupID, uint group_index : SV_GroupIndex) {
    Thread thread = join(group_index);
    uint tiles = tile_count(), total = 0;
    for (uint start = 0; start < tiles; start += THREADS) {
        uint tile = start + thread.index, own = 0;
        if (tile < tiles)
            own = counts[digit * tiles + tile];
        uint before = prefix_sum(thread, own, total);
        if (tile < tiles)
            counts[digit * tiles + tile] = before;
    }
    if (thread.index == 0)
        totals[digit] = total;
}

// Turns the waves' histograms into places, in the sorted tile and in the target.
void place_digits(uint tile, Thread thread) {
    uint waves = THREADS / WaveGetLaneCount(), tile_carry = 0, target_carry = 0;
    for (uint first = 0; first < DIGITS; first += THREADS) {
        uint digit = first + thread.index, in_tile = 0;
        for (uint wave = 0; wave < waves; wave++)
            in_tile += histogram[wave * DIGITS + digit];
        uint start = prefix_sum(thread, in_tile, tile_carry);
        uint lower_digits = prefix_sum(thread, totals[digit], target_carry);
        distance_to_target[digit] = lower_digits + counts[digit * tile_count() + tile] - start;
        for (uint next = 0; next < waves; next++) {
            uint own = histogram[next * DIGITS + digit];
            histogram[next * DIGITS + digit] = start;
            start += own;
        }
    }
}

// The tile is sorted in shared memory first, so that neighbouring threads write neighbouring keys.
template <typename Order>
void scatter(uint tile, Thread thread) {
    for (uint slot = thread.index; slot < MOST_WAVES * DIGITS; slot += THREADS)
        histogram[slot] = 0;
    uint lanes = WaveGetLaneCount(), left = key_count - tile * TILE;
    uint first = thread.wave * lanes * KEYS_PER_THREAD + WaveGetLaneIndex();
    uint keys[KEYS_PER_THREAD], ranks[KEYS_PER_THREAD];
    [unroll]
    for (uint load = 0; load < KEYS_PER_THREAD; load++)
        keys[load] = source[tile * TILE + min(first + load * lanes, left - 1)];
    GroupMemoryBarrierWithGroupSync();

    // A key's rank counts the earlier keys of its wave that have its digit, which keeps their order.
    [unroll]
    for (uint step = 0; step < KEYS_PER_THREAD; step++) {
        bool exists = first + step * lanes < left;
        uint digit = digit_of<Order>(keys[step]), before = 0;
        uint2 peers = peers_of<DIGIT_BITS>(digit) & WaveActiveBallot(exists).xy;
        uint lower = count_lanes(peers & lower_lanes());
        if (exists && lower == 0)
            InterlockedAdd(histogram[thread.wave * DIGITS + digit], count_lanes(peers), before);
        ranks[step] = WaveReadLaneAt(before, exists ? first_lane(peers) : 0) + lower;
    }
    GroupMemoryBarrierWithGroupSync();
    place_digits(tile, thread);
    GroupMemoryBarrierWithGroupSync();

    [unroll]
    for (uint store = 0; store < KEYS_PER_THREAD; store++)
        if (first + store * lanes < left)
            sorted[histogram[thread.wave * DIGITS + digit_of<Order>(keys[store])] + ranks[store]] = keys[store];
    GroupMemoryBarrierWithGroupSync();
    for (uint at = thread.index; at < min(left, TILE); at += THREADS)
        target[distance_to_target[digit_of<Order>(sorted[at])] + at] = sorted[at];
}

#define ENTRY_POINTS(key, Order)                                              \
    [numthreads(THREADS, 1, 1)]                                               \
    void count_##key(uint tile : SV_GroupID, uint thread : SV_GroupIndex) {   \
        count<Order>(tile, thread);                                           \
    }                                                                         \
    [numthreads(THREADS, 1, 1)]                                               \
    void scatter_##key(uint tile : SV_GroupID, uint thread : SV_GroupIndex) { \
        scatter<Order>(tile, join(thread));                                   \
    }

ENTRY_POINTS(u32, Unsigned)
ENTRY_POINTS(i32, Signed)
ENTRY_POINTS(f32, Float)
