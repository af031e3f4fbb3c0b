#define LIMIT 2

struct state { char name[40]; } second;
