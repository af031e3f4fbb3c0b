// Only the check defines this macro, so the fault shows only on a driver.
#ifndef __SPIR__
int broken = no_such_name;
#endif

kernel void nothing(void) {}
