// Runs a guest on a packet, from an XDP or tc program. It needs Linux 5.18.
#ifndef PORT_VM_H
#define PORT_VM_H

// The most fuel that a guest gets for one packet.
#define PORT_VM_PACKET_FUEL (1 << 19)

enum port_vm_status {
    PORT_VM_EXITED,

    // The guest's faults.
    PORT_VM_BAD_READ,
    PORT_VM_BAD_WRITE,
    PORT_VM_TOO_DEEP,
    PORT_VM_OUT_OF_FUEL,

    // Why no guest ran.
    PORT_VM_NO_GUEST,   // The slot is empty.
    PORT_VM_NO_MACHINE, // This CPU's entry of `port_vm_machines` is missing or in use.
    PORT_VM_BAD_PACKET, // It is longer than 64 KiB, or cannot be read.

    // States within a run, which no packet's result has.
    PORT_VM_NEW,
    PORT_VM_RUNNING,
    PORT_VM_IN_HELPER,
};

struct port_vm_result {
    // r0 after an exit, or the address of a bad access.
    unsigned long long value;
    enum port_vm_status status;
    // Where the guest stopped, in 8-byte slots from its start.
    unsigned int instruction;
};

struct xdp_md;
struct __sk_buff;

// Each runs the guest in `slot` of the map `port_vm_guests` for at most `fuel` instructions, with
// r1 at a read-only copy of the packet and its length in r2. Each returns `result->status`.
enum port_vm_status port_vm_run_xdp(struct xdp_md *packet, unsigned int slot, unsigned int fuel,
                                    struct port_vm_result *result);
enum port_vm_status port_vm_run_skb(struct __sk_buff *packet, unsigned int slot, unsigned int fuel,
                                    struct port_vm_result *result);

#endif
