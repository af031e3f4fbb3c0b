kernel void total(global int *out) { out[0] = work_group_reduce_add(out[1]); }
