// What checked code calls at each access. A pointer carries its variable's number in its top bits,
// so it is known through any arithmetic and any memory. `port-rt` has `Checks` in `cpu/checks/mod.rs`.

typedef struct { ulong start, size; } Extent;
typedef struct {
    ulong observe, is_watching, has_failed, site, variable_count;
    // For each work-item, where it has each variable.
    global Extent *extents;
    global const ulong *argument_sizes;
    // Where accesses go after a mistake.
    ulong spare;
} Checks;
#define CHECKS ((global Checks *)checks)
#define EXTENT(variable) CHECKS->extents[item * CHECKS->variable_count + variable]
#define APART __attribute__((noinline))
#define TAG_SHIFT 48
// No address below this is anything but null with an offset.
#define NEAR_NULL (1UL << 20)
void __port_observe(ulong checks, uint event, uint site, ulong item, uint variable, ulong start, ulong size, ulong offset, ulong bytes);

// A built-in function has no lines, and takes that of its call.
#define TELL(event, ...) __port_observe(checks, event, site ? site : CHECKS->site, item, __VA_ARGS__)
void __check_call(ulong checks, ulong site) { CHECKS->site = site; }

APART void __check_event(ulong checks, ulong item, ulong event, ulong site, ulong variable, ulong number) {
    if (CHECKS->is_watching) TELL(event, variable, 0, 0, number, 0); }

void __check_written(ulong checks, ulong item, ulong site, ulong variable, ulong is_written) {
    if (!is_written) __check_event(checks, item, EVENT_UNWRITTEN, site, variable, 0); }

APART ulong __check_declare(ulong checks, ulong item, ulong address, ulong variable, ulong size) {
    if (address == 0 || address >> TAG_SHIFT != 0) return address;
    EXTENT(variable).start = address;
    EXTENT(variable).size = size;
    if (CHECKS->is_watching) __port_observe(checks, EVENT_DECLARE, 0, item, variable, address, size, 0, 0);
    return address | variable << TAG_SHIFT; }

// One kernel may call another, whose arguments then have their numbers already.
ulong __check_argument(ulong checks, ulong item, ulong address, ulong variable, ulong index) {
    return address == 0 || address >> TAG_SHIFT != 0 ? address : __check_declare(checks, item, address, variable, CHECKS->argument_sizes[index]); }

APART ulong __check_access(ulong checks, ulong item, ulong pointer, ulong bytes, ulong align, ulong event, ulong site) {
    ulong variable = pointer >> TAG_SHIFT, address = pointer - (variable << TAG_SHIFT), start = 0, size = 0;
    if (variable == 0 && address >= NEAR_NULL) return CHECKS->has_failed ? CHECKS->spare : address;
    if (variable != 0 && variable < CHECKS->variable_count) start = EXTENT(variable).start, size = EXTENT(variable).size;
    ulong offset = address - start;
    bool is_inside = bytes == 0 || (offset <= size && bytes <= size - offset);
    if (is_inside && !CHECKS->is_watching) return address;
    if (is_inside && (offset & (align - 1)) != 0) TELL(EVENT_MISALIGNED, variable, start, align, offset, bytes);
    TELL(event, variable, start, size, offset, bytes);
    return CHECKS->has_failed ? CHECKS->spare : address; }

// These let a work-item come to its end after a mistake.
ulong __check_length(ulong checks, ulong bytes) { return CHECKS->has_failed ? 0 : bytes; }
ulong __check_has_failed(ulong checks) { return *(volatile global ulong *)&CHECKS->has_failed; }
