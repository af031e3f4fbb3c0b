#include <port/bpf.h>
#include <port/vm.h>

__u32 slot, fuel = 100000;
struct port_vm_result last;

// Each returns the guest's r0, or the complement of the status.

SEC("xdp") int on_xdp(struct xdp_md *packet) {
    struct port_vm_result result;
    port_vm_run_xdp(packet, slot, fuel, &result);
    last = result;
    return result.status == PORT_VM_EXITED ? result.value : ~result.status;
}

SEC("tc") int on_tc(struct __sk_buff *packet) {
    struct port_vm_result result;
    port_vm_run_skb(packet, slot, fuel, &result);
    last = result;
    return result.status == PORT_VM_EXITED ? result.value : ~result.status;
}
