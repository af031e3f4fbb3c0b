source_filename = "kernel"
@tile = external addrspace(3) global [16 x i32], align 4
@counter = external addrspace(1) global i32, align 4
@zeros = external addrspace(1) global [8 x i32], align 4
@place = external addrspace(2) global ptr addrspace(1), align 8
@fixed = addrspace(2) constant i32 1, align 4
@counter.initial = private addrspace(1) constant i32 5, align 4

define void @port.initialize(i64 %.state) {
.start:
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) @counter, ptr addrspace(1) @counter.initial, i64 4, i1 0)
  store ptr addrspace(1) @counter, ptr addrspace(2) @place
  ret void
}
declare void @llvm.memmove.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
