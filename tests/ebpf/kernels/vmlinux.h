// The few kernel types that the tests use, in the form that bpftool writes.
#ifndef __VMLINUX_H__
#define __VMLINUX_H__

typedef unsigned char __u8;
typedef unsigned short __u16, __be16;
typedef unsigned int __u32, __be32, __wsum;
typedef unsigned long long __u64;
typedef int __s32;
typedef long long __s64;

enum { BPF_MAP_TYPE_STACK_TRACE = 7 };
enum { BPF_F_USER_STACK = 256 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
// Not the kernel's layout: CO-RE must move the fields.
struct task_struct { int tgid; int pid; };
struct pt_regs {
    unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
};
struct user_pt_regs { __u64 regs[31]; };
struct bpf_pidns_info { __u32 pid; __u32 tgid; };
#pragma clang attribute pop

#endif
