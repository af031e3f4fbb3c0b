// Guests that clang alone compiles: calls across sections, and every kind of data.
typedef unsigned long long u64;
#define IN(name) __attribute__((section(name), noinline))

static const unsigned short squares[] = {0, 1, 4, 9, 16, 25, 36, 49};
const char *words[] = {"zero", "one", "two"};
u64 counter = 40;
static volatile u64 zeros[100];

IN("first") static u64 square(u64 n) { return squares[n]; }
IN("second") u64 padding(u64 n) { return n ^ 5; }
IN("second") static u64 initial(u64 n) { return words[n][0]; }
IN("second") u64 both(u64 n) { return square(n) * 1000 + initial(n); }
__attribute__((noinline)) static void fill(u64 *to, u64 n) { to[n] = both(n); }

IN("xdp") u64 tables(const unsigned char *n) {
    u64 local[3] = {0};
    fill(local, *n);
    return local[0] + local[1] + local[2];
}

u64 count(void) { return ++counter + ++zeros[99]; }
u64 past_table(const unsigned char *n) { return square(*n); }
void write_constant(void) { *(volatile char *)words[0] = 0; }

// What guests cannot have.
struct { int (*type)[2]; } table __attribute__((section(".maps")));
struct task { int pid; } __attribute__((preserve_access_index));
extern u64 elsewhere(void), missing;
char large[1 << 20] __attribute__((section(".bss.large")));

void *uses_map(void) { return &table; }
u64 uses_function(void) { return elsewhere() + 1; }
u64 uses_variable(void) { return missing; }
void *uses_address(void) { return count; }
int uses_co_re(struct task *task) { return task->pid; }
char uses_large(u64 n) { return large[n]; }
