#define EXPORT
#include "noise.inc"
