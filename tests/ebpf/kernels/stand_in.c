// The types of a made-up kernel, which `relocated.c` is fitted to.
struct thing {
    long pad[3];
    union {
        struct { unsigned short small; int moved; };
        long other;
    };
    unsigned long widened;
    long negative;
    unsigned lead : 3, flags : 5, was_plain : 1;
    struct pair { int first, second; } pairs[4];
    int tail[];
} *thing;

enum colour { RED = 5, GREEN = 9 } colour;
struct twice___a { int same, differs; } a;
struct twice___b { int same, pad, differs; } b;
typedef int (*callback)(long, struct thing *);
callback call;
