#define EXPORT export
#include "noise.inc"
