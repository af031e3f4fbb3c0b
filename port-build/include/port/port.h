// The portable memory model, as OpenCL C, eBPF C, HLSL and C17. See docs/memory.md.
// A name that ends in an underscore is private.
#ifndef PORT_PORT_H
#define PORT_PORT_H

#include "access.h"
#include "bits.h"
#include "compensated.h"
#include "constants.h"
#include "half.h"
#include "random.h"
#include "reference.h"
#include "scalar.h"
#include "storage.h"
#include "target.h"
#include "ulp.h"
#include "unit.h"
#include "vector.h"

#endif
