// A group has SIDE x SIDE work-items, and each computes BLOCK x BLOCK elements of the product.
#define TILE (SIDE * BLOCK)
// How much of the inner dimension is in local memory at a time.
#define DEPTH 16

// c = a b, for square matrices of side n, stored by rows.
__attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
kernel void multiply(global const float *a, global const float *b, global float *c, int n) {
    // The spare column keeps a transposing store off a single bank.
    local float left[DEPTH][TILE + 1], right[DEPTH][TILE];
    int x = get_local_id(0), y = get_local_id(1);
    int first_column = get_group_id(0) * TILE, first_row = get_group_id(1) * TILE;
    float sums[BLOCK][BLOCK] = {{0}};

    for (int start = 0; start < n; start += DEPTH) {
        for (int at = y * SIDE + x; at < DEPTH * TILE; at += SIDE * SIDE) {
            int row = first_row + at / DEPTH, k = start + at % DEPTH;
            left[at % DEPTH][at / DEPTH] = row < n && k < n ? a[row * n + k] : 0;
            int column = first_column + at % TILE;
            k = start + at / TILE;
            right[at / TILE][at % TILE] = column < n && k < n ? b[k * n + column] : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k++)
            for (int i = 0; i < BLOCK; i++)
                for (int j = 0; j < BLOCK; j++)
                    sums[i][j] += left[k][y + i * SIDE] * right[k][x + j * SIDE];
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    for (int i = 0; i < BLOCK; i++)
        for (int j = 0; j < BLOCK; j++) {
            int row = first_row + y + i * SIDE, column = first_column + x + j * SIDE;
            if (row < n && column < n)
                c[row * n + column] = sums[i][j];
        }
}
