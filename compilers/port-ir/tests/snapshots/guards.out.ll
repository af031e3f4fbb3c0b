source_filename = "kernel"

declare ptr addrspace(2) @__translate_sampler_initializer(i32)

define void @k(ptr addrspace(1) %vout, i32 %vn) {
v0:
  %vfour = load <4 x float>, ptr addrspace(1) %vout, align 4
  %.guard1 = freeze i32 7
  %.guard2 = freeze i32 %vn
  %.guard3 = icmp eq i32 %.guard2, 0
  %.guard4 = icmp eq i32 %.guard1, -2147483648
  %.guard5 = icmp eq i32 %.guard2, -1
  %.guard6 = and i1 %.guard4, %.guard5
  %.guard7 = or i1 %.guard3, %.guard6
  %.guard8 = select i1 %.guard7, i32 1, i32 %.guard2
  %vsigned = sdiv i32 %.guard1, %.guard8
  %vknown = udiv i32 %vn, 3
  %.guard9 = zext i32 18 to i64
  %vsampler = inttoptr i64 %.guard9 to ptr addrspace(2)
  ret void
}
!0 = !{}
