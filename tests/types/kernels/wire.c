#include "light.h"

#define LIMIT 1

enum colour { RED, ROUGE = 0, NONE = -1, new = 9 };
enum __attribute__((packed)) small { ONE = 1, LAST = 255 };

struct tagged {
    enum colour colour : 5;
    _Bool urgent : 1;
    long long wide : 41;
    union {
        unsigned word;
        unsigned char bytes[4];
        struct { unsigned short low : 3, high : 13; };
    };
    struct { enum small size; } inner;
};

typedef struct header {
    unsigned char kind;
    unsigned long long stamp;
    unsigned short rest[];
} __attribute__((packed)) header_t;

struct line { int value; } __attribute__((aligned(32)));

struct mixed {
    char first;
    struct line line;
    __int128 huge;
} __attribute__((packed, aligned(4)));

struct self { int None, type, $cost, Ok; struct {} empty; };

struct grid { int cells[2][3]; unsigned a : 16, b : 16; } grid;

struct state { int count; } first;

struct vast { unsigned __int128 count : 100; __int128 change : 28; } vast;

union nothing {};

union either { _Bool on : 1; enum small size : 8; struct line line; union nothing none; } either;
