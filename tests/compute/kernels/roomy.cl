// More local memory than drivers have, and less than the CPU device.
kernel void roomy(global int *out) {
    volatile local int room[(4 << 20) / 4 - 1024];
    room[out[0]] = 7;
    out[0] = room[out[0]];
}
