// What a group does together, for waves of FEWEST_LANES to 64 lanes.
#pragma once

#define MOST_WAVES 8
#define THREADS (MOST_WAVES * FEWEST_LANES)

struct Thread {
    uint wave;
    // Its place in the group, with the lanes of each wave side by side.
    uint index;
};

groupshared uint waves_seen;
groupshared uint wave_sums[MOST_WAVES];

// No rule says which threads share a wave, so each wave draws its number.
Thread join(uint group_index) {
    if (group_index == 0)
        waves_seen = 0;
    GroupMemoryBarrierWithGroupSync();
    uint wave = 0;
    if (WaveIsFirstLane())
        InterlockedAdd(waves_seen, 1, wave);
    Thread thread;
    thread.wave = WaveReadLaneFirst(wave);
    thread.index = thread.wave * WaveGetLaneCount() + WaveGetLaneIndex();
    return thread;
}

// `carry` plus the values of the threads before this one. `carry` then grows by those of all.
uint prefix_sum(Thread thread, uint value, inout uint carry) {
    uint before = carry + WavePrefixSum(value), sum = WaveActiveSum(value);
    if (WaveIsFirstLane())
        wave_sums[thread.wave] = sum;
    GroupMemoryBarrierWithGroupSync();
    for (uint wave = 0; wave < THREADS / WaveGetLaneCount(); wave++) {
        before += wave < thread.wave ? wave_sums[wave] : 0;
        carry += wave_sums[wave];
    }
    GroupMemoryBarrierWithGroupSync();
    return before;
}

// The lanes of a wave whose values agree with this one's in their low BITS.
template <uint BITS>
uint2 peers_of(uint value) {
    uint2 peers = WaveActiveBallot(true).xy;
    [unroll]
    for (uint bit = 0; bit < BITS; bit++) {
        bool is_set = (value >> bit & 1) != 0;
        uint2 votes = WaveActiveBallot(is_set).xy;
        peers &= is_set ? votes : ~votes;
    }
    return peers;
}

uint count_lanes(uint2 lanes) {
    return countbits(lanes.x) + countbits(lanes.y);
}

uint first_lane(uint2 lanes) {
    return lanes.x != 0 ? firstbitlow(lanes.x) : 32 + firstbitlow(lanes.y);
}

uint2 lower_lanes() {
    uint lane = WaveGetLaneIndex(), below = (1u << (lane & 31)) - 1;
    return lane < 32 ? uint2(below, 0) : uint2(~0u, below);
}
