typedef struct { float weight; int id; } Tag;

kernel void tag(global Tag *tags) {}
