#include <linux/bpf.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

__u32 sent, received, sockets, devices, sysctls, options, operations;

#define COUNT(section, name, context, counter) \
    SEC(section) int name(struct context *unused) { return __sync_fetch_and_add(&counter, 1), 1; }

COUNT("cgroup_skb/egress", on_send, __sk_buff, sent)
COUNT("cgroup/skb", on_packet, __sk_buff, received)
COUNT("cgroup/sock_create", on_socket, bpf_sock, sockets)
COUNT("cgroup/dev", on_device, bpf_cgroup_dev_ctx, devices)
COUNT("cgroup/sysctl", on_sysctl, bpf_sysctl, sysctls)
COUNT("cgroup/setsockopt", on_option, bpf_sockopt, options)
COUNT("sockops", on_operation, bpf_sock_ops, operations)

SEC("cgroup/connect4") int forbid_port_13(struct bpf_sock_addr *address) {
    return address->user_port != bpf_htons(13);
}
