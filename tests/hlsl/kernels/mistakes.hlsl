// Each entry point runs on 100 threads in groups of 64, and `Out` has 100 elements. A comment that
// starts with `!` gives its report; `{}` in one stands for its own line.
#define SHADER(name) [numthreads(64, 1, 1)] void name(uint i : SV_DispatchThreadID, uint l : SV_GroupIndex)
RWStructuredBuffer<int> Out;
RWByteAddressBuffer Bytes;
RWTexture2D<float> Picture;
groupshared int tile[64], grid[4][8];
struct Pair { int a, b; };

SHADER(past_the_end) { Out[i + 4] = 7; } //! thread (96, 0, 0) writes `Out[100]`, which has 100 elements
SHADER(before_the_start) { InterlockedAdd(Out[i - 1], 1); } //! thread (0, 0, 0) writes `Out[-1]`, which has 100 elements
SHADER(private_array) { int few[3] = {1, 2, 3}; Out[i] = few[i]; } //! thread (3, 0, 0) reads `few[3]`, which has 3 elements
SHADER(long_array) { int many[40]; many[i] = 1; Out[i] = many[i]; } //! thread (40, 0, 0) writes `many[40]`, which has 40 elements
SHADER(inner_array) { if (l < 9) grid[1][l] = 1; } //! thread (8, 0, 0) writes `grid[1][8]`, which has 8 elements
SHADER(off_the_image) { Picture[uint2(i % 8, i / 8)] = 1; } //! thread (32, 0, 0) writes `Picture` at (0, 4, 0), which is outside the image
SHADER(misaligned) { Out[i] = Bytes.Load(2 * i); } //! thread (1, 0, 0) accesses byte 2 of `Bytes`, where its type needs a multiple of 4
SHADER(lost_update) { Out[0] += 1; } //! thread (0, 0, 0) writes `Out[0]`, which thread (1, 0, 0) reads at {} with no barrier for that memory between them: a data race
SHADER(between_groups) { Out[l] = i; } //! thread (64, 0, 0) writes `Out[0]`, which thread (0, 0, 0) writes at {} from another group: a data race
SHADER(no_barrier) { tile[l] = i; Out[i] = tile[l ^ 1]; } //! thread (0, 0, 0) reads `tile[1]`, which thread (1, 0, 0) writes at {} with no barrier for that memory between them: a data race
SHADER(unwritten_shared) { if (i < 64) tile[l] = 1; GroupMemoryBarrierWithGroupSync(); Out[i] = tile[l]; } //! thread (64, 0, 0) reads `tile[0]`, which nothing has written
SHADER(unwritten_number) { int sum; if (i != 70) sum = 1; Out[i] = sum; } //! thread (70, 0, 0) reads `sum`, which nothing has written
SHADER(unwritten_element) { int many[40]; many[0] = 1; Out[i] = many[i / 90]; } //! thread (90, 0, 0) reads `many[1]`, which nothing has written
SHADER(early_return) { if (l == 7) return; GroupMemoryBarrierWithGroupSync(); Out[i] = 1; } //! thread (0, 0, 0) waits at a barrier that thread (7, 0, 0) does not reach

// These are right.
SHADER(added_threads) { Out[i] = Out[i + 1000] + 1; }
SHADER(same_value) { Out[0] = 1; }
SHADER(partly_written) { Pair p, q; p.a = i; q = p; int4 v; v.y = q.a; Out[i] = v.y; }
SHADER(neighbours) { tile[l] = i; GroupMemoryBarrierWithGroupSync(); Out[i] = tile[l ^ 1]; }
