// The only program that the kernel verifies. It asks a guest about each packet.
#include <port/bpf.h>
#include <port/vm.h>

#define SLOT 0
#define FUEL 20000

// How many packets have had each answer: zero to pass, or the guest's reason to drop.
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_HASH);
    __uint(max_entries, 1024);
    __type(key, __u64);
    __type(value, __u64);
} answers SEC(".maps");

__u64 faults;

SEC("xdp") int filter(struct xdp_md *packet) {
    struct port_vm_result result;
    if (port_vm_run_xdp(packet, SLOT, FUEL, &result) != PORT_VM_EXITED) {
        __sync_fetch_and_add(&faults, 1);
        return XDP_DROP;
    }
    __u64 zero = 0;
    bpf_map_update_elem(&answers, &result.value, &zero, BPF_NOEXIST);
    __u64 *count = bpf_map_lookup_elem(&answers, &result.value);
    if (count)
        *count += 1;
    return result.value ? XDP_DROP : XDP_PASS;
}
