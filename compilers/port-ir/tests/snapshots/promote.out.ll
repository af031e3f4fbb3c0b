source_filename = "kernel"
@tile = external addrspace(3) global [64 x i32], align 4

declare i64 @__port_item_0()

declare void @__port_barrier()

define void @port.initialize(i64 %.state) {
.start:
  ret void
}

define void @k(ptr noalias readonly align 8 dereferenceable(136) %.group, ptr noalias readonly %.arguments, ptr %.locals, ptr %.items, ptr %.before, ptr %.after, i64 %.item_0, i64 %.item_1, i64 %.item_2, i32 %.resume) {
.prologue:
  %.first4 = getelementptr i64, ptr %.group, i64 3
  %.size_0 = load i64, ptr %.first4, align 8
  %.first5 = getelementptr i64, ptr %.group, i64 4
  %.size_1 = load i64, ptr %.first5, align 8
  %.first6 = getelementptr i64, ptr %.group, i64 5
  %.size_2 = load i64, ptr %.first6, align 8
  %.first18 = mul i64 %.size_0, %.size_1
  %.count = mul i64 %.first18, %.size_2
  %.first19 = mul i64 %.first18, %.item_2
  %.first20 = mul i64 %.size_0, %.item_1
  %.first21 = add i64 %.first19, %.first20
  %.item = add i64 %.first21, %.item_0
  %.first22 = getelementptr ptr, ptr %.arguments, i64 0
  %vout = load ptr addrspace(1), ptr %.first22, align 8
  %.first23 = getelementptr ptr, ptr %.arguments, i64 1
  %.first24 = load ptr, ptr %.first23, align 8
  %vn = load i32, ptr %.first24, align 1, !invariant.load !{}
  %.first25 = addrspacecast ptr %.locals to ptr addrspace(3)
  %.first26 = getelementptr i8, ptr addrspace(3) %.first25, i64 0
  %.first27 = getelementptr i32, ptr addrspace(3) %.first26, i64 1
  %vid = bitcast i64 %.item_0 to i64
  %vmine = getelementptr i32, ptr addrspace(1) %vout, i64 %vid
  %.first28 = mul i64 %.count, 0
  %.first29 = mul i64 %.item, 4
  %.first30 = add i64 %.first28, %.first29
  %.first31 = getelementptr i8, ptr %.items, i64 %.first30
  %.first33 = getelementptr i8, ptr %.before, i64 4
  %.first34 = getelementptr i8, ptr %.after, i64 4
  switch i32 %.resume, label %.check [ i32 0, label %vstart ]
vstart:
  %vown = load i32, ptr addrspace(1) %vmine, align 4
  %valike = load i32, ptr addrspace(1) %vout, align 4
  store i32 %vn, ptr addrspace(3) %.first27, align 4
  store i32 %valike, ptr %.first34
  store i32 %vown, ptr %.first31
  %.saved3 = getelementptr i8, ptr %.after, i64 0
  store i32 1, ptr %.saved3
  ret void
.barrier1:
  %.restored1 = load i32, ptr %.first33
  %.restored2 = load i32, ptr %.first31
  %vsum = add i32 %.restored2, %.restored1
  store i32 %vsum, ptr addrspace(1) %vmine, align 4
  store i32 0, ptr %.after
  ret void
.check:
  br label %.dispatch
.dispatch:
  switch i32 %.resume, label %.skip [ i32 1, label %.barrier1 ]
.skip:
  ret void
}
