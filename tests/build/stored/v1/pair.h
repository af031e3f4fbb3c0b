#define STEP 3

struct Pair { int count; float weight; };
