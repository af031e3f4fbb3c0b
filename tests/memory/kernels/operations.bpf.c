#include "operations.h"

PORT_STORAGE_MAP(storage, 64);

const volatile port_u32 requested;
port_u32 case_number;
Answer result;

SEC("xdp") int run(struct xdp_md *context) {
    result = answer_to(&storage, requested, case_number);
    return XDP_PASS;
}
