#define FIXED 5
#define TWICE (2 * WIDTH)

__attribute__((reqd_work_group_size(WIDTH, 1, 1)))
kernel void spin(global uint *data) {
    uint x = data[get_global_id(0)];
    for (int round = 0; round < ROUNDS; round++)
        x ^= x * x + round;
    data[get_global_id(0)] = get_global_id(0) ? x : get_local_size(0) * 100000 + ROUNDS;
}
