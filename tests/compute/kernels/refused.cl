// Only a driver defines this macro, so the fault shows only there.
#ifdef __OPENCL_VERSION__
int broken = no_such_name;
#endif

kernel void nothing(void) {}
