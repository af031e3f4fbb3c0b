#include "pair.h"

enum mode { OFF, ON };

struct {
    int (*type)[2];
    int (*max_entries)[1];
    int *key;
    struct { struct Pair pair; enum mode mode : 2; } *value;
} table __attribute__((section(".maps")));

struct Pair pair = {1, 2};

__attribute__((section("xdp"))) int run(void *context) { return pair.count += STEP; }
